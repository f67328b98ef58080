//! How fast a running job goes, how long the rest will take, and why it stands still if it does.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    time::Duration,
};

use nqueens_proto::work::JobId;

use super::{dispatch::Dispatch, jobs::Job};
use crate::records::JobRecord;

/// The rate is taken over this long, or over a few units' time if that is longer.
const RATE_WINDOW: f64 = 30.0;

/// Why a running job is not moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waiting {
    NoWorkers,
    NoneKnowsJob,
    WorkersAreSilent,
    Outranked,
    ItsTurn,
    SecondWorker,
    Verdict,
}

/// What the other jobs leave for one.
#[derive(Clone, Copy)]
struct Rivalry {
    is_outranked: bool,
    /// The jobs that share the workers with it, itself included.
    equals: usize,
    awaits_verdict: bool,
}

/// What a running job's view needs and would be slow to work out for every change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Outlook {
    pub units_per_second: f64,
    /// From the workers that are here now and their paces, so it follows at once when they come or go.
    cost_per_second: f64,
    /// What the rechecks of a unit add to its time on average, and what one that is chosen adds.
    recheck_load: (f64, f64),
    pub workers: u32,
    pub waiting: Option<Waiting>,
}

impl Outlook {
    pub(super) fn eta_seconds(&self, job: &JobRecord) -> Option<f64> {
        let (on_average, if_chosen) = self.recheck_load;
        let owed = job.tally.unconfirmed as f64 * job.cost_total as f64 / job.units_total as f64;
        let cost = job.cost_left() as f64 * (1.0 + on_average) + owed * if_chosen;
        (self.cost_per_second > 0.0 && self.waiting.is_none()).then(|| cost / self.cost_per_second)
    }
}

/// Of the running jobs.
#[derive(Default)]
pub(super) struct Forecasts {
    all: BTreeMap<JobId, Forecast>,
    are_new: bool,
}

impl Forecasts {
    pub(super) fn outlook(&self, job: JobId) -> Outlook {
        self.all.get(&job).map(|forecast| forecast.outlook).unwrap_or_default()
    }

    /// `is_held_up` says whether a job waits for a dispute to be settled.
    pub(super) fn update(&mut self, dispatch: &Dispatch, is_held_up: impl Fn(JobId) -> bool, now: Duration) {
        let Dispatch { jobs, fleet, leases, .. } = dispatch;
        let wants_workers = |job: &&JobRecord| {
            leases.queue(job.id()).leased() > 0 || (job.units_left() > 0 && fleet.responsive(job, now).next().is_some())
        };
        let running = || jobs.running().map(Job::record);
        let priorities: Vec<i32> = running().filter(wants_workers).map(|job| job.priority).collect();
        let top = priorities.iter().copied().max();
        let equals = priorities.iter().filter(|&&priority| Some(priority) == top).count();
        self.all.retain(|&id, _| jobs.get(id).is_some_and(Job::is_running));
        for job in running() {
            let awaits_verdict = job.units_left() == 0 && is_held_up(job.id());
            let rivalry = Rivalry { is_outranked: Some(job.priority) < top, equals, awaits_verdict };
            self.all.entry(job.id()).or_default().update(job, dispatch, rivalry, now);
        }
        self.are_new = true;
    }

    /// The jobs whose outlook is new since the last call.
    pub(super) fn take_refreshed(&mut self) -> impl Iterator<Item = JobId> {
        mem::take(&mut self.are_new).then(|| self.all.keys().copied()).into_iter().flatten()
    }
}

#[derive(Default)]
struct Forecast {
    /// Wall seconds and the units done by then.
    history: VecDeque<(f64, u64)>,
    outlook: Outlook,
}

impl Forecast {
    fn update(&mut self, job: &JobRecord, Dispatch { fleet, leases, .. }: &Dispatch, rivalry: Rivalry, now: Duration) {
        let queue = leases.queue(job.id());
        let usual_speed = if job.times.useful > 0.0 { job.cost_done as f64 / job.times.useful } else { 0.0 };
        let (mut speed, mut able, mut workers) = (0.0, 0, 0);
        for worker in fleet.responsive(job, now) {
            speed += worker.hello.threads as f64 * worker.pace(job.id()).cost_per_second().unwrap_or(usual_speed);
            able += 1;
            workers += u32::from(leases.held_of(worker.key, job.id()).next().is_some());
        }
        let units_per_second = self.rate(job);
        let waiting = if workers > 0 {
            (rivalry.equals > 1 && units_per_second == 0.0 && !queue.is_being_counted()).then_some(Waiting::ItsTurn)
        } else if rivalry.awaits_verdict {
            Some(Waiting::Verdict)
        } else if queue.leased() > 0 || (able == 0 && fleet.workers().any(|worker| worker.can_count(job))) {
            Some(Waiting::WorkersAreSilent)
        } else if job.units_left() == 0 && !rivalry.is_outranked {
            Some(Waiting::SecondWorker)
        } else if able == 0 {
            let is_unknown = fleet.threads() > 0 && !fleet.workers().any(|worker| worker.knows(job));
            Some(if is_unknown { Waiting::NoneKnowsJob } else { Waiting::NoWorkers })
        } else if rivalry.is_outranked {
            Some(Waiting::Outranked)
        } else {
            (rivalry.equals > 1).then_some(Waiting::ItsTurn)
        };
        // The other engine may be several times slower.
        let recheck_seconds = (job.tally.confirmed > 0).then(|| job.times.recheck / job.tally.confirmed as f64);
        let slowdown =
            recheck_seconds.zip(job.mean_unit_seconds()).map_or(1.0, |(recheck, unit)| recheck / unit.max(1e-9));
        let if_chosen = if able > 1 { slowdown.clamp(1.0, 10.0) } else { 0.0 };
        self.outlook = Outlook {
            units_per_second,
            cost_per_second: if rivalry.is_outranked { 0.0 } else { speed / rivalry.equals.max(1) as f64 },
            recheck_load: (if_chosen * job.recheck_percent / 100.0, if_chosen),
            workers,
            waiting,
        };
    }

    fn rate(&mut self, job: &JobRecord) -> f64 {
        let (wall, units) = (job.times.wall, job.tally.units);
        let window = RATE_WINDOW.max(4.0 * job.mean_unit_seconds().unwrap_or(0.0));
        if self.history.back().is_none_or(|&(then, _)| wall - then >= window / 30.0) {
            self.history.push_back((wall, units));
        }
        self.history.retain(|(then, _)| wall - then <= window);
        let (then, units_then) = self.history.front().copied().unwrap_or((wall, units));
        units.saturating_sub(units_then) as f64 / (wall - then).max(1e-3)
    }
}
