//! Counting a tile of an empty board on the transposed board.
//!
//! The join repacks once for all the slots, so it is slow on a big board's tile with few odd columns. A unit of
//! `checkerboard/2` has all the odd *rows*, and transposed they are the slots. Its one set of even rows would then fill
//! a single lane. So here the lanes are sets of rows instead, and White's factors are kept until Black's are known:
//!
//! ```text
//!                 scalar side          lanes
//!     White       one odd set          the even sets
//!     Black       one even set         the odd sets
//! ```

use std::time::Duration;

use super::{
    lattice::{Lattice, Wanted},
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

/// White's factors may have this many times the cells of an ordinary chunk.
const CHUNKS_KEPT: usize = 10;

/// Whether this is the faster way. With few lanes, listing the scalar sides would outweigh the gain.
pub fn suits(tile: &Tile) -> bool {
    tile.layout.board.n >= 28 && tile.even_columns.len().min(tile.odd_columns.len()) >= 16
}

/// The tile's parts that are counted in one go. Each has one set of even rows.
fn parts<'a, S: Simd>(walk: &Walk<'a, S>) -> impl Iterator<Item = Tile<'a>> + use<'a, S> {
    let (tile, cells) = (walk.tile, CHUNKS_KEPT * walk.limits.chunk_cells);
    let evenly = |sets: &'a [HalfSet], most: usize| {
        sets.chunks(sets.len().div_ceil(sets.len().div_ceil(most.max(1)).max(1)).max(1))
    };
    tile.even_rows.chunks(1).flat_map(move |even_rows| {
        let [odd_rows, evens, odds] =
            [tile.odd_rows, tile.even_columns, tile.odd_columns].map(|sets| up_to(even_rows[0].standing.top, sets));
        let pairs = cells / odd_rows.len().max(1);
        let evens = evenly(evens, pairs.isqrt().max(pairs / odds.len().max(1))).filter(move |_| !odd_rows.is_empty());
        evens.flat_map(move |even_columns| {
            let part = move |odd_columns| Tile { even_rows, odd_rows, even_columns, odd_columns, ..tile };
            evenly(odds, pairs / even_columns.len()).map(part)
        })
    })
}

/// The tile's weighted solutions.
pub fn subtotal<S: Simd>(walk: &Walk<S>) -> Result<u128, Stopped> {
    let (mut sum, mut white) = (0, Vec::new());
    for part in parts(walk) {
        let Tile { odd_rows: slots, even_columns: evens, odd_columns: odds, .. } = part;
        let cell = |table: &Table<S>, lane: usize, slot| table.cell(lane / S::LANES, slot, lane % S::LANES);
        white.clear();
        white.reserve_exact(odds.len() * evens.len() * slots.len());
        fill_tables(walk, &part, Colour::White, odds, evens, &mut |_, table| {
            let narrow = |factor| u32::try_from(factor).expect("no factor up to MAX_N comes near 2^32");
            (0..evens.len())
                .for_each(|lane| white.extend((0..slots.len()).map(|slot| narrow(cell(table, lane, slot)))));
        })?;
        let top = part.even_rows[0].standing;
        fill_tables(walk, &part, Colour::Black, evens, odds, &mut |even, table| {
            for (lane, odd) in odds.iter().enumerate() {
                let ties = top.reached_by + evens[even].standing.ties(top.top) + odd.standing.ties(top.top);
                let weights =
                    [0, 1, 2].map(|more| part.layout.ranking.weight(ties + more, more > 0) * evens[even].mirror_factor);
                let white = &white[(lane * evens.len() + even) * slots.len()..];
                for (slot, (rows, &white)) in slots.iter().zip(white).enumerate() {
                    let weight = weights[usize::from(rows.standing.ties(top.top))];
                    sum += u128::from(u64::from(weight) * u64::from(white)) * u128::from(cell(table, lane, slot));
                }
            }
        })?;
    }
    Ok(sum)
}

/// Estimates the time for the tile from one table of each colour.
pub fn time_part<S: Simd>(walk: &Walk<S>, random: u64) -> Result<Duration, Stopped> {
    let pairs = |part: &Tile| (part.odd_rows.len() * part.even_columns.len() * part.odd_columns.len()) as f64;
    let (count, all) = parts(walk).fold((0, 0.0), |(count, all), part| (count + 1, all + pairs(&part)));
    let Some(part) = parts(walk).nth(random as usize % count.max(1)) else { return Ok(Duration::ZERO) };
    let time = |colour, sets: &[HalfSet], lanes| {
        let one = &sets[(random >> 32) as usize % sets.len()..][..1];
        Ok(stop::timed(|| fill_tables(walk, &part, colour, one, lanes, &mut |_, _| ()))? * sets.len() as u32)
    };
    let (evens, odds) = (part.even_columns, part.odd_columns);
    Ok((time(Colour::White, odds, evens)? + time(Colour::Black, evens, odds)?).mul_f64(all / pairs(&part)))
}

/// Calls `visit` with a colour's table for each of `scalar_sets`.
fn fill_tables<S: Simd>(
    walk: &Walk<S>,
    part: &Tile,
    colour: Colour,
    scalar_sets: &[HalfSet],
    lane_sets: &[HalfSet],
    visit: &mut dyn FnMut(usize, &Table<S>),
) -> Result<(), Stopped> {
    let Walk { simd, model, limits, sample, stop, .. } = *walk;
    let (board, slots) = (&part.layout.board, part.odd_rows.len());
    let (scalar_side, vector_side) = (Lattice::scalar_side(colour), Lattice::vector_side(colour));
    let (wanted, columns) =
        (Wanted::new(scalar_side, board.n, part.odd_rows), Wanted::new(vector_side, board.n, part.even_rows));
    let vector = VectorSide::by_rows(lane_sets.iter().map(|set| vector_side.rows(board, set)), &columns, stop)?;
    let lanes: Vec<u16> = (0..lane_sets.len() as u16).collect();

    let (mut joiner, mut searcher) = (Joiner::new(simd, board.n), Searcher::new(simd, sample));
    let mut table = Table::new(simd, limits.spill_at);
    for (index, set) in scalar_sets.iter().enumerate() {
        let rows = scalar_side.rows(board, set);
        table.reset(lanes.len().div_ceil(S::LANES), slots);
        match model.strategy(colour, slots) {
            Strategy::Search => searcher.search(&rows, &wanted, &vector, &lanes, &mut table, stop)?,
            Strategy::Join { fixed } => {
                let recipe = Recipe {
                    wanted: &wanted,
                    fixed,
                    always_wanted: slots,
                    entry_stride: pairs::entry_stride::<S>(),
                    is_stored: false,
                    batch_placements: limits.batch_placements,
                    sample,
                    shelf: None,
                };
                joiner.join(&ScalarSide::compile(rows, recipe, stop)?, &vector, &lanes, &mut table, stop)?;
            }
        }
        visit(index, &table);
    }
    Ok(())
}
