//! The lines of an audit file. Readers ignore fields that they do not know, so adding one needs no new version.

use std::borrow::Cow;
use std::io::{self, Write};

use nqueens_solver::{Answer, Check, Plan, PlanSpec, Problem};
use serde::{Deserialize, Serialize};

use crate::findings::Verdict;
use crate::provenance::{Provenance, Voice};
use crate::shard::Span;

pub(crate) const FORMAT: &str = "nqueens-audit";
pub(crate) const VERSION: u64 = 1;

/// The first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    format: String,
    version: u64,
    pub job: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// The job's state at the export, in lower case, or [`Self::PARTIAL`].
    pub state: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error: String,
    pub problem: Problem,
    pub plan: PlanSpec,
    /// How many units the plan has.
    pub units: u64,
    /// How many of them follow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub units_done: Option<u64>,
    /// What was to be counted, unless that is the whole plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<Span>,
    /// The sum of the subtotals, less those that count symmetric solutions for a distinct count.
    #[serde(with = "decimal")]
    pub total: u128,
    /// The answer, if the job succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solutions: Option<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Those that counted units of this file which nobody else confirmed.
    #[serde(default)]
    pub barred_machines: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

impl Header {
    pub const SUCCEEDED: &str = "succeeded";
    /// The state of a file that is sound as far as it goes, and that no job will add to.
    pub const PARTIAL: &str = "partial";

    /// That of a partial file with no units yet.
    pub fn new(job: String, plan: PlanSpec, units: u64) -> Header {
        Header {
            format: FORMAT.to_owned(),
            version: VERSION,
            job,
            label: String::new(),
            state: Header::PARTIAL.to_owned(),
            error: String::new(),
            problem: plan.problem().clone(),
            plan,
            units,
            units_done: Some(0),
            shards: Vec::new(),
            total: 0,
            solutions: None,
            warnings: Vec::new(),
            barred_machines: Vec::new(),
            provenance: None,
        }
    }

    /// Makes it that of a whole file.
    pub fn succeed(&mut self, answer: &Answer) {
        self.state = Header::SUCCEEDED.to_owned();
        self.solutions = Some(answer.solutions.to_string());
        self.shards.clear();
        self.warnings.extend(Header::claim_warning(answer));
    }

    pub fn claim_warning(answer: &Answer) -> Option<String> {
        let Check::DiffersFromClaim { claimed } = answer.check else { return None };
        Some(format!(
            "THIS COUNT DIFFERS FROM THE PUBLISHED CLAIM of {claimed}, which nobody has confirmed; one of the two is wrong"
        ))
    }

    /// Released files do not say, but those of jobs that succeeded have every unit.
    pub(crate) fn units_promised(&self) -> Option<u64> {
        self.units_done.or((self.state == Header::SUCCEEDED).then_some(self.units))
    }

    /// Fails a header that contradicts its plan, or that casts doubt on its own subtotals.
    pub(crate) fn judge(&self, plan: &Plan, verdict: &mut Verdict) {
        let Header { problem, units, state, error, barred_machines, .. } = self;
        if problem != plan.problem() {
            verdict.fail(format!("the header's problem ({problem}) is not that of its plan ({})", plan.problem()));
        }
        if *units != plan.units() {
            verdict.fail(format!("the header says {units} units, but its plan has {}", plan.units()));
        }
        if state == "failed" {
            verdict.fail(if error.is_empty() {
                "its job failed".to_owned()
            } else {
                format!("its job failed ({error})")
            });
        }
        if !barred_machines.is_empty() {
            verdict.fail(format!(
                "its count rests on a barred machine ({}); run `nqueens recheck {}`, and export the job again",
                barred_machines.join(", "),
                self.job
            ));
        }
    }
}

/// Every other line. An empty name is one that is not known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitLine<'a> {
    pub unit: u64,
    #[serde(with = "decimal")]
    pub solutions: u128,
    #[serde(borrow)]
    pub worker: Cow<'a, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub machine: Cow<'a, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub engine: Cow<'a, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub confirmed_by: Cow<'a, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub confirmed_by_machine: Cow<'a, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub confirmed_by_engine: Cow<'a, str>,
    /// Somebody gave another subtotal, and that is not settled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disputed: bool,
}

impl UnitLine<'_> {
    pub(crate) fn counter(&self) -> Voice<'_> {
        Voice::new(&self.worker, &self.machine, &self.engine)
    }

    pub(crate) fn confirmer(&self) -> Option<Voice<'_>> {
        (!self.confirmed_by.is_empty())
            .then(|| Voice::new(&self.confirmed_by, &self.confirmed_by_machine, &self.confirmed_by_engine))
    }

    /// Why the line cannot go into a total.
    pub(crate) fn fault(&self, units: u64, limit: u128) -> Option<String> {
        let UnitLine { unit, solutions, .. } = *self;
        if unit >= units {
            Some(format!("unit {unit} is not in the plan, which has {units} units"))
        } else if solutions > limit {
            Some(format!("unit {unit} is wrong: {solutions} is too large"))
        } else {
            self.disputed.then(|| format!("unit {unit} is disputed: two workers gave different subtotals"))
        }
    }

    /// Adds who counted and confirmed it to a file's account of itself.
    pub fn add_to(&self, provenance: &mut Provenance) {
        provenance.add_unit(self.counter(), self.confirmer());
    }
}

/// Writes a header or a unit.
pub fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

/// Counts are strings, because most readers of JSON round numbers past 2^53.
mod decimal {
    use serde::de::{Error, Unexpected, Visitor};
    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(count: &u128, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(count)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u128, D::Error> {
        deserializer.deserialize_any(Decimal)
    }

    struct Decimal;

    impl Visitor<'_> for Decimal {
        type Value = u128;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a count as a string of decimal digits")
        }

        fn visit_str<E: Error>(self, digits: &str) -> Result<u128, E> {
            digits.parse().map_err(|_| E::invalid_value(Unexpected::Str(digits), &self))
        }

        fn visit_u64<E: Error>(self, count: u64) -> Result<u128, E> {
            Ok(count.into())
        }
    }
}
