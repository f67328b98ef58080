//! The document that the page polls. Its size is bounded however large the fleet is.

use std::cmp::Reverse;

use nqueens_proto::v1::{Job, JobState, Worker, WorkerState};
use serde::Serialize;

use super::history::History;
use super::monitor::{JobSnapshot, Snapshot};
use crate::scheduler::{DepartureView, Event, EventKind, MapCell};
use crate::service::wire::timestamp;

const MAX_UNFINISHED_JOBS: usize = 20;
const MAX_WORKERS: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status<'a> {
    version: &'static str,
    totals: Totals,
    /// Those that get the workers come first.
    unfinished_jobs: Vec<MappedJob<'a>>,
    /// Newest first.
    ended_jobs: Vec<&'a Job>,
    /// Barred workers come first, so that they are never left off.
    workers: Vec<&'a Worker>,
    /// These two are newest first.
    departed_workers: Vec<DepartedWorker<'a>>,
    events: Vec<ShownEvent<'a>>,
    history: History,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DepartedWorker<'a> {
    name: &'a str,
    machine: &'a str,
    threads: usize,
    kernel: &'a str,
    units_done: String,
    reason: &'static str,
    at: String,
}

impl<'a> From<&'a DepartureView> for DepartedWorker<'a> {
    fn from(&DepartureView { ref worker, at, reason }: &'a DepartureView) -> Self {
        let (name, machine, kernel) = (&worker.name, &worker.machine, &worker.kernel);
        Self {
            name,
            machine,
            threads: worker.threads,
            kernel,
            units_done: worker.units_done.to_string(),
            reason,
            at: timestamp(at),
        }
    }
}

#[derive(Serialize)]
struct ShownEvent<'a> {
    at: String,
    kind: EventKind,
    worker: &'a str,
    machine: &'a str,
    job: String,
    detail: &'a str,
}

impl<'a> From<&'a Event> for ShownEvent<'a> {
    fn from(Event { at, kind, worker, machine, job, detail }: &'a Event) -> Self {
        let job = job.map(|id| id.to_string()).unwrap_or_default();
        Self { at: timestamp(*at), kind: *kind, worker, machine, job, detail }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    unfinished_jobs: usize,
    workers: usize,
    barred_workers: usize,
    threads: u64,
    core_seconds: f64,
    rechecks: u64,
    disagreements: u64,
}

#[derive(Serialize)]
struct MappedJob<'a> {
    #[serde(flatten)]
    job: &'a Job,
    map: String,
}

impl<'a> Status<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, history: History) -> Self {
        let (ended, mut unfinished): (Vec<&JobSnapshot>, Vec<_>) =
            snapshot.jobs.iter().partition(|entry| entry.job.state().has_ended());
        unfinished.sort_by_key(|entry| (entry.job.state() != JobState::Running, Reverse(entry.job.priority)));
        let (barred, trusted): (Vec<&Worker>, Vec<_>) =
            snapshot.workers.iter().partition(|worker| worker.state() == WorkerState::Barred);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            totals: Totals {
                unfinished_jobs: unfinished.len(),
                workers: trusted.len(),
                barred_workers: barred.len(),
                threads: trusted.iter().map(|worker| u64::from(worker.threads)).sum(),
                core_seconds: snapshot.counters.core_seconds,
                rechecks: snapshot.counters.rechecks,
                disagreements: snapshot.counters.disagreements,
            },
            unfinished_jobs: unfinished
                .into_iter()
                .take(MAX_UNFINISHED_JOBS)
                .map(|entry| MappedJob { job: &entry.job, map: entry.map.iter().map(map_letter).collect() })
                .collect(),
            ended_jobs: ended.into_iter().rev().map(|entry| &entry.job).collect(),
            workers: barred.into_iter().chain(trusted).take(MAX_WORKERS).collect(),
            departed_workers: snapshot.departures.iter().map(Into::into).collect(),
            events: snapshot.events.iter().map(Into::into).collect(),
            history,
        }
    }
}

/// Leased, done, partly done or waiting. One lease marks its whole cell, or a straggler would be too small to see.
fn map_letter(cell: &MapCell) -> char {
    match *cell {
        MapCell { leased: 1.., .. } => 'l',
        MapCell { units, done, .. } if done == units => 'd',
        MapCell { done: 1.., .. } => 'p',
        _ => 'w',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_done_only_when_all_its_units_are() {
        let letters = [(0, 0), (1, 0), (999, 0), (999, 1), (1000, 0)]
            .map(|(done, leased)| map_letter(&MapCell { units: 1000, done, leased }));
        assert_eq!(letters, ['w', 'p', 'p', 'l', 'd']);
    }
}
