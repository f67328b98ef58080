//! The solver threads. A count, an estimate, a recount and a worker differ only in the tasks that they supply.

mod error;
mod list;
mod supply;

use std::{
    mem,
    num::NonZeroUsize,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;
pub use error::{MAX_THREADS, PoolError};
use list::List;
use nqueens_solver::{CountError, Counter, Engine, Kernel, Plan};
use supply::serve;
pub use supply::{Supply, Unfinished};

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

impl Counted {
    /// Counts a unit on this thread, and times that.
    #[doc(hidden)]
    pub fn by(
        counter: &mut Counter,
        plan: &Plan,
        unit: u64,
        engine: Engine,
        stop: &AtomicBool,
    ) -> Result<Self, CountError> {
        let (started, cpu_started) = (Instant::now(), ThreadTime::now());
        let subtotal = counter.count_with(plan, unit, engine, stop)?;
        let (cpu_time, elapsed) = (cpu_started.elapsed(), started.elapsed());
        Ok(Self { unit, subtotal, elapsed, cpu_time, engine })
    }
}

/// Counts units on several threads.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub(crate) kernel: Kernel,
    threads: NonZeroUsize,
    pub(crate) engine: Option<Engine>,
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
        let work = |&unit: &u64, counter: &mut Counter, stop: &AtomicBool| {
            Counted::by(counter, plan, unit, plan.engine_for(unit, self.kernel, self.engine), stop)
        };
        self.work_through(units.map(|unit| (unit, unit)), work, stop, on_counted, |_| {})
    }

    /// Calls `meanwhile` on this thread, with a channel that closes when the last solver thread ends.
    pub(crate) fn work_through<T, R>(
        &self,
        tasks: impl Iterator<Item = (u64, T)> + Send,
        work: impl Fn(&T, &mut Counter, &AtomicBool) -> Result<R, CountError> + Sync,
        stop: &AtomicBool,
        on_done: impl FnMut(R) + Send,
        meanwhile: impl FnOnce(mpsc::Receiver<()>),
    ) -> Result<(), PoolError> {
        let threads = tasks.size_hint().1.unwrap_or(usize::MAX).min(self.threads.get());
        let list = List::new(tasks.fuse(), work, stop, on_done);
        let (running, ended) = mpsc::channel();
        thread::scope(|scope| {
            for index in 0..threads {
                let (list, running) = (&list, running.clone());
                let life = move || {
                    serve(self.kernel, list);
                    drop(running);
                };
                if let Err(cause) = builder(index).spawn_scoped(scope, life) {
                    list.fail(PoolError::Spawn(cause));
                    break;
                }
            }
            drop(running);
            meanwhile(ended);
        });
        list.into_result()
    }
}

/// For the other crates of the workspace.
#[doc(hidden)]
impl Pool {
    /// Does `work` on each of the `tasks`, which come with the unit that an error will name.
    ///
    /// `on_batch` gets the outputs at every `interval`, and at the end. It runs on the calling thread, so solver threads
    /// never wait for a disk or a terminal. Its error stops them.
    pub fn run<T, R: Send, E: From<PoolError>>(
        &self,
        tasks: impl Iterator<Item = (u64, T)> + Send,
        work: impl Fn(&T, &mut Counter, &AtomicBool) -> Result<R, CountError> + Sync,
        interval: Duration,
        mut on_batch: impl FnMut(Vec<R>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (stop, outputs) = (AtomicBool::new(false), Mutex::new(Vec::new()));
        let outputs = || outputs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut handled = Ok(());
        let hand_over = |ended: mpsc::Receiver<()>| {
            let mut is_running = true;
            while is_running && handled.is_ok() {
                is_running = ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout);
                let batch = mem::take(&mut *outputs());
                handled = on_batch(batch);
            }
            stop.store(true, Ordering::Relaxed);
        };
        let worked = self.work_through(tasks, work, &stop, |output| outputs().push(output), hand_over);
        handled?;
        Ok(worked?)
    }

    /// Starts threads that run until `supply` ends them.
    pub fn spawn(&self, supply: &Arc<impl Supply + Send + 'static>) -> Result<(), PoolError> {
        for index in 0..self.threads.get() {
            let (kernel, supply) = (self.kernel, Arc::clone(supply));
            builder(index).spawn(move || serve(kernel, &*supply)).map_err(PoolError::Spawn)?;
        }
        Ok(())
    }
}

fn builder(index: usize) -> thread::Builder {
    thread::Builder::new().name(format!("solver-{index}")).stack_size(STACK_BYTES)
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

    #[test]
    fn a_task_that_panics_is_named_and_stops_the_others() {
        let (pool, _) = pool_and_plan();
        let work = |&task: &u64, _: &mut Counter, _: &AtomicBool| {
            assert_ne!(task, 7, "as the test wants");
            Ok(())
        };
        let outcome = pool.run((0..).map(|task| (task, task)), work, Duration::MAX, |_| Ok(()));
        assert!(matches!(outcome, Err(PoolError::Failed { unit: 7, reason }) if reason.contains("panicked")));
    }

    #[test]
    fn batches_come_while_nothing_finishes_and_their_error_stops_the_threads() {
        let (pool, _) = pool_and_plan();
        let work = |(): &(), _: &mut Counter, stop: &AtomicBool| {
            while !stop.load(Ordering::Relaxed) {
                thread::yield_now();
            }
            Err::<(), _>(CountError::Stopped)
        };
        let refuse = |_| Err::<(), Box<dyn std::error::Error>>("enough".into());
        let outcome = pool.run([(0, ())].into_iter(), work, Duration::from_millis(1), refuse);
        assert_eq!(outcome.unwrap_err().to_string(), "enough");
    }
}
