//! `nqueens jobs`

use std::path::PathBuf;

use nqueens_coordinator::StoreReader;
use nqueens_proto::v1::Job;

use crate::args::ConnectionArgs;
use crate::client::{self, display};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  nqueens jobs
  nqueens jobs --json | jq -r '.jobs[].id'
  nqueens jobs --state q23";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Read the store in this folder, in place of asking a coordinator
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let jobs = match &args.state {
        Some(folder) => StoreReader::open(folder)?.jobs(),
        None => client::run(&args.connection, async |client| client.jobs().await)?,
    };
    if args.json {
        return output::json(&serde_json::json!({ "jobs": jobs }));
    }
    let heading = ["JOB", "PROBLEM", "METHOD", "PRIORITY", "STATE", "DONE", "ETA", "SOLUTIONS"].map(String::from);
    output::table([heading].into_iter().chain(jobs.iter().map(row)))
}

fn row(job: &Job) -> [String; 8] {
    [
        job.id.clone(),
        display::problem(job),
        display::word(job.method().as_str_name()),
        job.priority.to_string(),
        display::state(job),
        format!("{:.1}%", job.percent),
        job.eta_seconds.map_or("-".to_owned(), output::seconds),
        if job.solutions.is_empty() { "-".to_owned() } else { job.solutions.clone() },
    ]
}
