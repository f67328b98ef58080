//! The eight ways to turn and mirror a board.

use crate::{Square, position::Position};

/// Swap rows and columns, then flip the rows, then flip the columns: each step optional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symmetry {
    pub transposes: bool,
    pub flips_rows: bool,
    pub flips_columns: bool,
}

impl Symmetry {
    pub const MIRROR: Self = Self { transposes: false, flips_rows: false, flips_columns: true };
    pub const HALF_TURN: Self = Self { transposes: false, flips_rows: true, flips_columns: true };
    pub const QUARTER_TURN: Self = Self { transposes: true, flips_rows: false, flips_columns: true };

    /// All eight, the identity first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(|code| Self { transposes: code & 4 != 0, flips_rows: code & 2 != 0, flips_columns: code & 1 != 0 })
    }

    /// The symmetries that map the candidates of an unfilled board onto themselves, the identity first.
    /// They map solutions to solutions, and form a group of 1, 2, 4 or 8.
    pub fn of(board: &Position) -> Vec<Self> {
        let squares = || (0..board.n).flat_map(|row| board.squares_in(row));
        Self::all().filter(|symmetry| squares().all(|square| board.allows(symmetry.apply(square, board.n)))).collect()
    }

    pub fn apply(self, Square { row, column }: Square, n: u32) -> Square {
        let (row, column) = if self.transposes { (column, row) } else { (row, column) };
        Square {
            row: if self.flips_rows { n - 1 - row } else { row },
            column: if self.flips_columns { n - 1 - column } else { column },
        }
    }

    /// `square`, and the others that repeating this symmetry takes it to.
    pub fn orbit(self, square: Square, n: u32) -> impl Iterator<Item = Square> {
        std::iter::successors(Some(square), move |&last| Some(self.apply(last, n)).filter(|&next| next != square))
    }
}
