//! `nqueens heatmap`

use std::io::{self, IsTerminal};
use std::sync::atomic::AtomicBool;

use anstyle::{Ansi256Color, Style};
use anyhow::anyhow;
use nqueens_lib::picture::{self, Shade};
use nqueens_lib::{Heatmap, SolveError};
use nqueens_solver::Square;
use serde::Serialize;

use crate::args::{ComputeArgs, FilterArgs, ProblemArgs};
use crate::exit::bad_input;
use crate::json::ProblemJson;
use crate::output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  nqueens heatmap 12
  nqueens heatmap 10 --queen c7 --format csv
  nqueens heatmap 18 --row 0 --format csv
  nqueens heatmap 16 --format svg > queens.svg";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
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

    /// Count only this row, from 0 at the top, for the cost of that row
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    row: Option<u32>,

    /// How the counts are printed
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let problem = args.problem.filtered(&args.filter)?;
    let (mut solver, format) = (args.compute.solver()?, if args.json { Format::Json } else { args.format });
    if format == Format::Svg && args.row.is_some() {
        return Err(bad_input(anyhow!("a picture shows the whole board; leave --row out")));
    }
    let (stop, mut progress) = (AtomicBool::new(false), Progress::start(0.0));
    let show = move |share| progress.show(share, "of the squares".to_owned());
    let counted = match args.row {
        Some(row) => solver.heatmap_row(&problem, row, &stop, show).map(|counts| (vec![counts], None)),
        None => solver.heatmap(&problem, &stop, show).map(|heatmap| (heatmap.rows.clone(), Some(heatmap))),
    };
    let (rows, whole) = counted.map_err(|error| match error {
        SolveError::DistinctHeatmap | SolveError::NoSuchRow { .. } => bad_input(error),
        error => error.into(),
    })?;
    let report = Report {
        problem: ProblemJson::of(&problem),
        solutions: whole.as_ref().map_or_else(|| rows[0].iter().sum(), |whole| whole.solutions).to_string(),
        row: args.row,
        rows: rows.iter().map(|row| row.iter().map(u128::to_string).collect()).collect(),
    };
    match (format, &whole) {
        (Format::Csv, _) => report.rows.iter().try_for_each(|row| output::line(row.join(","))),
        (Format::Json, _) => output::json(&report),
        (Format::Svg, Some(whole)) => output::line(picture::heatmap(whole)),
        _ => print_grid(&report, whole.as_ref()),
    }
}

/// Only a whole heatmap has colours.
fn print_grid(report: &Report, whole: Option<&Heatmap>) -> anyhow::Result<()> {
    let n = report.problem.n;
    let is_coloured = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let width = report.rows.iter().flatten().map(String::len).fold(2, usize::max);
    for (row, counts) in (report.row.unwrap_or(0)..).zip(&report.rows) {
        let cells = (0..).zip(counts).map(|(column, count)| {
            let shade = whole.filter(|_| is_coloured).map(|whole| Shade::of(whole, Square { row, column }));
            let style = shade.map_or(Style::new(), style);
            format!("{style} {count:>width$}{style:#}")
        });
        output::line(format_args!("{:>2} {}", n - row, cells.collect::<String>()))?;
    }
    let file = |column| format!(" {:>width$}", Square { row: 0, column }.name(n).replace(char::is_numeric, ""));
    output::line(format_args!("   {}", (0..n).map(file).collect::<String>()))?;
    output::line(format_args!("total: {}", report.solutions))
}

/// In the cube of 6 x 6 x 6 colours, which more terminals have than true colour.
fn style(shade: Shade) -> Style {
    let level = |channel: u8| if channel < 48 { 0 } else { ((channel - 35) / 40).max(1) };
    let nearest = |[red, green, blue]: [u8; 3]| Ansi256Color(16 + 36 * level(red) + 6 * level(green) + level(blue));
    nearest(shade.text).on(nearest(shade.background))
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    problem: ProblemJson,
    solutions: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u32>,
    rows: Vec<Vec<String>>,
}
