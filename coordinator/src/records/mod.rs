//! What outlives a coordinator. The ledger and the scheduler emit these values, and the store keeps them.

mod estimate;
mod job;
mod recheck;
mod worker;

use std::collections::BTreeMap;

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Engine, PlanSpec};

pub use self::recheck::RecheckShare;
pub(crate) use self::{
    estimate::Regression,
    job::{Asked, Crew, Doubt, Imports, JobRecord, Outline, State, Tally, Times, Verdict},
    worker::{Bar, WorkerKey, WorkerRecord},
};

/// The entries of this many consecutive units are stored together.
pub(crate) const BLOCK_UNITS: u64 = 128;

/// One worker's subtotal for a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vote {
    pub worker: WorkerKey,
    pub subtotal: u128,
    pub engine: Option<Engine>,
}

/// Something that was said of a unit. Entries are only ever added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Vote(Vote),
    /// The unit is to be rechecked.
    Request,
}

/// Entries with their units, in the order in which they were made.
pub(crate) type Block = Vec<(u64, Entry)>;

/// A dispute whose job has ended. It holds all that is needed to settle it, as the job may be deleted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DisputeRecord {
    pub number: u64,
    pub job: u64,
    pub unit: u64,
    pub plan: PlanSpec,
    pub votes: Vec<Vote>,
}

impl DisputeRecord {
    pub(crate) fn id(&self) -> UnitId {
        UnitId { job: JobId(self.job), unit: self.unit }
    }
}

/// One worker's part in one job.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effort {
    /// Units whose subtotal in the total is this worker's.
    pub units: u64,
    /// Units of others that it confirmed.
    pub rechecks: u64,
    pub seconds: f64,
    /// The subtotals whose whole time the coordinator saw, and that time.
    pub timed_units: u64,
    pub timed_seconds: f64,
    /// The most threads that its machine had meanwhile.
    pub machine_threads: usize,
}

pub(crate) type Efforts = BTreeMap<WorkerKey, Effort>;

/// All that a store holds, but for the entries.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub workers: Vec<WorkerRecord>,
    pub bars: Vec<Bar>,
    pub disputes: Vec<DisputeRecord>,
    /// Oldest first.
    pub jobs: Vec<(JobRecord, Efforts)>,
}

/// One step for the store to take. The steps of a batch are taken in order, and all or none.
#[derive(Debug)]
pub(crate) enum Change {
    Job(Box<JobRecord>),
    Efforts(JobId, Efforts),
    Worker(WorkerRecord),
    Bar(Bar),
    /// To add to the job's block of this index.
    Entries(JobId, u64, Block),
    Dispute(Box<DisputeRecord>),
    /// The dispute of this number is over.
    Settled(u64),
    Delete(JobId),
}
