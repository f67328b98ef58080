//! Votes from files. They are votes like any others.

use std::time::Duration;

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Engine, PlanSpec};

use super::{
    books::Books,
    dispatch::Dispatch,
    jobs::{JobError, Timing},
};
use crate::{
    ledger::VoteKind,
    records::{Imports, JobRecord, Vote, WorkerRecord},
};

pub(crate) struct Import {
    pub plan: PlanSpec,
    pub origin: Imports,
    /// In the whole file, of which these may be a part.
    pub units_in_file: u64,
    pub units: Vec<ImportedUnit>,
}

/// Who a file says counted a unit.
#[derive(Clone)]
pub(crate) struct Witness {
    pub name: String,
    pub machine: String,
    pub engine: Option<Engine>,
}

pub(crate) struct ImportedUnit {
    pub unit: u64,
    pub subtotal: u128,
    /// None if the file itself is in doubt.
    pub witnesses: Vec<Witness>,
}

/// What became of an imported unit. Of two witnesses', the later in this order is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Imported {
    Barred,
    Ignored,
    Confirmed,
    Disputed,
    Added,
}

impl Import {
    /// Whether all its units could be the job's plan's.
    pub(super) fn check(&self, job: &JobRecord) -> Result<(), JobError> {
        let (id, units, limit) = (job.id(), job.plan.units(), job.plan.subtotal_limit());
        let refusal = if job.plan.spec != self.plan {
            format!("the units belong to another plan than that of job {id}: submit it with --plan")
        } else if let Some(it) = self.units.iter().find(|it| it.unit >= units || it.subtotal > limit) {
            format!("unit {} cannot have {} solutions in this plan of {units} units", it.unit, it.subtotal)
        } else {
            return Ok(());
        };
        Err(JobError::Invalid(refusal))
    }

    /// Returns what became of each unit.
    pub(super) fn enter(&self, books: &mut Books, dispatch: &mut Dispatch, job: JobId, now: Duration) -> Vec<Imported> {
        let mut enter = |id: UnitId, subtotal, witness: &Witness| {
            if !dispatch.jobs.record(job).is_some_and(|record| record.has_unit(id.unit)) {
                return Imported::Ignored;
            }
            let Witness { name, machine, engine } = witness.clone();
            let worker = WorkerRecord { name, machine, ..WorkerRecord::default() };
            if books.ledger().roster().has_taken_back(worker.speaker(), self.origin.began) {
                return Imported::Barred;
            }
            let Ok(worker) = books.admit(worker) else { return Imported::Barred };
            match books.vote(dispatch, (id, Vote { worker, subtotal, engine }), Timing::default(), now) {
                Some(VoteKind::First) => Imported::Added,
                Some(VoteKind::Repeat) | None => Imported::Ignored,
                Some(VoteKind::Differs(_)) => Imported::Disputed,
                _ if books.ledger().dispute(id).is_some() => Imported::Disputed,
                Some(VoteKind::Confirms) => Imported::Confirmed,
                Some(VoteKind::Agrees) => Imported::Ignored,
            }
        };
        let outcome = |&ImportedUnit { unit, subtotal, ref witnesses }| {
            let outcomes = witnesses.iter().map(|witness| enter(UnitId { job, unit }, subtotal, witness));
            outcomes.max().unwrap_or(Imported::Ignored)
        };
        let outcomes: Vec<Imported> = self.units.iter().map(outcome).collect();
        let at_least = |least| outcomes.iter().filter(|&&outcome| outcome >= least).count() as u64;
        let of_use = at_least(Imported::Confirmed);
        if let Some(job) = dispatch.jobs.get_mut(job).filter(|_| of_use > 0) {
            let share = of_use as f64 / self.units_in_file.max(of_use) as f64;
            job.note_import(Imports { units: at_least(Imported::Added), ..self.origin.clone() }, share);
        }
        outcomes
    }
}
