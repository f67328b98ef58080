//! `nqueens submit`

use std::time::Duration;

use nqueens_proto::Remote;
use nqueens_proto::v1::{Job, SubmitJobRequest};

use crate::args::{ConnectionArgs, PlanArgs, ProblemArgs, values};
use crate::client::{self, Service, watch};
use crate::exit::OrBadInput;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  nqueens submit 20 --wait
  job=$(nqueens submit 26 --priority 1 --recheck 10)
  nqueens submit --board puzzle.txt --coordinator head:50051";

/// The pauses before each new attempt, when a request or its reply is lost.
const RETRIES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(2)];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    /// Count only solutions that differ under rotation and reflection. For the empty board
    #[arg(long, help_heading = "Board")]
    distinct: bool,

    #[command(flatten)]
    plan: PlanArgs,

    /// Show progress until the job ends, and print its count in place of its id
    #[arg(long)]
    wait: bool,

    /// Give up waiting after this long. The job carries on
    #[arg(long, value_name = "DURATION", value_parser = values::duration, requires = "wait")]
    timeout: Option<Duration>,

    /// Workers go to the jobs of the highest priority, which share them equally
    #[arg(long, value_name = "P", default_value_t = 0, allow_negative_numbers = true)]
    priority: i32,

    /// The share of units that a second worker recounts [default: the coordinator's]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    recheck: Option<f64>,

    /// Makes a repeat of this command return the same job [default: a random one]
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,

    /// Print the job as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut problem = args.problem.problem()?;
    if args.distinct {
        problem = problem.with_distinct().or_bad_input()?;
    }
    let request = SubmitJobRequest {
        priority: args.priority,
        recheck_percent: args.recheck,
        request_id: (args.request_id.filter(|id| !id.is_empty()))
            .unwrap_or_else(|| format!("{:032x}", rand::random::<u128>())),
        ..SubmitJobRequest::new(&problem, &args.plan.options())
    };
    let remote = args.connection.remote()?;
    client::block_on(async {
        let job = submit(&remote, request).await?;
        if args.wait {
            output::note(format_args!("submitted job {}", job.id));
            watch::print_result(&remote, job, args.timeout, args.json).await
        } else if args.json {
            output::json(&job)
        } else {
            output::line(job.id)
        }
    })
}

/// The request's id makes it safe to send again: however many copies arrive, there is one job.
async fn submit(remote: &Remote, request: SubmitJobRequest) -> anyhow::Result<Job> {
    let mut service = Service::new(remote.connect().await?);
    let mut retries = RETRIES.into_iter();
    loop {
        let status = match client::reply(service.submit_job(request.clone())).await {
            Ok(job) => return Ok(job),
            Err(status) => status,
        };
        let error = client::error(remote, &status);
        match retries.next() {
            _ if !nqueens_proto::is_transient(&status) => return Err(error),
            Some(pause) => tokio::time::sleep(pause).await,
            None => anyhow::bail!("{error}; the job may exist, so retry with --request-id {}", request.request_id),
        }
    }
}
