//! Keeps the jobs, the fleet and the leases in step: a lease lasts only while its worker is here, its job runs and its
//! unit needs it, and the time that it took is accounted for when it ends.

use std::{collections::BTreeSet, mem, time::Duration};

use nqueens_proto::work::{HeldUnit, JobId, UnitId};
use tracing::{info, warn};

use super::{
    events::{EventKind, Events, counted},
    fitness::Fitness,
    fleet::{Exit, Fleet},
    jobs::{Job, Jobs, Timing},
    leases::{LOSSES_TO_FAIL, Lease, Leases, Loss},
};
use crate::{
    ledger::{Account, Effect, Ledger, Need, Recheck, Roster, VoteKind},
    plant::{Bug, planted},
    records::{State, Vote, WorkerKey},
};

/// Each part guards its own state. What changes two of them is done here.
pub(super) struct Dispatch {
    pub jobs: Jobs,
    pub fleet: Fleet,
    pub leases: Leases,
    pub events: Events,
    /// The moment up to which the jobs' times are accounted for.
    clock: Duration,
}

impl Dispatch {
    pub(super) fn new(jobs: Jobs, fleet: Fleet, events: Events) -> Self {
        Self { jobs, fleet, leases: Leases::default(), events, clock: Duration::ZERO }
    }

    /// Accounts for the time up to `now`. Call it before the running jobs or the threads change.
    pub(super) fn advance(&mut self, now: Duration) {
        let seconds = (now - mem::replace(&mut self.clock, now)).as_secs_f64();
        let leased = |job: &Job| self.leases.queue(job.id()).leased() as f64;
        let (jobs, all_leased) = (self.jobs.running().count() as f64, self.jobs.running().map(leased).sum::<f64>());
        // Jobs that run together are offered the threads in proportion to the units that they have out.
        for job in self.jobs.running_mut() {
            let share = if all_leased > 0.0 { leased(job) / all_leased } else { 1.0 / jobs };
            job.pass_time(seconds, self.fleet.threads() as f64 * share);
        }
    }

    /// Somebody is counting the job, which may have waited until now.
    pub(super) fn begin(&mut self, id: JobId, now: Duration) {
        if self.jobs.get(id).is_some_and(|job| job.record().is_untouched) {
            self.advance(now);
            self.jobs.get_mut(id).into_iter().for_each(Job::begin);
        }
    }

    /// Takes a vote that the ledger has entered, and ends any lease that it answers.
    pub(super) fn note_vote(&mut self, id: UnitId, vote: Vote, effect: &Effect, timing: Timing, now: Duration) {
        let Some(job) = self.jobs.get_mut(id.job) else { return };
        let is_newcomer = !job.efforts().contains_key(&vote.worker) && self.fleet.get(vote.worker).is_some();
        job.note_vote(id.unit, vote, effect, timing, now);
        if is_newcomer {
            let here =
                self.fleet.workers().filter(|it| it.disconnected.is_none() && job.efforts().contains_key(&it.key));
            job.note_crew(&Vec::from_iter(here.map(|worker| worker.hello.threads)));
        }
        job.charge(timing.seconds - self.leases.end(id, vote.worker).map_or(0.0, |lease| lease.charged));
        let counters = &mut self.events.counters;
        counters.units_done += u64::from(effect.kind == VoteKind::First);
        counters.rechecks += u64::from(effect.is_recheck(vote));
        counters.core_seconds += timing.seconds;
    }

    /// Brings a job and its leases in line with what the ledger has done to a unit.
    pub(super) fn follow(&mut self, id: UnitId, effect: Effect, ledger: &Ledger, now: Duration) {
        let Some(job) = self.jobs.get_mut(id.job) else { return };
        job.follow(ledger.account(id.job));
        self.leases.set_need(id, &effect.needed, effect.needs);
        self.revoke_useless(id, ledger.roster(), now);
    }

    /// Whether the worker has a lease on a unit that it says it holds.
    pub(super) fn renew(&mut self, key: WorkerKey, held: &HeldUnit, now: Duration) -> bool {
        let (Some(unpaid), Some(job)) = (self.leases.renew(key, held, now), self.jobs.get_mut(held.id.job)) else {
            return false;
        };
        // A long unit is paid for as it runs, and not only when it ends.
        job.charge(unpaid);
        true
    }

    /// Makes anew a lease that expired or died with a coordinator. Whether the unit is still wanted from this worker.
    pub(super) fn remake(
        &mut self,
        key: WorkerKey,
        held: &HeldUnit,
        need: Need,
        roster: &Roster,
        now: Duration,
    ) -> bool {
        let (Some(job), Some(worker)) = (self.jobs.get(held.id.job), self.fleet.get(key)) else { return false };
        let fitness = Fitness::new(job, &self.fleet, roster, now);
        // Which engine the worker was asked for is forgotten, so a unit that calls for one starts again.
        let calls_for_engine = need != Need::Count && fitness.engine(worker, &need).is_some();
        if !job.is_running() || calls_for_engine || !fitness.suits(worker, &need, &Default::default()) {
            return false;
        }
        let started = held.running_for.map(|running_for| now.saturating_sub(running_for));
        // While there is other work, only the copy that is furthest along carries on.
        let has_other_work = self.leases.queue(job.id()).fresh(job.record().units_left()) > 0;
        if let Some(claim) = self.leases.claim(held.id).filter(|_| has_other_work) {
            let never = Duration::MAX;
            if claim.leases.iter().any(|lease| lease.started.unwrap_or(never) <= started.unwrap_or(never)) {
                return false;
            }
            self.revoke_all(held.id, now);
        }
        self.leases.grant(held.id, need, Lease { worker: key, granted: now, started, charged: 0.0, engine: None });
        self.begin(held.id.job, now);
        true
    }

    /// Ends a lease that brought no subtotal.
    fn abandon(&mut self, key: WorkerKey, id: UnitId, now: Duration) {
        self.fleet.accrue(key, self.leases.held(key).len(), now);
        let (Some(lease), Some(job)) = (self.leases.end(id, key), self.jobs.get_mut(id.job)) else { return };
        let since = lease.started.map_or(now, |started| started.max(lease.granted));
        let wasted = self.fleet.cpu_seconds_since(key, since);
        job.waste(wasted);
        job.charge(wasted - lease.charged);
        self.events.counters.core_seconds += wasted;
    }

    fn revoke(&mut self, holders: Vec<WorkerKey>, id: UnitId, now: Duration) {
        for holder in holders {
            self.abandon(holder, id, now);
            self.fleet.nudge(holder);
        }
    }

    fn revoke_all(&mut self, id: UnitId, now: Duration) {
        let leases = self.leases.claim(id).into_iter().flat_map(|claim| &claim.leases);
        self.revoke(leases.map(|lease| lease.worker).collect(), id, now);
    }

    /// Ends the leases on a unit that do not serve what it now needs.
    pub(super) fn revoke_useless(&mut self, id: UnitId, roster: &Roster, now: Duration) {
        let (Some(claim), Some(job)) = (self.leases.claim(id), self.jobs.get(id.job)) else { return };
        let fitness = Fitness::new(job, &self.fleet, roster, now);
        let useless = claim.leases.iter().filter(|lease| {
            self.fleet.get(lease.worker).is_some_and(|worker| {
                let has_wrong_engine =
                    fitness.engine(worker, &claim.need).is_some_and(|engine| lease.engine != Some(engine));
                has_wrong_engine || !fitness.suits(worker, &claim.need, &Default::default())
            })
        });
        self.revoke(useless.map(|lease| lease.worker).collect(), id, now);
    }

    /// Ends the worker's leases on all units but those `kept`.
    pub(super) fn requeue(&mut self, key: WorkerKey, kept: &BTreeSet<UnitId>, reason: &'static str, now: Duration) {
        let dropped: Vec<UnitId> = self.leases.held(key).difference(kept).copied().collect();
        for units in dropped.chunk_by(|a, b| a.job == b.job) {
            units.iter().for_each(|&id| self.abandon(key, id, now));
            let (job, units) = (units[0].job, units.len() as u64);
            self.leases.offer(job, units);
            self.events.counters.units_requeued += units;
            let Some(who @ (worker, machine)) = self.fleet.get(key).map(|worker| worker.who()) else { return };
            info!(%job, units, worker, machine, reason, "units requeued");
            self.events.add(now, EventKind::Requeued, who, Some(job), format!("{}, {reason}", counted(units, "unit")));
        }
    }

    /// Ends a worker's leases, and its place in the fleet.
    pub(super) fn dismiss(&mut self, key: WorkerKey, exit: Exit, now: Duration) {
        self.advance(now);
        self.requeue(key, &BTreeSet::new(), exit.reason(), now);
        self.fleet.remove(key, exit, now);
    }

    /// Dismisses a worker whose time is over. Returns the jobs that cannot go on for it, each with its new state.
    pub(super) fn give_up(&mut self, key: WorkerKey, roster: &Roster, now: Duration) -> Vec<(JobId, State)> {
        let Some(lost) = self.fleet.get(key) else { return Vec::new() };
        let exit = if lost.disconnected.is_some() { Exit::ConnectionClosed } else { Exit::FellSilent };
        let (who @ (worker, machine), held) = (lost.who(), self.leases.held(key).clone());
        warn!(worker, machine, reason = exit.reason(), "worker lost");
        self.events.add(now, EventKind::Lost, who, None, exit.reason().to_owned());
        self.events.counters.workers_lost += 1;
        self.events.counters.leases_expired += held.len() as u64;

        let worker = worker.to_owned();
        let halt = |UnitId { job, unit }| {
            let reason = format!(
                "unit {unit} keeps killing workers: at least {LOSSES_TO_FAIL} in a row vanished with it, the last being \
                 {worker:?}. Check their memory and their logs, then resume the job"
            );
            (job, State::Halted { reason })
        };
        let halts =
            held.into_iter().filter(|&id| self.note_loss(key, id, roster, now) == Some(true)).map(halt).collect();
        self.dismiss(key, exit, now);
        halts
    }

    /// Whether the unit has now lost so many workers that its job cannot go on.
    fn note_loss(&mut self, key: WorkerKey, id: UnitId, roster: &Roster, now: Duration) -> Option<bool> {
        let (job, worker) = (self.jobs.get(id.job)?, self.fleet.get(key)?);
        let claim = self.leases.claim(id).filter(|claim| claim.leases.len() == 1 || !planted(Bug::CopiesHideLosses))?;
        let (lease, fitness) = (claim.lease_of(key)?, Fitness::new(job, &self.fleet, roster, now));
        let loss = Loss {
            process: worker.hello.id,
            identity: worker.identity,
            granted: lease.granted,
            vanished: worker.disconnected.unwrap_or(now),
            was_fair_trial: lease.started.is_some() && fitness.is_fair_trial(worker, &claim.need, &claim.losses),
        };
        // Other jobs do without the recheck, and the coordinator gives the opinion itself.
        let is_vital = claim.need == Need::Count
            || (job.record().must_have_rechecks() && matches!(claim.need, Need::Recheck(Recheck { has: None, .. })));
        Some(self.leases.add_loss(id, loss) && is_vital)
    }

    /// Nudges about as many idle workers as the job has new units for.
    pub(super) fn rouse_idle_workers(&mut self, id: JobId) {
        if let Some(job) = self.jobs.get(id).filter(|job| job.is_running()) {
            self.fleet.nudge_hungry(job.record(), self.leases.take_offer(id));
        }
    }

    /// Sets a paused or halted job running, with nothing held against its units or its workers.
    pub(super) fn resume(&mut self, id: JobId, now: Duration) {
        self.advance(now);
        self.jobs.resume(id, now);
        self.leases.forget_losses(id);
        self.fleet.forget_job(id);
    }

    /// Takes an open job to any state but running, and frees its workers.
    pub(super) fn stop(&mut self, id: JobId, state: State, account: &Account, now: Duration) {
        self.advance(now);
        self.leases.claimed(id).into_iter().for_each(|unit| self.revoke_all(unit, now));
        if !state.is_open() {
            self.leases.close(id);
            self.fleet.forget_job(id);
        }
        self.jobs.stop(id, state, account, now);
    }
}
