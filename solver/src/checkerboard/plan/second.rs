//! The units of `checkerboard/2`, which suit shared cores.
//!
//! A class's sets of even rows are cut into strips. A unit is a strip, all the odd rows that count with it, a run of
//! its even columns and a run of its odd columns; see [`runs`].
//!
//! How an engine groups a run's sets is its own affair. All else here but [`shapes`] and the costs is fixed for ever.

use std::ops::Range;

use super::{
    prices::{PriceTerms, Prices, RunningSums, times},
    runs,
    shape::Shape,
    survey::Survey,
};
use crate::checkerboard::board::{Class, HalfSet, Layout, Selection};

/// Shapes that make about `units` units. With `keep_efficient`, fewer if their runs would be too short to share much.
pub(super) fn shapes(survey: &Survey, units: u64, keep_efficient: bool) -> Vec<Shape> {
    /// Efficiency is no reason to make the average unit longer than this.
    const MAX_SECONDS: f64 = 25.0;
    let n = survey.layout.board.n;
    let unit_seconds = survey.cores_seconds() / units as f64;
    // Longer runs have larger families.
    let efficient_run: u64 = match n {
        ..=23 => 192,
        24 => 320,
        _ => 256,
    };
    let shape = |class: &Class| {
        let prices = Prices::new(n, class);
        let mut cells = prices.cells_in(class, unit_seconds);
        if keep_efficient {
            let efficient = class.odd_rows.len() as u64 * efficient_run.pow(2);
            cells = cells.max(efficient.min(prices.cells_in(class, MAX_SECONDS)));
        }
        Shape { odd_queens: class.odd_queens, strip: 1, cells: cells.clamp(1, 1 << 52) }
    };
    survey.layout.classes.iter().map(shape).collect()
}

pub(super) struct Strips {
    strips: Vec<Strip>,
    /// By class: the even columns and the odd ones.
    columns: Vec<[Columns; 2]>,
}

struct Strip {
    class: usize,
    even_rows: Range<usize>,
    /// Of the even columns and of the odd ones.
    cuts: [Cuts; 2],
    /// The units of this strip and all before it.
    end: u64,
    /// Microseconds for each unit of the columns' factors.
    price: PriceTerms,
}

/// A class's sets of even or of odd columns, in centre-first order.
struct Columns {
    sets: Vec<HalfSet>,
    /// Where the lowest prospect is. Prospects rise from there both ways.
    lowest: usize,
    factors: RunningSums,
}

/// Some neighbouring [`Columns`], cut into runs.
struct Cuts {
    sets: Range<usize>,
    runs: usize,
}

impl Columns {
    fn new(by_prospect: &[HalfSet], prices: &Prices) -> Self {
        let mut sets = by_prospect.to_vec();
        sets.sort_unstable_by_key(|set| set.centre_first);
        let lowest = sets.partition_point(|set| set.centre_first < by_prospect[0].centre_first);
        Self { factors: prices.sums(&sets), sets, lowest }
    }

    /// Those that count with even rows of `rank`.
    fn up_to(&self, rank: u32) -> Range<usize> {
        let (falling, rising) = self.sets.split_at(self.lowest);
        falling.partition_point(|set| set.prospect.top > rank)
            ..self.lowest + rising.partition_point(|set| set.prospect.top <= rank)
    }

    fn cut(&self, Cuts { sets, runs }: &Cuts, run: usize) -> usize {
        sets.start + runs::start(&self.sets[sets.clone()], run, *runs, |set| set.centre_first)
    }

    fn run(&self, cuts: &Cuts, run: usize) -> Vec<HalfSet> {
        let mut sets = self.sets[self.cut(cuts, run)..self.cut(cuts, run + 1)].to_vec();
        sets.sort_by_key(|set| set.prospect.top);
        sets
    }
}

impl Strip {
    fn units(&self) -> u64 {
        (self.cuts[0].runs * self.cuts[1].runs) as u64
    }

    fn runs(&self) -> [usize; 2] {
        self.cuts.each_ref().map(|cuts| cuts.runs)
    }
}

/// The cells of a strip that ends with `last`, for each of its sets.
fn cells_with(class: &Class, last: &HalfSet) -> u64 {
    class.partners(last).iter().map(|sets| sets.len() as u64).product()
}

impl Strips {
    pub(super) fn new(layout: &Layout, shapes: &[Shape]) -> Self {
        let (mut strips, mut all_columns, mut end) = (Vec::new(), Vec::new(), 0);
        for (index, (class, shape)) in layout.classes.iter().zip(shapes).enumerate() {
            let prices = Prices::new(layout.board.n, class);
            let columns = [&class.even_columns, &class.odd_columns].map(|sets| Columns::new(sets, &prices));
            let odd_row_factors = prices.sums(&class.odd_rows);
            let [even_side, odd_side] = class.aspect(layout.board.n);
            let mut even_rows = 0..0;
            while even_rows.end < class.even_rows.len() {
                even_rows.end = class.even_rows.len().min(even_rows.end.saturating_add(shape.strip as usize));
                let last = &class.even_rows[even_rows.end - 1];
                // Sets of low rank have few partners, so their strips are wider.
                let cells = even_rows.len() as u64 * cells_with(class, last);
                if cells == 0 || cells < shape.cells / 2 && even_rows.end < class.even_rows.len() {
                    continue;
                }
                let odd_rows = class.partners(last)[0].len();
                let [even, odd] = [0, 1].map(|parity| columns[parity].up_to(last.prospect.top));
                let area = (shape.cells / (even_rows.len() * odd_rows) as u64).clamp(1, 1 << 32);
                let even_run = (area * even_side / odd_side).isqrt();
                let [even_runs, odd_runs] = runs::counts([even.len(), odd.len()], area, even_run);
                end += (even_runs * odd_runs) as u64;
                strips.push(Strip {
                    class: index,
                    cuts: [Cuts { sets: even, runs: even_runs }, Cuts { sets: odd, runs: odd_runs }],
                    end,
                    price: times(
                        prices.of_even_rows(&class.even_rows[even_rows.clone()]),
                        odd_row_factors.over(0..odd_rows),
                    ),
                    even_rows: even_rows.clone(),
                });
                even_rows.start = even_rows.end;
            }
            all_columns.push(columns);
        }
        Self { strips, columns: all_columns }
    }

    pub(super) fn units(&self) -> u64 {
        self.strips.last().map_or(0, |strip| strip.end)
    }

    /// The unit's strip, and its place there.
    fn locate(&self, index: u64) -> Option<(&Strip, u64)> {
        let strip = self.strips.get(self.strips.partition_point(|strip| strip.end <= index))?;
        Some((strip, strip.units() - (strip.end - index)))
    }

    pub(super) fn selection<'a>(&self, layout: &'a Layout, index: u64) -> Option<Selection<'a>> {
        let (strip, place) = self.locate(index)?;
        let class = &layout.classes[strip.class];
        let even_rows = &class.even_rows[strip.even_rows.clone()];
        let [even_columns, odd_columns] = [0, 1].map(|parity| {
            self.columns[strip.class][parity].run(&strip.cuts[parity], runs::of(place, strip.runs())[parity]).into()
        });
        let odd_rows = class.partners(even_rows.last()?)[0];
        Some(Selection {
            class: strip.class,
            even_rows,
            odd_rows,
            even_columns,
            odd_columns,
            twin_columns: Default::default(),
        })
    }

    fn cost_before(&self, strip: &Strip, place: u64) -> u64 {
        runs::cost_before(strip.price, place, strip.runs(), |parity, runs| {
            let (columns, cuts) = (&self.columns[strip.class][parity], &strip.cuts[parity]);
            columns.factors.over(columns.cut(cuts, runs.start)..columns.cut(cuts, runs.end))
        })
    }

    pub(super) fn cost(&self, index: u64) -> u64 {
        self.locate(index)
            .map_or(1, |(strip, place)| self.cost_before(strip, place + 1) - self.cost_before(strip, place))
    }

    pub(super) fn total_cost(&self) -> u128 {
        self.strips.iter().map(|strip| u128::from(self.cost_before(strip, strip.units()))).sum()
    }
}
