//! A shard with no store: its units go out as a partial audit file, as they finish.

use std::time::SystemTime;

use anyhow::anyhow;
use nqueens_audit::{Header, Provenance, Span, UnitLine, Votes};
use nqueens_lib::Counted;
use nqueens_solver::{Plan, Sums};

use super::Count;
use crate::audit::GrowingFile;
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
    let mut header = Header::new(format!("{:016x}", rand::random::<u64>()), plan.spec().clone(), plan.units());
    header.shards = vec![span.clone()];
    let mut opening = header.clone();
    (opening.state, opening.provenance) = (Header::COUNTING.to_owned(), Some(provenance.clone()));
    let mut file = GrowingFile::start(&opening, count.threads)?;
    let mut progress = Progress::start(0.0);
    let mut counted = count.units(span.units(), |batch| {
        let line = |counted: &Counted| UnitLine {
            unit: counted.unit,
            solutions: counted.subtotal,
            worker: machine.into(),
            machine: machine.into(),
            engine: counted.engine.name().into(),
            ..UnitLine::default()
        };
        for counted in &batch {
            sums.add(plan.part(counted.unit), counted.subtotal)?;
            votes.insert(&line(counted));
            provenance.core_seconds += counted.cpu_time.as_secs_f64();
            cost_done += plan.cost(counted.unit) as f64;
        }
        file.add(batch.iter().map(line))?;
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

    if votes.units() == plan.units() {
        match plan.answer(&sums) {
            Ok(answer) => header.succeed(&answer),
            // The file is what can tell which unit is wrong.
            Err(error) => {
                (header.state, header.error) = (Header::FAILED.to_owned(), error.to_string());
                counted = Err(error.into());
            }
        }
        header.notices().iter().for_each(output::warn);
    }
    header.account_for(&votes, sums.total, Provenance { finished_at: now(), ..provenance });
    let printed = if file.is_untouched() { audit::print(&header, &votes) } else { file.finish(&header) };
    counted.and(printed)
}

/// For the progress bar. Units are shuffled, so the first of a long span stand for the rest.
fn cost(plan: &Plan, span: &Span) -> f64 {
    const MOST_PRICED: u64 = 100_000;
    let (units, priced) = (span.end - span.start, (span.end - span.start).min(MOST_PRICED));
    let cost: f64 = span.units().take(priced as usize).map(|unit| plan.cost(unit) as f64).sum();
    cost * units as f64 / priced.max(1) as f64
}
