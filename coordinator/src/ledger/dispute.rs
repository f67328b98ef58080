//! Votes that disagree, and whom that shows to be wrong.

use std::collections::{BTreeMap, BTreeSet};

use nqueens_solver::Engine;
use nqueens_trust::Identity;

use super::roster::Roster;
use crate::records::{Bar, Vote, WorkerKey};

/// Workers settle a dispute when one subtotal is this many machines ahead. With a lead of one, two machines that
/// share a fault would have a sound one barred.
const DECISIVE_LEAD: usize = 2;

/// A unit's unretracted votes, of which some differ.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dispute {
    votes: Vec<Vote>,
    /// In the order of the votes.
    identities: Vec<Identity>,
}

impl Dispute {
    pub(crate) fn new(votes: Vec<Vote>, roster: &Roster) -> Self {
        Self { identities: votes.iter().map(|vote| roster.identity(vote.worker)).collect(), votes }
    }

    pub(crate) fn votes(&self) -> &[Vote] {
        &self.votes
    }

    pub(crate) fn workers(&self) -> impl Iterator<Item = WorkerKey> {
        self.votes.iter().map(|vote| vote.worker)
    }

    pub(crate) fn engines(&self) -> BTreeSet<Engine> {
        self.votes.iter().filter_map(|vote| vote.engine).collect()
    }

    pub(super) fn identities(&self) -> &[Identity] {
        &self.identities
    }

    fn sides(&self) -> impl Iterator<Item = (Vote, Identity)> {
        self.votes.iter().copied().zip(self.identities.iter().copied())
    }

    /// More votes cannot tell a faulty machine from a faulty engine, nor which worker of one machine is at fault.
    pub(crate) fn is_for_coordinator(&self) -> bool {
        let is_split = |(vote, identity): (Vote, Identity)| {
            self.sides().any(|(other, theirs)| other.subtotal != vote.subtotal && identity.may_share_machine(theirs))
        };
        self.engines().len() > 1
            || self.sides().any(is_split)
            || self.workers().any(|key| key == WorkerKey::COORDINATOR)
    }

    /// The subtotal that the workers' own votes establish. One machine is one voice.
    pub(super) fn majority(&self) -> Option<u128> {
        let mut voices: BTreeMap<u128, Vec<Identity>> = BTreeMap::new();
        for (vote, identity) in self.sides() {
            let side = voices.entry(vote.subtotal).or_default();
            if !side.iter().any(|&other| identity.may_share_machine(other)) {
                side.push(identity);
            }
        }
        let mut sides: Vec<(usize, u128)> = voices.into_iter().map(|(subtotal, side)| (side.len(), subtotal)).collect();
        sides.sort_unstable();
        let [.., (runner_up, _), (most, subtotal)] = sides[..] else { return None };
        (most >= runner_up + DECISIVE_LEAD && !self.is_for_coordinator()).then_some(subtotal)
    }

    /// The bars that follow if the unit's subtotal is `truth`.
    pub(super) fn bars(&self, truth: u128, roster: &Roster) -> Vec<Bar> {
        let wrong = self.sides().filter(|(vote, _)| vote.subtotal != truth && vote.worker != WorkerKey::COORDINATOR);
        let bar = |(vote, identity): (Vote, Identity)| {
            let is_sibling = |theirs| identity.independence(theirs).is_of_siblings();
            let spares_machine = self.sides().any(|(other, theirs)| other.subtotal == truth && is_sibling(theirs));
            roster.bar_for(vote.worker, spares_machine)
        };
        wrong.map(bar).collect()
    }
}
