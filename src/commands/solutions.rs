//! `nqueens solutions`

use std::io::{self, BufWriter, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{iter, process, thread};

use nqueens_lib::board;
use nqueens_solver::{Problem, Solution};

use crate::args::{ComputeArgs, FilterArgs, ProblemArgs};
use crate::{exit, output};

const EXAMPLES: &str = "\
Examples:
  nqueens solutions 8
  nqueens solutions 8 --queen b4 --queen d5 --format board
  nqueens solutions 20 --limit 5 --json
  nqueens solutions 8 --distinct
  nqueens solutions 16 --random 3 --seed 1";

const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The queens' columns, from 0, row by row from the top
    Columns,
    /// JSON Lines: {"columns":[1,3,0,2]}
    #[value(alias = "jsonl")]
    Json,
    /// Drawn boards, which --board reads back, with a blank line between them
    Board,
}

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

    /// How each solution is printed
    #[arg(long, default_value = "columns", ignore_case = true)]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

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
    let blocked = problem.blocked();
    let format = if args.json { Format::Json } else { args.format };

    let shared = Arc::new(Mutex::new(BufWriter::with_capacity(64 * 1024, io::stdout())));
    flush_steadily(Arc::clone(&shared))?;
    let stdout = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    for (index, solution) in args.solutions(&problem)?.take(args.limit.unwrap_or(usize::MAX)).enumerate() {
        let solution = solution?;
        let (out, columns) = (&mut *stdout(), solution.columns());
        match format {
            Format::Columns => write_list(out, "", columns, " ", "\n"),
            Format::Json => write_list(out, "{\"columns\":[", columns, ",", "]}\n"),
            Format::Board => {
                let gap = if index == 0 { "" } else { "\n" };
                write!(out, "{gap}{}", board::draw(problem.n(), solution.queens(), &blocked))
            }
        }
        .map_err(output::write_error)?;
    }
    stdout().flush().map_err(output::write_error)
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

fn write_list(out: &mut impl Write, open: &str, columns: &[u8], separator: &str, close: &str) -> io::Result<()> {
    out.write_all(open.as_bytes())?;
    for (row, column) in columns.iter().enumerate() {
        if row > 0 {
            out.write_all(separator.as_bytes())?;
        }
        write!(out, "{column}")?;
    }
    out.write_all(close.as_bytes())
}
