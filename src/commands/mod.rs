//! The commands, a file for each.

mod approximate;
mod backup;
mod bar;
mod batch;
mod cancel;
mod check;
mod completions;
mod coordinator;
mod count;
mod delete;
mod estimate;
mod export;
mod find;
mod health;
mod heatmap;
mod import;
mod jobs;
mod man;
mod merge;
mod pause;
mod plan;
mod recheck;
mod resume;
mod solutions;
mod status;
mod submit;
#[cfg(test)]
mod tests;
mod unbar;
mod verify;
mod wait;
mod worker;
mod workers;

use clap::{Arg, CommandFactory, FromArgMatches};
use tracing::level_filters::LevelFilter;

use crate::logging::{self, LogFormat};
use crate::signals;

const EXAMPLES: &str = "\
Exit status: 0 done, 1 failed, 2 bad input.

Examples:
  nqueens count 16
  nqueens count 8 --queen b4 --queen d5
  nqueens coordinator &
  nqueens worker &
  nqueens submit 20 --wait";

/// Count the solutions of the n-queens problem, on one machine or on a cluster
#[derive(clap::Parser)]
#[command(name = "nqueens", version = crate::BUILD, after_help = EXAMPLES, max_term_width = 120)]
pub(crate) enum Command {
    /// Count solutions on this machine
    Count(count::Args),
    /// Estimate what a count will cost, by timing a sample of its units
    Estimate(estimate::Args),
    /// Approximate a count by sampling, for boards of up to 1,000 rows
    Approximate(approximate::Args),
    /// Find one solution, for boards of up to 10 million rows
    Find(find::Args),
    /// Check a solution of any size
    Check(check::Args),
    /// List solutions, in lexicographic order or at random
    Solutions(solutions::Args),
    /// Count the solutions through each square
    Heatmap(heatmap::Args),
    /// Run the daemon that stores jobs and hands their units to workers
    Coordinator(coordinator::Args),
    /// Run the daemon that counts units for a coordinator
    Worker(worker::Args),
    /// Start a job on the cluster, and print its id
    Submit(submit::Args),
    /// Show a job
    Status(status::Args),
    /// Wait for a job to end, and print its count
    Wait(wait::Args),
    /// List jobs
    Jobs(jobs::Args),
    /// List workers
    Workers(workers::Args),
    /// Take the workers off a job, and keep its finished units
    Pause(pause::Args),
    /// Carry on with a paused job
    Resume(resume::Args),
    /// End a job for good
    Cancel(cancel::Args),
    /// Remove a job that has ended, and its subtotals
    Delete(delete::Args),
    /// Recount more of a job's units, and redo those that rest on a barred machine
    Recheck(recheck::Args),
    /// Refuse a machine's workers, and take back what they counted
    Bar(bar::Args),
    /// Let a barred machine work again
    Unbar(unbar::Args),
    /// Check that the coordinator is serving
    Health(health::Args),
    /// Print a plan file, from which several sites count their shards
    Plan(plan::Args),
    /// Join partial audit files into one
    Merge(merge::Args),
    /// Add the subtotals of an audit file to a job
    Import(import::Args),
    /// Print a job's audit file: the subtotal of every unit
    Export(export::Args),
    /// Check an audit file, or the published pieces of a record
    Verify(verify::Args),
    /// Copy a store, even while it is in use
    Backup(backup::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print a manual page, or install them all
    Man(man::Args),
}

impl Command {
    /// Parses the command line and the environment, and exits if they are bad or ask for help.
    pub(crate) fn from_command_line() -> Command {
        // An empty variable counts as unset: that is what `${NAME:-}` in a Compose file or a script means.
        let skip_empty_variable = |arg: Arg| match arg.get_env().and_then(std::env::var_os) {
            Some(value) if value.is_empty() => arg.env(None),
            _ => arg,
        };
        let words: Vec<_> = std::env::args_os().collect();
        let command = Command::command().mut_subcommands(|command| batch::take_operands_as_files(command, &words));
        let matches = command.mut_subcommands(|command| command.mut_args(skip_empty_variable)).get_matches();
        Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub(crate) fn run(self) -> anyhow::Result<()> {
        match &self {
            Command::Coordinator(args) => logging::start(args.log.log_format, LevelFilter::INFO),
            Command::Worker(args) => logging::start(args.log.log_format, LevelFilter::INFO),
            Command::Count(args) if args.saves_on_signal() => logging::start(LogFormat::Text, LevelFilter::WARN),
            _ => {
                logging::start(LogFormat::Text, LevelFilter::WARN);
                signals::end_process_as_usual()?;
            }
        }
        match self {
            Command::Count(args) => count::run(args),
            Command::Estimate(args) => estimate::run(args),
            Command::Approximate(args) => approximate::run(args),
            Command::Find(args) => find::run(args),
            Command::Check(args) => check::run(args),
            Command::Solutions(args) => solutions::run(args),
            Command::Heatmap(args) => heatmap::run(args),
            Command::Coordinator(args) => coordinator::run(args),
            Command::Worker(args) => worker::run(args),
            Command::Submit(args) => submit::run(args),
            Command::Status(args) => status::run(args),
            Command::Wait(args) => wait::run(args),
            Command::Jobs(args) => jobs::run(args),
            Command::Workers(args) => workers::run(args),
            Command::Pause(args) => pause::run(args),
            Command::Resume(args) => resume::run(args),
            Command::Cancel(args) => cancel::run(args),
            Command::Delete(args) => delete::run(args),
            Command::Recheck(args) => recheck::run(args),
            Command::Bar(args) => bar::run(args),
            Command::Unbar(args) => unbar::run(args),
            Command::Health(args) => health::run(args),
            Command::Plan(args) => plan::run(args),
            Command::Merge(args) => merge::run(args),
            Command::Import(args) => import::run(args),
            Command::Export(args) => export::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Backup(args) => backup::run(args),
            Command::Completions(args) => completions::run(args),
            Command::Man(args) => man::run(args),
        }
    }
}
