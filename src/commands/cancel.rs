//! `nqueens cancel`

use nqueens_proto::v1::CancelJobRequest;

use crate::client::{self, JobArgs, display};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nqueens cancel \"$job\"")]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(Args { job: JobArgs { id, json, connection } }: Args) -> anyhow::Result<()> {
    let job = client::call_once(&connection, async |service| service.cancel_job(CancelJobRequest { id }).await)?;
    display::print_change(&job, json)
}
