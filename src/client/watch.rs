//! Following a job to its end, through any outage of the coordinator.

use std::time::Duration;

use anyhow::{anyhow, bail};
use nqueens_proto::Remote;
use nqueens_proto::v1::{Job, JobState, WatchJobRequest};
use tonic::{Code, Status};

use super::{Service, display};
use crate::output;
use crate::progress::Progress;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

/// Shows the job's progress until it ends, then prints its count, or the job itself as JSON.
pub async fn print_result(remote: &Remote, job: Job, timeout: Option<Duration>, json: bool) -> anyhow::Result<()> {
    let mut watch = Watch { remote, job, progress: Progress::start(0.0), retry: None };
    let ended = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), watch.until_ended()).await;
    let Watch { job, progress, retry, .. } = watch;
    drop(progress);
    ended.map_err(|_| {
        let contact = if retry.is_some() { "when the coordinator last answered" } else { "and is not cancelled" };
        let waited = humantime::format_duration(timeout.unwrap_or_default());
        anyhow!("timed out after {waited}: job {} was at {:.1}% {contact}", job.id, job.percent)
    })??;

    job.warnings.iter().for_each(output::warn);
    let printed = match job.state() {
        _ if json => output::json(&job),
        JobState::Succeeded => output::line(&job.solutions),
        _ => Ok(()),
    };
    match job.state() {
        JobState::Succeeded => printed,
        JobState::Cancelled => bail!("job {} was cancelled", job.id),
        _ => bail!("job {} failed: {}", job.id, job.error),
    }
}

struct Watch<'a> {
    remote: &'a Remote,
    /// The last state seen.
    job: Job,
    progress: Progress,
    /// During an outage, the pause before the next attempt.
    retry: Option<Duration>,
}

impl Watch<'_> {
    async fn until_ended(&mut self) -> anyhow::Result<()> {
        while !self.job.state().has_ended() {
            let Err(status) = self.follow().await else { continue };
            // A coordinator with too many watchers has room again later.
            if !nqueens_proto::is_transient(&status) && status.code() != Code::ResourceExhausted {
                return Err(super::error(self.remote, &status));
            }
            if self.retry.is_none() {
                let cause = nqueens_proto::describe(&status);
                self.progress.warn(format_args!("lost the coordinator ({cause}); trying until it is back"));
            }
            let pause = self.retry.map_or(FIRST_RETRY, |last| LONGEST_RETRY.min(last * 2));
            self.retry = Some(pause);
            tokio::time::sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
        }
        Ok(())
    }

    /// Follows the job over one connection.
    async fn follow(&mut self) -> Result<(), Status> {
        let connection = self.remote.connect().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let request = WatchJobRequest { id: self.job.id.clone() };
        let mut updates = super::reply(Service::new(connection).watch_job(request)).await?;
        while !self.job.state().has_ended() {
            self.job = updates.message().await?.ok_or_else(|| Status::unavailable("the updates ended early"))?;
            self.retry = None;
            self.progress.show(self.job.percent / 100.0, display::progress(&self.job));
        }
        Ok(())
    }
}
