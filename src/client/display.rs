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
    let mut parts = vec![format!("N={}", job.n)];
    parts.extend((!job.queens.is_empty()).then(|| format!("{} given", job.queens.len())));
    parts.extend((!job.blocked.is_empty()).then(|| format!("{} blocked", job.blocked.len())));
    parts.extend(job.distinct.then(|| "distinct".to_owned()));
    parts.join(", ")
}

/// What goes beside the percentage.
pub fn progress(job: &Job) -> String {
    let units = format!("{}/{} units", job.units_done, job.units_total);
    match (job.state(), job.eta_seconds) {
        (JobState::Running, None) if job.workers == 0 => format!("{units}, waiting for workers"),
        (JobState::Running, eta) => {
            let workers = if job.workers == 1 { "worker" } else { "workers" };
            format!("{units}, {} {workers}, ETA {}", job.workers, output::seconds(eta.unwrap_or(f64::NAN)))
        }
        (JobState::Paused, _) => format!("{units}, paused"),
        _ => units,
    }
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
    if json { output::json(job) } else { output::text(format_args!("job {} is {}", job.id, state(job))) }
}
