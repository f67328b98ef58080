//! What `verify` prints.

use std::collections::{BTreeMap, BTreeSet};

use nqueens_audit::peers::Peer;
use nqueens_audit::{Finding, Header, Provenance, Rechecks, Verdict};
use nqueens_proto::v1::Check;
use nqueens_solver::{Answer, Problem};
use nqueens_trust::Notice;
use serde::Serialize;

use super::recount::{Recounted, core_time};
use crate::client::display;
use crate::{local, output};

pub(super) enum Subject {
    Audit { header: Box<Header>, rechecks: Rechecks },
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
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<&'a str>,
    n: u32,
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
    pub(super) fn print(&self, json: bool) -> anyhow::Result<()> {
        match json {
            true => output::json(&self.json()),
            false if self.verdict.is_ok() => output::table(
                self.facts()?.into_iter().map(|(name, value)| [name.to_owned(), format!("{value:.1000}")]),
            ),
            false => Ok(()),
        }
    }

    fn json(&self) -> Json<'_> {
        let (ok, recounted) = (self.verdict.is_ok(), &self.recounted);
        let answer = self.answer.filter(|_| ok);
        let (header, n, rechecks) = match &self.subject {
            Subject::Audit { header, rechecks } => (Some(header), header.problem.n(), *rechecks),
            Subject::Pieces { n, .. } => (None, *n, Rechecks::default()),
        };
        Json {
            ok,
            job: header.map(|header| header.job.as_str()),
            n,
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

    fn facts(&self) -> anyhow::Result<Vec<(&'static str, String)>> {
        let Report { pieces, pieces_found: found, .. } = self;
        let mut facts = Vec::new();
        let problem = match &self.subject {
            Subject::Audit { header, rechecks } => {
                facts.push(("job", header.job.clone()));
                facts.extend((!header.label.is_empty()).then(|| ("label", header.label.clone())));
                facts.push(("problem", header.problem.to_string()));
                facts.extend(header.provenance.iter().flat_map(provenance));
                facts.push(match self.answer {
                    Some(_) => ("units", format!("{pieces}, each exactly once, and their sum is the total")),
                    None => ("units", format!("{found} of {pieces}, each exactly once")),
                });
                facts.push(("confirmed", confirmed(rechecks)));
                header.problem.clone()
            }
            Subject::Pieces { peer, n } => {
                facts.push(("problem", format!("N={n}")));
                facts.push(("pieces", format!("{found} of {}", output::plural(*pieces, peer.noun()))));
                Problem::new(*n)?
            }
        };
        facts.push(("recounted", self.recount()));
        facts.push(match &self.answer {
            Some(answer) => ("solutions", format!("{} ({})", answer.solutions, check(answer, &problem))),
            None => ("partial sum", format!("{} (a part, and not the answer)", self.total)),
        });
        Ok(facts)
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

fn provenance(provenance: &Provenance) -> Vec<(&'static str, String)> {
    const MOST_LISTED: usize = 6;
    let list = |names: &BTreeSet<String>| {
        let listed = names.iter().take(MOST_LISTED).map(String::as_str).collect::<Vec<_>>().join(", ");
        if names.len() > MOST_LISTED { format!("{listed} and {} more", names.len() - MOST_LISTED) } else { listed }
    };
    let Provenance { program, versions, started_at, finished_at, core_seconds, kernels, engines, machines, .. } =
        provenance;
    let dates: Vec<_> = started_at.iter().chain(finished_at).map(String::as_str).collect();
    let facts = [
        ("written by", program.clone()),
        ("versions", list(versions)),
        ("dates", dates.join(" to ")),
        ("core time", core_time(*core_seconds)),
        ("machines", list(machines)),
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
