//! The workers that are connected, and those that were a moment ago.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    time::Duration,
};

use nqueens_proto::work::{Hello, JobId, UnitId};
use nqueens_trust::Identity;

use crate::{
    plant::{Bug, planted},
    records::{JobRecord, WorkerKey},
};

/// A worker that is back within 5 s must not be missed, and it takes a moment to connect.
pub(super) const RETURN_GRACE: Duration = Duration::from_secs(6);
const LONGEST_HEARTBEAT: Duration = Duration::from_secs(5);
const REMEMBERED_DEPARTURES: usize = 200;
/// A worker's pace follows about this many seconds of each of its threads, and at least `PACE_UNITS` units.
const PACE_SECONDS: f64 = 3.0;
const PACE_UNITS: f64 = 32.0;
/// Until a worker has shown otherwise a unit is taken to be this long, so that it does not get too many at first.
const PRIOR_SECONDS: f64 = 0.1;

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

    pub fn cost_per_second(&self) -> Option<f64> {
        (self.seconds > 0.0).then(|| self.cost / self.seconds)
    }
}

/// The core time that a worker can have spent and has not reported, by the coordinator's clock.
struct Allowance {
    seconds: f64,
    accrued_until: Duration,
}

pub(super) struct Worker {
    pub key: WorkerKey,
    pub identity: Identity,
    pub hello: Hello,
    pub joined: Duration,
    pub last_contact: Duration,
    pub expires: Duration,
    /// When its connection closed, unless it has opened another.
    pub disconnected: Option<Duration>,
    pub last_sequence: u64,
    pub held: BTreeSet<UnitId>,
    /// Jobs of which it could not count a unit. It gets no more of them.
    pub failed_jobs: Vec<JobId>,
    pub units_done: u64,
    pub units_per_second: f64,
    pub cpu_percent: Option<u32>,
    pub was_short_of_cpu: bool,
    paces: BTreeMap<JobId, Pace>,
    allowance: Allowance,
    is_hungry: bool,
}

impl Worker {
    pub fn can_count(&self, job: &JobRecord) -> bool {
        !self.failed_jobs.contains(&job.id()) && self.knows(job)
    }

    /// Whether it has the job's scheme, and any engine that the job names.
    pub fn knows(&self, job: &JobRecord) -> bool {
        self.hello.schemes.iter().any(|known| known == job.plan.spec.scheme())
            && job.engine.is_none_or(|engine| self.hello.engines.contains(&engine))
    }

    pub fn held_of(&self, job: JobId) -> impl Iterator<Item = &UnitId> {
        self.held.range(UnitId { job, unit: 0 }..UnitId { job, unit: u64::MAX })
    }

    pub fn pace(&self, job: JobId) -> Pace {
        self.paces.get(&job).copied().unwrap_or_default()
    }

    pub fn note_pace(&mut self, job: JobId, cost: u64, seconds: f64) {
        let threads = self.hello.threads as f64;
        let keep = 1.0 - (seconds / (PACE_SECONDS * threads)).min(1.0 / PACE_UNITS);
        let pace = self.paces.entry(job).or_default();
        pace.units = pace.units * keep + 1.0;
        pace.cost = pace.cost * keep + cost as f64;
        pace.seconds = pace.seconds * keep + seconds;
        self.units_per_second = threads * pace.units / pace.seconds.max(1e-6);
    }

    /// Call it before the worker's leases change. Idle time earns nothing.
    pub fn accrue(&mut self, now: Duration) {
        let passed = (now - mem::replace(&mut self.allowance.accrued_until, now)).as_secs_f64();
        let busy_threads = self.held.len().min(self.hello.threads) as f64;
        self.allowance.seconds =
            if self.held.is_empty() { 0.0 } else { self.allowance.seconds + passed * busy_threads };
    }

    /// As much of `seconds` as its threads can have spent.
    pub fn believe(&mut self, seconds: f64) -> f64 {
        let believed = if planted(Bug::TimesAreBelieved) { seconds } else { seconds.min(self.allowance.seconds) };
        self.allowance.seconds -= believed;
        believed
    }
}

/// Why a worker is no longer connected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Exit {
    Left,
    ConnectionClosed,
    FellSilent,
    Barred,
}

impl Exit {
    /// Why its units go back in the queue.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Left => "handed back",
            Self::ConnectionClosed => "connection closed",
            Self::FellSilent => "lease expired",
            Self::Barred => "worker barred",
        }
    }
}

pub(super) struct Departure {
    pub worker: Worker,
    pub at: Duration,
    pub exit: Exit,
}

pub(super) struct Fleet {
    lease_timeout: Duration,
    connected: BTreeMap<WorkerKey, Worker>,
    threads: usize,
    threads_by_machine: BTreeMap<String, usize>,
    /// Workers that had a thread to spare when they last reported, longest waiting first.
    hungry: VecDeque<WorkerKey>,
    /// Latest first.
    departures: VecDeque<Departure>,
}

impl Fleet {
    pub fn new(lease_timeout: Duration) -> Self {
        Self {
            lease_timeout,
            connected: BTreeMap::new(),
            threads: 0,
            threads_by_machine: BTreeMap::new(),
            hungry: VecDeque::new(),
            departures: VecDeque::new(),
        }
    }

    pub fn lease_timeout(&self) -> Duration {
        self.lease_timeout
    }

    pub fn heartbeat(&self) -> Duration {
        (self.lease_timeout / 4).min(LONGEST_HEARTBEAT)
    }

    pub fn get(&self, key: WorkerKey) -> Option<&Worker> {
        self.connected.get(&key)
    }

    pub fn get_mut(&mut self, key: WorkerKey) -> Option<&mut Worker> {
        self.connected.get_mut(&key)
    }

    pub fn workers(&self) -> impl Iterator<Item = &Worker> {
        self.connected.values()
    }

    pub fn workers_mut(&mut self) -> impl Iterator<Item = &mut Worker> {
        self.connected.values_mut()
    }

    /// The workers that can count the job and have not missed their heartbeats.
    pub fn responsive<'a>(&'a self, job: &'a JobRecord, now: Duration) -> impl Iterator<Item = &'a Worker> {
        let longest_silence = 2 * self.heartbeat() + Duration::from_secs(1);
        let is_heard =
            move |worker: &&Worker| worker.disconnected.is_none() && now - worker.last_contact <= longest_silence;
        self.workers().filter(is_heard).filter(|worker| worker.can_count(job))
    }

    /// The workers that can count the job and went so lately that they may be restarting.
    pub fn returning<'a>(&'a self, job: &'a JobRecord, now: Duration) -> impl Iterator<Item = &'a Worker> {
        let recent = self.departures.iter().take_while(move |gone| now - gone.at < RETURN_GRACE);
        let recent = recent.filter(|gone| gone.exit != Exit::Barred && !planted(Bug::NoTimeToReturn));
        let dropped = self.workers().filter(|worker| worker.disconnected.is_some());
        recent.map(|gone| &gone.worker).chain(dropped).filter(|worker| worker.can_count(job))
    }

    pub fn departures(&self) -> impl Iterator<Item = &Departure> {
        self.departures.iter()
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn threads_on(&self, machine: &str) -> usize {
        self.threads_by_machine.get(machine).copied().unwrap_or(0)
    }

    pub fn join(&mut self, key: WorkerKey, identity: Identity, hello: Hello, now: Duration) {
        self.threads += hello.threads;
        *self.threads_by_machine.entry(hello.machine.clone()).or_default() += hello.threads;
        self.departures.retain(|gone| gone.worker.hello.id != hello.id);
        let worker = Worker {
            key,
            identity,
            hello,
            joined: now,
            last_contact: now,
            expires: now + self.lease_timeout,
            disconnected: None,
            last_sequence: 0,
            held: BTreeSet::new(),
            failed_jobs: Vec::new(),
            units_done: 0,
            units_per_second: 0.0,
            cpu_percent: None,
            was_short_of_cpu: false,
            paces: BTreeMap::new(),
            allowance: Allowance { seconds: 0.0, accrued_until: now },
            is_hungry: false,
        };
        self.connected.insert(key, worker);
    }

    /// Its leases must have been ended.
    pub fn remove(&mut self, key: WorkerKey, exit: Exit, now: Duration) {
        let Some(worker) = self.connected.remove(&key) else { return };
        self.threads -= worker.hello.threads;
        match self.threads_on(&worker.hello.machine) - worker.hello.threads {
            0 => self.threads_by_machine.remove(&worker.hello.machine),
            left => self.threads_by_machine.insert(worker.hello.machine.clone(), left),
        };
        if worker.is_hungry {
            self.hungry.retain(|&other| other != key);
        }
        self.departures.truncate(REMEMBERED_DEPARTURES - 1);
        self.departures.push_front(Departure { worker, at: now, exit });
    }

    /// A worker that could not count the job may try again.
    pub fn forget_job(&mut self, id: JobId) {
        for worker in self.connected.values_mut() {
            worker.paces.remove(&id);
            worker.failed_jobs.retain(|&job| job != id);
        }
    }

    /// Puts the worker in line for new work, if it has a thread to spare.
    pub fn note_hunger(&mut self, key: WorkerKey) {
        if let Some(worker) = self.connected.get_mut(&key)
            && worker.held.len() < worker.hello.threads
            && !mem::replace(&mut worker.is_hungry, true)
        {
            self.hungry.push_back(key);
        }
    }

    /// Takes up to `wanted` workers that can count the job out of the line, and returns their ids.
    pub fn take_hungry(&mut self, job: &JobRecord, wanted: u64) -> Vec<u64> {
        let mut taken = Vec::new();
        for _ in 0..self.hungry.len() {
            if taken.len() as u64 == wanted {
                break;
            }
            let Some(worker) = self.hungry.pop_front().and_then(|key| self.connected.get_mut(&key)) else { continue };
            if worker.can_count(job) {
                worker.is_hungry = false;
                taken.push(worker.hello.id);
            } else {
                self.hungry.push_back(worker.key);
            }
        }
        taken
    }
}
