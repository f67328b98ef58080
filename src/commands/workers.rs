//! `nqueens workers`

use nqueens_proto::v1::Worker;

use crate::args::ConnectionArgs;
use crate::client::{self, display};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  nqueens workers
  nqueens workers --json | jq '[.workers[].threads] | add'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let workers = client::run(&args.connection, async |client| client.workers().await)?;
    if args.json {
        return output::json(&serde_json::json!({ "workers": workers }));
    }
    let heading = ["NAME", "STATE", "THREADS", "KERNEL", "VERSION", "UNITS", "UNITS/S", "SHARE", "LAST CONTACT"];
    output::table([heading.map(String::from)].into_iter().chain(workers.iter().map(row)))
}

fn row(worker: &Worker) -> [String; 9] {
    [
        worker.name.clone(),
        display::word(worker.state().as_str_name()),
        worker.threads.to_string(),
        worker.kernel.clone(),
        worker.version.clone(),
        worker.units_done.to_string(),
        format!("{:.2}", worker.units_per_second),
        format!("{:.1}%", worker.share_percent),
        format!("{} ago", output::seconds(worker.last_contact_seconds)),
    ]
}
