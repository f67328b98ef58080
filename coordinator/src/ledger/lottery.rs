//! Which units are rechecked. The draws are random, so a worker cannot foresee them, yet they make up the job's share.

use std::collections::BTreeMap;

use nqueens_proto::work::JobId;
use rand::prelude::*;

use super::{
    account::Account,
    journal::{Journal, Unreadable},
    roster::Roster,
    standing::Standing,
};
use crate::{
    plant::{Bug, planted},
    records::WorkerKey,
};

pub(super) struct Lottery {
    rng: StdRng,
    /// For each open job, the first units of workers that were chosen. They come on top of its share.
    first_units: BTreeMap<JobId, u64>,
}

impl Lottery {
    pub fn new(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), first_units: BTreeMap::new() }
    }

    pub fn forget(&mut self, job: JobId) {
        self.first_units.remove(&job);
    }

    /// Whether to recheck the open unit that `worker` has just counted.
    pub fn draw(&mut self, job: JobId, account: &Account, worker: WorkerKey, roster: &Roster) -> bool {
        let share = account.terms().share_of(account.terms().units);
        if share == 0 {
            return false;
        }
        let first_units = self.first_units.entry(job).or_default();
        if account.contribution(worker).units == 0
            && (account.contributors() < share || !roster.is_proven(worker))
            && !planted(Bug::FirstUnitGoesUnchecked)
        {
            *first_units += 1;
            return true;
        }
        // Each of the units left has the same chance, and together they fill the share exactly.
        self.rng.random_range(0..account.undrawn().max(1)) < (share + *first_units).saturating_sub(account.requests())
    }

    /// Chooses units that are already done: `wanted` at random, and one of each worker that has none to be rechecked.
    pub fn draw_again(
        &mut self,
        job: JobId,
        account: &Account,
        wanted: u64,
        journal: &Journal,
        roster: &Roster,
    ) -> Result<Vec<u64>, Unreadable> {
        let terms = account.terms();
        let is_unchecked = |&worker: &WorkerKey| {
            let contribution = account.contribution(worker);
            contribution.units > 0 && contribution.units_requested == 0 && !roster.is_proven(worker)
        };
        let has_firsts = terms.percent_drawn > 0.0 && !planted(Bug::FirstUnitGoesUnchecked);
        let mut unchecked: Vec<WorkerKey> = account.workers().filter(|key| has_firsts && is_unchecked(key)).collect();
        let (mut chosen, mut wanted) = (Vec::new(), wanted);
        if terms.percent_drawn >= 100.0 || (wanted == 0 && unchecked.is_empty()) {
            return Ok(chosen);
        }
        let mut candidates = terms.units.saturating_sub(account.undrawn() + account.requests());
        journal.scan(job, |unit, entries| {
            let Standing { counted: Some(vote), is_drawn: false, .. } = Standing::of(entries, terms, roster) else {
                return;
            };
            let is_first = unchecked.binary_search(&vote.worker).map(|place| unchecked.remove(place)).is_ok();
            if is_first || self.rng.random_range(0..candidates.max(1)) < wanted {
                chosen.push(unit);
                wanted = wanted.saturating_sub(1);
            }
            candidates = candidates.saturating_sub(1);
        })?;
        Ok(chosen)
    }
}
