//! A shard with no store: its units wait in memory, and go out as a partial audit file.

use std::time::SystemTime;

use anyhow::anyhow;
use nqueens_audit::{Header, Provenance, Span, UnitLine, Votes};
use nqueens_solver::{Plan, Sums};

use super::Count;
use crate::progress::Progress;
use crate::signals::Interrupt;
use crate::{audit, exit, output};

/// Prints the file. After a signal or a failure that is the units that are done, so that a batch job's time is not lost.
pub fn print(count: &Count, span: Span) -> anyhow::Result<()> {
    let Count { plan, kernel, machine, .. } = count;
    let interrupt = Interrupt::catch()?;
    let now = || Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string());
    let mut provenance = Provenance { started_at: now(), ..Provenance::new() };
    provenance.versions.insert(env!("CARGO_PKG_VERSION").to_owned());
    provenance.kernels.insert(kernel.to_string());

    let (units, cost) = (span.end - span.start, cost(plan, &span));
    let (mut votes, mut sums, mut cost_done) = (Votes::default(), Sums::default(), 0.0);
    let mut progress = Progress::start(0.0);
    let mut counted = count.units(span.units(), |batch| {
        for counted in batch {
            let (unit, solutions, engine) = (counted.unit, counted.subtotal, counted.engine.name().into());
            let line = UnitLine { unit, solutions, worker: machine.into(), engine, ..UnitLine::default() };
            sums.add(plan.part(unit), solutions)?;
            votes.insert(&line);
            line.add_to(&mut provenance);
            provenance.core_seconds += counted.elapsed.as_secs_f64();
            cost_done += plan.cost(unit) as f64;
        }
        let done = votes.units();
        progress.advance((cost_done / cost).min(1.0), done, units);
        match interrupt.signal().filter(|_| done < units) {
            Some(signal) => {
                let message =
                    anyhow!("interrupted: the file has {done} of {units} units; with --state a shard resumes");
                Err(exit::interrupted(signal, message))
            }
            None => Ok(()),
        }
    });
    drop(progress);

    let mut header = Header::new(format!("{:016x}", rand::random::<u64>()), plan.spec().clone(), plan.units());
    (header.units_done, header.total, header.shards) = (Some(votes.units()), sums.total, vec![span]);
    header.provenance = Some(Provenance { finished_at: now(), ..provenance });
    if votes.units() == plan.units() {
        match plan.answer(&sums) {
            Ok(answer) => header.succeed(&answer),
            // The file is what can tell which unit is wrong.
            Err(error) => {
                (header.state, header.error) = ("failed".to_owned(), error.to_string());
                counted = Err(error.into());
            }
        }
        header.warnings.iter().for_each(output::warn);
    }
    let printed = audit::print(&header, votes.lines());
    counted.and(printed)
}

/// For the progress bar. Units are shuffled, so the first of a long span stand for the rest.
fn cost(plan: &Plan, span: &Span) -> f64 {
    const MOST_PRICED: u64 = 100_000;
    let (units, priced) = (span.end - span.start, (span.end - span.start).min(MOST_PRICED));
    let cost: f64 = span.units().take(priced as usize).map(|unit| plan.cost(unit) as f64).sum();
    cost * units as f64 / priced.max(1) as f64
}
