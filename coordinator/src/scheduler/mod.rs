//! Who counts which unit, and what the total is: a state machine with no socket, thread, store or clock.
//!
//! Events and `now` go in. Answers come back, and everything else gathers in the [`Outbox`]. The caller must make the
//! outbox's changes durable before it passes on any answer.
//!
//! - `jobs` takes a job from its submission to its end, and `book` holds the state of its units.
//! - `workers` follows workers and their leases, and `grants` chooses their next units.
//! - `votes` adds subtotals up, compares them, and bars workers.
//! - `progress` keeps time, and `views` describes it all.

mod book;
mod grants;
#[cfg(test)]
mod invariants;
mod jobs;
mod progress;
#[cfg(test)]
mod tests;
mod views;
mod votes;
mod workers;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::Plan;

pub(crate) use self::{
    book::Book,
    jobs::{JobError, Submission},
    views::describe,
    workers::Refusal,
};
use self::{
    progress::Forecast,
    workers::{Presence, Roster},
};
use crate::{
    monitor::Counters,
    records::{Change, JobRecord, State, WorkerKey, WorkerRecord},
};

/// How often the caller should [`tick`](Scheduler::tick).
pub(crate) const TICK: Duration = Duration::from_millis(250);
/// After a restart, workers get this long to return before anything is decided by their absence.
const RETURN_GRACE: Duration = Duration::from_secs(5);

/// What the caller must do.
#[derive(Default)]
pub(crate) struct Outbox {
    pub changes: Vec<Change>,
    /// Jobs whose views have changed.
    pub refreshed: BTreeSet<JobId>,
    /// The ids of workers that should report now.
    pub nudges: BTreeSet<u64>,
    /// The ids of workers that are given up. Their connections should close.
    pub lost: Vec<u64>,
    pub arbitrations: Vec<Arbitration>,
}

/// A unit for the coordinator to count, and to pass to [`Scheduler::on_arbitrated`].
pub(crate) struct Arbitration {
    pub id: UnitId,
    pub plan: Plan,
    pub stop: Arc<AtomicBool>,
}

/// A job whose units may yet be counted.
struct Job {
    record: JobRecord,
    book: Book,
    /// Core seconds had or promised. The job with the least goes next.
    service: f64,
    /// Units are urgent until `service` reaches this.
    head_start_ends: f64,
    all_done_at: Option<Duration>,
    /// Why a worker last failed to count a unit.
    last_failure: Option<String>,
    /// Units that came up for grabs since idle workers were last nudged.
    new_work: u64,
    forecast: Forecast,
}

impl Job {
    fn is_running(&self) -> bool {
        self.record.state == State::Running
    }
}

pub(crate) struct Scheduler {
    lease_timeout: Duration,
    /// The time since 1970 at which `now` was zero.
    epoch: Duration,
    /// The moment up to which the jobs' times are accounted for.
    clock: Duration,
    last_tick: Duration,
    last_checkpoint: Duration,
    expect_returns_until: Duration,

    jobs: BTreeMap<JobId, Job>,
    closed: BTreeMap<JobId, JobRecord>,
    next_number: u64,

    roster: Roster,
    present: BTreeMap<WorkerKey, Presence>,
    total_threads: usize,
    /// Workers that had a thread to spare when they last reported, longest waiting first.
    hungry: VecDeque<WorkerKey>,
    /// The units that each lost worker held, by its id, so that its return can clear them.
    blamed: BTreeMap<u64, Vec<UnitId>>,

    counters: Counters,
    /// Jobs whose records have changed.
    dirty: BTreeSet<JobId>,
    outbox: Outbox,
    /// A bug that the simulation must be able to find.
    #[cfg(test)]
    pub(crate) plant_double_count: bool,
}

impl Scheduler {
    /// Carries on from what was stored. Every open job comes with its book. `now` starts at zero.
    pub fn new(
        lease_timeout: Duration,
        epoch: Duration,
        workers: Vec<WorkerRecord>,
        jobs: Vec<(JobRecord, Option<Book>)>,
    ) -> Self {
        let mut scheduler = Self {
            lease_timeout,
            epoch,
            clock: Duration::ZERO,
            last_tick: Duration::ZERO,
            last_checkpoint: Duration::ZERO,
            expect_returns_until: Duration::ZERO,
            jobs: BTreeMap::new(),
            closed: BTreeMap::new(),
            next_number: jobs.iter().map(|(record, _)| record.number + 1).max().unwrap_or(1),
            roster: Roster::new(workers),
            present: BTreeMap::new(),
            total_threads: 0,
            hungry: VecDeque::new(),
            blamed: BTreeMap::new(),
            counters: Counters::default(),
            dirty: BTreeSet::new(),
            outbox: Outbox::default(),
            #[cfg(test)]
            plant_double_count: false,
        };
        for (record, book) in jobs {
            scheduler.outbox.refreshed.insert(record.id());
            if let Some(book) = book {
                scheduler.expect_returns_until = RETURN_GRACE;
                scheduler.open(record, book);
            } else {
                scheduler.closed.insert(record.id(), record);
            }
        }
        scheduler
    }

    /// Expires leases, and does whatever else depends on time alone.
    pub fn tick(&mut self, now: Duration) {
        // If the coordinator itself stood still, the silence is not the workers' fault.
        let stall = (now - mem::replace(&mut self.last_tick, now)).saturating_sub(8 * TICK);
        self.advance(now);
        self.expire_leases(stall, now);
        for job in self.jobs.values_mut().filter(|job| job.is_running()) {
            job.book.forget_stragglers();
            job.new_work = job.book.backlog();
            if job.book.todo.is_empty() {
                job.new_work += job.book.stragglers(&job.record, now).len() as u64;
            }
        }
        self.follow_up(now);
        self.forecast(now);
    }

    /// Ends the jobs that an event has completed, and tells idle workers of the work that it has brought.
    fn follow_up(&mut self, now: Duration) {
        let running: Vec<JobId> = self.jobs.iter().filter(|(_, job)| job.is_running()).map(|(&id, _)| id).collect();
        for id in running {
            self.arbitrate_stuck_disputes(id, now);
            self.conclude(id, now);
            self.rouse_idle_workers(id);
        }
    }

    pub fn take_outbox(&mut self) -> Outbox {
        for id in mem::take(&mut self.dirty) {
            if let Some(record) = self.record(id).cloned() {
                self.outbox.changes.push(Change::Job(Box::new(record)));
            }
            self.outbox.refreshed.insert(id);
        }
        mem::take(&mut self.outbox)
    }

    pub fn record(&self, id: JobId) -> Option<&JobRecord> {
        self.jobs.get(&id).map(|job| &job.record).or_else(|| self.closed.get(&id))
    }

    pub fn records(&self) -> impl Iterator<Item = &JobRecord> {
        self.jobs.values().map(|job| &job.record).chain(self.closed.values())
    }

    pub fn book(&self, id: JobId) -> Option<&Book> {
        self.jobs.get(&id).map(|job| &job.book)
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }
}
