//! One colour's table, a placement at a time.

use std::sync::atomic::AtomicBool;

use crate::{
    bits::{EVEN, even_bits, low_bits, ones},
    checkerboard::board::HalfSet,
    position::Position,
    stop::{self, Stopped},
};

/// The most cells in one table.
pub(super) const MAX_CELLS: usize = 1 << 22;

/// Tallies one colour's placements by their even and their odd columns.
pub(super) struct Tabulator<'a> {
    board: &'a Position,
    colour: u32,
    halves: [ColumnSets; 2],
}

struct ColumnSets {
    count: usize,
    index_of: Vec<usize>,
    /// Whether a set is part of one of them.
    is_within: Vec<bool>,
}

impl<'a> Tabulator<'a> {
    pub(super) fn new(board: &'a Position, colour: u32, white_columns: [&[HalfSet]; 2]) -> Self {
        let halves = [0, 1].map(|parity| {
            let all = usize::from(even_bits(low_bits(board.n) >> parity));
            let (mut index_of, mut is_within) = (vec![0; all + 1], vec![false; all + 1]);
            for (index, white) in white_columns[parity].iter().enumerate() {
                let set = usize::from(white.lines) ^ if colour == 0 { 0 } else { all };
                (index_of[set], is_within[set]) = (index, true);
            }
            for set in (0..=all).rev() {
                if is_within[set] {
                    ones(set as u32).for_each(|column| is_within[set ^ 1 << column] = true);
                }
            }
            ColumnSets { count: white_columns[parity].len(), index_of, is_within }
        });
        Self { board, colour, halves }
    }

    /// One increment at a time cannot overflow a `u64`.
    pub(super) fn table(&self, rows: u32, stop: &AtomicBool) -> Result<Vec<u64>, Stopped> {
        let mut table = vec![0; self.halves[0].count * self.halves[1].count];
        let rows: Vec<u32> = ones(rows & EVEN).chain(ones(rows & !EVEN)).collect();
        if !table.is_empty() {
            self.place(&rows, [0, 0], (0, 0), &mut table, stop)?;
        }
        Ok(table)
    }

    pub(super) fn place(
        &self,
        rows: &[u32],
        columns: [usize; 2],
        diagonals: (u64, u64),
        table: &mut [u64],
        stop: &AtomicBool,
    ) -> Result<(), Stopped> {
        let [even, odd] = &self.halves;
        let Some((&row, rest)) = rows.split_first() else {
            table[even.index_of[columns[0]] * odd.count + odd.index_of[columns[1]]] += 1;
            return Ok(());
        };
        stop::check(stop)?;
        for (columns, diagonals) in self.moves(row, columns, diagonals) {
            self.place(rest, columns, diagonals, table, stop)?;
        }
        Ok(())
    }

    /// The columns and diagonals in use after each queen that can go in `row`.
    pub(super) fn moves(
        &self,
        row: u32,
        columns: [usize; 2],
        (rising, falling): (u64, u64),
    ) -> impl Iterator<Item = ([usize; 2], (u64, u64))> {
        let (parity, below) = (((row + self.colour) % 2) as usize, self.board.n - 1 - row);
        let attacked = (rising >> row | falling >> below) as u32;
        ones(self.board.candidates[row as usize] & EVEN << parity & !attacked).filter_map(move |column| {
            let mut with_queen = columns;
            with_queen[parity] |= 1 << (column / 2);
            (with_queen != columns && self.halves[parity].is_within[with_queen[parity]])
                .then(|| (with_queen, (rising | 1 << (column + row), falling | 1 << (column + below))))
        })
    }
}
