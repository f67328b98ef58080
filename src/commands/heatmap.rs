//! `nqueens heatmap`

use std::io::{self, IsTerminal};
use std::sync::atomic::AtomicBool;

use anstyle::{Ansi256Color, Style};
use nqueens_lib::picture::{self, Shade};
use nqueens_lib::{Heatmap, SolveError};
use nqueens_solver::Square;
use serde::Serialize;

use crate::args::{ComputeArgs, FilterArgs, ProblemArgs};
use crate::exit::bad_input;
use crate::output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  nqueens heatmap 12
  nqueens heatmap 10 --queen c7 --format csv
  nqueens heatmap 16 --format svg > queens.svg";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A labelled grid, in colour on a terminal
    Text,
    /// N lines of N counts, the top row first
    Csv,
    /// One object, with the problem and its rows
    Json,
    /// A picture
    Svg,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("distinct", |distinct| distinct.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    compute: ComputeArgs,

    /// How the counts are printed
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let problem = args.problem.filtered(&args.filter)?;
    let mut solver = args.compute.solver()?;
    let mut progress = Progress::start(0.0);
    let counted =
        solver.heatmap(&problem, &AtomicBool::new(false), |share| progress.show(share, "of the squares".to_owned()));
    drop(progress);
    let heatmap = counted.map_err(|error| match error {
        SolveError::DistinctHeatmap => bad_input(error),
        error => error.into(),
    })?;
    match if args.json { Format::Json } else { args.format } {
        Format::Text => print_grid(&heatmap),
        Format::Csv => decimal_rows(&heatmap).iter().try_for_each(|row| output::line(row.join(","))),
        Format::Json => output::json(&Report::new(&heatmap)),
        Format::Svg => output::line(picture::heatmap(&heatmap)),
    }
}

fn decimal_rows(heatmap: &Heatmap) -> Vec<Vec<String>> {
    heatmap.rows.iter().map(|row| row.iter().map(u128::to_string).collect()).collect()
}

fn print_grid(heatmap: &Heatmap) -> anyhow::Result<()> {
    let n = heatmap.problem.n();
    let is_coloured = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let width = heatmap.rows.iter().flatten().max().map_or(0, |most| most.to_string().len()).max(2);
    for (row, counts) in (0..).zip(&heatmap.rows) {
        let cells = (0..).zip(counts).map(|(column, count)| {
            let style = if is_coloured { style(Shade::of(heatmap, Square { row, column })) } else { Style::new() };
            format!("{style} {count:>width$}{style:#}")
        });
        output::line(format_args!("{:>2} {}", n - row, cells.collect::<String>()))?;
    }
    let file = |column| format!(" {:>width$}", Square { row: 0, column }.name(n).replace(char::is_numeric, ""));
    output::line(format_args!("   {}", (0..n).map(file).collect::<String>()))?;
    output::line(format_args!("total: {}", heatmap.solutions))
}

/// In the cube of 6 x 6 x 6 colours, which more terminals have than true colour.
fn style(shade: Shade) -> Style {
    let level = |channel: u8| if channel < 48 { 0 } else { ((channel - 35) / 40).max(1) };
    let nearest = |[red, green, blue]: [u8; 3]| Ansi256Color(16 + 36 * level(red) + 6 * level(green) + level(blue));
    nearest(shade.text).on(nearest(shade.background))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    n: u32,
    solutions: String,
    queens: Vec<String>,
    blocked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    white_rows: Option<String>,
    rows: Vec<Vec<String>>,
}

impl Report {
    fn new(heatmap: &Heatmap) -> Report {
        let problem = &heatmap.problem;
        let names = |squares: Vec<Square>| squares.iter().map(|square| square.name(problem.n())).collect();
        Report {
            n: problem.n(),
            solutions: heatmap.solutions.to_string(),
            queens: names(problem.queens()),
            blocked: names(problem.blocked()),
            white_rows: problem.white_rows().map(|mask| format!("{mask:#x}")),
            rows: decimal_rows(heatmap),
        }
    }
}
