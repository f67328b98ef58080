//! Board files, as people type and save them.
//!
//! [`line`] says what each line is, [`row`] cuts rows into cells, and [`grid`] fits the rows into a square. Wherever
//! a file could mean two boards, reading stops with a message: a guess would give a wrong count that looks right.

mod error;
mod grid;
mod line;
mod row;
#[cfg(test)]
mod tests;

use nqueens_solver::{Problem, ProblemError, Square};

pub use error::BoardError;

/// The most bytes that a board file may have. The most ornate board of N=32 takes a tenth of this.
pub const MAX_FILE_BYTES: usize = 256 * 1024;

/// The whole file for the board that has no rows to draw.
const EMPTY_BOARD: &str = "N=0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cell {
    Queen,
    Blocked,
    /// Written as free.
    Free,
    /// Nothing between two separators: free too, unless it is padding around the grid.
    Empty,
}

/// A square grid, as drawn: the first row is the top one.
#[derive(Debug)]
pub struct Board {
    rows: Vec<Vec<Cell>>,
    chess_labels: bool,
}

impl Board {
    pub fn parse(text: &str) -> Result<Board, BoardError> {
        grid::read(text, line::Spaces::Padding).or_else(|error| grid::read(text, line::Spaces::Separate).or(Err(error)))
    }

    pub fn n(&self) -> u32 {
        self.rows.len() as u32
    }

    /// False if the file's own labels do not put a1 at the bottom left, so that a name such as b4 has two meanings.
    pub fn names_squares_as_chess_does(&self) -> bool {
        self.chess_labels
    }

    pub fn problem(&self) -> Result<Problem, ProblemError> {
        let mut problem = Problem::new(self.n())?;
        for (row, cells) in (0..).zip(&self.rows) {
            for (column, cell) in (0..).zip(cells) {
                problem = match cell {
                    Cell::Queen => problem.with_queen(Square { row, column })?,
                    Cell::Blocked => problem.with_blocked(Square { row, column })?,
                    Cell::Free | Cell::Empty => problem,
                };
            }
        }
        Ok(problem)
    }
}

/// Draws a solution as a board file: the queen of each row in its column, and the blocked squares.
pub fn draw(columns: &[u8], blocked: &[Square]) -> String {
    let n = columns.len();
    if n == 0 {
        return format!("{EMPTY_BOARD}\n");
    }
    let mut rows = vec![vec!["."; n]; n];
    for square in blocked {
        rows[square.row as usize][square.column as usize] = "x";
    }
    for (row, &column) in rows.iter_mut().zip(columns) {
        row[usize::from(column)] = "Q";
    }
    rows.iter().map(|row| row.join(" ") + "\n").collect()
}
