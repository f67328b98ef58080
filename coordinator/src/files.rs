//! Between the API's messages and audit files: what `export` and `import` do, but for the calls themselves.

use anyhow::{Context, ensure};
use nqueens_audit::{Header, Provenance, Span, UnitLine, Votes, Work};
use nqueens_proto::v1::{self, ExportJobResponse, ImportUnitsRequest, Job, JobState, UnitResult};
use nqueens_solver::{Plan, PlanSpec};
use nqueens_trust::{Code, Notice};

/// With the longest names that a coordinator takes, so many units fit its 4 MiB.
const BATCH_UNITS: usize = 2048;

/// One export of a job. The header tells of all the units, so they wait here.
#[derive(Default)]
pub struct Export {
    job: Option<(Job, String)>,
    imported: Option<Work>,
    votes: Votes,
}

impl Export {
    pub fn add(&mut self, ExportJobResponse { job, plan, units, imported }: ExportJobResponse) -> anyhow::Result<()> {
        self.imported = self.imported.take().or(imported.map(work_of));
        self.job = self.job.take().or(job.zip(Some(plan)));
        units.into_iter().try_for_each(|unit| unit_line(unit).map(|line| self.votes.insert(&line)))
    }

    pub fn finish(self) -> anyhow::Result<(Header, Votes)> {
        let (job, plan) = self.job.context("the export does not start with the job")?;
        let (found, promised) = (self.votes.units(), job.units_done);
        ensure!(found == promised, "the export is incomplete: it has {found} of {promised} finished units");
        Ok((header(job, &plan, self.imported, &self.votes)?, self.votes))
    }
}

fn header(job: Job, plan: &str, imported: Option<Work>, votes: &Votes) -> anyhow::Result<Header> {
    let plan: PlanSpec = serde_json::from_str(plan).context("this release cannot read the job's plan")?;
    let mut header = Header::new(job.id.clone(), plan, job.units_total);
    let is_shard = !job.unit_ranges.is_empty();
    if !(is_shard && job.state() == JobState::Succeeded) {
        header.state = job.state().as_str_name().trim_start_matches("JOB_STATE_").to_lowercase();
    }
    // The state says that a part is one, and its notice would be untrue of a merge.
    let notices = job.notices.into_iter().map(|notice| Notice::new(Code(notice.code.into()), notice.message));
    notices.filter(|notice| notice.code != Code::PARTIAL).for_each(|notice| header.add_notice(notice));
    if is_shard {
        header.units = Plan::from_spec(&header.plan).context("cannot rebuild the job's plan")?.units();
        let shard = if job.unit_ranges.len() == 1 { job.shard } else { String::new() };
        let spans =
            job.unit_ranges.iter().map(|range| Span { start: range.start, end: range.end, shard: shard.clone() });
        header.shards = spans.collect();
    }
    header.solutions = Some(job.solutions).filter(|solutions| !solutions.is_empty());
    (header.label, header.error, header.barred_machines) = (job.label, job.error, job.barred_machines);

    let core_seconds = job.times.map_or(0.0, |times| times.core_seconds - times.imported_seconds);
    let mut work = Work { core_seconds, ..Work::default() };
    for machine in job.machines {
        work.kernels.extend(machine.kernels);
        work.versions.extend(machine.versions);
        work.builds.extend(machine.builds);
        work.cpus.extend(machine.cpus);
    }
    if let Some(imported) = imported {
        work = work.of_run(&job.id);
        work.add(&imported, 1.0);
    }
    let mut provenance = Provenance { work, ..Provenance::new() };
    [provenance.started_at, provenance.finished_at] =
        [job.started_at, job.finished_at].map(|time| Some(time).filter(|time| !time.is_empty()));
    provenance.rechecks.percent_wanted = job.rechecks.map(|rechecks| rechecks.percent_wanted);
    let total = job.partial_solutions.parse().context("the export has a total that is not a count")?;
    header.account_for(votes, total, provenance);
    Ok(header)
}

pub(crate) fn work_of(v1::Work { versions, builds, cpus, kernels, core_seconds, runs }: v1::Work) -> Work {
    let [versions, builds, cpus, kernels] = [versions, builds, cpus, kernels].map(|names| names.into_iter().collect());
    // A store has no way to write a number that is not finite.
    let sound = |seconds: f64| if (0.0..1e18).contains(&seconds) { seconds } else { 0.0 };
    let runs = runs.into_iter().map(|(job, seconds)| (job, sound(seconds))).collect();
    Work { versions, builds, cpus, kernels, core_seconds: sound(core_seconds), runs }
}

pub(crate) fn work_message(Work { versions, builds, cpus, kernels, core_seconds, runs }: Work) -> v1::Work {
    let [versions, builds, cpus, kernels] = [versions, builds, cpus, kernels].map(Vec::from_iter);
    v1::Work { versions, builds, cpus, kernels, core_seconds, runs: runs.into_iter().collect() }
}

fn unit_line(unit: UnitResult) -> anyhow::Result<UnitLine<'static>> {
    Ok(UnitLine {
        unit: unit.unit,
        solutions: unit.solutions.parse().context("the export has a subtotal that is not a count")?,
        worker: unit.worker.into(),
        machine: unit.machine.into(),
        engine: unit.engine.into(),
        confirmed_by: unit.confirmed_by.into(),
        confirmed_by_machine: unit.confirmed_by_machine.into(),
        confirmed_by_engine: unit.confirmed_by_engine.into(),
        disputed: unit.disputed,
    })
}

/// The requests that give a job all of a merged file. There is at least one.
pub fn import_requests(id: String, header: &Header, votes: &Votes) -> impl Iterator<Item = ImportUnitsRequest> {
    let plan = serde_json::to_string(&header.plan).expect("a plan's spec is plain data");
    let started_at = header.provenance.as_ref().and_then(|provenance| provenance.started_at.clone());
    let cut_short = header.notices().iter().any(|notice| notice.code == Code::CUT_SHORT);
    let work = header.provenance.as_ref().map(|provenance| work_message(provenance.work.clone()));
    let (started_at, units_in_file) = (started_at.unwrap_or_default(), votes.units());
    let request = ImportUnitsRequest { id, plan, units: Vec::new(), started_at, cut_short, work, units_in_file };
    let mut lines = votes.lines();
    (0..votes.units().div_ceil(BATCH_UNITS as u64).max(1)).map(move |_| ImportUnitsRequest {
        units: lines.by_ref().take(BATCH_UNITS).map(unit_result).collect(),
        ..request.clone()
    })
}

fn unit_result(line: UnitLine) -> UnitResult {
    UnitResult {
        unit: line.unit,
        solutions: line.solutions.to_string(),
        worker: line.worker.into(),
        machine: line.machine.into(),
        engine: line.engine.into(),
        confirmed_by: line.confirmed_by.into(),
        confirmed_by_machine: line.confirmed_by_machine.into(),
        confirmed_by_engine: line.confirmed_by_engine.into(),
        disputed: line.disputed,
    }
}
