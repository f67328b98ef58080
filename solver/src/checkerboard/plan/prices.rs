//! What a cell of an empty board costs the shared-core engine. It has no bearing on any subtotal.
//!
//! The time goes with the length of a colour's lists. Queens on outer lines attack little, so that length grows about
//! exponentially with the moment of the colour's lines. A cell's moment is the sum of its four half-sets', so its price
//! is a product of four factors, and the price of a tile is a product of four sums.

use std::ops::Range;

use crate::{
    bits::off_centre,
    checkerboard::board::{Class, HalfSet},
};

/// A cell's price has a term for each colour.
const TERMS: usize = 2;
pub(super) type PriceTerms = [f64; TERMS];

pub(super) fn times(left: PriceTerms, right: PriceTerms) -> PriceTerms {
    std::array::from_fn(|term| left[term] * right[term])
}

pub(super) fn plus(left: PriceTerms, right: PriceTerms) -> PriceTerms {
    std::array::from_fn(|term| left[term] + right[term])
}

/// The prices of one class.
pub(super) struct Prices {
    /// For a cell of average moment.
    microseconds: PriceTerms,
    /// The logarithm of a half-set's factor, for each unit of moment above the average.
    slopes: PriceTerms,
    /// Of one line.
    average_moment: f64,
}

/// Running sums of the factors of a list of half-sets.
pub(super) struct RunningSums(Vec<PriceTerms>);

impl RunningSums {
    pub(super) fn of(factors: impl Iterator<Item = PriceTerms>) -> Self {
        let mut sums = vec![[0.0; TERMS]];
        for (index, factors) in factors.enumerate() {
            sums.push(plus(sums[index], factors));
        }
        Self(sums)
    }

    pub(super) fn over(&self, sets: Range<usize>) -> PriceTerms {
        std::array::from_fn(|term| self.0[sets.end][term] - self.0[sets.start][term])
    }
}

impl Prices {
    pub(super) fn new(n: u32, class: &Class) -> Self {
        let white = 2 * class.odd_queens + n % 2;
        let size = f64::from(n.max(1));
        // A fit to timings of N = 18 to 30 on Zen 3, which takes two microseconds for each one of cost.
        let (growth, crowding) = ((size.max(18.0) - 24.0) / 4.0, f64::from(white) - size / 2.0);
        let nanoseconds = |crowding: f64| {
            (2.77 + (1.29 + 0.25 * growth) * growth + (0.36 - 0.019 * crowding + 0.032 * growth) * crowding).exp()
        };
        let slope = |crowding: f64| (0.49 + 0.09 * crowding) / (size * size);
        Self {
            microseconds: [crowding, -crowding].map(|crowding| nanoseconds(crowding) / 2000.0),
            slopes: [slope(crowding), -slope(-crowding)],
            average_moment: (0..n).map(|line| f64::from(off_centre(line, n).pow(2))).sum::<f64>() / size,
        }
    }

    pub(super) fn factors(&self, set: &HalfSet) -> PriceTerms {
        let excess = f64::from(set.moment) - self.average_moment * f64::from(set.lines.count_ones());
        self.slopes.map(|slope| (slope * excess).exp())
    }

    pub(super) fn sums(&self, sets: &[HalfSet]) -> RunningSums {
        RunningSums::of(sets.iter().map(|set| self.factors(set)))
    }

    /// The microseconds of the cells with these even rows, for each unit of the other three halves' factors.
    pub(super) fn of_even_rows(&self, sets: &[HalfSet]) -> PriceTerms {
        times(self.microseconds, self.sums(sets).over(0..sets.len()))
    }

    /// How many average cells of the class take so long.
    pub(super) fn cells_in(&self, class: &Class, seconds: f64) -> u64 {
        let cells_with = |even_rows| class.partners(even_rows).iter().map(|sets| sets.len() as f64).product::<f64>();
        (class.even_rows.iter().map(cells_with).sum::<f64>() / self.seconds(class) * seconds) as u64
    }

    /// The time for the whole class.
    pub(super) fn seconds(&self, class: &Class) -> f64 {
        let sums = [&class.odd_rows, &class.even_columns, &class.odd_columns].map(|sets| self.sums(sets));
        let with = |even_rows: &HalfSet| {
            let others = sums.iter().zip(class.partners(even_rows)).map(|(sums, sets)| sums.over(0..sets.len()));
            others.fold(times(self.microseconds, self.factors(even_rows)), times)
        };
        class.even_rows.iter().flat_map(with).sum::<f64>() * 1e-6
    }
}
