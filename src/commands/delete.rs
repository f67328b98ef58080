//! `nqueens delete`

use nqueens_proto::v1::DeleteJobRequest;

use crate::client::{self, JobArgs};
use crate::output;

const EXAMPLES: &str = "\
A running or paused job must be cancelled first.

Examples:
  nqueens export \"$job\" > audit.jsonl && nqueens delete \"$job\"";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(Args { job: JobArgs { id, json, connection } }: Args) -> anyhow::Result<()> {
    client::call_once(&connection, async |service| service.delete_job(DeleteJobRequest { id: id.clone() }).await)?;
    if json {
        output::json(&serde_json::json!({ "id": id, "deleted": true }))
    } else {
        output::line(format_args!("job {id} is deleted"))
    }
}
