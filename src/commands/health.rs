//! `nqueens health`

use anyhow::ensure;
use nqueens_proto::Remote;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::args::ConnectionArgs;
use crate::exit::OrBadInput;
use crate::{client, output};

const EXAMPLES: &str = "\
Exits with 0 if the coordinator is serving, and otherwise with 1. It needs no token.

Examples:
  nqueens health --coordinator head:50051
  nqueens health --probe 127.0.0.1:50052";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Ask the coordinator's --probe-listen port at this address, and use no connection setting
    #[arg(long, value_name = "ADDR")]
    probe: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let remote = match &args.probe {
        Some(address) => Remote::new(address, None, None).or_bad_input()?,
        None => args.connection.remote()?,
    };
    let status = client::block_on(async {
        let mut health = HealthClient::new(client::connect(&remote).await?);
        let reply = client::reply(health.check(HealthCheckRequest::default())).await;
        Ok(reply.map_err(|status| client::error(&remote, &status))?.status())
    })?;
    let name = status.as_str_name();
    let printed = if args.json { output::json(&serde_json::json!({ "status": name })) } else { output::line(name) };
    ensure!(status == ServingStatus::Serving, "the coordinator at {remote} is not serving");
    printed
}
