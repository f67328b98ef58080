//! One colour's factors for one set of rows: a row of lanes for each block and each slot of even columns.
//!
//! Cells are 16 bits wide, and cannot overflow. Before a sweep each is below [`SPILL_AT`], and the sweep adds at most
//! [`MAX_ADDED`]. If a cell has then reached the limit, its whole block moves into 64-bit cells and starts again from 0.

use super::{join::MAX_DEPTH, slices::PLACEMENTS_PER_LANE};
use crate::simd::{MAX_LANES, Simd, Vector};

/// Low in unit tests, so that small boards spill.
const SPILL_AT: u16 = if cfg!(test) { 4 } else { 1 << 14 };
/// A group has at most 6! placements, and each meets a lane of every vector in the sweep.
const MAX_ADDED: usize = 720 * PLACEMENTS_PER_LANE * MAX_DEPTH;
const _: () = assert!(SPILL_AT as usize + MAX_ADDED <= 1 << 16);

pub struct Table<S: Simd> {
    simd: S,
    slots: usize,
    cells: Vec<S::Vector>,
    /// For each block, the wide cells, or none. 2^64 is above the 16!² pairs that a cell could count.
    spilled: Vec<Vec<u64>>,
}

impl<S: Simd> Table<S> {
    pub fn new(simd: S) -> Self {
        Self { simd, slots: 0, cells: Vec::new(), spilled: Vec::new() }
    }

    pub fn reset(&mut self, blocks: usize, slots: usize) {
        self.slots = slots;
        self.simd.vectorize(
            #[inline(always)]
            || {
                self.cells.clear();
                self.cells.resize(blocks * slots, self.simd.splat(0));
            },
        );
        self.spilled.clear();
        self.spilled.resize(blocks, Vec::new());
    }

    /// Runs a sweep over a block's cells. It returns the OR of those that it changed.
    #[inline(always)]
    pub fn update(&mut self, block: usize, sweep: impl FnOnce(&mut [S::Vector]) -> S::Vector) {
        use crate::simd::Selection;
        let changed = sweep(&mut self.cells[block * self.slots..][..self.slots]);
        if (changed & self.simd.splat(!(SPILL_AT - 1))).nonzero().count() > 0 {
            self.spill(block);
        }
    }

    #[cold]
    fn spill(&mut self, block: usize) {
        let (wide, narrow) = (&mut self.spilled[block], &mut self.cells[block * self.slots..][..self.slots]);
        wide.resize(self.slots * S::LANES, 0);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (wide, narrow) in wide.chunks_exact_mut(S::LANES).zip(narrow) {
                    for (wide, narrow) in wide.iter_mut().zip(narrow.to_array()) {
                        *wide += u64::from(narrow);
                    }
                    *narrow = self.simd.splat(0);
                }
            },
        );
    }

    pub fn row(&self, block: usize, slot: usize) -> [u64; MAX_LANES] {
        let mut row = self.cells[block * self.slots + slot].to_array().map(u64::from);
        for (cell, spilled) in row.iter_mut().zip(self.spilled[block].iter().skip(slot * S::LANES).take(S::LANES)) {
            *cell += spilled;
        }
        row
    }

    /// The sum, over some slots of a block and all its lanes, of this table's cell times the other's times the lane's weight.
    pub fn dot(&self, other: &Self, block: usize, slots: &[u16], weights: &[u8; MAX_LANES]) -> u128 {
        if !self.spilled[block].is_empty() || !other.spilled[block].is_empty() {
            let row = |&slot: &u16| {
                let cells = self.row(block, slot.into()).into_iter().zip(other.row(block, slot.into()));
                cells
                    .zip(weights)
                    .map(|((a, b), &weight)| u128::from(a) * u128::from(b) * u128::from(weight))
                    .sum::<u128>()
            };
            return slots.iter().map(row).sum();
        }
        let [own, other] = [self, other].map(|table| &table.cells[block * self.slots..][..self.slots]);
        self.simd.vectorize(
            #[inline(always)]
            || {
                // Narrow cells are below 2^14, so sixteen products fit 32 bits, and all of a block's fit 64.
                let mut sums = [0u64; MAX_LANES];
                for slots in slots.chunks(16) {
                    let mut products = [0u32; MAX_LANES];
                    for &slot in slots {
                        let (a, b) = (own[usize::from(slot)].to_array(), other[usize::from(slot)].to_array());
                        for lane in 0..S::LANES {
                            products[lane] = products[lane].wrapping_add(u32::from(a[lane]) * u32::from(b[lane]));
                        }
                    }
                    for lane in 0..S::LANES {
                        sums[lane] += u64::from(products[lane]);
                    }
                }
                (0..S::LANES).map(|lane| sums[lane] * u64::from(weights[lane])).sum::<u64>().into()
            },
        )
    }
}
