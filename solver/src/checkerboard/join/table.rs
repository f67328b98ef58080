//! One colour's factors for one set of rows: for each block, a row of lanes for each slot.
//!
//! Cells are 16 bits wide, and cannot overflow. Before an update each is below [`SPILL_AT`], and an update adds at
//! most [`MAX_ADDED`]. If a cell has then reached the limit, its block moves into 64-bit cells and starts again at 0.

use std::ops::Range;

use super::{
    limits::{MAX_DEPTH, SPILL_AT},
    overhang::MOST_REPLACED,
    slices::PLACEMENTS_PER_LANE,
};
use crate::simd::{MAX_LANES, Selection, Simd, Vector};

/// In a sweep, a group has at most 6! placements, and each meets a lane of every vector.
const MAX_ADDED: usize = 720 * PLACEMENTS_PER_LANE * MAX_DEPTH;
/// An overhang stands for several vectors, but its groups have at most 5! placements.
const _: () = assert!(120 * PLACEMENTS_PER_LANE * (MAX_DEPTH + MOST_REPLACED) <= MAX_ADDED);
const _: () = assert!(SPILL_AT as usize + MAX_ADDED <= 1 << 16);

pub(crate) struct Table<S: Simd> {
    simd: S,
    /// A power of two, at most [`SPILL_AT`].
    spill_at: u16,
    slots: usize,
    cells: Vec<u16>,
    /// Where the first block starts, on a cache line.
    origin: usize,
    /// For each block, the wide cells, or none. A spill adds less than 2^16, and 2^48 spills of one
    /// block would take centuries.
    spilled: Vec<Vec<u64>>,
}

impl<S: Simd> Table<S> {
    pub(crate) fn new(simd: S, spill_at: u16) -> Self {
        Self { simd, spill_at, slots: 0, cells: Vec::new(), origin: 0, spilled: Vec::new() }
    }

    pub(crate) fn reset(&mut self, blocks: usize, slots: usize) {
        self.slots = slots;
        self.cells.clear();
        self.cells.resize(blocks * slots * S::LANES + MAX_LANES, 0);
        self.origin = self.cells.as_ptr().align_offset(64).min(MAX_LANES);
        self.spilled.clear();
        self.spilled.resize(blocks, Vec::new());
    }

    /// The cells of a block's first `rows` rows.
    #[inline(always)]
    fn range(&self, block: usize, rows: usize) -> Range<usize> {
        let start = self.origin + block * self.slots * S::LANES;
        start..start + rows * S::LANES
    }

    /// Runs a sweep over a block's cells. It returns the OR of those that it changed.
    #[inline(always)]
    pub(crate) fn update(&mut self, block: usize, sweep: impl FnOnce(&mut [u16]) -> S::Vector) {
        let cells = self.range(block, self.slots);
        let changed = sweep(&mut self.cells[cells]);
        if (changed & self.simd.splat(!(self.spill_at - 1))).nonzero().count() > 0 {
            self.spill(block);
        }
    }

    /// Adds a search's counters to `lanes` lanes of one block. They are laid out by set of columns, then by lane.
    pub(crate) fn add_counters(&mut self, first_lane: usize, counters: &[u8], lanes: usize, sets: &[u16]) {
        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                self.update(
                    first_lane / S::LANES,
                    #[inline(always)]
                    |cells| {
                        let (mut changed, mut changed_singly) = (simd.splat(0), 0);
                        for (row, &set) in cells.chunks_exact_mut(S::LANES).zip(sets) {
                            let counters = &counters[usize::from(set) * lanes..][..lanes];
                            if lanes == S::LANES {
                                let mut widened = [0; MAX_LANES];
                                for lane in 0..S::LANES {
                                    widened[lane] = counters[lane].into();
                                }
                                let sum = simd.load(row).wrapping_add(simd.load(&widened));
                                sum.store(row);
                                changed = changed | sum;
                                continue;
                            }
                            for (cell, &counter) in row[first_lane % S::LANES..].iter_mut().zip(counters) {
                                *cell += u16::from(counter);
                                changed_singly |= *cell;
                            }
                        }
                        changed | simd.splat(changed_singly)
                    },
                )
            },
        );
    }

    /// Adds the 256 that a search's counter has just dropped, unless the slot is beyond the table.
    #[cold]
    pub(crate) fn carry(&mut self, lane: usize, slot: usize) {
        let (block, cells) = (lane / S::LANES, self.range(lane / S::LANES, self.slots));
        let Some(cell) = self.cells[cells].get_mut(slot * S::LANES + lane % S::LANES) else { return };
        *cell += 256;
        if *cell >= self.spill_at {
            self.spill(block);
        }
    }

    #[cold]
    fn spill(&mut self, block: usize) {
        let cells = self.range(block, self.slots);
        self.spilled[block].resize(cells.len(), 0);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (wide, narrow) in self.spilled[block].iter_mut().zip(&mut self.cells[cells]) {
                    *wide += u64::from(std::mem::take(narrow));
                }
            },
        );
    }

    pub(crate) fn cell(&self, block: usize, slot: usize, lane: usize) -> u64 {
        let index = slot * S::LANES + lane;
        u64::from(self.cells[self.range(block, self.slots)][index]) + self.spilled[block].get(index).unwrap_or(&0)
    }

    /// The sum, over some slots of a block and all its lanes, of this table's cell times the other's times the lane's weight.
    pub(crate) fn dot(&self, other: &Self, block: usize, slots: Range<usize>, weights: &[u8; MAX_LANES]) -> u128 {
        if !self.spilled[block].is_empty() || !other.spilled[block].is_empty() {
            let product = |slot, lane| {
                u128::from(self.cell(block, slot, lane))
                    * u128::from(other.cell(block, slot, lane))
                    * u128::from(weights[lane])
            };
            return slots.flat_map(|slot| (0..S::LANES).map(move |lane| product(slot, lane))).sum();
        }
        let [own, other] =
            [self, other].map(|table| &table.cells[table.range(block, slots.end)][slots.start * S::LANES..]);
        self.simd.vectorize(
            #[inline(always)]
            || {
                // Narrow cells are below 2^14, so sixteen products fit 32 bits, and all of a block's fit 64.
                let mut sums = [0u64; MAX_LANES];
                for (own, other) in own.chunks(16 * S::LANES).zip(other.chunks(16 * S::LANES)) {
                    let mut products = [0u32; MAX_LANES];
                    for (own, other) in own.chunks_exact(S::LANES).zip(other.chunks_exact(S::LANES)) {
                        let (own, other) = (self.simd.load(own).to_array(), self.simd.load(other).to_array());
                        for lane in 0..S::LANES {
                            products[lane] = products[lane].wrapping_add(u32::from(own[lane]) * u32::from(other[lane]));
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
