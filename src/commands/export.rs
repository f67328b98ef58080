//! `nqueens export`

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use nqueens_coordinator::StoreReader;
use nqueens_proto::v1::ExportJobRequest;

use crate::args::ConnectionArgs;
use crate::audit::Writer;
use crate::client::{self, Service};
use crate::exit::bad_input;

const EXAMPLES: &str = "\
A job can be exported in any state: the file then holds the units that are done.

Examples:
  nqueens export \"$job\" > audit.jsonl
  nqueens export --state q23 > audit.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The job's id. It may be left out for a store that holds one job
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

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut writer = Writer::new(BufWriter::with_capacity(64 * 1024, io::stdout().lock()));
    match &args.state {
        Some(folder) => from_store(folder, args.id, &mut writer)?,
        None => from_coordinator(&args.connection, args.id.unwrap_or_default(), &mut writer)?,
    }
    writer.finish()
}

fn from_store(folder: &Path, id: Option<String>, writer: &mut Writer<impl io::Write>) -> anyhow::Result<()> {
    let store = StoreReader::open(folder)?;
    let ids: Vec<String> = store.jobs().into_iter().map(|job| job.id).collect();
    let folder = folder.display();
    let listing = format!("`nqueens jobs --state {folder}` lists them");
    let id = match (id, &ids[..]) {
        (Some(id), _) if ids.contains(&id) => id,
        (None, [only]) => only.clone(),
        (Some(id), _) => return Err(bad_input(anyhow!("there is no job '{id}' among those in {folder}; {listing}"))),
        (None, _) => return Err(bad_input(anyhow!("name one of the {} jobs in {folder}; {listing}", ids.len()))),
    };
    store.export(&id)?.try_for_each(|message| writer.write(message?))
}

fn from_coordinator(
    connection: &ConnectionArgs,
    id: String,
    writer: &mut Writer<impl io::Write>,
) -> anyhow::Result<()> {
    let remote = connection.remote()?;
    let error = |status| client::error(&remote, &status);
    client::block_on(async {
        let mut service = Service::new(remote.connect().await?);
        let mut messages = client::reply(service.export_job(ExportJobRequest { id })).await.map_err(error)?;
        while let Some(message) =
            client::next(&mut messages).await.map_err(error).context("the audit file is incomplete")?
        {
            writer.write(message)?;
        }
        Ok(())
    })
}
