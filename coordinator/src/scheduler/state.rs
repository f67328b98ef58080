//! What the scheduler holds, and the few steps that keep its parts in agreement: the ledger, each job's queue and
//! record, and what each worker holds.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::PlanSpec;
use nqueens_trust::Directory;
use tracing::error;

use super::{
    costs::Costs,
    events::{Counters, Events},
    fitness::Fitness,
    fleet::Fleet,
    forecast::Forecast,
    hearings::{Arbitration, Hearings},
    queue::Queue,
};
use crate::{
    ledger::{Effect, Ledger, Need, Unreadable},
    records::{Change, Efforts, JobRecord, State, WorkerKey},
};

/// What the caller must do.
#[derive(Default)]
pub(crate) struct Outbox {
    /// If this is set the scheduler's state is unsound. Nothing else may be done, and it must not be used again.
    pub damage: Option<Unreadable>,
    pub changes: Vec<Change>,
    /// Jobs whose views have changed.
    pub refreshed: BTreeSet<JobId>,
    /// The ids of workers that should report now.
    pub nudges: BTreeSet<u64>,
    /// The ids of workers that are given up. Their connections should close.
    pub lost: Vec<u64>,
    pub arbitrations: Vec<Arbitration>,
    /// Plans to build, and to pass to `on_plan_built`.
    pub plans: Vec<(JobId, PlanSpec)>,
}

/// A job whose units may yet be counted.
pub(super) struct Job {
    pub record: JobRecord,
    pub efforts: Efforts,
    pub queue: Queue,
    pub costs: Costs,
    /// Core seconds had or promised. The job with the least goes next.
    pub service: f64,
    /// Units are urgent until `service` reaches this.
    pub head_start_ends: f64,
    /// When a unit was last counted or confirmed.
    pub last_progress: Duration,
    /// Until then, it does not end for want of a worker to recheck it.
    pub expects_workers_until: Duration,
    /// Other machines have left its rechecks undone for too long, so they no longer have first claim on them.
    pub has_waited_for_others: bool,
    /// Why a worker last failed to count a unit.
    pub last_failure: Option<String>,
    /// Units that came up for grabs since idle workers were last nudged.
    pub new_work: u64,
    pub forecast: Forecast,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.record.state == State::Running
    }

    pub fn backlog(&self) -> u64 {
        self.queue.backlog(self.record.units_left())
    }
}

pub(crate) struct Scheduler {
    /// The time since 1970 at which `now` was zero.
    pub(super) epoch: Duration,
    /// The moment up to which the jobs' times are accounted for.
    pub(super) clock: Duration,
    pub(super) last_tick: Duration,
    pub(super) last_checkpoint: Duration,

    pub(super) ledger: Ledger,
    pub(super) fleet: Fleet,
    pub(super) hearings: Hearings,
    pub(super) jobs: BTreeMap<JobId, Job>,
    pub(super) closed: BTreeMap<JobId, (JobRecord, Efforts)>,
    pub(super) next_number: u64,
    /// The units that each lost process held, by its id, so that its return can clear them.
    pub(super) held_by_lost: BTreeMap<u64, Vec<UnitId>>,

    /// Closed jobs whose figures do not yet show a late vote.
    pub(super) unreviewed: BTreeSet<JobId>,
    /// The machines that workers have named since the last tick.
    pub(super) directory: Directory,

    pub(super) counters: Counters,
    pub(super) events: Events,
    /// Jobs whose records have changed, and those whose efforts are to be stored too.
    pub(super) dirty: BTreeSet<JobId>,
    pub(super) dirty_efforts: BTreeSet<JobId>,
    pub(super) outbox: Outbox,
}

impl Scheduler {
    pub fn record(&self, id: JobId) -> Option<&JobRecord> {
        self.jobs.get(&id).map(|job| &job.record).or_else(|| self.closed.get(&id).map(|(record, _)| record))
    }

    pub fn records(&self) -> impl Iterator<Item = &JobRecord> {
        self.jobs.values().map(|job| &job.record).chain(self.closed.values().map(|(record, _)| record))
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Job> {
        self.jobs.values().filter(|job| job.is_running())
    }

    pub(super) fn fitness<'a>(&'a self, job: &'a Job, now: Duration) -> Fitness<'a> {
        let (fleet, roster) = (&self.fleet, self.ledger.roster());
        Fitness { job: &job.record, prefers_other_machines: !job.has_waited_for_others, fleet, roster, now }
    }

    /// `None` once an open job's entries have proved unreadable, which ends the coordinator.
    pub(super) fn read<T>(&mut self, outcome: Result<T, Unreadable>) -> Option<T> {
        outcome.map_err(|damage| self.outbox.damage = Some(damage)).ok()
    }

    pub(super) fn nudge(&mut self, worker: WorkerKey) {
        self.outbox.nudges.extend(self.fleet.get(worker).map(|worker| worker.hello.id));
    }

    /// Accounts for the time up to `now`. Call it before the running jobs or the threads change.
    pub(super) fn advance(&mut self, now: Duration) {
        let seconds = (now - std::mem::replace(&mut self.clock, now)).as_secs_f64();
        let (jobs, leased) =
            self.running().fold((0.0, 0.0), |(jobs, leased), job| (jobs + 1.0, leased + job.queue.leased() as f64));
        // Jobs that run together are offered the threads in proportion to the units that they have out.
        let threads = self.fleet.threads() as f64;
        for job in self.jobs.values_mut().filter(|job| job.is_running()) {
            job.record.times.wall += seconds;
            let share = if leased > 0.0 { job.queue.leased() as f64 / leased } else { 1.0 / jobs };
            job.record.times.offered += seconds * threads * share;
        }
    }

    /// Brings a job's record and queue in line with what the ledger has done to a unit.
    pub(super) fn follow(&mut self, id: UnitId, effect: Effect) {
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        job.record.tally = self.ledger.account(id.job).tally();
        job.new_work += u64::from(effect.needs != Need::Nothing);
        job.queue.set_need(id.unit, &effect.needed, effect.needs);
        self.dirty.insert(id.job);
    }

    /// Has the ledger work an open job out again, and carries its leases over. Returns how many units are undone.
    pub(super) fn rebuild(&mut self, id: JobId, is_share_raised: bool, now: Duration) -> u64 {
        let queue = self.ledger.open(&self.jobs[&id].record);
        self.read(queue).map_or(0, |queue| self.replace_queue(id, queue, is_share_raised, now))
    }

    /// Works out again every job that has votes of these workers. Returns how many units are undone.
    pub(super) fn reread_jobs_of(&mut self, workers: &BTreeSet<WorkerKey>, now: Duration) -> u64 {
        let has_their_votes = |&id: &JobId| self.ledger.account(id).workers().any(|key| workers.contains(&key));
        let open: Vec<JobId> = self.jobs.keys().copied().filter(has_their_votes).collect();
        for (&id, (record, efforts)) in &self.closed {
            if efforts.keys().any(|key| workers.contains(key) && !record.retracted.contains(key)) {
                self.unreviewed.insert(id);
            }
        }
        self.review_closed_jobs();
        open.into_iter().map(|id| self.rebuild(id, false, now)).sum()
    }

    pub(super) fn review_closed_jobs(&mut self) {
        for id in std::mem::take(&mut self.unreviewed) {
            let Some((record, efforts)) = self.closed.get_mut(&id) else { continue };
            if let Err(damage) = self.ledger.review(record, efforts) {
                error!(job = %id, %damage, "cannot read an ended job's subtotals");
                let labels = efforts.keys().filter(|key| !record.retracted.contains(key));
                record
                    .doubt
                    .machines
                    .extend(labels.filter_map(|&key| self.ledger.roster().barred_as(key).map(str::to_owned)));
            }
            self.dirty.insert(id);
            self.dirty_efforts.insert(id);
        }
    }

    /// The second half of [`Self::rebuild`].
    pub(super) fn replace_queue(&mut self, id: JobId, queue: Queue, is_share_raised: bool, now: Duration) -> u64 {
        let (Some(job), account) = (self.jobs.get_mut(&id), self.ledger.account(id)) else { return 0 };
        let record = &mut job.record;
        let undone = record.tally.units.saturating_sub(account.tally().units);
        if undone > 0 {
            let share = undone as f64 / record.tally.units as f64;
            record.times.duplicate += record.times.useful * share;
            record.times.useful *= 1.0 - share;
            record.cost_done = record.cost_done.min((record.cost_done as f64 * (1.0 - share)) as u128);
            record.regression = Default::default();
        }
        if (record.tally, &record.retracted) != (account.tally(), &account.terms().retracted) {
            (record.tally, record.retracted) = (account.tally(), account.terms().retracted.clone());
            self.dirty.insert(id);
        }
        account.credit(&mut job.efforts);
        self.dirty_efforts.extend((undone > 0).then_some(id));
        let claims = std::mem::replace(&mut job.queue, queue).into_claims();
        let units: Vec<u64> = claims.keys().copied().collect();
        for (unit, claim) in claims {
            let need = self.ledger.need(UnitId { job: id, unit });
            let need = self.read(need).unwrap_or(Need::Nothing);
            if let Some(job) = self.jobs.get_mut(&id) {
                job.queue.adopt(unit, claim, need);
            }
        }
        let requests = self.ledger.request_rechecks(id, is_share_raised);
        for (unit, effect) in self.read(requests).into_iter().flatten() {
            self.follow(UnitId { job: id, unit }, effect);
        }
        units.into_iter().for_each(|unit| self.revoke_useless(UnitId { job: id, unit }, now));
        self.jobs.entry(id).and_modify(|job| job.new_work = job.backlog());
        self.hearings.note_change();
        undone
    }

    /// Ends a lease that brought no subtotal.
    pub(super) fn abandon(&mut self, key: WorkerKey, id: UnitId, now: Duration) {
        let (Some(worker), Some(job)) = (self.fleet.get_mut(key), self.jobs.get_mut(&id.job)) else { return };
        worker.accrue(now);
        worker.held.remove(&id);
        if let Some(lease) = job.queue.unlease(id.unit, key) {
            // Since it was last heard from, it may have been suspended.
            let since = lease.started.map_or(now, |started| started.max(lease.granted));
            let cpu_share = f64::from(worker.cpu_percent.unwrap_or(100)) / 100.0;
            let wasted = worker.believe(worker.last_contact.saturating_sub(since).as_secs_f64()) * cpu_share;
            job.record.times.duplicate += wasted;
            job.service += wasted - lease.charged;
            self.counters.core_seconds += wasted;
        }
    }

    /// Ends every lease on a unit, and has the holders told.
    pub(super) fn revoke_all(&mut self, id: UnitId, now: Duration) {
        let claim = self.jobs.get(&id.job).and_then(|job| job.queue.claim(id.unit));
        let holders = claim.iter().flat_map(|claim| &claim.leases).map(|lease| lease.worker).collect();
        self.revoke(holders, id, now);
    }

    /// Ends the leases on a unit that do not serve what it now needs.
    pub(super) fn revoke_useless(&mut self, id: UnitId, now: Duration) {
        let Some(job) = self.jobs.get(&id.job) else { return };
        let Some(claim) = job.queue.claim(id.unit) else { return };
        let fitness = self.fitness(job, now);
        let useless = claim.leases.iter().filter(|lease| {
            self.fleet.get(lease.worker).is_some_and(|worker| {
                let has_wrong_engine =
                    fitness.engine(worker, &claim.need).is_some_and(|engine| lease.engine != Some(engine));
                has_wrong_engine || !fitness.suits(worker, &claim.need, &Default::default())
            })
        });
        self.revoke(useless.map(|lease| lease.worker).collect(), id, now);
    }

    fn revoke(&mut self, holders: Vec<WorkerKey>, id: UnitId, now: Duration) {
        for holder in holders {
            self.abandon(holder, id, now);
            self.nudge(holder);
        }
    }

    /// Takes an open job to any state but running, and frees its workers.
    pub(super) fn stop(&mut self, id: JobId, state: State, now: Duration) {
        self.advance(now);
        let Some(job) = self.jobs.get(&id) else { return };
        for unit in job.queue.claims().map(|(unit, _)| unit).collect::<Vec<_>>() {
            self.revoke_all(UnitId { job: id, unit }, now);
        }
        self.dirty.insert(id);
        self.dirty_efforts.insert(id);
        self.hearings.note_change();
        let Some(mut job) = self.jobs.remove(&id) else { return };
        self.ledger.account(id).credit(&mut job.efforts);
        job.record.finished_at = state.has_ended().then_some(self.epoch + now);
        job.record.state = state;
        if job.record.state.is_open() {
            job.costs = Costs::Unknown;
            self.jobs.insert(id, job);
        } else {
            self.ledger.close(id);
            self.fleet.forget_job(id);
            self.closed.insert(id, (job.record, job.efforts));
        }
    }
}
