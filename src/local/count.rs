//! The loop of every local count, and the simplest of its sinks.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::ensure;
use nqueens_lib::{Counted, Pool};
use nqueens_solver::{Counter, Engine, Kernel, Plan, Sums};

use crate::progress::Progress;

const BATCH_INTERVAL: Duration = Duration::from_millis(200);

/// A plan, and the means to count it.
pub(crate) struct Count<'a> {
    pub plan: &'a Plan,
    /// It counts the units that it can.
    pub engine: Option<Engine>,
    pub kernel: Kernel,
    pub threads: NonZeroUsize,
    pub machine: String,
    /// Fails once the time that the user allows is up.
    pub in_time: &'a dyn Fn() -> anyhow::Result<()>,
}

/// Some units, and the sum of their costs.
#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    pub units: u64,
    pub cost: f64,
}

/// Where finished units go.
pub(super) trait Sink {
    /// It is called at a steady interval, with no units if none have finished, and at the end.
    fn take(&mut self, batch: &[Counted]) -> anyhow::Result<()>;

    /// All that it holds, from earlier runs too.
    fn done(&self) -> Amount;

    /// Fails once a signal asks to stop. By default none is caught, as there is nothing to save.
    fn check_signals(&self) -> anyhow::Result<()> {
        Ok(())
    }
}

impl Count<'_> {
    /// Counts the whole plan, and keeps only the sums.
    pub(crate) fn sums(&self) -> anyhow::Result<Sums> {
        let (plan, mut adder) = (self.plan, Adder::new(self.plan));
        self.fill(&mut adder, 0..plan.units(), Amount { units: plan.units(), cost: plan.total_cost() as f64 })?;
        Ok(adder.sums)
    }

    /// Counts `units`, which are what the sink lacks of `whole`.
    pub(super) fn fill(
        &self,
        sink: &mut impl Sink,
        units: impl Iterator<Item = u64> + Send,
        whole: Amount,
    ) -> anyhow::Result<()> {
        let Count { plan, engine, kernel, threads, in_time, .. } = *self;
        let count = |&unit: &u64, counter: &mut Counter, stop: &AtomicBool| {
            Counted::by(counter, plan, unit, plan.engine_for(unit, kernel, engine), stop)
        };
        let mut progress = Progress::start(sink.done().cost / whole.cost);
        Pool::new(kernel, threads)?.run(units.map(|unit| (unit, unit)), count, BATCH_INTERVAL, |batch| {
            sink.take(&batch)?;
            let done = sink.done();
            progress.advance((done.cost / whole.cost).min(1.0), done.units, whole.units);
            if done.units < whole.units {
                sink.check_signals()?;
                in_time()?;
            }
            anyhow::Ok(())
        })?;
        let done = sink.done().units;
        ensure!(done == whole.units, "{done} units are done, and the count has {}", whole.units);
        Ok(())
    }
}

/// The sink that keeps only the sums.
pub(super) struct Adder<'a> {
    plan: &'a Plan,
    pub sums: Sums,
    done: Amount,
}

impl Adder<'_> {
    pub(super) fn new(plan: &Plan) -> Adder<'_> {
        Adder { plan, sums: Sums::default(), done: Amount::default() }
    }
}

impl Sink for Adder<'_> {
    fn take(&mut self, batch: &[Counted]) -> anyhow::Result<()> {
        for counted in batch {
            self.sums.add(self.plan.part(counted.unit), counted.subtotal)?;
            self.done.units += 1;
            self.done.cost += self.plan.cost(counted.unit) as f64;
        }
        Ok(())
    }

    fn done(&self) -> Amount {
        self.done
    }
}
