//! The units of the files that have been read. `merge`, `import` and `verify` all read through it.

use std::io::{Read, Seek};
use std::mem;
use std::ops::Range;

use nqueens_solver::{Part, Plan, Sums};
use nqueens_trust::{Code, Notice};
use roaring::RoaringTreemap;

use crate::findings::{Damage, Faults, Verdict};
use crate::line::UnitLine;
use crate::promise::{Amount, Found, Promise};
use crate::reader::{AuditFile, Line, check_same_plan};
use crate::votes::{Effect, Votes};

pub(crate) struct Pile {
    pub plan: Plan,
    pub votes: Votes,
    pub sums: Sums,
    pub conflicts: Faults,
    sources: Vec<String>,
}

/// What one file turned out to hold.
#[derive(Default)]
pub(crate) struct Reading {
    pub units: RoaringTreemap,
    pub repeated: Faults,
    pub unsound: Faults,
    pub damage: Damage,
    /// Its headers' promises that it lacks lines for.
    pub short: Vec<Promise>,
    /// The share of its headers' work that added to the pile.
    pub share_of_use: f64,
    /// Of its headers and its sums.
    pub verdict: Verdict,
}

impl Reading {
    pub(crate) fn cut_notice(&self) -> Option<Notice> {
        let message = match self.short[..] {
            [] => self.damage.has_half_a_line().then(|| "it is cut short in a line, which is not used".to_owned())?,
            _ => format!(
                "it is cut short: its {} whole lines are used, and their sum cannot be checked",
                self.units.len()
            ),
        };
        Some(Notice::new(Code::CUT_SHORT, message))
    }
}

impl Pile {
    pub(crate) fn new(plan: Plan) -> Pile {
        Pile { plan, votes: Votes::default(), sums: Sums::default(), conflicts: Faults::default(), sources: Vec::new() }
    }

    /// Fails for a file of another plan. `visit` sees each sound line.
    pub(crate) fn read(
        &mut self,
        name: &str,
        file: &mut AuditFile<impl Read + Seek>,
        mut visit: impl FnMut(&UnitLine),
    ) -> anyhow::Result<Reading> {
        let source = self.sources.len();
        self.sources.push(name.to_owned());
        check_same_plan(&file.header.plan, self.plan.spec(), &self.sources[0])?;
        let (units, limit, earlier_conflicts) = (self.plan.units(), self.plan.subtotal_limit(), self.conflicts.count());
        let mut reading = Reading { verdict: mem::take(&mut file.headers.verdict), ..Reading::default() };
        if file.header.units != units {
            reading.verdict.fail(format!("the header says {} units, but its plan has {units}", file.header.units));
        }

        let (mut lines, mut lines_of_use) = (Amount::default(), 0);
        file.lines(|number, line| {
            let line = match line {
                Line::Foreign => return reading.damage.pass_over(number),
                Line::Damaged(reason, true) => return reading.damage.note_half_a_line(number, reason),
                Line::Damaged(reason, false) => return reading.damage.note(number, Some(reason)),
                Line::Unit(line) => line,
            };
            reading.damage.note(number, None);
            let (unit, solutions) = (line.unit, line.solutions);
            if unit < units && !reading.units.insert(unit) {
                reading.repeated.add(unit, || format!("unit {unit} is repeated, on line {number}"));
            }
            if let Some(fault) = line.fault(units, limit) {
                return reading.unsound.add(unit, || fault);
            }
            visit(&line);
            lines.add(self.amount_of(unit, solutions));
            match self.votes.add(&line, source) {
                Effect::Added if self.sums.add(self.part(unit), solutions).is_err() => {
                    reading.unsound.add(unit, || format!("unit {unit} is wrong: {solutions} is too large"));
                }
                Effect::Added | Effect::Confirmed => lines_of_use += 1,
                Effect::Repeated => {}
                Effect::Conflicts { subtotal, machine, source } => self.conflicts.add(unit, || {
                    let (other, own) = (&self.sources[source], line.counter().label());
                    format!("unit {unit} is in conflict: {subtotal} from {machine:?} in {other}, but {solutions} from {own:?} in {name}")
                }),
            }
        })?;

        let promises = mem::take(&mut file.headers.promises);
        reading.share_of_use = (lines_of_use as f64 / promises.units().max(reading.units.len()).max(1) as f64).min(1.0);
        // Otherwise the pile does not have the file's own subtotals, and the file has failed already.
        if reading.unsound.count() == 0 && self.conflicts.count() == earlier_conflicts {
            let amount = |units: &RoaringTreemap, range| self.amount(range, |unit| units.contains(unit));
            let has_half_a_line = reading.damage.has_half_a_line();
            let found = Found { units: &reading.units, lines, has_half_a_line, amount };
            reading.short = promises.judge(found, &mut reading.verdict);
        }
        Ok(reading)
    }

    /// That of the units in the range that it has and that are wanted.
    pub(crate) fn amount(&self, range: Range<u64>, is_wanted: impl Fn(u64) -> bool) -> Amount {
        let mut amount = Amount::default();
        let subtotals = self.votes.subtotals(range).filter(|&(unit, _)| is_wanted(unit));
        subtotals.for_each(|(unit, subtotal)| amount.add(self.amount_of(unit, subtotal)));
        amount
    }

    fn amount_of(&self, unit: u64, subtotal: u128) -> Amount {
        let (total, symmetric) = if self.part(unit) == Part::Total { (subtotal, 0) } else { (0, subtotal) };
        Amount { units: 1, total, symmetric }
    }

    /// Only a distinct count has other parts, and finding a unit's is slow.
    fn part(&self, unit: u64) -> Part {
        if self.plan.problem().is_distinct() { self.plan.part(unit) } else { Part::Total }
    }
}
