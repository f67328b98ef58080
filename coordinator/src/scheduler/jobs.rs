//! A job's life: submission, the users' commands, and the decision that it is over.

use std::time::Duration;

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Check, Plan};

use super::{Book, Job, Scheduler, book::mean_unit_seconds, progress::Forecast};
use crate::{
    limits::MAX_OPEN_JOBS,
    records::{Change, JobRecord, State, Verdict, WorkerKey},
};

/// A new job's first core seconds are urgent, so that a small job does not wait for a huge one's units to end.
const HEAD_START: f64 = 3.0;
/// Roughly what a plan's costs mean on a fast core.
const SECONDS_PER_COST: f64 = 1e-6;

pub(crate) struct Submission {
    /// Random.
    pub id: JobId,
    pub plan: Plan,
    pub priority: i32,
    pub request_id: String,
    pub recheck_percent: f64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum JobError {
    #[error("there is no job {0}")]
    NotFound(JobId),
    #[error("job {id} cannot be {action}: it {state}")]
    WrongState { id: JobId, action: &'static str, state: &'static str },
    #[error("there are already {MAX_OPEN_JOBS} unfinished jobs, which is the limit: wait for some, or cancel them")]
    TooMany,
    #[error("the request_id was already used for job {0}, which counts a different problem")]
    RequestIdTaken(JobId),
}

impl Scheduler {
    /// Returns the job's id, which is an earlier job's if the request is a retry.
    pub fn submit(&mut self, submission: Submission, now: Duration) -> Result<JobId, JobError> {
        let Submission { mut id, plan, priority, request_id, recheck_percent } = submission;
        if !request_id.is_empty()
            && let Some(first) = self.records().find(|record| record.request_id == request_id)
        {
            let is_retry = first.plan.problem() == plan.problem();
            return if is_retry { Ok(first.id()) } else { Err(JobError::RequestIdTaken(first.id())) };
        }
        if self.jobs.len() >= MAX_OPEN_JOBS {
            return Err(JobError::TooMany);
        }
        while self.record(id).is_some() {
            id.0 = id.0.wrapping_add(1);
        }
        self.advance(now);
        let record = JobRecord {
            id: id.0,
            number: self.next_number,
            plan: plan.spec().clone(),
            method: plan.method(),
            prefix_depth: plan.prefix_depth(),
            units_total: plan.units(),
            cost_total: plan.total_cost(),
            priority,
            request_id,
            recheck_percent,
            submitted_at: self.epoch + now,
            finished_at: None,
            state: State::Running,
            warnings: Vec::new(),
            tally: Default::default(),
            cost_done: 0,
            disagreements: 0,
            times: Default::default(),
            sample: Default::default(),
            trusted: Vec::new(),
        };
        self.next_number += 1;
        self.open(record, Book::new(plan));
        self.dirty.insert(id);
        self.nudge_everyone();
        Ok(id)
    }

    /// Puts a job level with its rivals, so that it neither owes them time nor is owed any.
    pub(super) fn open(&mut self, record: JobRecord, book: Book) {
        let rivals = self.jobs.values().filter(|job| job.is_running() && job.record.priority == record.priority);
        let service = rivals.map(|job| job.service).reduce(f64::min).unwrap_or(0.0);
        let job = Job {
            service,
            head_start_ends: service + HEAD_START - record.times.core(),
            all_done_at: None,
            last_failure: None,
            new_work: 0,
            forecast: Forecast::default(),
            record,
            book,
        };
        self.jobs.insert(job.record.id(), job);
    }

    /// Busy workers too, because a new job's first units do not wait.
    fn nudge_everyone(&mut self) {
        self.outbox.nudges.extend(self.present.values().map(|presence| presence.hello.id));
    }

    pub fn cancel(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        match self.state(id)? {
            State::Running | State::Paused => self.stop(id, State::Cancelled, now),
            State::Cancelled => {}
            state => return Err(wrong_state(id, "cancelled", state)),
        }
        Ok(())
    }

    pub fn pause(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        match self.state(id)? {
            State::Running => self.stop(id, State::Paused, now),
            State::Paused => {}
            state => return Err(wrong_state(id, "paused", state)),
        }
        Ok(())
    }

    pub fn resume(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        match self.state(id)? {
            State::Paused | State::Halted { .. } => self.advance(now),
            State::Running => return Ok(()),
            state => return Err(wrong_state(id, "resumed", state)),
        }
        let Job { mut record, mut book, .. } = self.jobs.remove(&id).ok_or(JobError::NotFound(id))?;
        (record.state, record.finished_at) = (State::Running, None);
        book.flights.values_mut().for_each(|flight| flight.strikes.clear());
        self.present.values_mut().for_each(|presence| presence.failed_jobs.retain(|&job| job != id));
        self.open(record, book);
        self.dirty.insert(id);
        self.nudge_everyone();
        Ok(())
    }

    pub fn delete(&mut self, id: JobId) -> Result<(), JobError> {
        if let state @ (State::Running | State::Paused) = self.state(id)? {
            return Err(wrong_state(id, "deleted until it is cancelled", state));
        }
        self.jobs.remove(&id);
        self.closed.remove(&id);
        self.outbox.changes.push(Change::Delete(id));
        self.outbox.refreshed.insert(id);
        Ok(())
    }

    fn state(&self, id: JobId) -> Result<&State, JobError> {
        self.record(id).map(|record| &record.state).ok_or(JobError::NotFound(id))
    }

    /// Takes an open job to any state but running, and frees its workers.
    pub(super) fn stop(&mut self, id: JobId, state: State, now: Duration) {
        self.advance(now);
        let Some(job) = self.jobs.get(&id) else { return };
        for unit in job.book.flights.keys().copied().collect::<Vec<_>>() {
            self.revoke_all(UnitId { job: id, unit }, now);
        }
        self.dirty.insert(id);
        let Some(mut job) = self.jobs.remove(&id) else { return };
        job.record.finished_at = (state != State::Paused).then_some(self.epoch + now);
        job.record.state = state;
        if job.record.state.is_open() {
            self.jobs.insert(id, job);
        } else {
            self.present.values_mut().for_each(|presence| presence.forget_job(id));
            self.closed.insert(id, job.record);
        }
    }

    /// Ends a running job if it is complete, or if no worker can count it.
    pub(super) fn conclude(&mut self, id: JobId, now: Duration) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let is_all_done = job.record.tally.units == job.record.units_total;
        job.all_done_at = is_all_done.then(|| job.all_done_at.unwrap_or(now));
        let job = &self.jobs[&id];
        if is_all_done {
            if !self.awaits_verdict(job) && !self.awaits_rechecks(job, now) {
                self.finish(id, now);
            }
        } else if let Some(reason) = &job.last_failure
            && self.present.values().any(|presence| presence.failed_jobs.contains(&id))
            && !self.present.values().any(|presence| presence.can_count(&job.record))
        {
            self.stop(id, State::Halted { reason: reason.clone() }, now);
        }
    }

    /// Whether one of the job's workers may be about to be barred, over this job or another.
    fn awaits_verdict(&self, job: &Job) -> bool {
        let books = self.jobs.values().filter(|other| other.is_running()).map(|other| &other.book);
        let mut votes = books.flat_map(|book| book.disputes.keys().flat_map(|unit| book.flights[unit].votes()));
        votes.any(|vote| job.book.contributions.contains_key(&vote.worker))
    }

    /// A sampled recheck may not hold a job up for long. When all were asked for, they take as long as they take.
    fn awaits_rechecks(&self, job: &Job, now: Duration) -> bool {
        let JobRecord { tally, recheck_percent, .. } = job.record;
        if tally.unconfirmed == 0 {
            return false;
        }
        let own = |worker: &WorkerKey| job.book.contributions.get(worker).map_or(0, |own| own.tally.unconfirmed);
        let mut able = self.present.iter().filter(|(_, presence)| presence.can_count(&job.record));
        let is_possible = now < self.expect_returns_until || able.any(|(worker, _)| own(worker) < tally.unconfirmed);
        is_possible && (recheck_percent >= 100.0 || job.all_done_at.is_some_and(|at| now - at < patience(&job.record)))
    }

    /// Closes a job whose units are all done.
    pub fn finish(&mut self, id: JobId, now: Duration) {
        let Some(Job { record, book, .. }) = self.jobs.get_mut(&id) else { return };
        assert_eq!(record.tally.units, record.units_total, "a job finishes with its last unit");
        let answer = match book.plan.answer(&record.tally.sums) {
            Ok(answer) => answer,
            Err(error) => return self.stop(id, State::Failed { reason: error.to_string() }, now),
        };
        let verdict = match answer.check {
            Check::MatchesOeis => Verdict::MatchesOeis,
            Check::MatchesClaim => Verdict::MatchesClaim,
            Check::DiffersFromClaim { claimed } => {
                record.warnings.push(format!(
                    "the count {} DIFFERS from the published but unconfirmed {claimed}: one of them is wrong",
                    answer.solutions
                ));
                Verdict::DiffersFromClaim
            }
            _ => Verdict::Unknown,
        };
        if record.tally.unconfirmed > 0 {
            record.warnings.push(format!(
                "{} of the {} units chosen for a recheck were not rechecked: no second worker was free",
                record.tally.unconfirmed,
                record.tally.unconfirmed + record.tally.confirmed
            ));
        }
        if verdict != Verdict::MatchesOeis {
            let unconfirmed = book.contributions.iter().filter(|(_, own)| own.tally.confirmed < own.tally.units);
            record.trusted = unconfirmed.map(|(&worker, _)| worker).collect();
        }
        self.stop(id, State::Succeeded { solutions: answer.solutions, verdict }, now);
    }
}

/// How long a second or third opinion may take before the job does without it.
pub(super) fn patience(record: &JobRecord) -> Duration {
    // A broken worker may answer in no time at all, so the times reported are not enough to go by.
    let planned = SECONDS_PER_COST * record.cost_total as f64 / record.units_total as f64;
    let unit_seconds = mean_unit_seconds(record).unwrap_or(0.0).max(planned);
    Duration::try_from_secs_f64(2.0 + 6.0 * unit_seconds).unwrap_or(Duration::MAX)
}

fn wrong_state(id: JobId, action: &'static str, state: &State) -> JobError {
    let state = match state {
        State::Running => "is running",
        State::Paused => "is paused",
        State::Succeeded { .. } => "has succeeded",
        State::Halted { .. } | State::Failed { .. } => "has failed",
        State::Cancelled => "was cancelled",
    };
    JobError::WrongState { id, action, state }
}
