//! A worker's leases follow from what it says that it holds, and end when it goes.

use std::{collections::BTreeSet, time::Duration};

use nqueens_proto::work::{HeldUnit, UnitId};
use tracing::{info, warn};

use super::{
    events::EventKind,
    fleet::Exit,
    losses::{LOSSES_TO_FAIL, Loss},
    queue::Lease,
    state::Scheduler,
    wording::counted,
};
use crate::{
    ledger::{Need, Recheck},
    plant::{Bug, planted},
    records::{State, WorkerKey},
};

const REMEMBERED_LOSSES: usize = 4096;

impl Scheduler {
    /// Makes the worker's leases match what it holds. Returns the units that it should drop.
    pub(super) fn reconcile(&mut self, key: WorkerKey, held: &[HeldUnit], now: Duration) -> Vec<UnitId> {
        let (mut kept, mut revoked) = (BTreeSet::new(), Vec::new());
        for held in held {
            if self.renew_lease(key, held, now) || self.remake_lease(key, held, now).is_some() {
                kept.insert(held.id);
            } else {
                revoked.push(held.id);
            }
        }
        let dropped: Vec<UnitId> =
            self.fleet.get(key).iter().flat_map(|worker| worker.held.difference(&kept)).copied().collect();
        self.requeue(key, &dropped, "no longer held", now);
        revoked
    }

    fn renew_lease(&mut self, key: WorkerKey, held: &HeldUnit, now: Duration) -> bool {
        let Some(job) = self.jobs.get_mut(&held.id.job) else { return false };
        let Some(lease) = job.queue.lease_mut(held.id.unit, key) else { return false };
        lease.started = held.running_for.map(|running_for| now.saturating_sub(running_for));
        // A long unit is paid for as it runs, and not only when it ends.
        let seen = held.running_for.unwrap_or_default().min(now - lease.granted);
        let unpaid = (seen.as_secs_f64() - lease.charged).max(0.0);
        lease.charged += unpaid;
        job.service += unpaid;
        true
    }

    /// Makes anew a lease that expired or died with a coordinator, if the unit is still wanted from this worker.
    fn remake_lease(&mut self, key: WorkerKey, &HeldUnit { id, running_for }: &HeldUnit, now: Duration) -> Option<()> {
        let record = &self.jobs.get(&id.job).filter(|job| job.is_running())?.record;
        if !record.has_unit(id.unit) {
            return None;
        }
        let need = self.ledger.need(id);
        let need = self.read(need)?;
        let (job, worker) = (&self.jobs[&id.job], self.fleet.get(key)?);
        let fitness = self.fitness(job, now);
        // Which engine the worker was asked for is forgotten, so a unit that calls for one starts again.
        let calls_for_engine = need != Need::Count && fitness.engine(worker, &need).is_some();
        if calls_for_engine || !fitness.suits(worker, &need, &Default::default()) {
            return None;
        }
        let started = running_for.map(|running_for| now.saturating_sub(running_for));
        // While there is other work, only the copy that is furthest along carries on.
        if let Some(claim) = job.queue.claim(id.unit).filter(|_| job.queue.fresh(job.record.units_left()) > 0) {
            let never = Duration::MAX;
            if claim.leases.iter().any(|lease| lease.started.unwrap_or(never) <= started.unwrap_or(never)) {
                return None;
            }
            self.revoke_all(id, now);
        }
        let lease = Lease { worker: key, granted: now, started, charged: 0.0, engine: None };
        self.jobs.get_mut(&id.job)?.queue.lease(id.unit, need, lease);
        self.fleet.get_mut(key)?.held.insert(id);
        Some(())
    }

    /// `units` are sorted.
    fn requeue(&mut self, key: WorkerKey, units: &[UnitId], reason: &'static str, now: Duration) {
        for units in units.chunk_by(|a, b| a.job == b.job) {
            units.iter().for_each(|&id| self.abandon(key, id, now));
            let (job, units) = (units[0].job, units.len() as u64);
            self.jobs.entry(job).and_modify(|job| job.new_work += units);
            self.counters.units_requeued += units;
            let (worker, machine) = (self.ledger.roster().name(key), self.ledger.roster().machine(key));
            info!(%job, units, worker, machine, reason, "units requeued");
            let detail = format!("{}, {reason}", counted(units, "unit"));
            self.events.add(now, EventKind::Requeued, (worker, machine), Some(job), detail);
        }
    }

    /// Ends a worker's leases, and its place in the fleet.
    pub(super) fn dismiss(&mut self, key: WorkerKey, exit: Exit, now: Duration) {
        self.advance(now);
        let Some(worker) = self.fleet.get(key) else { return };
        self.requeue(key, &Vec::from_iter(worker.held.clone()), exit.reason(), now);
        self.fleet.remove(key, exit, now);
        self.ledger.on_departure(key);
        self.hearings.note_change();
    }

    /// Gives up the workers whose time is over. `stall` is how long the coordinator itself stood still.
    pub(super) fn expire_leases(&mut self, stall: Duration, now: Duration) {
        self.fleet.workers_mut().for_each(|worker| worker.expires += stall);
        let expired: Vec<WorkerKey> =
            self.fleet.workers().filter(|worker| worker.expires <= now).map(|worker| worker.key).collect();
        for key in expired {
            let Some(worker) = self.fleet.get(key) else { continue };
            let exit = if worker.disconnected.is_some() { Exit::ConnectionClosed } else { Exit::FellSilent };
            let (id, name, machine) = (worker.hello.id, worker.hello.name.clone(), worker.hello.machine.as_str());
            warn!(worker = name, machine, reason = exit.reason(), "worker lost");
            self.events.add(now, EventKind::Lost, (&name, machine), None, exit.reason().to_owned());
            let held = Vec::from_iter(worker.held.clone());
            self.counters.workers_lost += 1;
            self.counters.leases_expired += held.len() as u64;
            self.outbox.lost.push(id);

            let killers: Vec<UnitId> =
                held.iter().copied().filter(|&unit| self.note_loss(key, unit, now) == Some(true)).collect();
            self.dismiss(key, exit, now);
            for killer in killers {
                let reason = format!(
                    "unit {} keeps killing workers: at least {LOSSES_TO_FAIL} in a row vanished with it, the last being \
                     {name:?}. Check their memory and their logs, then resume the job",
                    killer.unit
                );
                self.stop(killer.job, State::Halted { reason }, now);
            }
            if self.held_by_lost.len() >= REMEMBERED_LOSSES {
                self.held_by_lost.pop_first();
            }
            self.held_by_lost.insert(id, held);
        }
    }

    /// Whether the unit has now lost so many workers that its job cannot go on.
    fn note_loss(&mut self, key: WorkerKey, id: UnitId, now: Duration) -> Option<bool> {
        let (job, worker) = (self.jobs.get(&id.job)?, self.fleet.get(key)?);
        let claim =
            job.queue.claim(id.unit).filter(|claim| claim.leases.len() == 1 || !planted(Bug::CopiesHideLosses))?;
        let lease = claim.lease_of(key)?;
        let loss = Loss {
            process: worker.hello.id,
            identity: worker.identity,
            granted: lease.granted,
            vanished: worker.disconnected.unwrap_or(now),
            was_fair_trial: lease.started.is_some()
                && self.fitness(job, now).is_fair_trial(worker, &claim.need, &claim.losses),
        };
        // Other jobs do without the recheck, and the coordinator gives the opinion itself.
        let is_vital = claim.need == Need::Count
            || (job.record.must_have_rechecks() && matches!(claim.need, Need::Recheck(Recheck { has: None, .. })));
        let losses = self.jobs.get_mut(&id.job)?.queue.losses_mut(id.unit)?;
        losses.add(loss);
        Some(is_vital && losses.is_fatal())
    }

    /// A lost process is back. It was cut off or frozen, so its units did not kill it.
    pub(super) fn forgive_losses(&mut self, process: u64) {
        for id in self.held_by_lost.remove(&process).unwrap_or_default() {
            if let Some(losses) = self.jobs.get_mut(&id.job).and_then(|job| job.queue.losses_mut(id.unit)) {
                losses.forgive(process);
            }
        }
    }
}
