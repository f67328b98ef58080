//! The four halves of a board's lines.

use crate::bits::{low_bits, off_centre};

/// The even or the odd rows or columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Half {
    pub columns: bool,
    pub parity: u32,
}

impl Half {
    pub const EVEN_ROWS: Self = Self { columns: false, parity: 0 };
    pub const ODD_ROWS: Self = Self { columns: false, parity: 1 };
    pub const EVEN_COLUMNS: Self = Self { columns: true, parity: 0 };
    pub const ODD_COLUMNS: Self = Self { columns: true, parity: 1 };

    pub fn lines(self, n: u32) -> u32 {
        (n + 1 - self.parity) / 2
    }

    /// For each set of these lines, a number with the most central line as its highest bit.
    pub fn centre_first(self, n: u32) -> Vec<u16> {
        let mut lines: Vec<u32> = (0..self.lines(n)).collect();
        lines.sort_by_key(|&line| off_centre(2 * line + self.parity, n));
        let mut numbers = vec![0];
        for line in 0..lines.len() as u32 {
            let bit = 1 << lines.iter().rev().take_while(|&&other| other != line).count();
            numbers.extend_from_within(..);
            numbers[1 << line..].iter_mut().for_each(|number| *number |= bit);
        }
        numbers
    }

    pub fn complement(self, set: u16, n: u32) -> u16 {
        set ^ low_bits(self.lines(n)) as u16
    }
}
