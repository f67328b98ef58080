//! Votes from files. They are votes like any others.

use std::time::Duration;

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Engine, PlanSpec};

use super::{jobs::JobError, state::Scheduler, votes::Timing};
use crate::{
    ledger::VoteKind,
    records::{State, Vote, WorkerRecord},
};

pub(crate) struct Import {
    pub plan: PlanSpec,
    /// When the earliest of its counts began, since 1970.
    pub began: Option<Duration>,
    pub units: Vec<ImportedUnit>,
}

/// Who a file says counted a unit.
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

impl Scheduler {
    pub(super) fn enter_imports(
        &mut self,
        id: JobId,
        Import { plan, began, units }: Import,
        now: Duration,
    ) -> Result<Vec<Imported>, JobError> {
        let record = self.record(id).ok_or(JobError::NotFound(id))?;
        // A file may go on after it has completed the job, rightly or not.
        if record.state == State::Cancelled {
            return Err(JobError::wrong_state(id, "added to", &record.state));
        }
        let outline = &record.plan;
        if outline.spec != plan {
            return Err(JobError::Invalid(format!(
                "the units belong to another plan than that of job {id}: submit it with --plan"
            )));
        }
        let limit = outline.subtotal_limit();
        if let Some(ImportedUnit { unit, subtotal, .. }) =
            units.iter().find(|unit| unit.unit >= outline.units() || unit.subtotal > limit)
        {
            let units = outline.units();
            return Err(JobError::Invalid(format!(
                "unit {unit} cannot have {subtotal} solutions in this plan of {units} units"
            )));
        }
        let import = |ImportedUnit { unit, subtotal, witnesses }| {
            let outcomes = witnesses
                .into_iter()
                .map(|witness| self.enter_import(UnitId { job: id, unit }, subtotal, witness, began, now));
            outcomes.max().unwrap_or(Imported::Ignored)
        };
        Ok(units.into_iter().map(import).collect())
    }

    fn enter_import(
        &mut self,
        id: UnitId,
        subtotal: u128,
        Witness { name, machine, engine }: Witness,
        began: Option<Duration>,
        now: Duration,
    ) -> Imported {
        if !self.record(id.job).is_some_and(|record| record.has_unit(id.unit)) {
            return Imported::Ignored;
        }
        let worker = WorkerRecord { name, machine, ..WorkerRecord::default() };
        if self.ledger.roster().has_taken_back(worker.speaker(), began) {
            return Imported::Barred;
        }
        let Ok(worker) = self.ledger.admit(worker) else { return Imported::Barred };
        let vote = Vote { worker, subtotal, engine };
        if !self.jobs.contains_key(&id.job) {
            return if self.compare_late_vote(id, vote, now) { Imported::Disputed } else { Imported::Ignored };
        }
        match self.enter_vote(id, vote, Timing::default(), now) {
            Some(VoteKind::First) => Imported::Added,
            Some(VoteKind::Repeat) | None => Imported::Ignored,
            _ if self.ledger.dispute(id).is_some() => Imported::Disputed,
            Some(VoteKind::Confirms) => Imported::Confirmed,
            Some(_) => Imported::Ignored,
        }
    }
}
