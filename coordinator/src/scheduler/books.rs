//! Keeps the jobs in step with the ledger. Every vote and every bar goes through here.
//!
//! A bar or a higher share of rechecks has a job read again from its first unit. That is done a slice at a time, and
//! until it ends the job is *behind*: it is in doubt, and if it is open it is counted on but cannot finish.

use std::{
    collections::{BTreeMap, BTreeSet},
    task::Poll,
    time::Duration,
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_trust::Directory;
use tracing::{error, info, warn};

use super::{
    dispatch::Dispatch,
    events::{EventKind, Events, counted},
    fleet::Exit,
    jobs::{Job, Timing},
};
use crate::{
    ledger::{Ledger, Need, Needs, Unreadable, VoteKind},
    records::{Bar, Change, JobRecord, State, Vote, WorkerKey, WorkerRecord},
};

/// What remains to be read of a job that is behind.
#[derive(Clone, Copy)]
enum Arrears {
    /// An open job's account, which a draw of rechecks follows.
    Account,
    Draw,
    /// What bars and late votes mean for a closed job.
    Review,
}

pub(super) struct Books {
    ledger: Ledger,
    slice_units: u64,
    behind: BTreeMap<JobId, Arrears>,
    /// Closed jobs that are being read to open again, each with the highest share of rechecks that is asked for.
    reopening: BTreeMap<JobId, f64>,
    units_redone: u64,
    damage: Option<Unreadable>,
}

impl Books {
    pub(super) fn new(ledger: Ledger, slice_units: u64) -> Self {
        let (behind, reopening) = Default::default();
        Self { ledger, slice_units, behind, reopening, units_redone: 0, damage: None }
    }

    pub(super) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// How many units bars have undone since the coordinator started.
    pub(super) fn units_redone(&self) -> u64 {
        self.units_redone
    }

    pub(super) fn is_behind(&self, id: JobId) -> bool {
        self.behind.contains_key(&id)
    }

    pub(super) fn has_arrears(&self) -> bool {
        !self.behind.is_empty()
    }

    /// `None` if an open job's entries have proved unreadable, which ends the coordinator.
    pub(super) fn unless_damaged<T>(&mut self, outcome: Result<T, Unreadable>) -> Option<T> {
        outcome.map_err(|damage| self.damage = Some(damage)).ok()
    }

    pub(super) fn take_changes(&mut self) -> (Vec<Change>, Option<Unreadable>) {
        (self.ledger.take_changes(), self.damage.take())
    }

    /// Whether the disputes are worth another look.
    pub(super) fn take_news(&mut self) -> bool {
        self.ledger.take_news()
    }

    /// Gives a worker its key, unless it is barred.
    pub(super) fn admit(&mut self, worker: WorkerRecord) -> Result<WorkerKey, Bar> {
        self.ledger.admit(worker)
    }

    /// Gives a worker its key, whatever the bars.
    pub(super) fn enrol(&mut self, worker: WorkerRecord) -> WorkerKey {
        self.ledger.enrol(worker)
    }

    pub(super) fn dismiss(&mut self, dispatch: &mut Dispatch, key: WorkerKey, exit: Exit, now: Duration) {
        dispatch.dismiss(key, exit, now);
        self.ledger.on_departure(key);
    }

    /// Gives up the workers whose time is over.
    pub(super) fn expire_workers(&mut self, dispatch: &mut Dispatch, now: Duration) {
        for key in dispatch.fleet.expired(now) {
            let halts = dispatch.give_up(key, self.ledger.roster(), now);
            self.ledger.on_departure(key);
            halts.into_iter().for_each(|(id, state)| self.stop(dispatch, id, state, now));
        }
    }

    /// What a unit needs, if its job is open and has it.
    pub(super) fn need(&mut self, dispatch: &Dispatch, id: UnitId) -> Option<Need> {
        dispatch.jobs.get(id.job).filter(|job| job.record().has_unit(id.unit))?;
        let need = self.ledger.need(id);
        self.unless_damaged(need)
    }

    /// The job must have the unit, and the worker must not be barred. `None` if the vote is not kept.
    pub(super) fn vote(
        &mut self,
        dispatch: &mut Dispatch,
        (id, mut vote): (UnitId, Vote),
        timing: Timing,
        now: Duration,
    ) -> Option<VoteKind> {
        let kind = if let Some(job) = dispatch.jobs.get(id.job) {
            vote.engine = vote.engine.filter(|&engine| job.record().plan.can_count(id.unit, engine));
            let effect = self.ledger.vote(id, vote);
            let effect = self.unless_damaged(effect)?;
            let kind = effect.kind;
            dispatch.note_vote(id, vote, &effect, timing, now);
            dispatch.follow(id, effect, &self.ledger, now);
            kind
        } else {
            // Damage to a closed job shows when it is exported or rechecked.
            let counted = self.ledger.vote_late(dispatch.jobs.record(id.job)?, id.unit, vote).ok()??;
            dispatch.jobs.amend_closed(id.job, |record, _| {
                record.disagreements += 1;
                record.doubt.disputed_units += 1;
            });
            self.review(id.job);
            VoteKind::Differs(counted)
        };
        if let VoteKind::Differs(counted) = kind {
            self.note_disagreement(&mut dispatch.events, id, [counted, vote], now);
        }
        Some(kind)
    }

    fn note_disagreement(&self, events: &mut Events, id: UnitId, votes: [Vote; 2], now: Duration) {
        let (roster, [counted, other]) = (self.ledger.roster(), votes);
        let [(worker, machine), (other_worker, other_machine)] =
            votes.map(|vote| (roster.name(vote.worker), roster.machine(vote.worker)));
        let [engine, other_engine] = votes.map(|vote| vote.engine.map(tracing::field::display));
        warn!(
            job = %id.job, unit = id.unit, worker, machine, subtotal = %counted.subtotal, engine,
            other_worker, other_machine, other_subtotal = %other.subtotal, other_engine,
            "disagreement"
        );
        events.counters.disagreements += 1;
        let detail = format!("unit {}: {}, and {other_worker} says {}", id.unit, counted.subtotal, other.subtotal);
        events.add(now, EventKind::Disagreement, (worker, machine), Some(id.job), detail);
    }

    pub(super) fn bar_named(&mut self, machine: &str) -> Bar {
        self.ledger.bar_named(machine)
    }

    /// Takes back all that the barred workers said. `over` is the unit that one of them got wrong.
    pub(super) fn impose(&mut self, dispatch: &mut Dispatch, bar: Bar, over: Option<UnitId>, now: Duration) {
        let is_repeat = self.ledger.roster().bars().any(|standing| standing.key == bar.key);
        let barred = self.ledger.bar(bar.clone());
        if is_repeat && barred.is_empty() {
            return;
        }
        dispatch.events.counters.workers_barred += 1;
        for &key in &barred {
            dispatch.fleet.nudge(key);
            self.dismiss(dispatch, key, Exit::Barred, now);
        }
        let redone_before = self.units_redone;
        self.reread_jobs_of(dispatch, &barred, now);

        // The line must not wait for a big job to be read, or a restart would lose it.
        let is_known = !self.behind.values().any(|arrears| matches!(arrears, Arrears::Account));
        let units_redone = is_known.then_some(self.units_redone - redone_before);
        let (job, unit) = (over.map(|id| id.job), over.map(|id| id.unit));
        let scope = if bar.spares_machine { "worker" } else { "machine" };
        let reason = if over.is_some() { "wrong subtotal" } else { "by the operator" };
        error!(
            worker = bar.worker, machine = bar.machine, scope = %scope, reason,
            job = job.map(tracing::field::display), unit, units_redone,
            "worker barred"
        );
        let cost = units_redone.map(|units| format!(", {} redone", counted(units, "unit"))).unwrap_or_default();
        dispatch.events.add(now, EventKind::Barred, (&bar.worker, &bar.machine), job, format!("{reason}{cost}"));
    }

    /// Whether there was such a bar.
    pub(super) fn lift(&mut self, events: &mut Events, machine: &str, now: Duration) -> bool {
        let was_barred = self.ledger.unbar(machine, events.since_1970(now));
        if was_barred {
            info!(machine, "bar lifted");
            events.add(now, EventKind::Unbarred, ("", machine), None, String::new());
        }
        was_barred
    }

    /// Credits machines with the stored votes of their workers that named none.
    pub(super) fn place(&mut self, dispatch: &mut Dispatch, directory: &Directory, now: Duration) {
        let placed = if directory.is_empty() { BTreeSet::new() } else { self.ledger.place(directory) };
        if !placed.is_empty() {
            self.reread_jobs_of(dispatch, &placed, now);
        }
    }

    fn reread_jobs_of(&mut self, dispatch: &mut Dispatch, workers: &BTreeSet<WorkerKey>, now: Duration) {
        for job in dispatch.jobs.open_mut() {
            let theirs = Vec::from_iter(self.ledger.account(job.id()).workers().filter(|key| workers.contains(key)));
            if !theirs.is_empty() {
                job.doubt(theirs.into_iter().filter_map(|key| self.ledger.roster().barred_as(key)));
                self.reread(job.id());
            }
        }
        let has_their_votes = dispatch.jobs.closed().filter(|(record, efforts)| {
            efforts.keys().any(|key| workers.contains(key) && !record.retracted.contains(key))
        });
        for id in Vec::from_iter(has_their_votes.map(|(record, _)| record.id())) {
            self.doubt(dispatch, id);
        }
        self.catch_up(dispatch, now);
    }

    /// Has an open job's account worked out again.
    pub(super) fn reread(&mut self, id: JobId) {
        self.behind.insert(id, Arrears::Account);
    }

    /// Has a closed job's figures and doubts worked out again.
    pub(super) fn review(&mut self, id: JobId) {
        self.behind.insert(id, Arrears::Review);
    }

    /// Until its review ends, a closed job is taken to rest on every barred worker that had a part in it.
    fn doubt(&mut self, dispatch: &mut Dispatch, id: JobId) {
        dispatch.jobs.amend_closed(id, |record, efforts| {
            let workers = efforts.keys().filter(|key| !record.retracted.contains(key));
            let labels = workers.filter_map(|&key| self.ledger.roster().barred_as(key));
            record.doubt.machines.extend(labels.map(str::to_owned));
        });
        self.review(id);
    }

    /// Reads about a slice of what is behind, the smallest jobs first.
    pub(super) fn catch_up(&mut self, dispatch: &mut Dispatch, now: Duration) {
        let size = |id| dispatch.jobs.record(id).map_or(0, |record| record.tally.units);
        let mut left = self.slice_units;
        for (units, id) in BTreeSet::from_iter(self.behind.keys().map(|&id| (size(id), id))) {
            let outcome = self.read_on(dispatch, id, self.slice_units, now);
            self.unless_damaged(outcome);
            left = left.saturating_sub(units.max(1));
            if left == 0 {
                break;
            }
        }
    }

    /// Reads the whole of an open job that the ledger does not have yet.
    pub(super) fn open(&mut self, dispatch: &mut Dispatch, id: JobId, now: Duration) -> Result<(), Unreadable> {
        self.reread(id);
        self.read_on(dispatch, id, u64::MAX, now)
    }

    /// Reads a slice of a closed job. After the last, the job runs again, without the votes of workers barred since.
    pub(super) fn reopen(
        &mut self,
        dispatch: &mut Dispatch,
        record: JobRecord,
        percent: f64,
        now: Duration,
    ) -> Poll<Result<(), Unreadable>> {
        let id = record.id();
        let recheck_percent = self.reopening.remove(&id).unwrap_or(record.recheck_percent).max(percent);
        let raised = JobRecord { recheck_percent, is_share_raised: true, ..record };
        let Some(needs) = self.ledger.open(&raised, self.slice_units)? else {
            self.reopening.insert(id, recheck_percent);
            return Poll::Pending;
        };
        dispatch.advance(now);
        dispatch.jobs.reopen(id, now);
        dispatch.jobs.get_mut(id).expect("the job has just opened").raise_rechecks(recheck_percent, now);
        self.adopt(dispatch, id, needs, now);
        Poll::Ready(Ok(()))
    }

    /// Takes each step of a job's arrears up to `most` units further.
    fn read_on(&mut self, dispatch: &mut Dispatch, id: JobId, most: u64, now: Duration) -> Result<(), Unreadable> {
        let record = dispatch.jobs.record(id).expect("a deleted job is not behind");
        match self.behind[&id] {
            Arrears::Account => {
                let Some(needs) = self.ledger.open(record, most)? else { return Ok(()) };
                self.adopt(dispatch, id, needs, now);
                return self.read_on(dispatch, id, most, now);
            }
            Arrears::Draw => {
                for (unit, effect) in self.ledger.request_rechecks(id, most)? {
                    dispatch.follow(UnitId { job: id, unit }, effect, &self.ledger, now);
                }
                if self.ledger.is_drawing(id) {
                    return Ok(());
                }
                dispatch.jobs.get_mut(id).into_iter().for_each(Job::end_draw);
            }
            Arrears::Review => match self.ledger.review(record, most) {
                Ok(None) => return Ok(()),
                Ok(Some(review)) => dispatch.jobs.amend_closed(id, |record, efforts| review.apply(record, efforts)),
                Err(damage) => error!(job = %id, %damage, "cannot read an ended job's subtotals"),
            },
        }
        self.behind.remove(&id);
        Ok(())
    }

    /// Gives a job the account that the ledger has just worked out, and carries its leases over.
    fn adopt(&mut self, dispatch: &mut Dispatch, id: JobId, needs: Needs, now: Duration) {
        let Some(job) = dispatch.jobs.get_mut(id) else { return };
        self.units_redone += job.adopt(self.ledger.account(id));
        dispatch.leases.open(id, needs, |unit| {
            let need = self.ledger.need(unit);
            self.unless_damaged(need).unwrap_or(Need::Nothing)
        });
        dispatch.leases.offer_backlog(job.record(), now);
        for unit in dispatch.leases.claimed(id) {
            dispatch.revoke_useless(unit, self.ledger.roster(), now);
        }
        self.behind.insert(id, Arrears::Draw);
    }

    /// Takes a job to any state but running, if it is open.
    pub(super) fn stop(&mut self, dispatch: &mut Dispatch, id: JobId, state: State, now: Duration) {
        if dispatch.jobs.get(id).is_none() {
            return;
        }
        dispatch.stop(id, state, self.ledger.account(id), now);
        if dispatch.jobs.get(id).is_none() {
            self.ledger.close(id);
            if self.is_behind(id) {
                self.doubt(dispatch, id);
            }
        }
    }

    /// Gives up a closed job's dispute that is nobody's fault.
    pub(super) fn drop_dispute(&mut self, id: UnitId) {
        self.ledger.dismiss(id);
    }

    pub(super) fn delete(&mut self, dispatch: &mut Dispatch, id: JobId, now: Duration) {
        self.stop(dispatch, id, State::Cancelled, now);
        dispatch.jobs.delete(id);
        self.ledger.delete(id);
        self.behind.remove(&id);
        self.reopening.remove(&id);
    }
}
