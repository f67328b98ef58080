//! A count that keeps its finished units in a store, and resumes from it.

use std::path::Path;

use anyhow::{anyhow, ensure};
use nqueens_coordinator::LocalJob;

use super::Count;
use crate::progress::Progress;
use crate::signals::Interrupt;
use crate::{exit, output};

pub fn finish(count: &Count, folder: &Path) -> anyhow::Result<LocalJob> {
    let (plan, interrupt) = (count.plan, Interrupt::catch()?);
    let mut job = LocalJob::open(folder, plan)?;
    let units = plan.units();
    if job.units_done() > 0 {
        output::note(format_args!("resuming job {}: {} of {units} units are done", job.id(), job.units_done()));
    }
    let total_cost = plan.total_cost() as f64;
    let mut progress = Progress::start(job.cost_done() as f64 / total_cost);
    count.units(job.remaining(), |batch| {
        for counted in batch {
            job.record(counted.unit, counted.subtotal, counted.elapsed);
        }
        job.commit()?;
        let done = job.units_done();
        progress.advance(job.cost_done() as f64 / total_cost, done, units);
        match interrupt.signal() {
            Some(signal) if done < units => Err(exit::interrupted(
                signal,
                anyhow!("interrupted with {done} of {units} units stored; run the same command to resume"),
            )),
            _ => Ok(()),
        }
    })?;
    ensure!(job.units_done() == units, "{} units are stored, and the plan has {units}", job.units_done());
    Ok(job)
}
