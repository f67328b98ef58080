//! `nqueens pause`

use nqueens_proto::v1::PauseJobRequest;

use crate::client::{JobArgs, display};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nqueens pause \"$job\"")]
pub(crate) struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(Args { job: args }: Args) -> anyhow::Result<()> {
    let job = args.run(async |client, id| client.call(client.job_service().pause_job(PauseJobRequest { id })).await)?;
    display::print_change(&job, args.json)
}
