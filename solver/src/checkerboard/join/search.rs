//! Counting the pairs of a crowded colour by backtracking, a vector of boards at a time.
//!
//! With well over half the queens on one colour, hardly any pair is compatible: one in a million, for 18 queens of
//! N = 28. Testing them all is then a waste, even 512 at a time. Instead each placement of the vector side is a *seed*,
//! and the scalar side's queens are placed around it, row by row.
//!
//! A board is one lane in several *planes*: a tag, and the candidates of each open row. The tag holds the columns in
//! use and, below them, the seed's lane. So the tag of a finished board names its cell.

use std::sync::atomic::AtomicBool;

use super::{
    lattice::{Row, Wanted},
    limits::Sample,
    table::Table,
    vector_side::VectorSide,
};
use crate::{
    simd::{MAX_LANES, Selection, Simd, Vector},
    stop::{self, Stopped},
};

/// The moments of a [`Class`](crate::checkerboard::board::Class) rule out lattices with more queens.
pub(super) const MAX_ROWS: usize = 13;
const BATCH: usize = 256;
/// A pile grows by a batch only while it holds less than one, and vector stores overshoot.
const CAPACITY: usize = 2 * BATCH + MAX_LANES;

/// Boards with equally many open rows. Plane 0 has the tags, and the last plane the row that is filled next.
#[repr(align(64))]
struct Pile {
    planes: [[u16; CAPACITY]; MAX_ROWS + 1],
    len: usize,
}

pub(super) struct Searcher<S: Simd> {
    simd: S,
    /// By number of open rows.
    piles: Vec<Pile>,
    /// Finished boards by tag, modulo 256: bytes keep the counters in L1.
    counters: Box<[u8; 1 << 16]>,
    sample: Sample,
    /// Counts the runs of lanes, for the sample to choose from.
    runs: u64,
}

/// One search: what is placed, and where the finished boards are counted.
struct Task<'a, S: Simd> {
    /// In the order of the planes, so the last is filled first.
    rows: &'a [Row],
    wanted: &'a Wanted,
    table: &'a mut Table<S>,
    /// The low bits of a tag that hold the lane. Columns are shifted up by as many in every plane.
    lane_bits: u32,
    /// The table's lane for lane 0 of the tags.
    first_lane: usize,
    stop: &'a AtomicBool,
}

impl<S: Simd> Searcher<S> {
    pub(super) fn new(simd: S, sample: Sample) -> Self {
        Self { simd, piles: Vec::new(), counters: Box::new([0; 1 << 16]), sample, runs: 0 }
    }

    /// Adds the pairs to `table`, whose lanes are the slots `lanes` of the vector side. `rows` is not empty.
    pub(super) fn search(
        &mut self,
        rows: &[Row],
        wanted: &Wanted,
        vector: &VectorSide,
        lanes: &[u16],
        table: &mut Table<S>,
        stop: &AtomicBool,
    ) -> Result<(), Stopped> {
        let top = rows.len();
        self.piles
            .resize_with(self.piles.len().max(top + 1), || Pile { planes: [[0; CAPACITY]; MAX_ROWS + 1], len: 0 });
        let rows: Vec<Row> = rows.iter().rev().copied().collect();
        // A small lattice has few seeds in a lane, and takes a whole block to fill the piles. A large one has many counters.
        let lane_bits = if wanted.width <= 11 { S::LANES.ilog2() } else { 14u32.saturating_sub(wanted.width) };
        let mut task = Task { rows: &rows, wanted, table, lane_bits, first_lane: 0, stop };
        for (run, lanes) in lanes.chunks(1 << lane_bits).enumerate() {
            task.first_lane = run << lane_bits;
            self.runs += 1;
            if !self.sample.takes(self.runs) {
                continue;
            }
            for (lane, &slot) in (0..).zip(lanes) {
                let seeds = vector.range(slot.into());
                for start in seeds.clone().step_by(BATCH) {
                    self.sow(&task, &vector.diagonals()[start..], BATCH.min(seeds.end - start), lane);
                    self.reduce(&mut task, top, BATCH)?;
                }
            }
            for open in (0..=top).rev() {
                self.reduce(&mut task, open, 1)?;
            }
            let counters = &mut self.counters[..1 << (wanted.width + lane_bits)];
            task.table.add_counters(task.first_lane, counters, 1 << lane_bits, wanted.sets());
            counters.fill(0);
        }
        Ok(())
    }

    /// Puts a board on the top pile for each of the first `count` seeds.
    fn sow(&mut self, task: &Task<S>, seeds: &[u64], count: usize, lane: u16) {
        let Pile { planes: [tags, planes @ ..], len } = &mut self.piles[task.rows.len()];
        let (simd, start) = (self.simd, *len);
        *len += count;
        simd.vectorize(
            #[inline(always)]
            move || {
                for at in (0..count).step_by(S::LANES) {
                    simd.splat(lane).store(&mut tags[start + at..]);
                    let [a, b, c, d] = simd.quarters(&seeds[at..]);
                    let quarters = [a, a, b, c, d, d];
                    for (plane, row) in planes.iter_mut().zip(task.rows) {
                        // Sixteen bits of each kind of diagonal. Those from the padding at both ends are not candidates.
                        let mut attacked = simd.splat(0);
                        for first in [row.rising, row.falling].map(|first| u32::from(first) + 16 - task.lane_bits) {
                            let quarter = first as usize / 16;
                            attacked = attacked | quarters[quarter].funnel(quarters[quarter + 1], first % 16);
                        }
                        simd.splat(row.candidates << task.lane_bits).and_not(attacked).store(&mut plane[start + at..]);
                    }
                }
            },
        );
    }

    /// Counts the finished boards.
    fn tally(&mut self, task: &mut Task<S>) {
        let finished = &mut self.piles[0];
        let counters = &mut *self.counters;
        let mut count = |tag: u16| {
            let counter = &mut counters[usize::from(tag)];
            *counter = counter.wrapping_add(1);
            if *counter == 0 {
                let lane = usize::from(tag) % (1 << task.lane_bits);
                task.table.carry(task.first_lane + lane, task.wanted.slot(tag >> task.lane_bits));
            }
        };
        let (fours, rest) = finished.planes[0][..std::mem::take(&mut finished.len)].as_chunks::<4>();
        for &[a, b, c, d] in fours {
            count(a);
            count(b);
            count(c);
            count(d);
        }
        rest.iter().copied().for_each(count);
    }

    /// Works on one pile, and on those below it as they fill, until it has fewer than `limit` boards.
    fn reduce(&mut self, task: &mut Task<S>, open: usize, limit: usize) -> Result<(), Stopped> {
        while self.piles[open].len >= limit {
            let (below, [pile, ..]) = self.piles.split_at_mut(open) else { unreachable!("the pile exists") };
            let Some(children) = below.last_mut() else {
                self.tally(task);
                break;
            };
            stop::check(task.stop)?;
            let (simd, rows) = (self.simd, task.rows);
            macro_rules! unrolled_for {
                ($($open:literal)*) => {
                    match open {
                        $($open => simd.vectorize(#[inline(always)] || step::<S, $open>(simd, rows, pile, children)),)*
                        _ => unreachable!("a lattice has at most MAX_ROWS queens"),
                    }
                };
            }
            unrolled_for!(1 2 3 4 5 6 7 8 9 10 11 12 13);
            self.reduce(task, open - 1, BATCH)?;
        }
        Ok(())
    }
}

/// For the last batch of `pile`, puts a queen on each board's first candidate. Boards with more candidates stay,
/// and children with a candidate in every open row go down.
#[inline(always)]
fn step<S: Simd, const OPEN: usize>(simd: S, rows: &[Row], pile: &mut Pile, children: &mut Pile) {
    let mut gaps = [simd.distance(1); OPEN];
    for (gap, row) in gaps[1..].iter_mut().zip(rows) {
        *gap = simd.distance(row.rising.abs_diff(rows[OPEN - 1].rising));
    }
    let end = pile.len;
    let start = end.saturating_sub(BATCH);
    simd.splat(0).store(&mut pile.planes[OPEN][end..]);

    let (mut kept, mut born) = (start, children.len);
    for at in (start..end).step_by(S::LANES) {
        assert!(at.max(kept).max(born) <= CAPACITY - S::LANES);
        let candidates = simd.load(&pile.planes[OPEN][at..]);
        let queen = candidates.lowest_bit();
        let has_more = (candidates ^ queen).nonzero();
        has_more.compress(candidates ^ queen, &mut pile.planes[OPEN][kept..]);

        let (mut child, mut emptiest) = ([queen; OPEN], queen);
        for plane in 0..OPEN {
            let before = simd.load(&pile.planes[plane][at..]);
            has_more.compress(before, &mut pile.planes[plane][kept..]);
            if plane == 0 {
                child[plane] = before | queen;
            } else {
                child[plane] = before.and_not(queen | simd.shift_apart(queen, gaps[plane]));
                emptiest = emptiest.min(child[plane]);
            }
        }
        let lives = emptiest.nonzero();
        for (plane, values) in children.planes.iter_mut().zip(child) {
            lives.compress(values, &mut plane[born..]);
        }
        (kept, born) = (kept + has_more.count(), born + lives.count());
    }
    (pile.len, children.len) = (kept, born);
}
