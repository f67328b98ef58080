//! The checkerboard method as it was published: visit every placement of one colour, and tally its columns.
//!
//! It works on the whole board's rows and columns, and shares no listing, joining or pruning with the tuned kernels.

mod timing;

use std::sync::atomic::AtomicBool;

pub use timing::time_part;

use super::board::{HalfSet, Tile, up_to};
use crate::{
    bits::{EVEN, even_bits, low_bits, ones, to_even_bits},
    position::Position,
    stop::{self, Stopped},
};

/// The most cells in one table.
const MAX_CELLS: usize = 1 << 22;

pub fn count(tile: &Tile, stop: &AtomicBool) -> Result<u128, Stopped> {
    let (board, ranking) = (&tile.layout.board, &tile.layout.ranking);
    let mut subtotal = 0;
    for even_rows in tile.even_rows {
        let rank = even_rows.standing.top;
        let odd_columns = up_to(rank, tile.odd_columns);
        for even_columns in up_to(rank, tile.even_columns).chunks(MAX_CELLS / odd_columns.len().max(1)) {
            let [white, black] = [0, 1].map(|colour| Tally::new(board, colour, [even_columns, odd_columns]));
            for odd_rows in up_to(rank, tile.odd_rows) {
                let white_rows = to_even_bits(even_rows.lines) | to_even_bits(odd_rows.lines) << 1;
                let white = white.table(white_rows, stop)?;
                let black = black.table(white_rows ^ low_bits(board.n), stop)?;
                let column_sets = even_columns.iter().flat_map(|even| odd_columns.iter().map(move |odd| (even, odd)));
                for ((even, odd), (white, black)) in column_sets.zip(white.into_iter().zip(black)) {
                    let ties = [even_rows, odd_rows, even, odd].map(|set| set.standing.ties(rank));
                    let solutions = u128::from(white) * u128::from(black);
                    if solutions > 0 {
                        let weight = ranking.weight(ties.iter().sum(), ties[1] > 0) * even.mirror_factor;
                        subtotal += u128::from(weight) * solutions;
                    }
                }
            }
        }
    }
    Ok(subtotal)
}

/// Tallies one colour's placements by their even and their odd columns.
struct Tally<'a> {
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

impl<'a> Tally<'a> {
    fn new(board: &'a Position, colour: u32, white_columns: [&[HalfSet]; 2]) -> Self {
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
    fn table(&self, rows: u32, stop: &AtomicBool) -> Result<Vec<u64>, Stopped> {
        let mut table = vec![0; self.halves[0].count * self.halves[1].count];
        let rows: Vec<u32> = ones(rows & EVEN).chain(ones(rows & !EVEN)).collect();
        if !table.is_empty() {
            self.place(&rows, [0, 0], (0, 0), &mut table, stop)?;
        }
        Ok(table)
    }

    fn place(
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
    fn moves(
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
