//! `nqueens completions`

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::Command;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  source <(nqueens completions bash)
  nqueens completions zsh > \"${fpath[1]}/_nqueens\"
  nqueens completions fish > ~/.config/fish/completions/nqueens.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "nqueens", &mut script);
    io::stdout().write_all(&script).map_err(output::write_error)
}
