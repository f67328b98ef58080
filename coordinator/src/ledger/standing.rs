//! What follows from one unit's entries. It is always worked out afresh from them, and never amended.

use std::{collections::BTreeSet, iter};

use nqueens_solver::Engine;

use super::{
    dispute::Dispute,
    roster::{Independence, Roster},
};
use crate::{
    plant::{Bug, planted},
    records::{Entry, JobRecord, Outline, Vote, WorkerKey},
};

/// What a job brings to the reading of its entries.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Terms {
    pub plan: Outline,
    pub units: u64,
    pub recheck_percent: f64,
    pub retracted: BTreeSet<WorkerKey>,
}

impl Terms {
    pub fn of(job: &JobRecord) -> Self {
        let (plan, retracted) = (job.plan.clone(), job.retracted.clone());
        Self { plan, units: job.units_total, recheck_percent: job.recheck_percent, retracted }
    }

    /// How many of `units` are to be rechecked.
    pub(super) fn share_of(&self, units: u64) -> u64 {
        (units as f64 * self.recheck_percent / 100.0).ceil() as u64
    }
}

/// How much a confirmation is worth. Another machine matters more than another engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Strength {
    pub independence: Independence,
    pub crosses_engines: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Standing {
    /// The vote that is in the total: the first that is not retracted. Without one the unit is open.
    pub counted: Option<Vote>,
    pub support: Support,
    pub is_requested: bool,
}

/// What the other votes make of the one that is counted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Support {
    None,
    /// By the strongest of them.
    Confirmed(Vote, Strength),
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
    /// The engine that did not count the unit, if there is a second.
    pub engine: Option<Engine>,
    /// A confirmation that the unit has, and that a better placed worker could improve on.
    pub has: Option<Strength>,
}

impl Standing {
    pub fn of(entries: &[Entry], terms: &Terms, roster: &Roster) -> Self {
        let is_requested = entries.contains(&Entry::Request)
            || (terms.recheck_percent >= 100.0 && !planted(Bug::RechecksAreDroppedInSilence));
        let all = entries.iter().filter_map(|entry| if let Entry::Vote(vote) = entry { Some(*vote) } else { None });
        let mut votes = all.clone().filter(|vote| !terms.retracted.contains(&vote.worker));
        let Some(first) = votes.next() else {
            return Self { counted: None, support: Support::None, is_requested };
        };
        // A closed job keeps the units of a worker that is barred later, but nothing else that it said.
        let is_sound = |vote: &Vote| roster.barred_as(vote.worker).is_none();
        let sound = iter::once(first).chain(votes).filter(is_sound);
        let support = if entries.len() == 1 {
            Support::None
        } else if sound.clone().zip(sound.clone().skip(1)).any(|(one, next)| one.subtotal != next.subtotal) {
            Support::Disputed(Dispute::new(sound.collect(), roster))
        } else {
            let strength = |vote: Vote| Strength {
                independence: roster.identity(first.worker).independence(roster.identity(vote.worker)),
                crosses_engines: first.engine.zip(vote.engine).is_some_and(|(one, other)| one != other),
            };
            let seconds = all.filter(|vote| vote.subtotal == first.subtotal);
            let seconds = seconds.filter(|vote| is_sound(vote) || planted(Bug::ConfirmationsOutliveABar));
            let seconds = seconds.map(|vote| (vote, strength(vote)));
            let seconds = seconds.filter(|(_, strength)| strength.independence != Independence::SameName);
            let strongest = seconds.rev().max_by_key(|&(_, strength)| strength);
            strongest.map_or(Support::None, |(vote, strength)| Support::Confirmed(vote, strength))
        };
        Self { counted: Some(first), support, is_requested }
    }

    pub fn need(&self, unit: u64, terms: &Terms) -> Need {
        let Some(first) = self.counted else { return Need::Count };
        let has = match &self.support {
            Support::Disputed(dispute) if dispute.is_for_coordinator() => return Need::Nothing,
            Support::Disputed(dispute) => {
                return Need::Opinion(dispute.workers().collect(), dispute.engines().first().copied());
            }
            _ if !self.is_requested => return Need::Nothing,
            Support::None => None,
            Support::Confirmed(_, strength) => Some(*strength),
        };
        let engines = terms.plan.engines(unit);
        let used = first.engine.filter(|engine| engines.contains(engine));
        let engine = used.and_then(|used| engines.iter().copied().find(|&engine| engine != used));
        if has >= Some(Strength { independence: Independence::OtherMachine, crosses_engines: engine.is_some() }) {
            return Need::Nothing;
        }
        Need::Recheck(Recheck { counted_by: first.worker, engine, has })
    }

    /// The label of the bar on the worker that counted the unit, if no sound worker says the same.
    pub fn doubt<'a>(&self, roster: &'a Roster) -> Option<&'a str> {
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
