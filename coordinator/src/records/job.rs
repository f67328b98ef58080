//! A job's record: what it counts, how far it has come, and what is to be said of its count.

use std::{collections::BTreeSet, ops::Range, time::Duration};

use nqueens_audit::Work;
use nqueens_proto::work::JobId;
use nqueens_solver::{Answer, Check, Engine, Method, Part, Plan, PlanOptions, PlanSpec, Sums};
use nqueens_trust::Notice;

use super::{estimate::Regression, recheck::RecheckShare, worker::WorkerKey};

/// Beyond this many units, a part of a plan is taken to cost its share of the whole.
const MOST_UNITS_TO_PRICE: u64 = 1_000_000;
/// Roughly what a plan's costs mean on a fast core.
const SECONDS_PER_COST: f64 = 1e-6;
/// The most that one engine is slower than the other on a unit that both can count.
const SLOWEST_ENGINE: f64 = 8.0;

/// What a coordinator must know of a plan. The plan itself can take megabytes, and a while to build.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outline {
    pub spec: PlanSpec,
    pub method: Method,
    pub prefix_depth: Option<u32>,
    /// Where the units of the total, of the half turn and of the quarter turn end.
    pub part_ends: [u64; 3],
    /// The tuned engines that can count the units of the total.
    pub engines: Vec<Engine>,
    pub cost: u128,
    /// That of the units of the two turns.
    pub turn_cost: u128,
}

impl Outline {
    pub(crate) fn of(plan: &Plan) -> Self {
        let end_of = |parts: &[Part]| {
            let (mut low, mut high) = (0, plan.units());
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if parts.contains(&plan.part(middle)) { (middle + 1, high) } else { (low, middle) };
            }
            low
        };
        let ends = [end_of(&[Part::Total]), end_of(&[Part::Total, Part::HalfTurn]), plan.units()];
        // The units of one turn all cost the same.
        let cost_between = |start, end| u128::from(plan.cost(start)) * u128::from(end - start);
        Self {
            spec: plan.spec().clone(),
            method: plan.method(),
            prefix_depth: plan.prefix_depth(),
            part_ends: ends,
            engines: plan.engines(0).iter().copied().filter(|&engine| engine != Engine::Plain).collect(),
            cost: plan.total_cost(),
            turn_cost: cost_between(ends[0], ends[1]) + cost_between(ends[1], ends[2]),
        }
    }

    pub(crate) fn units(&self) -> u64 {
        self.part_ends[2]
    }

    pub(crate) fn part(&self, unit: u64) -> Part {
        match self.part_ends {
            [total, ..] if unit < total => Part::Total,
            [_, half_turn, _] if unit < half_turn => Part::HalfTurn,
            _ => Part::QuarterTurn,
        }
    }

    /// The tuned engines that can count the unit.
    pub(crate) fn engines(&self, unit: u64) -> &[Engine] {
        if self.part(unit) == Part::Total { &self.engines } else { &[Engine::Prefix] }
    }

    pub(crate) fn can_count(&self, unit: u64, engine: Engine) -> bool {
        engine == Engine::Plain || self.engines(unit).contains(&engine)
    }

    /// As [`Plan::subtotal_limit`].
    pub(crate) fn subtotal_limit(&self) -> u128 {
        (1..=u128::from(self.spec.problem().n())).product()
    }

    pub(crate) fn json(&self) -> String {
        serde_json::to_string(&self.spec).expect("a plan's spec is plain data")
    }
}

/// The [`PlanOptions`] that a job was given.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Asked {
    pub method: Option<Method>,
    pub scheme: Option<String>,
    pub prefix_depth: Option<u32>,
    pub units: Option<u64>,
}

impl From<&PlanOptions> for Asked {
    fn from(options: &PlanOptions) -> Self {
        let &PlanOptions { method, ref scheme, prefix_depth, units, .. } = options;
        Self { method, scheme: scheme.clone(), prefix_depth, units }
    }
}

/// What a job's votes add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub units: u64,
    /// Those of `units` that count symmetric solutions.
    pub turn_units: u64,
    pub sums: Sums,
    pub confirmed: u64,
    /// Those of `confirmed` that no other machine is known to have confirmed.
    pub confirmed_on_same_machine: u64,
    /// Those of these last of which a count names no machine.
    pub confirmed_on_unknown_machine: u64,
    /// Those of `confirmed` on which two engines agree.
    pub cross_checked: u64,
    /// Units that are done, and are disputed or wait for their recheck.
    pub unconfirmed: u64,
}

/// What bars and late votes have done to a job since it closed.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Doubt {
    /// The labels of the bars on the workers that counted `units`.
    pub machines: BTreeSet<String>,
    /// Units for which only barred workers vouch.
    pub units: u64,
    /// Units on which sound workers differ.
    pub disputed_units: u64,
}

impl Doubt {
    /// Whether the count may be given as an answer.
    pub(crate) fn is_clear(&self) -> bool {
        self.machines.is_empty() && self.disputed_units == 0
    }
}

#[derive(Clone, Debug, PartialEq)]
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
    /// It counted all of its units, which are a part of its plan.
    ShardCounted,
    Failed {
        reason: String,
    },
    Cancelled,
}

impl State {
    /// Whether units may yet be counted.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self, Self::Running | Self::Paused | Self::Halted { .. })
    }

    /// Whether nothing more happens unless somebody asks for it.
    pub(crate) fn has_ended(&self) -> bool {
        !matches!(self, Self::Running | Self::Paused)
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        matches!(self, Self::Succeeded { .. } | Self::ShardCounted)
    }
}

/// What is known of the files whose votes a job has taken.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Imports {
    /// When the earliest of their counts began, since 1970. `None` if a file did not say.
    pub began: Option<Duration>,
    pub is_cut_short: bool,
    /// Those that they were the first to count.
    pub units: u64,
    pub work: Work,
}

/// The most workers that had a part in a job at one time, and their threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Crew {
    pub workers: u32,
    pub threads: u32,
}

/// How an answer compares with the published ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Unknown,
    MatchesOeis,
    MatchesClaim,
    DiffersFromClaim,
}

/// In seconds. `jobs.proto` defines them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Times {
    pub wall: f64,
    pub wait: f64,
    pub reopened: f64,
    pub useful: f64,
    pub duplicate: f64,
    pub recheck: f64,
    /// The core time that was the job's to use.
    pub offered: f64,
}

impl Times {
    pub(crate) fn core(&self) -> f64 {
        self.useful + self.duplicate + self.recheck
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JobRecord {
    pub id: u64,
    /// Jobs are numbered in the order of their submission.
    pub number: u64,
    pub plan: Outline,
    /// Not known of a job that came with its plan, or from a store of format 1.
    pub asked: Option<Asked>,
    /// The units of the plan that the job counts, rising.
    pub scope: Vec<Range<u64>>,
    pub shard: String,
    pub units_total: u64,
    pub cost_total: u128,

    pub label: String,
    pub priority: i32,
    pub request_id: String,
    /// For each unit's first count.
    pub engine: Option<Engine>,
    /// Not known of a job from a store of format 1 or 2.
    pub recheck_asked: Option<RecheckShare>,
    /// It may have been raised since.
    pub recheck_percent: f64,
    /// Its finished units have yet to get their part of a raised share.
    pub is_share_raised: bool,
    pub requires_rechecks: bool,
    /// Since 1970.
    pub submitted_at: Duration,
    pub finished_at: Option<Duration>,

    pub state: State,
    /// It had closed, and was opened again for more rechecks.
    pub is_reopened: bool,
    /// No worker has taken a unit of it yet.
    pub is_untouched: bool,
    pub crew: Crew,
    /// Those that do not follow from the other fields.
    pub notices: Vec<Notice>,
    pub imports: Option<Imports>,
    /// The workers whose votes in this job are taken back.
    pub retracted: BTreeSet<WorkerKey>,
    pub tally: Tally,
    /// The units that were unconfirmed when it finished.
    pub rechecks_skipped: u64,
    pub doubt: Doubt,
    pub cost_done: u128,
    pub disagreements: u64,
    pub times: Times,
    pub regression: Regression,
}

impl JobRecord {
    /// What this job has that a request for it did not ask for, in words. `None` for a true retry.
    pub(crate) fn difference(&self, request: &Self) -> Option<&'static str> {
        // The same options may give another plan in another release.
        let is_same_plan = match (&self.asked, &request.asked) {
            (Some(first), Some(again)) => first == again,
            (None, Some(_)) => self.is_whole(),
            (_, None) => self.plan.spec == request.plan.spec && self.scope == request.scope,
        };
        let is_same_share = match (self.recheck_asked, request.recheck_asked) {
            (None, Some(RecheckShare::Percent(percent))) => percent == self.recheck_percent,
            (first, again) => first.is_none() || first == again,
        };
        let alike = [
            (self.plan.spec.problem() == request.plan.spec.problem(), "a different problem"),
            (is_same_plan, "other units"),
            (is_same_share && self.requires_rechecks == request.requires_rechecks, "other rechecks"),
            (self.engine == request.engine, "another engine"),
            (self.priority == request.priority, "another priority"),
            (self.label == request.label, "another label"),
        ];
        alike.into_iter().find(|(is_alike, _)| !is_alike).map(|(_, other)| other)
    }

    /// A running job with nothing done, no rechecks and no name.
    pub(crate) fn new(id: JobId, plan: Outline) -> Self {
        Self {
            id: id.0,
            number: 0,
            asked: None,
            scope: Vec::from_iter(Some(0..plan.units())),
            shard: String::new(),
            units_total: plan.units(),
            cost_total: plan.cost,
            plan,
            label: String::new(),
            priority: 0,
            request_id: String::new(),
            engine: None,
            recheck_asked: None,
            recheck_percent: 0.0,
            is_share_raised: false,
            requires_rechecks: false,
            submitted_at: Duration::ZERO,
            finished_at: None,
            state: State::Running,
            is_reopened: false,
            is_untouched: true,
            crew: Crew::default(),
            notices: Vec::new(),
            imports: None,
            retracted: BTreeSet::new(),
            tally: Tally::default(),
            rechecks_skipped: 0,
            doubt: Doubt::default(),
            cost_done: 0,
            disagreements: 0,
            times: Times::default(),
            regression: Regression::default(),
        }
    }

    /// Restricts a new job to some units of its plan. An error is ready to show.
    pub(crate) fn restrict(&mut self, ranges: &[Range<u64>], plan: &Plan) -> Result<(), String> {
        let mut scope: Vec<Range<u64>> = Vec::new();
        for range @ &Range { start, end } in ranges {
            if start >= end || end > plan.units() || scope.last().is_some_and(|last| last.end > start) {
                return Err(format!(
                    "the range of units {start}..{end} is empty, out of order, or beyond the plan's {} units",
                    plan.units()
                ));
            }
            match scope.last_mut().filter(|last| last.end == start) {
                Some(last) => last.end = end,
                None => scope.push(range.clone()),
            }
        }
        self.units_total = scope.iter().map(|range| range.end - range.start).sum();
        self.cost_total = if self.units_total <= MOST_UNITS_TO_PRICE {
            scope.iter().cloned().flatten().map(|unit| u128::from(plan.cost(unit))).sum()
        } else {
            plan.total_cost() / u128::from(plan.units()) * u128::from(self.units_total)
        };
        self.scope = scope;
        Ok(())
    }

    /// The share of its units that is drawn for a recheck. Those are the ones that a second engine recounts.
    pub(crate) fn percent_drawn(&self) -> f64 {
        self.recheck_asked.map_or(self.recheck_percent, |asked| asked.percent_by_other_engine(self.recheck_percent))
    }

    /// Whether it has all of a total that differs from a published claim.
    pub(crate) fn differs_from_claim(&self) -> bool {
        let differs = |answer: Answer| matches!(answer.check, Check::DiffersFromClaim { .. });
        self.units_left() == 0
            && self.is_whole()
            && Answer::new(self.plan.spec.problem(), self.tally.sums).is_ok_and(differs)
    }

    /// Whether it cannot succeed with a recheck undone.
    pub(crate) fn must_have_rechecks(&self) -> bool {
        self.requires_rechecks || self.differs_from_claim()
    }

    pub(crate) fn id(&self) -> JobId {
        JobId(self.id)
    }

    /// When the earliest count in it began, if that is known.
    pub(crate) fn started_at(&self) -> Option<Duration> {
        self.imports.as_ref().map_or(Some(self.submitted_at), |imports| imports.began.min(Some(self.submitted_at)))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.units_total == self.plan.units()
    }

    pub(crate) fn has_unit(&self, unit: u64) -> bool {
        self.scope.get(self.scope.partition_point(|range| range.end <= unit)).is_some_and(|range| range.start <= unit)
    }

    pub(crate) fn units_left(&self) -> u64 {
        self.units_total.saturating_sub(self.tally.units)
    }

    pub(crate) fn cost_left(&self) -> u128 {
        self.cost_total.saturating_sub(self.cost_done)
    }

    pub(crate) fn mean_unit_seconds(&self) -> Option<f64> {
        (self.tally.units > 0).then(|| self.times.useful / self.tally.units as f64)
    }

    /// How long one more vote may take before the job does without it.
    pub(crate) fn patience(&self) -> Duration {
        // A broken worker may answer in no time at all, so the times reported are not enough to go by.
        let planned = SECONDS_PER_COST * self.cost_total as f64 / self.units_total as f64;
        let slowdown = if self.plan.engines.len() > 1 { SLOWEST_ENGINE } else { 1.0 };
        let unit_seconds = self.mean_unit_seconds().unwrap_or(0.0).max(planned) * slowdown;
        Duration::try_from_secs_f64(2.0 + 6.0 * unit_seconds).unwrap_or(Duration::MAX)
    }
}
