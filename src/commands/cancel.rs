//! `nqueens cancel`

use nqueens_proto::v1::CancelJobRequest;

use crate::client::{JobArgs, display};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nqueens cancel \"$job\"")]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(Args { job: args }: Args) -> anyhow::Result<()> {
    let job =
        args.run(async |client, id| client.call(client.job_service().cancel_job(CancelJobRequest { id })).await)?;
    display::print_change(&job, args.json)
}
