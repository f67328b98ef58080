//! One connected worker: what it can count, how fast, and how much time it can have spent.

use std::{collections::BTreeMap, mem, time::Duration};

use nqueens_proto::work::{Hello, JobId};
use nqueens_trust::Identity;

use crate::{
    plant::{Bug, planted},
    records::{JobRecord, WorkerKey},
};

/// A worker's pace follows about this many seconds of each of its threads, and at least `PACE_UNITS` units.
const PACE_SECONDS: f64 = 3.0;
const PACE_UNITS: f64 = 32.0;
/// Until a worker has shown otherwise a unit is taken to be this long, so that it does not get too many at first.
const PRIOR_SECONDS: f64 = 0.1;

/// A worker's recent units of one job, the older ones fading.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    units: f64,
    cost: f64,
    seconds: f64,
}

impl Pace {
    pub(crate) fn unit_seconds(&self) -> f64 {
        (self.seconds + PRIOR_SECONDS) / (self.units + 1.0)
    }

    pub(crate) fn cost_per_second(&self) -> Option<f64> {
        (self.seconds > 0.0).then(|| self.cost / self.seconds)
    }
}

/// The core time that a worker can have spent and has not reported, by the coordinator's clock.
struct Allowance {
    seconds: f64,
    accrued_until: Duration,
}

/// Others only ever get to read one.
pub(crate) struct Worker {
    pub key: WorkerKey,
    pub identity: Identity,
    pub hello: Hello,
    pub joined: Duration,
    pub last_contact: Duration,
    /// When its connection closed, unless it has opened another.
    pub disconnected: Option<Duration>,
    pub last_sequence: u64,
    pub units_done: u64,
    pub units_per_second: f64,
    pub cpu_percent: Option<u32>,
    pub(super) was_short_of_cpu: bool,
    pub(super) expires: Duration,
    /// Jobs of which it could not count a unit. It gets no more of them.
    pub(super) failed_jobs: Vec<JobId>,
    paces: BTreeMap<JobId, Pace>,
    allowance: Allowance,
    pub(super) is_hungry: bool,
}

impl Worker {
    pub(super) fn new(key: WorkerKey, identity: Identity, hello: Hello, now: Duration, expires: Duration) -> Self {
        Self {
            key,
            identity,
            hello,
            joined: now,
            last_contact: now,
            expires,
            disconnected: None,
            last_sequence: 0,
            failed_jobs: Vec::new(),
            units_done: 0,
            units_per_second: 0.0,
            cpu_percent: None,
            was_short_of_cpu: false,
            paces: BTreeMap::new(),
            allowance: Allowance { seconds: 0.0, accrued_until: now },
            is_hungry: false,
        }
    }

    pub(crate) fn can_count(&self, job: &JobRecord) -> bool {
        !self.failed_jobs.contains(&job.id()) && self.knows(job)
    }

    /// Whether it has the job's scheme, and any engine that the job names.
    pub(crate) fn knows(&self, job: &JobRecord) -> bool {
        self.hello.schemes.iter().any(|known| known == job.plan.spec.scheme())
            && job.engine.is_none_or(|engine| self.hello.engines.contains(&engine))
    }

    /// Its name and its machine.
    pub(crate) fn who(&self) -> (&str, &str) {
        (&self.hello.name, &self.hello.machine)
    }

    pub(crate) fn pace(&self, job: JobId) -> Pace {
        self.paces.get(&job).copied().unwrap_or_default()
    }

    pub(super) fn note_pace(&mut self, job: JobId, cost: u64, seconds: f64) {
        let threads = self.hello.threads as f64;
        let keep = 1.0 - (seconds / (PACE_SECONDS * threads)).min(1.0 / PACE_UNITS);
        let pace = self.paces.entry(job).or_default();
        pace.units = pace.units * keep + 1.0;
        pace.cost = pace.cost * keep + cost as f64;
        pace.seconds = pace.seconds * keep + seconds;
        self.units_per_second = threads * pace.units / pace.seconds.max(1e-6);
    }

    pub(super) fn forget_job(&mut self, id: JobId) {
        self.paces.remove(&id);
        self.failed_jobs.retain(|&job| job != id);
    }

    pub(super) fn accrue(&mut self, held: usize, now: Duration) {
        let passed = (now - mem::replace(&mut self.allowance.accrued_until, now)).as_secs_f64();
        let busy_threads = held.min(self.hello.threads) as f64;
        self.allowance.seconds = if held == 0 { 0.0 } else { self.allowance.seconds + passed * busy_threads };
    }

    /// As much of `seconds` as its threads can have spent.
    pub(super) fn believe(&mut self, seconds: f64) -> f64 {
        let believed = if planted(Bug::TimesAreBelieved) { seconds } else { seconds.min(self.allowance.seconds) };
        self.allowance.seconds -= believed;
        believed
    }
}
