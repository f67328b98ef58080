//! The header of an audit file. Readers ignore fields that they do not know, so adding one needs no new version.

use std::collections::HashSet;
use std::mem;

use anyhow::ensure;
use nqueens_solver::{Answer, PlanSpec, Problem};
use nqueens_trust::{Code, Notice};
use serde::{Deserialize, Serialize};

use crate::decimal;
use crate::findings::{Verdict, excerpt};
use crate::provenance::Provenance;
use crate::shard::Span;
use crate::votes::Votes;

pub(crate) const FORMAT: &str = "nqueens-audit";
pub(crate) const VERSION: u64 = 1;

/// Keeps a header within the longest line that can be read.
pub(crate) const MAX_RUNS: usize = 500_000;

/// What a file says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    format: String,
    version: u64,
    pub job: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// The job's state at the export, in lower case, or [`Self::PARTIAL`] or [`Self::COUNTING`].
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
    /// Which units follow, where that is not all that was to be counted. Each run is a start, and an end beyond it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    done: Vec<[u64; 2]>,
    /// The sum of the subtotals, less those that count symmetric solutions for a distinct count.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "decimal::optional")]
    pub total: Option<u128>,
    /// The sum of those others. Version 0.1.0 did not give it.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "decimal::optional")]
    pub(crate) symmetric_total: Option<u128>,
    /// What merged files that were cut short had said, and a later merge may have the units to check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unchecked_sums: Vec<UncheckedSum>,
    /// The answer, if the job succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solutions: Option<String>,
    /// The messages of the notices.
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default)]
    notices: Vec<Notice>,
    /// Those that counted units of this file which nobody else confirmed.
    #[serde(default)]
    pub barred_machines: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

/// The sums of some units, by the header of a file that did not have them all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UncheckedSum {
    pub job: String,
    pub runs: Vec<[u64; 2]>,
    #[serde(with = "decimal")]
    pub total: u128,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "decimal::optional")]
    pub symmetric_total: Option<u128>,
}

impl Header {
    pub const SUCCEEDED: &str = "succeeded";
    /// The state of a file that is sound as far as it goes, and that no job will add to.
    pub const PARTIAL: &str = "partial";
    /// The state of a header that was written before its units were counted, and so has no total.
    pub const COUNTING: &str = "counting";
    pub const FAILED: &str = "failed";
    /// What stands for a job's id in a merged file.
    pub(crate) const MERGED: &str = "merged";

    /// That of a partial file, before [`Self::account_for`].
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
            units_done: None,
            shards: Vec::new(),
            done: Vec::new(),
            total: None,
            symmetric_total: None,
            unchecked_sums: Vec::new(),
            solutions: None,
            warnings: Vec::new(),
            notices: Vec::new(),
            barred_machines: Vec::new(),
            provenance: None,
        }
    }

    /// Makes it that of a whole file.
    pub fn succeed(&mut self, answer: &Answer) {
        self.state = Header::SUCCEEDED.to_owned();
        self.solutions = Some(answer.solutions.to_string());
        self.shards.clear();
        Notice::of_answer(answer).into_iter().for_each(|notice| self.add_notice(notice));
    }

    /// Fills in all that follows from the lines. Call it last.
    pub fn account_for(&mut self, votes: &Votes, total: u128, mut provenance: Provenance) {
        votes.lines().for_each(|line| provenance.add_unit(&line));
        (self.units_done, self.total, self.provenance) = (Some(votes.units()), Some(total), Some(provenance));
        let all = || votes.lines().fold(0, |sum: u128, line| sum.saturating_add(line.solutions));
        self.symmetric_total = self.problem.is_distinct().then(|| all().saturating_sub(total));
        let runs: Vec<_> = votes.runs().take(MAX_RUNS + 1).collect();
        self.done = if runs == self.scope() || runs.len() > MAX_RUNS { Vec::new() } else { runs };
    }

    pub fn add_notice(&mut self, notice: Notice) {
        self.warnings.push(notice.message.clone());
        self.notices.push(notice);
    }

    pub fn notices(&self) -> Vec<Notice> {
        let coded: HashSet<&String> = self.notices.iter().map(|notice| &notice.message).collect();
        let prose =
            self.warnings.iter().filter(|warning| !coded.contains(warning)).map(|text| Notice::from_prose(text));
        let coded = self.notices.iter().map(|it| Notice::new(Code(excerpt(&it.code.0).into()), &it.message));
        coded.chain(prose).collect()
    }

    /// As it was read, with no more of its text than is fit to quote.
    pub(crate) fn checked(mut self) -> anyhow::Result<Header> {
        ensure!(self.total.is_some() || self.state == Header::COUNTING, "it has no total");
        for text in [&mut self.job, &mut self.label, &mut self.state].into_iter().chain(&mut self.solutions) {
            *text = excerpt(&text);
        }
        for sum in &mut self.unchecked_sums {
            (sum.job, sum.runs) = (excerpt(&sum.job), joined(mem::take(&mut sum.runs)));
        }
        self.barred_machines.iter_mut().for_each(|name| *name = excerpt(&name));
        self.provenance.iter_mut().for_each(Provenance::trim);
        Ok(self)
    }

    /// What was to be counted, as runs.
    fn scope(&self) -> Vec<[u64; 2]> {
        let whole = self.shards.is_empty().then_some([0, self.units]);
        joined(self.shards.iter().map(|span| [span.start, span.end]).chain(whole).collect())
    }

    /// Files of the first release do not say, but those of jobs that succeeded have every unit.
    pub(crate) fn units_promised(&self) -> Option<u64> {
        self.units_done.or((self.state == Header::SUCCEEDED).then_some(self.units))
    }

    /// The units that its lines are of, or may be of while it is counting, if it says.
    pub(crate) fn listed(&self) -> Option<Vec<[u64; 2]>> {
        if !self.done.is_empty() || self.units_promised() == Some(0) {
            return Some(joined(self.done.clone()));
        }
        Some(self.scope()).filter(|scope| self.total.is_none() || self.units_promised() == Some(size(scope)))
    }

    /// In version 0.1.0, a shard with no store gave its machine as the worker's name. Nothing else can be taken so.
    pub(crate) fn machine_of_old_shard(&self) -> Option<String> {
        let provenance @ Provenance { machines, rechecks, .. } = self.provenance.as_ref()?;
        let is_shard = self.job != Header::MERGED && rechecks.percent_wanted.is_none();
        machines.first().filter(|_| provenance.is_old() && is_shard && machines.len() == 1).cloned()
    }

    /// Fails a header that contradicts itself, or that casts doubt on its own subtotals.
    pub(crate) fn judge(&self, units_of_plan: u64, verdict: &mut Verdict) {
        let Header { job, problem, plan, units, state, error, barred_machines, .. } = self;
        if problem != plan.problem() {
            verdict.fail(format!("the header's problem ({problem}) is not that of its plan ({})", plan.problem()));
        }
        if *units != units_of_plan {
            verdict.fail(format!("one header says {units} units, and another {units_of_plan}"));
        }
        // A merge may have units beyond its shards.
        let most = if job == Header::MERGED { *units } else { size(&self.scope()) };
        let (promised, listed) = (self.units_promised().unwrap_or(0), self.listed().map(|listed| size(&listed)));
        if self.total.is_some() && (promised > most || listed.is_some_and(|listed| listed != promised)) {
            verdict
                .fail(format!("the header says that {promised} units are done, but lists {}", listed.unwrap_or(most)));
        }
        if state == Header::FAILED {
            verdict.fail(if error.is_empty() {
                "its job failed".to_owned()
            } else {
                format!("its job failed ({error})")
            });
        }
        if !barred_machines.is_empty() || self.notices().iter().any(|notice| notice.code == Code::BARRED_MACHINE) {
            let names = if barred_machines.is_empty() { "see its warnings" } else { &barred_machines.join(", ") };
            verdict.fail(format!(
                "its count rests on a barred machine ({}); run `nqueens recheck {job}`, and export the job again",
                excerpt(names)
            ));
        }
    }
}

/// The same units, as rising runs with gaps between them.
fn joined(mut runs: Vec<[u64; 2]>) -> Vec<[u64; 2]> {
    runs.retain(|[start, end]| start < end);
    runs.sort_unstable();
    runs.dedup_by(|[start, end], [_, reach]| {
        let touches = start <= reach;
        *reach = if touches { *end.max(reach) } else { *reach };
        touches
    });
    runs
}

pub(crate) fn size(runs: &[[u64; 2]]) -> u64 {
    runs.iter().map(|[start, end]| end - start).sum()
}
