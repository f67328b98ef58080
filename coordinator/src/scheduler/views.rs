//! The scheduler's state, as the messages that users see.

use std::time::{Duration, UNIX_EPOCH};

use nqueens_proto::{v1, work::JobId};
use nqueens_solver::Square;

use super::Scheduler;
use crate::{
    monitor::MapCell,
    records::{JobRecord, State, Verdict, WorkerKey},
};

const MAP_CELLS: u64 = 512;

/// All that can be told of a job from its record alone.
pub(crate) fn describe(record: &JobRecord) -> v1::Job {
    let (problem, tally, times) = (record.plan.problem(), record.tally, record.times);
    let names = |squares: Vec<Square>| squares.iter().map(|square| square.name(problem.n())).collect();
    let timestamp = |at: Duration| humantime::format_rfc3339_millis(UNIX_EPOCH + at).to_string();
    let state = state(record);
    let mut job = v1::Job {
        id: record.id().to_string(),
        n: problem.n(),
        method: v1::Method::from(record.method).into(),
        state: state.into(),
        units_done: tally.units,
        units_total: record.units_total,
        partial_solutions: tally.sums.total.to_string(),
        warnings: record.warnings.clone(),
        queens: names(problem.queens()),
        blocked: names(problem.blocked()),
        distinct: problem.is_distinct(),
        scheme: record.plan.scheme().to_owned(),
        prefix_depth: record.prefix_depth.unwrap_or(0),
        priority: record.priority,
        request_id: record.request_id.clone(),
        submitted_at: timestamp(record.submitted_at),
        finished_at: record.finished_at.map(timestamp).unwrap_or_default(),
        percent: 100.0 * (record.cost_done as f64 / record.cost_total.max(1) as f64),
        units_per_second: if state.has_ended() && times.wall > 0.0 { tally.units as f64 / times.wall } else { 0.0 },
        estimate: estimate(record).filter(|_| !state.has_ended()),
        rechecks: Some(v1::Rechecks {
            percent_wanted: record.recheck_percent,
            units_confirmed: tally.confirmed,
            units_unconfirmed: tally.unconfirmed,
            disagreements: record.disagreements,
            ..v1::Rechecks::default()
        }),
        times: Some(v1::Times {
            wall_seconds: times.wall,
            core_seconds: times.core(),
            duplicate_seconds: times.duplicate,
            recheck_seconds: times.recheck,
            idle_seconds: if state.has_ended() { (times.offered - times.core()).max(0.0) } else { 0.0 },
        }),
        ..v1::Job::default()
    };
    match &record.state {
        State::Halted { reason } | State::Failed { reason } => job.error = reason.clone(),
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
        State::Running | State::Paused | State::Cancelled => {}
    }
    job
}

fn state(record: &JobRecord) -> v1::JobState {
    match record.state {
        State::Running => v1::JobState::Running,
        State::Paused => v1::JobState::Paused,
        State::Succeeded { .. } => v1::JobState::Succeeded,
        State::Halted { .. } | State::Failed { .. } => v1::JobState::Failed,
        State::Cancelled => v1::JobState::Cancelled,
    }
}

fn estimate(record: &JobRecord) -> Option<v1::Estimate> {
    let rest = record.sample.extrapolate(record.units_total - record.tally.units, record.cost_left())?;
    // Nearly every solution has eight images. The symmetric ones are too few to matter to an estimate.
    let images = if record.plan.problem().is_distinct() { 8 } else { 1 };
    let with_rest = |rest: f64| (record.tally.sums.total.saturating_add(rest as u128) / images).to_string();
    Some(v1::Estimate {
        solutions: with_rest(rest.value),
        low: with_rest(rest.value - rest.margin),
        high: with_rest(rest.value + rest.margin),
    })
}

impl Scheduler {
    pub fn job_view(&self, id: JobId) -> Option<v1::Job> {
        let mut view = describe(self.record(id)?);
        if let Some(job) = self.jobs.get(&id).filter(|job| job.is_running()) {
            let cost_left = job.record.cost_left() as f64;
            let speed = job.forecast.cost_per_second;
            view.eta_seconds = (speed > 0.0).then(|| cost_left / speed);
            view.units_per_second = job.forecast.units_per_second;
            view.units_leased = job.book.leased();
            view.workers = job.forecast.workers.max(u32::from(view.units_leased > 0));
        }
        Some(view)
    }

    /// Up to `limit` workers whose keys follow `after`, each with its key.
    pub fn worker_views(&self, after: u64, limit: usize, now: Duration) -> Vec<(u64, v1::Worker)> {
        let all_units = self.present.values().map(|presence| presence.units_done).sum::<u64>().max(1);
        let mut keys: Vec<WorkerKey> = self.present.keys().chain(&self.roster.barred).copied().collect();
        keys.retain(|key| u64::from(key.0) > after);
        keys.sort();
        let view = |key: WorkerKey| {
            let record = &self.roster.records[&key];
            let (id, name) = (format!("{:016x}", record.id), record.name.clone());
            let Some(presence) = self.present.get(&key) else {
                return v1::Worker { id, name, state: v1::WorkerState::Barred.into(), ..v1::Worker::default() };
            };
            v1::Worker {
                id,
                name,
                state: if presence.held.is_empty() { v1::WorkerState::Idle } else { v1::WorkerState::Busy }.into(),
                threads: presence.hello.threads as u32,
                kernel: presence.hello.kernel.clone(),
                version: presence.hello.version.clone(),
                units_leased: presence.held.len() as u64,
                units_done: presence.units_done,
                units_per_second: presence.units_per_second,
                share_percent: 100.0 * presence.units_done as f64 / all_units as f64,
                last_contact_seconds: (now - presence.last_contact).as_secs_f64(),
                ..v1::Worker::default()
            }
        };
        keys.into_iter().take(limit).map(|key| (key.0.into(), view(key))).collect()
    }

    /// The job's units in equal runs. Empty once it has closed.
    pub fn unit_map(&self, id: JobId) -> Vec<MapCell> {
        let Some(job) = self.jobs.get(&id) else { return Vec::new() };
        let total = job.record.units_total;
        let width = total.div_ceil(MAP_CELLS);
        let cell = |index| {
            let units = width.min(total - index * width);
            MapCell { units, done: units, leased: 0 }
        };
        let mut map: Vec<MapCell> = (0..total.div_ceil(width)).map(cell).collect();
        for range in job.book.todo.ranges() {
            for index in range.start / width..range.end.div_ceil(width) {
                map[index as usize].done -= range.end.min((index + 1) * width) - range.start.max(index * width);
            }
        }
        for (unit, flight) in job.book.flights.iter().filter(|(_, flight)| flight.entry.is_none()) {
            let cell = &mut map[(unit / width) as usize];
            cell.done -= 1;
            cell.leased += u64::from(!flight.leases.is_empty());
        }
        map
    }
}
