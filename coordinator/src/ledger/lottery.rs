//! Which units are rechecked. The draws are random, so a worker cannot foresee them, yet they make up the job's share.

use std::collections::BTreeMap;

use nqueens_proto::work::JobId;
use rand::prelude::*;

use super::{
    account::Account,
    journal::{Journal, Unreadable},
    roster::Roster,
    standing::{Standing, Terms},
};
use crate::{
    plant::{Bug, planted},
    records::WorkerKey,
};

pub(super) struct Lottery {
    rng: StdRng,
    /// For each open job, the first units of workers that were chosen. They come on top of its share.
    first_units: BTreeMap<JobId, u64>,
    draws: BTreeMap<JobId, Draw>,
}

/// A draw among a job's finished units, which is made a slice at a time.
struct Draw {
    next: u64,
    wanted: u64,
    candidates: u64,
    /// The workers that have no unit to be rechecked, rising.
    unchecked: Vec<WorkerKey>,
}

impl Lottery {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), first_units: BTreeMap::new(), draws: BTreeMap::new() }
    }

    pub(super) fn forget(&mut self, job: JobId) {
        self.first_units.remove(&job);
        self.draws.remove(&job);
    }

    /// Whether to recheck the open unit that `worker` has just counted.
    pub(super) fn draw(&mut self, job: JobId, account: &Account, worker: WorkerKey, roster: &Roster) -> bool {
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

    /// Starts to choose among a job's finished units, so that its share is met and no worker goes unchecked.
    ///
    /// `is_raised` says that the share has grown. The finished units then get their part of it, and otherwise only
    /// what the open ones cannot make up for.
    pub(super) fn start_draw(&mut self, job: JobId, account: &Account, is_raised: bool, roster: &Roster) {
        let (terms, undrawn) = (account.terms(), account.undrawn());
        let due = terms.share_of(terms.units).saturating_sub(undrawn);
        let due = if is_raised { due.max(terms.share_of(terms.units - undrawn)) } else { due };
        let wanted = due.saturating_sub(account.requests());
        let is_unchecked = |&worker: &WorkerKey| {
            let contribution = account.contribution(worker);
            contribution.units > 0 && contribution.units_requested == 0 && !roster.is_proven(worker)
        };
        let has_firsts = terms.percent_drawn > 0.0 && !planted(Bug::FirstUnitGoesUnchecked);
        let unchecked: Vec<WorkerKey> = account.workers().filter(|key| has_firsts && is_unchecked(key)).collect();
        self.draws.remove(&job);
        if terms.percent_drawn < 100.0 && (wanted > 0 || !unchecked.is_empty()) {
            let candidates = terms.units.saturating_sub(undrawn + account.requests());
            self.draws.insert(job, Draw { next: 0, wanted, candidates, unchecked });
        }
    }

    pub(super) fn is_drawing(&self, job: JobId) -> bool {
        self.draws.contains_key(&job)
    }

    /// The units that it chooses among the next `most`.
    pub(super) fn draw_on(
        &mut self,
        job: JobId,
        terms: &Terms,
        most: u64,
        journal: &Journal,
        roster: &Roster,
    ) -> Result<Vec<u64>, Unreadable> {
        let mut chosen = Vec::new();
        let Some(mut draw) = self.draws.remove(&job) else { return Ok(chosen) };
        let next = journal.scan(job, draw.next, most, |unit, entries| {
            let Standing { counted: Some(vote), is_drawn: false, .. } = Standing::of(entries, terms, roster) else {
                return;
            };
            let is_first = draw.unchecked.binary_search(&vote.worker).map(|at| draw.unchecked.remove(at)).is_ok();
            if is_first || self.rng.random_range(0..draw.candidates.max(1)) < draw.wanted {
                chosen.push(unit);
                draw.wanted = draw.wanted.saturating_sub(1);
            }
            draw.candidates = draw.candidates.saturating_sub(1);
        })?;
        self.draws.extend(next.map(|next| (job, Draw { next, ..draw })));
        Ok(chosen)
    }
}
