//! The solver threads. A local count and a worker differ only in the [`Supply`] that feeds them.

use std::{
    io,
    num::NonZeroUsize,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;
use nqueens_solver::{CountError, Counter, Engine, EngineError, Kernel, Plan, UnsupportedKernel};

/// The most threads that a [`Pool`] may have.
pub const MAX_THREADS: usize = 4096;

const STACK_BYTES: usize = 8 << 20;

/// The number of CPUs that affinity and the cgroup's quota allow.
pub fn default_threads() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// A finished unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counted {
    /// Its number in the plan.
    pub unit: u64,
    /// What it adds to its part of the sums.
    pub subtotal: u128,
    /// Time on its thread.
    pub elapsed: Duration,
    /// The part of that time in which the thread had a CPU.
    pub cpu_time: Duration,
    /// The engine that counted it.
    pub engine: Engine,
}

/// Why units were not counted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum PoolError {
    #[error(transparent)]
    Kernel(#[from] UnsupportedKernel),
    #[error("{0} threads are too many: the most is {MAX_THREADS}")]
    TooManyThreads(usize),
    #[error("cannot start a thread: {0}; raise the limit on processes (`ulimit -u`), or use fewer threads")]
    Spawn(io::Error),
    #[error("cannot count unit {unit}: {reason}")]
    Failed { unit: u64, reason: String },
    #[error("stopped before every unit was counted")]
    Stopped,
}

/// How a task ended.
#[doc(hidden)]
#[derive(Debug)]
pub enum Outcome {
    Counted { solutions: u128, elapsed: Duration, cpu_time: Duration },
    Stopped,
    Failed(String),
}

/// Where solver threads get their units, and leave the outcomes.
#[doc(hidden)]
pub trait Supply: Sync {
    type Task;

    /// Blocks until there is a task, and calls `on_idle` if that takes long. `None` ends the thread.
    fn next(&self, on_idle: impl FnMut()) -> Option<Self::Task>;
    /// The task's plan, its unit and the flag that stops it.
    fn open<'a>(&'a self, task: &'a Self::Task) -> Result<(&'a Plan, u64, &'a AtomicBool), String>;
    /// The engine for this task, in place of the pool's. It is used if it can count the unit.
    fn engine(&self, _task: &Self::Task) -> Option<Engine> {
        None
    }
    /// `engine` is the one that really counted the unit, and `None` unless it was counted.
    fn finish(&self, task: Self::Task, outcome: Outcome, engine: Option<Engine>);
}

/// Counts units on several threads.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    kernel: Kernel,
    threads: NonZeroUsize,
    engine: Option<Engine>,
}

impl Pool {
    /// Refuses a kernel that this CPU lacks.
    pub fn new(kernel: Kernel, threads: NonZeroUsize) -> Result<Self, PoolError> {
        if threads.get() > MAX_THREADS {
            return Err(PoolError::TooManyThreads(threads.get()));
        }
        Counter::new(kernel)?;
        Ok(Self { kernel, threads, engine: None })
    }

    /// Takes `engine` for each unit that it can count. The other units get the fastest engine, as they all do by default.
    #[must_use]
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { engine: Some(engine), ..self }
    }

    pub(crate) fn kernel(&self) -> Kernel {
        self.kernel
    }

    pub(crate) fn engine(&self) -> Option<Engine> {
        self.engine
    }

    /// Counts `units`, and blocks until all are done or `stop` is set. A failure sets `stop` too.
    ///
    /// `on_counted` runs on the solver threads, one call at a time, so it should be quick.
    pub fn count(
        &self,
        plan: &Plan,
        units: impl Iterator<Item = u64> + Send,
        stop: &AtomicBool,
        on_counted: impl FnMut(Counted) + Send,
    ) -> Result<(), PoolError> {
        let threads = units.size_hint().1.unwrap_or(usize::MAX).min(self.threads.get());
        let list = List { plan, stop, state: Mutex::new(ListState { units: units.fuse(), on_counted, error: None }) };
        thread::scope(|scope| {
            for index in 0..threads {
                if let Err(cause) = builder(index).spawn_scoped(scope, || serve(*self, &list)) {
                    list.fail(PoolError::Spawn(cause));
                    break;
                }
            }
        });
        list.state.into_inner().unwrap_or_else(PoisonError::into_inner).error.map_or(Ok(()), Err)
    }

    /// Starts threads that run until `supply` ends them.
    #[doc(hidden)]
    pub fn spawn(&self, supply: &Arc<impl Supply + Send + 'static>) -> Result<(), PoolError> {
        for index in 0..self.threads.get() {
            let (pool, supply) = (*self, Arc::clone(supply));
            builder(index).spawn(move || serve(pool, &*supply)).map_err(PoolError::Spawn)?;
        }
        Ok(())
    }
}

fn builder(index: usize) -> thread::Builder {
    thread::Builder::new().name(format!("solver-{index}")).stack_size(STACK_BYTES)
}

/// The life of one solver thread.
fn serve(Pool { kernel, engine, .. }: Pool, supply: &impl Supply) {
    // A counter holds scratch memory, which an idle thread gives back.
    let mut spare: Option<Counter> = None;
    while let Some(task) = supply.next(|| spare = None) {
        let attempt = panic::catch_unwind(AssertUnwindSafe(|| {
            let (plan, unit, stop) = supply.open(&task)?;
            // Taken out, so that a counter that panics is never used again.
            let mut counter = spare.take().map_or_else(|| Counter::new(kernel), Ok).map_err(|e| e.to_string())?;
            let wanted = supply.engine(&task).or(engine).filter(|engine| plan.engines(unit).contains(engine));
            let (started, cpu_started) = (Instant::now(), ThreadTime::now());
            let counted = match wanted {
                Some(engine) => counter.count_with(plan, unit, engine, stop),
                None => counter.count(plan, unit, stop).map_err(EngineError::from),
            };
            let used = wanted.unwrap_or_else(|| counter.engine(plan, unit));
            spare = Some(counter);
            let (cpu_time, elapsed) = (cpu_started.elapsed(), started.elapsed());
            match counted {
                Ok(solutions) => Ok((Outcome::Counted { solutions, elapsed, cpu_time }, Some(used))),
                Err(EngineError::Count(CountError::Stopped)) => Ok((Outcome::Stopped, None)),
                Err(error) => Err(error.to_string()),
            }
        }));
        let outcome = attempt.unwrap_or_else(|_| Err("the solver panicked".to_owned()));
        let (outcome, used) = outcome.unwrap_or_else(|reason| (Outcome::Failed(reason), None));
        supply.finish(task, outcome, used);
    }
}

/// The supply of a local count.
struct List<'a, I, F> {
    plan: &'a Plan,
    stop: &'a AtomicBool,
    state: Mutex<ListState<I, F>>,
}

struct ListState<I, F> {
    units: I,
    on_counted: F,
    error: Option<PoolError>,
}

impl<I, F> List<'_, I, F> {
    fn fail(&self, error: PoolError) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).error.get_or_insert(error);
        self.stop.store(true, Ordering::Relaxed);
    }
}

impl<I: Iterator<Item = u64> + Send, F: FnMut(Counted) + Send> Supply for List<'_, I, F> {
    type Task = u64;

    fn next(&self, _on_idle: impl FnMut()) -> Option<u64> {
        // The lock is poisoned only if the caller's code panicked, and the scope passes that panic on.
        let unit = self.state.lock().ok()?.units.next()?;
        if self.stop.load(Ordering::Relaxed) {
            self.fail(PoolError::Stopped);
            return None;
        }
        Some(unit)
    }

    fn open<'a>(&'a self, unit: &'a u64) -> Result<(&'a Plan, u64, &'a AtomicBool), String> {
        Ok((self.plan, *unit, self.stop))
    }

    fn finish(&self, unit: u64, outcome: Outcome, engine: Option<Engine>) {
        match outcome {
            Outcome::Counted { solutions, elapsed, cpu_time } => {
                let engine = engine.expect("a counted unit has an engine");
                if let Ok(mut state) = self.state.lock() {
                    (state.on_counted)(Counted { unit, subtotal: solutions, elapsed, cpu_time, engine });
                }
            }
            Outcome::Stopped => self.fail(PoolError::Stopped),
            Outcome::Failed(reason) => self.fail(PoolError::Failed { unit, reason }),
        }
    }
}

#[cfg(test)]
mod tests {
    use nqueens_solver::{PlanOptions, Problem};

    use super::*;

    fn pool_and_plan() -> (Pool, Plan) {
        let mut options = PlanOptions::default();
        options.units = Some(20);
        let plan = Plan::new(&Problem::new(10).unwrap(), &options).unwrap();
        (Pool::new(Kernel::best(), NonZeroUsize::new(3).unwrap()).unwrap(), plan)
    }

    #[test]
    fn every_unit_is_counted_once() {
        let (pool, plan) = pool_and_plan();
        let mut counted = Vec::new();
        pool.count(&plan, 0..plan.units(), &AtomicBool::new(false), |unit| counted.push(unit)).unwrap();
        counted.sort_by_key(|counted| counted.unit);
        assert!(counted.iter().map(|counted| counted.unit).eq(0..plan.units()));
        assert_eq!(counted.iter().map(|counted| counted.subtotal).sum::<u128>(), 724);
    }

    #[test]
    fn an_engine_counts_the_units_that_it_can_and_each_unit_names_its_own() {
        let (pool, plan) = pool_and_plan();
        for (asked, used) in [(Engine::Plain, Engine::Plain), (Engine::Join, Engine::Prefix)] {
            let mut total = 0;
            let on_counted = |counted: Counted| {
                assert_eq!(counted.engine, used);
                total += counted.subtotal;
            };
            pool.with_engine(asked).count(&plan, 0..plan.units(), &AtomicBool::new(false), on_counted).unwrap();
            assert_eq!(total, 724);
        }
    }

    #[test]
    fn stopping_early_is_never_taken_for_finishing() {
        let (pool, plan) = pool_and_plan();
        let stop = AtomicBool::new(false);
        let outcome = pool.count(&plan, 0..plan.units(), &stop, |_| stop.store(true, Ordering::Relaxed));
        assert!(matches!(outcome, Err(PoolError::Stopped)));
    }

    #[test]
    fn a_unit_that_cannot_be_counted_is_named() {
        let (pool, plan) = pool_and_plan();
        let outcome = pool.count(&plan, [0, 999].into_iter(), &AtomicBool::new(false), |_| {});
        assert!(matches!(outcome, Err(PoolError::Failed { unit: 999, .. })));
    }
}
