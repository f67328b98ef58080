//! The vector side of a join: its placements as sets of diagonals, with one lane for each set of columns.

use std::{ops::Range, sync::atomic::AtomicBool};

use super::lattice::{Placement, Row, Wanted};
use crate::{
    simd::{MAX_LANES, Simd},
    stop::Stopped,
};

/// Filtering, slicing and searching read whole vectors, up to this far past the last placement.
const SLACK: usize = MAX_LANES;

/// A lattice's placements for one set of rows, grouped by slot.
pub(super) struct VectorSide {
    diagonals: Vec<u64>,
    starts: Vec<usize>,
}

/// Up to a vector's worth of lanes, as ranges of one array that has [`SLACK`].
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub diagonals: &'a [u64],
    pub starts: &'a [usize],
    pub ends: &'a [usize],
}

impl VectorSide {
    /// `buckets` is scratch memory.
    pub(super) fn list(
        rows: &[Row],
        wanted: &Wanted,
        buckets: &mut Vec<Vec<u64>>,
        stop: &AtomicBool,
    ) -> Result<Self, Stopped> {
        buckets.resize(wanted.sets().len(), Vec::new());
        buckets.iter_mut().for_each(Vec::clear);
        wanted.extend(Placement::default(), rows, stop, &mut |placement| {
            buckets[wanted.slot(placement.columns)].push(placement.diagonals);
            Ok(())
        })?;
        let mut diagonals = Vec::with_capacity(buckets.iter().map(Vec::len).sum::<usize>() + SLACK);
        let mut starts = vec![0];
        for bucket in buckets {
            diagonals.extend_from_slice(bucket);
            starts.push(diagonals.len());
        }
        diagonals.extend([0; SLACK]);
        Ok(Self { diagonals, starts })
    }

    /// With a slot for each list of rows instead, and the one set of columns that is wanted with it.
    pub(super) fn by_rows<'a>(
        slots: impl Iterator<Item = (Vec<Row>, &'a Wanted)>,
        stop: &AtomicBool,
    ) -> Result<Self, Stopped> {
        let (mut diagonals, mut starts) = (Vec::new(), vec![0]);
        for (rows, wanted) in slots {
            wanted.extend(Placement::default(), &rows, stop, &mut |placement| {
                diagonals.push(placement.diagonals);
                Ok(())
            })?;
            starts.push(diagonals.len());
        }
        diagonals.extend([0; SLACK]);
        Ok(Self { diagonals, starts })
    }

    pub(super) fn diagonals(&self) -> &[u64] {
        &self.diagonals
    }

    pub(super) fn range(&self, slot: usize) -> Range<usize> {
        self.starts[slot]..self.starts[slot + 1]
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.diagonals[..]) + size_of_val(&self.starts[..])
    }
}

/// A block whose lanes lie end to end, so that one loop can filter them all.
pub(super) struct Sieve {
    diagonals: Vec<u64>,
    bounds: [usize; MAX_LANES + 1],
}

impl Default for Sieve {
    fn default() -> Self {
        Self { diagonals: Vec::new(), bounds: [0; MAX_LANES + 1] }
    }
}

impl Sieve {
    pub(super) fn block(&self) -> Block<'_> {
        Block { diagonals: &self.diagonals, starts: &self.bounds, ends: &self.bounds[1..] }
    }

    pub(super) fn copy_from<S: Simd>(&mut self, block: Block) {
        self.diagonals.clear();
        for lane in 0..S::LANES {
            self.diagonals.extend_from_slice(&block.diagonals[block.starts[lane]..block.ends[lane]]);
            self.bounds[lane + 1] = self.diagonals.len();
        }
        self.diagonals.extend([0; SLACK]);
    }

    /// Keeps the placements of `source` that leave the diagonals of `queen` free. `trail` is scratch memory.
    pub(super) fn filter_from<S: Simd>(&mut self, simd: S, source: &Self, queen: u64, trail: &mut Vec<usize>) {
        let steps = source.bounds[S::LANES] / 8 + 1;
        if self.diagonals.len() < 8 * steps + SLACK {
            self.diagonals = vec![0; 9 * steps + SLACK];
        }
        trail.resize(trail.len().max(steps), 0);
        let (from, to, trail) = (source.diagonals.as_chunks::<8>().0, &mut self.diagonals[..], &mut trail[..steps]);
        let bounds = &mut self.bounds;
        simd.vectorize(
            #[inline(always)]
            move || {
                // Each step leaves a mark: how many were kept before it, and which of its own eight.
                let mut count = 0;
                for (words, mark) in from[..steps].iter().zip(&mut *trail) {
                    let kept = simd.keep_clear_of(queen, words, to[count..].first_chunk_mut().expect("there is slack"));
                    *mark = count << 8 | usize::from(kept);
                    count += kept.count_ones() as usize;
                }
                for (bound, before) in bounds.iter_mut().zip(&source.bounds[..=S::LANES]) {
                    let mark = trail[before / 8];
                    *bound = (mark >> 8) + (mark & ((1 << (before % 8)) - 1)).count_ones() as usize;
                }
            },
        );
    }
}
