//! `nqueens backup`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::anyhow;
use nqueens_coordinator::StoreReader;

use crate::exit::bad_input;

const EXAMPLES: &str = "\
The copy is consistent and checked. To restore it, pass its folder to --state; unpack a tar archive into one first.

Examples:
  nqueens backup --state nqueens-state \"backup-$(date +%F)\"
  nqueens backup --state nqueens-state - > backup.tar";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The folder of the store to copy
    #[arg(long, env = "NQUEENS_STATE", value_name = "DIR", default_value = "nqueens-state")]
    state: PathBuf,

    /// The folder for the copy, or - to write it to stdout as a tar archive
    to: PathBuf,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    if args.to.as_os_str() != "-" {
        return Ok(StoreReader::backup(&args.state, &args.to)?);
    }
    if io::stdout().is_terminal() {
        return Err(bad_input(anyhow!("a tar archive is not for a terminal; add `> backup.tar`, or name a folder")));
    }
    Ok(StoreReader::backup_to(&args.state, io::stdout().lock())?)
}
