//! The units of `checkerboard/3`, which suit shared cores on the folded board.
//!
//! Sets rank by their moment here, and those of one moment are a *tier*. A tier's sets of even rows are cut into strips
//! that keep twins together. They all have the same [`runs`] of columns, whose items are pairs of twins. A unit is a
//! strip, all the odd rows that count with it, and a run of each parity: the first twins of both runs make one tile, and
//! the second twins another.
//!
//! All here but [`shapes`] and the costs is fixed for ever.

use std::ops::Range;

use super::{
    prices::{PriceTerms, Prices, RunningSums, plus, times},
    runs,
    shape::Shape,
    survey::Survey,
};
use crate::checkerboard::board::{Class, Fold, HalfSet, Layout, Selection};

/// What a cell costs shared cores on the folded board, against the unfolded one.
pub(super) const FOLDED_SHARE: f64 = 0.6;

/// Shapes that make about `units` units. With `keep_efficient`, fewer if their runs would be too short to share much.
pub(super) fn shapes(survey: &Survey, units: u64, keep_efficient: bool) -> Vec<Shape> {
    /// Of the two runs, multiplied. Longer runs have larger families.
    const EFFICIENT_AREA: u64 = 24_000;
    /// But a unit with more than about this would be counted in several blocks anyway.
    const BLOCK_COUNTERS: u64 = 105_000_000;
    let n = survey.layout.board.n;
    let shape = |class: &Class| {
        let mut cells = Prices::new(n, class).cells_in(class, survey.cores_seconds() / units as f64);
        if keep_efficient {
            cells = cells.max(4 * BLOCK_COUNTERS.min(EFFICIENT_AREA * class.odd_rows.len() as u64));
        }
        let pairs = cells as f64 / (4 * class.odd_rows.len()) as f64;
        // The more crowded White is, the more its families matter, and they range over the odd columns.
        let aspect = 1.25f64.powf(f64::from(2 * class.odd_queens - n / 2));
        let strip = ((pairs / aspect).sqrt() as u32).max(1);
        Shape { odd_queens: class.odd_queens, strip, cells: cells.clamp(1, 1 << 52) }
    };
    survey.layout.classes.iter().map(shape).collect()
}

pub(super) struct Strips {
    strips: Vec<Strip>,
    tiers: Vec<Tier>,
    /// By class: the even columns and the odd ones, in centre-first order.
    columns: Vec<[Vec<Pair>; 2]>,
}

struct Strip {
    tier: usize,
    even_rows: Range<usize>,
    /// The units of this strip and all before it.
    end: u64,
    /// Microseconds for each unit of the columns' factors.
    price: PriceTerms,
}

struct Tier {
    class: usize,
    moment: u32,
    /// Of the even columns and of the odd ones.
    runs: [usize; 2],
    /// By run.
    factors: [RunningSums; 2],
}

/// A set of columns and its twin, as their places in the class's list.
#[derive(Clone, Copy)]
struct Pair {
    twins: [u16; 2],
    centre_first: u16,
    /// The lower of their tiers.
    tier: u16,
}

/// Even twins make one pair. Odd ones make two, as each must meet both even twins.
fn pairs(fold: &Fold, parity: u32, sets: &[HalfSet]) -> Vec<Pair> {
    let mut by_lines: Vec<(u16, u16)> = sets.iter().map(|set| set.lines).zip(0..).collect();
    by_lines.sort_unstable();
    let pair = |&(lines, place): &(u16, u16)| {
        let twin = fold.twin(parity, lines);
        let twins = [place, by_lines[by_lines.partition_point(|set| set.0 < twin)].1];
        let [own, other] = twins.map(|place| sets[usize::from(place)].prospect.tier());
        let centre_first = fold.centre_first(parity, lines);
        (parity == 1 || centre_first >= fold.centre_first(parity, twin)).then_some(Pair {
            twins,
            centre_first,
            tier: own.min(other) as u16,
        })
    };
    let mut pairs: Vec<Pair> = by_lines.iter().filter_map(pair).collect();
    pairs.sort_unstable_by_key(|pair| pair.centre_first);
    pairs
}

fn up_to_tier(moment: u32, pairs: &[Pair]) -> Vec<Pair> {
    pairs.iter().filter(|pair| u32::from(pair.tier) <= moment).copied().collect()
}

fn run(pairs: &[Pair], run: usize, runs: usize) -> &[Pair] {
    let [start, end] = [run, run + 1].map(|run| runs::start(pairs, run, runs, |pair| pair.centre_first));
    &pairs[start..end]
}

impl Tier {
    fn units(&self) -> u64 {
        (self.runs[0] * self.runs[1]) as u64
    }
}

impl Strips {
    pub(super) fn new(layout: &Layout, shapes: &[Shape]) -> Self {
        let fold = layout.ranking.fold.as_ref().expect("this scheme's layout is folded");
        let mut all = Self { strips: Vec::new(), tiers: Vec::new(), columns: Vec::new() };
        for (class, shape) in layout.classes.iter().zip(shapes) {
            all.add_class(fold, class, shape, &Prices::new(layout.board.n, class));
        }
        all
    }

    fn add_class(&mut self, fold: &Fold, class: &Class, shape: &Shape, prices: &Prices) {
        let sets = [&class.even_columns, &class.odd_columns];
        let all_pairs = [0, 1].map(|parity| pairs(fold, parity as u32, sets[parity]));
        let set_factors = sets.map(|sets| sets.iter().map(|set| prices.factors(set)).collect::<Vec<_>>());
        let (odd_row_factors, mut first) = (prices.sums(&class.odd_rows), 0);
        for even_rows in class.even_rows.chunk_by(|a, b| a.prospect.tier() == b.prospect.tier()) {
            let moment = even_rows[0].prospect.tier();
            let pairs = all_pairs.each_ref().map(|pairs| up_to_tier(moment, pairs));
            let odd_rows = class.odd_rows.partition_point(|set| set.prospect.tier() <= moment);
            // A pair of each parity has four cells for each pair of odd rows, which are as many as those of odd columns.
            let area = (shape.cells / (4 * pairs[1].len() as u64)).clamp(1, 1 << 32);
            let runs = runs::counts(pairs.each_ref().map(Vec::len), area, shape.strip.into());
            let factors = [0, 1].map(|parity| {
                let twins = |index| run(&pairs[parity], index, runs[parity]).iter().flat_map(|pair| pair.twins);
                let factor = |place: u16| set_factors[parity][usize::from(place)];
                RunningSums::of(
                    (0..runs[parity]).map(|index| twins(index).map(factor).fold(PriceTerms::default(), plus)),
                )
            });
            let tier = Tier { class: self.columns.len(), moment, runs, factors };

            // Low tiers have few partners, so their strips are wider.
            let width = (area / (pairs[0].len() * pairs[1].len()) as u64).max(1) as usize;
            let twins: Vec<usize> =
                even_rows.chunk_by(|a, b| a.prospect.top == b.prospect.top).map(<[_]>::len).collect();
            for twins in twins.chunks(width) {
                let even_rows = first..first + twins.iter().sum::<usize>();
                let rows =
                    times(prices.of_even_rows(&class.even_rows[even_rows.clone()]), odd_row_factors.over(0..odd_rows));
                // The runs' factors multiply to four tiles, of which a unit has two.
                let price = rows.map(|price| price * FOLDED_SHARE / 2.0);
                first = even_rows.end;
                self.strips.push(Strip { tier: self.tiers.len(), even_rows, end: self.units() + tier.units(), price });
            }
            self.tiers.push(tier);
        }
        self.columns.push(all_pairs);
    }

    pub(super) fn units(&self) -> u64 {
        self.strips.last().map_or(0, |strip| strip.end)
    }

    /// The unit's strip, and its place there.
    fn locate(&self, index: u64) -> Option<(&Strip, u64)> {
        let strip = self.strips.get(self.strips.partition_point(|strip| strip.end <= index))?;
        Some((strip, self.tiers[strip.tier].units() - (strip.end - index)))
    }

    pub(super) fn selection<'a>(&self, layout: &'a Layout, index: u64) -> Option<Selection<'a>> {
        let (strip, place) = self.locate(index)?;
        let tier = &self.tiers[strip.tier];
        let class = &layout.classes[tier.class];
        let even_rows = &class.even_rows[strip.even_rows.clone()];
        let [odd_rows, partners @ ..] = class.partners(even_rows.last()?);
        let [[even_columns, even_twins], [odd_columns, odd_twins]] = [0, 1].map(|parity| {
            let pairs = up_to_tier(tier.moment, &self.columns[tier.class][parity]);
            let pairs = run(&pairs, runs::of(place, tier.runs)[parity], tier.runs[parity]);
            [0, 1].map(|twin| {
                // Even columns that are their own twin have all their cells in first tiles.
                let pairs = pairs.iter().filter(|pair| (parity, twin) != (0, 1) || pair.twins[0] != pair.twins[1]);
                let mut places: Vec<usize> = pairs.map(|pair| pair.twins[twin].into()).collect();
                places.sort_unstable();
                places.into_iter().filter_map(|place| partners[parity].get(place)).copied().collect::<Vec<_>>()
            })
        });
        Some(Selection {
            class: tier.class,
            even_rows,
            odd_rows,
            even_columns: even_columns.into(),
            odd_columns: odd_columns.into(),
            twin_columns: [even_twins, odd_twins],
        })
    }

    fn cost_before(&self, strip: &Strip, place: u64) -> u64 {
        let tier = &self.tiers[strip.tier];
        runs::cost_before(strip.price, place, tier.runs, |parity, runs| tier.factors[parity].over(runs))
    }

    pub(super) fn cost(&self, index: u64) -> u64 {
        self.locate(index)
            .map_or(1, |(strip, place)| self.cost_before(strip, place + 1) - self.cost_before(strip, place))
    }

    pub(super) fn total_cost(&self) -> u128 {
        self.strips.iter().map(|strip| u128::from(self.cost_before(strip, self.tiers[strip.tier].units()))).sum()
    }
}
