//! Waiting for a job, with a progress bar and a time limit.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use nqueens_client::{News, Watch, outcome};
use nqueens_proto::Remote;
use nqueens_proto::v1::Job;

use super::display;
use crate::output;
use crate::progress::Progress;

/// A `--timeout`, which covers all that a command does.
pub(crate) struct Waiter<'a> {
    remote: &'a Remote,
    started: Instant,
    timeout: Duration,
}

impl<'a> Waiter<'a> {
    pub(crate) fn new(remote: &'a Remote, timeout: Option<Duration>) -> Self {
        Self { remote, started: Instant::now(), timeout: timeout.unwrap_or(Duration::MAX) }
    }

    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    pub(crate) async fn call<T>(&self, call: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let silence = |_| anyhow!("timed out: the coordinator at {} did not answer", self.remote);
        tokio::time::timeout(self.time_left(), call).await.map_err(silence)?
    }

    /// Shows the job's progress, and returns it as it ends.
    pub(crate) async fn until_ended(&self, job: Job) -> anyhow::Result<Job> {
        let (mut watch, mut progress) = (Watch::new(job), Progress::start(0.0));
        let show = |news: News| match news {
            News::Update(job) => progress.show(job.percent / 100.0, display::progress(job)),
            News::Outage(words) => progress.warn(words),
        };
        tokio::time::timeout(self.time_left(), watch.until_ended(self.remote, show)).await.map_err(|_| {
            let contact =
                if watch.is_in_outage() { "when the coordinator last answered" } else { "and is not cancelled" };
            let (job, waited) = (&watch.job, humantime::format_duration(self.timeout));
            let why = display::waiting(job).map(|waiting| format!("; it was {waiting}")).unwrap_or_default();
            anyhow!("timed out after {waited}: job {} was at {:.1}% {contact}{why}", job.id, job.percent)
        })??;
        Ok(watch.job)
    }
}

/// Runs `start`, waits for the job that it gives, then prints its count, or the job itself as JSON.
pub(crate) async fn start_and_print_result(
    remote: &Remote,
    start: impl Future<Output = anyhow::Result<Job>>,
    timeout: Option<Duration>,
    json: bool,
) -> anyhow::Result<()> {
    let waiter = Waiter::new(remote, timeout);
    let job = waiter.until_ended(waiter.call(start).await?).await?;
    print_result(&job, json, |count| output::line(count))
}

/// Fails unless the job has a sound count, or is a part.
pub(crate) fn print_result(
    job: &Job,
    json: bool,
    print: impl FnOnce(&str) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    outcome::warnings(job).for_each(output::warn);
    let printed = if json { output::json(job) } else { Ok(()) };
    match outcome::count(job)? {
        _ if json => printed,
        Some(count) => print(count),
        None => {
            output::note(format_args!("job {} is done, but is a part and has no total; export it, then merge", job.id));
            Ok(())
        }
    }
}
