//! Board files, as people type, save and exchange them.
//!
//! A text is split into lines once, `line` says what each is, and `formats` hands them to the reader of their format.
//! Wherever a file could mean two boards, reading stops with a message that says how to choose: a guess would give a
//! wrong count that looks right.

mod doubts;
mod error;
mod fen;
mod formats;
mod grid;
mod instance;
mod line;
mod lists;
mod literal;
mod pairs;
mod reading;
mod row;
mod several;
mod stream;
mod symbols;
#[cfg(test)]
mod tests;
mod value;
mod words;

use nqueens_solver::Square;

pub use error::BoardError;
pub use reading::{Board, MAX_FILE_BYTES, ReadOptions};
pub use several::{Boards, Entry};
pub use symbols::{Symbols, SymbolsError};

impl Board {
    /// Reads a grid, a CSPLib instance, FEN, a list of squares or of columns, or an array of rows.
    ///
    /// A text with two plausible readings is [`BoardError::Ambiguous`].
    pub fn parse(text: &str) -> Result<Board, BoardError> {
        Board::parse_with(text, &ReadOptions::default())
    }

    /// As [`Self::parse`], with N or other symbols.
    pub fn parse_with(text: &str, options: &ReadOptions) -> Result<Board, BoardError> {
        formats::read(&line::Line::split(text, &options.symbols), options)
    }
}

/// Draws a board as a file that [`Board::parse`] reads back.
pub fn draw(n: u32, queens: impl IntoIterator<Item = Square>, blocked: &[Square]) -> String {
    if n == 0 {
        return "N=0\n".to_owned();
    }
    let mut rows = vec![vec!["."; n as usize]; n as usize];
    let marks = blocked.iter().map(|&square| (square, "x")).chain(queens.into_iter().map(|square| (square, "Q")));
    for (square, mark) in marks {
        rows[square.row as usize][square.column as usize] = mark;
    }
    rows.iter().map(|row| row.join(" ") + "\n").collect()
}
