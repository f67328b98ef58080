//! The scheduler's snapshots and refusals, as messages and statuses.

use std::time::{Duration, UNIX_EPOCH};

use nqueens_proto::{v1, work::JobId};
use nqueens_solver::Square;
use tonic::{Response, Status};

use crate::{
    driver::Stopping,
    records::{State, Verdict},
    scheduler::{JobError, JobView, Refusal, WorkerView},
};

pub(super) type Answer<T> = Result<Response<T>, Status>;

impl From<Stopping> for Status {
    fn from(_: Stopping) -> Self {
        Self::unavailable("the coordinator is stopping")
    }
}

impl From<JobError> for Status {
    fn from(error: JobError) -> Self {
        match error {
            JobError::NotFound(_) => Self::not_found(error.to_string()),
            JobError::WrongState { .. } => Self::failed_precondition(error.to_string()),
            JobError::TooMany => Self::resource_exhausted(error.to_string()),
            JobError::RequestIdTaken(..) | JobError::Invalid(_) => Self::invalid_argument(error.to_string()),
            JobError::Damaged(_) => Self::data_loss(error.to_string()),
        }
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Barred { .. } => Self::failed_precondition(refusal.to_string()),
            Refusal::Expired => Self::unavailable(refusal.to_string()),
        }
    }
}

pub(super) fn job_id(text: &str) -> Result<JobId, Status> {
    if text.is_empty() {
        return Err(Status::invalid_argument("the job's id is missing"));
    }
    let shown = || text.chars().take(40).collect::<String>();
    text.parse().map_err(|rule| Status::not_found(format!("there is no job {:?}: {rule}", shown())))
}

pub(crate) fn timestamp(since_1970: Duration) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + since_1970).to_string()
}

pub(crate) fn state(state: &State) -> v1::JobState {
    match state {
        State::Running => v1::JobState::Running,
        State::Paused => v1::JobState::Paused,
        State::Succeeded { .. } | State::ShardCounted => v1::JobState::Succeeded,
        State::Halted { .. } | State::Failed { .. } => v1::JobState::Failed,
        State::Cancelled => v1::JobState::Cancelled,
    }
}

pub(crate) fn job(view: &JobView) -> v1::Job {
    let (record, activity) = (&view.record, view.activity.unwrap_or_default());
    let (problem, tally, times, has_ended) =
        (record.plan.spec.problem(), record.tally, record.times, record.state.has_ended());
    let names = |squares: Vec<Square>| squares.iter().map(|square| square.name(problem.n())).collect();
    let ranges = record.scope.iter().filter(|_| !record.is_whole());
    let machines = view.machines.iter().cloned().map(|work| v1::MachineWork {
        machine: work.machine,
        units: work.units,
        share_percent: work.share_percent,
        rechecks: work.rechecks,
        core_seconds: work.core_seconds,
        units_per_second: work.units_per_second,
        kernels: work.kernels.into_iter().collect(),
        versions: work.versions.into_iter().collect(),
        builds: work.builds.into_iter().collect(),
        cpus: work.cpus.into_iter().collect(),
    });
    let (imported_units, imported_seconds) =
        record.imports.as_ref().map_or((0, 0.0), |it| (it.units, it.work.core_seconds));
    let notices = view.notices();
    let mut job = v1::Job {
        id: record.id().to_string(),
        n: problem.n(),
        method: v1::Method::from(record.plan.method).into(),
        state: state(&record.state).into(),
        units_done: tally.units,
        units_total: record.units_total,
        partial_solutions: tally.sums.total.to_string(),
        warnings: notices.iter().map(|notice| notice.message.clone()).collect(),
        notices: notices.into_iter().map(|it| v1::Notice { code: it.code.0.into(), message: it.message }).collect(),
        queens: names(problem.queens()),
        blocked: names(problem.blocked()),
        distinct: problem.is_distinct(),
        scheme: record.plan.spec.scheme().to_owned(),
        prefix_depth: record.plan.prefix_depth.unwrap_or(0),
        priority: record.priority,
        request_id: record.request_id.clone(),
        submitted_at: timestamp(record.submitted_at),
        started_at: record.started_at().map(timestamp).unwrap_or_default(),
        finished_at: record.finished_at.map(timestamp).unwrap_or_default(),
        percent: view.percent(),
        units_per_second: if has_ended && times.wall > 0.0 {
            tally.units.saturating_sub(imported_units) as f64 / times.wall
        } else {
            activity.units_per_second
        },
        eta_seconds: activity.eta_seconds,
        workers: if has_ended { record.crew.workers } else { activity.workers },
        threads: if has_ended { record.crew.threads } else { 0 },
        units_leased: activity.units_leased,
        estimate: view.estimate().map(|estimate| v1::Estimate {
            solutions: estimate.solutions.to_string(),
            low: estimate.low.to_string(),
            high: estimate.high.to_string(),
        }),
        rechecks: Some(v1::Rechecks {
            percent_wanted: record.recheck_percent,
            units_confirmed: tally.confirmed,
            units_unconfirmed: tally.unconfirmed,
            disagreements: record.disagreements,
            units_wanted: tally.confirmed + tally.unconfirmed,
            units_confirmed_on_same_machine: tally.confirmed_on_same_machine,
            units_cross_checked: tally.cross_checked,
            units_confirmed_on_unknown_machine: tally.confirmed_on_unknown_machine,
            percent_by_other_engine: if record.plan.engines.len() > 1 { record.percent_drawn() } else { 0.0 },
            required: record.requires_rechecks,
        }),
        times: Some(v1::Times {
            wall_seconds: times.wall,
            wait_seconds: times.wait,
            reopened_seconds: times.reopened,
            core_seconds: times.core() + imported_seconds,
            imported_seconds,
            duplicate_seconds: times.duplicate,
            recheck_seconds: times.recheck,
            idle_seconds: if has_ended { (times.offered - times.core()).max(0.0) } else { 0.0 },
        }),
        label: record.label.clone(),
        problem: view.problem(),
        white_rows: problem.white_rows().map(Into::into),
        unit_ranges: ranges.map(|range| v1::UnitRange { start: range.start, end: range.end }).collect(),
        shard: record.shard.clone(),
        barred_machines: record.doubt.machines.iter().cloned().collect(),
        waiting_for: view.waiting_for().unwrap_or_default(),
        machines: machines.collect(),
        ..v1::Job::default()
    };
    match &record.state {
        State::Halted { reason } | State::Failed { reason } => job.error = reason.clone(),
        State::Succeeded { .. } | State::ShardCounted if !record.doubt.is_clear() => {}
        State::Succeeded { solutions, verdict } => {
            job.solutions = solutions.to_string();
            job.set_check(match verdict {
                Verdict::Unknown => v1::Check::Unknown,
                Verdict::MatchesOeis => v1::Check::MatchesOeis,
                Verdict::MatchesClaim => v1::Check::MatchesClaim,
                Verdict::DiffersFromClaim => v1::Check::DiffersFromClaim,
            });
            job.symmetry = problem.is_distinct().then(|| v1::SymmetryCounts {
                total: tally.sums.total.to_string(),
                half_turn: tally.sums.half_turn.to_string(),
                quarter_turn: tally.sums.quarter_turn.to_string(),
            });
        }
        State::ShardCounted => job.set_check(v1::Check::Unknown),
        State::Running | State::Paused | State::Cancelled => {}
    }
    job
}

pub(crate) fn worker(view: WorkerView) -> v1::Worker {
    let state = match view {
        WorkerView { is_barred: true, .. } => v1::WorkerState::Barred,
        WorkerView { units_leased: 0, .. } => v1::WorkerState::Idle,
        _ => v1::WorkerState::Busy,
    };
    v1::Worker {
        id: format!("{:016x}", view.id),
        name: view.name,
        state: state.into(),
        threads: view.threads as u32,
        kernel: view.kernel,
        version: view.version,
        units_leased: view.units_leased,
        units_done: view.units_done,
        units_per_second: view.units_per_second,
        share_percent: view.share_percent,
        last_contact_seconds: view.silent_for.as_secs_f64(),
        machine: view.machine,
        cpu_percent: view.cpu_percent.map(f64::from),
    }
}
