//! Board files, as people type, save and exchange them.
//!
//! Each format has a module, and `formats` finds the one that a text is in. Wherever a file could mean two boards,
//! reading stops with a message that says how to choose: a guess would give a wrong count that looks right.

mod doubts;
mod error;
mod fen;
mod formats;
mod grid;
mod json;
mod lists;
mod pairs;
mod param;
mod several;
mod symbols;
#[cfg(test)]
mod tests;

use nqueens_solver::{Problem, Square};

pub use error::BoardError;
pub use several::{Boards, Entry};
pub use symbols::{Symbols, SymbolsError};

/// The most bytes that a board file may have. The most ornate board of N=32 takes a tenth of this.
pub const MAX_FILE_BYTES: usize = 256 * 1024;

/// The whole file for the board that has no rows to draw.
const EMPTY_BOARD: &str = "N=0";

/// What the reader is told besides the text. Start from the default.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A list of squares needs N, and it chooses between readings of different sizes. Any format must agree with it.
    pub n: Option<u32>,
    /// What the characters of a drawn board mean.
    pub symbols: Symbols,
}

/// A board that was read from text.
#[derive(Clone, Debug)]
pub struct Board {
    problem: Problem,
    chess_labels: bool,
    /// Why the text may mean another board. It becomes an error last, so that no other format gets to claim the text.
    doubt: Option<BoardError>,
}

impl Board {
    /// Reads a grid, a CSPLib `.param` instance, FEN, a list of squares or of columns, or JSON.
    ///
    /// A text with two plausible readings is [`BoardError::Ambiguous`].
    pub fn parse(text: &str) -> Result<Board, BoardError> {
        Board::parse_with(text, &ReadOptions::default())
    }

    /// As [`Self::parse`], with N or other symbols.
    pub fn parse_with(text: &str, options: &ReadOptions) -> Result<Board, BoardError> {
        let board = formats::read(text.trim_start_matches('\u{feff}'), options)?;
        match options.n {
            Some(given) if given != board.problem.n() => Err(BoardError::OtherSize { found: board.problem.n(), given }),
            _ => board.doubt.clone().map_or(Ok(board), Err),
        }
    }

    /// Its size, queens and blocked squares.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The reasons, plain from the board alone, why it has no solution. Show them to the user.
    pub fn warnings(&self) -> Vec<String> {
        crate::warnings(&self.problem)
    }

    /// False if the file's own labels do not put a1 at the bottom left, so that a name such as b4 has two meanings.
    pub fn names_squares_as_chess_does(&self) -> bool {
        self.chess_labels
    }
}

impl From<Problem> for Board {
    fn from(problem: Problem) -> Board {
        Board { problem, chess_labels: true, doubt: None }
    }
}

/// Draws a board as a file that [`Board::parse`] reads back.
pub fn draw(n: u32, queens: impl IntoIterator<Item = Square>, blocked: &[Square]) -> String {
    if n == 0 {
        return format!("{EMPTY_BOARD}\n");
    }
    let mut rows = vec![vec!["."; n as usize]; n as usize];
    let marks = blocked.iter().map(|&square| (square, "x")).chain(queens.into_iter().map(|square| (square, "Q")));
    for (square, mark) in marks {
        rows[square.row as usize][square.column as usize] = mark;
    }
    rows.iter().map(|row| row.join(" ") + "\n").collect()
}
