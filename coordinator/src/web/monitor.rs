//! What the status page and the metrics are made from.

use std::sync::Arc;

use nqueens_proto::v1::{self, JobState};
use prometheus_client::metrics::histogram::Histogram;

use crate::{
    driver::Driver,
    scheduler::{Counters, DepartureView, Event, JobView, MapCell},
    service::{Gate, Role, wire},
};

const ENDED_JOBS_SHOWN: usize = 50;

pub(crate) struct JobSnapshot {
    pub job: v1::Job,
    /// Empty for an ended job.
    pub map: Vec<MapCell>,
}

pub(crate) struct Snapshot {
    /// The unfinished jobs and the latest ended ones, oldest first.
    pub jobs: Vec<JobSnapshot>,
    pub workers: Vec<v1::Worker>,
    /// These two are latest first.
    pub departures: Vec<DepartureView>,
    pub events: Vec<Event>,
    pub counters: Counters,
    /// Seconds for each commit.
    pub store_latency: Histogram,
    pub jobs_by_state: Vec<(JobState, u64)>,
}

#[derive(Clone)]
pub(crate) struct Monitor {
    pub driver: Driver,
    pub gate: Arc<Gate>,
}

impl Monitor {
    /// Whether the sender of this header may look. With no client token set, anybody may.
    pub(crate) fn accepts(&self, authorization: Option<&[u8]>) -> bool {
        self.gate.admit(Role::Client, authorization).is_ok()
    }

    /// `None` while the coordinator is stopping.
    pub(crate) async fn snapshot(&self) -> Option<Snapshot> {
        let mut jobs: Vec<Arc<JobView>> =
            self.driver.jobs.list(0, usize::MAX).into_iter().map(|(_, job)| job).collect();
        let states = [JobState::Running, JobState::Paused, JobState::Succeeded, JobState::Failed, JobState::Cancelled];
        let count = |state| (state, jobs.iter().filter(|job| wire::state(&job.record.state) == state).count() as u64);
        let jobs_by_state = states.map(count).to_vec();
        let mut ended = jobs.iter().filter(|job| job.record.state.has_ended()).count();
        jobs.retain(|job| {
            let is_too_old = job.record.state.has_ended() && ended > ENDED_JOBS_SHOWN;
            ended -= usize::from(is_too_old);
            !is_too_old
        });

        let unfinished: Vec<_> =
            jobs.iter().map(|job| Some(job.record.id()).filter(|_| !job.record.state.has_ended())).collect();
        let live = self.driver.call(move |scheduler, now| {
            let maps: Vec<_> = unfinished
                .into_iter()
                .map(|id| id.map(|id| scheduler.view().unit_map(id)).unwrap_or_default())
                .collect();
            (
                maps,
                scheduler.view().workers(0, usize::MAX, now),
                scheduler.view().departures(now),
                scheduler.view().events(),
                scheduler.view().counters(),
            )
        });
        let (maps, workers, departures, events, counters) = live.await.ok()?;
        Some(Snapshot {
            jobs: jobs.iter().zip(maps).map(|(job, map)| JobSnapshot { job: wire::job(job), map }).collect(),
            workers: workers.into_iter().map(|(_, worker)| wire::worker(worker)).collect(),
            departures,
            events,
            counters,
            store_latency: self.driver.store_latency.clone(),
            jobs_by_state,
        })
    }
}
