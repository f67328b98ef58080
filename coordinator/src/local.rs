//! A count on this machine that can be resumed: the coordinator's bookkeeping and store, with no network.

use std::{
    ops::Range,
    path::Path,
    time::{Duration, Instant},
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Plan, Sums};

use crate::{
    engine::since_1970,
    records::{JobRecord, State, Vote, WorkerKey},
    scheduler::{Scheduler, Submission},
    store::{Fault, Store, StoreError},
};

/// The stored progress of a local count. It holds the folder's lock.
pub struct LocalJob {
    store: Store,
    scheduler: Scheduler,
    id: JobId,
    worker: WorkerKey,
    origin: Instant,
    /// A failed commit has lost changes that later ones would build on.
    failure: Option<StoreError>,
}

impl LocalJob {
    /// Carries on with the folder's latest sound job of this plan, or starts one.
    pub fn open(dir: &Path, plan: &Plan) -> Result<Self, StoreError> {
        let (store, contents) = Store::open(dir)?;
        let mut scheduler = Scheduler::new(Duration::MAX, since_1970(), contents.workers, contents.jobs);
        let is_sound = |record: &&JobRecord| match record.state {
            State::Succeeded { .. } => record.warnings.is_empty() || record.trusted.is_empty(),
            _ => scheduler.book(record.id()).is_some_and(|book| !book.has_disputes()),
        };
        let same_plan = scheduler.records().filter(|record| record.plan == *plan.spec());
        let id = match same_plan.filter(is_sound).max_by_key(|record| record.number) {
            Some(record) => record.id(),
            None => {
                let (id, plan) = (JobId(rand::random()), plan.clone());
                let submission = Submission { id, plan, priority: 0, request_id: String::new(), recheck_percent: 0.0 };
                let submitted = scheduler.submit(submission, Duration::ZERO);
                submitted.map_err(|refusal| Fault::Unusable(refusal.to_string()).at(dir))?
            }
        };
        // Only a job that has succeeded refuses, and that one needs nothing.
        let _ = scheduler.resume(id, Duration::ZERO);
        let worker = scheduler.enrol_local(rand::random(), "local");
        let mut job = Self { store, scheduler, id, worker, origin: Instant::now(), failure: None };
        job.commit()?;
        Ok(job)
    }

    /// The job's id in the store.
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    pub fn units_done(&self) -> u64 {
        self.stored().tally.units
    }

    /// The sum of the finished units' costs.
    pub fn cost_done(&self) -> u128 {
        self.stored().cost_done
    }

    /// The sums of the finished units' subtotals.
    pub fn sums(&self) -> Sums {
        self.stored().tally.sums
    }

    /// The units that are not done now.
    pub fn remaining(&self) -> impl Iterator<Item = u64> + Send + use<> {
        let book = self.scheduler.book(self.id);
        let ranges: Vec<Range<u64>> = book.iter().flat_map(|book| book.todo().ranges()).collect();
        ranges.into_iter().flatten()
    }

    /// Adds a subtotal, in memory. A unit that is already done is ignored.
    pub fn record(&mut self, unit: u64, subtotal: u128, elapsed: Duration) {
        let (id, vote) = (UnitId { job: self.id, unit }, Vote { worker: self.worker, subtotal });
        self.scheduler.on_vote(id, vote, elapsed.as_secs_f64(), self.origin.elapsed());
    }

    /// Makes what has been recorded durable, and ends the job if that is all of it.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let now = self.origin.elapsed();
        self.scheduler.checkpoint(now);
        if self.units_done() == self.stored().units_total {
            self.scheduler.finish(self.id, now);
        }
        let changes = self.scheduler.take_outbox().changes;
        self.store.commit(&changes).inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn stored(&self) -> &JobRecord {
        self.scheduler.record(self.id).expect("a local job is never deleted")
    }
}
