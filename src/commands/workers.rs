//! `nqueens workers`

use nqueens_proto::v1::Worker;

use crate::args::ConnectionArgs;
use crate::client::{self, display};
use crate::output;
use crate::table::Fit;

const EXAMPLES: &str = "\
Examples:
  nqueens workers
  nqueens workers --json | jq '[.workers[].threads] | add'";

const COLUMNS: [(&str, Fit); 11] = [
    ("NAME", Fit::Wrap),
    ("STATE", Fit::Whole),
    ("THREADS", Fit::Whole),
    ("KERNEL", Fit::Spare),
    ("VERSION", Fit::Spare),
    ("UNITS", Fit::Spare),
    ("UNITS/S", Fit::Whole),
    ("SHARE", Fit::Spare),
    ("LAST CONTACT", Fit::Spare),
    ("MACHINE", Fit::Wrap),
    ("CPU", Fit::Whole),
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let workers = client::run(&args.connection, async |client| client.workers().await)?;
    if args.json {
        return output::json(&serde_json::json!({ "workers": workers }));
    }
    output::list(COLUMNS, workers.iter().map(row))
}

fn row(worker: &Worker) -> [String; 11] {
    [
        worker.name.clone(),
        display::word(worker.state().as_str_name()),
        worker.threads.to_string(),
        output::or_dash(&worker.kernel),
        output::or_dash(&worker.version),
        worker.units_done.to_string(),
        format!("{:.2}", worker.units_per_second),
        format!("{:.1}%", worker.share_percent),
        format!("{} ago", output::seconds(worker.last_contact_seconds)),
        output::or_dash(&worker.machine),
        worker.cpu_percent.map_or("-".to_owned(), |percent| format!("{percent:.0}%")),
    ]
}
