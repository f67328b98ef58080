//! What the status page and the metrics are made from.

use std::sync::Arc;

use nqueens_proto::v1::{self, JobState};
use prometheus_client::metrics::histogram::Histogram;

use crate::{
    engine::Engine,
    service::{Gate, Role},
};

const ENDED_JOBS_SHOWN: usize = 50;

/// Since the coordinator started.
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

/// A run of consecutive units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MapCell {
    pub units: u64,
    pub done: u64,
    pub leased: u64,
}

pub(crate) struct JobSnapshot {
    pub job: v1::Job,
    /// Empty for an ended job.
    pub map: Vec<MapCell>,
}

pub(crate) struct Snapshot {
    /// The unfinished jobs and the latest ended ones, oldest first.
    pub jobs: Vec<JobSnapshot>,
    pub workers: Vec<v1::Worker>,
    pub counters: Counters,
    /// Seconds for each commit.
    pub store_latency: Histogram,
    pub jobs_by_state: Vec<(JobState, u64)>,
}

#[derive(Clone)]
pub(crate) struct Monitor {
    pub engine: Engine,
    pub gate: Arc<Gate>,
}

impl Monitor {
    /// Whether the bearer of this token may look. With no client token set, anybody may.
    pub fn accepts(&self, token: Option<&str>) -> bool {
        self.gate.admit(Role::Client, token.map(str::as_bytes)).is_ok()
    }

    /// `None` while the coordinator is stopping.
    pub async fn snapshot(&self) -> Option<Snapshot> {
        let mut jobs = self.engine.board.list(0, usize::MAX);
        let states = [JobState::Running, JobState::Paused, JobState::Succeeded, JobState::Failed, JobState::Cancelled];
        let count = |state| (state, jobs.iter().filter(|(_, job)| job.state() == state).count() as u64);
        let jobs_by_state = states.map(count).to_vec();
        let mut ended = jobs.iter().filter(|(_, job)| job.state().has_ended()).count();
        jobs.retain(|(_, job)| {
            let is_too_old = job.state().has_ended() && ended > ENDED_JOBS_SHOWN;
            ended -= usize::from(is_too_old);
            !is_too_old
        });

        let store_latency = self.engine.store_latency.clone();
        let snapshot = self.engine.call(move |scheduler, now| {
            let with_map = |(_, job): (u64, Arc<v1::Job>)| {
                let id = job.id.parse().ok().filter(|_| !job.state().has_ended());
                JobSnapshot { map: id.map(|id| scheduler.unit_map(id)).unwrap_or_default(), job: (*job).clone() }
            };
            Snapshot {
                jobs: jobs.into_iter().map(with_map).collect(),
                workers: scheduler.worker_views(0, usize::MAX, now).into_iter().map(|(_, worker)| worker).collect(),
                counters: scheduler.counters(),
                store_latency,
                jobs_by_state,
            }
        });
        snapshot.await.ok()
    }
}
