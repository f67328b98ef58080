//! The workers that are connected, and those that were a moment ago.

#[cfg(test)]
mod tests;
mod worker;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    time::Duration,
};

use nqueens_proto::work::{Hello, JobId, Report};
use nqueens_solver::Engine;
use nqueens_trust::{Directory, Identity, Speaker};
use tracing::warn;

pub(super) use self::worker::Worker;
use crate::{
    plant::{Bug, planted},
    records::{JobRecord, WorkerKey},
};

/// A worker that is back within 5 s must not be missed, and it takes a moment to connect.
pub(super) const RETURN_GRACE: Duration = Duration::from_secs(6);
/// A worker whose connection has closed keeps its leases this long, in case it is only reconnecting.
const RECONNECT_GRACE: Duration = Duration::from_secs(2);
/// Below this share of a CPU for each busy thread, a worker's speed says little of its machine.
const SHORT_OF_CPU_PERCENT: u32 = 60;
const LONGEST_HEARTBEAT: Duration = Duration::from_secs(5);
const REMEMBERED_DEPARTURES: usize = 200;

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
    pub(super) fn reason(self) -> &'static str {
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
    /// The machines that workers have named since this was last taken.
    newcomers: Directory,
    /// By the workers' ids.
    nudges: BTreeSet<u64>,
    lost: Vec<u64>,
}

impl Fleet {
    pub(super) fn new(lease_timeout: Duration) -> Self {
        Self {
            lease_timeout,
            connected: BTreeMap::new(),
            threads: 0,
            threads_by_machine: BTreeMap::new(),
            hungry: VecDeque::new(),
            departures: VecDeque::new(),
            newcomers: Directory::default(),
            nudges: BTreeSet::new(),
            lost: Vec::new(),
        }
    }

    pub(super) fn heartbeat(&self) -> Duration {
        (self.lease_timeout / 4).min(LONGEST_HEARTBEAT)
    }

    pub(super) fn get(&self, key: WorkerKey) -> Option<&Worker> {
        self.connected.get(&key)
    }

    pub(super) fn workers(&self) -> impl Iterator<Item = &Worker> {
        self.connected.values()
    }

    /// The workers that can count the job and have not missed their heartbeats.
    pub(super) fn responsive<'a>(&'a self, job: &'a JobRecord, now: Duration) -> impl Iterator<Item = &'a Worker> {
        let longest_silence = 2 * self.heartbeat() + Duration::from_secs(1);
        let is_heard =
            move |worker: &&Worker| worker.disconnected.is_none() && now - worker.last_contact <= longest_silence;
        self.workers().filter(is_heard).filter(|worker| worker.can_count(job))
    }

    /// The workers that can count the job and went so lately that they may be restarting.
    pub(super) fn returning<'a>(&'a self, job: &'a JobRecord, now: Duration) -> impl Iterator<Item = &'a Worker> {
        let recent = self.departures.iter().take_while(move |gone| now - gone.at < RETURN_GRACE);
        let recent = recent.filter(|gone| gone.exit != Exit::Barred && !planted(Bug::NoTimeToReturn));
        let dropped = self.workers().filter(|worker| worker.disconnected.is_some());
        recent.map(|gone| &gone.worker).chain(dropped).filter(|worker| worker.can_count(job))
    }

    /// Whether workers have failed at the job, and none is left that could count it.
    pub(super) fn have_all_failed(&self, job: &JobRecord, now: Duration) -> bool {
        self.workers().any(|worker| worker.failed_jobs.contains(&job.id()))
            && !self.workers().chain(self.returning(job, now)).any(|worker| worker.can_count(job))
    }

    pub(super) fn expired(&self, now: Duration) -> Vec<WorkerKey> {
        self.workers().filter(|worker| worker.expires <= now).map(|worker| worker.key).collect()
    }

    pub(super) fn departures(&self) -> impl Iterator<Item = &Departure> {
        self.departures.iter()
    }

    pub(super) fn threads(&self) -> usize {
        self.threads
    }

    /// The threads of all the workers on this one's machine.
    pub(super) fn threads_beside(&self, key: WorkerKey) -> usize {
        self.get(key).map_or(0, |worker| self.threads_by_machine[&worker.hello.machine])
    }

    pub(super) fn join(&mut self, key: WorkerKey, identity: Identity, hello: Hello, now: Duration) {
        self.threads += hello.threads;
        *self.threads_by_machine.entry(hello.machine.clone()).or_default() += hello.threads;
        self.departures.retain(|gone| gone.worker.hello.id != hello.id);
        self.newcomers.add(Speaker { worker: &hello.name, machine: &hello.machine });
        self.connected.insert(key, Worker::new(key, identity, hello, now, now + self.lease_timeout));
    }

    pub(super) fn take_newcomers(&mut self) -> Directory {
        mem::take(&mut self.newcomers)
    }

    /// Whether the worker had kept its place.
    pub(super) fn reconnect(&mut self, key: WorkerKey, now: Duration) -> bool {
        let Some(worker) = self.connected.get_mut(&key) else { return false };
        (worker.expires, worker.disconnected) = (now + self.lease_timeout, None);
        true
    }

    pub(super) fn disconnect(&mut self, key: WorkerKey, now: Duration) {
        if let Some(worker) = self.connected.get_mut(&key) {
            worker.expires = worker.expires.min(now + RECONNECT_GRACE);
            worker.disconnected.get_or_insert(now);
        }
    }

    /// So much of the workers' silence was not their doing.
    pub(super) fn excuse(&mut self, silence: Duration) {
        self.connected.values_mut().for_each(|worker| worker.expires += silence);
    }

    pub(super) fn hear(&mut self, key: WorkerKey, report: &Report, now: Duration) {
        let Some(worker) = self.connected.get_mut(&key) else { return };
        (worker.last_sequence, worker.last_contact, worker.expires) = (report.sequence, now, now + self.lease_timeout);
        worker.cpu_percent = report.cpu_percent.or(worker.cpu_percent);
        if let Some(cpu_percent) = report.cpu_percent.filter(|&percent| percent < SHORT_OF_CPU_PERCENT)
            && !mem::replace(&mut worker.was_short_of_cpu, true)
        {
            let Hello { name, machine, threads, .. } = &worker.hello;
            warn!(
                worker = name,
                machine,
                threads,
                cpu_percent,
                "a worker gets far less CPU than it has threads: run fewer workers or threads on its machine"
            );
        }
    }

    /// Call it before the worker's leases change, with how many it has. Idle time earns nothing.
    pub(super) fn accrue(&mut self, key: WorkerKey, held: usize, now: Duration) {
        self.connected.entry(key).and_modify(|worker| worker.accrue(held, now));
    }

    /// Credits a worker with a unit, and returns as much of its `seconds` as is believed.
    ///
    /// `typical` is the unit's job and cost, if its time shows the worker's pace.
    pub(super) fn note_unit(&mut self, key: WorkerKey, seconds: f64, typical: Option<(JobId, u64)>) -> f64 {
        let Some(worker) = self.connected.get_mut(&key) else { return 0.0 };
        let seconds = worker.believe(seconds);
        worker.units_done += 1;
        if let Some((job, cost)) = typical {
            worker.note_pace(job, cost, seconds);
        }
        seconds
    }

    /// What a worker is believed to have spent on a unit that it gives up.
    pub(super) fn cpu_seconds_since(&mut self, key: WorkerKey, started: Duration) -> f64 {
        let Some(worker) = self.connected.get_mut(&key) else { return 0.0 };
        // Since it was last heard from, it may have been suspended.
        let seconds = worker.believe(worker.last_contact.saturating_sub(started).as_secs_f64());
        seconds * f64::from(worker.cpu_percent.unwrap_or(100)) / 100.0
    }

    /// The worker gets no more of the job. Returns it if that is news.
    pub(super) fn note_failure(&mut self, key: WorkerKey, job: JobId) -> Option<&Worker> {
        let worker = self.connected.get_mut(&key).filter(|worker| !worker.failed_jobs.contains(&job))?;
        worker.failed_jobs.push(job);
        Some(worker)
    }

    pub(super) fn drop_engine(&mut self, key: WorkerKey, engine: Engine) {
        self.connected.entry(key).and_modify(|worker| worker.hello.engines.retain(|&other| other != engine));
    }

    /// Its leases must have been ended.
    pub(super) fn remove(&mut self, key: WorkerKey, exit: Exit, now: Duration) {
        let Some(worker) = self.connected.remove(&key) else { return };
        self.threads -= worker.hello.threads;
        match self.threads_by_machine[&worker.hello.machine] - worker.hello.threads {
            0 => self.threads_by_machine.remove(&worker.hello.machine),
            left => self.threads_by_machine.insert(worker.hello.machine.clone(), left),
        };
        if worker.is_hungry {
            self.hungry.retain(|&other| other != key);
        }
        if matches!(exit, Exit::ConnectionClosed | Exit::FellSilent) {
            self.lost.push(worker.hello.id);
        }
        self.departures.truncate(REMEMBERED_DEPARTURES - 1);
        self.departures.push_front(Departure { worker, at: now, exit });
    }

    /// A worker that could not count the job may try again.
    pub(super) fn forget_job(&mut self, id: JobId) {
        for worker in self.connected.values_mut() {
            worker.forget_job(id);
        }
    }

    /// Puts the worker in line for new work, if it has a thread to spare.
    pub(super) fn note_hunger(&mut self, key: WorkerKey, held: usize) {
        if let Some(worker) = self.connected.get_mut(&key)
            && held < worker.hello.threads
            && !mem::replace(&mut worker.is_hungry, true)
        {
            self.hungry.push_back(key);
        }
    }

    /// Takes up to `wanted` workers that can count the job out of the line, and nudges them.
    pub(super) fn nudge_hungry(&mut self, job: &JobRecord, mut wanted: u64) {
        for _ in 0..self.hungry.len() {
            if wanted == 0 {
                break;
            }
            let Some(worker) = self.hungry.pop_front().and_then(|key| self.connected.get_mut(&key)) else { continue };
            if worker.can_count(job) {
                (worker.is_hungry, wanted) = (false, wanted - 1);
                self.nudges.insert(worker.hello.id);
            } else {
                self.hungry.push_back(worker.key);
            }
        }
    }

    pub(super) fn nudge(&mut self, key: WorkerKey) {
        self.nudges.extend(self.connected.get(&key).map(|worker| worker.hello.id));
    }

    pub(super) fn nudge_all(&mut self) {
        self.nudges.extend(self.connected.values().map(|worker| worker.hello.id));
    }

    /// The ids of the workers that should report now, and of those that are given up.
    pub(super) fn take_messages(&mut self) -> (BTreeSet<u64>, Vec<u64>) {
        (mem::take(&mut self.nudges), mem::take(&mut self.lost))
    }
}
