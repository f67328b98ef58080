//! From subtotals to a total that can be trusted.
//!
//! The first vote for a unit stands, and is the only one ever added to the total. A later vote by another worker
//! confirms it or opens a dispute. Two votes that agree, or the coordinator's own, settle the dispute. Whoever voted
//! otherwise is barred, and all of its votes are taken back.

use std::{sync::Arc, time::Duration};

use nqueens_proto::work::{JobId, Subtotal, UnitId};
use tracing::{debug, error, warn};

use super::{Arbitration, Job, Scheduler, jobs::patience};
use crate::{
    estimate::Sample,
    records::{Change, Entry, Recheck, State, Vote, WorkerKey},
};

/// A lone worker stops putting units aside for a recheck once this many wait for a second worker to turn up.
const MOST_RECHECKS_WAITING: usize = 1_000_000;

impl Scheduler {
    /// An error is the reason why the subtotal is refused.
    pub(super) fn on_subtotal(&mut self, worker: WorkerKey, subtotal: Subtotal, now: Duration) -> Result<(), String> {
        let Subtotal { id, solutions, elapsed, .. } = subtotal;
        // A job that has closed has no use for it.
        let Some(job) = self.jobs.get_mut(&id.job) else { return Ok(()) };
        if id.unit >= job.record.units_total {
            return Err(format!("the job has only {} units", job.record.units_total));
        }
        if solutions > job.book.plan.subtotal_limit() {
            self.bar(worker, id, now);
            return Err(format!("no unit has as many as {solutions} solutions"));
        }
        let Some(presence) = self.present.get_mut(&worker) else { return Ok(()) };
        debug!(job = %id.job, unit = id.unit, %solutions, worker = presence.hello.name, "unit counted");
        let (seconds, cost) = (elapsed.as_secs_f64(), job.book.plan.cost(id.unit));
        presence.held.remove(&id);
        presence.note_unit(id.job, cost, seconds);
        job.service += seconds - job.book.unlease(id.unit, worker).map_or(0.0, |lease| lease.charged);
        self.on_vote(id, Vote { worker, subtotal: solutions }, seconds, now);
        Ok(())
    }

    /// The outcome of an [`Arbitration`].
    pub fn on_arbitrated(&mut self, id: UnitId, outcome: Result<(u128, Duration), String>, now: Duration) {
        match outcome {
            Ok((subtotal, elapsed)) => {
                self.on_vote(id, Vote { worker: WorkerKey::COORDINATOR, subtotal }, elapsed.as_secs_f64(), now);
            }
            Err(cause) => {
                let Some(job) = self.jobs.get_mut(&id.job) else { return };
                job.book.flights.entry(id.unit).and_modify(|flight| flight.with_arbiter = false);
                let reason =
                    format!("workers disagree on unit {}, and the coordinator cannot count it: {cause}", id.unit);
                self.stop(id.job, State::Halted { reason }, now);
            }
        }
        self.follow_up(now);
    }

    /// Enrols the process of a local count, which votes without leases.
    pub fn enrol_local(&mut self, id: u64, name: &str) -> WorkerKey {
        self.roster.enrol(id, name)
    }

    pub fn on_vote(&mut self, id: UnitId, vote: Vote, seconds: f64, now: Duration) {
        let is_alone = self.present.len() < 2;
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        self.roster.store(vote.worker, &mut self.outbox.changes);
        self.dirty.insert(id.job);
        self.counters.core_seconds += seconds;

        let (entry, third, is_wanted) = match job.book.flight(id.unit) {
            Some(flight) if flight.entry.is_none() => {
                job.record.times.useful += seconds;
                let recheck = job.choose_recheck(vote.worker, is_alone);
                return self.accept(id, Entry { vote, recheck }, now);
            }
            Some(flight) => (flight.entry, flight.third, flight.votes().all(|old| old.worker != vote.worker)),
            None => (job.book.recent.get(&id.unit).copied(), None, false),
        };
        let is_repeat = entry.is_some_and(|entry| entry.votes().chain(third).any(|old| old == vote));
        if is_wanted {
            job.record.times.recheck += seconds;
            self.counters.rechecks += 1;
        } else if !is_repeat {
            job.record.times.duplicate += seconds;
        }
        #[cfg(test)]
        if self.plant_double_count && entry.is_none() {
            job.record.tally.sums.total += vote.subtotal;
        }
        if let Some(entry) = entry.filter(|_| !is_repeat) {
            self.compare(id, entry, third, vote, now);
        }
    }

    /// Adds a unit that is not done to the total.
    fn accept(&mut self, id: UnitId, entry: Entry, now: Duration) {
        let Some(Job { record, book, .. }) = self.jobs.get_mut(&id.job) else { return };
        if book.flight(id.unit).is_none_or(|flight| flight.entry.is_some()) {
            unreachable!("unit {} of job {} would count twice", id.unit, id.job);
        }
        if let Err(overflow) =
            record.tally.add(book.plan.part(id.unit), &entry).and_then(|()| book.credit(id.unit, &entry))
        {
            return self.stop(id.job, State::Failed { reason: overflow.to_string() }, now);
        }
        let cost = book.plan.cost(id.unit);
        record.cost_done += u128::from(cost);
        record.sample.add(cost, entry.vote.subtotal);
        self.counters.units_done += 1;
        // Unless a copy is under way that can serve as the recheck, a recheck waits more cheaply outside a flight.
        if entry.recheck == Recheck::Due && book.retry.remove(&id.unit) {
            book.flights.remove(&id.unit);
        }
        self.file(id, entry, now);
    }

    fn amend(&mut self, id: UnitId, old: Entry, recheck: Recheck, now: Duration) {
        let Some(Job { record, book, .. }) = self.jobs.get_mut(&id.job) else { return };
        record.tally.change_recheck(old.recheck, recheck);
        book.contributions.entry(old.vote.worker).or_default().tally.change_recheck(old.recheck, recheck);
        book.recent.remove(&id.unit);
        self.file(id, Entry { recheck, ..old }, now);
    }

    /// Stores an entry, and seeks another opinion on it or stops seeking one.
    fn file(&mut self, id: UnitId, entry: Entry, now: Duration) {
        self.outbox.changes.push(Change::Entry(id, entry));
        self.dirty.insert(id.job);
        let is_settled = matches!(entry.recheck, Recheck::NotChosen | Recheck::Confirmed(_));
        if is_settled {
            self.revoke_all(id, now);
        }
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        if is_settled {
            job.book.land(id.unit, entry);
        } else {
            job.book.await_opinion(id.unit, entry, now);
            job.new_work += 1;
        }
    }

    /// Weighs a new vote against those that a unit has.
    fn compare(&mut self, id: UnitId, entry: Entry, third: Option<Vote>, vote: Vote, now: Duration) {
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        let mut votes: Vec<Vote> = entry.votes().chain(third).collect();
        if votes.iter().all(|old| old.subtotal != vote.subtotal) {
            job.record.disagreements += 1;
            self.counters.disagreements += 1;
            warn!(
                job = %id.job, unit = id.unit,
                worker = self.roster.name(entry.vote.worker), subtotal = %entry.vote.subtotal,
                other_worker = self.roster.name(vote.worker), other_subtotal = %vote.subtotal,
                "disagreement"
            );
        }
        if votes.iter().any(|old| old.worker == vote.worker) {
            // It has given two different subtotals for one unit.
            return self.bar(vote.worker, id, now);
        }
        votes.push(vote);

        let is_seconded = |vote: &&Vote| votes.iter().filter(|other| other.subtotal == vote.subtotal).count() > 1;
        let arbiter = votes.iter().find(|vote| vote.worker == WorkerKey::COORDINATOR);
        match arbiter.or_else(|| votes.iter().find(is_seconded)) {
            Some(truth) => self.settle(id, truth.subtotal, &votes, now),
            None if votes.len() == 2 => self.amend(id, entry, Recheck::Disputed(vote), now),
            None => drop(job.book.flights.entry(id.unit).and_modify(|flight| flight.third = third.or(Some(vote)))),
        }
    }

    fn settle(&mut self, id: UnitId, truth: u128, votes: &[Vote], now: Duration) {
        votes.iter().filter(|vote| vote.subtotal != truth).for_each(|vote| self.bar(vote.worker, id, now));
        // Barring may have taken the unit's entry back, or changed it.
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        let standing = match job.book.flight(id.unit) {
            Some(flight) => flight.entry,
            None => job.book.recent.get(&id.unit).copied(),
        };
        let mut right =
            votes.iter().filter(|vote| vote.subtotal == truth && !self.roster.barred.contains(&vote.worker));
        let (Some(&first), second) = (right.next(), right.next()) else { return };
        match (standing, second.map(|second| Recheck::Confirmed(second.worker))) {
            (Some(entry), Some(confirmed)) => self.amend(id, entry, confirmed, now),
            (Some(_), None) => {}
            (None, confirmed) => {
                let is_final = first.worker == WorkerKey::COORDINATOR;
                let alone = if is_final { Recheck::Confirmed(first.worker) } else { Recheck::Due };
                self.accept(id, Entry { vote: first, recheck: confirmed.unwrap_or(alone) }, now);
            }
        }
    }

    /// Has the coordinator count the disputed units that no third worker has settled or can.
    pub(super) fn arbitrate_stuck_disputes(&mut self, id: JobId, now: Duration) {
        let Some(Job { record, book, .. }) = self.jobs.get_mut(&id) else { return };
        for (&unit, &since) in &book.disputes {
            let Some(flight) = book.flights.get_mut(&unit).filter(|flight| !flight.with_arbiter) else { continue };
            let has_third = self.present.iter().any(|(&key, presence)| flight.wants(key) && presence.can_count(record));
            if !(has_third || now < self.expect_returns_until) || now - since > patience(record) {
                flight.with_arbiter = true;
                let (plan, stop) = (book.plan.clone(), Arc::clone(&book.closed));
                self.outbox.arbitrations.push(Arbitration { id: UnitId { job: id, unit }, plan, stop });
            }
        }
    }

    /// Bars a worker that was wrong about a unit, and the departed processes of its name, which were the same machine.
    fn bar(&mut self, worker: WorkerKey, over: UnitId, now: Duration) {
        if !self.roster.bar(worker, &mut self.outbox.changes) {
            return;
        }
        let name = self.roster.name(worker).to_owned();
        self.counters.workers_barred += 1;
        self.outbox.nudges.extend(self.present.get(&worker).map(|presence| presence.hello.id));
        self.dismiss(worker, "worker barred", now);

        let namesakes = self.roster.records.values().filter(|other| other.name == name);
        let departed: Vec<_> = namesakes.map(|other| other.key).filter(|key| !self.present.contains_key(key)).collect();
        let mut units_redone = 0;
        for key in departed {
            if key == worker || self.roster.bar(key, &mut self.outbox.changes) {
                let jobs: Vec<JobId> = self.jobs.keys().copied().collect();
                units_redone += jobs.into_iter().map(|job| self.retract(job, key, now)).sum::<u64>();
                self.warn_closed_jobs(key, &name);
            }
        }
        error!(worker = name, job = %over.job, unit = over.unit, units_redone, "worker barred");
    }

    /// Takes back all of a worker's votes in one job. Returns how many units must be counted again.
    fn retract(&mut self, id: JobId, worker: WorkerKey, now: Duration) -> u64 {
        let Some(Job { book, .. }) = self.jobs.get_mut(&id) else { return 0 };
        let mut undisputed = Vec::new();
        for &unit in book.disputes.keys() {
            let Some(flight) = book.flights.get_mut(&unit) else { continue };
            flight.third.take_if(|third| third.worker == worker);
            if let Some(entry @ Entry { recheck: Recheck::Disputed(dissent), .. }) = flight.entry
                && dissent.worker == worker
            {
                undisputed.push((unit, entry, flight.third.take()));
            }
        }
        for (unit, entry, third) in undisputed {
            self.amend(UnitId { job: id, unit }, entry, third.map_or(Recheck::Due, Recheck::Disputed), now);
        }

        let Some(Job { record, book, new_work, .. }) = self.jobs.get_mut(&id) else { return 0 };
        let Some(contribution) = book.contributions.remove(&worker) else { return 0 };
        let mut cost = 0;
        for unit in contribution.units.iter() {
            cost += u128::from(book.plan.cost(unit));
            book.due.remove(&(worker, unit));
            book.recent.remove(&unit);
            book.disputes.remove(&unit);
            match book.flights.get_mut(&unit) {
                Some(flight) => (flight.entry, flight.third, flight.with_arbiter) = (None, None, false),
                None => book.todo.insert(unit),
            }
        }
        let wasted = record.times.useful * (cost as f64 / record.cost_done.max(1) as f64).min(1.0);
        record.times.useful -= wasted;
        record.times.duplicate += wasted;
        record.cost_done = record.cost_done.saturating_sub(cost);
        record.tally.remove(&contribution.tally);
        record.sample = Sample::default();
        *new_work += contribution.tally.units;
        self.dirty.insert(id);
        self.outbox.changes.push(Change::Retract(id, contribution.units));
        contribution.tally.units
    }

    fn warn_closed_jobs(&mut self, worker: WorkerKey, name: &str) {
        for (&id, record) in self.closed.iter_mut().filter(|(_, record)| record.trusted.contains(&worker)) {
            let warning =
                format!("this count rests on worker {name:?}, which was later barred as faulty: count it again");
            if !record.warnings.contains(&warning) {
                error!(job = %id, "{warning}");
                record.warnings.push(warning);
                self.dirty.insert(id);
            }
        }
    }
}

impl Job {
    /// Every worker has its exact share of units rechecked. Its first is among them if the job can afford that, so
    /// that a machine that is always wrong is caught at once.
    fn choose_recheck(&mut self, worker: WorkerKey, is_alone: bool) -> Recheck {
        let percent = self.record.recheck_percent;
        let affordable = self.record.units_total as f64 * percent / 100.0;
        let is_backed_up = is_alone && self.book.due.len() >= MOST_RECHECKS_WAITING;
        let contributors = self.book.contributions.len() as f64;
        let first_credit = if contributors < affordable.floor() { 100.0 - percent } else { 0.0 };
        let credit = self.book.contributions.entry(worker).or_default().recheck_credit.get_or_insert(first_credit);
        *credit += percent;
        if *credit < 100.0 {
            return Recheck::NotChosen;
        }
        *credit -= 100.0;
        if is_backed_up { Recheck::NotChosen } else { Recheck::Due }
    }
}
