//! The checks that need no counting: every unit exactly once, the header's figures, and the known values.

use std::io::{Read, Seek};

use nqueens_approximate::{Approximation, needs_check};
use nqueens_solver::{Answer, Plan};
use nqueens_trust::{Code, Notice};
use roaring::RoaringTreemap;

use crate::answer::checked_answer;
use crate::findings::{Faults, Verdict};
use crate::header::Header;
use crate::pile::{Pile, Reading};
use crate::provenance::{Evidence, Rechecks};
use crate::reader::AuditFile;
use crate::votes::Votes;

/// How much of its plan a file must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Part,
}

pub struct Checked {
    /// The plan's units that the file has.
    pub units: RoaringTreemap,
    pub votes: Votes,
    pub total: u128,
    /// By the units' own lines, whatever the header says.
    pub rechecks: Rechecks,
    /// What the subtotals amount to, if they are all there.
    pub answer: Option<Answer>,
    /// What the answer was held against.
    pub approximation: Option<Approximation>,
    pub verdict: Verdict,
}

pub fn check(file: &mut AuditFile<impl Read + Seek>, plan: &Plan, extent: Extent) -> anyhow::Result<Checked> {
    let (mut pile, mut evidence) = (Pile::new(plan.clone()), Evidence::default());
    let reading = pile.read("the file", file, |line| evidence.add(line))?;
    let (header, cut_notice) = (&file.header, reading.cut_notice());
    let Reading { units: seen, repeated, unsound, damage, short, verdict: of_headers, .. } = reading;
    let (units, is_whole, is_sound) = (plan.units(), seen.len() == plan.units(), unsound.count() == 0);
    let has_every_line_once = short.is_empty() && is_sound && repeated.count() == 0;

    let (mut verdict, mut missing) = (Verdict { findings: Vec::new(), notices: header.notices() }, Faults::default());
    if extent == Extent::Whole && !is_whole {
        let absent = (0..).zip(&seen).take_while(|(place, unit)| place == unit).count() as u64;
        missing.add_many(units - seen.len(), absent, || format!("unit {absent} is missing"));
    }
    verdict.fail_units([missing, repeated, unsound]);
    verdict.findings.extend(of_headers.findings);
    verdict.notices.extend(cut_notice.filter(|_| extent == Extent::Part).into_iter().chain(damage.notice()));
    damage.message(extent == Extent::Part).into_iter().for_each(|message| verdict.fail(message));
    if let Some(line) = file.headers.second {
        verdict.fail(format!("line {line} is a second header; `nqueens merge` joins files"));
    } else if let Some(stated) = header.provenance.as_ref().filter(|_| has_every_line_once) {
        evidence.judge(stated, &mut verdict);
    }
    if extent == Extent::Whole && header.state != Header::SUCCEEDED {
        let hint = if header.state == Header::FAILED { "" } else { "; --partial checks the units that it has" };
        verdict.fail(format!("the header has no answer of a job that succeeded: its state is {}{hint}", header.state));
    } else if extent == Extent::Whole && header.solutions.is_none() && verdict.is_ok() {
        verdict.fail("the header has no answer");
    }

    let answer =
        (is_whole && is_sound).then(|| checked_answer(plan, &pile.sums).map_err(|error| verdict.fail(error)).ok());
    let (answer, approximation) = answer.flatten().unzip();
    if let (Some(answer), Some(stated)) = (&answer, &header.solutions)
        && answer.solutions.to_string() != *stated
    {
        verdict.fail(format!("the header's answer is {stated}, but the subtotals give {}", answer.solutions));
    }
    if answer.is_some_and(|answer| needs_check(plan.problem(), &answer)) && approximation == Some(None) {
        let message = "the total was held against no approximation: too few samples found solutions of this board";
        verdict.notices.push(Notice::new(Code::THIN_SAMPLE, message));
    }
    let is_news = |notice: &Notice| verdict.notices.iter().all(|told| told.code != notice.code);
    verdict.notices.extend(answer.as_ref().and_then(Notice::of_answer).filter(is_news));
    Ok(Checked {
        units: seen,
        votes: pile.votes,
        total: pile.sums.total,
        rechecks: evidence.rechecks(),
        answer,
        approximation: approximation.flatten(),
        verdict,
    })
}
