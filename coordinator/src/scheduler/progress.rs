//! Time: how much each job has had, how fast each worker is, and how long the rest will take.

use std::{collections::VecDeque, time::Duration};

use nqueens_proto::work::JobId;

use super::{Scheduler, book::mean_unit_seconds, workers::Presence};

/// The rate is taken over this long, or over a few units' time if that is longer.
const RATE_WINDOW: f64 = 30.0;
/// A worker's pace follows about this many seconds of each of its threads, and at least `PACE_UNITS` units.
const PACE_SECONDS: f64 = 3.0;
const PACE_UNITS: f64 = 32.0;
/// Until a worker has shown otherwise a unit is taken to be this long, so that it does not get too many at first.
const PRIOR_SECONDS: f64 = 0.1;
/// How often running jobs' times are stored when nothing else changes.
const CHECKPOINT: Duration = Duration::from_secs(10);

/// A worker's recent units of one job, the older ones fading.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    units: f64,
    cost: f64,
    seconds: f64,
}

impl Pace {
    pub fn unit_seconds(&self) -> f64 {
        (self.seconds + PRIOR_SECONDS) / (self.units + 1.0)
    }
}

impl Presence {
    pub fn note_unit(&mut self, job: JobId, cost: u64, seconds: f64) {
        let threads = self.hello.threads as f64;
        let keep = 1.0 - (seconds / (PACE_SECONDS * threads)).min(1.0 / PACE_UNITS);
        let pace = self.paces.entry(job).or_default();
        pace.units = pace.units * keep + 1.0;
        pace.cost = pace.cost * keep + cost as f64;
        pace.seconds = pace.seconds * keep + seconds;
        self.units_done += 1;
        self.units_per_second = threads * pace.units / pace.seconds.max(1e-6);
    }
}

/// What a running job's view needs and would be slow to work out for every change.
#[derive(Default)]
pub(super) struct Forecast {
    /// Wall seconds and the units done by then.
    history: VecDeque<(f64, u64)>,
    pub units_per_second: f64,
    /// From the workers that are here now and their paces, so it follows at once when they come or go.
    pub cost_per_second: f64,
    pub workers: u32,
}

impl Scheduler {
    /// Accounts for the time up to `now`. Call it before the running jobs or the threads change.
    pub(super) fn advance(&mut self, now: Duration) {
        let seconds = (now - std::mem::replace(&mut self.clock, now)).as_secs_f64();
        let running = self.jobs.values().filter(|job| job.is_running());
        let (jobs, leased) =
            running.fold((0.0, 0.0), |(jobs, leased), job| (jobs + 1.0, leased + job.book.leased() as f64));
        // Jobs that run together are offered the threads in proportion to the units that they have out.
        let threads = self.total_threads as f64;
        for job in self.jobs.values_mut().filter(|job| job.is_running()) {
            job.record.times.wall += seconds;
            let share = if leased > 0.0 { job.book.leased() as f64 / leased } else { 1.0 / jobs };
            job.record.times.offered += seconds * threads * share;
        }
    }

    /// Has the running jobs' times stored.
    pub fn checkpoint(&mut self, now: Duration) {
        self.advance(now);
        self.last_checkpoint = now;
        self.dirty.extend(self.jobs.iter().filter(|(_, job)| job.is_running()).map(|(&id, _)| id));
    }

    pub(super) fn forecast(&mut self, now: Duration) {
        if now - self.last_checkpoint >= CHECKPOINT {
            self.checkpoint(now);
        }
        let priorities = || self.jobs.values().filter(|job| job.is_running()).map(|job| job.record.priority);
        let top_priority = priorities().max();
        let rivals = priorities().filter(|&priority| Some(priority) == top_priority).count() as f64;

        for (&id, job) in self.jobs.iter_mut().filter(|(_, job)| job.is_running()) {
            let (record, forecast) = (&job.record, &mut job.forecast);
            let (wall, units) = (record.times.wall, record.tally.units);
            let window = RATE_WINDOW.max(4.0 * mean_unit_seconds(record).unwrap_or(0.0));
            if forecast.history.back().is_none_or(|&(then, _)| wall - then >= window / 30.0) {
                forecast.history.push_back((wall, units));
            }
            while forecast.history.pop_front_if(|(then, _)| wall - *then > window).is_some() {}
            let (then, units_then) = forecast.history.front().copied().unwrap_or((wall, units));
            forecast.units_per_second = units.saturating_sub(units_then) as f64 / (wall - then).max(1e-3);

            let usual_speed =
                if record.times.useful > 0.0 { record.cost_done as f64 / record.times.useful } else { 0.0 };
            let (mut speed, mut able) = (0.0, 0);
            forecast.workers = 0;
            for presence in self.present.values().filter(|presence| presence.can_count(record)) {
                let pace = presence.paces.get(&id).filter(|pace| pace.seconds > 0.0);
                speed += presence.hello.threads as f64 * pace.map_or(usual_speed, |pace| pace.cost / pace.seconds);
                able += 1;
                forecast.workers += u32::from(presence.held_of(id).next().is_some());
            }
            let rechecks = if able > 1 { record.recheck_percent / 100.0 } else { 0.0 };
            let has_turn = Some(record.priority) == top_priority;
            forecast.cost_per_second = if has_turn { speed / rivals / (1.0 + rechecks) } else { 0.0 };
            self.outbox.refreshed.insert(id);
        }
    }
}
