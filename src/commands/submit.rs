//! `nqueens submit`

use std::time::Duration;

use nqueens_proto::v1::SubmitJobRequest;

use crate::args::{ConnectionArgs, FilterArgs, PlanArgs, ProblemArgs, ShardArgs, values};
use crate::client::{self, watch};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  nqueens submit 20 --wait
  job=$(nqueens submit 26 --priority 1 --recheck 10 --require-rechecks --label 'first try')
  nqueens submit --board puzzle.txt --coordinator head:50051";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    plan: PlanArgs,

    #[command(flatten)]
    shard: ShardArgs,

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

    /// Do not end the job until all its rechecks are done, however long no second worker turns up
    #[arg(long)]
    require_rechecks: bool,

    /// Shown wherever the job is: in lists, the log, the status page and the audit file
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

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
    let what = match args.shard.share(args.problem.n)? {
        Some(share) => share.request()?,
        None => {
            let (problem, options) = (args.problem.filtered(&args.filter)?, args.plan.options());
            SubmitJobRequest {
                scheme: options.scheme.clone().unwrap_or_default(),
                white_rows: problem.white_rows().map(u64::from),
                ..SubmitJobRequest::new(&problem, &options)
            }
        }
    };
    let request = SubmitJobRequest {
        priority: args.priority,
        recheck_percent: args.recheck,
        require_rechecks: args.require_rechecks,
        label: args.label.unwrap_or_default(),
        request_id: args.request_id.unwrap_or_default(),
        ..what
    };
    let remote = args.connection.remote()?;
    let submit = client::submit(&remote, request);
    client::block_on(async {
        if args.wait {
            let submit = async { submit.await.inspect(|job| output::note(format_args!("submitted job {}", job.id))) };
            return watch::start_and_print_result(&remote, submit, args.timeout, args.json).await;
        }
        let job = submit.await?;
        if args.json { output::json(&job) } else { output::line(job.id) }
    })
}
