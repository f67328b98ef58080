//! The chunks of SergeyChere/colorsplit-nqueens, counted with our tables, and the orbits of sets of white rows.
//!
//! Flipping the board turns a set of white rows R into others with as many solutions. Both record holders count the
//! least set of each such orbit, times the orbit's size. pnqueens logs each set. ColorSplit adds them up in 4096
//! chunks, by the top twelve bits of R, and also uses the transposition: a cell (R, C) counts twice, once or not at all
//! as C's [`invariant`] is above, equal to or below R's.

use std::{collections::BTreeMap, fmt, sync::atomic::AtomicBool, time::Duration};

use super::{
    board::{HalfSet, Layout, Ranking, Tile, moment_bounds},
    join::{self, Model, Tables, Walk},
};
use crate::{
    Problem, ProblemError,
    bits::{EVEN, even_bits, low_bits, reversed, to_even_bits},
    shuffle::mix,
    simd::{Backend, Portable, Simd, dispatch},
    stop::{self, Stopped},
    symmetry::Symmetry,
};

/// A chunk is the sets of rows that agree on this many bits.
const CHUNK_BITS: u32 = 12;
/// Enough sets of rows to share the listing of their common half, and few enough to keep all threads busy.
const BATCH_ROW_SETS: usize = 8;

/// The sets of white rows that flips of the board make of one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orbit {
    /// The set that stands for them all.
    pub least: u32,
    /// 1, 2 or 4.
    pub size: u32,
}

impl Orbit {
    /// `None` for rows that cannot be the white rows of a solution.
    pub fn of(rows: u32, n: u32) -> Option<Self> {
        if rows > low_bits(n) || (rows & EVEN).count_ones() != (rows & !EVEN).count_ones() + n % 2 {
            return None;
        }
        // One flip of an even board swaps the colours.
        let swap = if n % 2 == 1 { 0 } else { low_bits(n) };
        let images = [rows, reversed(rows, n), rows ^ swap, reversed(rows, n) ^ swap];
        let unmoved = images.iter().filter(|&&image| image == rows).count() as u32;
        Some(Self { least: images.into_iter().fold(rows, u32::min), size: 4 / unmoved })
    }

    /// The orbits of a board, by Burnside's lemma.
    pub fn count(n: u32) -> u64 {
        let all = (0..u64::from(n / 2)).fold(1, |sets, taken| sets * (u64::from(n) - taken) / (taken + 1));
        let full_size = if n % 2 == 1 { 2 } else { 4 };
        // A set in a smaller orbit is its own mirror image, or that image's complement. So half of it says all.
        let low = low_bits(n.div_ceil(2));
        let mut symmetric: Vec<_> =
            (0..=low).flat_map(|half| [half | reversed(half, n), half | reversed(half ^ low, n)]).collect();
        symmetric.sort_unstable();
        symmetric.dedup();
        let extra = symmetric.into_iter().filter_map(|rows| Self::of(rows, n)).map(|orbit| full_size / orbit.size - 1);
        (all + extra.map(u64::from).sum::<u64>()) / u64::from(full_size)
    }
}

/// ColorSplit's chunks of one empty board.
pub struct Chunks {
    layout: Layout,
    /// By class.
    models: Vec<Model>,
}

/// Some of a chunk's sets of rows, which agree on their even or on their odd half. A thread counts one at a time.
pub struct Batch {
    class: usize,
    even_rows: Vec<HalfSet>,
    odd_rows: Vec<HalfSet>,
    /// The top half of their invariants, which is the same for all.
    floor: u32,
    /// On the scale of [`Plan::cost`](crate::Plan::cost).
    pub cost: u64,
}

/// What the even or the odd lines of a set give to its [`invariant`] on an even board.
fn half_key(lines: u32, n: u32) -> u32 {
    let odd_lines = if lines & EVEN == 0 { lines } else { reversed(lines, n) };
    odd_lines.min(odd_lines ^ (!EVEN & low_bits(n)))
}

/// A pair that is the same for a set of lines and for its flips.
fn invariant(set: u32, n: u32) -> (u32, u32) {
    if n % 2 == 1 {
        let key = |set: u32| (set & !EVEN, set & EVEN);
        return key(set).min(key(reversed(set, n)));
    }
    let [odd, even] = [set & !EVEN, set & EVEN].map(|lines| half_key(lines, n));
    (odd.min(even), odd.max(even))
}

fn joined(even: &HalfSet, odd: &HalfSet) -> u32 {
    to_even_bits(even.lines) | to_even_bits(odd.lines) << 1
}

impl Chunks {
    /// How many chunks a board has. They are numbered from 0.
    pub fn count(n: u32) -> u32 {
        1 << n.min(CHUNK_BITS)
    }

    /// Lays out the board with `n` rows.
    pub fn new(n: u32) -> Result<Self, ProblemError> {
        let identity = Symmetry { transposes: false, flips_rows: false, flips_columns: false };
        let layout = Layout::ranked(&Problem::new(n)?.position(), Ranking::new(n, vec![identity], None));
        let models = layout.classes.iter().map(|class| Model::sample(&layout.board, class)).collect();
        Ok(Self { layout, models })
    }

    /// The batches whose sums add up to a chunk's.
    pub fn batches(&self, chunk: u32) -> Vec<Batch> {
        let n = self.layout.board.n;
        let free = n.saturating_sub(CHUNK_BITS);
        let is_in_chunk = |sets: &[HalfSet], parity: u32| -> Vec<HalfSet> {
            let wanted = even_bits(chunk << free >> parity);
            let fixed = even_bits(!low_bits(free) >> parity);
            sets.iter().copied().filter(|set| set.lines & fixed == wanted).collect()
        };
        let mut batches = Vec::new();
        for (index, class) in self.layout.classes.iter().enumerate() {
            let (even_columns, odd_columns) = (moment_bounds(&class.even_columns), moment_bounds(&class.odd_columns));
            let odd_rows = is_in_chunk(&class.odd_rows, 1);
            // By the half that sets the floor: whether it is the odd one, and its lines.
            let mut groups: BTreeMap<(bool, u16), Vec<[HalfSet; 2]>> = BTreeMap::new();
            for even in is_in_chunk(&class.even_rows, 0) {
                for &odd in &odd_rows {
                    let (rows, moment) = (joined(&even, &odd), even.moment + odd.moment);
                    if Orbit::of(rows, n).is_some_and(|orbit| orbit.least == rows)
                        && class
                            .admits(moment + even_columns.0 + odd_columns.0, moment + even_columns.1 + odd_columns.1)
                    {
                        let is_odd = n % 2 == 1 || half_key(rows & !EVEN, n) == invariant(rows, n).0;
                        groups
                            .entry((is_odd, if is_odd { odd.lines } else { even.lines }))
                            .or_default()
                            .push([even, odd]);
                    }
                }
            }
            for row_sets in groups.values().flat_map(|group| group.chunks(BATCH_ROW_SETS)) {
                let [even_rows, odd_rows] = [0, 1].map(|parity| {
                    let mut sets: Vec<_> = row_sets.iter().map(|halves| halves[parity]).collect();
                    sets.dedup_by_key(|set| set.lines);
                    sets
                });
                let floor = invariant(joined(&even_rows[0], &odd_rows[0]), n).0;
                let mut batch = Batch { class: index, even_rows, odd_rows, floor, cost: 0 };
                let [lanes, slots] = self.columns(&batch).map(|sets| sets.len());
                let seconds =
                    self.models[index].seconds(lanes, slots) + self.models[index].listing_seconds(lanes, slots) / 2.0;
                batch.cost = (row_sets.len() as f64 * seconds * 1e6) as u64 + 1;
                batches.extend((lanes > 0 && slots > 0).then_some(batch));
            }
        }
        batches
    }

    /// The even and the odd columns that can have an invariant as high as the batch's.
    fn columns(&self, batch: &Batch) -> [Vec<HalfSet>; 2] {
        let (n, class) = (self.layout.board.n, &self.layout.classes[batch.class]);
        [(0, &class.even_columns), (1, &class.odd_columns)].map(|(parity, sets)| {
            let kept = sets.iter().filter_map(|&set| {
                let lines = to_even_bits(set.lines) << parity;
                let mirrored = reversed(lines, n);
                match (n % 2, parity) {
                    (0, _) => (half_key(lines, n) >= batch.floor).then_some(set),
                    // A cell of an odd board equals that of its mirrored columns, and has the same invariant.
                    (_, 0) => {
                        (lines <= mirrored).then_some(HalfSet { mirror_factor: 1 + u8::from(lines < mirrored), ..set })
                    }
                    _ => (lines.min(mirrored) >= batch.floor).then_some(set),
                }
            });
            kept.collect()
        })
    }

    /// A batch's share of its chunk, by the join. `portable` stands in for the plain backend, which has none.
    pub(crate) fn sum(&self, batch: &Batch, backend: Backend, stop: &AtomicBool) -> Result<u128, Stopped> {
        let columns = self.columns(batch);
        let (tile, model) = (self.tile(batch, &columns), &self.models[batch.class]);
        dispatch!(backend, simd => sum(simd, tile, model, stop), sum(Portable, tile, model, stop))
    }

    /// Estimates the time of [`Self::sum`] from about one part in `one_in` of it.
    pub(crate) fn time(
        &self,
        batch: &Batch,
        backend: Backend,
        one_in: u64,
        stop: &AtomicBool,
    ) -> Result<Duration, Stopped> {
        if one_in <= 1 {
            return stop::timed(|| self.sum(batch, backend, stop));
        }
        let columns = self.columns(batch);
        let (tile, model, random) = (self.tile(batch, &columns), &self.models[batch.class], mix(batch.cost));
        dispatch!(
            backend,
            simd => join::time_part(&Walk::new(simd, tile, model, stop), one_in, random),
            join::time_part(&Walk::new(Portable, tile, model, stop), one_in, random)
        )
    }

    fn tile<'a>(&'a self, batch: &'a Batch, [even_columns, odd_columns]: &'a [Vec<HalfSet>; 2]) -> Tile<'a> {
        let (layout, Batch { even_rows, odd_rows, .. }) = (&self.layout, batch);
        Tile { layout, class: &layout.classes[batch.class], even_rows, odd_rows, even_columns, odd_columns }
    }
}

fn sum<S: Simd>(simd: S, tile: Tile, model: &Model, stop: &AtomicBool) -> Result<u128, Stopped> {
    let mut sum = 0;
    Walk::new(simd, tile, model, stop).for_each_row_set(&mut |tables| sum += weighted(tables, tile.layout.board.n))?;
    Ok(sum)
}

/// What one set of rows adds to its chunk.
fn weighted<S: Simd>(tables: &Tables<S>, n: u32) -> u128 {
    let rows = joined(tables.even_rows, tables.odd_rows);
    let threshold = invariant(rows, n);
    let mut sum = 0;
    for (block, lanes) in tables.lanes.chunks(S::LANES).enumerate() {
        for (slot, odd) in tables.odd_columns.iter().enumerate() {
            for (lane, &place) in lanes.iter().enumerate() {
                let [white, black] = [tables.white, tables.black].map(|table| table.cell(block, slot, lane));
                if white > 0 && black > 0 {
                    let even = &tables.even_columns[usize::from(place)];
                    let weight = (invariant(joined(even, odd), n).cmp(&threshold) as i8 + 1) as u8 * even.mirror_factor;
                    sum += u128::from(weight) * u128::from(white) * u128::from(black);
                }
            }
        }
    }
    sum * Orbit::of(rows, n).map_or(0, |orbit| u128::from(orbit.size))
}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Chunks").field(&self.layout.board.n).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Counter, Kernel};

    fn chunk(chunks: &Chunks, chunk: u32, kernel: Kernel) -> u128 {
        let (counter, stop) = (Counter::new(kernel).unwrap(), AtomicBool::new(false));
        chunks.batches(chunk).iter().map(|batch| counter.count_batch(chunks, batch, &stop).unwrap()).sum()
    }

    #[test]
    fn orbits_are_counted_without_listing_them() {
        for n in 1..=16 {
            let least = (0..1 << n).filter(|&rows| Orbit::of(rows, n).is_some_and(|orbit| orbit.least == rows));
            assert_eq!(Orbit::count(n), least.count() as u64, "N={n}");
        }
    }

    #[test]
    fn every_chunk_is_what_its_listed_solutions_make_it() {
        for n in [1, 4, 5, 8, 11, 13, 14] {
            let mut expected = vec![0; Chunks::count(n) as usize];
            for solution in Problem::new(n).unwrap().solutions() {
                let queens = (0..).zip(solution.columns().iter().map(|&column| u32::from(column)));
                let white = queens.filter(|(row, column)| (row + column) % 2 == 0);
                let (rows, columns) = white.fold((0, 0), |(rows, columns), (r, c)| (rows | 1 << r, columns | 1 << c));
                let orbit = Orbit::of(rows, n).unwrap();
                if orbit.least == rows {
                    let weight = invariant(columns, n).cmp(&invariant(rows, n)) as i8 + 1;
                    expected[rows as usize >> n.saturating_sub(CHUNK_BITS)] += weight as u128 * u128::from(orbit.size);
                }
            }
            assert_eq!(expected.iter().sum::<u128>(), crate::known::TOTALS[n as usize]);
            let chunks = Chunks::new(n).unwrap();
            let counted: Vec<_> = (0..Chunks::count(n)).map(|number| chunk(&chunks, number, Kernel::best())).collect();
            assert!(counted == expected, "N={n}");
        }
    }

    #[test]
    fn small_chunks_are_those_that_colorsplit_published() {
        let [odd, even] = [25, 28].map(|n| Chunks::new(n).unwrap());
        for (kernel, _) in Backend::supported(Kernel::ALL) {
            assert_eq!(chunk(&odd, 4072, kernel), 930_520, "{kernel}");
        }
        assert_eq!(chunk(&odd, 4054, Kernel::best()), 2_377_744);
        assert_eq!(chunk(&even, 2047, Kernel::best()), 1968);
    }
}
