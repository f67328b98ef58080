//! `nqueens resume`

use nqueens_proto::v1::ResumeJobRequest;

use crate::client::{JobArgs, display};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nqueens resume \"$job\"")]
pub(crate) struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(Args { job: args }: Args) -> anyhow::Result<()> {
    let job =
        args.run(async |client, id| client.call(client.job_service().resume_job(ResumeJobRequest { id })).await)?;
    display::print_change(&job, args.json)
}
