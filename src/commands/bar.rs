//! `nqueens bar`

use nqueens_proto::v1::BarMachineRequest;

use crate::args::ConnectionArgs;
use crate::{client, output};

const EXAMPLES: &str = "\
Its workers are refused from now on, and all that they said in unfinished jobs is counted again. An ended job keeps \
its count, with a warning, until `nqueens recheck` repairs it.

Examples:
  nqueens bar node17";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The machine, as `nqueens workers` shows it. A worker's name will do too
    machine: String,

    /// Bar it even if the coordinator has never met it
    #[arg(long)]
    force: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(Args { machine, force, json, connection }: Args) -> anyhow::Result<()> {
    let request = BarMachineRequest { machine: machine.clone(), force };
    let effect =
        client::run(&connection, async |client| client.call(client.trust_service().bar_machine(request)).await)?;
    for job in &effect.jobs_in_doubt {
        output::warn(format_args!(
            "job {job} rests on {machine}; `nqueens recheck {job}` repairs it, unless it was cancelled"
        ));
    }
    if json {
        return output::json(&effect);
    }
    let redone = match effect.units_redone {
        0 => String::new(),
        units => format!("; {} will be counted again", output::plural(units, "unit")),
    };
    output::text(format_args!("machine {machine} is barred{redone}"))
}
