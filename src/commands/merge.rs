//! `nqueens merge`

use std::path::PathBuf;

use anyhow::bail;
use nqueens_audit::Merged;

use crate::{audit, output};

const EXAMPLES: &str = "\
Prints one audit file, with a line for each unit. If units are missing, it prints the partial file, names the shards to
run, and exits with 1. If subtotals conflict or their total cannot be right, it prints nothing and exits with 1.

Examples:
  nqueens merge shard-*.jsonl > audit.jsonl
  nqueens merge --partial site-a/*.jsonl > site-a.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Audit files of one plan, whole or partial, in any order. - is stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Missing units are expected, and no failure
    #[arg(long)]
    partial: bool,

    /// Changes nothing: an audit file is JSON Lines
    #[arg(long, hide = true)]
    json: bool,
}

pub(super) fn run(mut args: Args) -> anyhow::Result<()> {
    // The first file that has a unit is credited with it, so this makes the result the same in any order.
    args.files.sort();
    args.files.dedup();
    let Merged { header, votes, missing, verdict } = audit::merge(&args.files, "merge")?;
    let Some(header) = header else {
        let missing = missing.filter(|_| !args.partial).map(|missing| format!("; {missing}")).unwrap_or_default();
        bail!("there is no total: {}{missing}", verdict.summary());
    };
    let printed = audit::print(&header, &votes);
    match (missing, header.solutions) {
        (Some(missing), _) if args.partial => output::note(missing),
        (Some(missing), _) => bail!("there is no total: {missing}"),
        (None, solutions) => {
            let confirmed = header.provenance.map_or(0, |provenance| provenance.rechecks.units_confirmed);
            let (units, solutions) = (output::plural(header.units, "unit"), solutions.unwrap_or_default());
            output::note(format_args!("{} has {solutions} solutions: {units}, {confirmed} confirmed", header.problem));
        }
    }
    printed
}
