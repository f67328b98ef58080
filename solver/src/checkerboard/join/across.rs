//! Counting a tile on the transposed board, which is the same board: it has all eight symmetries.
//!
//! The join repacks once for all the slots, so it is slow on a big board's tile with few odd columns. A unit of
//! `checkerboard/2` or `/3` has all the odd *rows*, and transposed they are the slots. Its one set of even rows would then fill
//! a single lane. So here the lanes are sets of rows instead, and White's factors are kept until Black's are known:
//!
//! ```text
//!                 scalar side          lanes
//!     White       one odd set          the even sets
//!     Black       one even set         the odd sets
//! ```

use std::time::{Duration, Instant};

use super::{
    lattice::{Lattice, Wanted},
    limits::Sample,
    model::Strategy,
    pairs::{self, Joiner},
    scalar_side::{Recipe, ScalarSide},
    search::Searcher,
    table::Table,
    vector_side::VectorSide,
    walk::Walk,
};
use crate::{
    checkerboard::board::{Colour, HalfSet, Tile, up_to},
    simd::Simd,
    stop::{self, Stopped},
};

/// Whether this is the faster way. With few lanes, listing the scalar sides would outweigh the gain.
pub(crate) fn suits(tile: &Tile) -> bool {
    tile.layout.board.n >= 22 && tile.even_columns.len().min(tile.odd_columns.len()) >= 16
}

/// The tile's parts that are counted in one go. Each has the even rows of one rank, which share their scalar sides.
fn parts<'a, S: Simd>(walk: &Walk<'a, S>) -> impl Iterator<Item = Tile<'a>> + use<'a, S> {
    // White's factors may have this many times the cells of an ordinary chunk, within a thread's bound on memory.
    let chunks_kept = if walk.tile.layout.board.n <= 24 { 2 } else { 14 };
    let (tile, cells) = (walk.tile, chunks_kept * walk.limits.chunk_cells);
    let evenly = |sets: &'a [HalfSet], most: usize| {
        sets.chunks(sets.len().div_ceil(sets.len().div_ceil(most.max(1)).max(1)).max(1))
    };
    tile.even_rows.chunk_by(|a, b| a.prospect.top == b.prospect.top).flat_map(move |even_rows| {
        let [odd_rows, evens, odds] =
            [tile.odd_rows, tile.even_columns, tile.odd_columns].map(|sets| up_to(even_rows[0].prospect.top, sets));
        let pairs = cells / (even_rows.len() * odd_rows.len()).max(1);
        let evens = evenly(evens, pairs.isqrt().max(pairs / odds.len().max(1))).filter(move |_| !odd_rows.is_empty());
        evens.flat_map(move |even_columns| {
            let part = move |odd_columns| Tile { even_rows, odd_rows, even_columns, odd_columns, ..tile };
            evenly(odds, pairs / even_columns.len()).map(part)
        })
    })
}

/// The tile's weighted solutions.
pub(crate) fn subtotal<S: Simd>(walk: &Walk<S>) -> Result<u128, Stopped> {
    let (mut sum, mut white) = (0, Vec::new());
    for part in parts(walk) {
        let Tile { even_rows, odd_rows: slots, even_columns: evens, odd_columns: odds, .. } = part;
        let cell = |table: &Table<S>, lane: usize, slot| table.cell(lane / S::LANES, slot, lane % S::LANES);
        let narrow = |factor| u32::try_from(factor).expect("no factor up to MAX_N comes near 2^32");
        white.clear();
        white.reserve_exact(odds.len() * even_rows.len() * evens.len() * slots.len());
        let mut tables = Tables::new(walk, &part, Colour::White, evens)?;
        for odd in odds {
            let table = tables.fill(odd)?;
            (0..even_rows.len() * evens.len())
                .for_each(|lane| white.extend((0..slots.len()).map(|slot| narrow(cell(table, lane, slot)))));
        }
        drop(tables);

        let mut tables = Tables::new(walk, &part, Colour::Black, odds)?;
        for (place, even) in evens.iter().enumerate() {
            let table = tables.fill(even)?;
            for lane in 0..even_rows.len() * odds.len() {
                let (rows, odd) = (lane / odds.len(), lane % odds.len());
                let white = &white[((odd * even_rows.len() + rows) * evens.len() + place) * slots.len()..];
                let top = even_rows[rows].prospect;
                let ties = top.reached_by + even.prospect.ties(top.top) + odds[odd].prospect.ties(top.top);
                let weights =
                    [0, 1, 2].map(|more| part.layout.ranking.weight(ties + more, more > 0) * even.mirror_factor);
                for (slot, (rows, &white)) in slots.iter().zip(white).enumerate() {
                    let weight = weights[usize::from(rows.prospect.ties(top.top))];
                    sum += u128::from(u64::from(weight) * u64::from(white)) * u128::from(cell(table, lane, slot));
                }
            }
        }
    }
    Ok(sum)
}

/// Estimates the time for the tile from one table of each colour, or from a sample of it if that is too much.
pub(crate) fn time_part<S: Simd>(walk: &Walk<S>, one_in: u64, random: u64) -> Result<Duration, Stopped> {
    let cells = |part: &Tile| -> f64 {
        [part.even_rows, part.odd_rows, part.even_columns, part.odd_columns]
            .iter()
            .map(|sets| sets.len() as f64)
            .product()
    };
    let (count, all) = parts(walk).fold((0, 0.0), |(count, all), part| (count + 1, all + cells(&part)));
    let Some(part) = parts(walk).nth(random as usize % count.max(1)) else { return Ok(Duration::ZERO) };
    let scale = all / cells(&part);
    let time = |colour, sets: &[HalfSet], lanes| {
        let one_in = (one_in / (scale * sets.len() as f64) as u64).clamp(1, 8);
        let walk = Walk { sample: Sample { one_in, phase: random % one_in }, ..*walk };
        let started = Instant::now();
        let mut tables = Tables::new(&walk, &part, colour, lanes)?;
        let setting_up = started.elapsed();
        let one = stop::timed(|| tables.fill(&sets[(random >> 32) as usize % sets.len()]).map(|_| ()))?;
        Ok(setting_up + one * one_in as u32 * sets.len() as u32)
    };
    let (evens, odds) = (part.even_columns, part.odd_columns);
    Ok((time(Colour::White, odds, evens)? + time(Colour::Black, evens, odds)?).mul_f64(scale))
}

/// One colour's tables for a part. Their lanes are some sets of columns, for each set of even rows in turn.
struct Tables<'a, S: Simd> {
    walk: &'a Walk<'a, S>,
    colour: Colour,
    odd_rows: Wanted,
    vector: VectorSide,
    lanes: Vec<u16>,
    joiner: Joiner<S>,
    searcher: Searcher<S>,
    table: Table<S>,
}

impl<'a, S: Simd> Tables<'a, S> {
    fn new(walk: &'a Walk<'a, S>, part: &Tile, colour: Colour, lane_sets: &[HalfSet]) -> Result<Self, Stopped> {
        let (board, vector_side) = (&part.layout.board, Lattice::vector_side(colour));
        let even_rows: Vec<_> = part.even_rows.chunks(1).map(|set| Wanted::new(vector_side, board.n, set)).collect();
        let with = |even_rows| lane_sets.iter().map(move |set| (vector_side.rows(board, set), even_rows));
        Ok(Self {
            walk,
            colour,
            odd_rows: Wanted::new(Lattice::scalar_side(colour), board.n, part.odd_rows),
            vector: VectorSide::by_rows(even_rows.iter().flat_map(with), walk.stop)?,
            lanes: (0..(even_rows.len() * lane_sets.len()) as u16).collect(),
            joiner: Joiner::new(walk.simd, board.n),
            searcher: Searcher::new(walk.simd, walk.sample),
            table: Table::new(walk.simd, walk.limits.spill_at),
        })
    }

    /// The table of one set of columns of the other parity.
    fn fill(&mut self, scalar_set: &HalfSet) -> Result<&Table<S>, Stopped> {
        let Self { walk, colour, odd_rows: wanted, vector, lanes, joiner, searcher, table } = self;
        let Walk { tile, model, limits, sample, stop, .. } = **walk;
        let (rows, slots) = (Lattice::scalar_side(*colour).rows(&tile.layout.board, scalar_set), wanted.sets().len());
        table.reset(lanes.len().div_ceil(S::LANES), slots);
        match model.strategy_across(*colour, slots) {
            Strategy::Search => searcher.search(&rows, wanted, vector, lanes, table, stop)?,
            Strategy::Join { fixed } => {
                let recipe = Recipe {
                    wanted,
                    fixed,
                    always_wanted: slots,
                    entry_stride: pairs::entry_stride::<S>(),
                    is_stored: false,
                    batch_placements: limits.batch_placements,
                    sample,
                    shelf: None,
                };
                joiner.join(&ScalarSide::compile(rows, recipe, stop)?, vector, lanes, table, stop)?;
            }
        }
        Ok(table)
    }
}
