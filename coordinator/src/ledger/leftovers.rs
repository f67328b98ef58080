//! The disputes of jobs that have closed. They are kept apart, since their jobs may be deleted.

use std::collections::{BTreeMap, BTreeSet};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::PlanSpec;

use super::{dispute::Dispute, roster::Roster};
use crate::records::{Change, DisputeRecord, Vote, WorkerKey};

pub(super) struct Leftovers {
    all: BTreeMap<UnitId, (DisputeRecord, Dispute)>,
    last_number: u64,
    changes: Vec<Change>,
}

impl Leftovers {
    pub(super) fn new(records: Vec<DisputeRecord>, roster: &Roster) -> Self {
        let last_number = records.iter().map(|record| record.number).max().unwrap_or(0);
        let entry = |record: DisputeRecord| (record.id(), (record.clone(), Dispute::new(record.votes, roster)));
        Self { all: records.into_iter().map(entry).collect(), last_number, changes: Vec::new() }
    }

    pub(super) fn get(&self, id: UnitId) -> Option<&Dispute> {
        self.all.get(&id).map(|(_, dispute)| dispute)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (UnitId, &Dispute, &PlanSpec)> {
        self.all.iter().map(|(&id, (record, dispute))| (id, dispute, &record.plan))
    }

    /// Replaces any dispute over the same unit.
    pub(super) fn keep(&mut self, id: UnitId, plan: &PlanSpec, votes: Vec<Vote>, roster: &Roster) {
        self.remove(id);
        self.last_number += 1;
        let dispute = Dispute::new(votes.clone(), roster);
        let record =
            DisputeRecord { number: self.last_number, job: id.job.0, unit: id.unit, plan: plan.clone(), votes };
        self.changes.push(Change::Dispute(Box::new(record.clone())));
        self.all.insert(id, (record, dispute));
    }

    pub(super) fn remove(&mut self, id: UnitId) -> Option<DisputeRecord> {
        let (record, _) = self.all.remove(&id)?;
        self.changes.push(Change::Settled(record.number));
        Some(record)
    }

    pub(super) fn remove_job(&mut self, job: JobId) {
        for id in Vec::from_iter(self.all.keys().copied().filter(|id| id.job == job)) {
            self.remove(id);
        }
    }

    /// Takes these workers' votes out, which ends the disputes in which the rest agree.
    pub(super) fn retract(&mut self, workers: &BTreeSet<WorkerKey>, roster: &Roster) {
        let touched = self.iter().filter(|(_, dispute, _)| dispute.workers().any(|key| workers.contains(&key)));
        for id in Vec::from_iter(touched.map(|(id, ..)| id)) {
            let Some(DisputeRecord { plan, mut votes, .. }) = self.remove(id) else { continue };
            votes.retain(|vote| !workers.contains(&vote.worker));
            if votes.iter().any(|vote| vote.subtotal != votes[0].subtotal) {
                self.keep(id, &plan, votes, roster);
            }
        }
    }

    pub(super) fn take_changes(&mut self) -> impl Iterator<Item = Change> {
        self.changes.drain(..)
    }
}
