//! `nqueens man`

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;
use clap_mangen::Man;

use super::Command;
use crate::exit::OrBadInput;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  nqueens man count | man -l -
  nqueens man --dir ~/.local/share/man/man1";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The command whose page to print [default: the page that lists them all]
    command: Option<String>,

    /// Write every page into this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    dir: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let program = Command::command().disable_help_subcommand(true);
    if let Some(dir) = args.dir {
        return fs::create_dir_all(&dir)
            .and_then(|()| clap_mangen::generate_to(program, &dir))
            .with_context(|| format!("cannot write the pages in {}", dir.display()));
    }
    let page = Man::new(select(program, args.command.as_deref())?);
    let mut stdout = io::stdout().lock();
    page.render(&mut stdout).and_then(|()| stdout.flush()).map_err(output::write_error)
}

fn select(mut program: clap::Command, name: Option<&str>) -> anyhow::Result<clap::Command> {
    let Some(name) = name else { return Ok(program) };
    // Building gives each command its full name, such as `nqueens-count`.
    program.build();
    let found = program.find_subcommand(name).cloned();
    found.with_context(|| format!("there is no command '{name}': `nqueens --help` lists them")).or_bad_input()
}
