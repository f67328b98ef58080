//! `nqueens verify`

mod audit;
mod pieces;
mod recount;
mod report;

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use nqueens_audit::Extent;
use nqueens_audit::peers::Peer;

use self::recount::RecountArgs;
use crate::args::values;
use crate::exit::{self, bad_input};
use crate::output::{self, ClosedPipe};
use crate::text;

const EXAMPLES: &str = "\
Checks that every unit is there exactly once, that the subtotals add up to the total, and that the answer agrees with
what is known. Exits with 1 if not, and names the first unit that is missing, repeated or wrong.

Examples:
  nqueens verify audit.jsonl
  nqueens verify audit.jsonl --recount 100 --dry-run
  nqueens verify audit.jsonl --recount 100 --coordinator head:50051
  nqueens verify shard-*.jsonl --partial
  nqueens verify shard-3.jsonl --partial --unit 1234 --engine plain
  nqueens verify --format colorsplit --n 28 colorsplit_n28.ckpt --unit 2045";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Our own
    Audit,
    /// A checkpoint file of ColorSplit
    Colorsplit,
    /// A row-set log of pnqueens
    Pnqueens,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The files, each of which is checked by itself. - is stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Pass a correct part of a count, such as a shard
    #[arg(long)]
    partial: bool,

    /// What kind of file it is
    #[arg(long, default_value = "audit", ignore_case = true)]
    format: Format,

    /// The size of the board, which a checkpoint file does not say
    #[arg(long, value_name = "N", value_parser = values::board_size, allow_negative_numbers = true)]
    n: Option<u32>,

    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    recount: RecountArgs,
}

impl Args {
    fn extent(&self) -> Extent {
        if self.partial { Extent::Part } else { Extent::Whole }
    }
}

/// For a file that cannot be read as what it should be.
fn unreadable(file: &Path, error: anyhow::Error) -> anyhow::Error {
    bad_input(error.context(format!("cannot verify {}", text::input_name(file))))
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    if let [file] = &args.files[..] {
        return verify(&args, file);
    }
    let mut statuses = Vec::new();
    for file in &args.files {
        match verify(&args, file) {
            Ok(()) if !args.json => output::line("")?,
            Err(error) if error.is::<ClosedPipe>() => return Err(error),
            outcome => statuses.extend(Some(exit::report(outcome)).filter(|&status| status > 0)),
        }
    }
    let Some(&worst) = statuses.iter().max() else { return Ok(()) };
    Err(exit::with_status(worst, anyhow!("{} of {} files did not pass", statuses.len(), args.files.len())))
}

fn verify(args: &Args, file: &Path) -> anyhow::Result<()> {
    let report = match args.format {
        Format::Audit => audit::verify(args, file)?,
        _ if args.recount.is_on_cluster() => {
            return Err(bad_input(anyhow!("--coordinator recounts audit files only; leave it out to recount here")));
        }
        Format::Colorsplit => pieces::verify(args, file, Peer::ColorSplit)?,
        Format::Pnqueens => pieces::verify(args, file, Peer::Pnqueens)?,
    };
    let name = text::input_name(file);
    let printed = report.print(&name, args.json);
    if !report.verdict.is_ok() {
        bail!("{name} failed the audit: {}", report.verdict.summary());
    }
    printed
}
