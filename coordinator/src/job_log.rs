//! The log lines about jobs. They are enough to follow a run.

use std::time::Duration;

use nqueens_proto::v1::{Job, JobState};
use tracing::{error, field::display, info, warn};

/// Logs a job's new state, if it has one.
pub(crate) fn change(old: Option<&Job>, job: &Job) {
    if old.is_some_and(|old| old.state == job.state) {
        return;
    }
    let id = display(&job.id);
    if old.is_none() {
        let (scheme, units) = (display(&job.scheme), job.units_total);
        info!(job = id, n = job.n, scheme, units, priority = job.priority, "job submitted");
    }
    match job.state() {
        JobState::Running if old.is_some() => info!(job = id, "job resumed"),
        JobState::Running | JobState::Unspecified => {}
        JobState::Paused => info!(job = id, "job paused"),
        JobState::Cancelled => info!(job = id, "job cancelled"),
        JobState::Failed => error!(job = id, n = job.n, reason = job.error, "job failed"),
        JobState::Succeeded => finished(job),
    }
}

fn finished(job: &Job) {
    let (times, rechecks) = (job.times.unwrap_or_default(), job.rechecks.unwrap_or_default());
    info!(
        job = %job.id,
        n = job.n,
        solutions = %job.solutions,
        check = %job.check().as_str_name().trim_start_matches("CHECK_").to_lowercase(),
        units = job.units_total,
        rechecked = rechecks.units_confirmed,
        elapsed = %span(times.wall_seconds),
        core = %span(times.core_seconds),
        "job finished"
    );
    for warning in &job.warnings {
        warn!(job = %job.id, "{warning}");
    }
}

pub(crate) fn progress(job: &Job) {
    let rounded = |value: f64| (value * 100.0).floor() / 100.0;
    let scientific = |digits: &str| digits.parse::<f64>().map_or_else(|_| digits.to_owned(), |n| format!("{n:.5e}"));
    let estimate = job.estimate.as_ref();
    info!(
        job = %job.id,
        n = job.n,
        percent = rounded(job.percent),
        units_done = job.units_done,
        units_total = job.units_total,
        rate = rounded(job.units_per_second),
        workers = job.workers,
        elapsed = %span(job.times.unwrap_or_default().wall_seconds),
        eta = %job.eta_seconds.map_or_else(|| "unknown".to_owned(), span),
        estimate = estimate.map(|estimate| display(scientific(&estimate.solutions))),
        estimate_low = estimate.map(|estimate| display(scientific(&estimate.low))),
        estimate_high = estimate.map(|estimate| display(scientific(&estimate.high))),
        "job progress"
    );
}

/// Such as `3.2s`, `4m05s` or `2d07h`: one word, so that a line splits at its spaces.
fn span(seconds: f64) -> String {
    let whole = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX).as_secs();
    match whole {
        0..60 => format!("{seconds:.1}s"),
        60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        3600..86_400 => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        _ => format!("{}d{:02}h", whole / 86_400, whole / 3600 % 24),
    }
}
