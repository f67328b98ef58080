//! `nqueens approximate`

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::anyhow;
use nqueens_lib::{Effort, MAX_APPROXIMATE_N, SolveError, Subject};
use nqueens_solver::MAX_N;
use serde::Serialize;

use crate::args::{ComputeArgs, FilterArgs, ProblemArgs, sizes_up_to, values};
use crate::exit::bad_input;
use crate::json::{ApproximationJson, ProblemJson};
use crate::output;

const EXAMPLES: &str = "\
Above N=32 the board must be empty.

Examples:
  nqueens approximate 30
  nqueens approximate 1000 --budget 1m
  nqueens approximate 24 --block diagonals --seed 1 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("n", sizes_up_to(MAX_APPROXIMATE_N)), mut_arg("kernel", |it| it.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    /// How long to sample. Four times as long halves the interval
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = values::duration)]
    budget: Duration,

    /// Gives the same result on any machine, by drawing only as many samples as one slow core would within the budget
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    seed: Option<u64>,

    #[command(flatten)]
    compute: ComputeArgs,

    /// Print the estimate as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    problem: ProblemJson,
    #[serde(flatten)]
    approximation: ApproximationJson,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (small, distinct) = (args.problem.n().is_none_or(|n| n <= MAX_N), args.filter.distinct);
    let problem = small.then(|| args.problem.filtered(&args.filter)).transpose()?;
    let (subject, described) = match (&problem, args.problem.n()) {
        (Some(problem), _) => (Subject::Problem(problem), ProblemJson::of(problem)),
        (None, Some(n)) if args.problem.is_bare() && args.filter.white_rows.is_none() => {
            (Subject::EmptyBoard { n, distinct }, ProblemJson { n, distinct, ..ProblemJson::default() })
        }
        (None, _) => return Err(bad_input(anyhow!("above N={MAX_N} only the empty board can be approximated"))),
    };
    let effort = if args.seed.is_some() { Effort::Repeatable(args.budget) } else { Effort::Within(args.budget) };
    let seed = args.seed.unwrap_or_else(rand::random);
    let approximation = match args.compute.solver()?.approximate(subject, effort, seed, &AtomicBool::new(false)) {
        Err(error @ SolveError::Unrepeatable(approximation)) => {
            output::warn(error);
            approximation
        }
        outcome => outcome?,
    };
    approximation.warning().into_iter().for_each(output::warn);
    if args.json {
        return output::json(&Report { problem: described, approximation: ApproximationJson::of(&approximation) });
    }
    output::line(approximation)
}
