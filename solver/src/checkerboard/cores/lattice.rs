//! The squares of one colour, and a placement as one word.
//!
//! A colour has at most N rising and N falling diagonals. A placement is the set of those that it leaves *free*: rising
//! ones from bit 0, falling ones from bit 32. So 0 is padding that fits nothing. Its lane is in the bits
//! above both.

use crate::{
    bits::{low_bits, off_centre, ones},
    checkerboard::board::Half,
    simd::wordwise::lane_tag,
};

pub(super) const FALLING: u32 = 32;

/// The most lanes that the bits above a board's diagonals can tell apart.
pub(super) fn most_lanes(n: u32) -> usize {
    1 << (2 * (32 - n)).min(8)
}

/// The placement of no queens.
pub(super) fn all_free(n: u32, lane: usize, lanes: usize) -> u64 {
    u64::from(low_bits(n)) << FALLING | u64::from(low_bits(n)) | lane_tag(lane, lanes)
}

/// The even or the odd columns, within the even or the odd rows. Its lines are numbered from 0.
#[derive(Clone, Copy)]
pub(super) struct Lattice {
    pub n: u32,
    pub row_parity: u32,
    pub column_parity: u32,
    /// By column.
    pub blocked_rows: [u16; 16],
}

/// A column, as the diagonals of its square in row 0. Those of row r are r higher.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Column {
    pub rising: u32,
    pub falling: u32,
    pub blocked_rows: u16,
}

impl Column {
    #[inline(always)]
    pub(super) fn is_blocked(self, row: u32) -> bool {
        self.blocked_rows >> row & 1 == 1
    }

    #[inline(always)]
    pub(super) fn diagonals(self, row: u32) -> u64 {
        (1 << self.rising | 1 << (FALLING + self.falling)) << row
    }
}

impl Lattice {
    pub(super) fn column(self, index: u32) -> Column {
        let column = 2 * index + self.column_parity;
        Column {
            rising: (self.row_parity + column) / 2,
            falling: (self.row_parity + self.n - 1 - column) / 2,
            blocked_rows: self.blocked_rows[index as usize],
        }
    }

    /// The columns of a set, the most central first.
    pub(super) fn centre_first(self, set: u16) -> Vec<u32> {
        let mut indices: Vec<u32> = ones(set.into()).collect();
        indices.sort_by_key(|&index| off_centre(2 * index + self.column_parity, self.n));
        indices
    }

    pub(super) fn rows(self) -> Half {
        Half { columns: false, parity: self.row_parity }
    }

    /// The sum of the columns' squared distances from the centre.
    pub(super) fn moment(self, columns: u16) -> u32 {
        ones(columns.into()).map(|index| off_centre(2 * index + self.column_parity, self.n).pow(2)).sum()
    }

    pub(super) fn all_columns(self) -> u16 {
        low_bits((self.n + 1 - self.column_parity) / 2) as u16
    }
}
