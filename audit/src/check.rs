//! The checks that need no counting: every unit exactly once, the sum, and the known values.

use std::io::{Read, Seek};

use nqueens_solver::{Answer, Plan, Sums};
use roaring::RoaringTreemap;

use crate::findings::{Damage, Faults, Verdict};
use crate::format::Header;
use crate::provenance::{Provenance, Rechecks};
use crate::reader::{AuditFile, Line};

/// How much of its plan a file must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Part,
}

pub struct Checked {
    /// The plan's units that the file has.
    pub units: RoaringTreemap,
    pub total: u128,
    /// By the units' own lines, whatever the header says.
    pub rechecks: Rechecks,
    /// What the subtotals amount to, if they are all there.
    pub answer: Option<Answer>,
    pub verdict: Verdict,
}

pub fn check(file: &mut AuditFile<impl Read + Seek>, plan: &Plan, extent: Extent) -> anyhow::Result<Checked> {
    let (units, limit) = (plan.units(), plan.subtotal_limit());
    let (mut seen, mut sums, mut found) = (RoaringTreemap::new(), Sums::default(), Provenance::default());
    let [mut missing, mut repeated, mut unsound]: [Faults; 3] = Default::default();
    let mut damage = Damage::default();
    file.lines(|number, line| match line {
        Line::Foreign => damage.pass_over(number),
        Line::Damaged(message) => damage.note(number, Some(message)),
        Line::Header(_) => {
            damage.note(number, Some(format!("line {number} is a second header; `nqueens merge` joins files")));
            damage.note(number, None);
        }
        Line::Unit(line) => {
            damage.note(number, None);
            let unit = line.unit;
            if unit < units && !seen.insert(unit) {
                repeated.add(unit, || format!("unit {unit} is repeated, on line {number}"));
            } else if let Some(fault) = line.fault(units, limit) {
                unsound.add(unit, || fault);
            } else if sums.add(plan.part(unit), line.solutions).is_err() {
                unsound.add(unit, || format!("unit {unit} is wrong: {} is too large", line.solutions));
            } else {
                line.add_to(&mut found);
            }
        }
    })?;

    let (header, is_whole) = (&file.header, seen.len() == units);
    let mut verdict = Verdict { findings: Vec::new(), warnings: header.warnings.clone() };
    if extent == Extent::Whole && !is_whole {
        let absent = (0..).zip(&seen).take_while(|(place, unit)| place == unit).count() as u64;
        missing.add_many(units - seen.len(), absent, || format!("unit {absent} is missing"));
    }
    let is_sound = unsound.count() == 0;
    verdict.fail_units([missing, repeated, unsound]);
    let promise = Promise { units: header.units_promised(), total: header.total };
    let may_be_cut = extent == Extent::Part && !is_whole;
    match promise.shortfall(seen.len(), sums.total, damage.is_cut_short()).filter(|_| may_be_cut) {
        Some(warning) => verdict.warnings.push(warning),
        None if is_sound => promise.judge(sums.total, &mut verdict),
        None => {}
    }
    verdict.warnings.extend(damage.warning());
    if let Some(message) = damage.message(may_be_cut) {
        verdict.fail(message);
    }
    header.judge(plan, &mut verdict);
    if extent == Extent::Whole && (header.state != Header::SUCCEEDED || header.solutions.is_none()) {
        let hint = if header.state == "failed" { "" } else { "; --partial checks the units that it has" };
        verdict.fail(format!("the header has no answer of a job that succeeded: its state is {}{hint}", header.state));
    }

    let answer = (is_whole && is_sound).then(|| plan.answer(&sums).map_err(|error| verdict.fail(error)).ok()).flatten();
    if let (Some(answer), Some(stated)) = (&answer, &header.solutions)
        && answer.solutions.to_string() != *stated
    {
        verdict.fail(format!("the header's answer is {stated}, but the subtotals give {}", answer.solutions));
    }
    Ok(Checked { units: seen, total: sums.total, rechecks: found.rechecks, answer, verdict })
}

/// What a header says of the lines that follow it.
#[derive(Clone, Copy)]
pub(crate) struct Promise {
    pub units: Option<u64>,
    pub total: u128,
}

impl Promise {
    /// The warning for a file that has lost lines, and whose sum therefore cannot be checked.
    pub fn shortfall(self, units: u64, total: u128, ends_in_half_a_line: bool) -> Option<String> {
        let is_short = self.units.map_or(ends_in_half_a_line, |promised| units < promised);
        let promised = self.units.map(|promised| format!(" of {promised}")).unwrap_or_default();
        (is_short && total <= self.total).then(|| {
            format!("it is cut short: only its {units}{promised} whole lines are used, and their sum cannot be checked")
        })
    }

    pub fn judge(self, total: u128, verdict: &mut Verdict) {
        if total != self.total {
            verdict.fail(format!("the header's total is {}, but the sum of the subtotals is {total}", self.total));
        }
    }
}
