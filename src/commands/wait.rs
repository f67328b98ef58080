//! `nqueens wait`

use std::time::Duration;

use nqueens_proto::v1::GetJobRequest;

use crate::args::values;
use crate::client::{self, JobArgs, watch};

const EXAMPLES: &str = "\
The coordinator must answer at first. After that, the wait rides out any outage.

Examples:
  nqueens wait \"$job\"
  nqueens wait \"$job\" --timeout 10m --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Give up after this long. The job carries on
    #[arg(long, env = "NQUEENS_TIMEOUT", value_name = "DURATION", value_parser = values::duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(Args { timeout, job: args }: Args) -> anyhow::Result<()> {
    let remote = args.connection.remote()?;
    let job =
        args.call(&remote, async |client, id| client.call(client.job_service().get_job(GetJobRequest { id })).await);
    client::block_on(watch::start_and_print_result(&remote, job, timeout, args.json))
}
