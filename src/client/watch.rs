//! Following a job to its end, through any outage of the coordinator.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use nqueens_proto::v1::{Job, JobState, WatchJobRequest};
use nqueens_proto::{Backoff, Remote};
use tonic::Status;

use super::call::{Service, error, reply};
use super::display;
use crate::output;
use crate::progress::Progress;

/// Runs `start`, shows the progress of the job that it gives, then prints its count, or the job itself as JSON.
///
/// The timeout covers all of that.
pub(crate) async fn start_and_print_result(
    remote: &Remote,
    start: impl Future<Output = anyhow::Result<Job>>,
    timeout: Option<Duration>,
    json: bool,
) -> anyhow::Result<()> {
    let (started, limit) = (Instant::now(), timeout.unwrap_or(Duration::MAX));
    let job = tokio::time::timeout(limit, start)
        .await
        .map_err(|_| anyhow!("timed out: the coordinator at {remote} did not answer"))??;
    let mut watch = Watch { remote, job, progress: Progress::start(0.0), outage: None };
    let ended = tokio::time::timeout(limit.saturating_sub(started.elapsed()), watch.until_ended()).await;
    let Watch { job, progress, outage, .. } = watch;
    drop(progress);
    ended.map_err(|_| {
        let contact = if outage.is_some() { "when the coordinator last answered" } else { "and is not cancelled" };
        let waited = humantime::format_duration(timeout.unwrap_or_default());
        let why = display::waiting(&job).map(|waiting| format!("; it was {waiting}")).unwrap_or_default();
        anyhow!("timed out after {waited}: job {} was at {:.1}% {contact}{why}", job.id, job.percent)
    })??;

    let doubt = display::doubt(&job).filter(|_| job.state() == JobState::Succeeded);
    job.notices.iter().filter(|it| doubt.is_none() || !display::is_doubt(it)).for_each(|it| output::warn(&it.message));
    let printed = match job.state() {
        _ if json => output::json(&job),
        _ if doubt.is_some() => Ok(()),
        JobState::Succeeded if job.solutions.is_empty() => {
            let id = &job.id;
            output::note(format_args!("job {id} is done, but is a part and has no total; export it, then merge"));
            Ok(())
        }
        JobState::Succeeded => output::line(&job.solutions),
        _ => Ok(()),
    };
    match job.state() {
        JobState::Succeeded => doubt.map_or(printed, |doubt| Err(anyhow!(doubt))),
        JobState::Cancelled => bail!("job {} was cancelled", job.id),
        _ => bail!("job {} failed: {}", job.id, job.error),
    }
}

/// Shows the job's progress, and returns it as it ends.
pub(crate) async fn until_ended(remote: &Remote, job: Job) -> anyhow::Result<Job> {
    let mut watch = Watch { remote, job, progress: Progress::start(0.0), outage: None };
    watch.until_ended().await.map(|()| watch.job)
}

struct Watch<'a> {
    remote: &'a Remote,
    /// The last state seen.
    job: Job,
    progress: Progress,
    outage: Option<Backoff>,
}

impl Watch<'_> {
    async fn until_ended(&mut self) -> anyhow::Result<()> {
        while !self.job.state().has_ended() {
            let Err(status) = self.follow().await else { continue };
            if !nqueens_proto::may_pass(&status) {
                return Err(error(self.remote, &status));
            }
            if self.outage.is_none() {
                let cause = nqueens_proto::describe(&status);
                self.progress.warn(format_args!("lost the coordinator ({cause}); trying until it is back"));
            }
            tokio::time::sleep(self.outage.get_or_insert_default().pause()).await;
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
            self.outage = None;
            self.progress.show(self.job.percent / 100.0, display::progress(&self.job));
        }
        Ok(())
    }
}
