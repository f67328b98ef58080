//! Holding a total that no published value checks against an approximation.

use nqueens_solver::{Answer, Check, Problem};

use crate::{Approximation, Sampler, Tally};

/// A normal mean is this many standard errors off once in 10^23 times. That leaves room for samples that are skewed.
const MARGIN_ERRORS: f64 = 10.0;
/// And this much more, for what the samples' spread does not show.
const MARGIN: f64 = 0.01;
/// A thinner sample fails nothing.
const FEWEST_EFFECTIVE: f64 = 100.0;
const FEWEST_SAMPLES: u64 = 150;
/// Of the count's own cost.
const SHARE_OF_COST: f64 = 0.002;
/// A coordinator answers nothing meanwhile.
const MOST_SECONDS: f64 = 0.4;

/// A total that cannot be the board's.
#[derive(Debug, thiserror::Error)]
#[error("counted {total}, but an approximation that shares no code with the count gives {approximation}")]
pub struct Implausible {
    total: u128,
    approximation: Approximation,
}

/// Fails an answer whose total is far from what sampling finds. `cost` is its plan's, in about microseconds.
///
/// Returns the approximation that it passed against: none if a published value checks it, or the sample was too thin.
/// The same answer always gets the same verdict.
pub fn check(problem: &Problem, answer: &Answer, cost: u128) -> Result<Option<Approximation>, Implausible> {
    if !needs_check(problem, answer) {
        return Ok(None);
    }
    let (sampler, total) = (Sampler::of(problem), answer.solutions);
    let seconds = (cost as f64 * 1e-6 * SHARE_OF_COST).min(MOST_SECONDS);
    let samples = sampler.draw(0, 0..4).samples_in(seconds).max(FEWEST_SAMPLES);
    // Only a suspect pays for a second sample, and both must be against it.
    let mut tally = sampler.draw(1, 0..samples);
    if is_far(&tally, total) == Some(true) {
        tally = sampler.draw(2, 0..samples);
    }
    match is_far(&tally, total) {
        Some(true) => Err(Implausible { total, approximation: tally.approximation() }),
        verdict => Ok(verdict.map(|_| tally.approximation())),
    }
}

/// Whether no published value vouches for the answer. Only the empty board's symmetric solutions are published.
pub fn needs_check(problem: &Problem, answer: &Answer) -> bool {
    !matches!(answer.check, Check::MatchesOeis | Check::MatchesClaim)
        || (problem.is_distinct() && !problem.blocked().is_empty())
}

/// `None` if the sample is too thin to tell.
fn is_far(tally: &Tally, total: u128) -> Option<bool> {
    let estimate = tally.approximation().estimate.to_f64();
    if tally.is_exact() {
        return Some(estimate.round() != total as f64);
    }
    // Each survivor is a real solution.
    if total == 0 && estimate > 0.0 {
        return Some(true);
    }
    let error = tally.error().filter(|_| tally.effective() >= FEWEST_EFFECTIVE)?;
    Some((total as f64 / estimate).ln().abs() > MARGIN + MARGIN_ERRORS * error)
}
