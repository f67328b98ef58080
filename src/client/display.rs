//! Jobs, in words.

use nqueens_proto::v1::{Check, Job, JobState};

use crate::output;

/// A value of one of the API's enums as a plain word: `JOB_STATE_RUNNING` is `running`.
pub fn word(name: &str) -> String {
    name.rsplit('_').next().unwrap_or(name).to_lowercase()
}

pub fn state(job: &Job) -> String {
    word(job.state().as_str_name())
}

pub fn problem(job: &Job) -> String {
    if !job.problem.is_empty() {
        return job.problem.clone();
    }
    // An older coordinator has no words for it.
    let mut parts = vec![format!("N={}", job.n)];
    parts.extend((!job.queens.is_empty()).then(|| format!("{} given", job.queens.len())));
    parts.extend((!job.blocked.is_empty()).then(|| format!("{} blocked", job.blocked.len())));
    parts.extend(job.distinct.then(|| "distinct".to_owned()));
    parts.join(", ")
}

/// Why a running job is not moving.
pub fn waiting(job: &Job) -> Option<String> {
    match job.waiting_for.as_str() {
        _ if job.state() != JobState::Running => None,
        // An older coordinator gives no reason.
        "" => (job.workers == 0 && job.eta_seconds.is_none()).then(|| "waiting for workers".to_owned()),
        what => Some(format!("waiting for {what}")),
    }
}

/// What goes beside the percentage.
pub fn progress(job: &Job) -> String {
    let units = format!("{}/{} units", job.units_done, job.units_total);
    match (job.state(), waiting(job)) {
        (_, Some(waiting)) => format!("{units}, {waiting}"),
        (JobState::Running, None) => {
            let eta = output::seconds(job.eta_seconds.unwrap_or(f64::NAN));
            format!("{units}, {}, ETA {eta}", output::plural(job.workers.into(), "worker"))
        }
        (JobState::Paused, _) => format!("{units}, paused"),
        _ => units,
    }
}

/// Why the job's count must not be used, if it rests on a barred machine.
pub fn doubt(job: &Job) -> Option<String> {
    let (id, machines) = (&job.id, job.barred_machines.join(", "));
    let remedy = match job.state() {
        JobState::Cancelled => "do not use its subtotals".to_owned(),
        _ => format!("`nqueens recheck {id}` repairs its count"),
    };
    (!machines.is_empty()).then(|| format!("job {id} rests on barred machines ({machines}); {remedy}"))
}

/// All that a user of the count should know. The coordinator's own warnings usually cover the doubt.
pub fn warnings(job: &Job) -> Vec<String> {
    let is_told = |machine: &String| job.warnings.iter().any(|text| text.contains("barred") && text.contains(machine));
    let doubt = doubt(job).filter(|_| !job.barred_machines.iter().all(is_told));
    job.warnings.iter().cloned().chain(doubt).collect()
}

pub fn check(check: Check) -> &'static str {
    match check {
        Check::MatchesOeis => "matches OEIS",
        Check::MatchesClaim => "matches the published claim",
        Check::DiffersFromClaim => "DIFFERS from the published claim",
        Check::Unknown | Check::Unspecified => "no known value to compare with",
    }
}

/// Prints the state in which a command has left a job.
pub fn print_change(job: &Job, json: bool) -> anyhow::Result<()> {
    doubt(job).into_iter().for_each(output::warn);
    if json { output::json(job) } else { output::text(format_args!("job {} is {}", job.id, state(job))) }
}
