//! `nqueens find`

use std::io::{self, BufWriter};
use std::time::Duration;

use anyhow::{Context, anyhow};
use nqueens_lib::{MAX_FIND_N, watched};

use crate::args::{FilterArgs, ProblemArgs, sizes_up_to, values};
use crate::listing::FormatArgs;

const EXAMPLES: &str = "\
Exits with 1 if it has proved that there is no solution, or has given up.

Examples:
  nqueens find 1000000 > million.txt
  nqueens find 100 --queen b1 --block diagonals --seed 7 --timeout 10s
  nqueens find --board puzzle.txt --format svg > solved.svg";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("n", sizes_up_to(MAX_FIND_N)), mut_arg("distinct", |it| it.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    /// The same seed gives the same solution, and another seed another
    #[arg(long, value_name = "S", default_value_t = 0, allow_negative_numbers = true)]
    seed: u64,

    /// Give up after this long
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    format: FormatArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let puzzle = args.problem.puzzle(&args.filter)?;
    let mut listing = args.format.listing(puzzle.n(), || puzzle.blocked())?;
    let timeout = args.timeout.unwrap_or(Duration::MAX);
    let found = watched(timeout, || false, |stop| puzzle.find(args.seed, stop)).map_err(|_| {
        anyhow!("gave up after {}; the board may still have a solution", humantime::format_duration(timeout))
    })?;
    let mut out = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    listing.add(&mut out, found.context("there is no solution")?.into_iter())?;
    listing.finish(&mut out)
}
