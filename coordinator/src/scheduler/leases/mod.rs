//! Who holds which unit. It is kept by unit in each job's [`Queue`], and by worker here, and only this changes either.

mod losses;
mod queue;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use nqueens_proto::work::{HeldUnit, JobId, UnitId};

pub(super) use self::{
    losses::{Credentials, LOSSES_TO_FAIL, Loss, Losses},
    queue::{Claim, Lease, Queue, Search},
};
use crate::{
    ledger::{Account, Need, Needs},
    records::{JobRecord, WorkerKey},
};

const REMEMBERED_LOSSES: usize = 4096;

#[derive(Default)]
pub(super) struct Leases {
    /// Of the open jobs.
    queues: BTreeMap<JobId, Queue>,
    /// No set is empty.
    held: BTreeMap<WorkerKey, BTreeSet<UnitId>>,
    /// The units that each lost process held, by its id, so that its return can clear them.
    held_by_lost: BTreeMap<u64, Vec<UnitId>>,
}

impl Leases {
    /// The job must be open.
    pub(super) fn queue(&self, job: JobId) -> &Queue {
        &self.queues[&job]
    }

    fn queue_mut(&mut self, job: JobId) -> &mut Queue {
        self.queues.get_mut(&job).expect("the job is open")
    }

    pub(super) fn claim(&self, id: UnitId) -> Option<&Claim> {
        self.queues.get(&id.job)?.claim(id.unit)
    }

    /// The job's units that have a claim. None if it is not open.
    pub(super) fn claimed(&self, job: JobId) -> Vec<UnitId> {
        self.queues.get(&job).into_iter().flat_map(Queue::claims).map(|(unit, _)| UnitId { job, unit }).collect()
    }

    pub(super) fn held(&self, worker: WorkerKey) -> &BTreeSet<UnitId> {
        static NONE: BTreeSet<UnitId> = BTreeSet::new();
        self.held.get(&worker).unwrap_or(&NONE)
    }

    pub(super) fn held_of(&self, worker: WorkerKey, job: JobId) -> impl Iterator<Item = &UnitId> {
        self.held(worker).range(UnitId { job, unit: 0 }..UnitId { job, unit: u64::MAX })
    }

    /// Gives a job a new queue. Any leases of the old one stay, with the need that `need_of` gives.
    pub(super) fn open(&mut self, job: JobId, needs: Needs, mut need_of: impl FnMut(UnitId) -> Need) {
        let mut queue = Queue::new(needs);
        for (unit, claim) in self.queues.remove(&job).into_iter().flat_map(Queue::into_claims) {
            queue.adopt(unit, claim, need_of(UnitId { job, unit }));
        }
        self.queues.insert(job, queue);
    }

    /// Its leases must have ended.
    pub(super) fn close(&mut self, job: JobId) {
        assert!(self.queues.remove(&job).is_none_or(|queue| queue.leased() == 0), "a job closes with a lease");
    }

    pub(super) fn set_need(&mut self, id: UnitId, old: &Need, new: Need) {
        self.queue_mut(id.job).set_need(id.unit, old, new);
    }

    /// The unit to lease next, of those that `suit` the worker. Only for a thread that `is_idle` is any unit copied.
    pub(super) fn next(
        &mut self,
        (job, account): (&JobRecord, &Account),
        (worker, is_idle): (WorkerKey, bool),
        search: &mut Search,
        suits: impl Fn(&Need, &Losses) -> bool,
        now: Duration,
    ) -> Option<(u64, Need)> {
        let queue = self.queue_mut(job.id());
        let may_copy = |claim: &Claim| claim.lease_of(worker).is_none() && suits(&claim.need, &claim.losses);
        let unleased = queue.next_unleased((&job.scope, account), search, &suits);
        unleased.or_else(|| queue.next_copy(is_idle, (job.mean_unit_seconds(), now), may_copy))
    }

    pub(super) fn grant(&mut self, id: UnitId, need: Need, lease: Lease) -> &Claim {
        assert!(self.held.entry(lease.worker).or_default().insert(id), "a worker gets a unit twice");
        self.queue_mut(id.job).lease(id.unit, need, lease)
    }

    /// Returns the seconds that the unit has run beyond those charged, which now count as charged.
    pub(super) fn renew(&mut self, worker: WorkerKey, held: &HeldUnit, now: Duration) -> Option<f64> {
        let lease = self.queues.get_mut(&held.id.job)?.lease_mut(held.id.unit, worker)?;
        lease.started = held.running_for.map(|running_for| now.saturating_sub(running_for));
        let seen = held.running_for.unwrap_or_default().min(now - lease.granted);
        let unpaid = (seen.as_secs_f64() - lease.charged).max(0.0);
        lease.charged += unpaid;
        Some(unpaid)
    }

    pub(super) fn end(&mut self, id: UnitId, worker: WorkerKey) -> Option<Lease> {
        let lease = self.queues.get_mut(&id.job)?.unlease(id.unit, worker)?;
        if self.held.get_mut(&worker).is_some_and(|held| held.remove(&id) && held.is_empty()) {
            self.held.remove(&worker);
        }
        Some(lease)
    }

    /// So many of the job's units are worth telling idle workers of.
    pub(super) fn offer(&mut self, job: JobId, units: u64) {
        self.queue_mut(job).offer(units);
    }

    pub(super) fn take_offer(&mut self, job: JobId) -> u64 {
        self.queue_mut(job).take_offer()
    }

    /// Offers all that waits for a worker, and once no unit is fresh, the leased ones that are worth a copy.
    pub(super) fn offer_backlog(&mut self, job: &JobRecord, now: Duration) {
        let queue = self.queue_mut(job.id());
        queue.forget_stragglers();
        let is_ending = queue.fresh(job.units_left()) == 0;
        let copies = if is_ending { queue.stragglers(job.mean_unit_seconds(), now) } else { 0 };
        queue.take_offer();
        queue.offer(queue.backlog(job.units_left()) + copies);
    }

    /// Holds a worker's loss against a unit that it had. Whether the unit has now lost too many.
    pub(super) fn add_loss(&mut self, id: UnitId, loss: Loss) -> bool {
        if self.held_by_lost.len() >= REMEMBERED_LOSSES && !self.held_by_lost.contains_key(&loss.process) {
            self.held_by_lost.pop_first();
        }
        self.held_by_lost.entry(loss.process).or_default().push(id);
        self.queue_mut(id.job).losses_mut(id.unit).is_some_and(|losses| {
            losses.add(loss);
            losses.is_fatal()
        })
    }

    /// A lost process is back. It was cut off or frozen, so its units did not kill it.
    pub(super) fn forgive(&mut self, process: u64) {
        for id in self.held_by_lost.remove(&process).unwrap_or_default() {
            if let Some(losses) = self.queues.get_mut(&id.job).and_then(|queue| queue.losses_mut(id.unit)) {
                losses.forgive(process);
            }
        }
    }

    pub(super) fn forget_losses(&mut self, job: JobId) {
        self.queue_mut(job).forget_losses();
    }

    /// Asserts that both indexes hold the same leases, and returns them.
    #[cfg(test)]
    pub(super) fn check(&self) -> BTreeSet<(WorkerKey, UnitId)> {
        let by_worker = self.held.iter().flat_map(|(&worker, units)| units.iter().map(move |&id| (worker, id)));
        let mut by_unit = BTreeSet::new();
        for (&job, queue) in &self.queues {
            for (unit, claim) in queue.claims() {
                by_unit.extend(claim.leases.iter().map(|lease| (lease.worker, UnitId { job, unit })));
            }
        }
        assert_eq!(by_unit, by_worker.collect());
        by_unit
    }
}
