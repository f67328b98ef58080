//! What has happened since the coordinator started: in figures, and the latest of it one by one.

use std::{collections::VecDeque, time::Duration};

use nqueens_proto::work::JobId;

const REMEMBERED_EVENTS: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counters {
    pub units_done: u64,
    pub units_requeued: u64,
    pub leases_granted: u64,
    pub leases_expired: u64,
    pub units_duplicated: u64,
    pub rechecks: u64,
    pub disagreements: u64,
    pub subtotals_refused: u64,
    pub workers_joined: u64,
    pub workers_lost: u64,
    pub workers_barred: u64,
    pub core_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EventKind {
    Joined,
    Left,
    Lost,
    Requeued,
    Disagreement,
    Barred,
    Unbarred,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    /// Since 1970.
    pub at: Duration,
    pub kind: EventKind,
    pub worker: String,
    pub machine: String,
    pub job: Option<JobId>,
    pub detail: String,
}

/// Such as `1 unit` or `2 units`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) struct Events {
    pub counters: Counters,
    epoch: Duration,
    /// Latest first.
    latest: VecDeque<Event>,
}

impl Events {
    pub(super) fn new(epoch: Duration) -> Self {
        Self { counters: Counters::default(), epoch, latest: VecDeque::new() }
    }

    pub(super) fn since_1970(&self, now: Duration) -> Duration {
        self.epoch + now
    }

    pub(super) fn add(
        &mut self,
        now: Duration,
        kind: EventKind,
        (worker, machine): (&str, &str),
        job: Option<JobId>,
        detail: String,
    ) {
        self.latest.truncate(REMEMBERED_EVENTS - 1);
        let (worker, machine) = (worker.to_owned(), machine.to_owned());
        self.latest.push_front(Event { at: self.since_1970(now), kind, worker, machine, job, detail });
    }

    pub(super) fn latest(&self) -> Vec<Event> {
        self.latest.iter().cloned().collect()
    }
}
