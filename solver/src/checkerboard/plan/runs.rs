//! Cutting a strip's even columns and odd columns into runs, as `checkerboard/2` and `/3` do.
//!
//! ```text
//!                        odd columns
//!                     +------+----+------+
//!                     |  0   | 1  |  2   |       Both lists are in centre-first order. Each cut
//!      even columns   +------+----+------+       moves to the best seam nearby, so that a run's
//!                     |  3   | 4  |  5   |       sets agree on as many central columns as they can.
//!                     +------+----+------+
//! ```

use std::ops::Range;

use super::prices::{PriceTerms, times};
use crate::checkerboard::board::seam;

/// How many runs each list makes, so that a unit has about `area` pairs, and if that allows, `even_run` even sets.
pub(super) fn counts(lengths: [usize; 2], area: u64, even_run: u64) -> [usize; 2] {
    let [even, odd] = lengths.map(|len| len as u64);
    let even_runs = even.div_ceil(even_run.clamp(area / odd, area).max(1));
    [even_runs, (even * odd).div_ceil(even_runs * area)].map(|runs| runs as usize)
}

/// Where a run starts. The run after the last starts at the end.
pub(super) fn start<T>(sets: &[T], run: usize, runs: usize, centre_first: impl Fn(&T) -> u16) -> usize {
    let (even_share, leeway) = (sets.len() * run / runs, sets.len() / runs / 4);
    if run == 0 || run == runs {
        even_share
    } else {
        seam(sets, even_share - leeway..=even_share + leeway, centre_first)
    }
}

/// The runs of even and of odd columns of a strip's unit at `place`.
pub(super) fn of(place: u64, [_, odd_runs]: [usize; 2]) -> [usize; 2] {
    [place as usize / odd_runs, place as usize % odd_runs]
}

/// The microseconds of a strip's units before `place`, given the sum of the `factors` of some runs of each parity.
/// Costs are differences of this, so their sum is exact.
pub(super) fn cost_before(
    price: PriceTerms,
    place: u64,
    runs: [usize; 2],
    factors: impl Fn(usize, Range<usize>) -> PriceTerms,
) -> u64 {
    let price = |evens, odds| times(price, times(factors(0, evens), factors(1, odds))).iter().sum::<f64>();
    let [even_run, odd_run] = of(place, runs);
    let mut microseconds = price(0..even_run, 0..runs[1]);
    if odd_run > 0 {
        microseconds += price(even_run..even_run + 1, 0..odd_run);
    }
    // Two more for each unit leave it at least one, whichever way the rounding goes.
    microseconds as u64 + 2 * place
}
