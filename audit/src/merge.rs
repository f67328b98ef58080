//! Joining partial audit files.

use std::collections::BTreeSet;
use std::io::{Read, Seek};

use anyhow::{Context, ensure};
use nqueens_solver::{Part, Plan, PlanSpec, Sums};
use roaring::RoaringTreemap;

use crate::check::Promise;
use crate::findings::{Damage, Faults, Verdict};
use crate::format::Header;
use crate::provenance::Provenance;
use crate::reader::{AuditFile, Line};
use crate::shard::{Span, name_missing};
use crate::votes::{Effect, Votes};

/// Keeps a header within the megabyte that the first release reads.
const MAX_WARNINGS: usize = 100;

/// The files so far. Each is read once, and memory grows only with the units that are new.
#[derive(Default)]
pub struct Merge {
    /// With the source that it came from.
    plan: Option<(Plan, usize)>,
    sources: Vec<String>,
    votes: Votes,
    sums: Sums,
    shards: BTreeSet<Span>,
    labels: BTreeSet<String>,
    /// Those of the files' own headers, which follow the count.
    doubts: BTreeSet<String>,
    provenance: Provenance,
    conflicts: Faults,
    verdict: Verdict,
}

/// The outcome of a merge.
pub struct Merged {
    /// `None` if the verdict has findings: subtotals that cannot be trusted make no file.
    pub header: Option<Header>,
    pub votes: Votes,
    /// In words, if any units are missing.
    pub missing: Option<String>,
    pub verdict: Verdict,
}

impl Merge {
    /// Fails for what is no audit file, or one of another plan. Faults within a file go into the verdict.
    pub fn add(&mut self, name: &str, file: impl Read + Seek) -> anyhow::Result<()> {
        let Some(mut file) = AuditFile::open_unless_empty(file)? else {
            self.verdict.warnings.push(format!("{name}: it is empty, or cut short within its header"));
            return Ok(());
        };
        let source = self.sources.len();
        self.sources.push(name.to_owned());
        let (plan, first) = match &self.plan {
            Some(known) => known.clone(),
            None => self.plan.insert((file.plan()?, source)).clone(),
        };
        check_same_plan(&file.header.plan, plan.spec(), &self.sources[first])?;

        let (units, limit) = (plan.units(), plan.subtotal_limit());
        let (mut headers, mut damage, mut unsound) = (vec![file.header.clone()], Damage::default(), Faults::default());
        let (mut lines, mut lines_of_use, mut total) = (0, 0, 0u128);
        file.lines(|number, line| {
            let line = match line {
                Line::Foreign => return damage.pass_over(number),
                Line::Damaged(message) => return damage.note(number, Some(message)),
                Line::Header(header) => return headers.push(*header),
                Line::Unit(line) => line,
            };
            damage.note(number, None);
            let (unit, solutions) = (line.unit, line.solutions);
            if let Some(fault) = line.fault(units, limit) {
                return unsound.add(unit, || fault);
            }
            let part = part(&plan, unit);
            lines += 1;
            total = total.saturating_add(if part == Part::Total { solutions } else { 0 });
            match self.votes.add(&line, source) {
                Effect::Added if self.sums.add(part, solutions).is_err() => {
                    unsound.add(unit, || format!("unit {unit} is wrong: {solutions} is too large"));
                }
                Effect::Added | Effect::Confirmed => lines_of_use += 1,
                Effect::Repeated => {}
                Effect::Conflicts { subtotal, machine, source } => self.conflicts.add(unit, || {
                    let (other, own) = (&self.sources[source], line.counter().machine);
                    format!("unit {unit} is in conflict: {subtotal} from {machine:?} in {other}, but {solutions} from {own:?} in {name}")
                }),
            }
        })?;

        let mut verdict = Verdict::default();
        let mut promise = Promise { units: Some(0), total: 0 };
        for header in &headers {
            check_same_plan(&header.plan, plan.spec(), &self.sources[first])?;
            header.judge(&plan, &mut verdict);
            promise.units = promise.units.zip(header.units_promised()).map(|(sum, units)| sum.saturating_add(units));
            promise.total = promise.total.saturating_add(header.total);
        }
        match promise.shortfall(lines, total, damage.is_cut_short()) {
            _ if unsound.count() > 0 => {}
            Some(warning) => verdict.warnings.push(warning),
            // Lines that no header vouches for may be of any plan, so only repeats are forgiven.
            None if total != promise.total && promise.units.is_some_and(|promised| lines > promised) => {
                let total = total_without_repeats(&mut file, &plan)?;
                if total != promise.total {
                    verdict.fail("it has more lines than its header says");
                    promise.judge(total, &mut verdict);
                }
            }
            None => {
                promise.judge(total, &mut verdict);
                verdict.warnings.extend(damage.is_cut_short().then(|| "it is cut short in its last line".to_owned()));
            }
        }
        verdict.fail_units([unsound]);
        verdict.warnings.extend(damage.warning());
        if let Some(message) = damage.message(true) {
            verdict.fail(message);
        }
        self.add_verdict(name, verdict);
        let share_of_use = lines_of_use as f64 / promise.units.unwrap_or(0).max(lines).max(1) as f64;
        headers.into_iter().for_each(|header| self.add_header(header, share_of_use));
        Ok(())
    }

    fn add_verdict(&mut self, name: &str, Verdict { findings, warnings }: Verdict) {
        findings.into_iter().for_each(|finding| self.verdict.fail(format!("{name}: {}", finding.message)));
        self.verdict.warnings.extend(warnings.into_iter().map(|warning| format!("{name}: {warning}")));
    }

    fn add_header(&mut self, header: Header, share_of_use: f64) {
        let Header { job, label, shards, warnings, provenance, .. } = header;
        self.shards.extend(shards);
        self.labels.extend((!label.is_empty()).then_some(label));
        let origin = if job == MERGED { String::new() } else { format!("job {job}: ") };
        self.doubts.extend(warnings.into_iter().map(|warning| format!("{origin}{warning}")));
        if let Some(run) = provenance.filter(|_| share_of_use > 0.0) {
            self.provenance.add_run(&run, share_of_use);
        }
    }

    /// Fails if no file had so much as a header.
    pub fn finish(self) -> anyhow::Result<Merged> {
        let Merge { plan, votes, sums, shards, labels, doubts, mut provenance, conflicts, verdict: of_files, .. } =
            self;
        let (plan, _) = plan.context("there is nothing to merge: every file is empty")?;
        let mut verdict = Verdict { findings: Vec::new(), warnings: of_files.warnings };
        verdict.fail_units([conflicts]);
        verdict.findings.extend(of_files.findings);

        let (units, absent) = (plan.units(), plan.units() - votes.units());
        let missing = (absent > 0).then(|| {
            format!("{absent} of {units} units are missing; run {}", name_missing(votes.gaps(units), &shards, units))
        });
        provenance.program = Provenance::new().program;
        votes.lines().for_each(|line| line.add_to(&mut provenance));
        let mut header = Header::new(MERGED.to_owned(), plan.spec().clone(), units);
        header.label = labels.first().filter(|_| labels.len() == 1).cloned().unwrap_or_default();
        (header.units_done, header.total, header.provenance) = (Some(votes.units()), sums.total, Some(provenance));
        header.shards = shards.into_iter().collect();
        header.warnings = doubts.iter().take(MAX_WARNINGS).cloned().collect();
        if doubts.len() > MAX_WARNINGS {
            header.warnings.push(format!("the merged files had {} more warnings", doubts.len() - MAX_WARNINGS));
        }
        if absent == 0 && verdict.is_ok() {
            match plan.answer(&sums) {
                Ok(answer) => header.succeed(&answer),
                Err(error) => verdict.fail(error),
            }
        }
        verdict.warnings.extend(header.warnings.clone());
        Ok(Merged { header: verdict.is_ok().then_some(header), votes, missing, verdict })
    }
}

/// Only a distinct count has other parts, and finding a unit's is slow.
fn part(plan: &Plan, unit: u64) -> Part {
    if plan.problem().is_distinct() { plan.part(unit) } else { Part::Total }
}

fn total_without_repeats(file: &mut AuditFile<impl Read + Seek>, plan: &Plan) -> anyhow::Result<u128> {
    let (mut seen, mut total) = (RoaringTreemap::new(), 0u128);
    file.units(|line| {
        if seen.insert(line.unit) && part(plan, line.unit) == Part::Total {
            total = total.saturating_add(line.solutions);
        }
    })?;
    Ok(total)
}

/// What stands for a job's id in a merged file.
const MERGED: &str = "merged";

fn check_same_plan(spec: &PlanSpec, wanted: &PlanSpec, source: &str) -> anyhow::Result<()> {
    let describe = |spec: &PlanSpec| format!("{}, {}", spec.problem(), spec.scheme());
    let (found, expected) = (describe(spec), describe(wanted));
    let how = if found == expected && spec.problem() != wanted.problem() {
        format!("another board of {}", spec.problem())
    } else if found == expected {
        "the same problem in other units".to_owned()
    } else {
        format!("{found}, not {expected}")
    };
    ensure!(spec == wanted, "it is of a different plan than {source}: {how}");
    Ok(())
}
