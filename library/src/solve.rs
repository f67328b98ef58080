//! Counting a whole problem.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use nqueens_solver::{AnswerError, Counter, Kernel, Plan, PlanError, PlanOptions, Problem, SumOverflow, Sums};

use crate::{Approximation, MAX_APPROXIMATE_N, Pool, PoolError, default_threads};

/// With no more queens than this left to place, counting takes less time than planning.
const NOT_WORTH_PLANNING: usize = 12;

/// Why a problem has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SolveError {
    #[error("the count was stopped")]
    Stopped,
    #[error("a heatmap counts all solutions, not distinct ones: those of one class stand on different squares")]
    DistinctHeatmap,
    #[error("the counts contradict each other, so this machine or this build is faulty: {detail}")]
    Contradiction { detail: String },
    #[error("there is no row {row}: with N = {n} they count from 0 at the top, and are below {n}")]
    NoSuchRow { row: u32, n: u32 },
    #[error("N = {n} is too large to approximate: N must be 0 to {MAX_APPROXIMATE_N}")]
    TooLargeToApproximate { n: u32 },
    /// With what the samples so far give, which is sound.
    #[error("the budget ran out after {} samples, so the same seed may give another estimate", .0.samples)]
    Unrepeatable(Approximation),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Pool(PoolError),
    #[error(transparent)]
    Sum(#[from] SumOverflow),
    #[error(transparent)]
    Answer(#[from] AnswerError),
}

impl From<PoolError> for SolveError {
    fn from(error: PoolError) -> Self {
        if matches!(error, PoolError::Stopped) { Self::Stopped } else { Self::Pool(error) }
    }
}

/// Answers one problem after another on a [`Pool`]. The default has the fastest kernel and all cores.
///
/// Each call takes a flag. Setting it, from any thread, ends the call promptly with [`SolveError::Stopped`].
#[derive(Debug)]
pub struct Solver {
    pub(crate) pool: Pool,
    options: PlanOptions,
    /// For the problems that are counted on the calling thread.
    counter: Counter,
}

impl Default for Solver {
    fn default() -> Self {
        let threads = default_threads().min(crate::MAX_THREADS.try_into().expect("it is not zero"));
        Self::new(Pool::new(Kernel::best(), threads).expect("this CPU has its own best kernel"))
    }
}

impl Solver {
    /// Counts with the pool's kernel and threads.
    pub fn new(pool: Pool) -> Self {
        let counter = Counter::new(pool.kernel).expect("a pool has a kernel that this CPU has");
        Self { pool, options: PlanOptions::default(), counter }
    }

    /// Plans every problem with these options.
    #[must_use]
    pub fn with_options(self, options: PlanOptions) -> Self {
        Self { options, ..self }
    }

    /// The number of solutions. It is checked against the OEIS where that has it.
    pub fn count(&mut self, problem: &Problem, stop: &AtomicBool) -> Result<u128, SolveError> {
        self.count_with_progress(problem, stop, |_| {})
    }

    /// As [`Self::count`]. `on_progress` hears the share that is done, on the solver threads, so it should be quick.
    pub fn count_with_progress(
        &mut self,
        problem: &Problem,
        stop: &AtomicBool,
        mut on_progress: impl FnMut(f64) + Send,
    ) -> Result<u128, SolveError> {
        if self.needs_no_plan(problem) {
            return self.counter.count_unplanned(problem, stop).map_err(|_| SolveError::Stopped);
        }
        let plan = Plan::new(problem, &self.options)?;
        let (mut sums, mut done, cost) = (Ok(Sums::default()), 0, plan.total_cost() as f64);
        self.pool.count(&plan, 0..plan.units(), stop, |counted| {
            sums = sums.and_then(|mut sums| sums.add(plan.part(counted.unit), counted.subtotal).map(|()| sums));
            done += u128::from(plan.cost(counted.unit));
            on_progress(done as f64 / cost);
        })?;
        Ok(plan.answer(&sums?)?.solutions)
    }

    fn needs_no_plan(&self, problem: &Problem) -> bool {
        let given = problem.queens().len();
        // A plan is what checks the count of an empty board.
        let is_marked = given > 0 || !problem.blocked().is_empty();
        is_marked
            && !problem.is_distinct()
            && problem.n() as usize <= given + NOT_WORTH_PLANNING
            && self.options == PlanOptions::default()
            && self.pool.engine.is_none()
    }
}

/// Runs `work` on another thread, and asks `go_on` at every `interval`. Once it says no, the flag of `work` is set.
///
/// That is how to give a [`Solver`] a time limit, or to stop it on a signal.
pub fn watched<T: Send>(
    interval: Duration,
    mut go_on: impl FnMut() -> bool,
    work: impl FnOnce(&AtomicBool) -> T + Send,
) -> T {
    let stop = AtomicBool::new(false);
    let (running, ended) = mpsc::channel::<()>();
    let work = Mutex::new(Some(work));
    let run = || work.lock().ok().and_then(|mut work| work.take()).expect("it runs once")(&stop);
    thread::scope(|scope| {
        let working = thread::Builder::new().spawn_scoped(scope, || {
            let _running = running;
            run()
        });
        // Any long work needs threads too, so it fails at once, and says why.
        let Ok(working) = working else { return run() };
        while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            if !go_on() {
                stop.store(true, Ordering::Relaxed);
                break;
            }
        }
        working.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}
