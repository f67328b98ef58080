//! Bit-slicing: from a word for each placement to a vector for each diagonal.
//!
//! ```text
//!     placement   diagonals            diagonal   placements
//!         0       1 0 0 1                 0        1 0 1
//!         1       0 1 0 1       ->        1        0 1 1
//!         2       1 1 0 0                 2        0 0 0
//!                                         3        1 1 0
//! ```
//!
//! Each lane does this for sixteen of its own placements.

use super::vector_side::Block;
use crate::simd::{MAX_LANES, Simd, Vector};

pub(super) const PLACEMENTS_PER_LANE: usize = 16;

pub(super) struct Slices<V> {
    /// For each diagonal, the placements that use it.
    pub by_diagonal: [V; 64],
    /// The bits that stand for a placement at all.
    pub present: V,
    scratch: [[V; 8]; 8],
}

impl<V: Vector> Slices<V> {
    pub(super) fn new<S: Simd<Vector = V>>(simd: S) -> Self {
        Self { by_diagonal: [simd.splat(0); 64], present: simd.splat(0), scratch: [[simd.splat(0); 8]; 8] }
    }

    /// Slices the first `diagonals` diagonals of each lane's next sixteen placements after `skipped`.
    #[inline(always)]
    pub(super) fn fill<S: Simd<Vector = V>>(&mut self, simd: S, block: Block, skipped: usize, diagonals: usize) {
        let (mut starts, mut present) = ([0; MAX_LANES], [0; MAX_LANES]);
        let (first, last) = (&block.starts[..S::LANES], &block.ends[..S::LANES]);
        for lane in 0..S::LANES {
            starts[lane] = last[lane].min(first[lane] + skipped);
            present[lane] = ((1u32 << (last[lane] - starts[lane]).min(PLACEMENTS_PER_LANE)) - 1) as u16;
        }
        self.present = simd.load(&present);

        // First bring each quarter of each placement's word into its own lane...
        for lane in 0..8 {
            let dealt = simd.deal(
                #[inline(always)]
                |run| block.diagonals[starts[8 * run + lane]..].first_chunk().expect("there is slack"),
            );
            for (pair, vector) in self.scratch.iter_mut().zip(dealt) {
                pair[lane] = vector;
            }
        }
        for (pair, vectors) in self.scratch.iter().enumerate() {
            for (index, vector) in zip_all(zip_all(zip_all(*vectors))).into_iter().enumerate() {
                self.by_diagonal[16 * (index % 4) + 2 * pair + index / 4] = vector;
            }
        }
        // ...and then transpose 16 by 16 bits within the lanes.
        for quarter in self.by_diagonal.as_chunks_mut::<16>().0.iter_mut().take(diagonals.div_ceil(16)) {
            let mut bits = *quarter;
            swap_corners::<V, 8>(&mut bits, simd.splat(0x00ff));
            swap_corners::<V, 4>(&mut bits, simd.splat(0x0f0f));
            swap_corners::<V, 2>(&mut bits, simd.splat(0x3333));
            swap_corners::<V, 1>(&mut bits, simd.splat(0x5555));
            *quarter = bits;
        }
    }
}

/// A perfect shuffle. Three of them transpose eight runs of eight lanes.
#[inline(always)]
fn zip_all<V: Vector>(vectors: [V; 8]) -> [V; 8] {
    let mut zipped = vectors;
    for index in 0..4 {
        [zipped[2 * index], zipped[2 * index + 1]] = vectors[index].zip(vectors[index + 4]);
    }
    zipped
}

/// In each square of side 2 * SIDE on the diagonal of a bit matrix, swaps the two corners that are off it.
#[inline(always)]
fn swap_corners<V: Vector, const SIDE: u32>(rows: &mut [V; 16], low_halves: V) {
    let side = SIDE as usize;
    for pair in 0..8 {
        let upper = pair / side * 2 * side + pair % side;
        let difference = (rows[upper].shift_right::<SIDE>() ^ rows[upper + side]) & low_halves;
        rows[upper] = rows[upper] ^ difference.shift_left::<SIDE>();
        rows[upper + side] = rows[upper + side] ^ difference;
    }
}
