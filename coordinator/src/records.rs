//! What outlives a coordinator. The scheduler emits these values, and the store keeps them.
//!
//! The serde spelling of the types here is part of the store's format.

use std::time::Duration;

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Method, Part, PlanSpec, SumOverflow, Sums};
use serde::{Deserialize, Serialize};

use crate::{estimate::Sample, units::UnitLog};

/// A worker's number in this store, shorter than its id because every entry holds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct WorkerKey(pub u32);

impl WorkerKey {
    /// The coordinator, when it settles a disagreement.
    pub const COORDINATOR: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkerRecord {
    pub key: WorkerKey,
    pub id: u64,
    pub name: String,
    pub barred: bool,
}

/// One worker's subtotal for a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vote {
    pub worker: WorkerKey,
    pub subtotal: u128,
}

/// A finished unit: the vote that stands, and what others say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub vote: Vote,
    pub recheck: Recheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recheck {
    NotChosen,
    Due,
    Confirmed(WorkerKey),
    Disputed(Vote),
}

impl Entry {
    pub fn votes(&self) -> impl Iterator<Item = Vote> + use<> {
        let second = match self.recheck {
            Recheck::NotChosen | Recheck::Due => None,
            Recheck::Confirmed(worker) => Some(Vote { worker, subtotal: self.vote.subtotal }),
            Recheck::Disputed(vote) => Some(vote),
        };
        [self.vote].into_iter().chain(second)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sums")]
struct SumsFormat {
    total: u128,
    half_turn: u128,
    quarter_turn: u128,
}

/// What a set of entries adds up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub units: u64,
    #[serde(with = "SumsFormat")]
    pub sums: Sums,
    pub confirmed: u64,
    /// Due or disputed.
    pub unconfirmed: u64,
}

impl Tally {
    pub fn add(&mut self, part: Part, entry: &Entry) -> Result<(), SumOverflow> {
        self.sums.add(part, entry.vote.subtotal)?;
        self.units += 1;
        self.change_recheck(Recheck::NotChosen, entry.recheck);
        Ok(())
    }

    pub fn change_recheck(&mut self, old: Recheck, new: Recheck) {
        if let Some(count) = self.count_of(old) {
            *count -= 1;
        }
        if let Some(count) = self.count_of(new) {
            *count += 1;
        }
    }

    fn count_of(&mut self, recheck: Recheck) -> Option<&mut u64> {
        match recheck {
            Recheck::NotChosen => None,
            Recheck::Due | Recheck::Disputed(_) => Some(&mut self.unconfirmed),
            Recheck::Confirmed(_) => Some(&mut self.confirmed),
        }
    }

    /// Takes out entries that were added before.
    pub fn remove(&mut self, other: &Self) {
        let Sums { total, half_turn, quarter_turn } = other.sums;
        for (part, sum) in [(Part::Total, total), (Part::HalfTurn, half_turn), (Part::QuarterTurn, quarter_turn)] {
            self.sums.subtract(part, sum).expect("a part of a sum is no larger than the sum");
        }
        self.units -= other.units;
        self.confirmed -= other.confirmed;
        self.unconfirmed -= other.unconfirmed;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Running,
    Paused,
    /// Failed in a way that leaves its finished units sound, so it can be resumed.
    Halted {
        reason: String,
    },
    Succeeded {
        solutions: u128,
        verdict: Verdict,
    },
    Failed {
        reason: String,
    },
    Cancelled,
}

impl State {
    /// Whether units may yet be counted.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Running | Self::Paused | Self::Halted { .. })
    }
}

/// How an answer compares with the published ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Unknown,
    MatchesOeis,
    MatchesClaim,
    DiffersFromClaim,
}

/// In seconds. `jobs.proto` defines them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times {
    pub wall: f64,
    pub useful: f64,
    pub duplicate: f64,
    pub recheck: f64,
    /// The core time that was the job's to use.
    pub offered: f64,
}

impl Times {
    pub fn core(&self) -> f64 {
        self.useful + self.duplicate + self.recheck
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    pub id: u64,
    /// Jobs are numbered in the order of their submission.
    pub number: u64,
    pub plan: PlanSpec,
    // These four follow from the plan. They are kept so that an ended job's plan need not be built.
    pub method: Method,
    pub prefix_depth: Option<u32>,
    pub units_total: u64,
    pub cost_total: u128,

    pub priority: i32,
    pub request_id: String,
    pub recheck_percent: f64,
    /// Since 1970.
    pub submitted_at: Duration,
    pub finished_at: Option<Duration>,

    pub state: State,
    pub warnings: Vec<String>,
    pub tally: Tally,
    pub cost_done: u128,
    pub disagreements: u64,
    pub times: Times,
    pub sample: Sample,
    /// The workers on whose word alone a succeeded job's answer rests.
    pub trusted: Vec<WorkerKey>,
}

impl JobRecord {
    pub fn id(&self) -> JobId {
        JobId(self.id)
    }

    pub fn cost_left(&self) -> u128 {
        self.cost_total.saturating_sub(self.cost_done)
    }

    pub fn plan_json(&self) -> String {
        serde_json::to_string(&self.plan).expect("a plan's spec is plain data")
    }
}

/// One step for the store to take. The steps of a batch are taken in order, and all or none.
#[derive(Debug)]
pub(crate) enum Change {
    Job(Box<JobRecord>),
    Worker(WorkerRecord),
    Entry(UnitId, Entry),
    Retract(JobId, UnitLog),
    Delete(JobId),
}
