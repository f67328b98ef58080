//! Work for one solver thread, which can be priced, timed in part, or counted.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nqueens_solver::pieces::{Batch, Chunks};
use nqueens_solver::{CountError, Counter, Engine, Kernel, Plan};

pub(crate) enum Task<'a> {
    Unit {
        plan: Plan,
        unit: u64,
        engine: Engine,
    },
    Batch(&'a Chunks, Batch),
    /// That of a chunk with no sets of rows.
    Nothing,
}

impl Task<'_> {
    pub(crate) fn engine(&self) -> Engine {
        match self {
            Task::Unit { engine, .. } => *engine,
            Task::Batch(..) | Task::Nothing => Engine::Join,
        }
    }

    /// On the scale of [`Plan::cost`], and at least 1.
    pub(crate) fn cost(&self) -> u64 {
        match self {
            Task::Unit { plan, unit, .. } => plan.cost(*unit),
            Task::Batch(_, batch) => batch.cost,
            Task::Nothing => 1,
        }
    }

    /// Seconds for each one of its cost, on an ordinary server.
    pub(crate) fn usual_rate(&self, kernel: Kernel) -> f64 {
        1e-6 * f64::from(match self {
            Task::Unit { plan, unit, engine } => plan.rate(*unit, *engine, kernel).expect("its engine can count it"),
            Task::Batch(..) | Task::Nothing => Counter::batch_rate(kernel),
        })
    }

    /// Estimates the time of [`Self::count`] within about `effort`.
    pub(crate) fn time(
        &self,
        counter: &mut Counter,
        effort: Duration,
        stop: &AtomicBool,
    ) -> Result<Duration, CountError> {
        match self {
            Task::Unit { plan, unit, engine } => counter.time_with(plan, *unit, *engine, effort, stop),
            Task::Batch(chunks, batch) => counter.time_batch(chunks, batch, effort, stop),
            Task::Nothing => Ok(Duration::ZERO),
        }
    }

    pub(crate) fn count(&self, counter: &mut Counter, stop: &AtomicBool) -> Result<u128, CountError> {
        match self {
            Task::Unit { plan, unit, engine } => counter.count_with(plan, *unit, *engine, stop),
            Task::Batch(chunks, batch) => counter.count_batch(chunks, batch, stop),
            Task::Nothing => Ok(0),
        }
    }
}
