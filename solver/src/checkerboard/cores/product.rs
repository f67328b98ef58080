//! Keeping one colour's factors, and multiplying them with the other's and with each cell's weight for symmetry.

use std::{collections::BTreeMap, ops::Range};

use crate::{
    checkerboard::board::{HalfSet, Tile},
    simd::Bytewise,
};

/// A colour's factors for a block: by base, set of added columns, and slot.
#[derive(Default)]
pub struct Stored {
    sets: usize,
    row_len: usize,
    /// The low sixteen bits of each factor.
    cells: Vec<u16>,
    /// By base and set, the places in the row that overflowed, once for each time.
    carries: BTreeMap<(usize, usize), Vec<usize>>,
}

/// The stored factors of one set of columns.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    cells: &'a [u16],
    carries: &'a [usize],
}

impl Stored {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.cells[..])
    }

    /// Each base must then be cleared before it is used.
    pub fn reset(&mut self, bases: usize, sets: usize, slots: usize) {
        let row_len = slots.next_multiple_of(16);
        (self.sets, self.row_len) = (sets, row_len);
        self.carries.clear();
        if self.cells.len() < bases * sets * row_len {
            // The old cells go first, so that both are never held.
            self.cells = Vec::new();
            self.cells = vec![0; bases * sets * row_len];
        }
    }

    pub fn clear(&mut self, bases: Range<usize>) {
        self.cells[bases.start * self.sets * self.row_len..bases.end * self.sets * self.row_len].fill(0);
    }

    pub fn add<B: Bytewise>(&mut self, simd: B, base: usize, set: usize, more: &[u16]) {
        let cells = &mut self.cells[(base * self.sets + set) * self.row_len..][..self.row_len];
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

    pub fn row(&self, base: usize, set: usize) -> Row<'_> {
        Row {
            cells: &self.cells[(base * self.sets + set) * self.row_len..][..self.row_len],
            carries: self.carries.get(&(base, set)).map_or(&[], Vec::as_slice),
        }
    }
}

/// The weights of a slab's cells.
pub struct Weights<'a> {
    slab: &'a Tile<'a>,
    /// The slots from here on tie with the even rows. They are two at most.
    first_tied: usize,
}

impl<'a> Weights<'a> {
    pub fn new(slab: &'a Tile) -> Self {
        Self {
            slab,
            first_tied: slab.odd_rows.partition_point(|set| set.standing.top < slab.even_rows[0].standing.top),
        }
    }

    /// The weighted products of two colours' factors, for one set of even and one of odd columns.
    pub fn product<B: Bytewise>(&self, simd: B, [even, odd]: [&HalfSet; 2], stored: Row, other: &[u16]) -> u128 {
        let own = self.slab.even_rows[0].standing;
        let ties = own.reached_by + even.standing.ties(own.top) + odd.standing.ties(own.top);
        let weight = |row_ties: u8| {
            u128::from(self.slab.layout.ranking.weight(ties + row_ties, row_ties > 0) * even.mirror_factor)
        };
        let weight_of = |slot: usize| weight(self.slab.odd_rows[slot].standing.ties(own.top));

        let mut untied = simd.vectorize(
            #[inline(always)]
            || simd.dot(stored.cells.as_chunks().0, other.as_chunks().0),
        );
        let mut sum =
            stored.carries.iter().map(|&slot| weight_of(slot) * u128::from(other[slot])).sum::<u128>() << u16::BITS;
        for (slot, &factor) in other[..self.slab.odd_rows.len()].iter().enumerate().skip(self.first_tied) {
            let product = u64::from(stored.cells[slot]) * u64::from(factor);
            untied -= product;
            sum += weight_of(slot) * u128::from(product);
        }
        sum + weight(0) * u128::from(untied)
    }
}
