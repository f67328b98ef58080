//! A store in memory. The store's own tests check that the real one keeps the same things.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use nqueens_proto::work::JobId;

use crate::{
    ledger::{Archive, Unreadable},
    records::{Bar, Block, Change, Contents, DisputeRecord, Efforts, JobRecord, WorkerKey, WorkerRecord},
};

#[derive(Clone, Default)]
pub(crate) struct Tables {
    pub jobs: BTreeMap<JobId, JobRecord>,
    pub efforts: BTreeMap<JobId, Efforts>,
    pub workers: BTreeMap<WorkerKey, WorkerRecord>,
    pub bars: BTreeMap<WorkerKey, Bar>,
    pub disputes: BTreeMap<u64, DisputeRecord>,
    pub blocks: BTreeMap<(JobId, u64), Block>,
}

impl Tables {
    pub(crate) fn commit(&mut self, changes: &[Change]) {
        for change in changes {
            match change {
                Change::Job(job) => drop(self.jobs.insert(job.id(), (**job).clone())),
                Change::Efforts(job, efforts) => drop(self.efforts.insert(*job, efforts.clone())),
                Change::Worker(worker) => drop(self.workers.insert(worker.key, worker.clone())),
                Change::Bar(bar) => drop(self.bars.insert(bar.key, bar.clone())),
                Change::Entries(job, index, entries) => self.blocks.entry((*job, *index)).or_default().extend(entries),
                Change::Dispute(dispute) => drop(self.disputes.insert(dispute.number, (**dispute).clone())),
                Change::Settled(number) => drop(self.disputes.remove(number).expect("only a dispute is settled")),
                Change::Delete(job) => {
                    drop((self.jobs.remove(job), self.efforts.remove(job)));
                    self.blocks.retain(|(owner, _), _| owner != job);
                }
            }
        }
    }

    pub(crate) fn contents(&self) -> Contents {
        let with_efforts = |job: &JobRecord| (job.clone(), self.efforts.get(&job.id()).cloned().unwrap_or_default());
        Contents {
            workers: self.workers.values().cloned().collect(),
            bars: self.bars.values().cloned().collect(),
            disputes: self.disputes.values().cloned().collect(),
            jobs: self.jobs.values().map(with_efforts).collect(),
        }
    }

    pub(crate) fn blocks_from(&self, job: JobId, from: u64) -> impl Iterator<Item = (u64, Block)> {
        self.blocks.range((job, from)..=(job, u64::MAX)).map(|(&(_, index), block)| (index, block.clone()))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Disk(Arc<Mutex<Tables>>);

impl Disk {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Archive for Disk {
    fn blocks(&self, job: JobId, from: u64, limit: usize) -> Result<Vec<(u64, Block)>, Unreadable> {
        Ok(self.lock().blocks_from(job, from).take(limit).collect())
    }
}
