//! One of the four lattices, and the ways to give some of its rows a queen each.
//!
//! A lattice is a board of half the size: its square (i, j) is row 2i or 2i + 1 and column 2j or 2j + 1. A colour has
//! at most N rising and N falling diagonals, so one `u64` holds those of a placement: rising ones from bit 0, falling
//! ones from bit N. Both lattices of a colour number them alike.

use std::sync::atomic::AtomicBool;

use crate::checkerboard::board::{Colour, Half, HalfSet};
use crate::{
    bits::{even_bits, off_centre, ones},
    position::Position,
    stop::{self, Stopped},
};

#[derive(Clone, Copy)]
pub(super) struct Lattice {
    pub colour: Colour,
    pub columns: Half,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub candidates: u16,
    /// The two diagonals of column 0. Those of column j are j bits higher.
    pub rising: u8,
    pub falling: u8,
}

/// Queens in the first few rows of a list.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    pub columns: u16,
    pub diagonals: u64,
    /// Four bits for each queen's column, the last one lowest.
    pub history: u64,
}

impl Row {
    #[inline(always)]
    pub(super) fn diagonals(self, column: u32) -> u64 {
        (1 << self.rising | 1 << self.falling) << column
    }

    #[inline(always)]
    pub(super) fn free(self, placed: Placement) -> u16 {
        self.candidates
            & !placed.columns
            & !((placed.diagonals >> self.rising | placed.diagonals >> self.falling) as u16)
    }

    #[inline(always)]
    pub(super) fn place(self, placed: Placement, column: u32) -> Placement {
        Placement {
            columns: placed.columns | 1 << column,
            diagonals: placed.diagonals | self.diagonals(column),
            history: placed.history << 4 | u64::from(column),
        }
    }
}

impl Lattice {
    pub(super) fn scalar_side(colour: Colour) -> Self {
        Self { colour, columns: Half::ODD_COLUMNS }
    }

    pub(super) fn vector_side(colour: Colour) -> Self {
        Self { colour, columns: Half::EVEN_COLUMNS }
    }

    pub(super) fn row_half(self) -> Half {
        Half { columns: false, parity: (self.colour as u32 + self.columns.parity) % 2 }
    }

    /// The rows that hold this lattice's queens, if `white` is the half-set of its rows that hold white ones.
    /// Rows with a given queen come first, and then the central ones.
    pub(super) fn rows(self, board: &Position, white: &HalfSet) -> Vec<Row> {
        let (n, half, first_column) = (board.n, self.row_half(), self.columns.parity);
        let lines = self.colour.lines(half, white.lines, n);
        let mut rows: Vec<u32> = ones(lines.into()).map(|line| 2 * line + half.parity).collect();
        rows.sort_by_key(|&row| (board.candidates[row as usize].count_ones() > 1, off_centre(row, n)));
        let describe = |row: u32| Row {
            candidates: even_bits(board.candidates[row as usize] >> first_column),
            rising: ((row + first_column) / 2) as u8,
            falling: (n + (first_column + n - 1 - row) / 2) as u8,
        };
        rows.into_iter().map(describe).collect()
    }
}

/// The column sets that a lattice's placements are wanted for. Each has a slot: its place in the list.
pub(super) struct Wanted {
    sets: Vec<u16>,
    /// The columns of the lattice.
    pub width: u32,
    slot_of: Vec<u16>,
    /// For each set of columns, those that can be added on the way to a wanted set.
    onward: Vec<u16>,
}

impl Wanted {
    pub(super) fn new(lattice: Lattice, n: u32, white: &[HalfSet]) -> Self {
        let width = lattice.columns.lines(n);
        let subsets = 1 << width;
        let (mut slot_of, mut onward) = (vec![u16::MAX; subsets], vec![0; subsets]);
        let sets: Vec<u16> = white.iter().map(|set| lattice.colour.lines(lattice.columns, set.lines, n)).collect();
        for (slot, &set) in (0..).zip(&sets) {
            slot_of[usize::from(set)] = slot;
        }
        for set in (0..subsets).rev() {
            if slot_of[set] != u16::MAX || onward[set] != 0 {
                ones(set as u32).for_each(|column| onward[set ^ 1 << column] |= 1 << column);
            }
        }
        Self { sets, width, slot_of, onward }
    }

    /// A set that is not wanted has a slot beyond all others.
    #[inline(always)]
    pub(super) fn slot(&self, columns: u16) -> usize {
        self.slot_of[usize::from(columns)].into()
    }

    /// The sets of this lattice's columns, by slot.
    pub(super) fn sets(&self) -> &[u16] {
        &self.sets
    }

    /// Calls `visit` with each way to add a queen in every one of `rows`, on the way to a wanted set.
    pub(super) fn extend(
        &self,
        placed: Placement,
        rows: &[Row],
        stop: &AtomicBool,
        visit: &mut impl FnMut(Placement) -> Result<(), Stopped>,
    ) -> Result<(), Stopped> {
        let choices =
            |row: Row, placed: Placement| ones((row.free(placed) & self.onward[usize::from(placed.columns)]).into());
        match *rows {
            [] => visit(placed),
            [row, last] => choices(row, placed).try_for_each(|column| {
                let placed = row.place(placed, column);
                choices(last, placed).try_for_each(|column| visit(last.place(placed, column)))
            }),
            [row, ..] => {
                stop::check(stop)?;
                choices(row, placed)
                    .try_for_each(|column| self.extend(row.place(placed, column), &rows[1..], stop, visit))
            }
        }
    }
}
