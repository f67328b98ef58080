//! `nqueens jobs`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::ValueEnum;
use nqueens_coordinator::StoreReader;
use nqueens_proto::v1::{Check, Job, JobState};

use crate::args::ConnectionArgs;
use crate::client::{self, display, job_id};
use crate::exit::bad_input;
use crate::output;
use crate::table::{self, Fit};

const EXAMPLES: &str = "\
Examples:
  nqueens jobs
  nqueens jobs --only running,paused
  nqueens jobs --json | jq -r '.jobs[].id'
  nqueens jobs --state q23";

const COLUMNS: [(&str, Fit); 8] = [
    ("JOB", Fit::Whole),
    ("PROBLEM", Fit::Wrap),
    ("METHOD", Fit::Spare),
    ("PRIORITY", Fit::Spare),
    ("STATE", Fit::Whole),
    ("DONE", Fit::Whole),
    ("ETA", Fit::Whole),
    ("SOLUTIONS", Fit::Whole),
];

const MOST_IDS_IN_A_REMARK: usize = 3;

#[derive(Clone, Copy, ValueEnum)]
enum State {
    Running,
    Paused,
    Succeeded,
    Failed,
    Cancelled,
}

impl From<State> for JobState {
    fn from(state: State) -> Self {
        match state {
            State::Running => Self::Running,
            State::Paused => Self::Paused,
            State::Succeeded => Self::Succeeded,
            State::Failed => Self::Failed,
            State::Cancelled => Self::Cancelled,
        }
    }
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// List only the jobs in this state. May repeat
    #[arg(long, value_name = "STATE", value_delimiter = ',', ignore_case = true)]
    only: Vec<State>,

    /// Read the store in this folder, in place of asking a coordinator
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut jobs = match &args.state {
        Some(folder) => from_store(folder)?,
        None => client::run(&args.connection, async |client| client.jobs().await)?,
    };
    let is_narrow = output::terminal_width().is_some_and(table::is_narrow);
    // Before the filter, as the start of an id must also tell it from the jobs that are not listed.
    let digits = if is_narrow { job_id::digits_needed(jobs.iter().map(|job| job.id.as_str())) } else { usize::MAX };
    jobs.retain(|job| args.only.is_empty() || args.only.iter().any(|&state| job.state() == state.into()));
    if args.json {
        return output::json(&serde_json::json!({ "jobs": jobs }));
    }
    let printed = output::list(COLUMNS, jobs.iter().map(|job| row(job, digits)));
    remark(&jobs);
    printed
}

fn from_store(folder: &Path) -> anyhow::Result<Vec<Job>> {
    let name = folder.to_string_lossy();
    if !folder.exists() && State::from_str(&name, true).is_ok() {
        return Err(bad_input(anyhow!("--state names the folder of a store; to filter by state, use --only {name}")));
    }
    Ok(StoreReader::open(folder)?.jobs())
}

fn row(job: &Job, id_digits: usize) -> [String; 8] {
    let label = if job.label.is_empty() { String::new() } else { format!(" ({})", job.label) };
    [
        job.id.chars().take(id_digits).collect(),
        format!("{}{label}", job.problem),
        display::word(job.method().as_str_name()),
        job.priority.to_string(),
        display::state(job),
        format!("{:.1}%", job.percent),
        job.eta_seconds.map_or("-".to_owned(), output::seconds),
        match job.solutions.as_str() {
            "" if job.state() == JobState::Succeeded && display::doubt(job).is_some() => "in doubt".to_owned(),
            count => output::or_dash(count),
        },
    ]
}

/// What the columns have no room for. A doubt gets a line of its own, and jobs with the same news share one.
fn remark(jobs: &[Job]) {
    let (mut waiting, mut warned) = (BTreeMap::<String, Vec<&str>>::new(), Vec::new());
    for job in jobs {
        if let Some(reason) = display::waiting(job) {
            waiting.entry(reason).or_default().push(&job.id);
        }
        if let Some(doubt) = display::doubt(job) {
            output::warn(doubt);
        } else if job.check() == Check::DiffersFromClaim {
            output::warn(format_args!("the count of job {} {}", job.id, display::check(job.check())));
        } else if !job.warnings.is_empty() {
            warned.push(job.id.as_str());
        }
    }
    if !warned.is_empty() {
        output::warn(format_args!("`nqueens status` has warnings for {}", name_some(&warned)));
    }
    for (reason, ids) in waiting {
        output::note(format_args!("{reason}: {}", name_some(&ids)));
    }
}

/// The newest few.
fn name_some(ids: &[&str]) -> String {
    let (older, newest) = ids.split_at(ids.len().saturating_sub(MOST_IDS_IN_A_REMARK));
    let more = if older.is_empty() { String::new() } else { format!(" and {} more", older.len()) };
    format!("job{} {}{more}", if ids.len() == 1 { "" } else { "s" }, newest.join(", "))
}
