//! `nqueens plan`

use std::path::PathBuf;

use anyhow::anyhow;
use nqueens_audit::PlanFile;

use crate::args::{EngineArgs, FilterArgs, PlanArgs, ProblemArgs, read_plan};
use crate::exit::bad_input;
use crate::output;

const EXAMPLES: &str = "\
Every site counts from the same plan file, so that their units fit together, whatever release each one runs.

Examples:
  nqueens plan 28 > q28.plan
  nqueens count --plan q28.plan --shard 3/8 --state shard-3 > shard-3.jsonl
  nqueens submit --plan q28.plan --shard 4/8
  nqueens plan --describe q28.plan --unit 1234";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    plan: PlanArgs,

    #[command(flatten)]
    engine: EngineArgs,

    /// Print what a unit of this plan file counts, as JSON (- for stdin)
    #[arg(long, value_name = "FILE", requires = "unit")]
    #[arg(conflicts_with_all = ["board", "symbols", "queen", "block", "distinct", "white_rows"])]
    #[arg(conflicts_with_all = ["method", "scheme", "prefix_depth", "units", "engine"])]
    describe: Option<PathBuf>,

    /// The unit to describe, from 0
    #[arg(long, value_name = "U", requires = "describe", allow_negative_numbers = true)]
    unit: Option<u64>,

    /// Changes nothing: a plan file is JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    if let Some((path, unit)) = args.describe.zip(args.unit) {
        let plan = read_plan(&path, args.problem.n())?.plan;
        let beyond = || bad_input(anyhow!("there is no unit {unit}: the plan has units 0 to {}", plan.units() - 1));
        return output::json(&plan.describe(unit).ok_or_else(beyond)?);
    }
    let plan = args.engine.plan(&args.problem.filtered(&args.filter)?, args.plan.options())?;
    output::note(format_args!(
        "{}: {} of {}",
        plan.problem(),
        output::plural(plan.units(), "unit"),
        plan.spec().scheme()
    ));
    output::line(PlanFile::new(plan).to_json())
}
