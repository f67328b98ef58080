//! A store in memory. The store's own tests check that the real one keeps the same things.

use std::collections::BTreeMap;

use nqueens_proto::work::JobId;
use nqueens_solver::Plan;

use crate::{
    records::{Change, Entry, JobRecord, WorkerKey, WorkerRecord},
    scheduler::Book,
    store::Contents,
};

#[derive(Default)]
pub(super) struct Disk {
    pub jobs: BTreeMap<JobId, JobRecord>,
    pub workers: BTreeMap<WorkerKey, WorkerRecord>,
    pub entries: BTreeMap<JobId, BTreeMap<u64, Entry>>,
}

impl Disk {
    pub fn commit(&mut self, changes: Vec<Change>) {
        for change in changes {
            match change {
                Change::Job(job) => drop(self.jobs.insert(job.id(), *job)),
                Change::Worker(worker) => drop(self.workers.insert(worker.key, worker)),
                Change::Entry(id, entry) => drop(self.entries.entry(id.job).or_default().insert(id.unit, entry)),
                Change::Retract(job, units) => {
                    for unit in units.iter() {
                        self.entries.entry(job).or_default().remove(&unit).expect("only what is there is taken back");
                    }
                }
                Change::Delete(job) => drop((self.jobs.remove(&job), self.entries.remove(&job))),
            }
        }
    }

    pub fn entries_of(&self, job: JobId) -> impl Iterator<Item = (u64, Entry)> {
        self.entries.get(&job).into_iter().flatten().map(|(&unit, &entry)| (unit, entry))
    }

    pub fn contents(&self, plan_of: impl Fn(JobId) -> Plan) -> Contents {
        let restore = |id| {
            let mut book = Book::new(plan_of(id));
            self.entries_of(id).for_each(|(unit, entry)| book.restore(unit, entry).unwrap());
            book
        };
        let jobs = self.jobs.values().map(|job| (job.clone(), job.state.is_open().then(|| restore(job.id()))));
        Contents { workers: self.workers.values().cloned().collect(), jobs: jobs.collect() }
    }
}
