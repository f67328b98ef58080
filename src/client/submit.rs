//! Submitting a job: once, however many replies are lost, and only to a coordinator that understands all of it.

use std::time::Duration;

use anyhow::bail;
use nqueens_proto::v1::{GetInfoRequest, Job, SubmitJobRequest};
use nqueens_proto::{Remote, is_transient};
use tonic::{Code, Status};

use super::call::{Client, error, reply};

/// The pauses before each new attempt, when a request or its reply is lost.
const RETRIES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(2)];

/// Starts a job. A request without an id gets a random one, so that however many copies arrive, there is one job.
pub async fn submit(remote: &Remote, mut request: SubmitJobRequest) -> anyhow::Result<Job> {
    if request.request_id.is_empty() {
        request.request_id = format!("{:032x}", rand::random::<u128>());
    }
    let client = Client::connect(remote).await?;
    let (mut retries, mut was_sent) = (RETRIES.into_iter(), false);
    loop {
        // Asked before every attempt, because what answers after an outage may be another release.
        let status = match unknown_options(&client, &request).await {
            Ok(unknown) if unknown.is_empty() => match reply(client.job_service().submit_job(request.clone())).await {
                Ok(job) => return Ok(job),
                Err(status) => {
                    was_sent = true;
                    status
                }
            },
            Ok(unknown) => bail!(
                "the coordinator at {remote} is too old for {}, and would ignore that; upgrade it",
                unknown.join(" and ")
            ),
            Err(status) => status,
        };
        match retries.next() {
            _ if !is_transient(&status) => return Err(error(remote, &status)),
            Some(pause) => tokio::time::sleep(pause).await,
            None if !was_sent || remote.is_wrong_port(&status) => return Err(error(remote, &status)),
            None => {
                bail!(
                    "{}; the job may exist, so retry with --request-id {}",
                    error(remote, &status),
                    request.request_id
                )
            }
        }
    }
}

/// The options in `request` that the coordinator does not act on. It would drop them in silence, and count something
/// else.
async fn unknown_options(client: &Client, request: &SubmitJobRequest) -> Result<Vec<&'static str>, Status> {
    let needed = optional_fields(request);
    if needed.is_empty() {
        return Ok(Vec::new());
    }
    let known = match reply(client.info_service().get_info(GetInfoRequest {})).await {
        Ok(info) => info.submit_fields,
        Err(status) if status.code() == Code::Unimplemented && !is_transient(&status) => Vec::new(),
        Err(status) => return Err(status),
    };
    let is_unknown = |field: &str| !known.iter().any(|known| known == field);
    let mut unknown: Vec<_> = needed.into_iter().filter(|(field, _)| is_unknown(field)).map(|(_, flag)| flag).collect();
    unknown.dedup();
    Ok(unknown)
}

/// The fields in use that a coordinator may lack, each with the option that sets it.
fn optional_fields(request: &SubmitJobRequest) -> Vec<(&'static str, &'static str)> {
    // No `..`, so that a new field cannot be forgotten here.
    let SubmitJobRequest {
        n: _,
        method: _,
        prefix_depth: _,
        units: _,
        priority: _,
        request_id: _,
        queens: _,
        blocked: _,
        distinct: _,
        recheck_percent: _,
        require_rechecks,
        label,
        scheme,
        white_rows,
        plan,
        unit_ranges,
        shard,
        engine,
    } = request;
    [
        (*require_rechecks, "require_rechecks", "--require-rechecks"),
        (!label.is_empty(), "label", "--label"),
        (!scheme.is_empty(), "scheme", "--scheme"),
        (white_rows.is_some(), "white_rows", "--white-rows"),
        (!plan.is_empty(), "plan", "a given plan"),
        (!unit_ranges.is_empty(), "unit_ranges", "a part of a plan"),
        (!shard.is_empty(), "shard", "a part of a plan"),
        (!engine.is_empty(), "engine", "a choice of engine"),
    ]
    .into_iter()
    .filter_map(|(is_set, field, option)| is_set.then_some((field, option)))
    .collect()
}
