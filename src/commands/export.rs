//! `nqueens export`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use nqueens_coordinator::StoreReader;

use crate::args::ConnectionArgs;
use crate::audit;
use crate::client::{self, Client, job_id};
use crate::exit::bad_input;

const EXAMPLES: &str = "\
A job can be exported in any state: the file then holds the units that are done.

Examples:
  nqueens export \"$job\" > audit.jsonl
  nqueens export --state q23 > audit.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The job's id, or its start. It may be left out for a store that holds one job
    #[arg(value_name = "JOB", required_unless_present = "state")]
    id: Option<String>,

    /// Read the store in this folder, in place of asking a coordinator
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    /// Changes nothing: an audit file is JSON Lines
    #[arg(long, hide = true)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    match &args.state {
        Some(folder) => audit::from_store(folder, &stored_job(folder, args.id)?),
        None => {
            client::run(&args.connection, async |client| from_coordinator(client, &args.id.unwrap_or_default()).await)
        }
    }
}

fn stored_job(folder: &Path, given: Option<String>) -> anyhow::Result<String> {
    let ids: Vec<String> = StoreReader::open(folder)?.jobs().into_iter().map(|job| job.id).collect();
    let folder = folder.display();
    let listing = format!("`nqueens jobs --state {folder}` lists them");
    match (given, &ids[..]) {
        (Some(given), _) => job_id::find(&given, ids.iter().map(String::as_str))?
            .ok_or_else(|| bad_input(anyhow!("there is no job '{given}' among those in {folder}; {listing}"))),
        (None, [only]) => Ok(only.clone()),
        (None, _) => Err(bad_input(anyhow!("name one of the {} jobs in {folder}; {listing}", ids.len()))),
    }
}

async fn from_coordinator(client: &Client, given: &str) -> anyhow::Result<()> {
    let (header, votes) = audit::from_coordinator(client, client.job_id(given).await?).await?;
    audit::print(&header, &votes)
}
