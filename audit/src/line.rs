//! A unit's line in an audit file.

use std::borrow::Cow;
use std::io::{self, Write};

use nqueens_trust::Speaker;
use serde::{Deserialize, Serialize};

use crate::decimal;

/// An empty name is one that is not known.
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
    pub fn counter(&self) -> Speaker<'_> {
        Speaker { worker: &self.worker, machine: &self.machine }
    }

    pub(crate) fn confirmer(&self) -> Option<Speaker<'_>> {
        (!self.confirmed_by.is_empty())
            .then(|| Speaker { worker: &self.confirmed_by, machine: &self.confirmed_by_machine })
    }

    /// Who counted it, and who confirmed it, each with the engine's name.
    pub(crate) fn witnesses(&self) -> impl Iterator<Item = (Speaker<'_>, &str)> {
        [(self.counter(), &*self.engine)].into_iter().chain(self.confirmer().zip(Some(&*self.confirmed_by_engine)))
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
}

/// Writes a header or a unit.
pub fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}
