//! A partly filled board: the rows that lack a queen, and the squares left in each.

use crate::{
    MAX_N, Square,
    bits::{low_bits, off_centre, ones},
};

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub n: u32,
    pub open_rows: u32,
    /// For each row, the columns where its queen may stand. Zero once the row is filled.
    pub candidates: [u32; MAX_N as usize],
}

impl Position {
    pub fn with_candidates(n: u32, is_candidate: impl Fn(Square) -> bool) -> Self {
        let mut candidates = [0; MAX_N as usize];
        for row in 0..n {
            let columns = (0..n).filter(|&column| is_candidate(Square { row, column }));
            candidates[row as usize] = columns.fold(0, |mask, column| mask | 1 << column);
        }
        Self { n, open_rows: low_bits(n), candidates }
    }

    pub fn allows(&self, square: Square) -> bool {
        self.candidates[square.row as usize] >> square.column & 1 == 1
    }

    pub fn squares_in(&self, row: u32) -> impl Iterator<Item = Square> + use<> {
        ones(self.candidates[row as usize]).map(move |column| Square { row, column })
    }

    pub fn with_queen(mut self, Square { row, column }: Square) -> Self {
        let queen = 1 << column;
        self.open_rows &= !(1 << row);
        self.candidates[row as usize] = 0;
        for other in ones(self.open_rows) {
            let gap = other.abs_diff(row);
            self.candidates[other as usize] &= !(queen | queen << gap | queen >> gap);
        }
        self
    }

    /// The open row with the fewest candidates; among those the most central, then the upper one.
    pub fn tightest_row(&self) -> Option<u32> {
        ones(self.open_rows).min_by_key(|&row| (self.candidates[row as usize].count_ones(), off_centre(row, self.n)))
    }

    /// The columns that some open row can still use.
    pub fn reachable_columns(&self) -> u32 {
        self.candidates.iter().fold(0, |columns, row| columns | row)
    }

    /// Whether a row or a column is already left without a square.
    pub fn is_dead(&self) -> bool {
        ones(self.open_rows).any(|row| self.candidates[row as usize] == 0)
            || self.reachable_columns().count_ones() < self.open_rows.count_ones()
    }
}
