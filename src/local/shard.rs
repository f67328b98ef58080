//! A shard with no store: its units go out as a partial audit file, as they finish.

use std::time::SystemTime;

use anyhow::anyhow;
use nqueens_audit::{Header, Provenance, Span, UnitLine, Votes, Work, checked_answer};
use nqueens_lib::{Counted, cpu_model};

use super::count::{Adder, Amount, Count, Sink};
use crate::audit::GrowingFile;
use crate::signals::Interrupt;
use crate::{audit, exit, output, sampling};

struct Shard<'a> {
    machine: &'a str,
    units: u64,
    adder: Adder<'a>,
    votes: Votes,
    core_seconds: f64,
    file: GrowingFile,
    interrupt: Interrupt,
}

impl Sink for Shard<'_> {
    fn take(&mut self, batch: &[Counted]) -> anyhow::Result<()> {
        let line = |counted: &Counted| UnitLine {
            unit: counted.unit,
            solutions: counted.subtotal,
            worker: self.machine.into(),
            machine: self.machine.into(),
            engine: counted.engine.name().into(),
            ..UnitLine::default()
        };
        self.adder.take(batch)?;
        for counted in batch {
            self.votes.insert(&line(counted));
            self.core_seconds += counted.cpu_time.as_secs_f64();
        }
        self.file.add(batch.iter().map(line))
    }

    fn done(&self) -> Amount {
        self.adder.done()
    }

    fn check_signals(&self) -> anyhow::Result<()> {
        let Some(signal) = self.interrupt.signal() else { return Ok(()) };
        let (done, units) = (self.votes.units(), self.units);
        let message = anyhow!("interrupted: the file has {done} of {units} units; with --state a shard resumes");
        Err(exit::interrupted(signal, message))
    }
}

/// Prints the file. After a signal or a failure that is the units that are done, so that a batch job's time is not lost.
pub(crate) fn print(count: &Count, span: Span) -> anyhow::Result<()> {
    let Count { plan, kernel, machine, .. } = count;
    let interrupt = Interrupt::catch()?;
    let now = || Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string());
    let [versions, builds, cpus, kernels] =
        [env!("CARGO_PKG_VERSION"), crate::BUILD, &cpu_model(), &kernel.to_string()]
            .map(|name| [name.to_owned()].into());
    let work = Work { versions, builds, cpus, kernels, ..Work::default() };
    let mut provenance = Provenance { started_at: now(), work, ..Provenance::new() };

    let mut header = Header::new(format!("{:016x}", rand::random::<u64>()), plan.spec().clone(), plan.units());
    header.shards = vec![span.clone()];
    let mut opening = header.clone();
    (opening.state, opening.provenance) = (Header::COUNTING.to_owned(), Some(provenance.clone()));
    let file = GrowingFile::start(&opening, count.threads.get())?;

    let whole = Amount { units: span.end - span.start, cost: sampling::cost_of(plan, span.units()) };
    let (adder, votes) = (Adder::new(plan), Votes::default());
    let mut shard = Shard { machine, units: whole.units, adder, votes, core_seconds: 0.0, file, interrupt };
    let mut counted = count.fill(&mut shard, span.units(), whole);
    let Shard { adder: Adder { sums, .. }, votes, core_seconds, file, .. } = shard;

    if votes.units() == plan.units() {
        match checked_answer(plan, &sums) {
            Ok((answer, _)) => header.succeed(&answer),
            // The file is what can tell which unit is wrong.
            Err(error) => {
                (header.state, header.error) = (Header::FAILED.to_owned(), error.to_string());
                counted = Err(error);
            }
        }
        header.notices().iter().for_each(output::warn);
    }
    (provenance.work.core_seconds, provenance.finished_at) = (core_seconds, now());
    header.account_for(&votes, sums.total, provenance);
    let printed = if file.is_untouched() { audit::print(&header, &votes) } else { file.finish(&header) };
    counted.and(printed)
}
