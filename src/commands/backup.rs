//! `nqueens backup`

use std::path::PathBuf;

use nqueens_coordinator::StoreReader;

const EXAMPLES: &str = "\
The copy is consistent and checked. To restore it, pass it to --state.

Examples:
  nqueens backup --state nqueens-state \"backup-$(date +%F)\"";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of the store to copy
    #[arg(long, env = "NQUEENS_STATE", value_name = "DIR", default_value = "nqueens-state")]
    state: PathBuf,

    /// The folder for the copy
    to: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    Ok(StoreReader::backup(&args.state, &args.to)?)
}
