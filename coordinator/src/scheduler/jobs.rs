//! What users ask of jobs.

use std::time::Duration;

use nqueens_proto::work::JobId;
use nqueens_solver::Plan;

use super::{
    costs::{Costs, MOST_PLANS},
    forecast::Forecast,
    queue::Queue,
    state::{Job, Scheduler},
};
use crate::{
    ledger::Unreadable,
    limits::MAX_OPEN_JOBS,
    records::{Doubt, Efforts, JobRecord, State},
};

/// A new job's first core seconds are urgent, so that a small job does not wait for a huge one's units to end.
const HEAD_START: f64 = 3.0;
/// A job that is opened again for rechecks waits this long for a worker that can do them.
const RECHECK_GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum JobError {
    #[error("there is no job {0}")]
    NotFound(JobId),
    #[error("job {id} cannot be {action}: it {state}")]
    WrongState { id: JobId, action: &'static str, state: &'static str },
    #[error("there are already {MAX_OPEN_JOBS} unfinished jobs, which is the limit: wait for some, or cancel them")]
    TooMany,
    #[error("the request_id was already used for job {0}, which has {1}")]
    RequestIdTaken(JobId, &'static str),
    #[error("{0}")]
    Invalid(String),
    #[error("the store is damaged: {0}")]
    Damaged(#[from] Unreadable),
}

impl JobError {
    pub(super) fn wrong_state(id: JobId, action: &'static str, state: &State) -> Self {
        let state = match state {
            State::Running => "is running",
            State::Paused => "is paused",
            State::Succeeded { .. } | State::ShardCounted => "has succeeded",
            State::Halted { .. } | State::Failed { .. } => "has failed",
            State::Cancelled => "was cancelled",
        };
        Self::WrongState { id, action, state }
    }
}

impl Scheduler {
    /// Starts a job, whose id should be random. Returns its id, which is an earlier job's if the request is a retry.
    pub fn submit(&mut self, mut record: JobRecord, plan: Plan, now: Duration) -> Result<JobId, JobError> {
        if !record.request_id.is_empty()
            && let Some(first) = self.records().find(|first| first.request_id == record.request_id)
        {
            return first
                .difference(&record)
                .map_or(Ok(first.id()), |other| Err(JobError::RequestIdTaken(first.id(), other)));
        }
        self.check_room()?;
        // A deleted job's id is not free until the deletion is committed.
        while self.record(record.id()).is_some() || self.outbox.refreshed.contains(&record.id()) {
            record.id = record.id.wrapping_add(1);
        }
        (record.number, record.submitted_at) = (self.next_number, self.epoch + now);
        self.next_number += 1;
        let id = record.id();
        let queue = self.ledger.open(&record)?;
        self.open(record, Efforts::new(), queue, false, now);
        if self.jobs.values().filter(|job| job.costs.holds_a_plan()).count() < MOST_PLANS {
            self.on_plan_built(id, Some(plan));
        }
        self.announce(id, now);
        Ok(id)
    }

    fn check_room(&self) -> Result<(), JobError> {
        if self.jobs.len() < MAX_OPEN_JOBS { Ok(()) } else { Err(JobError::TooMany) }
    }

    /// Gives a job its plan, or says that it cannot be built.
    pub fn on_plan_built(&mut self, id: JobId, plan: Option<Plan>) {
        let Some(job) = self.jobs.get_mut(&id).filter(|job| job.is_running()) else { return };
        job.costs = plan.map_or(Costs::Unknowable, |plan| Costs::of(plan, &mut job.record));
    }

    /// Takes on a job that the ledger has opened.
    pub(super) fn open(
        &mut self,
        record: JobRecord,
        efforts: Efforts,
        queue: Queue,
        is_share_raised: bool,
        now: Duration,
    ) {
        self.advance(now);
        let (id, service) = (record.id(), self.level_with_rivals(&record));
        let job = Job {
            service,
            head_start_ends: service + HEAD_START - record.times.core(),
            last_progress: now,
            expects_workers_until: now,
            has_waited_for_others: false,
            last_failure: None,
            new_work: 0,
            forecast: Forecast::default(),
            costs: Costs::Unknown,
            queue: Queue::default(),
            efforts,
            record,
        };
        self.jobs.insert(id, job);
        self.replace_queue(id, queue, is_share_raised, now);
    }

    /// The service at which a job neither owes its rivals time nor is owed any.
    fn level_with_rivals(&self, record: &JobRecord) -> f64 {
        let rivals = self.running().filter(|job| job.record.priority == record.priority);
        rivals.map(|job| job.service).reduce(f64::min).unwrap_or(0.0)
    }

    /// Stores a job that has started running, and tells even busy workers, because its first units do not wait.
    fn announce(&mut self, id: JobId, now: Duration) {
        self.dirty.insert(id);
        self.outbox.nudges.extend(self.fleet.workers().map(|worker| worker.hello.id));
        self.forecast([id], now);
    }

    pub fn cancel(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        let record = self.record(id).ok_or(JobError::NotFound(id))?;
        let has_count = || {
            let lacks_required = (record.requires_rechecks && record.tally.unconfirmed > 0)
                || (record.differs_from_claim() && record.tally.confirmed < record.units_total);
            record.units_left() == 0 && !lacks_required && self.ledger.account(id).disputes().is_empty()
        };
        match &record.state {
            State::Cancelled => {}
            state if !state.is_open() => return Err(JobError::wrong_state(id, "cancelled", state)),
            // Giving up on further rechecks must not cost a job the count that it had.
            _ if record.is_reopened && has_count() => self.finish(id, now),
            _ => self.stop(id, State::Cancelled, now),
        }
        Ok(())
    }

    pub fn pause(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        match self.state(id)? {
            State::Running => self.stop(id, State::Paused, now),
            State::Paused => {}
            state => return Err(JobError::wrong_state(id, "paused", state)),
        }
        Ok(())
    }

    pub fn resume(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        match self.state(id)? {
            State::Paused | State::Halted { .. } => self.advance(now),
            State::Running => return Ok(()),
            state => return Err(JobError::wrong_state(id, "resumed", state)),
        }
        let service = self.level_with_rivals(&self.jobs[&id].record);
        let job = self.jobs.get_mut(&id).ok_or(JobError::NotFound(id))?;
        (job.record.state, job.record.finished_at) = (State::Running, None);
        (job.service, job.head_start_ends) = (service, service + HEAD_START - job.record.times.core());
        (job.last_progress, job.last_failure, job.forecast) = (now, None, Forecast::default());
        job.queue.forget_losses();
        self.fleet.forget_job(id);
        self.hearings.try_afresh(id);
        self.announce(id, now);
        Ok(())
    }

    /// Raises a job's share of rechecks. A closed job opens again, without the votes of workers barred since.
    pub fn recheck(&mut self, id: JobId, percent: f64, now: Duration) -> Result<(), JobError> {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.record.recheck_percent = job.record.recheck_percent.max(percent);
            self.rebuild(id, true, now);
        } else {
            let (mut record, efforts) = self.closed.get(&id).cloned().ok_or(JobError::NotFound(id))?;
            // What a job had before a cancelled repair can still be repaired.
            if record.state == State::Cancelled && !record.is_reopened {
                return Err(JobError::wrong_state(id, "rechecked", &record.state));
            }
            self.check_room()?;
            record.recheck_percent = record.recheck_percent.max(percent);
            (record.state, record.finished_at, record.is_reopened) = (State::Running, None, true);
            (record.doubt, record.notices) = (Doubt::default(), Vec::new());
            let queue = self.ledger.open(&record)?;
            self.closed.remove(&id);
            self.open(record, efforts, queue, true, now);
        }
        if let Some(job) = self.jobs.get_mut(&id) {
            (job.last_progress, job.expects_workers_until) = (now, now + RECHECK_GRACE);
            job.has_waited_for_others = false;
        }
        self.announce(id, now);
        Ok(())
    }

    pub fn delete(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        match self.state(id)? {
            state @ (State::Running | State::Paused) => {
                return Err(JobError::wrong_state(id, "deleted until it is cancelled", state));
            }
            State::Halted { .. } => self.stop(id, State::Cancelled, now),
            _ => {}
        }
        self.closed.remove(&id);
        self.ledger.delete(id);
        self.outbox.refreshed.insert(id);
        Ok(())
    }

    fn state(&self, id: JobId) -> Result<&State, JobError> {
        self.record(id).map(|record| &record.state).ok_or(JobError::NotFound(id))
    }
}
