//! Submitting a job: once, however many replies are lost.

use std::time::Duration;

use anyhow::bail;
use nqueens_proto::v1::{Job, SubmitJobRequest};
use nqueens_proto::{Remote, is_transient, may_pass};

use crate::call::{Client, error, reply};

/// The pauses before each new attempt, when a request or its reply is lost.
const RETRIES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(2)];

/// Starts a job. A request without an id gets a random one, so that however many copies arrive, there is one job.
pub async fn submit(remote: &Remote, mut request: SubmitJobRequest) -> anyhow::Result<Job> {
    if request.request_id.is_empty() {
        request.request_id = format!("{:032x}", rand::random::<u128>());
    }
    let client = Client::connect_unchecked(remote).await?;
    let (mut retries, mut may_exist) = (RETRIES.into_iter(), false);
    loop {
        // Asked before every attempt, because what answers after an outage may be another release.
        let status = match client.check_version().await {
            Ok(()) => match reply(client.job_service().submit_job(request.clone())).await {
                Ok(job) => return Ok(job),
                Err(status) => {
                    may_exist |= is_transient(&status);
                    status
                }
            },
            Err(status) => status,
        };
        match retries.next() {
            Some(pause) if is_transient(&status) => tokio::time::sleep(pause).await,
            _ if may_exist && may_pass(&status) => {
                bail!(
                    "{}; the job may exist, so retry with --request-id {}",
                    error(remote, &status),
                    request.request_id
                )
            }
            _ => return Err(error(remote, &status)),
        }
    }
}
