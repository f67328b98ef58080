//! The checks that need no counting: every unit exactly once, the sum, and the known value.

use std::io::{Read, Seek};

use anyhow::Context;
use nqueens_solver::{Answer, Plan, Sums};
use serde::Serialize;

use super::unit_set::UnitSet;
use super::{Header, UnitLine, reader};

/// An audit file whose header is sound.
pub struct Audit<F> {
    file: F,
    header_line: u64,
    pub header: Header,
    pub plan: Plan,
}

/// Something wrong with the file.
#[derive(Serialize)]
pub struct Finding {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<u64>,
    pub message: String,
}

pub struct Outcome {
    /// How many of the plan's units the file has.
    pub units_found: u64,
    /// How many of those a second worker is said to have confirmed.
    pub units_confirmed: u64,
    /// What the subtotals amount to, if they are all there.
    pub answer: Option<Answer>,
    pub findings: Vec<Finding>,
}

/// Faults of one kind. The one with the lowest key stands for them all, so the order of the lines does not matter.
#[derive(Default)]
pub(super) struct Faults {
    first: Option<(u64, String)>,
    count: u64,
}

impl Faults {
    pub fn add(&mut self, key: u64, message: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.as_ref().is_none_or(|(first, _)| key < *first) {
            self.first = Some((key, message()));
        }
    }

    pub fn finding(self) -> Option<Finding> {
        let (unit, mut message) = self.first?;
        if self.count > 1 {
            message += &format!(" (the first of {})", self.count);
        }
        Some(Finding { unit: Some(unit), message })
    }
}

impl<F: Read + Seek> Audit<F> {
    pub fn open(mut file: F) -> anyhow::Result<Audit<F>> {
        let (header_line, header) = reader::header(&mut file)?;
        let plan = Plan::from_spec(&header.plan).context("its plan cannot be rebuilt")?;
        Ok(Audit { file, header_line, header, plan })
    }

    /// Calls `visit` with each readable line that is about a unit of the plan.
    pub(super) fn units(&mut self, mut visit: impl FnMut(UnitLine) -> anyhow::Result<()>) -> anyhow::Result<()> {
        reader::units(&mut self.file, self.header_line, |_, line| match line {
            Ok(line) if line.unit < self.plan.units() => visit(line),
            _ => Ok(()),
        })
    }

    pub fn check(&mut self) -> anyhow::Result<Outcome> {
        let (plan, units, limit) = (&self.plan, self.plan.units(), self.plan.subtotal_limit());
        let (mut seen, mut sums, mut units_confirmed) = (UnitSet::default(), Sums::default(), 0);
        let [mut damaged, mut foreign, mut repeated, mut impossible]: [Faults; 4] = Default::default();
        reader::units(&mut self.file, self.header_line, |number, line| {
            let UnitLine { unit, solutions, confirmed_by, .. } = match line {
                Ok(line) => line,
                Err(cause) => {
                    damaged.add(number, || format!("line {number} is not a unit: {cause}"));
                    return Ok(());
                }
            };
            if unit >= units {
                foreign.add(unit, || format!("unit {unit} is not in the plan, which has {units} units"));
            } else if !seen.insert(unit) {
                repeated.add(unit, || format!("unit {unit} is repeated, on line {number}"));
            } else if solutions > limit || sums.add(plan.part(unit), solutions).is_err() {
                impossible.add(unit, || format!("unit {unit} is wrong: {solutions} is too large"));
            } else {
                units_confirmed += u64::from(!confirmed_by.is_empty());
            }
            Ok(())
        })?;

        let absent = seen.first_absent();
        let first = (absent < units).then(|| (absent, format!("unit {absent} is missing")));
        let missing = Faults { first, count: units - seen.len() };
        let mut findings: Vec<_> =
            [missing, repeated, foreign, impossible].into_iter().flat_map(Faults::finding).collect();
        findings.sort_by_key(|finding| finding.unit);
        findings.extend(damaged.finding().map(|finding| Finding { unit: None, ..finding }));

        let mut faults = self.header_faults(&sums);
        let answer = (seen.len() == units)
            .then(|| self.plan.answer(&sums))
            .and_then(|answer| answer.inspect_err(|error| faults.push(error.to_string())).ok());
        if let (Some(answer), Some(stated)) = (&answer, &self.header.solutions)
            && answer.solutions.to_string() != *stated
        {
            faults.push(format!("the header's answer is {stated}, but the subtotals give {}", answer.solutions));
        }
        findings.extend(faults.into_iter().map(|message| Finding { unit: None, message }));
        Ok(Outcome { units_found: seen.len(), units_confirmed, answer, findings })
    }

    fn header_faults(&self, sums: &Sums) -> Vec<String> {
        let Header { problem, units, total, state, error, solutions, .. } = &self.header;
        let mut faults = Vec::new();
        if problem != self.plan.problem() {
            faults.push(format!("the header's problem ({problem}) is not that of its plan ({})", self.plan.problem()));
        }
        if *units != self.plan.units() {
            faults.push(format!("the header says {units} units, but its plan has {}", self.plan.units()));
        }
        if *total != sums.total {
            faults.push(format!("the header's total is {total}, but the sum of the subtotals is {}", sums.total));
        }
        if state != "succeeded" || solutions.is_none() {
            let reason = if error.is_empty() { String::new() } else { format!(" ({error})") };
            faults.push(format!("the header has no answer of a job that succeeded: its state is {state}{reason}"));
        }
        faults
    }
}
