//! `nqueens cancel`

use nqueens_proto::v1::CancelJobRequest;

use crate::client::{DiscardArgs, display};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nqueens cancel \"$job\"")]
pub(crate) struct Args {
    #[command(flatten)]
    job: DiscardArgs,
}

pub(super) fn run(Args { job }: Args) -> anyhow::Result<()> {
    let args = job.job()?;
    let job =
        args.run(async |client, id| client.call(client.job_service().cancel_job(CancelJobRequest { id })).await)?;
    display::print_change(&job, args.json)
}
