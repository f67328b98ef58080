//! Following a job to its end, through any outage of the coordinator.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use nqueens_proto::Remote;
use nqueens_proto::v1::{Job, JobState, WatchJobRequest};
use tonic::{Code, Status};

use super::call::{Service, error, reply};
use super::display;
use crate::output;
use crate::progress::Progress;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

/// Runs `start`, shows the progress of the job that it gives, then prints its count, or the job itself as JSON.
///
/// The timeout covers all of that.
pub async fn start_and_print_result(
    remote: &Remote,
    start: impl Future<Output = anyhow::Result<Job>>,
    timeout: Option<Duration>,
    json: bool,
) -> anyhow::Result<()> {
    let (started, limit) = (Instant::now(), timeout.unwrap_or(Duration::MAX));
    let job = tokio::time::timeout(limit, start)
        .await
        .map_err(|_| anyhow!("timed out: the coordinator at {remote} did not answer"))??;
    let mut watch = Watch { remote, job, progress: Progress::start(0.0), retry: None };
    let ended = tokio::time::timeout(limit.saturating_sub(started.elapsed()), watch.until_ended()).await;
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
                return Err(error(self.remote, &status));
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
        let mut updates = reply(Service::new(connection).watch_job(request)).await?;
        while !self.job.state().has_ended() {
            self.job = updates.message().await?.ok_or_else(|| Status::unavailable("the updates ended early"))?;
            self.retry = None;
            self.progress.show(self.job.percent / 100.0, display::progress(&self.job));
        }
        Ok(())
    }
}
