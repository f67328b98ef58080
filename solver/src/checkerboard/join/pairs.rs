//! Counting the pairs of a scalar and a vector side that have no diagonal in common.
//!
//! For each block of lanes and each prefix of the scalar side:
//!
//! 1. **Filter.** Keep the vector side's placements that leave the prefix's queens free. Most go.
//! 2. **Slice** what is left, so that each placement is one bit and each diagonal one vector. The ends of the
//!    longest lanes share a vector, the [`Overhang`].
//! 3. **Tabulate**, for each pair of squares that the tail can use, the placements that leave both free.
//! 4. **Sweep** the tail. A placement ANDs its two or three entries, and adds each lane's popcount to its cell.

use std::sync::atomic::AtomicBool;

use super::{
    lattice::Row,
    limits::MAX_DEPTH,
    overhang::{Homes, MOST_REPLACED, Overhang},
    scalar_side::{Batch, Group, MAX_ENTRIES, MAX_TAIL, NO_SQUARE, ScalarSide, Tail},
    slices::{PLACEMENTS_PER_LANE, Slices},
    table::Table,
    vector_side::{Block, Sieve, VectorSide},
};
use crate::{
    bits::ones,
    simd::{MAX_LANES, Simd, Vector},
    stop::{self, Stopped},
};

/// The pair tables of a sweep should fit in L1.
const PAIR_TABLE_BYTES: usize = 40 << 10;
/// A look-up counts in steps of four lanes, which x86 addressing scales for free.
const LOOK_UP_STEP: usize = 4;
/// Entries from one vector's pair table to the next. The offset spreads them over the cache's sets.
const LAYER_STRIDE: usize = MAX_ENTRIES + 24;
/// Room for any `u16` look-up, so that the sweep needs no bounds checks. Most of it is never touched.
const PAIR_TABLES_LEN: usize = (LOOK_UP_STEP << 16) + MAX_DEPTH * LAYER_STRIDE * MAX_LANES;

pub(super) fn entry_stride<S: Simd>() -> u16 {
    (S::LANES / LOOK_UP_STEP) as u16
}

/// A join's scratch memory.
pub(super) struct Joiner<S: Simd> {
    /// The block as each queen of the prefix leaves it.
    sieves: Vec<Sieve>,
    trail: Vec<usize>,
    sweeper: Sweeper<S>,
}

struct Sweeper<S: Simd> {
    simd: S,
    diagonals: usize,
    slices: Box<Slices<S::Vector>>,
    /// For each square of the tail, the placements that leave it free. Any `u8` is in range.
    squares: Box<[S::Vector; 256]>,
    pair_tables: Vec<u16>,
}

/// A tail, ready to sweep.
#[derive(Clone, Copy)]
struct Work<'a> {
    rows: &'a [Row],
    free: &'a [u16],
    entries: &'a [[u8; 2]],
    groups: &'a [Group],
    look_ups: &'a [u16],
    pairs: usize,
}

impl<'a> Work<'a> {
    fn new(side: &'a ScalarSide, batch: &'a Batch, tail: &'a Tail) -> Self {
        Self {
            rows: side.tail_rows(),
            free: &tail.free,
            entries: &batch.entries[tail.entries.clone()],
            groups: &batch.groups[tail.groups.clone()],
            look_ups: &batch.look_ups[tail.look_ups.clone()],
            pairs: side.pairs(),
        }
    }
}

impl<S: Simd> Joiner<S> {
    pub(super) fn new(simd: S, n: u32) -> Self {
        let sweeper = Sweeper {
            simd,
            diagonals: 2 * n as usize,
            slices: Box::new(Slices::new(simd)),
            squares: Box::new([simd.splat(0); 256]),
            pair_tables: vec![0; PAIR_TABLES_LEN + MAX_LANES],
        };
        Self { sieves: Vec::new(), trail: Vec::new(), sweeper }
    }

    /// Adds the pairs to `table`, whose lanes are the slots `lanes` of the vector side.
    pub(super) fn join(
        &mut self,
        scalar: &ScalarSide,
        vector: &VectorSide,
        lanes: &[u16],
        table: &mut Table<S>,
        stop: &AtomicBool,
    ) -> Result<(), Stopped> {
        let prefix_rows = scalar.prefix_rows();
        let fixed = prefix_rows.len();
        self.sieves.resize_with(self.sieves.len().max(fixed + 1), Sieve::default);
        scalar.for_each_batch(stop, &mut |batch| {
            for (index, lanes) in lanes.chunks(S::LANES).enumerate().take_while(|_| !batch.tails.is_empty()) {
                let (mut starts, mut ends) = ([0; MAX_LANES], [0; MAX_LANES]);
                for (lane, range) in lanes.iter().map(|&slot| vector.range(slot.into())).enumerate() {
                    (starts[lane], ends[lane]) = (range.start, range.end);
                }
                let whole = Block { diagonals: vector.diagonals(), starts: &starts, ends: &ends };
                if fixed > 0 {
                    self.sieves[0].copy_from::<S>(whole);
                }
                let mut previous = None;
                for tail in &batch.tails {
                    stop::check(stop)?;
                    // Filter anew only from the first queen in which this prefix differs from the one before.
                    let differing = previous
                        .replace(tail.prefix)
                        .map_or(fixed, |previous| (previous ^ tail.prefix).ilog2() as usize / 4 + 1);
                    for (queen, row) in prefix_rows.iter().enumerate().skip(fixed - differing) {
                        let column = (tail.prefix >> (4 * (fixed - 1 - queen)) & 15) as u32;
                        let (coarser, finer) = self.sieves.split_at_mut(queen + 1);
                        finer[0].filter_from(
                            self.sweeper.simd,
                            &coarser[queen],
                            row.diagonals(column),
                            &mut self.trail,
                        );
                    }
                    let block = if fixed > 0 { self.sieves[fixed].block() } else { whole };
                    self.sweeper.add_block(block, Work::new(scalar, batch, tail), table, index);
                }
            }
            Ok(())
        })
    }
}

impl<S: Simd> Sweeper<S> {
    fn add_block(&mut self, block: Block, work: Work, table: &mut Table<S>, index: usize) {
        let simd = self.simd;
        let fullest =
            block.starts.iter().zip(&block.ends[..S::LANES]).map(|(start, end)| end - start).max().unwrap_or(0);
        let vectors = fullest.div_ceil(PLACEMENTS_PER_LANE);
        // The groups of the longest tails are too large for their cells to take an overhang as well.
        let overhang = (vectors > 1 && work.rows.len() < MAX_TAIL)
            .then(|| {
                simd.vectorize(
                    #[inline(always)]
                    || Overhang::pack(simd, block, vectors),
                )
            })
            .flatten();
        let vectors = overhang.as_ref().map_or(vectors, |overhang| overhang.kept + 1);
        let sweeps =
            vectors.div_ceil((PAIR_TABLE_BYTES / (work.entries.len() * size_of::<S::Vector>())).clamp(2, MAX_DEPTH));
        let aligned = self.pair_tables.as_ptr().align_offset(64).min(MAX_LANES);
        let mut done = 0;
        for sweeps_left in (1..=sweeps).rev() {
            let depth = (vectors - done) / sweeps_left;
            let overhang = overhang.as_ref().filter(|_| sweeps_left == 1);
            for layer in 0..depth {
                let (source, skipped) = match overhang {
                    Some(overhang) if layer == depth - 1 => (overhang.block(block), 0),
                    _ => (block, (done + layer) * PLACEMENTS_PER_LANE),
                };
                simd.vectorize(
                    #[inline(always)]
                    || self.slices.fill(simd, source, skipped, self.diagonals),
                );
                simd.vectorize(
                    #[inline(always)]
                    || self.tabulate(work, aligned + layer * LAYER_STRIDE * S::LANES),
                );
            }
            done += depth;
            let tables = self.pair_tables[aligned..].first_chunk().expect("there is room to align");
            macro_rules! unrolled_for {
                ($(($pairs:literal, $depth:literal))*) => {
                    match (work.pairs, depth, overhang) {
                        $(($pairs, $depth, None) => simd.vectorize(#[inline(always)] || {
                            table.update(index, #[inline(always)] |cells| sweep::<S, $pairs, $depth>(simd, tables, work, None, cells))
                        }),
                        ($pairs, $depth, Some(Overhang { homes, .. })) => simd.vectorize(#[inline(always)] || {
                            table.update(index, #[inline(always)] |cells| sweep::<S, $pairs, $depth>(simd, tables, work, Some(homes), cells))
                        }),)*
                        _ => unreachable!("a tail has 2 or 3 pairs, and a sweep 1 to 4 vectors"),
                    }
                };
            }
            unrolled_for!((2, 1)(2, 2)(2, 3)(2, 4)(3, 1)(3, 2)(3, 3)(3, 4));
        }
    }

    /// Builds a pair table, at `start`, from the slices.
    #[inline(always)]
    fn tabulate(&mut self, work: Work, start: usize) {
        let (slices, squares) = (&*self.slices, &mut *self.squares);
        squares[usize::from(NO_SQUARE)] = slices.present;
        for (index, (row, &free)) in work.rows.iter().zip(work.free).enumerate() {
            for column in ones(free.into()).map(|column| column as usize) {
                let [rising, falling] = [row.rising, row.falling].map(|diagonal| (usize::from(diagonal) + column) % 64);
                squares[(16 * index + column) % 256] =
                    slices.present.and_not(slices.by_diagonal[rising] | slices.by_diagonal[falling]);
            }
        }
        for (entry, &[first, second]) in self.pair_tables[start..].chunks_exact_mut(S::LANES).zip(work.entries) {
            (squares[usize::from(first)] & squares[usize::from(second)]).store(entry);
        }
    }
}

/// Tests every placement of a tail against `DEPTH` vectors. With `homes`, the last is an overhang.
/// Returns the OR of the cells that it changed.
#[inline(always)]
fn sweep<S: Simd, const PAIRS: usize, const DEPTH: usize>(
    simd: S,
    tables: &[u16; PAIR_TABLES_LEN],
    work: Work,
    homes: Option<&Homes>,
    cells: &mut [u16],
) -> S::Vector {
    let mut changed = simd.splat(0);
    let mut sources = [changed; MOST_REPLACED];
    for (sources, homes) in sources.iter_mut().zip(homes.into_iter().flatten()) {
        *sources = simd.load(homes);
    }
    let mut remaining = work.look_ups.as_chunks::<PAIRS>().0;
    for group in work.groups {
        let Some(cell) = cells.get_mut(usize::from(group.slot) * S::LANES..(usize::from(group.slot) + 1) * S::LANES)
        else {
            break;
        };
        let placements;
        (placements, remaining) = remaining.split_at(group.len.into());
        let (mut count, mut overhanging) = (simd.splat(0), simd.splat(0));
        for look_ups in placements {
            let mut compatible = [simd.splat(u16::MAX); DEPTH];
            for &look_up in look_ups {
                for (layer, compatible) in compatible.iter_mut().enumerate() {
                    let entry = layer * LAYER_STRIDE * S::LANES + usize::from(look_up) * LOOK_UP_STEP;
                    *compatible = *compatible & simd.load(&tables[entry..]);
                }
            }
            if homes.is_some() {
                overhanging = overhanging.wrapping_add(compatible[DEPTH - 1].count_ones());
            }
            let in_place = &compatible[..DEPTH - usize::from(homes.is_some())];
            if !in_place.is_empty() {
                count = count.wrapping_add(S::Vector::count_ones_of(in_place));
            }
        }
        if homes.is_some() {
            for sources in sources {
                count = count.wrapping_add(overhanging.permute(sources));
            }
        }
        let sum = simd.load(cell).wrapping_add(count);
        sum.store(cell);
        changed = changed | sum;
    }
    changed
}
