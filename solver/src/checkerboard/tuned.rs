//! Counting a tile with the vector join, in bounded memory.
//!
//! A lattice's placements depend on only half of a row set. So they are listed once for each of the tile's sets of
//! even rows and of odd rows, and joined for every combination.

use std::sync::atomic::AtomicBool;

use super::{
    join::{self, Joiner},
    lattice::{Colour, Lattice, Wanted},
    layout::{HalfSet, moment_bounds, up_to},
    scalar_side::{Recipe, ScalarSide},
    table::Table,
    tiling::Tile,
    vector_side::VectorSide,
};
use crate::{
    simd::{MAX_LANES, Simd},
    stop::Stopped,
};

/// The odd columns are taken in chunks, with at most so many cells and expected placements.
const MAX_CELLS: usize = if cfg!(test) { 1 << 17 } else { 6 << 20 };
const MAX_PLACEMENTS: f64 = 4e6;
/// The odd rows are taken in runs whose lists have about this many bytes.
const MAX_RUN_BYTES: usize = if cfg!(test) { 1 << 16 } else { 20 << 20 };

/// The finished tables of one set of rows.
pub struct Tables<'a, S: Simd> {
    pub even_rows: &'a HalfSet,
    pub odd_rows: &'a HalfSet,
    /// By slot.
    pub even_columns: &'a [HalfSet],
    /// Block by block, these are the lanes, as places in `odd_columns`.
    pub lanes: &'a [u16],
    pub odd_columns: &'a [HalfSet],
    pub white: &'a Table<S>,
    pub black: &'a Table<S>,
}

pub fn count<S: Simd>(simd: S, tile: &Tile, one_in: u64, stop: &AtomicBool) -> Result<u128, Stopped> {
    let ranking = &tile.layout.ranking;
    let mut subtotal = 0;
    // The slots, by what they add to a cell's weight: ties, and the mirror factor. That changes with the rank.
    let (mut kinds, mut kinds_rank) = (Vec::<((u8, u8), Vec<u16>)>::new(), 0);
    for_each_row_set(simd, tile, one_in, stop, &mut |tables| {
        let rank = tables.even_rows.standing.top;
        if std::mem::replace(&mut kinds_rank, rank) != rank {
            kinds.clear();
            for (slot, set) in (0..).zip(tables.even_columns) {
                let kind = (set.standing.ties(rank), ranking.mirror_factor(set.lines));
                match kinds.iter_mut().find(|(other, _)| *other == kind) {
                    Some((_, slots)) => slots.push(slot),
                    None => kinds.push((kind, vec![slot])),
                }
            }
        }
        let odd_row_ties = tables.odd_rows.standing.ties(rank);
        for ((ties, mirror_factor), slots) in &kinds {
            let ties = tables.even_rows.standing.reached_by + odd_row_ties + ties;
            let weight = |lane_ties: u8| ranking.weight(ties + lane_ties, odd_row_ties > 0) * mirror_factor;
            let usual = weight(0);
            for (block, lanes) in tables.lanes.chunks(S::LANES).enumerate() {
                let mut weights = [0; MAX_LANES];
                for (lane_weight, &lane) in weights.iter_mut().zip(lanes) {
                    let lane_ties = tables.odd_columns[usize::from(lane)].standing.ties(rank);
                    *lane_weight = if lane_ties == 0 { usual } else { weight(lane_ties) };
                }
                subtotal += tables.white.dot(tables.black, block, slots, &weights);
            }
        }
    })?;
    Ok(subtotal)
}

/// The two lattices in the even rows, or in the odd rows.
struct Sides<'a> {
    rows: &'a HalfSet,
    scalar: ScalarSide<'a>,
    vector: VectorSide,
}

/// Calls `visit` with tables that cover each of the tile's cells once, but for cells known to be empty.
pub fn for_each_row_set<S: Simd>(
    simd: S,
    tile: &Tile,
    one_in: u64,
    stop: &AtomicBool,
    visit: &mut dyn FnMut(&Tables<S>),
) -> Result<(), Stopped> {
    let (board, class) = (&tile.layout.board, tile.class);
    let slots = tile.even_columns.len();
    let most_lanes = (MAX_CELLS / slots).min((MAX_PLACEMENTS / class.model.lane_placements()) as usize).max(S::LANES);
    let chunk = tile.odd_columns.len().div_ceil(tile.odd_columns.len().div_ceil(most_lanes)).next_multiple_of(S::LANES);

    let colours = [Colour::White, Colour::Black];
    let wanted_even = colours.map(|colour| Wanted::new(Lattice::scalar_side(colour), board.n, tile.even_columns));
    let recipes = colours.map(|colour| Recipe {
        wanted: &wanted_even[colour as usize],
        fixed: class.model.fixed_queens(colour, slots),
        always_wanted: up_to(tile.even_rows[0].standing.top, tile.even_columns).len(),
        entry_stride: join::entry_stride::<S>(),
        expected_placements: class.model.scalar_placements(colour, slots) as usize,
        one_in,
    });
    let (mut joiner, mut buckets) = (Joiner::new(simd, board.n), Vec::new());
    let (mut white, mut black) = (Table::new(simd), Table::new(simd));
    let (mut lanes, mut order) = (Vec::new(), Vec::new());
    let even_moments = moment_bounds(tile.even_columns);
    let scalar_sizes = colours.map(|colour| class.model.scalar_placements(colour, 1));
    let white_share = (256.0 * scalar_sizes[0] / (scalar_sizes[0] + scalar_sizes[1])) as usize;

    for odd_columns in tile.odd_columns.chunks(chunk) {
        let wanted_odd = colours.map(|colour| Wanted::new(Lattice::vector_side(colour), board.n, odd_columns));
        let mut list = |rows, scalar: Colour, vector: Colour| -> Result<Sides, Stopped> {
            let vector_rows = Lattice::vector_side(vector).rows(board, rows);
            Ok(Sides {
                rows,
                scalar: ScalarSide::compile(
                    Lattice::scalar_side(scalar).rows(board, rows),
                    recipes[scalar as usize],
                    stop,
                )?,
                vector: VectorSide::list(&vector_rows, &wanted_odd[vector as usize], &mut buckets, stop)?,
            })
        };
        let (odd_moments, even_row_moments, odd_row_moments) =
            (moment_bounds(odd_columns), moment_bounds(tile.even_rows), moment_bounds(tile.odd_rows));
        let in_reach = |rows: &HalfSet, (least, greatest): (u32, u32)| {
            class.admits(
                rows.moment + least + even_moments.0 + odd_moments.0,
                rows.moment + greatest + even_moments.1 + odd_moments.1,
            )
        };
        let mut odd_rows = tile.odd_rows.iter().filter(|rows| in_reach(rows, even_row_moments)).peekable();
        while odd_rows.peek().is_some() {
            let (mut run, mut bytes) = (Vec::new(), 0);
            while let Some(rows) = odd_rows.next_if(|_| bytes < MAX_RUN_BYTES) {
                let sides = list(rows, Colour::Black, Colour::White)?;
                bytes += sides.scalar.bytes() + sides.vector.bytes();
                run.push(sides);
            }
            for rows in tile
                .even_rows
                .iter()
                .filter(|rows| rows.standing.top >= run[0].rows.standing.top && in_reach(rows, odd_row_moments))
            {
                let (even, rank) = (list(rows, Colour::White, Colour::Black)?, rows.standing.top);
                let even_columns = up_to(rank, tile.even_columns);
                for odd in run.iter().take_while(|odd| odd.rows.standing.top <= rank) {
                    // A block takes as many vectors as its fullest lane, so lanes of one size go together.
                    order.clear();
                    for (lane, columns) in up_to(rank, odd_columns).iter().enumerate() {
                        let moment = even.rows.moment + odd.rows.moment + columns.moment;
                        if class.admits(moment + even_moments.0, moment + even_moments.1) {
                            let size = white_share * odd.vector.range(lane).len()
                                + (256 - white_share) * even.vector.range(lane).len();
                            let size = match super::knob(2) {
                                0 => size,
                                1 => 0,
                                _ => columns.moment as usize,
                            };
                            order.push(!(size as u64) << 16 | lane as u64);
                        }
                    }
                    order.sort_unstable();
                    lanes.clear();
                    lanes.extend(order.iter().map(|&key| key as u16));
                    if lanes.is_empty() {
                        continue;
                    }
                    for (table, scalar, vector) in
                        [(&mut white, &even.scalar, &odd.vector), (&mut black, &odd.scalar, &even.vector)]
                    {
                        table.reset(lanes.len().div_ceil(S::LANES), even_columns.len());
                        joiner.join(scalar, vector, &lanes, table, stop)?;
                    }
                    visit(&Tables {
                        even_rows: even.rows,
                        odd_rows: odd.rows,
                        even_columns,
                        lanes: &lanes,
                        odd_columns,
                        white: &white,
                        black: &black,
                    });
                }
            }
        }
    }
    Ok(())
}
