//! Jobs, in words.

pub(crate) use nqueens_client::outcome::doubt;
use nqueens_proto::v1::{Check, Job, JobState};

use crate::output;

/// A value of one of the API's enums as a plain word: `JOB_STATE_RUNNING` is `running`.
pub(crate) fn word(name: &str) -> String {
    name.rsplit('_').next().unwrap_or(name).to_lowercase()
}

pub(crate) fn state(job: &Job) -> String {
    word(job.state().as_str_name())
}

/// Why a running job is not moving.
pub(crate) fn waiting(job: &Job) -> Option<String> {
    (!job.waiting_for.is_empty()).then(|| format!("waiting for {}", job.waiting_for))
}

/// What goes beside the percentage.
pub(crate) fn progress(job: &Job) -> String {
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

pub(crate) fn check(check: Check) -> &'static str {
    match check {
        Check::MatchesOeis => "matches OEIS",
        Check::MatchesClaim => "matches the published claim",
        Check::DiffersFromClaim => "DIFFERS from the published claim",
        Check::Unknown | Check::Unspecified => "no known value to compare with",
    }
}

/// Prints the state in which a command has left a job.
pub(crate) fn print_change(job: &Job, json: bool) -> anyhow::Result<()> {
    doubt(job).into_iter().for_each(output::warn);
    if json { output::json(job) } else { output::text(format_args!("job {} is {}", job.id, state(job))) }
}
