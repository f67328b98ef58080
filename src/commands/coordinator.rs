//! `nqueens coordinator`

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use nqueens_client::credentials::{read_identity, read_pem, read_token, reload};
use nqueens_coordinator::{Config, RecheckShare, ServerTls};
use tokio::net::{TcpListener, TcpSocket};

use crate::args::values;
use crate::exit::bad_input;
use crate::logging::LogArgs;
use crate::signals;

const EXAMPLES: &str = "\
Examples:
  nqueens coordinator
  nqueens coordinator --state /var/lib/nqueens --http-listen 127.0.0.1:8080
  nqueens coordinator --listen 0.0.0.0:50051 \\
    --client-token-file client.token --worker-token-file worker.token \\
    --tls-cert server.pem --tls-key server.key";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to serve gRPC, to clients and workers
    #[arg(long, env = "NQUEENS_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,

    /// Where to serve the status page at / and Prometheus metrics at /metrics [default: nowhere]
    #[arg(long, env = "NQUEENS_HTTP_LISTEN", value_name = "ADDR")]
    http_listen: Option<String>,

    /// Where to serve gRPC health checks alone, without TLS, for an orchestrator's probes [default: nowhere]
    #[arg(long, env = "NQUEENS_PROBE_LISTEN", value_name = "ADDR")]
    probe_listen: Option<String>,

    /// The folder that stores jobs and their subtotals
    #[arg(long, env = "NQUEENS_STATE", value_name = "DIR", default_value = "nqueens-state")]
    state: PathBuf,

    /// How long a silent worker keeps its units
    #[arg(long, env = "NQUEENS_LEASE_TIMEOUT", value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = values::duration)]
    lease_timeout: Duration,

    /// How often each running job logs its progress
    #[arg(long, env = "NQUEENS_PROGRESS_INTERVAL", value_name = "DURATION", default_value = "5s")]
    #[arg(value_parser = values::duration)]
    progress_interval: Duration,

    /// The share of units that a second worker recounts, for jobs that do not set it. auto is every unit, or 2% if OEIS has the total
    #[arg(long, env = "NQUEENS_RECHECK", value_name = "PERCENT|auto", default_value = "auto")]
    #[arg(value_parser = values::recheck_share)]
    recheck: RecheckShare,

    #[command(flatten)]
    pub log: LogArgs,

    /// A file that holds the token that clients must present
    #[arg(long, env = "NQUEENS_CLIENT_TOKEN_FILE", value_name = "FILE", help_heading = "Security")]
    client_token_file: Option<PathBuf>,

    /// A file that holds the token that workers must present
    #[arg(long, env = "NQUEENS_WORKER_TOKEN_FILE", value_name = "FILE", help_heading = "Security")]
    worker_token_file: Option<PathBuf>,

    /// Listen beyond loopback without tokens. Anyone who can connect can then cancel jobs and report subtotals
    #[arg(long, env = "NQUEENS_ALLOW_UNAUTHENTICATED", help_heading = "Security")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    allow_unauthenticated: bool,

    /// Refuse callers from outside the subnets of this host's own interfaces
    #[arg(long, env = "NQUEENS_SUBNET_ONLY", help_heading = "Security")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    subnet_only: bool,

    /// Use TLS, with the certificate chain in this PEM file. The files are read again when they change
    #[arg(long, env = "NQUEENS_TLS_CERT", value_name = "FILE", requires = "tls_key", help_heading = "Security")]
    tls_cert: Option<PathBuf>,

    /// The private key of --tls-cert, in PEM
    #[arg(long, env = "NQUEENS_TLS_KEY", value_name = "FILE", requires = "tls_cert", help_heading = "Security")]
    tls_key: Option<PathBuf>,

    /// Demand client certificates, signed by an authority in this PEM file
    #[arg(long, env = "NQUEENS_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert", help_heading = "Security")]
    tls_client_ca: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let config = args.config()?;
    crate::threads::check_room(nqueens_lib::default_threads().get())?;
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        let shutdown = signals::shutdown()?;
        let grpc = listen("--listen", &args.listen).await?;
        let listen_if_asked = async |flag, address: &Option<String>| match address {
            Some(address) => listen(flag, address).await.map(Some),
            None => Ok(None),
        };
        let http = listen_if_asked("--http-listen", &args.http_listen).await?;
        let probes = listen_if_asked("--probe-listen", &args.probe_listen).await?;
        nqueens_coordinator::run_with_probes(config, grpc, http, probes, shutdown)
            .await
            .map_err(|error| if error.is_bad_input() { bad_input(error) } else { error.into() })
    });
    // All that was acknowledged is on disk, so a blocking task that is still busy is not worth waiting for.
    runtime.shutdown_background();
    result
}

impl Args {
    fn config(&self) -> anyhow::Result<Config> {
        let mut config = Config::new(&self.state);
        config.lease_timeout = self.lease_timeout;
        config.progress_interval = self.progress_interval;
        config.recheck = self.recheck;
        config.client_token = self.client_token_file.as_deref().map(read_token).transpose()?;
        config.worker_token = self.worker_token_file.as_deref().map(read_token).transpose()?;
        config.allow_unauthenticated = self.allow_unauthenticated;
        config.subnet_only = self.subnet_only;
        let paths = [&self.tls_cert, &self.tls_key, &self.tls_client_ca];
        let [certificate, key, client_ca] = paths.map(Option::clone);
        let read_tls = move || {
            let client_ca = client_ca.as_deref().map(read_pem).transpose()?;
            let identity = read_identity(certificate.as_deref(), key.as_deref())?;
            anyhow::Ok(identity.map(|identity| ServerTls { identity, client_ca }))
        };
        config.tls = read_tls()?;
        config.reload_tls = reload(paths, read_tls);
        Ok(config)
    }
}

async fn listen(flag: &str, address: &str) -> anyhow::Result<TcpListener> {
    let invalid = |cause: &dyn std::fmt::Display| {
        bad_input(anyhow!("invalid address '{address}' for {flag}: {cause}; write HOST:PORT, such as 127.0.0.1:50051"))
    };
    let found = tokio::net::lookup_host(address).await.map_err(|error| invalid(&error))?;
    // IPv4 first, so that `localhost` is where clients look by default.
    let mut found = found.min_by_key(|found| found.is_ipv6()).ok_or_else(|| invalid(&"the name has no address"))?;
    // `[::]` means every address, on a kernel without IPv6 too.
    if found.ip() == Ipv6Addr::UNSPECIFIED && TcpSocket::new_v6().is_err() {
        found.set_ip(Ipv4Addr::UNSPECIFIED.into());
    }
    TcpListener::bind(found).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("cannot listen on {address}: the port is already in use; free it, or pass another to {flag}")
        }
        _ => anyhow!("cannot listen on {address}: {error}"),
    })
}
