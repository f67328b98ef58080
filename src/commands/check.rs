//! `nqueens check`

use std::path::PathBuf;

use anyhow::{Context, bail};
use nqueens_lib::board::{ReadOptions, Symbols};
use nqueens_lib::check::{self, Flaw, MAX_SOLUTION_BYTES};
use serde_json::json;

use crate::exit::OrBadInput;
use crate::{output, text};

const EXAMPLES: &str = "\
Exits with 0 for a solution, with 1 for queens that are none, and with 2 for a file that cannot be read.
A file may hold several solutions, and up to 200 MiB.

Examples:
  echo 1 3 0 2 | nqueens check
  nqueens find 1000000 | nqueens check
  nqueens check my-solutions.txt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The queens' columns row by row, from 0 or from 1, or any other form that find and solutions print. - is stdin
    #[arg(default_value = "-")]
    file: PathBuf,

    /// What a grid's characters mean, such as queen=X,free=-. For boards up to N=32
    #[arg(long, value_name = "MEANINGS")]
    symbols: Option<Symbols>,

    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let read = || {
        let (text, mut options) = (text::read_input(&args.file, MAX_SOLUTION_BYTES)?, ReadOptions::default());
        let Some(symbols) = args.symbols else { return anyhow::Ok(check::read(&text)?) };
        options.symbols = symbols;
        Ok(check::read_boards(&text, &options)?)
    };
    let all = read().with_context(|| format!("cannot check {}", text::input_name(&args.file))).or_bad_input()?;
    let flawed = all.iter().enumerate().find_map(|(place, arrangement)| Some((place, arrangement.flaw()?)));
    let n = all[flawed.map_or(0, |(place, _)| place)].n;
    if args.json {
        let mut verdict =
            json!({ "ok": flawed.is_none(), "n": n, "checked": flawed.map_or(all.len(), |(place, _)| place + 1) });
        if let Some((_, Flaw::Attack { queens, .. })) = flawed {
            verdict["attacking"] = json!(queens);
        }
        output::json(&verdict)?;
    }
    match (flawed, all.len()) {
        (Some((_, flaw)), 1) => bail!("it is not a solution: {flaw}"),
        (Some((place, flaw)), count) => bail!("number {} of {count} is not a solution: {flaw}", place + 1),
        (None, _) if args.json => Ok(()),
        (None, 1) => output::line(format_args!("it is a solution of N={n}")),
        (None, count) if all.iter().all(|other| other.n == n) => {
            output::line(format_args!("all {count} are solutions of N={n}"))
        }
        (None, count) => output::line(format_args!("all {count} are solutions, of different sizes")),
    }
}
