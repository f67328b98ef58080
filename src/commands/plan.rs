//! `nqueens plan`

use nqueens_audit::PlanFile;

use crate::args::{EngineArgs, FilterArgs, PlanArgs, ProblemArgs};
use crate::output;

const EXAMPLES: &str = "\
Every site counts from the same plan file, so that their units fit together, whatever release each one runs.

Examples:
  nqueens plan 28 > q28.plan
  nqueens count --plan q28.plan --shard 3/8 --state shard-3 > shard-3.jsonl
  nqueens submit --plan q28.plan --shard 4/8";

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

    /// Changes nothing: a plan file is JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let plan = args.engine.plan(&args.problem.filtered(&args.filter)?, args.plan.options())?;
    output::note(format_args!(
        "{}: {} of {}",
        plan.problem(),
        output::plural(plan.units(), "unit"),
        plan.spec().scheme()
    ));
    output::line(PlanFile::new(plan).to_json())
}
