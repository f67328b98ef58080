//! The `nqueens` command line.

mod args;
mod audit;
mod client;
mod commands;
mod exit;
mod json;
mod listing;
mod local;
mod logging;
mod output;
mod progress;
mod recount;
mod sampling;
mod sequence;
mod signals;
mod table;
mod task;
mod text;
mod threads;

use std::process::ExitCode;

/// The version and the commit.
const BUILD: &str = env!("NQUEENS_BUILD");

fn main() -> ExitCode {
    ExitCode::from(exit::report(commands::Command::from_command_line().run()))
}
