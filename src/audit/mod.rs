//! The audit file: a header, then the subtotal of every unit, as JSON Lines.
//!
//! With it, anyone can add the total up again and recount any unit, without trusting the cluster or its store.

mod check;
mod reader;
mod recount;
mod unit_set;
mod writer;

use std::borrow::Cow;

use nqueens_solver::{PlanSpec, Problem};
use serde::{Deserialize, Serialize};

pub use check::{Audit, Finding};
pub use recount::{Recount, recount};
pub use writer::Writer;

const FORMAT: &str = "nqueens-audit";
const VERSION: u64 = 1;

/// The first line. Readers ignore fields that they do not know, so adding one needs no new version.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    format: String,
    version: u64,
    pub job: String,
    /// The job's state at the export, in lower case.
    pub state: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    error: String,
    pub problem: Problem,
    plan: PlanSpec,
    /// How many units the plan has.
    units: u64,
    /// The sum of the subtotals, less those that count symmetric solutions for a distinct count.
    #[serde(with = "decimal")]
    total: u128,
    /// The answer, if the job succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    solutions: Option<String>,
}

/// Every other line.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct UnitLine<'a> {
    unit: u64,
    #[serde(with = "decimal")]
    solutions: u128,
    #[serde(borrow)]
    worker: Cow<'a, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    confirmed_by: Cow<'a, str>,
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
