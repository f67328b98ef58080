//! Keeping one colour's factors, and multiplying them with the other's and with each cell's weight for symmetry.

use std::{collections::BTreeMap, ops::Range};

use super::{arena::Arena, blocks::Block, limits::Limits, slab::Slab};
use crate::{checkerboard::board::HalfSet, simd::Wordwise};

/// A colour's factors for a block: by base, set of added columns, and slot.
#[derive(Default)]
pub(super) struct Stored {
    bases: usize,
    sets: usize,
    row_len: usize,
    /// The low sixteen bits of each factor.
    cells: Arena,
    /// By base and set, the places in the row that overflowed, once for each time.
    carries: BTreeMap<(usize, usize), Vec<usize>>,
}

/// The stored factors of one set of columns.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    cells: &'a [u16],
    carries: &'a [usize],
}

impl Stored {
    /// Each base must then be cleared before it is used.
    pub(super) fn reset(&mut self, block: Block, limits: Limits) {
        let [bases, sets] = block.crowded_first().map(|colour| block.columns[colour as usize].len());
        (self.bases, self.sets, self.row_len) = (bases, sets, block.slab.odd_rows.len().next_multiple_of(16));
        self.carries.clear();
        // Ample room spares mapping fresh pages for each block that is a little larger than the last.
        self.cells.reserve::<u16>((bases * sets * self.row_len).max(limits.block_counters as usize * 9 / 8));
    }

    /// Writes to every page.
    pub(super) fn touch(&mut self) {
        let cells = &mut self.cells.items_mut::<u16>()[..self.bases * self.sets * self.row_len];
        cells.iter_mut().step_by(2048).for_each(|cell| *cell = 0);
    }

    pub(super) fn clear(&mut self, base: usize) {
        self.cells.items_mut::<u16>()[base * self.sets * self.row_len..][..self.sets * self.row_len].fill(0);
    }

    pub(super) fn add<W: Wordwise>(&mut self, simd: W, base: usize, set: usize, more: &[u16]) {
        let cells = &mut self.cells.items_mut::<u16>()[(base * self.sets + set) * self.row_len..][..self.row_len];
        let has_overflowed = simd.vectorize(
            #[inline(always)]
            || {
                let mut shortfalls = [0; 16];
                for (cells, more) in cells.as_chunks_mut::<16>().0.iter_mut().zip(more.as_chunks::<16>().0) {
                    let (before, more) = (*cells, *more);
                    for place in 0..16 {
                        cells[place] = before[place].wrapping_add(more[place]);
                        shortfalls[place] |= more[place].saturating_sub(cells[place]);
                    }
                }
                shortfalls != [0; 16]
            },
        );
        if has_overflowed {
            self.carries.entry((base, set)).or_default().extend((0..more.len()).filter(|&at| cells[at] < more[at]));
        }
    }

    pub(super) fn row(&self, base: usize, set: usize) -> Row<'_> {
        Row {
            cells: &self.cells.items()[(base * self.sets + set) * self.row_len..][..self.row_len],
            carries: self.carries.get(&(base, set)).map_or(&[], Vec::as_slice),
        }
    }
}

/// The weights of a slab's cells.
pub(super) struct Weights<'a> {
    slab: &'a Slab<'a>,
    /// They are few.
    tied_slots: Range<usize>,
}

impl<'a> Weights<'a> {
    pub(super) fn new(slab: &'a Slab) -> Self {
        Self { slab, tied_slots: slab.tied_slots() }
    }

    /// The weighted products of two colours' factors, for one set of even and one of odd columns.
    pub(super) fn product<W: Wordwise>(&self, simd: W, [even, odd]: [&HalfSet; 2], stored: Row, other: &[u16]) -> u128 {
        let own = self.slab.even_rows.either().prospect;
        let ties = own.reached_by + even.prospect.ties(own.top) + odd.prospect.ties(own.top);
        let weight = |row_ties: u8| {
            u128::from(self.slab.layout.ranking.weight(ties + row_ties, row_ties > 0) * even.mirror_factor)
        };
        let weight_of = |slot: usize| weight(self.slab.odd_rows[slot].either().prospect.ties(own.top));

        let mut untied = simd.vectorize(
            #[inline(always)]
            || simd.dot(stored.cells.as_chunks().0, other.as_chunks().0),
        );
        let mut sum =
            stored.carries.iter().map(|&slot| weight_of(slot) * u128::from(other[slot])).sum::<u128>() << u16::BITS;
        for slot in self.tied_slots.clone() {
            let product = u64::from(stored.cells[slot]) * u64::from(other[slot]);
            untied -= product;
            sum += weight_of(slot) * u128::from(product);
        }
        sum + weight(0) * u128::from(untied)
    }
}
