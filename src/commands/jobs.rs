//! `nqueens jobs`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::ValueEnum;
use nqueens_coordinator::StoreReader;
use nqueens_proto::v1::{Check, Job, JobState};

use crate::args::ConnectionArgs;
use crate::client::{self, display, job_id};
use crate::exit::bad_input;
use crate::table::{self, Fit};
use crate::{output, text};

const EXAMPLES: &str = "\
Examples:
  nqueens jobs
  nqueens jobs --only running,paused
  nqueens jobs --json | jq -r '.jobs[].id'
  nqueens jobs --format csv > jobs.csv
  nqueens jobs --state q23";

const COLUMNS: [(&str, Fit); 10] = [
    ("JOB", Fit::Whole),
    ("PROBLEM", Fit::Wrap),
    ("METHOD", Fit::Spare),
    ("PRIORITY", Fit::Spare),
    ("WALL TIME", Fit::Spare),
    ("CORE TIME", Fit::Spare),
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

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A table
    Text,
    /// With a header, and times in seconds
    Csv,
    /// One object, with a list of the API's jobs
    Json,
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

    /// How the jobs are printed
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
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
    let printed = match if args.json { Format::Json } else { args.format } {
        Format::Json => return output::json(&serde_json::json!({ "jobs": jobs })),
        Format::Csv => print_csv(&jobs),
        Format::Text => output::list(COLUMNS, jobs.iter().map(|job| row(job, digits))),
    };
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

fn row(job: &Job, id_digits: usize) -> [String; 10] {
    let label = if job.label.is_empty() { String::new() } else { format!(" ({})", job.label) };
    [
        job.id.chars().take(id_digits).collect(),
        format!("{}{label}", job.problem),
        display::word(job.method().as_str_name()),
        job.priority.to_string(),
        output::seconds(job.times.unwrap_or_default().wall_seconds),
        output::seconds(job.times.unwrap_or_default().core_seconds),
        display::state(job),
        format!("{:.1}%", job.percent),
        job.eta_seconds.map_or("-".to_owned(), output::seconds),
        match job.solutions.as_str() {
            "" if job.state() == JobState::Succeeded && display::doubt(job).is_some() => "in doubt".to_owned(),
            count => output::or_dash(count),
        },
    ]
}

fn print_csv(jobs: &[Job]) -> anyhow::Result<()> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(csv_fields(&Job::default()).map(|(name, _)| name))?;
    jobs.iter().try_for_each(|job| csv.write_record(csv_fields(job).map(|(_, value)| value)))?;
    io::stdout().write_all(&csv.into_inner()?).map_err(output::write_error)
}

fn csv_fields(job: &Job) -> [(&'static str, String); 16] {
    let (times, label) = (job.times.unwrap_or_default(), text::printable(&job.label));
    // A spreadsheet would run it as a formula.
    let quote = if label.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    [
        ("id", job.id.clone()),
        ("n", job.n.to_string()),
        ("problem", job.problem.clone()),
        ("label", format!("{quote}{label}")),
        ("scheme", job.scheme.clone()),
        ("priority", job.priority.to_string()),
        ("state", display::state(job)),
        ("percent", format!("{:.1}", job.percent)),
        ("submitted_at", job.submitted_at.clone()),
        ("finished_at", job.finished_at.clone()),
        ("wait_seconds", format!("{:.3}", times.wait_seconds)),
        ("wall_seconds", format!("{:.3}", times.wall_seconds)),
        ("core_seconds", format!("{:.3}", times.core_seconds)),
        ("workers", job.workers.to_string()),
        ("threads", job.threads.to_string()),
        ("solutions", job.solutions.clone()),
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
