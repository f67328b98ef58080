//! The log lines about jobs. They are enough to follow a run.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use tracing::{error, field::display, info, warn};

use crate::{
    records::{State, Verdict},
    scheduler::{JobView, counted},
};

/// Jobs beyond these share the line of those that are waiting.
const MOST_PROGRESS_LINES: usize = 20;
const MOST_MACHINES_NAMED: usize = 100;

/// A line about a job, which says what the job counts.
macro_rules! job_line {
    ($level:ident, $view:expr, $($fields:tt)*) => {
        $level!(
            job = %$view.record.id(),
            n = $view.record.plan.spec.problem().n(),
            problem = $view.problem(),
            label = Some($view.record.label.as_str()).filter(|label| !label.is_empty()),
            $($fields)*
        )
    };
}

pub(super) fn restored(view: &JobView) {
    let record = &view.record;
    if !record.state.has_ended() {
        job_line!(info, view, units_done = record.tally.units, units_total = record.units_total, "job restored");
    }
}

/// Logs what is new in a job's view, beside its progress.
pub(super) fn change(old: Option<&JobView>, view: &JobView) {
    let told = old.filter(|old| old.record.doubt != view.record.doubt).map(JobView::notices);
    let (old, job) = (old.map(|old| &old.record), &view.record);
    let (scheme, units) = (display(job.plan.spec.scheme()), job.units_total);
    if old.is_none() {
        job_line!(
            info,
            view,
            scheme,
            units,
            priority = job.priority,
            recheck_percent = job.recheck_percent,
            "job submitted"
        );
    }
    if old.is_some_and(|old| old.state == job.state && old.finished_at == job.finished_at) {
        if let Some(told) = told {
            view.notices()
                .iter()
                .filter(|it| !told.contains(it))
                .for_each(|warning| job_line!(error, view, "{warning}"));
        }
        return;
    }
    match &job.state {
        State::Running if old.is_some_and(|old| !old.state.is_open()) => {
            job_line!(
                info,
                view,
                recheck_percent = job.recheck_percent,
                units_redone = job.units_left(),
                "job reopened for rechecks"
            );
        }
        State::Running if old.is_some() => job_line!(info, view, "job resumed"),
        State::Running => {}
        State::Paused => job_line!(info, view, "job paused"),
        State::Cancelled => job_line!(info, view, "job cancelled"),
        State::Halted { reason } | State::Failed { reason } => job_line!(error, view, reason, "job failed"),
        &State::Succeeded { solutions, verdict } => finished(view, Some(solutions), verdict),
        State::ShardCounted => finished(view, None, Verdict::Unknown),
    }
}

fn finished(view: &JobView, solutions: Option<u128>, verdict: Verdict) {
    let job = &view.record;
    let check = match verdict {
        Verdict::Unknown => "unknown",
        Verdict::MatchesOeis => "matches_oeis",
        Verdict::MatchesClaim => "matches_claim",
        Verdict::DiffersFromClaim => "differs_from_claim",
    };
    job_line!(
        info, view,
        solutions = solutions.map(display),
        partial_solutions = solutions.is_none().then(|| display(job.tally.sums.total)),
        check = %check,
        units = job.units_total,
        rechecked = job.tally.confirmed,
        rechecked_on_same_machine = job.tally.confirmed_on_same_machine,
        cross_checked = job.tally.cross_checked,
        not_rechecked = job.tally.unconfirmed,
        elapsed = %span(job.times.wall),
        core = %span(job.times.core()),
        "job finished"
    );
    let named = view.machines.iter().take(MOST_MACHINES_NAMED).map(|work| {
        let (machine, units, rechecks) =
            (&work.machine, counted(work.units, "unit"), counted(work.rechecks, "recheck"));
        format!("{machine}: {units}, {:.1}%, {rechecks}, {:.2} units/s", work.share_percent, work.units_per_second)
    });
    job_line!(
        info,
        view,
        machines = view.machines.len(),
        shares = named.collect::<Vec<_>>().join("; "),
        "job machines"
    );
    view.notices().iter().for_each(|warning| job_line!(warn, view, "{warning}"));
}

/// Gives each job that is moving a line, and all the others one between them.
pub(super) fn progress(mut views: Vec<Arc<JobView>>) {
    views.retain(|view| view.activity.is_some());
    let (mut moving, mut waiting): (Vec<_>, Vec<_>) = views.iter().partition(|view| view.waiting_for().is_none());
    waiting.extend(moving.split_off(moving.len().min(MOST_PROGRESS_LINES)));
    if waiting.len() == 1 {
        moving.append(&mut waiting);
    }
    moving.into_iter().for_each(|view| progress_of(view));
    let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
    for view in &waiting {
        *reasons.entry(view.waiting_for().unwrap_or_else(|| "a thread".to_owned())).or_default() += 1;
    }
    if !waiting.is_empty() {
        let reasons: Vec<String> = reasons.iter().map(|(reason, jobs)| format!("{reason} ({jobs})")).collect();
        info!(jobs = waiting.len(), waiting_for = reasons.join("; "), "jobs waiting");
    }
}

fn progress_of(view: &JobView) {
    let rounded = |value: f64| (value * 100.0).floor() / 100.0;
    let scientific = |count: u128| display(format!("{:.5e}", count as f64));
    let (job, activity, estimate) = (&view.record, view.activity.unwrap_or_default(), view.estimate());
    job_line!(
        info, view,
        percent = rounded(view.percent()),
        units_done = job.tally.units,
        units_total = job.units_total,
        rate = rounded(activity.units_per_second),
        workers = activity.workers,
        elapsed = %span(job.times.wall),
        eta = %activity.eta_seconds.map_or_else(|| "unknown".to_owned(), span),
        waiting_for = view.waiting_for(),
        estimate = estimate.as_ref().map(|estimate| scientific(estimate.solutions)),
        estimate_low = estimate.as_ref().map(|estimate| scientific(estimate.low)),
        estimate_high = estimate.as_ref().map(|estimate| scientific(estimate.high)),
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
