//! Counting units on one thread.

use std::{fmt, sync::atomic::AtomicBool, time::Duration};

use crate::{
    Engine, Kernel, Plan, PlanOptions, Problem, SelfTestError, Sums, UnsupportedKernel,
    checkerboard::{
        Task, Workspace,
        pieces::{Batch, Chunks},
    },
    plan::Section,
    prefix,
    schemes::CHECKERBOARD_1,
    self_test,
    simd::{Backend, Portable},
    stop::Stopped,
};

/// Counts units with one kernel. Make one for each thread.
pub struct Counter {
    kernel: Kernel,
    backend: Backend,
    levels: prefix::Levels,
    space: Workspace,
}

/// Why a unit has no subtotal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CountError {
    /// The stop flag was set.
    #[error("the count was stopped")]
    Stopped,
    /// The number is not below [`Plan::units`].
    #[error("the plan has no such unit")]
    NoSuchUnit,
    /// The unit is not one of the engine's that was asked for.
    #[error("the {0} engine cannot count this unit")]
    Unable(Engine),
}

impl From<Stopped> for CountError {
    fn from(Stopped: Stopped) -> Self {
        Self::Stopped
    }
}

/// Counts a whole problem on this thread, with the best method and kernel.
///
/// It fails only if the result contradicts the OEIS.
pub fn count(problem: &Problem) -> Result<u128, crate::AnswerError> {
    let kernel = Kernel::best();
    let mut counter = Counter::with_backend(kernel, Backend::detect(kernel).unwrap_or(Backend::Portable(Portable)));
    let plan = Plan::new(problem, &PlanOptions::default()).expect("nothing is asked for");
    Ok(plan.answer(&counter.count_all(&plan))?.solutions)
}

impl Counter {
    /// A counter, if this CPU can run the kernel.
    pub fn new(kernel: Kernel) -> Result<Self, UnsupportedKernel> {
        Ok(Self::with_backend(kernel, Backend::detect(kernel).ok_or(UnsupportedKernel(kernel))?))
    }

    fn with_backend(kernel: Kernel, backend: Backend) -> Self {
        Self { kernel, backend, levels: prefix::Levels::default(), space: Workspace::default() }
    }

    /// The subtotal of one unit, its weight for symmetry included. Setting `stop` ends the count promptly.
    pub fn count(&mut self, plan: &Plan, unit: u64, stop: &AtomicBool) -> Result<u128, CountError> {
        self.count_with(plan, unit, plan.engine_for(unit, self.kernel, None), stop)
    }

    fn count_all(&mut self, plan: &Plan) -> Sums {
        let mut sums = Sums::default();
        for unit in 0..plan.units() {
            let subtotal = self.count(plan, unit, &AtomicBool::new(false)).expect("nothing stops the count");
            sums.add(plan.part(unit), subtotal).expect("N! fits the sums");
        }
        sums
    }

    fn backend_for(&self, engine: Engine) -> Backend {
        match (engine, self.backend) {
            (Engine::Plain, _) => Backend::Plain,
            (_, Backend::Plain) => Backend::Portable(Portable),
            (_, backend) => backend,
        }
    }
}

/// For the other crates of the workspace.
#[doc(hidden)]
impl Counter {
    /// As [`Self::count`], with one of [`Plan::engines`]. The `plain` kernel runs the tuned engines as `portable`.
    pub fn count_with(
        &mut self,
        plan: &Plan,
        unit: u64,
        engine: Engine,
        stop: &AtomicBool,
    ) -> Result<u128, CountError> {
        let (section, index) = locate(plan, unit, engine)?;
        let backend = self.backend_for(engine);
        Ok(match section {
            Section::Prefixes(tree) => prefix::count(backend, &mut self.levels, tree, index, stop)?,
            Section::Tiles(tiling) => Task { tiling, index, backend, engine, stop }.count(&mut self.space)?,
        })
    }

    /// Estimates how long [`Self::count_with`] takes on this unit, by timing as much of it as fits in about `effort`.
    ///
    /// The estimate is noisy, so average it over many units. It can run a little high for a unit that is timed in part.
    pub fn time_with(
        &mut self,
        plan: &Plan,
        unit: u64,
        engine: Engine,
        effort: Duration,
        stop: &AtomicBool,
    ) -> Result<Duration, CountError> {
        let (section, index) = locate(plan, unit, engine)?;
        let backend = self.backend_for(engine);
        let rate = plan.rate(unit, engine, self.kernel).expect("the engine can count the unit");
        let mut micros = plan.cost(unit) as f64 * f64::from(rate);
        if let (Engine::Plain, Section::Tiles(tiling)) = (engine, section) {
            // Its searches hardly shrink with a tile's columns, so the cost is no guide. A sliver of the tile is.
            let task = Task { tiling, index, backend, engine, stop };
            micros = task.time(&mut self.space, 100_000)?.as_micros() as f64;
        }
        let most = if engine == Engine::Plain { 1e6 } else { 1e4 };
        let one_in = (micros / effort.as_micros().max(1) as f64).clamp(1.0, most) as u64;
        Ok(match section {
            Section::Prefixes(tree) => prefix::time(backend, &mut self.levels, tree, index, one_in, stop)?,
            Section::Tiles(tiling) => Task { tiling, index, backend, engine, stop }.time(&mut self.space, one_in)?,
        })
    }

    /// All solutions of a board by one search, with no symmetry and no check: for boards that are slower to plan.
    pub fn count_unplanned(&mut self, problem: &Problem, stop: &AtomicBool) -> Result<u128, CountError> {
        Ok(prefix::count_board(self.backend, &mut self.levels, &problem.position(), stop)?)
    }

    /// A batch's share of its chunk, by the join.
    pub fn count_batch(&self, chunks: &Chunks, batch: &Batch, stop: &AtomicBool) -> Result<u128, CountError> {
        Ok(chunks.sum(batch, self.backend, stop)?)
    }

    /// As [`Self::time_with`], for [`Self::count_batch`].
    pub fn time_batch(
        &self,
        chunks: &Chunks,
        batch: &Batch,
        effort: Duration,
        stop: &AtomicBool,
    ) -> Result<Duration, CountError> {
        let one_in = batch.cost * u64::from(Self::batch_rate(self.kernel)) / effort.as_micros().max(1) as u64;
        Ok(chunks.time(batch, self.backend, one_in, stop)?)
    }

    /// About how many microseconds each one of a batch's cost takes.
    pub fn batch_rate(kernel: Kernel) -> u32 {
        let engine = if kernel == Kernel::Plain { Engine::Plain } else { Engine::Join };
        CHECKERBOARD_1.rate(engine, kernel).expect("both count that scheme")
    }

    /// Counts a few small boards in every scheme, and some cells of the biggest boards, with each tuned engine.
    pub fn self_test(&mut self) -> Result<(), SelfTestError> {
        self_test::run(self.kernel, self.backend_for(Engine::Cores), |plan, engine| {
            let count = |unit| self.count_with(plan, unit, engine, &AtomicBool::new(false));
            (0..plan.units()).map(count).sum::<Result<_, _>>().expect("nothing stops the count")
        })
    }
}

/// The unit's section and its place there, if the engine can count it.
fn locate(plan: &Plan, unit: u64, engine: Engine) -> Result<(&Section, u64), CountError> {
    let (_, section, index) = plan.locate(unit).ok_or(CountError::NoSuchUnit)?;
    if plan.engines(unit).contains(&engine) { Ok((section, index)) } else { Err(CountError::Unable(engine)) }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Counter").field(&self.kernel).finish()
    }
}
