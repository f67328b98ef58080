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
mod reading;
mod several;
mod symbols;
#[cfg(test)]
mod tests;

use nqueens_solver::Square;

pub use error::BoardError;
use reading::EMPTY_BOARD;
pub use reading::{Board, MAX_FILE_BYTES, ReadOptions};
pub use several::{Boards, Entry};
pub use symbols::{Symbols, SymbolsError};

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
