//! What the client commands share: their arguments, and what they print.

pub(crate) mod display;
pub(crate) mod watch;

pub(crate) use nqueens_client::{Client, connect, error, job_id, reply, submit};
use nqueens_proto::Remote;

use crate::args::ConnectionArgs;

/// The arguments of a command that acts on one job.
#[derive(clap::Args)]
pub(crate) struct JobArgs {
    /// The id that submit printed, or as much of its start as no other job has
    #[arg(value_name = "JOB")]
    pub id: String,

    /// Print JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

impl JobArgs {
    /// Connects, and runs `command` with the job's whole id.
    pub(crate) fn run<T>(&self, command: impl AsyncFnOnce(&Client, String) -> anyhow::Result<T>) -> anyhow::Result<T> {
        block_on(self.call(&self.connection.remote()?, command))
    }

    /// As [`run`](Self::run), within a runtime.
    pub(crate) async fn call<T>(
        &self,
        remote: &Remote,
        command: impl AsyncFnOnce(&Client, String) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let client = Client::connect(remote).await?;
        command(&client, client.job_id(&self.id).await?).await
    }
}

/// The arguments of a command that discards a job's work, and so takes no guess at the job.
#[derive(clap::Args)]
pub(crate) struct DiscardArgs {
    #[command(flatten)]
    job: JobArgs,

    /// Take a start of the id that has fewer than 8 digits
    #[arg(long)]
    force: bool,
}

impl DiscardArgs {
    pub(crate) fn job(self) -> anyhow::Result<JobArgs> {
        if !self.force {
            job_id::check_long_enough(&self.job.id)?;
        }
        Ok(self.job)
    }
}

/// Connects, and runs `command`.
pub(crate) fn run<T>(
    connection: &ConnectionArgs,
    command: impl AsyncFnOnce(&Client) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let remote = connection.remote()?;
    block_on(async { command(&Client::connect(&remote).await?).await })
}

/// Runs a future on this thread.
pub(crate) fn block_on<T>(future: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    crate::threads::check_room(0)?;
    nqueens_client::block_on(future)
}
