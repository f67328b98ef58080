//! Between the messages of an export and the lines of an audit file.

use std::mem;
use std::path::Path;

use anyhow::{Context, ensure};
use nqueens_audit::{Header, Provenance, Span, UnitLine};
use nqueens_coordinator::StoreReader;
use nqueens_proto::PARTIAL_WARNING;
use nqueens_proto::v1::{ExportJobResponse, Job, JobState, UnitResult};
use nqueens_solver::PlanSpec;

use super::Writer;
use crate::client::display;

/// Takes a job's export twice: first to learn who counted it, which the header says, and then to print it.
pub struct Export {
    provenance: Provenance,
    writer: Option<Writer>,
    units_promised: u64,
    units_written: u64,
}

impl Export {
    pub fn new() -> Export {
        Export { provenance: Provenance::new(), writer: None, units_promised: 0, units_written: 0 }
    }

    pub fn survey(&mut self, message: ExportJobResponse) -> anyhow::Result<()> {
        message.units.into_iter().try_for_each(|unit| unit_line(unit).map(|line| line.add_to(&mut self.provenance)))
    }

    pub fn print(&mut self, message: ExportJobResponse) -> anyhow::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                let job = message.job.context("the export does not start with the job")?;
                self.units_promised = job.units_done;
                self.writer.insert(Writer::start(&header(job, &message.plan, mem::take(&mut self.provenance))?)?)
            }
        };
        self.units_written += message.units.len() as u64;
        message.units.into_iter().try_for_each(|unit| writer.unit(&unit_line(unit)?))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Export { writer, units_promised: promised, units_written: written, .. } = self;
        writer.context("the export is empty")?.finish()?;
        ensure!(written == promised, "the audit file is incomplete: it has {written} of {promised} finished units");
        Ok(())
    }
}

/// Prints the audit file of a stored job.
pub fn from_store(folder: &Path, id: &str) -> anyhow::Result<()> {
    let mut export = Export::new();
    StoreReader::open(folder)?.export(id)?.try_for_each(|message| export.survey(message?))?;
    StoreReader::open(folder)?.export(id)?.try_for_each(|message| export.print(message?))?;
    export.finish()
}

fn header(job: Job, plan: &str, mut provenance: Provenance) -> anyhow::Result<Header> {
    let plan: PlanSpec = serde_json::from_str(plan).context("this release cannot read the job's plan")?;
    let mut header = Header::new(job.id.clone(), plan, job.units_total);
    let is_shard = !job.unit_ranges.is_empty() && job.solutions.is_empty();
    if !(is_shard && job.state() == JobState::Succeeded) {
        header.state = display::state(&job);
    }
    // The state says that a part is one, and its warning would be untrue of a merge.
    header.warnings = job.warnings.into_iter().filter(|warning| !warning.starts_with(PARTIAL_WARNING)).collect();
    if is_shard {
        header.units = nqueens_solver::Plan::from_spec(&header.plan).context("cannot rebuild the job's plan")?.units();
        let shard = if job.unit_ranges.len() == 1 { job.shard } else { String::new() };
        let spans =
            job.unit_ranges.iter().map(|range| Span { start: range.start, end: range.end, shard: shard.clone() });
        header.shards = spans.collect();
    }
    header.units_done = Some(job.units_done);
    header.total = job.partial_solutions.parse().context("the export has a total that is not a count")?;
    header.solutions = Some(job.solutions).filter(|solutions| !solutions.is_empty());
    (header.label, header.error, header.barred_machines) = (job.label, job.error, job.barred_machines);

    for machine in job.machines {
        provenance.kernels.extend(machine.kernels);
        provenance.versions.extend(machine.versions);
    }
    [provenance.started_at, provenance.finished_at] =
        [job.submitted_at, job.finished_at].map(|time| Some(time).filter(|time| !time.is_empty()));
    provenance.core_seconds = job.times.map_or(0.0, |times| times.core_seconds);
    provenance.rechecks.percent_wanted = job.rechecks.map(|rechecks| rechecks.percent_wanted);
    header.provenance = Some(provenance);
    Ok(header)
}

fn unit_line(unit: UnitResult) -> anyhow::Result<UnitLine<'static>> {
    let unless = |machine: String, worker: &str| if machine == worker { "".into() } else { machine.into() };
    Ok(UnitLine {
        unit: unit.unit,
        solutions: unit.solutions.parse().context("the export has a subtotal that is not a count")?,
        machine: unless(unit.machine, &unit.worker),
        worker: unit.worker.into(),
        engine: unit.engine.into(),
        confirmed_by_machine: unless(unit.confirmed_by_machine, &unit.confirmed_by),
        confirmed_by: unit.confirmed_by.into(),
        confirmed_by_engine: unit.confirmed_by_engine.into(),
        disputed: unit.disputed,
    })
}

pub fn unit_result(line: UnitLine) -> UnitResult {
    // Every local count has this name, and to a coordinator one name is one worker.
    let name = |worker: &str, machine: &str| {
        if worker == "local" && !machine.is_empty() { machine } else { worker }.to_owned()
    };
    UnitResult {
        unit: line.unit,
        solutions: line.solutions.to_string(),
        worker: name(&line.worker, &line.machine),
        machine: line.machine.into(),
        engine: line.engine.into(),
        confirmed_by: name(&line.confirmed_by, &line.confirmed_by_machine),
        confirmed_by_machine: line.confirmed_by_machine.into(),
        confirmed_by_engine: line.confirmed_by_engine.into(),
        disputed: line.disputed,
    }
}
