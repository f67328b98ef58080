//! Workers come, report and go. Their leases follow from what they say that they hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    time::Duration,
};

use nqueens_proto::work::{FailedUnit, HeldUnit, Hello, JobId, Orders, Report, UnitId};
use tracing::{info, warn};

use super::{Scheduler, book::Lease, progress::Pace};
use crate::records::{Change, JobRecord, State, WorkerKey, WorkerRecord};

/// A worker whose connection has closed keeps its leases this long, in case it is only reconnecting.
const RECONNECT_GRACE: Duration = Duration::from_secs(2);
const LONGEST_HEARTBEAT: Duration = Duration::from_secs(5);
/// A unit that loses this many workers fails its job.
pub(super) const STRIKES_TO_FAIL: usize = 5;
const REMEMBERED_LOSSES: usize = 4096;

/// Why a worker is not heard.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("worker {0:?} is barred, because it returned a wrong subtotal: mend the machine, then use another name")]
    Barred(String),
    #[error("the worker's leases have expired: connect again")]
    Expired,
}

/// Every worker that is present or has voted. Only those that have voted are stored.
pub(super) struct Roster {
    pub records: BTreeMap<WorkerKey, WorkerRecord>,
    keys: BTreeMap<u64, WorkerKey>,
    unstored: BTreeSet<WorkerKey>,
    pub barred: BTreeSet<WorkerKey>,
    last_key: WorkerKey,
}

impl Roster {
    pub fn new(workers: Vec<WorkerRecord>) -> Self {
        Self {
            keys: workers.iter().map(|worker| (worker.id, worker.key)).collect(),
            unstored: BTreeSet::new(),
            barred: workers.iter().filter(|worker| worker.barred).map(|worker| worker.key).collect(),
            last_key: workers.iter().map(|worker| worker.key).max().unwrap_or(WorkerKey::COORDINATOR),
            records: workers.into_iter().map(|worker| (worker.key, worker)).collect(),
        }
    }

    pub fn name(&self, key: WorkerKey) -> &str {
        self.records.get(&key).map_or("coordinator", |worker| &worker.name)
    }

    /// A faulty machine that restarts is a new process under its old name, and stays barred.
    fn admit(&mut self, id: u64, name: &str) -> Result<WorkerKey, Refusal> {
        match self.keys.get(&id) {
            Some(key) if self.barred.contains(key) => Err(Refusal::Barred(name.to_owned())),
            Some(&key) => Ok(key),
            None if self.barred.iter().any(|&key| self.name(key) == name) => Err(Refusal::Barred(name.to_owned())),
            None => Ok(self.enrol(id, name)),
        }
    }

    pub fn enrol(&mut self, id: u64, name: &str) -> WorkerKey {
        self.last_key.0 += 1;
        let key = self.last_key;
        self.records.insert(key, WorkerRecord { key, id, name: name.to_owned(), barred: false });
        self.keys.insert(id, key);
        self.unstored.insert(key);
        key
    }

    pub fn store(&mut self, key: WorkerKey, changes: &mut Vec<Change>) {
        if self.unstored.remove(&key) {
            changes.push(Change::Worker(self.records[&key].clone()));
        }
    }

    /// Whether this is news.
    pub fn bar(&mut self, key: WorkerKey, changes: &mut Vec<Change>) -> bool {
        let Some(worker) = self.records.get_mut(&key).filter(|worker| !worker.barred) else { return false };
        worker.barred = true;
        self.barred.insert(key);
        self.unstored.remove(&key);
        changes.push(Change::Worker(worker.clone()));
        true
    }

    fn forget_unless_stored(&mut self, key: WorkerKey) {
        if self.unstored.remove(&key)
            && let Some(worker) = self.records.remove(&key)
        {
            self.keys.remove(&worker.id);
        }
    }
}

/// A worker that is in contact.
pub(super) struct Presence {
    pub hello: Hello,
    pub last_contact: Duration,
    expires: Duration,
    last_sequence: u64,
    pub held: BTreeSet<UnitId>,
    pub is_hungry: bool,
    /// Jobs of which it could not count a unit. It gets no more of them.
    pub failed_jobs: Vec<JobId>,
    pub paces: BTreeMap<JobId, Pace>,
    pub units_done: u64,
    pub units_per_second: f64,
}

impl Presence {
    pub fn can_count(&self, job: &JobRecord) -> bool {
        !self.failed_jobs.contains(&job.id()) && self.hello.schemes.iter().any(|scheme| scheme == job.plan.scheme())
    }

    pub fn held_of(&self, job: JobId) -> impl Iterator<Item = &UnitId> {
        self.held.range(UnitId { job, unit: 0 }..UnitId { job, unit: u64::MAX })
    }

    pub fn forget_job(&mut self, id: JobId) {
        self.paces.remove(&id);
        self.failed_jobs.retain(|&job| job != id);
    }
}

impl Scheduler {
    /// A worker has connected, for the first time or again.
    pub fn on_hello(&mut self, hello: Hello, now: Duration) -> Result<(), Refusal> {
        let key = self.roster.admit(hello.id, &hello.name)?;
        let expires = now + self.lease_timeout;
        if let Some(presence) = self.present.get_mut(&key) {
            presence.expires = expires;
            return Ok(());
        }
        // It was cut off or frozen, so its units did not kill it.
        for id in self.blamed.remove(&hello.id).unwrap_or_default() {
            if let Some(flight) = self.jobs.get_mut(&id.job).and_then(|job| job.book.flights.get_mut(&id.unit)) {
                flight.strikes.retain(|&worker| worker != hello.id);
            }
        }
        info!(worker = hello.name, threads = hello.threads, kernel = hello.kernel, "worker joined");
        self.advance(now);
        self.counters.workers_joined += 1;
        self.total_threads += hello.threads;
        let presence = Presence {
            hello,
            last_contact: now,
            expires,
            last_sequence: 0,
            held: BTreeSet::new(),
            is_hungry: false,
            failed_jobs: Vec::new(),
            paces: BTreeMap::new(),
            units_done: 0,
            units_per_second: 0.0,
        };
        self.present.insert(key, presence);
        Ok(())
    }

    pub fn on_disconnected(&mut self, worker: u64, now: Duration) {
        if let Some(presence) = self.roster.keys.get(&worker).and_then(|key| self.present.get_mut(key)) {
            presence.expires = presence.expires.min(now + RECONNECT_GRACE);
        }
    }

    /// A report that a later one has overtaken gets no answer.
    pub fn on_report(&mut self, worker: u64, report: Report, now: Duration) -> Result<Option<Orders>, Refusal> {
        let key = *self.roster.keys.get(&worker).ok_or(Refusal::Expired)?;
        if self.roster.barred.contains(&key) {
            return Err(Refusal::Barred(self.roster.name(key).to_owned()));
        }
        let presence = self.present.get_mut(&key).ok_or(Refusal::Expired)?;
        if report.sequence <= presence.last_sequence {
            return Ok(None);
        }
        (presence.last_sequence, presence.last_contact) = (report.sequence, now);
        presence.expires = now + self.lease_timeout;

        let heartbeat = (self.lease_timeout / 4).min(LONGEST_HEARTBEAT);
        let mut orders = Orders { sequence: report.sequence, heartbeat, ..Orders::default() };
        for &subtotal in &report.subtotals {
            if let Err(reason) = self.on_subtotal(key, subtotal, now) {
                self.counters.subtotals_refused += 1;
                orders.refused.push(FailedUnit { id: subtotal.id, reason });
            }
        }
        if let Some(FailedUnit { id, reason }) = orders.refused.first() {
            let (worker, subtotals) = (self.roster.name(key), orders.refused.len());
            warn!(worker, job = %id.job, unit = id.unit, subtotals, reason, "subtotals refused");
        }
        report.failed.iter().for_each(|failed| self.on_failure(key, failed));

        if !self.present.contains_key(&key) {
            // It has just been barred. Its next report will be told so.
            orders.revoked = report.held.iter().map(|held| held.id).collect();
            self.outbox.nudges.insert(worker);
        } else if report.leaving {
            info!(worker = self.roster.name(key), "worker left");
            self.dismiss(key, "handed back", now);
        } else {
            orders.revoked = self.reconcile(key, &report.held, now);
            self.grant(key, &report, &mut orders, now);
        }
        self.follow_up(now);
        if let Some(presence) = self.present.get_mut(&key)
            && presence.held.len() < presence.hello.threads
            && !mem::replace(&mut presence.is_hungry, true)
        {
            self.hungry.push_back(key);
        }
        Ok(Some(orders))
    }

    fn on_failure(&mut self, key: WorkerKey, FailedUnit { id, reason }: &FailedUnit) {
        let (Some(job), Some(presence)) = (self.jobs.get_mut(&id.job), self.present.get_mut(&key)) else { return };
        if !presence.failed_jobs.contains(&id.job) {
            let worker = &presence.hello.name;
            warn!(worker, job = %id.job, unit = id.unit, reason, "a worker cannot count a job, and gets no more of it");
            job.last_failure =
                Some(format!("no worker can count it: unit {} failed on worker {worker:?}: {reason}", id.unit));
            presence.failed_jobs.push(id.job);
        }
    }

    /// Makes the worker's leases match what it holds. Returns the units that it should drop.
    fn reconcile(&mut self, key: WorkerKey, held: &[HeldUnit], now: Duration) -> Vec<UnitId> {
        let (mut kept, mut revoked) = (BTreeSet::new(), Vec::new());
        for held in held {
            if self.confirm_lease(key, held, now) {
                kept.insert(held.id);
            } else {
                revoked.push(held.id);
            }
        }
        let Some(presence) = self.present.get_mut(&key) else { return revoked };
        let dropped: Vec<UnitId> = presence.held.difference(&kept).copied().collect();
        presence.held = kept;
        self.requeue(key, &dropped, "no longer held", now);
        revoked
    }

    /// Whether the unit is still wanted from this worker. A lease that expired or died with a coordinator is made anew.
    fn confirm_lease(&mut self, worker: WorkerKey, held: &HeldUnit, now: Duration) -> bool {
        let Some(job) = self.jobs.get_mut(&held.id.job).filter(|job| job.is_running()) else { return false };
        let is_tail = job.book.todo.is_empty();
        let Some(flight) = job.book.flight(held.id.unit).filter(|flight| flight.wants(worker)) else { return false };
        let started = held.running_for.map(|running_for| now.saturating_sub(running_for));
        if let Some(lease) = flight.leases.iter_mut().find(|lease| lease.worker == worker) {
            lease.started = started;
            // A long unit is paid for as it runs, and not only when it ends.
            let unpaid = (held.running_for.unwrap_or_default().as_secs_f64() - lease.charged).max(0.0);
            lease.charged += unpaid;
            job.service += unpaid;
            return true;
        }
        // While there is other work, only the copy that is furthest along carries on.
        if !is_tail && !flight.leases.is_empty() {
            let never = Duration::MAX;
            if flight.leases.iter().any(|lease| lease.started.unwrap_or(never) <= started.unwrap_or(never)) {
                return false;
            }
            self.revoke_all(held.id, now);
        }
        let lease = Lease { worker, granted: started.unwrap_or(now), started, charged: 0.0 };
        self.jobs.get_mut(&held.id.job).map(|job| job.book.lease(held.id.unit, lease)).is_some()
    }

    /// Ends a lease that brought no subtotal.
    fn abandon(&mut self, worker: WorkerKey, id: UnitId, now: Duration) {
        if let Some(presence) = self.present.get_mut(&worker) {
            presence.held.remove(&id);
        }
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        if let Some(lease) = job.book.unlease(id.unit, worker) {
            let wasted = lease.started.map_or(0.0, |started| (now - started).as_secs_f64());
            job.record.times.duplicate += wasted;
            job.service += wasted - lease.charged;
            self.counters.core_seconds += wasted;
        }
    }

    /// Ends every lease on a unit, and has the holders told.
    pub(super) fn revoke_all(&mut self, id: UnitId, now: Duration) {
        while let Some(&Lease { worker, .. }) =
            self.jobs.get(&id.job).and_then(|job| job.book.flights.get(&id.unit)?.leases.last())
        {
            self.abandon(worker, id, now);
            self.outbox.nudges.extend(self.present.get(&worker).map(|presence| presence.hello.id));
        }
    }

    /// `units` are sorted.
    fn requeue(&mut self, worker: WorkerKey, units: &[UnitId], reason: &'static str, now: Duration) {
        for units in units.chunk_by(|a, b| a.job == b.job) {
            units.iter().for_each(|&id| self.abandon(worker, id, now));
            let (job, units) = (units[0].job, units.len() as u64);
            self.jobs.entry(job).and_modify(|job| job.new_work += units);
            self.counters.units_requeued += units;
            info!(%job, units, worker = self.roster.name(worker), reason, "units requeued");
        }
    }

    /// Ends a worker's presence. Returns the units that it held.
    pub(super) fn dismiss(&mut self, key: WorkerKey, reason: &'static str, now: Duration) -> Vec<UnitId> {
        self.advance(now);
        let Some(presence) = self.present.remove(&key) else { return Vec::new() };
        self.total_threads -= presence.hello.threads;
        if presence.is_hungry {
            self.hungry.retain(|&other| other != key);
        }
        let held: Vec<UnitId> = presence.held.into_iter().collect();
        self.requeue(key, &held, reason, now);
        self.roster.forget_unless_stored(key);
        held
    }

    pub(super) fn expire_leases(&mut self, stall: Duration, now: Duration) {
        let mut expired = Vec::new();
        for (&key, presence) in &mut self.present {
            presence.expires += stall;
            if presence.expires <= now {
                expired.push((key, presence.hello.id, presence.hello.name.clone()));
            }
        }
        for (key, worker, name) in expired {
            warn!(worker = name, "worker lost");
            let held = self.dismiss(key, "lease expired", now);
            self.counters.workers_lost += 1;
            self.counters.leases_expired += held.len() as u64;
            self.outbox.lost.push(worker);
            held.iter().for_each(|&id| self.strike(id, worker, &name, now));
            if self.blamed.len() >= REMEMBERED_LOSSES {
                self.blamed.pop_first();
            }
            self.blamed.insert(worker, held);
        }
    }

    /// Any unit that a vanished worker held may be what killed it.
    fn strike(&mut self, id: UnitId, worker: u64, name: &str, now: Duration) {
        let Some(job) = self.jobs.get_mut(&id.job).filter(|job| job.is_running()) else { return };
        // Copies that vanish together, as in a partition, are one strike: that of the last to go.
        let Some(flight) = job.book.flights.get_mut(&id.unit).filter(|flight| flight.leases.is_empty()) else { return };
        flight.strikes.push(worker);
        if flight.strikes.len() >= STRIKES_TO_FAIL {
            let reason = format!(
                "unit {} keeps killing workers: {STRIKES_TO_FAIL} in a row vanished with it, the last being \
                 {name:?}. Check their memory and their logs, then resume the job",
                id.unit
            );
            self.stop(id.job, State::Halted { reason }, now);
        }
    }
}
