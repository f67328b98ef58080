//! `nqueens solutions`

use std::io::{self, BufWriter, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{iter, process, thread};

use nqueens_solver::{Problem, Solution};

use crate::args::{ComputeArgs, FilterArgs, ProblemArgs};
use crate::listing::FormatArgs;
use crate::{exit, output};

const EXAMPLES: &str = "\
Examples:
  nqueens solutions 8
  nqueens solutions 8 --queen b4 --queen d5 --format board
  nqueens solutions 20 --limit 5 --json
  nqueens solutions 8 --distinct --format svg > twelve.svg
  nqueens solutions 16 --random 3 --seed 1";

const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    /// Draw this many solutions, each exactly uniformly and independently of the others
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    random: Option<usize>,

    /// The same seed gives the same draws [default: a new one, which is printed on stderr]
    #[arg(long, value_name = "S", requires = "random", allow_negative_numbers = true)]
    seed: Option<u64>,

    /// Stop after this many solutions
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    limit: Option<usize>,

    #[command(flatten)]
    format: FormatArgs,

    #[command(flatten, next_help_heading = "Counting, for --random")]
    compute: ComputeArgs,
}

impl Args {
    fn solutions(&self, problem: &Problem) -> anyhow::Result<Box<dyn Iterator<Item = anyhow::Result<Solution>>>> {
        let Some(wanted) = self.random else {
            let is_distinct = problem.is_distinct();
            let is_wanted = move |solution: &Solution| !is_distinct || solution.is_first_of_its_class();
            return Ok(Box::new(problem.solutions().filter(is_wanted).map(Ok)));
        };
        let seed = self.seed.unwrap_or_else(|| {
            let seed = rand::random();
            output::note(format_args!("drawing with --seed {seed}"));
            seed
        });
        let mut draws = self.compute.solver()?.draws(problem, seed);
        let draw = move || {
            let drawn = draws.draw(&AtomicBool::new(false)).map_err(anyhow::Error::from).transpose();
            if drawn.is_none() {
                output::warn("the board has no solution to draw");
            }
            drawn
        };
        Ok(Box::new(iter::from_fn(draw).take(wanted)))
    }
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let problem = args.problem.filtered(&args.filter)?;
    let mut listing = args.format.listing(problem.n(), || problem.blocked())?;

    let shared = Arc::new(Mutex::new(BufWriter::with_capacity(64 * 1024, io::stdout())));
    flush_steadily(Arc::clone(&shared))?;
    let stdout = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    for solution in args.solutions(&problem)?.take(args.limit.unwrap_or(usize::MAX)) {
        let solution = solution?;
        listing.add(&mut *stdout(), solution.columns().iter().map(|&column| column.into()))?;
    }
    listing.finish(&mut *stdout())
}

/// On a big board the next solution may be minutes away, and those already found must not wait for it.
fn flush_steadily(stdout: Arc<Mutex<impl Write + Send + 'static>>) -> anyhow::Result<()> {
    thread::Builder::new()
        .spawn(move || {
            loop {
                thread::sleep(FLUSH_INTERVAL);
                let mut stdout = stdout.lock().unwrap_or_else(PoisonError::into_inner);
                if let Err(error) = stdout.flush() {
                    process::exit(exit::report(Err(output::write_error(error))).into());
                }
            }
        })
        .map_err(nqueens_lib::PoolError::Spawn)?;
    Ok(())
}
