//! `nqueens count`: a plan on this machine's threads, with no daemon and no async runtime.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, anyhow, ensure};
use nqueens_audit::{Span, checked_answer};
use nqueens_lib::{Pool, Solver};
use nqueens_solver::{Answer, Counter, Engine, Kernel, MAX_N, Method, Plan};
use nqueens_trust::Notice;
use serde::Serialize;

use super::batch::BatchArgs;
use crate::args::{
    ComputeArgs, EngineArgs, FilterArgs, PlanArgs, ProblemArgs, ShardArgs, Share, Sizes, check_engine, size_or_range,
    values,
};
use crate::exit::OrBadInput;
use crate::json::ProblemJson;
use crate::local::Count;
use crate::local::stored::Searched;
use crate::sequence::Lines;
use crate::{local, output, text};

const EXAMPLES: &str = "\
Without N or --board, N is read from stdin.

Examples:
  nqueens count 16
  echo 8 | nqueens count
  nqueens count 8 --queen b4 --queen d5
  nqueens count 1..16 --block diagonals --format bfile
  nqueens count --board puzzle.txt
  nqueens count --batch *.param --format csv --timeout 10s
  nqueens count 18 --distinct --json
  nqueens count 23 --state q23
  nqueens count --plan q28.plan --shard 3/8 > shard-3.jsonl";

/// A plan's cost: about a second.
const WORTH_SAMPLING: u128 = 1_000_000;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("plan", |plan| plan.conflicts_with("batch")), mut_args(size_or_range))]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    plan: PlanArgs,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    compute: ComputeArgs,

    #[command(flatten)]
    batch: BatchArgs,

    /// Store finished units in this folder, and resume from it
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    #[command(flatten)]
    shard: ShardArgs,

    /// What audit files call this machine [default: the host's name]
    #[arg(long, env = "NQUEENS_MACHINE", value_name = "NAME", help_heading = "Record runs")]
    machine: Option<String>,

    /// Print the count and how it was made, as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn saves_on_signal(&self) -> bool {
        self.state.is_some() || self.shard.is_shard()
    }
}

pub(super) fn run(mut args: Args) -> anyhow::Result<()> {
    let (kernel, share) = (args.compute.kernel()?, args.shard.share(&args.problem)?);
    if args.batch.batch {
        let pool = Pool::new(kernel, args.compute.threads())?;
        let pool = args.engine.engine().map_or(pool, |engine| pool.with_engine(engine));
        let solver = Solver::new(pool).with_options(args.engine.options(args.plan.options()));
        return args.batch.run(&args.problem, &args.filter, solver, args.json);
    }
    let mut lines = Lines::new(args.batch.format, args.json, args.problem.is_range());
    let started = Instant::now();
    if let Some(Share { plan, span }) = share {
        // Its subtotals go into a total that nothing on this machine will check.
        Counter::new(kernel)?.self_test()?;
        return count(&args, (plan, span, None), started, &mut lines);
    }
    if args.problem.sizes.is_none() && args.problem.board.is_none() {
        args.problem.sizes = Some(Sizes::One(read_n().context("cannot read N from standard input").or_bad_input()?));
    }
    for problem in args.problem.sequence(&args.filter, &args.engine.options(args.plan.options()))? {
        let (started, options) = (Instant::now(), args.plan.options());
        let (plan, searched) = match &args.state {
            Some(folder) => {
                local::stored::plan(folder, &problem, &args.engine, options).map(|(plan, it)| (plan, Some(it)))?
            }
            None => (args.engine.plan(&problem, options)?, None),
        };
        count(&args, (plan, None, searched), started, &mut lines)?;
    }
    Ok(())
}

/// Counts a plan, or a shard of it, and prints the result.
fn count(
    args: &Args,
    (plan, span, searched): (Plan, Option<Span>, Option<Searched>),
    started: Instant,
    lines: &mut Lines,
) -> anyhow::Result<()> {
    let (engine, kernel, threads) = (args.engine.engine(), args.compute.kernel()?, args.compute.threads());
    let deadline = args.batch.deadline();
    check_engine(engine, &plan)?;

    let machine = args
        .machine
        .clone()
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned());
    let count = Count { plan: &plan, engine, kernel, threads, machine, in_time: &|| deadline.check() };
    let (sums, job) = match (&args.state, span) {
        (Some(folder), Some(span)) if span.start < span.end => return local::stored::print_shard(&count, folder, span),
        (_, Some(span)) => return local::shard::print(&count, span),
        (None, None) => (count.sums()?, None),
        (Some(folder), None) => {
            local::stored::finish(&count, folder, searched).map(|job| (job.sums(), Some(job.id())))?
        }
    };
    // A stored job has been held against an approximation, which takes longer than the smallest counts do.
    let is_worth_sampling = job.is_some() || plan.total_cost() >= WORTH_SAMPLING;
    let answer = if is_worth_sampling { checked_answer(&plan, &sums)?.0 } else { plan.answer(&sums)? };
    Notice::of_answer(&answer).into_iter().for_each(output::warn);
    if !lines.is_json() {
        return lines.print(plan.problem().n(), answer.solutions);
    }
    let engine = plan.engine_for(0, kernel, engine);
    let run = Run { engine, kernel, threads: threads.get(), seconds: started.elapsed().as_secs_f64(), job };
    output::json(&Report::new(&plan, &answer, run))
}

fn read_n() -> anyhow::Result<u32> {
    const MAX_BYTES: usize = 4096;
    let input = if io::stdin().is_terminal() {
        // Someone who types N ends it with Enter, not with Ctrl-D.
        output::note(format_args!("Enter N, from 0 to {MAX_N}:"));
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        line
    } else {
        text::read(io::stdin().by_ref(), MAX_BYTES)?
    };
    let input = input.trim();
    ensure!(!input.is_empty(), "it is empty; give a whole number from 0 to {MAX_N}, there or as an argument");
    values::board_size(input).map_err(|allowed| {
        let hint = if input.lines().nth(1).is_some() { "; for a board, pass --board -" } else { "" };
        anyhow!("invalid value {}: {allowed}{hint}", text::excerpt(input))
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(flatten)]
    problem: ProblemJson,
    solutions: String,
    check: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    symmetry: Option<Symmetry>,
    method: Method,
    scheme: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix_depth: Option<u32>,
    units: u64,
    #[serde(flatten)]
    run: Run,
}

#[derive(Serialize)]
struct Run {
    engine: Engine,
    kernel: Kernel,
    threads: usize,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Symmetry {
    total: String,
    half_turn: String,
    quarter_turn: String,
}

impl Report {
    fn new(plan: &Plan, answer: &Answer, run: Run) -> Report {
        let problem = plan.problem();
        Report {
            problem: ProblemJson::of(problem),
            solutions: answer.solutions.to_string(),
            check: local::check(answer).as_str_name(),
            symmetry: problem.is_distinct().then(|| Symmetry {
                total: answer.sums.total.to_string(),
                half_turn: answer.sums.half_turn.to_string(),
                quarter_turn: answer.sums.quarter_turn.to_string(),
            }),
            method: plan.method(),
            scheme: plan.spec().scheme().to_owned(),
            prefix_depth: plan.prefix_depth(),
            units: plan.units(),
            run,
        }
    }
}
