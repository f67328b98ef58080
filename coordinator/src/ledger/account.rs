//! What one job's standings add up to. All of it is a cache, which a scan of the entries rebuilds.

use std::collections::BTreeMap;

use nqueens_solver::{Part, Sums};
use roaring::RoaringTreemap;

use super::{
    dispute::Dispute,
    roster::Roster,
    standing::{Standing, Support, Terms},
};
use crate::{
    plant::{Bug, planted},
    records::{Efforts, Entry, Tally, WorkerKey},
};

/// One worker's unretracted votes in a job.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Contribution {
    /// Units whose subtotal in the total is this worker's.
    pub units: u64,
    /// Those of them for which a recheck is requested.
    pub units_requested: u64,
    pub rechecks: u64,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Account {
    terms: Terms,
    tally: Tally,
    done: RoaringTreemap,
    /// How many units have a request, and those of them that are open again.
    requests: u64,
    open_requests: RoaringTreemap,
    contributions: BTreeMap<WorkerKey, Contribution>,
    disputes: BTreeMap<u64, Dispute>,
    /// How many times the sums have wrapped around, which true subtotals cannot cause.
    overflows: u64,
}

impl Account {
    /// With no unit added.
    pub(super) fn new(terms: Terms) -> Self {
        Self {
            terms,
            tally: Tally::default(),
            done: RoaringTreemap::new(),
            requests: 0,
            open_requests: RoaringTreemap::new(),
            contributions: BTreeMap::new(),
            disputes: BTreeMap::new(),
            overflows: 0,
        }
    }

    pub(crate) fn terms(&self) -> &Terms {
        &self.terms
    }

    pub(crate) fn tally(&self) -> Tally {
        self.tally
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.overflows > 0
    }

    pub(crate) fn done(&self) -> &RoaringTreemap {
        &self.done
    }

    pub(crate) fn is_done(&self, unit: u64) -> bool {
        self.done.contains(unit)
    }

    /// How many units below this one are done.
    pub(crate) fn done_below(&self, unit: u64) -> u64 {
        unit.checked_sub(1).map_or(0, |last| self.done.rank(last))
    }

    pub(crate) fn disputes(&self) -> &BTreeMap<u64, Dispute> {
        &self.disputes
    }

    /// The workers that have an unretracted vote.
    pub(crate) fn workers(&self) -> impl Iterator<Item = WorkerKey> {
        self.contributions.keys().copied()
    }

    /// Brings the numbers of units in `efforts` up to date.
    pub(crate) fn credit(&self, efforts: &mut Efforts) {
        efforts.values_mut().for_each(|effort| (effort.units, effort.rechecks) = (0, 0));
        for (&worker, contribution) in &self.contributions {
            let effort = efforts.entry(worker).or_default();
            (effort.units, effort.rechecks) = (contribution.units, contribution.rechecks);
        }
    }

    pub(super) fn contribution(&self, worker: WorkerKey) -> Contribution {
        self.contributions.get(&worker).copied().unwrap_or_default()
    }

    pub(super) fn contributors(&self) -> u64 {
        self.contributions.len() as u64
    }

    pub(super) fn requests(&self) -> u64 {
        self.requests
    }

    /// The open units that have no request.
    pub(super) fn undrawn(&self) -> u64 {
        self.terms.units.saturating_sub(self.tally.units + self.open_requests.len())
    }

    /// All that matters of an open unit's entries.
    pub(super) fn entries_of_open(&self, unit: u64) -> Vec<Entry> {
        Vec::from_iter(self.open_requests.contains(unit).then_some(Entry::Request))
    }

    pub(super) fn add(&mut self, unit: u64, entries: &[Entry], standing: &Standing) {
        for entry in entries {
            if let Entry::Vote(vote) = entry
                && standing.counted != Some(*vote)
                && !self.terms.retracted.contains(&vote.worker)
            {
                self.contributions.entry(vote.worker).or_default();
            }
        }
        if standing.counted.is_some() {
            self.done.insert(unit);
        } else if entries.contains(&Entry::Request) {
            self.open_requests.insert(unit);
        }
        if let Support::Disputed(dispute) = &standing.support {
            self.disputes.insert(unit, dispute.clone());
        }
        self.weigh(unit, entries, standing, 1);
    }

    /// Follows a unit from its first `old` entries to all of them. Returns its standing before and after.
    pub(super) fn amend(&mut self, unit: u64, entries: &[Entry], old: usize, roster: &Roster) -> [Standing; 2] {
        let [before, after] = [&entries[..old], entries].map(|entries| Standing::of(entries, &self.terms, roster));
        if old > 0 && !(planted(Bug::DoubleCount) && before.counted.is_some()) {
            self.open_requests.remove(unit);
            self.disputes.remove(&unit);
            self.weigh(unit, &entries[..old], &before, -1);
        }
        self.add(unit, entries, &after);
        [before, after]
    }

    fn weigh(&mut self, unit: u64, entries: &[Entry], standing: &Standing, sign: i64) {
        let step = |count: &mut u64, applies: bool| *count = count.wrapping_add_signed(sign * i64::from(applies));
        step(&mut self.requests, entries.contains(&Entry::Request));
        let Some(vote) = standing.counted else { return };

        let (tally, part) = (&mut self.tally, self.terms.plan.part(unit));
        let sum = sum_of(&mut tally.sums, part);
        let wraps;
        (*sum, wraps) = if sign > 0 { sum.overflowing_add(vote.subtotal) } else { sum.overflowing_sub(vote.subtotal) };
        step(&mut self.overflows, wraps);
        step(&mut tally.units, true);
        step(&mut tally.turn_units, part != Part::Total);

        let contribution = self.contributions.entry(vote.worker).or_default();
        step(&mut contribution.units, true);
        step(&mut contribution.units_requested, standing.is_requested);
        match standing.support {
            Support::None => step(&mut tally.unconfirmed, standing.is_requested),
            Support::Disputed(_) => step(&mut tally.unconfirmed, true),
            Support::Confirmed(second, independence) => {
                step(&mut tally.confirmed, true);
                step(&mut tally.confirmed_on_same_machine, !independence.machines);
                step(&mut tally.confirmed_on_unknown_machine, !independence.is_placed);
                step(&mut tally.cross_checked, independence.engines);
                step(&mut self.contributions.entry(second.worker).or_default().rechecks, true);
            }
        }
    }
}

pub(super) fn sum_of(sums: &mut Sums, part: Part) -> &mut u128 {
    match part {
        Part::Total => &mut sums.total,
        Part::HalfTurn => &mut sums.half_turn,
        Part::QuarterTurn => &mut sums.quarter_turn,
    }
}
