//! What `verify` prints.

use std::collections::{BTreeMap, BTreeSet};

use nqueens_audit::peers::Peer;
use nqueens_audit::{Finding, Header, Provenance, Rechecks, Verdict, Work};
use nqueens_lib::{Approximation, board};
use nqueens_proto::v1::Check;
use nqueens_solver::{Answer, Problem};
use nqueens_trust::Notice;
use serde::Serialize;

use super::recount::{Recounted, core_time};
use crate::client::display;
use crate::json::{ApproximationJson, ProblemJson};
use crate::{local, output};

pub(super) enum Subject {
    Audit { header: Box<Header>, rechecks: Rechecks, approximation: Option<Approximation> },
    Pieces { peer: Peer, n: u32 },
}

pub(super) struct Report {
    pub subject: Subject,
    /// How many make a total.
    pub pieces: u64,
    pub pieces_found: u64,
    pub total: u128,
    pub answer: Option<Answer>,
    pub recounted: Recounted,
    pub verdict: Verdict,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    file: &'a str,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<&'a str>,
    #[serde(flatten)]
    problem: ProblemJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    approximation: Option<ApproximationJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solutions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partial_solutions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<&'static str>,
    units: u64,
    units_found: u64,
    #[serde(flatten)]
    rechecks: Rechecks,
    units_recounted: u64,
    units_matched: u64,
    recounted_by: &'a BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_core_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provenance: Option<&'a Provenance>,
    barred_machines: &'a [String],
    warnings: Vec<&'a str>,
    notices: &'a [Notice],
    findings: &'a [Finding],
}

impl Report {
    /// A file that fails gets no count.
    pub(super) fn print(&self, file: &str, json: bool) -> anyhow::Result<()> {
        if json {
            return output::json(&self.json(file));
        }
        if !self.verdict.is_ok() {
            return Ok(());
        }
        let facts = [("file", file.to_owned())].into_iter().chain(self.facts());
        output::table(facts.map(|(name, value)| [name.to_owned(), format!("{value:.1000}")]))
    }

    fn problem(&self) -> Problem {
        match &self.subject {
            Subject::Audit { header, .. } => header.problem.clone(),
            Subject::Pieces { n, .. } => Problem::new(*n).expect("its file was read"),
        }
    }

    fn json<'a>(&'a self, file: &'a str) -> Json<'a> {
        let (ok, recounted) = (self.verdict.is_ok(), &self.recounted);
        let answer = self.answer.filter(|_| ok);
        let (header, rechecks, approximation) = match &self.subject {
            Subject::Audit { header, rechecks, approximation } => (Some(header), *rechecks, *approximation),
            Subject::Pieces { .. } => (None, Rechecks::default(), None),
        };
        Json {
            file,
            ok,
            job: header.map(|header| header.job.as_str()),
            problem: ProblemJson::of(&self.problem()),
            approximation: approximation.as_ref().map(ApproximationJson::of),
            solutions: answer.map(|answer| answer.solutions.to_string()),
            partial_solutions: (ok && answer.is_none()).then(|| self.total.to_string()),
            check: answer.map(|answer| local::check(&answer).as_str_name()),
            units: self.pieces,
            units_found: self.pieces_found,
            rechecks,
            units_recounted: recounted.by_engine.values().sum(),
            units_matched: recounted.matched,
            recounted_by: &recounted.by_engine,
            estimated_core_seconds: recounted.core_seconds_expected,
            seed: recounted.seed.map(|seed| seed.to_string()),
            provenance: header.and_then(|header| header.provenance.as_ref()),
            barred_machines: header.map_or(&[], |header| &header.barred_machines),
            warnings: self.verdict.notices.iter().map(|notice| notice.message.as_str()).collect(),
            notices: &self.verdict.notices,
            findings: &self.verdict.findings,
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Report { pieces, pieces_found: found, .. } = self;
        let mut facts = Vec::new();
        match &self.subject {
            Subject::Audit { header, rechecks, approximation } => {
                facts.push(("job", header.job.clone()));
                facts.extend((!header.label.is_empty()).then(|| ("label", header.label.clone())));
                facts.push(("problem", header.problem.to_string()));
                facts.extend(marked_squares(&header.problem));
                facts.extend(header.provenance.iter().flat_map(provenance));
                facts.push(match self.answer {
                    Some(_) => ("units", format!("{pieces}, each exactly once, and their sum is the total")),
                    None => ("units", format!("{found} of {pieces}, each exactly once")),
                });
                facts.push(("confirmed", confirmed(rechecks)));
                facts.extend(
                    approximation.map(|it| ("approximation", format!("{it}, which is near enough to the total"))),
                );
            }
            Subject::Pieces { peer, n } => {
                facts.push(("problem", format!("N={n}")));
                facts.push(("pieces", format!("{found} of {}", output::plural(*pieces, peer.noun()))));
            }
        }
        facts.push(("recounted", self.recount()));
        facts.push(match &self.answer {
            Some(answer) => ("solutions", format!("{} ({})", answer.solutions, check(answer, &self.problem()))),
            None => ("partial sum", format!("{} (a part, and not the answer)", self.total)),
        });
        facts
    }

    fn recount(&self) -> String {
        let Recounted { by_engine, matched, seed, was_on_cluster, .. } = &self.recounted;
        if *matched == 0 {
            return "0".to_owned();
        }
        let engines: Vec<_> = by_engine.iter().map(|(engine, pieces)| format!("{pieces} by {engine}")).collect();
        let place = if *was_on_cluster { "on the cluster" } else { "here" };
        let seed = seed.map(|seed| format!(" (seed {seed})")).unwrap_or_default();
        format!("{matched} {place}, and all match: {}{seed}", engines.join(", "))
    }
}

/// The given queens by name, and the board drawn, unless it is empty.
fn marked_squares(problem: &Problem) -> Vec<(&'static str, String)> {
    let (ProblemJson { queens, blocked, .. }, mut facts) = (ProblemJson::of(problem), Vec::new());
    if queens.len() + blocked.len() > 0 {
        let lists = [("queens", queens.join(" ")), ("blocked", blocked.join(" "))];
        facts.extend(lists.into_iter().filter(|(_, names)| !names.is_empty() && names.len() <= 200));
        let drawing = board::draw(problem.n(), problem.queens(), &problem.blocked());
        facts.extend(["board"].into_iter().chain(std::iter::repeat("")).zip(drawing.lines().map(str::to_owned)));
    }
    facts
}

fn provenance(provenance: &Provenance) -> Vec<(&'static str, String)> {
    const MOST_LISTED: usize = 6;
    let list = |names: &BTreeSet<String>| {
        let listed = names.iter().take(MOST_LISTED).map(String::as_str).collect::<Vec<_>>().join(", ");
        if names.len() > MOST_LISTED { format!("{listed} and {} more", names.len() - MOST_LISTED) } else { listed }
    };
    let Provenance { program, started_at, finished_at, work, engines, machines, .. } = provenance;
    let Work { versions, builds, cpus, kernels, core_seconds, .. } = work;
    let dates: Vec<_> = started_at.iter().chain(finished_at).map(String::as_str).collect();
    let facts = [
        ("written by", program.clone()),
        ("versions", list(versions)),
        ("builds", list(builds)),
        ("dates", dates.join(" to ")),
        ("core time", core_time(*core_seconds)),
        ("machines", list(machines)),
        ("CPUs", list(cpus)),
        ("kernels", list(kernels)),
        ("engines", list(engines)),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

fn confirmed(rechecks: &Rechecks) -> String {
    let Rechecks { units_confirmed, units_confirmed_on_same_machine: weaker, units_cross_checked, .. } = *rechecks;
    let unknown = match rechecks.units_confirmed_on_unknown_machine {
        0 => String::new(),
        units => format!(", {units} on an unknown machine"),
    };
    match units_confirmed {
        0 => "0 by a second count".to_owned(),
        _ => format!(
            "{units_confirmed} by a second count: {} on another machine{unknown}, {units_cross_checked} by another engine",
            units_confirmed - weaker
        ),
    }
}

/// The congruence is worth a mention only where no exact value backs the total.
fn check(answer: &Answer, problem: &Problem) -> String {
    let check = local::check(answer);
    let is_empty = problem.queens().is_empty() && problem.blocked().is_empty() && problem.white_rows().is_none();
    let congruence = if is_empty && check != Check::MatchesOeis { "; agrees with OEIS A032522 modulo 8" } else { "" };
    format!("{}{congruence}", display::check(check))
}
