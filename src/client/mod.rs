//! What the client commands share: calls to the coordinator, and what they print.

pub mod display;
pub mod watch;

use std::time::Duration;

use anyhow::anyhow;
use nqueens_proto::v1::job_service_client::JobServiceClient;
use nqueens_proto::{Connection, Remote};
use tonic::{Code, Response, Status};

use crate::args::ConnectionArgs;
use crate::exit::bad_input;

/// How long a call may take. A coordinator that accepts connections and says nothing must not hang a script.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

pub type Service = JobServiceClient<Connection>;

/// The arguments of a command that acts on one job.
#[derive(clap::Args)]
pub struct JobArgs {
    /// The id that submit printed
    #[arg(value_name = "JOB")]
    pub id: String,

    /// Print JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

/// Runs a future on this thread.
pub fn block_on<T>(future: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(future);
    // Otherwise a name lookup that hangs would hold up the exit.
    runtime.shutdown_background();
    result
}

/// Connects, and makes one call.
pub fn call_once<T>(
    connection: &ConnectionArgs,
    call: impl AsyncFnOnce(&mut Service) -> Result<Response<T>, Status>,
) -> anyhow::Result<T> {
    let remote = connection.remote()?;
    block_on(async {
        let mut service = Service::new(remote.connect().await?);
        reply(call(&mut service)).await.map_err(|status| error(&remote, &status))
    })
}

/// Fetches every page of a list. `page` takes a page token, and returns the items and the next token.
pub fn list<T>(
    connection: &ConnectionArgs,
    page: impl AsyncFn(&mut Service, String) -> Result<(Vec<T>, String), Status>,
) -> anyhow::Result<Vec<T>> {
    let remote = connection.remote()?;
    block_on(async {
        let mut service = Service::new(remote.connect().await?);
        let (mut all, mut token) = (Vec::new(), String::new());
        loop {
            let (items, next) = page(&mut service, token).await.map_err(|status| error(&remote, &status))?;
            all.extend(items);
            if next.is_empty() {
                return Ok(all);
            }
            token = next;
        }
    })
}

/// Waits for a call's reply, though not for ever.
pub async fn reply<T>(call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Status> {
    match tokio::time::timeout(CALL_TIMEOUT, call).await {
        Ok(reply) => reply.map(Response::into_inner),
        Err(_) => Err(Status::unavailable(format!("no answer within {}s", CALL_TIMEOUT.as_secs()))),
    }
}

/// The error for a call that failed, with its exit status.
pub fn error(remote: &Remote, status: &Status) -> anyhow::Error {
    let cause = nqueens_proto::describe(status);
    match status.code() {
        Code::InvalidArgument | Code::NotFound => bad_input(anyhow!(cause)),
        Code::Unauthenticated | Code::PermissionDenied => {
            anyhow!("{remote} refused the call: {cause} (pass the client token with --token-file or NQUEENS_TOKEN)")
        }
        Code::Unimplemented => anyhow!("{remote} does not offer this call; is it an nqueens coordinator?"),
        _ if nqueens_proto::is_transient(status) => anyhow!("cannot reach the coordinator at {remote}: {cause}"),
        _ => anyhow!(cause),
    }
}
