//! Squares and their chess names.

use serde::{Deserialize, Serialize};

/// The largest board has this many rows.
pub const MAX_N: u32 = 32;

/// A square of the board. Rows and columns count from 0 at the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Square {
    /// 0 is the top row.
    pub row: u32,
    /// 0 is the leftmost column.
    pub column: u32,
}

impl Square {
    /// The chess name of this square on a board of `n` rows.
    pub fn name(self, n: u32) -> String {
        if self.row >= n || self.column >= n {
            return format!("(row {}, column {})", self.row, self.column);
        }
        let places = std::iter::successors(Some(self.column), |column| (column / 26).checked_sub(1));
        let letters: Vec<char> = places.map(|place| char::from(b'a' + (place % 26) as u8)).collect();
        format!("{}{}", String::from_iter(letters.iter().rev()), n - self.row)
    }

    /// Whether queens on these two different squares attack each other.
    pub(crate) fn attacks(self, other: Self) -> bool {
        let (down, across) = (self.row.abs_diff(other.row), self.column.abs_diff(other.column));
        self != other && (down == 0 || across == 0 || down == across)
    }
}
