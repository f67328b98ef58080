//! `nqueens submit`

use std::time::Duration;

use nqueens_coordinator::RecheckShare;
use nqueens_proto::v1::{Job, SubmitJobRequest};
use nqueens_solver::{Kernel, Scheme};

use crate::args::{ConnectionArgs, FilterArgs, PlanArgs, ProblemArgs, ShardArgs, size_or_range, values};
use crate::client;
use crate::client::watch::{self, Waiter};
use crate::output;
use crate::sequence::{Format, Lines};

const EXAMPLES: &str = "\
Examples:
  nqueens submit 20 --wait
  nqueens submit 1..20 --wait --format bfile
  job=$(nqueens submit 26 --priority 1 --recheck 10 --require-rechecks \\
    --label 'first try')
  nqueens submit --board puzzle.txt --coordinator head:50051";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_args(size_or_range))]
pub(crate) struct Args {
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

    /// The share of units that a second worker recounts. auto is every unit, or 2% if OEIS has the total [default: the coordinator's, which is auto]
    #[arg(long, value_name = "PERCENT|auto", value_parser = values::recheck_share)]
    recheck: Option<RecheckShare>,

    /// Do not end the job until all its rechecks are done, however long no second worker turns up
    #[arg(long)]
    require_rechecks: bool,

    /// Shown wherever the job is: in lists, the log, the status page and the audit file
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    /// Makes a repeat of this command return the same job [default: a random one]
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,

    /// How the counts of a range are printed [default: text]
    #[arg(long, ignore_case = true, requires = "wait", conflicts_with = "json")]
    format: Option<Format>,

    /// Print the job as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let boards = match args.shard.share(&args.problem)? {
        Some(share) => vec![share.request()?],
        None => {
            let request = |problem| SubmitJobRequest::new(problem, &args.plan.options());
            args.problem.sequence(&args.filter, &args.plan.options())?.iter().map(request).collect()
        }
    };
    let (remote, is_range) = (args.connection.remote()?, args.problem.is_range());
    let (waiter, mut lines) = (Waiter::new(&remote, args.timeout), Lines::new(args.format, args.json, is_range));
    client::block_on(async {
        // All at once, so that no worker waits for the next.
        let mut jobs = Vec::new();
        for board in boards {
            let job = waiter.call(client::submit(&remote, request(&args, board))).await?;
            match (args.wait, args.json) {
                (true, _) => output::note(format_args!("submitted job {}", job.id)),
                (false, true) => output::json(&job)?,
                (false, false) => output::line(&job.id)?,
            }
            jobs.push(job);
        }
        jobs.last().and_then(recheck_cost).into_iter().for_each(output::note);
        for job in jobs.into_iter().filter(|_| args.wait) {
            let job = waiter.until_ended(job).await?;
            watch::print_result(&job, lines.is_json(), |count| lines.print(job.n, count))?;
        }
        Ok(())
    })
}

fn request(args: &Args, board: SubmitJobRequest) -> SubmitJobRequest {
    let suffix = if args.problem.is_range() { format!("-{}", board.n()) } else { String::new() };
    SubmitJobRequest {
        priority: args.priority,
        recheck_percent: if let Some(RecheckShare::Percent(percent)) = args.recheck { Some(percent) } else { None },
        recheck_auto: args.recheck == Some(RecheckShare::Auto),
        require_rechecks: args.require_rechecks,
        label: args.label.clone().unwrap_or_default(),
        request_id: args.request_id.clone().map(|id| id + &suffix).unwrap_or_default(),
        ..board
    }
}

/// What the job's rechecks will add to its cost, by the usual rates of its engines.
fn recheck_cost(job: &Job) -> Option<String> {
    let rechecks = job.rechecks.filter(|rechecks| rechecks.percent_wanted > 0.0)?;
    let (percent, crossed) = (rechecks.percent_wanted, rechecks.percent_by_other_engine);
    let other = Scheme::named(&job.scheme).ok().filter(|_| crossed > 0.0).and_then(|scheme| {
        let [fastest, other] = [0, 1].map(|place| scheme.rate(scheme.engines[place], Kernel::Avx2));
        Some((format!(", {crossed}% by the {} engine", scheme.engines[1]), f64::from(other?) / f64::from(fastest?)))
    });
    let (how, slowdown) = other.unwrap_or_default();
    let cost = percent + crossed * (slowdown - 1.0).max(0.0);
    Some(format!("a second worker will recheck {percent}% of the units{how}, which adds about {cost:.0}% to the cost"))
}
