//! `nqueens count`: a plan on this machine's threads, with no daemon and no async runtime.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, anyhow, ensure};
use nqueens_coordinator::LocalJob;
use nqueens_lib::Solver;
use nqueens_solver::{Answer, Kernel, MAX_N, Method, Plan, Problem, Square, Sums};
use nqueens_worker::Pool;
use serde::Serialize;

use super::batch::{BatchArgs, Deadline};
use crate::args::{ComputeArgs, EngineArgs, FilterArgs, PlanArgs, ProblemArgs, values};
use crate::exit::{self, OrBadInput};
use crate::progress::Progress;
use crate::signals::Interrupt;
use crate::{local, output, text};

const EXAMPLES: &str = "\
Without N or --board, N is read from stdin.

Examples:
  nqueens count 16
  echo 8 | nqueens count
  nqueens count 8 --queen b4 --queen d5
  nqueens count --board puzzle.txt
  nqueens count --batch *.param --format csv --timeout 10s
  nqueens count 18 --distinct --json
  nqueens count 23 --state q23";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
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

    /// Print the count and how it was made, as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn saves_on_signal(&self) -> bool {
        self.state.is_some()
    }
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    if args.batch.batch {
        let pool = Pool::new(args.compute.kernel()?, args.compute.threads())?;
        let solver = Solver::new(args.engine.engine().map_or(pool, |engine| pool.with_engine(engine)));
        let solver = solver.with_options(args.engine.narrow(args.plan.options()));
        return args.batch.run(&args.problem, &args.filter, solver, args.json);
    }
    if args.problem.n.is_none() && args.problem.board.is_none() {
        args.problem.n = Some(read_n().context("cannot read N from standard input").or_bad_input()?);
    }
    let problem = args.problem.filtered(&args.filter)?;
    let (kernel, threads) = (args.compute.kernel()?, args.compute.threads());

    let (started, deadline) = (Instant::now(), args.batch.deadline());
    let plan = args.engine.plan(&problem, args.plan.options())?;
    let pool = Pool::new(kernel, threads)?;
    let mut pool = args.engine.engine().map_or(pool, |engine| pool.with_engine(engine));
    let (sums, job) = match &args.state {
        None => (count(&mut pool, &plan, deadline)?, None),
        Some(folder) => {
            let interrupt = Interrupt::catch()?;
            let mut job = LocalJob::open(folder, &plan)?;
            count_and_store(&mut pool, &plan, &mut job, &interrupt, deadline)?;
            (job.sums(), Some(job.id()))
        }
    };
    let answer = plan.answer(&sums)?;
    if let Some(warning) = local::claim_warning(&answer) {
        output::warn(warning);
    }
    if args.json {
        output::json(&Report::new(&plan, &answer, kernel, threads.get(), started.elapsed().as_secs_f64(), job))
    } else {
        output::line(answer.solutions)
    }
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

fn count(pool: &mut Pool, plan: &Plan, deadline: Deadline) -> anyhow::Result<Sums> {
    let (mut sums, mut units_done, mut cost_done) = (Sums::default(), 0, 0);
    let total_cost = plan.total_cost() as f64;
    let mut progress = Progress::start(0.0);
    local::count_units(pool, plan, 0..plan.units(), |batch| {
        for counted in batch {
            sums.add(plan.part(counted.unit), counted.subtotal)?;
            units_done += 1;
            cost_done += u128::from(plan.cost(counted.unit));
        }
        progress.advance(cost_done as f64 / total_cost, units_done, plan.units());
        if units_done < plan.units() { deadline.check() } else { Ok(()) }
    })?;
    ensure!(units_done == plan.units(), "{units_done} units were counted, and the plan has {}", plan.units());
    Ok(sums)
}

fn count_and_store(
    pool: &mut Pool,
    plan: &Plan,
    job: &mut LocalJob,
    interrupt: &Interrupt,
    deadline: Deadline,
) -> anyhow::Result<()> {
    let units = plan.units();
    if job.units_done() > 0 {
        output::note(format_args!("resuming job {}: {} of {units} units are done", job.id(), job.units_done()));
    }
    let total_cost = plan.total_cost() as f64;
    let mut progress = Progress::start(job.cost_done() as f64 / total_cost);
    local::count_units(pool, plan, job.remaining(), |batch| {
        for counted in batch {
            job.record(counted.unit, counted.subtotal, counted.elapsed);
        }
        job.commit()?;
        let done = job.units_done();
        progress.advance(job.cost_done() as f64 / total_cost, done, units);
        match interrupt.signal() {
            Some(signal) if done < units => Err(exit::interrupted(
                signal,
                anyhow!("interrupted with {done} of {units} units stored; run the same command to resume"),
            )),
            None if done < units => deadline.check(),
            _ => Ok(()),
        }
    })?;
    ensure!(job.units_done() == units, "{} units are stored, and the plan has {units}", job.units_done());
    Ok(())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    n: u32,
    solutions: String,
    check: &'static str,
    queens: Vec<String>,
    blocked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    white_rows: Option<String>,
    distinct: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    symmetry: Option<Symmetry>,
    method: Method,
    scheme: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix_depth: Option<u32>,
    units: u64,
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
    fn new(plan: &Plan, answer: &Answer, kernel: Kernel, threads: usize, seconds: f64, job: Option<String>) -> Report {
        let problem: &Problem = plan.problem();
        let names = |squares: Vec<Square>| squares.iter().map(|square| square.name(problem.n())).collect();
        Report {
            n: problem.n(),
            solutions: answer.solutions.to_string(),
            check: local::check(answer).as_str_name(),
            queens: names(problem.queens()),
            blocked: names(problem.blocked()),
            white_rows: problem.white_rows().map(|mask| format!("{mask:#x}")),
            distinct: problem.is_distinct(),
            symmetry: problem.is_distinct().then(|| Symmetry {
                total: answer.sums.total.to_string(),
                half_turn: answer.sums.half_turn.to_string(),
                quarter_turn: answer.sums.quarter_turn.to_string(),
            }),
            method: plan.method(),
            scheme: plan.spec().scheme().to_owned(),
            prefix_depth: plan.prefix_depth(),
            units: plan.units(),
            kernel,
            threads,
            seconds,
            job,
        }
    }
}
