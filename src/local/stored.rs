//! A count that keeps its finished units in a store, and resumes from it.

use std::path::Path;

use anyhow::anyhow;
use nqueens_audit::{Span, checked_answer};
use nqueens_coordinator::{LocalJob, LocalOptions, LocalStore, StoreError};
use nqueens_lib::Counted;
use nqueens_solver::{Plan, PlanOptions, Problem, SCHEMES};

use super::count::{Amount, Count, Sink};
use crate::args::{EngineArgs, check_engine};
use crate::signals::Interrupt;
use crate::{audit, exit, output};

/// A store that was searched for a plan, and stays open to count it.
pub(crate) struct Searched {
    store: LocalStore,
    /// The options to store the plan under.
    asked: PlanOptions,
}

/// The stored plan for what is asked, or else a fresh one.
///
/// The engine may change between runs, so it is no part of the stored options. If it cannot count the plan that they find,
/// it has a job of its own, under the name of a method or a scheme.
pub(crate) fn plan(
    folder: &Path,
    problem: &Problem,
    engine: &EngineArgs,
    asked: PlanOptions,
) -> anyhow::Result<(Plan, Searched)> {
    // Options that make no plan must make no store either.
    let fresh = engine.plan(problem, asked.clone())?;
    let store = LocalStore::open(folder)?;
    let is_countable = |plan: &Plan| check_engine(engine.engine(), plan).is_ok();
    let Some(stored) = store.plan(problem, &asked)? else { return Ok((fresh, Searched { store, asked })) };
    if is_countable(&stored) {
        return Ok((stored, Searched { store, asked }));
    }
    let scheme = stored.spec().scheme();
    output::warn(format_args!("this engine cannot carry on with the stored count, of {scheme}, so it has its own"));
    let naming = |method, scheme: Option<&str>| {
        let mut options = asked.clone();
        (options.method, options.scheme) = (asked.method.or(method), scheme.map(str::to_owned));
        options
    };
    let by_scheme = SCHEMES.iter().map(|&scheme| naming(None, Some(scheme)));
    for asked in by_scheme.chain([naming(Some(fresh.method()), None)]) {
        if let Some(own) = store.plan(problem, &asked)?.filter(is_countable) {
            return Ok((own, Searched { store, asked }));
        }
    }
    let asked = naming(None, Some(fresh.spec().scheme()));
    Ok((fresh, Searched { store, asked }))
}

/// Counts what is left of the whole plan. A plan from a file needs no search.
pub(crate) fn finish(count: &Count, folder: &Path, searched: Option<Searched>) -> anyhow::Result<LocalJob> {
    let (store, asked) = searched.map(|Searched { store, asked }| (store, asked)).unzip();
    let mut options = LocalOptions::default();
    options.asked = asked;
    run(count, || store.map_or_else(|| LocalStore::open(folder), Ok), options)
}

/// Counts what is left of a shard that has some units, and prints its audit file.
pub(crate) fn print_shard(count: &Count, folder: &Path, span: Span) -> anyhow::Result<()> {
    let mut options = LocalOptions::default();
    (options.unit_ranges, options.shard) = (vec![span.units()], span.shard);
    let job = run(count, || LocalStore::open(folder), options)?;
    audit::from_store(folder, &job.id())?;
    if job.units_total() == count.plan.units() {
        checked_answer(count.plan, &job.sums())?;
    }
    Ok(())
}

fn run(
    count: &Count,
    open: impl FnOnce() -> Result<LocalStore, StoreError>,
    mut options: LocalOptions,
) -> anyhow::Result<LocalJob> {
    // First, since a large store takes a while to open.
    let interrupt = Interrupt::catch()?;
    (options.machine, options.kernel) = (count.machine.clone(), Some(count.kernel));
    (options.build, options.cpu) = (crate::BUILD.to_owned(), nqueens_lib::cpu_model());
    options.threads = count.threads.get();
    let job = open()?.into_job(count.plan, &options)?;
    let (done, units) = (job.units_done(), job.units_total());
    if done > 0 {
        output::note(format_args!("resuming job {}: {done} of {units} units are done", job.id()));
    }
    let (remaining, whole) = (job.remaining(), Amount { units, cost: job.cost_total() as f64 });
    let mut stored = Stored { job, interrupt };
    count.fill(&mut stored, remaining, whole)?;
    Ok(stored.job)
}

struct Stored {
    job: LocalJob,
    interrupt: Interrupt,
}

impl Sink for Stored {
    fn take(&mut self, batch: &[Counted]) -> anyhow::Result<()> {
        for counted in batch {
            self.job.record(counted.unit, counted.subtotal, counted.cpu_time, counted.engine);
        }
        Ok(self.job.commit()?)
    }

    fn done(&self) -> Amount {
        Amount { units: self.job.units_done(), cost: self.job.cost_done() as f64 }
    }

    fn check_signals(&self) -> anyhow::Result<()> {
        let Some(signal) = self.interrupt.signal() else { return Ok(()) };
        let (done, units) = (self.job.units_done(), self.job.units_total());
        let message = anyhow!("interrupted with {done} of {units} units stored; run the same command to resume");
        Err(exit::interrupted(signal, message))
    }
}
