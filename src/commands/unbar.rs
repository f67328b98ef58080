//! `nqueens unbar`

use nqueens_proto::v1::UnbarMachineRequest;

use crate::args::ConnectionArgs;
use crate::{client, output};

const EXAMPLES: &str = "\
What the bar took back stays so. Its workers have exited, so start them again.

Examples:
  nqueens unbar node17";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The machine, or the worker's name, that is barred
    machine: String,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(Args { machine, json, connection }: Args) -> anyhow::Result<()> {
    let request = UnbarMachineRequest { machine: machine.clone() };
    client::run(&connection, async |client| client.call(client.trust_service().unbar_machine(request)).await)?;
    if json {
        output::json(&serde_json::json!({ "machine": machine, "barred": false }))
    } else {
        output::text(format_args!("machine {machine} may work again"))
    }
}
