//! A recount on a cluster: jobs that count just the chosen units, each with one engine.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use nqueens_audit::{UnitSet, Votes};
use nqueens_proto::Remote;
use nqueens_proto::v1::{Job, JobState, SubmitJobRequest, UnitRange};
use nqueens_solver::{Engine, Plan};
use nqueens_trust::Voice;

use super::comparison::Comparison;
use super::source::Source;
use crate::audit;
use crate::client::{self, Client, display, watch};
use crate::output;

/// The most that a job may have.
const MAX_RANGES: usize = 2048;

pub(crate) fn on_cluster(source: &Source, units: &UnitSet, remote: &Remote) -> anyhow::Result<Comparison> {
    let Source::Units { plan, claims, .. } = source else { bail!("only an audit file can be recounted on a cluster") };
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
            let job = watch::Waiter::new(remote, None).until_ended(job).await?;
            compare((source, plan, claims), &job, remote, &mut left, &mut comparison).await?;
        }
        ensure!(left.is_empty(), "the cluster left out {} of the units", left.len());
        Ok(comparison)
    })
}

async fn compare(
    (source, plan, claims): (&Source, &Plan, &Votes),
    job: &Job,
    remote: &Remote,
    left: &mut UnitSet,
    comparison: &mut Comparison,
) -> anyhow::Result<()> {
    let Job { id, error, .. } = job;
    ensure!(job.state() != JobState::Cancelled, "the recount's job {id} was cancelled");
    ensure!(job.state() == JobState::Succeeded, "the recount's job {id} failed: {error}");
    display::doubt(job).map_or(Ok(()), |doubt| Err(anyhow::anyhow!("the recount is in doubt: {doubt}")))?;
    let (_, recounts) = audit::from_coordinator(&Client::connect(remote).await?, id.clone()).await?;
    for recount in recounts.lines().filter(|recount| left.remove(recount.unit)) {
        let (unit, claim) = (recount.unit, claims.get(recount.unit).unwrap_or_default());
        let [first, second] = [&claim, &recount].map(|line| Voice::new(line.counter(), &line.engine));
        let independence = first.independence(second);
        // The first release named neither engine nor machine, and took the fastest engine.
        let is_of_first_release = first.engine.is_none() && !independence.is_placed;
        let is_other_code =
            independence.engines || (is_of_first_release && second.engine != Some(plan.engines(unit)[0]));
        if recount.solutions == claim.solutions && !independence.machines && !is_other_code {
            let (who, engine) = (recount.counter().label(), &recount.engine);
            comparison.wrong.add(unit, || {
                format!("unit {unit} is not checked: its recount by {who:?} with {engine} is not known to be on another machine, nor by another engine")
            });
        }
        comparison.on_same_machine += u64::from(!independence.machines);
        comparison.add(source, unit, recount.solutions, &recount.engine).into_iter().for_each(output::warn);
    }
    Ok(())
}
