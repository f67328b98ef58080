//! Counting a tile with the vector kernels, in bounded memory.
//!
//! A lattice's placements depend on only half of a row set. So they are listed once for each of the tile's sets of
//! even rows and of odd rows, and paired for every combination.

use std::sync::atomic::AtomicBool;

use super::{
    lattice::{Lattice, Row, Wanted},
    limits::{Limits, Sample},
    model::{Model, Strategy},
    pairs::{self, Joiner},
    scalar_side::{Recipe, ScalarSide, Shelf},
    search::Searcher,
    table::Table,
    vector_side::VectorSide,
};
use crate::checkerboard::board::{Colour, HalfSet, Tile, moment_bounds, up_to};
use crate::{simd::Simd, stop::Stopped};

/// The finished tables of one set of rows.
pub(crate) struct Tables<'a, S: Simd> {
    pub even_rows: &'a HalfSet,
    pub odd_rows: &'a HalfSet,
    pub even_columns: &'a [HalfSet],
    /// Block by block, the tables' lanes, as places in `even_columns`.
    pub lanes: &'a [u16],
    /// By slot.
    pub odd_columns: &'a [HalfSet],
    pub white: &'a Table<S>,
    pub black: &'a Table<S>,
}

/// A tile, and how to count it.
pub(crate) struct Walk<'a, S: Simd> {
    pub simd: S,
    pub tile: Tile<'a>,
    pub model: &'a Model,
    /// By colour, if the board has just one set of rows. All its units then have the same scalar sides.
    pub shelves: Option<&'a [Shelf; 2]>,
    /// By colour.
    pub strategies: [Strategy; 2],
    pub limits: Limits,
    pub sample: Sample,
    pub stop: &'a AtomicBool,
}

/// The two lattices in the even rows, or in the odd rows. One is white and the other black.
struct Sides<'a> {
    rows: &'a HalfSet,
    scalar: Scalar<'a>,
    vector: VectorSide,
}

enum Scalar<'a> {
    Joined(ScalarSide<'a>),
    Searched(Vec<Row>, &'a Wanted),
}

/// Scratch memory.
struct Workspace<S: Simd> {
    joiner: Joiner<S>,
    searcher: Searcher<S>,
    buckets: Vec<Vec<u64>>,
    tables: [Table<S>; 2],
    order: Vec<u64>,
    lanes: Vec<u16>,
}

impl<'a, S: Simd> Walk<'a, S> {
    pub(crate) fn new(simd: S, tile: Tile<'a>, model: &'a Model, stop: &'a AtomicBool) -> Self {
        let strategies = Colour::BOTH.map(|colour| model.strategy(colour, tile.odd_columns.len()));
        Self { simd, tile, model, shelves: None, strategies, limits: Limits::USUAL, sample: Sample::ALL, stop }
    }

    /// Calls `visit` with tables that cover each of the tile's cells once, but for cells known to be empty.
    pub(crate) fn for_each_row_set(&self, visit: &mut dyn FnMut(&Tables<S>)) -> Result<(), Stopped> {
        let Self { simd, tile, .. } = *self;
        let n = tile.layout.board.n;
        let mut space = Workspace {
            joiner: Joiner::new(simd, n),
            searcher: Searcher::new(simd, self.sample),
            buckets: Vec::new(),
            tables: Colour::BOTH.map(|_| Table::new(simd, self.limits.spill_at)),
            order: Vec::new(),
            lanes: Vec::new(),
        };
        let slots = Colour::BOTH.map(|colour| Wanted::new(Lattice::scalar_side(colour), n, tile.odd_columns));
        tile.even_columns.chunks(self.chunk_len()).try_for_each(|even_columns| {
            Self { tile: Tile { even_columns, ..tile }, ..*self }.walk_chunk(&slots, &mut space, visit)
        })
    }

    /// How many even columns are counted in one go.
    pub(crate) fn chunk_len(&self) -> usize {
        let Tile { even_columns, odd_columns, .. } = self.tile;
        let by_placements = self.limits.chunk_placements as f64 / self.model.lane_placements();
        let most = (self.limits.chunk_cells / odd_columns.len()).min(by_placements as usize).max(1);
        let even_share = even_columns.len().div_ceil(even_columns.len().div_ceil(most));
        if even_share > S::LANES { even_share.next_multiple_of(S::LANES) } else { even_share }
    }

    fn walk_chunk(
        &self,
        slots: &[Wanted; 2],
        space: &mut Workspace<S>,
        visit: &mut dyn FnMut(&Tables<S>),
    ) -> Result<(), Stopped> {
        let tile = &self.tile;
        let lanes = Colour::BOTH
            .map(|colour| Wanted::new(Lattice::vector_side(colour), tile.layout.board.n, tile.even_columns));
        let [even_rows, odd_rows, even_columns, odd_columns] =
            [tile.even_rows, tile.odd_rows, tile.even_columns, tile.odd_columns].map(moment_bounds);
        let in_reach = |rows: &HalfSet, (least, greatest): (u32, u32)| {
            tile.class.admits(
                rows.moment + least + even_columns.0 + odd_columns.0,
                rows.moment + greatest + even_columns.1 + odd_columns.1,
            )
        };
        let mut remaining = tile.odd_rows.iter().filter(|rows| in_reach(rows, even_rows)).peekable();
        while remaining.peek().is_some() {
            let (mut run, mut bytes) = (Vec::new(), 0);
            while let Some(rows) = remaining.next_if(|_| bytes < self.limits.run_bytes) {
                let odd = self.list(rows, [Colour::White, Colour::Black], slots, &lanes, space)?;
                bytes += odd.vector.bytes() + if let Scalar::Joined(scalar) = &odd.scalar { scalar.bytes() } else { 0 };
                run.push(odd);
            }
            for rows in tile.even_rows.iter().filter(|rows| in_reach(rows, odd_rows)) {
                let partners = &run[..run.partition_point(|odd| odd.rows.prospect.top <= rows.prospect.top)];
                if !partners.is_empty() {
                    let even = self.list(rows, [Colour::Black, Colour::White], slots, &lanes, space)?;
                    partners.iter().try_for_each(|odd| self.pair(&even, odd, odd_columns, space, visit))?;
                }
            }
        }
        Ok(())
    }

    fn list<'s>(
        &self,
        rows: &'s HalfSet,
        [scalar, vector]: [Colour; 2],
        slots: &'s [Wanted; 2],
        lanes: &[Wanted; 2],
        space: &mut Workspace<S>,
    ) -> Result<Sides<'s>, Stopped>
    where
        'a: 's,
    {
        let Self { tile, limits, sample, stop, .. } = *self;
        let (scalar_rows, wanted) =
            (Lattice::scalar_side(scalar).rows(&tile.layout.board, rows), &slots[scalar as usize]);
        let scalar = match self.strategies[scalar as usize] {
            Strategy::Search => Scalar::Searched(scalar_rows, wanted),
            Strategy::Join { fixed } => {
                let recipe = Recipe {
                    wanted,
                    fixed,
                    always_wanted: up_to(tile.even_rows[0].prospect.top, tile.odd_columns).len(),
                    entry_stride: pairs::entry_stride::<S>(),
                    is_stored: self.model.scalar_placements(scalar, wanted.sets().len())
                        <= limits.batch_placements as f64,
                    batch_placements: limits.batch_placements,
                    sample,
                    shelf: self.shelves.map(|shelves| &shelves[scalar as usize]),
                };
                Scalar::Joined(ScalarSide::compile(scalar_rows, recipe, stop)?)
            }
        };
        let vector_rows = Lattice::vector_side(vector).rows(&tile.layout.board, rows);
        Ok(Sides {
            rows,
            scalar,
            vector: VectorSide::list(&vector_rows, &lanes[vector as usize], &mut space.buckets, stop)?,
        })
    }

    /// Fills both tables of one set of rows. `slot_moments` bounds the moments of the odd columns.
    fn pair(
        &self,
        even: &Sides,
        odd: &Sides,
        slot_moments: (u32, u32),
        space: &mut Workspace<S>,
        visit: &mut dyn FnMut(&Tables<S>),
    ) -> Result<(), Stopped> {
        let Workspace { joiner, searcher, tables, order, lanes, .. } = space;
        let (class, rank) = (self.tile.class, even.rows.prospect.top);
        let (even_columns, odd_columns) = (up_to(rank, self.tile.even_columns), up_to(rank, self.tile.odd_columns));
        let colours = [(&odd.scalar, &even.vector), (&even.scalar, &odd.vector)];

        let is_viable = |lane: &u16| {
            let moment = even.rows.moment + odd.rows.moment + even_columns[usize::from(*lane)].moment;
            class.admits(moment + slot_moments.0, moment + slot_moments.1)
        };
        lanes.clear();
        lanes.extend((0..even_columns.len() as u16).filter(is_viable));
        if lanes.is_empty() || odd_columns.is_empty() {
            return Ok(());
        }
        // A block takes as many vectors as its fullest lane, so lanes of one size should go together. After filtering,
        // the best guide to that is the order they have, in which neighbours share their central columns.
        if !self.strategies.iter().any(|strategy| matches!(strategy, Strategy::Join { fixed: 1.. })) {
            let [white, black] = self.strategies.map(|strategy| usize::from(strategy != Strategy::Search));
            let size =
                |lane: u16| white * even.vector.range(lane.into()).len() + black * odd.vector.range(lane.into()).len();
            order.clear();
            order.extend(lanes.iter().map(|&lane| !(size(lane) as u64) << 16 | u64::from(lane)));
            order.sort_unstable();
            lanes.iter_mut().zip(&*order).for_each(|(lane, &key)| *lane = key as u16);
        }

        for (table, (scalar, vector)) in tables.iter_mut().zip(colours) {
            table.reset(lanes.len().div_ceil(S::LANES), odd_columns.len());
            match scalar {
                Scalar::Joined(scalar) => joiner.join(scalar, vector, lanes, table, self.stop)?,
                Scalar::Searched(rows, wanted) => searcher.search(rows, wanted, vector, lanes, table, self.stop)?,
            }
        }
        let [white, black] = &*tables;
        visit(&Tables { even_rows: even.rows, odd_rows: odd.rows, even_columns, lanes, odd_columns, white, black });
        Ok(())
    }
}
