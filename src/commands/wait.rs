//! `nqueens wait`

use std::time::Duration;

use anyhow::anyhow;
use nqueens_proto::v1::GetJobRequest;

use crate::args::values;
use crate::client::{self, JobArgs, Service, watch};

const EXAMPLES: &str = "\
The coordinator must answer at first. After that, the wait rides out any outage.

Examples:
  nqueens wait \"$job\"
  nqueens wait \"$job\" --timeout 10m --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Give up after this long. The job carries on
    #[arg(long, env = "NQUEENS_TIMEOUT", value_name = "DURATION", value_parser = values::duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    job: JobArgs,
}

pub fn run(Args { timeout, job: JobArgs { id, json, connection } }: Args) -> anyhow::Result<()> {
    let remote = connection.remote()?;
    client::block_on(async {
        let first_contact = async {
            let mut service = Service::new(remote.connect().await?);
            client::reply(service.get_job(GetJobRequest { id })).await.map_err(|status| client::error(&remote, &status))
        };
        let job = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), first_contact)
            .await
            .map_err(|_| anyhow!("timed out: the coordinator at {remote} did not answer"))??;
        watch::print_result(&remote, job, timeout, json).await
    })
}
