//! Whether a unit should go to a worker.

use std::time::Duration;

use nqueens_solver::Engine;
use nqueens_trust::Independence;

use super::{
    fleet::{Fleet, Worker},
    jobs::Job,
    leases::{Credentials, Losses},
};
use crate::{
    ledger::{Need, Roster},
    records::{JobRecord, WorkerKey},
};

/// One job, among the workers that there are now.
#[derive(Clone, Copy)]
pub(super) struct Fitness<'a> {
    job: &'a JobRecord,
    prefers_other_machines: bool,
    fleet: &'a Fleet,
    roster: &'a Roster,
    now: Duration,
}

impl<'a> Fitness<'a> {
    pub(super) fn new(job: &'a Job, fleet: &'a Fleet, roster: &'a Roster, now: Duration) -> Self {
        Self { job: job.record(), prefers_other_machines: job.prefers_other_machines(), fleet, roster, now }
    }

    /// The engine to ask the worker for.
    pub(super) fn engine(&self, worker: &Worker, need: &Need) -> Option<Engine> {
        let wanted = match need {
            Need::Nothing | Need::Count => self.job.engine,
            Need::Recheck(recheck) => recheck.engine,
            Need::Opinion(_, engine) => *engine,
        };
        wanted.filter(|engine| worker.hello.engines.contains(engine))
    }

    /// Whether the worker's vote would tell anything new.
    pub(super) fn helps(&self, worker: &Worker, need: &Need) -> bool {
        match need {
            Need::Nothing => false,
            Need::Count => true,
            Need::Recheck(recheck) => {
                let engines = self.engine(worker, need).is_some();
                let independence = Independence { engines, ..self.independence(worker, recheck.counted_by) };
                // A worker's own recount, even by another engine, would share the faults of its machine.
                independence.workers && Some(independence) > recheck.has
            }
            Need::Opinion(parties, engine) => {
                parties.iter().all(|&party| self.independence(worker, party).machines)
                    && self.engine(worker, need) == *engine
            }
        }
    }

    /// Whether it helps, and no worker that is here would be a better choice.
    pub(super) fn suits(&self, worker: &Worker, need: &Need, losses: &Losses) -> bool {
        self.helps(worker, need)
            && (losses.selects() || !self.is_for_another_machine(worker, need))
            && self.is_fair_trial(worker, need, losses)
    }

    /// Whether no worker that is here is less likely to be the cause of the unit's losses.
    pub(super) fn is_fair_trial(&self, worker: &Worker, need: &Need, losses: &Losses) -> bool {
        let credentials = |worker: &Worker| losses.credentials(worker.identity, worker.joined);
        let own = credentials(worker);
        let is_better = |other: &Worker| credentials(other) > own && self.helps(other, need);
        own == Credentials::BEST || (!losses.is_fatal() && !self.fleet.responsive(self.job, self.now).any(is_better))
    }

    /// A recheck stays on the machine that counted the unit only if there is no other.
    fn is_for_another_machine(&self, worker: &Worker, need: &Need) -> bool {
        let Need::Recheck(recheck) = need else { return false };
        let first = self.roster.identity(recheck.counted_by);
        let mut others = self.fleet.responsive(self.job, self.now).chain(self.fleet.returning(self.job, self.now));
        self.prefers_other_machines
            && first.may_share_machine(worker.identity)
            && others.any(|other| !first.may_share_machine(other.identity))
    }

    fn independence(&self, worker: &Worker, other: WorkerKey) -> Independence {
        worker.identity.independence(self.roster.identity(other))
    }
}
