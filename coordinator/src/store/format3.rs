//! The rows of today's format, and how they become the records that the coordinator works with.
//!
//! The names here are on users' disks, so they never change; the records' names may. Format 2 has the same rows, but for
//! the fields that are marked as new. A plan, a method and an engine are spelt as in a plan file.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    time::Duration,
};

use nqueens_audit::Work;
use nqueens_solver::{Engine, Method, PlanSpec, Sums};
use nqueens_trust::{Code, Notice};
use serde::{Deserialize, Serialize};

use crate::records::{
    Asked, Bar, Crew, DisputeRecord, Doubt, Effort, Efforts, Imports, JobRecord, Outline, RecheckShare, Regression,
    State, Tally, Times, Verdict, Vote, WorkerKey, WorkerRecord,
};

/// A row with a field for each of a record's, as `"stored name" record's_name: stored type`.
macro_rules! row {
    ($(#[$derive:meta])? $row:ident for $record:ty { $($(#[$attribute:meta])* $name:literal $field:ident: $type:ty,)* }) => {
        $(#[$derive])?
        #[derive(Serialize, Deserialize)]
        pub(super) struct $row {
            $($(#[$attribute])* #[serde(rename = $name)] $field: $type,)*
        }

        impl From<$record> for $row {
            fn from(record: $record) -> Self {
                Self { $($field: record.$field.into(),)* }
            }
        }

        impl From<$row> for $record {
            fn from(row: $row) -> Self {
                Self { $($field: row.$field.into(),)* }
            }
        }
    };
}

row!(WorkerRow for WorkerRecord {
    "key" key: u32,
    "id" id: u64,
    "name" name: String,
    "machine" machine: String,
    "kernel" kernel: String,
    "version" version: String,
    // New.
    #[serde(default)]
    "build" build: String,
    // New.
    #[serde(default)]
    "cpu" cpu: String,
    "barred_as" barred_as: Option<String>,
});

row!(BarRow for Bar {
    "key" key: u32,
    "machine" machine: String,
    "worker" worker: String,
    "spares_machine" spares_machine: bool,
    "aliases" aliases: BTreeSet<String>,
    // New.
    "lifted_at" lifted_at: Option<Duration>,
});

row!(VoteRow for Vote {
    "worker" worker: u32,
    "subtotal" subtotal: u128,
    "engine" engine: Option<Engine>,
});

row!(EffortRow for Effort {
    "units" units: u64,
    "rechecks" rechecks: u64,
    "seconds" seconds: f64,
    "timed_units" timed_units: u64,
    "timed_seconds" timed_seconds: f64,
    "machine_threads" machine_threads: usize,
});

row!(OutlineRow for Outline {
    "spec" spec: PlanSpec,
    "method" method: Method,
    "prefix_depth" prefix_depth: Option<u32>,
    "part_ends" part_ends: [u64; 3],
    "engines" engines: Vec<Engine>,
    "cost" cost: u128,
    "turn_cost" turn_cost: u128,
});

row!(AskedRow for Asked {
    "method" method: Option<Method>,
    "scheme" scheme: Option<String>,
    "prefix_depth" prefix_depth: Option<u32>,
    "units" units: Option<u64>,
});

row!(SumsRow for Sums {
    "total" total: u128,
    "half_turn" half_turn: u128,
    "quarter_turn" quarter_turn: u128,
});

// An ended job is shown from this, with no scan. An open one's subtotals are checked against it.
row!(TallyRow for Tally {
    "units" units: u64,
    "turn_units" turn_units: u64,
    "sums" sums: SumsRow,
    "confirmed" confirmed: u64,
    "confirmed_on_same_machine" confirmed_on_same_machine: u64,
    // New.
    #[serde(default)]
    "confirmed_on_unknown_machine" confirmed_on_unknown_machine: u64,
    "cross_checked" cross_checked: u64,
    "unconfirmed" unconfirmed: u64,
});

row!(DoubtRow for Doubt {
    "machines" machines: BTreeSet<String>,
    "units" units: u64,
    "disputed_units" disputed_units: u64,
});

row!(ImportsRow for Imports {
    "began" began: Option<Duration>,
    "is_cut_short" is_cut_short: bool,
    #[serde(default)]
    "units" units: u64,
    #[serde(default)]
    "work" work: WorkRow,
});

row!(#[derive(Default)] WorkRow for Work {
    "versions" versions: BTreeSet<String>,
    "builds" builds: BTreeSet<String>,
    "cpus" cpus: BTreeSet<String>,
    "kernels" kernels: BTreeSet<String>,
    "core_seconds" core_seconds: f64,
    "runs" runs: BTreeMap<String, f64>,
});

row!(#[derive(Default)] CrewRow for Crew {
    "workers" workers: u32,
    "threads" threads: u32,
});

row!(TimesRow for Times {
    "wall" wall: f64,
    // New.
    #[serde(default)]
    "wait" wait: f64,
    // New.
    #[serde(default)]
    "reopened" reopened: f64,
    "useful" useful: f64,
    "duplicate" duplicate: f64,
    "recheck" recheck: f64,
    "offered" offered: f64,
});

row!(RegressionRow for Regression {
    "units" units: f64,
    "cost" cost: f64,
    "subtotal" subtotal: f64,
    "cost_squared" cost_squared: f64,
    "subtotal_squared" subtotal_squared: f64,
    "product" product: f64,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StateRow {
    Running,
    Paused,
    Halted { reason: String },
    Succeeded { solutions: u128, verdict: VerdictRow },
    ShardCounted,
    Failed { reason: String },
    Cancelled,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum VerdictRow {
    Unknown,
    MatchesOeis,
    MatchesClaim,
    DiffersFromClaim,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ShareRow {
    Auto,
    Percent(f64),
}

/// Converts both ways between two enums, given each variant of the row's and of the record's.
macro_rules! variants {
    ($row:ident for $record:ident { $($stored:ident $live:ident $({ $($field:ident),* })? $(($value:ident))?,)* }) => {
        variants!(@from $record to $row { $($live $stored $({ $($field),* })? $(($value))?,)* });
        variants!(@from $row to $record { $($stored $live $({ $($field),* })? $(($value))?,)* });
    };
    (@from $from:ident to $to:ident { $($old:ident $new:ident $({ $($field:ident),* })? $(($value:ident))?,)* }) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                match from {
                    $($from::$old $({ $($field),* })? $(($value))? => Self::$new $({ $($field: $field.into()),* })? $(($value))?,)*
                }
            }
        }
    };
}

variants!(StateRow for State {
    Running Running,
    Paused Paused,
    Halted Halted { reason },
    Succeeded Succeeded { solutions, verdict },
    ShardCounted ShardCounted,
    Failed Failed { reason },
    Cancelled Cancelled,
});

variants!(VerdictRow for Verdict {
    Unknown Unknown,
    MatchesOeis MatchesOeis,
    MatchesClaim MatchesClaim,
    DiffersFromClaim DiffersFromClaim,
});

variants!(ShareRow for RecheckShare {
    Auto Auto,
    Percent Percent(percent),
});

#[derive(Serialize, Deserialize)]
struct NoticeRow {
    code: String,
    message: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobRow {
    id: u64,
    number: u64,
    plan: OutlineRow,
    asked: Option<AskedRow>,
    scope: Vec<Range<u64>>,
    shard: String,
    cost_total: u128,
    label: String,
    priority: i32,
    request_id: String,
    engine: Option<Engine>,
    /// New.
    recheck_asked: Option<ShareRow>,
    recheck_percent: f64,
    /// New.
    #[serde(default)]
    is_share_raised: bool,
    requires_rechecks: bool,
    submitted_at: Duration,
    finished_at: Option<Duration>,
    state: StateRow,
    is_reopened: bool,
    /// New.
    #[serde(default)]
    is_untouched: bool,
    /// New.
    #[serde(default)]
    crew: CrewRow,
    /// New.
    #[serde(default)]
    notices: Vec<NoticeRow>,
    /// New.
    imports: Option<ImportsRow>,
    retracted: BTreeSet<u32>,
    tally: TallyRow,
    rechecks_skipped: u64,
    doubt: DoubtRow,
    cost_done: u128,
    disagreements: u64,
    times: TimesRow,
    regression: RegressionRow,
}

impl From<JobRecord> for JobRow {
    fn from(job: JobRecord) -> Self {
        let notice = |notice: Notice| NoticeRow { code: notice.code.0.into(), message: notice.message };
        Self {
            id: job.id,
            number: job.number,
            plan: job.plan.into(),
            asked: job.asked.map(Into::into),
            scope: job.scope,
            shard: job.shard,
            cost_total: job.cost_total,
            label: job.label,
            priority: job.priority,
            request_id: job.request_id,
            engine: job.engine,
            recheck_asked: job.recheck_asked.map(Into::into),
            recheck_percent: job.recheck_percent,
            is_share_raised: job.is_share_raised,
            requires_rechecks: job.requires_rechecks,
            submitted_at: job.submitted_at,
            finished_at: job.finished_at,
            state: job.state.into(),
            is_reopened: job.is_reopened,
            is_untouched: job.is_untouched,
            crew: job.crew.into(),
            notices: job.notices.into_iter().map(notice).collect(),
            imports: job.imports.map(Into::into),
            retracted: job.retracted.into_iter().map(Into::into).collect(),
            tally: job.tally.into(),
            rechecks_skipped: job.rechecks_skipped,
            doubt: job.doubt.into(),
            cost_done: job.cost_done,
            disagreements: job.disagreements,
            times: job.times.into(),
            regression: job.regression.into(),
        }
    }
}

impl From<JobRow> for JobRecord {
    fn from(row: JobRow) -> Self {
        let notice = |row: NoticeRow| Notice { code: Code(row.code.into()), message: row.message };
        Self {
            id: row.id,
            number: row.number,
            plan: row.plan.into(),
            asked: row.asked.map(Into::into),
            units_total: row.scope.iter().map(|range| range.end - range.start).sum(),
            scope: row.scope,
            shard: row.shard,
            cost_total: row.cost_total,
            label: row.label,
            priority: row.priority,
            request_id: row.request_id,
            engine: row.engine,
            recheck_asked: row.recheck_asked.map(Into::into),
            recheck_percent: row.recheck_percent,
            is_share_raised: row.is_share_raised,
            requires_rechecks: row.requires_rechecks,
            submitted_at: row.submitted_at,
            finished_at: row.finished_at,
            state: row.state.into(),
            is_reopened: row.is_reopened,
            is_untouched: row.is_untouched,
            crew: row.crew.into(),
            notices: row.notices.into_iter().map(notice).collect(),
            imports: row.imports.map(Into::into),
            retracted: row.retracted.into_iter().map(Into::into).collect(),
            tally: row.tally.into(),
            rechecks_skipped: row.rechecks_skipped,
            doubt: row.doubt.into(),
            cost_done: row.cost_done,
            disagreements: row.disagreements,
            times: row.times.into(),
            regression: row.regression.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct DisputeRow {
    number: u64,
    job: u64,
    unit: u64,
    plan: PlanSpec,
    votes: Vec<VoteRow>,
}

impl From<DisputeRecord> for DisputeRow {
    fn from(DisputeRecord { number, job, unit, plan, votes }: DisputeRecord) -> Self {
        Self { number, job, unit, plan, votes: votes.into_iter().map(Into::into).collect() }
    }
}

impl From<DisputeRow> for DisputeRecord {
    fn from(DisputeRow { number, job, unit, plan, votes }: DisputeRow) -> Self {
        Self { number, job, unit, plan, votes: votes.into_iter().map(Into::into).collect() }
    }
}

/// By worker.
#[derive(Serialize, Deserialize)]
pub(super) struct EffortsRow(BTreeMap<u32, EffortRow>);

impl From<Efforts> for EffortsRow {
    fn from(efforts: Efforts) -> Self {
        Self(efforts.into_iter().map(|(key, effort)| (key.0, effort.into())).collect())
    }
}

impl From<EffortsRow> for Efforts {
    fn from(row: EffortsRow) -> Self {
        row.0.into_iter().map(|(key, effort)| (WorkerKey(key), effort.into())).collect()
    }
}
