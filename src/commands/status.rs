//! `nqueens status`

use nqueens_proto::v1::{GetJobRequest, Job, MachineWork, Rechecks};

use crate::client::{JobArgs, display};
use crate::output::{self, or_dash, seconds};
use crate::table::Fit;

const EXAMPLES: &str = "\
Examples:
  nqueens status \"$job\"
  nqueens status \"$job\" --json | jq .percent";

const MACHINE_COLUMNS: [(&str, Fit); 8] = [
    ("MACHINE", Fit::Wrap),
    ("UNITS", Fit::Whole),
    ("SHARE", Fit::Whole),
    ("UNITS/S", Fit::Whole),
    ("RECHECKS", Fit::Spare),
    ("CORE TIME", Fit::Spare),
    ("KERNEL", Fit::Spare),
    ("VERSION", Fit::Spare),
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub(super) fn run(Args { job: args }: Args) -> anyhow::Result<()> {
    let job = args.run(async |client, id| client.call(client.job_service().get_job(GetJobRequest { id })).await)?;
    if args.json {
        return output::json(&job);
    }
    output::table(facts(&job))?;
    if !job.machines.is_empty() {
        output::line("")?;
        output::list(MACHINE_COLUMNS, job.machines.iter().map(machine_row))?;
    }
    Ok(())
}

fn facts(job: &Job) -> Vec<[String; 2]> {
    let mut facts = Vec::new();
    let mut add = |name: &str, value: String| {
        if !value.is_empty() {
            facts.push([name.to_owned(), value]);
        }
    };
    add("job", job.id.clone());
    add("label", job.label.clone());
    add("state", display::state(job));
    add("error", job.error.clone());
    add("problem", job.problem.clone());
    add("queens", job.queens.join(" "));
    add("blocked", job.blocked.join(" "));
    add("method", format!("{} (scheme {})", display::word(job.method().as_str_name()), job.scheme));
    add("priority", job.priority.to_string());
    add("progress", format!("{:.1}%, {}", job.percent, display::progress(job)));
    add("rate", format!("{:.1} units/s", job.units_per_second));
    if job.solutions.is_empty() {
        let doubt = if display::doubt(job).is_some() { "IN DOUBT, and " } else { "" };
        add("partial sum", format!("{} ({doubt}not the answer)", job.partial_solutions));
    } else {
        add("solutions", format!("{} ({})", job.solutions, display::check(job.check())));
    }
    add("barred", job.barred_machines.join(", "));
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
        add("required", if rechecks.required { "the job waits for all its rechecks" } else { "" }.to_owned());
        add("confirmed", kinds_of_recheck(rechecks).unwrap_or_default());
    }
    if let Some(times) = &job.times {
        add("wall time", seconds(times.wall_seconds));
        add("waited", format!("{} for its first worker", seconds(times.wait_seconds)));
        if times.reopened_seconds > 0.0 {
            add("reopened", format!("{} for later rechecks", seconds(times.reopened_seconds)));
        }
        if job.threads > 0 {
            let [workers, threads] = [(job.workers, "worker"), (job.threads, "thread")]
                .map(|(count, noun)| output::plural(count.into(), noun));
            add("counted by", format!("{workers}, {threads}"));
        }
        let [core, duplicate, recheck] =
            [times.core_seconds, times.duplicate_seconds, times.recheck_seconds].map(seconds);
        add("core time", format!("{core}, of which {duplicate} duplicated and {recheck} on rechecks"));
        if times.imported_seconds > 0.0 {
            add("imported", format!("{} of that core time", seconds(times.imported_seconds)));
        }
        if times.recheck_seconds > 0.0 {
            let percent = 100.0 * times.recheck_seconds / times.core_seconds;
            add("overhead", format!("rechecks took {percent:.1}% of the core time"));
        }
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

/// `None` if there were none.
fn kinds_of_recheck(rechecks: &Rechecks) -> Option<String> {
    let (weaker, unknown) = (rechecks.units_confirmed_on_same_machine, rechecks.units_confirmed_on_unknown_machine);
    let (other_machine, same_machine) =
        (rechecks.units_confirmed.saturating_sub(weaker), weaker.saturating_sub(unknown));
    (rechecks.units_confirmed > 0).then(|| {
        let weaker = if same_machine > 0 { " (the weaker check)" } else { "" };
        let unknown = if unknown > 0 { format!(", {unknown} on an unknown machine") } else { String::new() };
        format!(
            "{other_machine} by another machine, {same_machine} on the same machine{weaker}{unknown}; \
             {} with a second engine",
            rechecks.units_cross_checked
        )
    })
}

fn machine_row(work: &MachineWork) -> [String; 8] {
    [
        work.machine.clone(),
        work.units.to_string(),
        format!("{:.1}%", work.share_percent),
        if work.units_per_second > 0.0 { format!("{:.2}", work.units_per_second) } else { "-".to_owned() },
        work.rechecks.to_string(),
        seconds(work.core_seconds),
        or_dash(&work.kernels.join(",")),
        or_dash(&work.versions.join(",")),
    ]
}
