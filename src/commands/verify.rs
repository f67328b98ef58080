//! `nqueens verify`

use std::fs::File;
use std::io::{self, Seek};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;

use crate::args::values;
use crate::audit::{self, Audit, Finding, Recount};
use crate::client::display;
use crate::exit::OrBadInput;
use crate::{local, output, text};

const EXAMPLES: &str = "\
Checks that every unit is there exactly once, that the subtotals add up to the total, and that the answer is the known
value where there is one. Exits with 1 if not, and names the first unit that is missing, repeated or wrong.

Examples:
  nqueens verify audit.jsonl
  nqueens verify audit.jsonl --recount 100
  nqueens export \"$job\" | nqueens verify - --recount all";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The audit file, or - for stdin
    file: PathBuf,

    /// Also recount K random units, or all, with the plain kernel
    #[arg(long, value_name = "K|all", value_parser = recount, allow_negative_numbers = true)]
    recount: Option<Recount>,

    /// Recount the sample that this seed picked before [default: a fresh one, which is printed]
    #[arg(long, requires = "recount")]
    seed: Option<u64>,

    /// Threads for the recount [default: the CPUs that affinity and the cgroup quota allow]
    #[arg(long, env = "NQUEENS_THREADS", value_name = "T", value_parser = values::threads)]
    threads: Option<NonZeroUsize>,

    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

fn recount(text: &str) -> Result<Recount, &'static str> {
    match text {
        "all" => Ok(Recount::All),
        _ => text.parse().map(Recount::Sample).map_err(|_| "give a number of units, or all"),
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    ok: bool,
    job: String,
    n: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    solutions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<&'static str>,
    units: u64,
    units_found: u64,
    units_confirmed: u64,
    units_recounted: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<String>,
    findings: Vec<Finding>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let name = text::input_name(&args.file);
    let read = || {
        let mut audit = Audit::open(open(&args.file)?)?;
        anyhow::Ok((audit.check()?, audit))
    };
    let (outcome, mut audit) = read().with_context(|| format!("cannot verify {name}")).or_bad_input()?;
    let mut findings = outcome.findings;

    // A wrong sum does not stop the recount, which is what can tell the unit at fault.
    let (mut units_recounted, mut sample_seed) = (0, None);
    if let Some(which) = args.recount {
        // The recount may take days, so what is known already does not wait for it.
        findings.iter().for_each(|finding| output::warn(&finding.message));
        let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());
        if let Recount::Sample(_) = which {
            output::note(format_args!("recounting a sample; --seed {seed} repeats it"));
            sample_seed = Some(seed.to_string());
        }
        let threads = args.threads.unwrap_or_else(nqueens_worker::default_threads);
        let (units, wrong) = audit::recount(&mut audit, outcome.units_found, which, seed, threads)?;
        units_recounted = units;
        findings.extend(wrong);
    }

    let answer = outcome.answer.filter(|_| findings.is_empty());
    if let Some(warning) = answer.as_ref().and_then(local::claim_warning) {
        output::warn(warning);
    }
    let report = Report {
        ok: findings.is_empty(),
        job: audit.header.job,
        n: audit.header.problem.n(),
        solutions: answer.as_ref().map(|answer| answer.solutions.to_string()),
        check: answer.as_ref().map(|answer| local::check(answer).as_str_name()),
        units: audit.plan.units(),
        units_found: outcome.units_found,
        units_confirmed: outcome.units_confirmed,
        units_recounted,
        seed: sample_seed,
        findings,
    };
    let printed = match &answer {
        _ if args.json => output::json(&report),
        Some(answer) => {
            let seed = report.seed.map(|seed| format!(" (seed {seed})")).unwrap_or_default();
            let facts = [
                ("job", report.job),
                ("problem", audit.header.problem.to_string()),
                ("units", format!("{}, each exactly once, and their sum is the total", report.units)),
                ("confirmed", format!("{} by a second count during the job", report.units_confirmed)),
                ("recounted", format!("{units_recounted} here, with the plain kernel{seed}")),
                ("solutions", format!("{} ({})", answer.solutions, display::check(local::check(answer)))),
            ];
            output::table(facts.map(|(name, value)| [name.to_owned(), value]))
        }
        None => Ok(()),
    };
    if !report.ok {
        let messages: Vec<_> = report.findings.into_iter().map(|finding| finding.message).collect();
        bail!("{name} failed the audit: {}", messages.join("; "));
    }
    printed
}

/// The file is read more than once, so a pipe is first copied to a temporary file.
fn open(path: &Path) -> anyhow::Result<File> {
    let spool = |source: &mut dyn io::Read| {
        let mut copy = tempfile::tempfile()?;
        io::copy(source, &mut copy).map(|_| copy)
    };
    let copy = if text::is_stdin(path) {
        spool(&mut io::stdin())
    } else {
        let mut file = File::open(path)?;
        if file.rewind().is_ok() {
            return Ok(file);
        }
        spool(&mut file)
    };
    copy.context("cannot copy it to a temporary file")
}
