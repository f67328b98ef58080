//! Packing the ends of a block's longest lanes into one vector.
//!
//! A block takes as many vectors as its fullest lane, so its last few are nearly empty. Their pieces can share one:
//!
//! ```text
//!     vector 3   . . f .
//!     vector 2   . . e .
//!     vector 1   a . d .     ->     a d e f
//!     vector 0   # # # #            # # # #
//! ```
//!
//! The sweep then moves each piece's count back to the lane that it came from.

use super::{slices::PLACEMENTS_PER_LANE, vector_side::Block};
use crate::simd::{MAX_LANES, Selection, Simd, Vector};

/// The most vectors that one replaces.
pub(super) const MOST_REPLACED: usize = 3;

/// For each vector replaced, the lane that holds each lane's piece. Lanes without one point to an empty lane.
pub(super) type Homes = [[u16; MAX_LANES]; MOST_REPLACED];

pub(super) struct Overhang {
    /// The vectors before it, which stay as they are.
    pub kept: usize,
    pub homes: Homes,
    starts: [usize; MAX_LANES],
    ends: [usize; MAX_LANES],
}

const LANE_NUMBERS: [u16; MAX_LANES] = {
    let mut numbers = [0; MAX_LANES];
    let mut lane = 0;
    while lane < MAX_LANES {
        numbers[lane] = lane as u16;
        lane += 1;
    }
    numbers
};

impl Overhang {
    /// `None` if no two of the block's `vectors` fit into one.
    #[inline(always)]
    pub(super) fn pack<S: Simd>(simd: S, block: Block, vectors: usize) -> Option<Self> {
        let lowest = vectors.saturating_sub(MOST_REPLACED);
        let mut lengths = [0; MAX_LANES];
        for (length, (start, end)) in lengths.iter_mut().zip(block.starts.iter().zip(&block.ends[..S::LANES])) {
            *length = (end - start).saturating_sub(lowest * PLACEMENTS_PER_LANE) as u16;
        }
        let lengths = simd.load(&lengths);

        // From the top down, while the last lane stays empty.
        let (mut owners, mut bounds, mut kept) = ([0; 2 * MAX_LANES], [0; MOST_REPLACED + 1], vectors);
        while kept > lowest {
            let reaching = lengths.saturating_sub(simd.splat(((kept - 1 - lowest) * PLACEMENTS_PER_LANE) as u16));
            let (reaching, pieces) = (reaching.nonzero(), bounds[vectors - kept]);
            if pieces + reaching.count() >= S::LANES {
                break;
            }
            reaching.compress(simd.load(&LANE_NUMBERS), &mut owners[pieces..]);
            kept -= 1;
            bounds[vectors - kept] = pieces + reaching.count();
        }
        if vectors - kept < 2 {
            return None;
        }

        let homes = [[S::LANES as u16 - 1; MAX_LANES]; MOST_REPLACED];
        let mut packed = Self { kept, homes, starts: [0; MAX_LANES], ends: [0; MAX_LANES] };
        for (piece, &owner) in owners[..bounds[vectors - kept].min(S::LANES)].iter().enumerate() {
            let from_top = bounds[1..vectors - kept].iter().filter(|&&bound| bound <= piece).count();
            let lane = usize::from(owner);
            packed.homes[from_top][lane] = piece as u16;
            packed.starts[piece] = block.starts[lane] + (vectors - 1 - from_top) * PLACEMENTS_PER_LANE;
            packed.ends[piece] = block.ends[lane];
        }
        Some(packed)
    }

    /// Lanes that start with the pieces of `whole`.
    pub(super) fn block<'a>(&'a self, whole: Block<'a>) -> Block<'a> {
        Block { diagonals: whole.diagonals, starts: &self.starts, ends: &self.ends }
    }
}
