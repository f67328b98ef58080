//! `nqueens worker`

use std::time::Duration;

use nqueens_worker::Config;

use crate::args::{ComputeArgs, ConnectionArgs, values};
use crate::exit::bad_input;
use crate::logging::LogArgs;
use crate::signals;

const EXAMPLES: &str = "\
Examples:
  nqueens worker
  nqueens worker --coordinator head:50051 --token-file worker.token \\
    --tls-ca ca.pem
  nqueens worker --threads 4 --idle-timeout 5m --max-runtime 12h";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    compute: ComputeArgs,

    /// What logs and audit files call this worker [default: the host's name and the process id]
    #[arg(long, env = "NQUEENS_NAME")]
    name: Option<String>,

    /// The machine that is at fault if this worker counts wrongly. Its workers have one voice [default: the host's name]
    #[arg(long, env = "NQUEENS_MACHINE", value_name = "NAME")]
    machine: Option<String>,

    /// Stop after this long without work
    #[arg(long, env = "NQUEENS_IDLE_TIMEOUT", value_name = "DURATION", value_parser = values::duration)]
    idle_timeout: Option<Duration>,

    /// Stop after this long, and hand unfinished units back
    #[arg(long, env = "NQUEENS_MAX_RUNTIME", value_name = "DURATION", value_parser = values::duration)]
    max_runtime: Option<Duration>,

    /// How often to log progress, while there is work
    #[arg(long, env = "NQUEENS_PROGRESS_INTERVAL", value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = values::duration)]
    progress_interval: Duration,

    #[command(flatten)]
    pub log: LogArgs,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut config = Config::new(args.connection.remote()?);
    config.build = crate::BUILD.to_owned();
    config.threads = args.compute.threads();
    config.kernel = args.compute.kernel()?;
    config.idle_timeout = args.idle_timeout;
    config.max_runtime = args.max_runtime;
    config.progress_interval = args.progress_interval;
    if let Some(name) = args.name {
        config.name = name;
    }
    if let Some(machine) = args.machine {
        config.machine = machine;
    }
    crate::threads::check_room(config.threads.get())?;
    crate::client::block_on(async {
        nqueens_worker::run(config, signals::shutdown()?)
            .await
            .map_err(|error| if error.is_bad_input() { bad_input(error) } else { error.into() })
    })
}
