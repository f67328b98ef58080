//! Which of a job's units wait for a worker, and who holds the others.
//!
//! The ledger says what a unit needs. A unit that needs something is in exactly one place here: beyond the cursor if it
//! has yet to be counted, in a group of rechecks, or in a claim.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, btree_map},
    mem,
    ops::{Bound, Range},
    time::Duration,
};

use nqueens_solver::Engine;

use super::losses::Losses;
use crate::{
    ledger::{Account, Need, Needs, Recheck, Rechecks},
    records::WorkerKey,
};

const MOST_COPIES: usize = 4;

/// One worker's hold on a unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lease {
    pub worker: WorkerKey,
    pub granted: Duration,
    /// By the worker's word, so it precedes `granted` if the lease was made for a unit that was under way.
    pub started: Option<Duration>,
    /// The core seconds that were added to the job's service in advance.
    pub charged: f64,
    pub engine: Option<Engine>,
}

/// A unit that is leased, or that must not wait among the rest.
#[derive(Debug)]
pub(crate) struct Claim {
    pub need: Need,
    pub leases: Vec<Lease>,
    pub losses: Losses,
}

impl Claim {
    pub(crate) fn lease_of(&self, worker: WorkerKey) -> Option<&Lease> {
        self.leases.iter().find(|lease| lease.worker == worker)
    }

    /// Whether every holder has had far longer than a unit usually takes.
    fn is_overdue(&self, usual_seconds: Option<f64>, now: Duration) -> bool {
        let is_late = |usual| self.leases.iter().all(|lease| (now - lease.granted).as_secs_f64() > 1.0 + 4.0 * usual);
        self.leases.len() < MOST_COPIES && usual_seconds.is_some_and(is_late)
    }
}

/// Leased units that are worth a copy, the best last. The lists may be stale.
#[derive(Debug, Default)]
struct Stragglers {
    overdue: Vec<u64>,
    on_time: Vec<u64>,
}

/// How far one worker has looked, so that it passes over each unit that does not suit it only once.
#[derive(Clone, Copy, Default)]
pub(crate) struct Search {
    next_returned: u64,
    last_unsuited: Option<Recheck>,
}

#[derive(Debug, Default)]
pub(crate) struct Queue {
    /// Every open unit below this has a claim.
    cursor: u64,
    claims: BTreeMap<u64, Claim>,
    /// How many claims are of open units.
    open_claims: u64,
    /// The claims that have no lease.
    returned: BTreeSet<u64>,
    rechecks: Rechecks,
    stragglers: Option<Stragglers>,
    /// Units that came up for grabs since idle workers were last nudged.
    on_offer: u64,
}

impl Queue {
    pub(super) fn new(Needs { rechecks, opinions }: Needs) -> Self {
        let mut queue = Self { rechecks, ..Self::default() };
        opinions.into_iter().for_each(|(unit, need)| queue.set_need(unit, &Need::Nothing, need));
        queue
    }

    pub(crate) fn claim(&self, unit: u64) -> Option<&Claim> {
        self.claims.get(&unit)
    }

    pub(crate) fn claims(&self) -> impl Iterator<Item = (u64, &Claim)> {
        self.claims.iter().map(|(&unit, claim)| (unit, claim))
    }

    pub(super) fn into_claims(self) -> BTreeMap<u64, Claim> {
        self.claims
    }

    pub(crate) fn leased(&self) -> u64 {
        (self.claims.len() - self.returned.len()) as u64
    }

    /// Whether any worker has a thread on one of the units.
    pub(crate) fn is_being_counted(&self) -> bool {
        self.claims.values().flat_map(|claim| &claim.leases).any(|lease| lease.started.is_some())
    }

    /// Of a job's `units_left` open units, those that have no claim.
    pub(crate) fn fresh(&self, units_left: u64) -> u64 {
        units_left.saturating_sub(self.open_claims)
    }

    /// Units that wait for a worker.
    pub(crate) fn backlog(&self, units_left: u64) -> u64 {
        self.fresh(units_left) + self.returned.len() as u64 + self.rechecks.len()
    }

    /// Every kind of recheck that is waiting or under way.
    pub(crate) fn pending_rechecks(&self) -> impl Iterator<Item = Recheck> {
        let claimed = self.claims.values().filter(|claim| !claim.losses.is_fatal());
        let claimed =
            claimed.filter_map(|claim| if let Need::Recheck(recheck) = claim.need { Some(recheck) } else { None });
        self.rechecks.by_kind().keys().copied().chain(claimed)
    }

    /// Follows a change in what a unit needs. Its leases stay, even if they are no longer of use.
    pub(super) fn set_need(&mut self, unit: u64, old: &Need, new: Need) {
        self.offer(u64::from(new != Need::Nothing));
        if *old == new {
            return;
        }
        if let Some(claim) = self.claims.get_mut(&unit) {
            self.open_claims -= u64::from(claim.need == Need::Count);
            self.open_claims += u64::from(new == Need::Count);
            (claim.need, claim.losses) = (new, Losses::default());
        } else {
            self.rechecks.remove(unit, old);
            match new {
                Need::Nothing => return,
                Need::Recheck(recheck) => return self.rechecks.insert(unit, recheck),
                need => drop(self.ensure_claim(unit, need)),
            }
        }
        self.put_away_if_unleased(unit);
    }

    /// Takes over a claim from the queue that this one replaces.
    pub(super) fn adopt(&mut self, unit: u64, old: Claim, need: Need) {
        let losses = if old.need == need { old.losses } else { Losses::default() };
        let claim = self.ensure_claim(unit, need);
        (claim.leases, claim.losses) = (old.leases, losses);
        self.returned.remove(&unit);
        self.put_away_if_unleased(unit);
    }

    pub(super) fn lease(&mut self, unit: u64, need: Need, lease: Lease) -> &Claim {
        let leases = &mut self.ensure_claim(unit, need).leases;
        leases.reserve_exact(1);
        leases.push(lease);
        if leases.len() == 1 {
            self.returned.remove(&unit);
            if let Some(stragglers) = &mut self.stragglers {
                stragglers.on_time.push(unit);
            }
        }
        &self.claims[&unit]
    }

    pub(super) fn lease_mut(&mut self, unit: u64, worker: WorkerKey) -> Option<&mut Lease> {
        self.claims.get_mut(&unit)?.leases.iter_mut().find(|lease| lease.worker == worker)
    }

    pub(super) fn unlease(&mut self, unit: u64, worker: WorkerKey) -> Option<Lease> {
        let leases = &mut self.claims.get_mut(&unit)?.leases;
        let lease = leases.swap_remove(leases.iter().position(|lease| lease.worker == worker)?);
        self.put_away_if_unleased(unit);
        Some(lease)
    }

    pub(super) fn losses_mut(&mut self, unit: u64) -> Option<&mut Losses> {
        self.claims.get_mut(&unit).map(|claim| &mut claim.losses)
    }

    pub(super) fn forget_losses(&mut self) {
        self.claims.values_mut().for_each(|claim| claim.losses = Losses::default());
    }

    fn ensure_claim(&mut self, unit: u64, need: Need) -> &mut Claim {
        self.rechecks.remove(unit, &need);
        self.claims.entry(unit).or_insert_with(|| {
            self.open_claims += u64::from(need == Need::Count);
            Claim { need, leases: Vec::new(), losses: Losses::default() }
        })
    }

    fn put_away_if_unleased(&mut self, unit: u64) {
        let btree_map::Entry::Occupied(claim) = self.claims.entry(unit) else { return };
        match claim.get() {
            Claim { leases, .. } if !leases.is_empty() => {}
            Claim { need: Need::Nothing, .. } => {
                claim.remove();
                self.returned.remove(&unit);
            }
            &Claim { need: Need::Recheck(recheck), ref losses, .. } if losses.is_empty() => {
                claim.remove();
                self.returned.remove(&unit);
                self.rechecks.insert(unit, recheck);
            }
            _ => drop(self.returned.insert(unit)),
        }
    }

    pub(super) fn offer(&mut self, units: u64) {
        self.on_offer += units;
    }

    pub(super) fn take_offer(&mut self) -> u64 {
        mem::take(&mut self.on_offer)
    }

    /// The next unit that `suits` a worker and has no lease. Those that have waited once go first, then rechecks.
    pub(super) fn next_unleased(
        &mut self,
        (scope, account): (&[Range<u64>], &Account),
        search: &mut Search,
        mut suits: impl FnMut(&Need, &Losses) -> bool,
    ) -> Option<(u64, Need)> {
        for &unit in self.returned.range(search.next_returned..) {
            let claim = &self.claims[&unit];
            if suits(&claim.need, &claim.losses) {
                return Some((unit, claim.need.clone()));
            }
            search.next_returned = unit + 1;
        }
        let from = search.last_unsuited.map_or(Bound::Unbounded, Bound::Excluded);
        for (&recheck, units) in self.rechecks.by_kind().range((from, Bound::Unbounded)) {
            if suits(&Need::Recheck(recheck), &Losses::default()) {
                return Some((units.min()?, Need::Recheck(recheck)));
            }
            search.last_unsuited = Some(recheck);
        }
        for range in &scope[scope.partition_point(|range| range.end <= self.cursor)..] {
            let is_fresh = |&unit: &u64| !account.is_done(unit) && !self.claims.contains_key(&unit);
            self.cursor = (self.cursor.max(range.start)..range.end).find(is_fresh).unwrap_or(range.end);
            if self.cursor < range.end {
                return Some((self.cursor, Need::Count));
            }
        }
        None
    }

    /// A leased unit that `suits` a worker as a copy: an overdue one, or for a thread that would stand idle, any.
    pub(super) fn next_copy(
        &mut self,
        is_idle: bool,
        (usual_seconds, now): (Option<f64>, Duration),
        mut suits: impl FnMut(&Claim) -> bool,
    ) -> Option<(u64, Need)> {
        self.stragglers(usual_seconds, now);
        let stragglers = self.stragglers.as_mut()?;
        let units = if is_idle { &mut stragglers.on_time } else { &mut stragglers.overdue };
        for index in (0..units.len()).rev() {
            let claim = self.claims.get(&units[index]).filter(|claim| {
                let is_worth_a_copy =
                    if is_idle { claim.leases.len() == 1 } else { claim.is_overdue(usual_seconds, now) };
                is_worth_a_copy && !claim.losses.isolates()
            });
            match claim {
                Some(claim) if suits(claim) => return Some((units.remove(index), claim.need.clone())),
                Some(_) => {}
                None => drop(units.remove(index)),
            }
        }
        None
    }

    pub(super) fn forget_stragglers(&mut self) {
        self.stragglers = None;
    }

    /// How many leased units are worth a copy.
    pub(super) fn stragglers(&mut self, usual_seconds: Option<f64>, now: Duration) -> u64 {
        let stragglers = self.stragglers.get_or_insert_with(|| {
            let mut stragglers = Stragglers::default();
            let mut claims: Vec<_> = self.claims.iter().filter(|(_, claim)| !claim.leases.is_empty()).collect();
            // A unit that nobody has started will end last. After those, the one that has run longest is most in doubt.
            claims.sort_by_key(|(_, claim)| Reverse(claim.leases.iter().map(|lease| lease.started).max()));
            for (&unit, claim) in claims {
                if claim.is_overdue(usual_seconds, now) {
                    stragglers.overdue.push(unit);
                } else if claim.leases.len() == 1 {
                    stragglers.on_time.push(unit);
                }
            }
            stragglers
        });
        (stragglers.overdue.len() + stragglers.on_time.len()) as u64
    }

    /// Asserts that the queue holds exactly what the ledger says is needed. `needs` are those of the finished units.
    #[cfg(test)]
    pub(crate) fn check(&self, scope: &[Range<u64>], mut needs: BTreeMap<u64, Need>) {
        for unit in scope.iter().cloned().flatten() {
            if unit < self.cursor || self.claims.contains_key(&unit) {
                needs.entry(unit).or_insert(Need::Count);
            }
        }
        needs.retain(|_, need| *need != Need::Nothing);
        let grouped = self
            .rechecks
            .by_kind()
            .iter()
            .flat_map(|(&kind, units)| units.iter().map(move |unit| (unit, Need::Recheck(kind))));
        assert_eq!(self.rechecks.by_kind().values().map(|units| units.len()).sum::<u64>(), self.rechecks.len());
        let mut held: Vec<_> = self.claims().map(|(unit, claim)| (unit, claim.need.clone())).chain(grouped).collect();
        held.sort_by_key(|&(unit, _)| unit);
        assert_eq!(held, Vec::from_iter(needs), "a unit is lost, or in two places");
        assert!(
            self.claims().filter(|(_, claim)| claim.leases.is_empty()).map(|(unit, _)| unit).eq(self.returned.clone())
        );
        assert_eq!(self.claims().filter(|(_, claim)| claim.need == Need::Count).count() as u64, self.open_claims);
    }
}
