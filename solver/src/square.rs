//! Squares and their chess names.

use serde::{Deserialize, Serialize};

use crate::ProblemError;

/// A square of the board. Rows and columns count from 0 at the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Square {
    /// 0 is the top row.
    pub row: u32,
    /// 0 is the leftmost column.
    pub column: u32,
}

impl Square {
    /// Reads a chess name such as `b4` on a board of `n` rows. `a1` is bottom left, and `aa` follows `z`.
    pub fn parse(name: &str, n: u32) -> Result<Self, ProblemError> {
        let trimmed = name.trim();
        let (file, rank) = trimmed.split_at(trimmed.bytes().take_while(u8::is_ascii_alphabetic).count());
        if file.is_empty() || rank.is_empty() || !rank.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(ProblemError::NotASquare { name: name.to_owned() });
        }
        let file = file.bytes().try_fold(0u32, |file, letter| {
            file.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_lowercase() - b'a') + 1)
        });
        match (file, rank.parse::<u32>()) {
            (Some(file), Ok(rank)) if file <= n && (1..=n).contains(&rank) => {
                Ok(Self { row: n - rank, column: file - 1 })
            }
            _ => Err(ProblemError::OffBoard { square: trimmed.to_owned(), n }),
        }
    }

    /// The chess name of this square on a board of `n` rows.
    pub fn name(self, n: u32) -> String {
        if self.row >= n || self.column >= n {
            return format!("(row {}, column {})", self.row, self.column);
        }
        let letter = |index: u32| char::from(b'a' + (index % 26) as u8);
        match self.column / 26 {
            0 => format!("{}{}", letter(self.column), n - self.row),
            round => format!("{}{}{}", letter(round - 1), letter(self.column), n - self.row),
        }
    }

    /// Whether queens on these two different squares attack each other.
    pub(crate) fn attacks(self, other: Self) -> bool {
        let (down, across) = (self.row.abs_diff(other.row), self.column.abs_diff(other.column));
        self != other && (down == 0 || across == 0 || down == across)
    }
}
