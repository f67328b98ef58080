//! `nqueens recheck`

use std::time::Duration;

use nqueens_proto::v1::RecheckJobRequest;

use crate::args::values;
use crate::client::{JobArgs, display, watch};

const EXAMPLES: &str = "\
It also redoes the units that rest on a barred machine. The job runs again until all that is done. If no worker \
that can recheck turns up, it ends with a warning, unless it was submitted with --require-rechecks.

Examples:
  nqueens recheck \"$job\" --wait
  nqueens recheck \"$job\" --percent 10";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The share of all the job's units that should end up confirmed
    #[arg(long, value_name = "P", default_value = "100", value_parser = values::percent)]
    #[arg(allow_negative_numbers = true)]
    percent: f64,

    /// Show progress until the job ends again, and print its count
    #[arg(long)]
    wait: bool,

    /// Give up waiting after this long. The job carries on
    #[arg(long, value_name = "DURATION", value_parser = values::duration, requires = "wait")]
    timeout: Option<Duration>,

    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let remote = args.job.connection.remote()?;
    let recheck = args.job.call(&remote, async |client, id| {
        client.call(client.trust_service().recheck_job(RecheckJobRequest { id, percent: Some(args.percent) })).await
    });
    crate::client::block_on(async {
        if args.wait {
            watch::start_and_print_result(&remote, recheck, args.timeout, args.job.json).await
        } else {
            display::print_change(&recheck.await?, args.job.json)
        }
    })
}
