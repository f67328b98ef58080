//! Every job, and the ways from one state to another. A change marks itself for the store.
//!
//! ```text
//!            open                                closed
//! submit -> running <-> paused or halted  ->  succeeded, failed or cancelled -> delete
//!              ^------------- recheck ----------------'
//! ```

mod costs;
mod error;
mod job;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    time::Duration,
};

use nqueens_proto::work::JobId;
use nqueens_solver::{Plan, PlanSpec};

pub(super) use self::job::Job;
pub(crate) use self::{error::JobError, job::Timing};
use crate::{
    ledger::Account,
    limits::MAX_OPEN_JOBS,
    records::{Change, Efforts, JobRecord, State},
};

const MOST_PLANS: usize = 8;

/// What users ask of a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Pause,
    Resume,
    Cancel,
    Recheck,
    Import,
    Delete,
}

pub(super) struct Jobs {
    /// The time since 1970 at which `now` was zero.
    epoch: Duration,
    next_number: u64,
    open: BTreeMap<JobId, Job>,
    closed: BTreeMap<JobId, (JobRecord, Efforts)>,
    /// Closed jobs that have changed, or are deleted. An open job knows this of itself.
    unsaved: BTreeSet<JobId>,
}

impl Jobs {
    pub(super) fn new(epoch: Duration, stored: Vec<(JobRecord, Efforts)>) -> Self {
        let next_number = stored.iter().map(|(record, _)| record.number + 1).max().unwrap_or(1);
        let (mut open, mut closed) = (BTreeMap::new(), BTreeMap::new());
        for (record, efforts) in stored {
            if record.state.is_open() {
                open.insert(record.id(), Job::new(record, efforts, 0.0, Duration::ZERO));
            } else {
                closed.insert(record.id(), (record, efforts));
            }
        }
        Self { epoch, next_number, open, closed, unsaved: BTreeSet::new() }
    }

    /// An open job.
    pub(super) fn get(&self, id: JobId) -> Option<&Job> {
        self.open.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: JobId) -> Option<&mut Job> {
        self.open.get_mut(&id)
    }

    pub(super) fn open(&self) -> impl Iterator<Item = &Job> {
        self.open.values()
    }

    pub(super) fn open_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        self.open.values_mut()
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Job> {
        self.open().filter(|job| job.is_running())
    }

    pub(super) fn running_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        self.open_mut().filter(|job| job.is_running())
    }

    pub(super) fn closed(&self) -> impl Iterator<Item = &(JobRecord, Efforts)> {
        self.closed.values()
    }

    /// What the store has of a job, open or closed.
    pub(super) fn stored(&self, id: JobId) -> Option<(&JobRecord, &Efforts)> {
        let closed = || self.closed.get(&id).map(|(record, efforts)| (record, efforts));
        self.get(id).map(|job| (job.record(), job.efforts())).or_else(closed)
    }

    pub(super) fn record(&self, id: JobId) -> Option<&JobRecord> {
        self.stored(id).map(|(record, _)| record)
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &JobRecord> {
        self.open().map(Job::record).chain(self.closed().map(|(record, _)| record))
    }

    /// The job's record, if its state allows the command.
    pub(super) fn allow(&self, id: JobId, command: Command) -> Result<&JobRecord, JobError> {
        let record = self.record(id).ok_or(JobError::NotFound(id))?;
        let state = &record.state;
        let (is_allowed, action) = match command {
            Command::Pause => (!state.has_ended(), "paused"),
            Command::Resume => (state.is_open(), "resumed"),
            Command::Cancel => (state.is_open() || *state == State::Cancelled, "cancelled"),
            // What a job had before a cancelled repair can still be repaired.
            Command::Recheck => (*state != State::Cancelled || record.is_reopened, "rechecked"),
            // A file may go on after it has completed the job, rightly or not.
            Command::Import => (*state != State::Cancelled, "added to"),
            Command::Delete => (state.has_ended(), "deleted until it is cancelled"),
        };
        if !is_allowed {
            return Err(JobError::WrongState { id, action, state: in_words(state) });
        }
        if command == Command::Recheck && !state.is_open() {
            self.check_room()?;
        }
        Ok(record)
    }

    fn check_room(&self) -> Result<(), JobError> {
        if self.open.len() < MAX_OPEN_JOBS { Ok(()) } else { Err(JobError::TooMany) }
    }

    /// The job that an earlier try of this request made.
    pub(super) fn retried(&self, request: &JobRecord) -> Result<Option<JobId>, JobError> {
        let is_same = |first: &&JobRecord| !request.request_id.is_empty() && first.request_id == request.request_id;
        let Some(first) = self.records().find(is_same) else { return Ok(None) };
        first.difference(request).map_or(Ok(Some(first.id())), |other| Err(JobError::RequestIdTaken(first.id(), other)))
    }

    /// Starts a new job. Returns its id, which is the record's unless that is taken.
    pub(super) fn submit(&mut self, mut record: JobRecord, plan: Plan, now: Duration) -> Result<JobId, JobError> {
        self.check_room()?;
        // A deleted job's id is not free until the deletion is committed.
        while self.record(record.id()).is_some() || self.unsaved.contains(&record.id()) {
            record.id = record.id.wrapping_add(1);
        }
        (record.number, record.submitted_at) = (self.next_number, self.epoch + now);
        self.next_number += 1;
        let (id, service) = (record.id(), self.level_with_rivals(record.priority));
        let mut job = Job::new(record, Efforts::new(), service, now);
        job.mark();
        if self.has_room_for_a_plan() {
            job.take_plan(Some(plan));
        }
        self.open.insert(id, job);
        Ok(id)
    }

    /// Sets a paused or halted job running.
    pub(super) fn resume(&mut self, id: JobId, now: Duration) {
        let Some(service) = self.get(id).map(|job| self.level_with_rivals(job.record().priority)) else { return };
        self.open.entry(id).and_modify(|job| job.resume(service, now));
    }

    /// Sets a closed job running.
    pub(super) fn reopen(&mut self, id: JobId, now: Duration) {
        let Some((mut record, efforts)) = self.closed.remove(&id) else { return };
        (record.state, record.finished_at, record.is_reopened) = (State::Running, None, true);
        (record.doubt, record.notices) = Default::default();
        let service = self.level_with_rivals(record.priority);
        self.open.insert(id, Job::new(record, efforts, service, now));
        self.unsaved.insert(id);
    }

    /// The service at which a job neither owes its rivals time nor is owed any.
    fn level_with_rivals(&self, priority: i32) -> f64 {
        let rivals = self.running().filter(|job| job.record().priority == priority);
        rivals.map(Job::service).reduce(f64::min).unwrap_or(0.0)
    }

    /// Takes an open job to any state but running.
    pub(super) fn stop(&mut self, id: JobId, state: State, account: &Account, now: Duration) {
        let Some(mut job) = self.open.remove(&id) else { return };
        job.stop(state, account, self.epoch + now);
        if job.record().state.is_open() {
            self.open.insert(id, job);
        } else {
            self.closed.insert(id, job.close());
            self.unsaved.insert(id);
        }
    }

    /// Changes what is said of a closed job, which it must stay.
    pub(super) fn amend_closed(&mut self, id: JobId, amend: impl FnOnce(&mut JobRecord, &mut Efforts)) {
        if let Some((record, efforts)) = self.closed.get_mut(&id) {
            amend(record, efforts);
            assert!(!record.state.is_open(), "only a recheck opens a closed job");
            self.unsaved.insert(id);
        }
    }

    /// Removes a closed job.
    pub(super) fn delete(&mut self, id: JobId) {
        self.unsaved.extend(self.closed.remove(&id).map(|_| id));
    }

    fn has_room_for_a_plan(&self) -> bool {
        self.open().filter(|job| job.costs().holds_a_plan()).count() < MOST_PLANS
    }

    /// Takes idle jobs' plans away. Returns one more to build, for a job that is being counted.
    pub(super) fn tend_plans(&mut self, is_leased: impl Fn(JobId) -> bool, now: Duration) -> Option<(JobId, PlanSpec)> {
        self.open.values_mut().filter(|job| !is_leased(job.id())).for_each(|job| job.drop_idle_plan(now));
        if !self.has_room_for_a_plan() || self.open().any(|job| job.costs().is_awaited()) {
            return None;
        }
        let job = self.open.values_mut().find(|job| job.costs().is_unknown() && is_leased(job.id()))?;
        job.await_plan();
        Some((job.id(), job.record().plan.spec.clone()))
    }

    /// Adds what must be stored to `changes`. Returns the jobs that have changed or are deleted.
    pub(super) fn take_changes(&mut self, changes: &mut Vec<Change>) -> BTreeSet<JobId> {
        let mut unsaved: BTreeMap<JobId, bool> =
            mem::take(&mut self.unsaved).into_iter().map(|id| (id, true)).collect();
        for (&id, job) in &mut self.open {
            if let Some(with_efforts) = job.take_mark() {
                *unsaved.entry(id).or_default() |= with_efforts;
            }
        }
        for (&id, &with_efforts) in &unsaved {
            let Some((record, efforts)) = self.stored(id) else { continue };
            changes.push(Change::Job(Box::new(record.clone())));
            changes.extend(with_efforts.then(|| Change::Efforts(id, efforts.clone())));
        }
        unsaved.into_keys().collect()
    }
}

fn in_words(state: &State) -> &'static str {
    match state {
        State::Running => "is running",
        State::Paused => "is paused",
        State::Succeeded { .. } | State::ShardCounted => "has succeeded",
        State::Halted { .. } | State::Failed { .. } => "has failed",
        State::Cancelled => "was cancelled",
    }
}
