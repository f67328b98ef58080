//! Approximating a count on all cores.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nqueens_approximate::{Approximation, Sampler, Tally};
use nqueens_solver::{Counter, Problem};

use crate::{SolveError, Solver};

/// The samples from which the time of the others is foreseen.
const PILOT: u64 = 2;
/// A thread looks at the clock about this often.
const BATCH_SECONDS: f64 = 0.01;

/// What to approximate.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// Any that can be counted.
    Problem(&'a Problem),
    /// One of up to [`MAX_APPROXIMATE_N`](crate::MAX_APPROXIMATE_N) rows.
    EmptyBoard {
        /// Its rows.
        n: u32,
        /// Whether distinct solutions are asked for.
        distinct: bool,
    },
}

/// How long to sample.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Effort {
    /// On all threads, until this time is up.
    Within(Duration),
    /// As many samples as one slow core draws in this time, so that a seed gives the same result on any machine.
    /// If even so the time runs out, that is [`SolveError::Unrepeatable`].
    Repeatable(Duration),
}

impl Solver {
    /// An unbiased estimate of the number of solutions, and its 95% interval.
    pub fn approximate(
        &mut self,
        subject: Subject,
        effort: Effort,
        seed: u64,
        stop: &AtomicBool,
    ) -> Result<Approximation, SolveError> {
        let started = Instant::now();
        let sampler = match subject {
            Subject::Problem(problem) => Sampler::of(problem),
            Subject::EmptyBoard { n, distinct } => {
                Sampler::of_empty_board(n, distinct).ok_or(SolveError::TooLargeToApproximate { n })?
            }
        };
        let mut tally = sampler.draw(seed, 0..PILOT);
        let (budget, wanted) = match effort {
            Effort::Within(budget) => (budget, u64::MAX),
            Effort::Repeatable(budget) => (budget, tally.samples_in(budget.as_secs_f64())),
        };
        let (batch, wanted) = (tally.samples_in(BATCH_SECONDS).max(1), if tally.is_exact() { 0 } else { wanted });
        let is_in_time = |_: &u64| started.elapsed().as_secs_f64() + BATCH_SECONDS < budget.as_secs_f64();
        let firsts = (PILOT..wanted).step_by(batch as usize).take_while(is_in_time);
        let draw =
            |&first: &u64, _: &mut Counter, _: &AtomicBool| Ok(sampler.draw(seed, first..wanted.min(first + batch)));
        let add = |drawn: Tally| tally.merge(drawn);
        self.pool.work_through(firsts.map(|first| (first, first)), draw, stop, add, |_| {})?;
        if stop.load(Ordering::Relaxed) {
            return Err(SolveError::Stopped);
        }
        let approximation = tally.approximation();
        match effort {
            Effort::Repeatable(_) if approximation.samples < wanted => Err(SolveError::Unrepeatable(approximation)),
            _ => Ok(approximation),
        }
    }
}
