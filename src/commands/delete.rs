//! `nqueens delete`

use nqueens_proto::v1::DeleteJobRequest;

use crate::client::DiscardArgs;
use crate::output;

const EXAMPLES: &str = "\
A running or paused job must be cancelled first.

Examples:
  nqueens export \"$job\" > audit.jsonl && nqueens delete \"$job\"";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    job: DiscardArgs,
}

pub(super) fn run(Args { job }: Args) -> anyhow::Result<()> {
    let args = job.job()?;
    let id = args.run(async |client, id| {
        client.call(client.job_service().delete_job(DeleteJobRequest { id: id.clone() })).await?;
        Ok(id)
    })?;
    if args.json {
        output::json(&serde_json::json!({ "id": id, "deleted": true }))
    } else {
        output::line(format_args!("job {id} is deleted"))
    }
}
