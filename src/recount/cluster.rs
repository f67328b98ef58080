//! A recount on a cluster: jobs that count just the chosen units, each with one engine.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use nqueens_audit::UnitSet;
use nqueens_proto::Remote;
use nqueens_proto::v1::{ExportJobRequest, Job, JobState, SubmitJobRequest, UnitRange};
use nqueens_solver::Engine;

use super::{Comparison, Source};
use crate::client::{self, Client, watch};
use crate::output;

/// The most that a job may have.
const MAX_RANGES: usize = 2048;

pub fn on_cluster(source: &Source, units: &UnitSet, remote: &Remote) -> anyhow::Result<Comparison> {
    let Source::Units { plan, .. } = source else { bail!("only an audit file can be recounted on a cluster") };
    let mut ranges = BTreeMap::<Engine, Vec<UnitRange>>::new();
    for unit in units {
        let ranges = ranges.entry(source.tasks(unit)?[0].engine()).or_default();
        match ranges.last_mut() {
            Some(last) if last.end == unit => last.end += 1,
            _ => ranges.push(UnitRange { start: unit, end: unit + 1 }),
        }
    }
    let request = SubmitJobRequest {
        plan: serde_json::to_string(plan.spec())?,
        label: "recount".to_owned(),
        // Every unit is compared with the file, and `plain` rechecks would cost more than the recount.
        recheck_percent: Some(0.0),
        ..SubmitJobRequest::default()
    };
    client::block_on(async {
        let mut jobs = Vec::new();
        for (engine, ranges) in &ranges {
            for ranges in ranges.chunks(MAX_RANGES) {
                let request =
                    SubmitJobRequest { engine: engine.to_string(), unit_ranges: ranges.to_vec(), ..request.clone() };
                let job = client::submit(remote, request).await?;
                output::note(format_args!("submitted job {}; it carries on if this command is stopped", job.id));
                jobs.push(job);
            }
        }
        let (mut comparison, mut left) = (Comparison::default(), units.clone());
        for job in jobs {
            let job = watch::until_ended(remote, job).await?;
            compare(source, &job, remote, &mut left, &mut comparison).await?;
        }
        ensure!(left.is_empty(), "the cluster left out {} of the units", left.len());
        Ok(comparison)
    })
}

async fn compare(
    source: &Source,
    job: &Job,
    remote: &Remote,
    left: &mut UnitSet,
    comparison: &mut Comparison,
) -> anyhow::Result<()> {
    let Job { id, error, barred_machines, .. } = job;
    ensure!(job.state() != JobState::Cancelled, "the recount's job {id} was cancelled");
    ensure!(job.state() == JobState::Succeeded, "the recount's job {id} failed: {error}");
    ensure!(barred_machines.is_empty(), "the recount's job {id} rests on a barred machine");
    let client = Client::connect(remote).await?;
    let mut messages = client.call(client.job_service().export_job(ExportJobRequest { id: id.clone() })).await?;
    while let Some(message) = client::next(&mut messages).await.map_err(|status| client::error(remote, &status))? {
        for unit in message.units.into_iter().filter(|unit| left.remove(unit.unit)) {
            let recounted = unit.solutions.parse().context("the export has a subtotal that is not a count")?;
            // A released worker takes its own engine, whatever is asked for, and does not name it.
            let engine = if unit.engine.is_empty() { "an unknown engine" } else { &unit.engine };
            comparison.add(source, unit.unit, recounted, engine).into_iter().for_each(output::warn);
        }
    }
    Ok(())
}
