//! The units of `checkerboard/1`, which suit the join.
//!
//! A class's sets of even rows are cut into strips, and each strip's sets of odd rows into tiles. The row sets of a
//! tile share their lists of placements. Where one row set is too much for a unit, its even columns are cut as well,
//! in whole blocks.

use std::ops::Range;

use super::{shape::Shape, survey::Survey};
use crate::checkerboard::{
    board::{Class, Layout, Selection},
    join::Model,
};

/// Sets of even columns that are never separated: as many as the widest vector has lanes.
const BLOCK: usize = 32;

/// Shapes that make about `units` units. With `keep_efficient`, fewer if more would be spent on listing.
pub(super) fn shapes(survey: &Survey, units: u64, keep_efficient: bool) -> Vec<Shape> {
    /// Joining should take this many times as long as listing.
    const JOIN_TO_LISTING: f64 = 12.0;
    /// But efficiency is no reason to make a unit longer than this.
    const MAX_SECONDS: f64 = 15.0;
    let unit_seconds = survey.join_seconds() / units as f64;
    let shape = |(class, model): (&Class, &Model)| {
        let (even_columns, odd_columns) = (class.even_columns.len(), class.odd_columns.len());
        let row_set_seconds = model.seconds(even_columns, odd_columns);
        let mut row_sets = unit_seconds / row_set_seconds;
        if keep_efficient {
            let side = JOIN_TO_LISTING * model.listing_seconds(even_columns, odd_columns) / row_set_seconds;
            row_sets = row_sets.max((side * side).min(MAX_SECONDS.min(unit_seconds * 50.0) / row_set_seconds));
        }
        let strip = row_sets.sqrt().max(row_sets / class.odd_rows.len() as f64);
        Shape {
            odd_queens: class.odd_queens,
            strip: (strip as u32).clamp(1, class.even_rows.len() as u32),
            cells: ((row_sets * (even_columns * odd_columns) as f64) as u64).clamp(1, 1 << 52),
        }
    };
    survey.classes().map(shape).collect()
}

pub(super) struct Strips(Vec<Strip>);

struct Strip {
    class: usize,
    even_rows: Range<usize>,
    /// The strip's units: runs of odd rows, times runs of even columns.
    row_runs: usize,
    column_runs: usize,
    /// The units of this strip and all before it.
    end: u64,
    /// In microseconds.
    unit_cost: u64,
}

/// The `run`th of `runs` nearly equal parts of `0..count`.
fn part(count: usize, run: usize, runs: usize) -> Range<usize> {
    count * run / runs..count * (run + 1) / runs
}

impl Strips {
    pub(super) fn new(survey: &Survey, shapes: &[Shape]) -> Self {
        let (mut strips, mut end) = (Vec::new(), 0);
        for (index, ((class, model), shape)) in survey.classes().zip(shapes).enumerate() {
            let runs = class.even_rows.len().div_ceil(shape.strip as usize);
            for even_rows in (0..runs).map(|run| part(class.even_rows.len(), run, runs)) {
                let [odd_rows, even_columns, odd_columns] =
                    class.partners(&class.even_rows[even_rows.end - 1]).map(<[_]>::len);
                let cells_per_odd_rows = even_rows.len() as u64 * (even_columns * odd_columns) as u64;
                let wanted_runs = (cells_per_odd_rows * odd_rows as u64).div_ceil(shape.cells);
                let row_runs = wanted_runs.min(odd_rows as u64) as usize;
                let column_runs =
                    cells_per_odd_rows.div_ceil(shape.cells).min(even_columns.div_ceil(BLOCK) as u64) as usize;
                let units = (row_runs * column_runs) as u64;
                if units == 0 {
                    continue;
                }
                end += units;
                let joining: f64 =
                    class.even_rows[even_rows.clone()].iter().map(|set| model.seconds_with(class, set)).sum();
                let listed = (even_rows.len() * row_runs + odd_rows) as f64 / 2.0;
                let listing = listed * model.listing_seconds(even_columns, odd_columns * column_runs);
                let unit_cost = (((joining + listing) * 1e6 / units as f64) as u64).max(1);
                strips.push(Strip { class: index, even_rows, row_runs, column_runs, end, unit_cost });
            }
        }
        Self(strips)
    }

    pub(super) fn units(&self) -> u64 {
        self.0.last().map_or(0, |strip| strip.end)
    }

    fn strip_of(&self, index: u64) -> Option<&Strip> {
        self.0.get(self.0.partition_point(|strip| strip.end <= index))
    }

    pub(super) fn cost(&self, index: u64) -> u64 {
        self.strip_of(index).map_or(1, |strip| strip.unit_cost)
    }

    pub(super) fn total_cost(&self) -> u128 {
        let costs =
            self.0.iter().map(|strip| (strip.row_runs * strip.column_runs) as u128 * u128::from(strip.unit_cost));
        costs.sum()
    }

    pub(super) fn selection<'a>(&self, layout: &'a Layout, index: u64) -> Option<Selection<'a>> {
        let strip = self.strip_of(index)?;
        let class = &layout.classes[strip.class];
        let even_rows = &class.even_rows[strip.even_rows.clone()];
        let [odd_rows, even_columns, odd_columns] = class.partners(even_rows.last()?);
        let place = strip.row_runs * strip.column_runs - (strip.end - index) as usize;
        let blocks = part(even_columns.len().div_ceil(BLOCK), place % strip.column_runs, strip.column_runs);
        Some(Selection {
            class: strip.class,
            even_rows,
            odd_rows: &odd_rows[part(odd_rows.len(), place / strip.column_runs, strip.row_runs)],
            even_columns: even_columns[blocks.start * BLOCK..even_columns.len().min(blocks.end * BLOCK)].into(),
            odd_columns: odd_columns.into(),
            twin_columns: Default::default(),
        })
    }
}
