//! `nqueens resume`

use nqueens_proto::v1::ResumeJobRequest;

use crate::client::{self, JobArgs, display};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nqueens resume \"$job\"")]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(Args { job: JobArgs { id, json, connection } }: Args) -> anyhow::Result<()> {
    let job = client::call_once(&connection, async |service| service.resume_job(ResumeJobRequest { id }).await)?;
    display::print_change(&job, json)
}
