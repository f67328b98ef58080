//! What follows from one unit's entries. It is always worked out afresh from them, and never amended.

use std::{collections::BTreeSet, sync::Arc};

use nqueens_solver::Engine;
use nqueens_trust::Independence;

use super::{dispute::Dispute, roster::Roster};
use crate::{
    plant::{Bug, planted},
    records::{Entry, JobRecord, Outline, Vote, WorkerKey},
};

/// What a job brings to the reading of its entries.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Terms {
    pub plan: Outline,
    pub units: u64,
    pub rechecks_every_unit: bool,
    pub percent_drawn: f64,
    pub retracted: BTreeSet<WorkerKey>,
    /// The workers that were barred when these terms were made. A later bar takes another reading.
    pub barred: Arc<BTreeSet<WorkerKey>>,
}

impl Terms {
    pub(crate) fn of(job: &JobRecord, roster: &Roster) -> Self {
        Self {
            plan: job.plan.clone(),
            units: job.units_total,
            rechecks_every_unit: job.recheck_percent >= 100.0,
            percent_drawn: job.percent_drawn(),
            retracted: job.retracted.clone(),
            barred: roster.barred(),
        }
    }

    /// Those of an open job, which keeps nothing that a barred worker said.
    pub(super) fn without_barred(mut self) -> Self {
        self.retracted.extend(self.barred.iter());
        self
    }

    /// How many of `units` are to be drawn.
    pub(super) fn share_of(&self, units: u64) -> u64 {
        (units as f64 * self.percent_drawn / 100.0).ceil() as u64
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Standing {
    /// The vote that is in the total: the first that is not retracted. Without one the unit is open.
    pub counted: Option<Vote>,
    pub support: Support,
    pub is_requested: bool,
    /// Its recheck is for a second engine, if there is one.
    pub is_drawn: bool,
}

/// What the other votes make of the one that is counted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Support {
    None,
    /// By the strongest of them.
    Confirmed(Vote, Independence),
    Disputed(Dispute),
}

/// What a unit needs from workers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need {
    Nothing,
    Count,
    Recheck(Recheck),
    /// The vote of a machine that is none of these workers', with this engine.
    Opinion(Vec<WorkerKey>, Option<Engine>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Recheck {
    pub counted_by: WorkerKey,
    /// The engine that did not count the unit, if there is a second and the unit is drawn.
    pub engine: Option<Engine>,
    /// A confirmation that the unit has, and that a better placed worker could improve on.
    pub has: Option<Independence>,
}

fn votes(entries: &[Entry]) -> impl Iterator<Item = Vote> + Clone {
    entries.iter().filter_map(|entry| if let Entry::Vote(vote) = entry { Some(*vote) } else { None })
}

/// The vote that is in the total.
pub(super) fn counted_vote(entries: &[Entry], retracted: &BTreeSet<WorkerKey>) -> Option<Vote> {
    votes(entries).find(|vote| !retracted.contains(&vote.worker))
}

impl Standing {
    pub(crate) fn of(entries: &[Entry], terms: &Terms, roster: &Roster) -> Self {
        let has_request = entries.contains(&Entry::Request);
        let is_drawn = has_request || terms.percent_drawn >= 100.0;
        let is_requested = has_request || (terms.rechecks_every_unit && !planted(Bug::RechecksAreDroppedInSilence));
        let Some(first) = counted_vote(entries, &terms.retracted) else {
            return Self { counted: None, support: Support::None, is_requested, is_drawn };
        };
        // A closed job keeps the units of a worker that is barred later, but nothing else that it said.
        let sound = votes(entries).filter(|vote| {
            !terms.barred.contains(&vote.worker)
                || (planted(Bug::ConfirmationsOutliveABar) && vote.subtotal == first.subtotal)
        });
        let weigh = || nqueens_trust::support(first, sound.clone(), |vote| (vote.subtotal, roster.voice(vote)));
        let support = match (entries.len() > 1).then(weigh) {
            None | Some(nqueens_trust::Support::None) => Support::None,
            Some(nqueens_trust::Support::Confirmed(vote, independence)) => Support::Confirmed(vote, independence),
            Some(nqueens_trust::Support::Disputed) => Support::Disputed(Dispute::new(sound.collect(), roster)),
        };
        Self { counted: Some(first), support, is_requested, is_drawn }
    }

    pub(crate) fn need(&self, unit: u64, terms: &Terms) -> Need {
        let Some(first) = self.counted else { return Need::Count };
        let has = match &self.support {
            Support::Disputed(dispute) if dispute.is_for_coordinator() => return Need::Nothing,
            Support::Disputed(dispute) => {
                return Need::Opinion(dispute.workers().collect(), dispute.engines().first().copied());
            }
            _ if !self.is_requested => return Need::Nothing,
            Support::None => None,
            Support::Confirmed(_, independence) => Some(*independence),
        };
        let engines = terms.plan.engines(unit);
        let used = first.engine.filter(|engine| self.is_drawn && engines.contains(engine));
        let engine = used.and_then(|used| engines.iter().copied().find(|&engine| engine != used));
        if has.is_some_and(|has| has.machines && (has.engines || engine.is_none())) {
            return Need::Nothing;
        }
        Need::Recheck(Recheck { counted_by: first.worker, engine, has })
    }

    /// The label of the bar on the worker that counted the unit, if no sound worker says the same.
    pub(crate) fn doubt<'a>(&self, roster: &'a Roster) -> Option<&'a str> {
        let counted = self.counted?;
        let label = roster.barred_as(counted.worker)?;
        let vouches = |vote: &Vote| vote.subtotal == counted.subtotal;
        match &self.support {
            Support::Confirmed(..) => None,
            Support::Disputed(dispute) if dispute.votes().iter().any(vouches) => None,
            _ => Some(label),
        }
    }
}
