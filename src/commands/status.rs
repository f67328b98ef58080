//! `nqueens status`

use nqueens_proto::v1::{GetJobRequest, Job, JobState};

use crate::client::{JobArgs, display};
use crate::output::{self, seconds};

const EXAMPLES: &str = "\
Examples:
  nqueens status \"$job\"
  nqueens status \"$job\" --json | jq .percent";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(Args { job: args }: Args) -> anyhow::Result<()> {
    let job = args.run(async |client, id| client.call(client.job_service().get_job(GetJobRequest { id })).await)?;
    if args.json { output::json(&job) } else { output::table(facts(&job)) }
}

fn facts(job: &Job) -> Vec<[String; 2]> {
    let mut facts = Vec::new();
    let mut add = |name: &str, value: String| {
        if !value.is_empty() {
            facts.push([name.to_owned(), value]);
        }
    };
    add("job", job.id.clone());
    add("state", display::state(job));
    add("error", job.error.clone());
    add("problem", display::problem(job));
    add("queens", job.queens.join(" "));
    add("blocked", job.blocked.join(" "));
    add("method", format!("{} (scheme {})", display::word(job.method().as_str_name()), job.scheme));
    add("priority", job.priority.to_string());
    add("progress", format!("{:.1}%, {}", job.percent, display::progress(job)));
    add("rate", format!("{:.1} units/s", job.units_per_second));
    if job.state() == JobState::Succeeded {
        add("solutions", format!("{} ({})", job.solutions, display::check(job.check())));
    } else {
        add("partial sum", format!("{} (not the answer)", job.partial_solutions));
    }
    if let Some(counts) = &job.symmetry {
        let (total, half, quarter) = (&counts.total, &counts.half_turn, &counts.quarter_turn);
        add("symmetry", format!("{total} in all, {half} with a half turn, {quarter} with a quarter turn"));
    }
    if let Some(estimate) = &job.estimate {
        add("estimate", format!("{} (95% interval {} to {})", estimate.solutions, estimate.low, estimate.high));
    }
    if let Some(rechecks) = &job.rechecks {
        let (confirmed, unconfirmed) = (rechecks.units_confirmed, rechecks.units_unconfirmed);
        let (wanted, disagreements) = (rechecks.percent_wanted, rechecks.disagreements);
        add(
            "rechecks",
            format!(
                "{wanted}% wanted: {confirmed} confirmed, {unconfirmed} unconfirmed, {disagreements} disagreements"
            ),
        );
    }
    if let Some(times) = &job.times {
        add("wall time", seconds(times.wall_seconds));
        let [core, duplicate, recheck] =
            [times.core_seconds, times.duplicate_seconds, times.recheck_seconds].map(seconds);
        add("core time", format!("{core}, of which {duplicate} duplicated and {recheck} on rechecks"));
        if job.state().has_ended() {
            add("idle time", seconds(times.idle_seconds));
        }
    }
    add("submitted", job.submitted_at.clone());
    add("finished", job.finished_at.clone());
    for warning in &job.warnings {
        add("warning", warning.clone());
    }
    facts
}
