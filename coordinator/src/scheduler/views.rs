//! The scheduler's state, as plain snapshots.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use nqueens_proto::work::JobId;

use super::{
    books::Books,
    dispatch::Dispatch,
    events::{Counters, Event},
    fleet::{Departure, Worker},
    forecast::{Forecasts, Waiting},
};
use crate::{
    ledger::{Ledger, Need, Roster},
    records::{Efforts, JobRecord, State, WorkerKey, WorkerRecord},
};

const MAP_CELLS: u64 = 512;
const MOST_MACHINES: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JobView {
    pub record: JobRecord,
    /// Only a running job has any.
    pub activity: Option<Activity>,
    /// The busiest first. Left out while the job runs.
    pub machines: Vec<MachineWork>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Activity {
    pub units_per_second: f64,
    pub eta_seconds: Option<f64>,
    pub workers: u32,
    pub units_leased: u64,
    pub waiting: Option<Waiting>,
}

/// `jobs.proto` defines the figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct MachineWork {
    pub machine: String,
    pub units: u64,
    pub share_percent: f64,
    pub rechecks: u64,
    pub core_seconds: f64,
    pub units_per_second: f64,
    pub kernels: BTreeSet<String>,
    pub versions: BTreeSet<String>,
    pub builds: BTreeSet<String>,
    pub cpus: BTreeSet<String>,
}

impl JobView {
    /// All that can be told of a job from what is stored.
    pub(crate) fn at_rest(record: JobRecord, efforts: &Efforts, roster: &Roster) -> Self {
        let mut by_machine: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (&key, effort) in efforts {
            by_machine.entry(roster.machine(key)).or_default().push((roster.worker(key), effort));
        }
        let all_units = efforts.values().map(|effort| effort.units).sum::<u64>().max(1);
        let mut machines = Vec::new();
        for (machine, workers) in by_machine {
            let mut work = MachineWork { machine: machine.to_owned(), ..MachineWork::default() };
            let (mut timed_units, mut timed_seconds, mut threads) = (0, 0.0, 0);
            for (worker, effort) in workers {
                (work.units, work.rechecks) = (work.units + effort.units, work.rechecks + effort.rechecks);
                work.core_seconds += effort.seconds;
                (timed_units, timed_seconds) = (timed_units + effort.timed_units, timed_seconds + effort.timed_seconds);
                threads = effort.machine_threads.max(threads);
                let WorkerRecord { kernel, version, build, cpu, .. } = worker.cloned().unwrap_or_default();
                let MachineWork { kernels, versions, builds, cpus, .. } = &mut work;
                for (names, name) in [(kernels, kernel), (versions, version), (builds, build), (cpus, cpu)] {
                    names.extend(Some(name).filter(|name| !name.is_empty()));
                }
            }
            work.share_percent = 100.0 * work.units as f64 / all_units as f64;
            if timed_seconds > 0.0 {
                work.units_per_second = threads as f64 * timed_units as f64 / timed_seconds;
            }
            machines.push(work);
        }
        machines.sort_by_key(|work| Reverse(work.units));
        machines.truncate(MOST_MACHINES);
        Self { record, activity: None, machines }
    }
}

/// A connected worker, or a bar. `jobs.proto` defines the figures.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkerView {
    pub id: u64,
    pub name: String,
    pub machine: String,
    pub is_barred: bool,
    pub threads: usize,
    pub kernel: String,
    pub version: String,
    pub units_leased: u64,
    pub units_done: u64,
    pub units_per_second: f64,
    pub share_percent: f64,
    pub silent_for: Duration,
    pub cpu_percent: Option<u32>,
}

pub(crate) struct DepartureView {
    pub worker: WorkerView,
    /// Since 1970.
    pub at: Duration,
    pub reason: &'static str,
}

/// A run of consecutive units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MapCell {
    pub units: u64,
    pub done: u64,
    pub leased: u64,
}

fn worker_view(worker: &Worker, units_leased: usize, now: Duration) -> WorkerView {
    let hello = worker.hello.clone();
    WorkerView {
        id: hello.id,
        name: hello.name,
        machine: hello.machine,
        threads: hello.threads,
        kernel: hello.kernel,
        version: hello.version,
        units_leased: units_leased as u64,
        units_done: worker.units_done,
        units_per_second: worker.units_per_second,
        silent_for: now - worker.last_contact,
        cpu_percent: worker.cpu_percent,
        ..WorkerView::default()
    }
}

/// The scheduler, to read.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    dispatch: &'a Dispatch,
    books: &'a Books,
    forecasts: &'a Forecasts,
}

impl<'a> View<'a> {
    pub(super) fn new(dispatch: &'a Dispatch, books: &'a Books, forecasts: &'a Forecasts) -> Self {
        Self { dispatch, books, forecasts }
    }

    pub(crate) fn ledger(self) -> &'a Ledger {
        self.books.ledger()
    }

    pub(crate) fn record(self, id: JobId) -> Option<&'a JobRecord> {
        self.dispatch.jobs.record(id)
    }

    pub(crate) fn records(self) -> impl Iterator<Item = &'a JobRecord> {
        self.dispatch.jobs.records()
    }

    /// Whether any worker of that machine or name has been seen.
    pub(crate) fn has_met(self, machine: &str) -> bool {
        self.ledger().roster().has_seen(machine)
            || self.dispatch.fleet.departures().any(|gone| gone.worker.hello.machine == machine)
    }

    #[cfg(test)]
    pub(crate) fn is_behind(self, id: JobId) -> bool {
        self.books.is_behind(id)
    }

    /// How many units bars have undone since the coordinator started.
    pub(crate) fn units_redone(self) -> u64 {
        self.books.units_redone()
    }

    /// The closed jobs that rest on a barred machine. `None` while some job is behind.
    pub(crate) fn jobs_in_doubt(self, machine: &str) -> Option<Vec<JobId>> {
        let roster = self.ledger().roster();
        let rests_on_it = |(record, efforts): &&(JobRecord, Efforts)| {
            let is_its = |&key: &WorkerKey| roster.speaker(key).answers_to(machine);
            let mut labels = efforts.keys().filter(|key| is_its(key)).filter_map(|&key| roster.barred_as(key));
            record.doubt.machines.contains(machine) || labels.any(|label| record.doubt.machines.contains(label))
        };
        let jobs = self.dispatch.jobs.closed().filter(rests_on_it).map(|(record, _)| record.id());
        (!self.books.has_arrears()).then(|| jobs.collect())
    }

    pub(crate) fn job(self, id: JobId) -> Option<JobView> {
        let (record, efforts) = self.dispatch.jobs.stored(id)?;
        if record.state != State::Running {
            return Some(JobView::at_rest(record.clone(), efforts, self.ledger().roster()));
        }
        let (outlook, units_leased) = (self.forecasts.outlook(id), self.dispatch.leases.queue(id).leased());
        let activity = Activity {
            units_per_second: outlook.units_per_second,
            eta_seconds: outlook.eta_seconds(record),
            workers: outlook.workers.max(u32::from(units_leased > 0)),
            units_leased,
            // The outlook may be a moment old.
            waiting: outlook.waiting.filter(|&waiting| {
                units_leased == 0 || matches!(waiting, Waiting::WorkersAreSilent | Waiting::ItsTurn)
            }),
        };
        Some(JobView { record: record.clone(), activity: Some(activity), machines: Vec::new() })
    }

    /// Up to `limit` connected workers and bars whose keys follow `after`, each with its key.
    pub(crate) fn workers(self, after: u64, limit: usize, now: Duration) -> Vec<(u64, WorkerView)> {
        let (roster, follows) = (self.ledger().roster(), |key: WorkerKey| u64::from(key.0) > after);
        let all_units = self.dispatch.fleet.workers().map(|worker| worker.units_done).sum::<u64>().max(1);
        let connected = self.dispatch.fleet.workers().filter(|worker| follows(worker.key)).map(|worker| {
            let share_percent = 100.0 * worker.units_done as f64 / all_units as f64;
            (
                worker.key,
                WorkerView { share_percent, ..worker_view(worker, self.dispatch.leases.held(worker.key).len(), now) },
            )
        });
        let barred = roster.bars().filter(|bar| follows(bar.key)).map(|bar| {
            let WorkerRecord { id, kernel, version, .. } = roster.worker(bar.key).cloned().unwrap_or_default();
            let (name, machine) = (bar.worker.clone(), bar.machine.clone());
            (bar.key, WorkerView { id, name, machine, kernel, version, is_barred: true, ..WorkerView::default() })
        });
        let mut views: Vec<_> =
            connected.take(limit).chain(barred.take(limit)).map(|(key, view)| (key.0.into(), view)).collect();
        views.sort_by_key(|&(key, _)| key);
        views.truncate(limit);
        views
    }

    /// Latest first.
    pub(crate) fn departures(self, now: Duration) -> Vec<DepartureView> {
        let view = |gone: &Departure| DepartureView {
            worker: worker_view(&gone.worker, 0, now),
            at: self.dispatch.events.since_1970(gone.at),
            reason: gone.exit.reason(),
        };
        self.dispatch.fleet.departures().map(view).collect()
    }

    /// Latest first.
    pub(crate) fn events(self) -> Vec<Event> {
        self.dispatch.events.latest()
    }

    pub(crate) fn counters(self) -> Counters {
        self.dispatch.events.counters
    }

    /// The job's units in equal runs. Empty once it has closed.
    pub(crate) fn unit_map(self, id: JobId) -> Vec<MapCell> {
        let Some(job) = self.dispatch.jobs.get(id).map(|job| job.record()) else { return Vec::new() };
        let (account, scope, total) = (self.ledger().account(id), &job.scope, job.units_total);
        let width = total.div_ceil(MAP_CELLS);
        // The first unit of each cell, and then one that is beyond them all.
        let (mut starts, mut passed) = (Vec::new(), 0u64);
        for range in scope {
            let first = range.start + passed.next_multiple_of(width) - passed;
            starts.extend((first..range.end).step_by(width as usize));
            passed += range.end - range.start;
        }
        starts.push(job.plan.units());
        let done_below: Vec<u64> = starts.iter().map(|&unit| account.done_below(unit)).collect();
        let cell = |(index, done): (usize, &[u64])| MapCell {
            units: width.min(total - index as u64 * width),
            done: done[1] - done[0],
            leased: 0,
        };
        let mut map: Vec<MapCell> = done_below.windows(2).enumerate().map(cell).collect();
        let claims = self.dispatch.leases.queue(id).claims();
        for (unit, _) in claims.filter(|(_, claim)| claim.need == Need::Count && !claim.leases.is_empty()) {
            map[starts.partition_point(|&start| start <= unit) - 1].leased += 1;
        }
        map
    }
}
