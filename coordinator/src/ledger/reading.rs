//! Working a job's account out from its entries, a slice at a time, so that a big job keeps nobody waiting.
//!
//! ```text
//!     units   0 ............... next ............... end
//!             read, and amended |  read later, with whatever
//!             as entries come   |  entries they have by then
//! ```

use std::collections::BTreeSet;

use nqueens_proto::work::JobId;
use nqueens_solver::Sums;

use super::{
    account::{Account, sum_of},
    journal::{Journal, Unreadable},
    needs::Needs,
    roster::Roster,
    standing::{Need, Standing, Terms, counted_vote},
};
use crate::{
    plant::{Bug, planted},
    records::{Doubt, Efforts, Entry, JobRecord, WorkerKey},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// To count on, without the votes of barred workers.
    Open,
    /// To see what bars and late votes mean for a closed job. Its count and its units stay as they are.
    Review,
}

pub(crate) struct Reading {
    pub account: Account,
    /// Of an opening.
    pub(super) needs: Needs,
    /// Of a review.
    doubt: Doubt,
    purpose: Purpose,
    /// What the units so far add up to by the record's own terms, if that is to be checked.
    stored: Option<Stored>,
    next: Option<u64>,
}

struct Stored {
    retracted: BTreeSet<WorkerKey>,
    units: u64,
    sums: Sums,
}

impl Reading {
    /// `stored` is the record of a job that is closed, or was stored. Its total is checked against the entries.
    pub(super) fn new(purpose: Purpose, terms: Terms, stored: Option<&JobRecord>) -> Self {
        let stored = stored.map(|job| Stored { retracted: job.retracted.clone(), units: 0, sums: Sums::default() });
        let (needs, doubt) = Default::default();
        Self { account: Account::new(terms), needs, doubt, purpose, stored, next: Some(0) }
    }

    /// Reads up to `most` units more. Whether that was all.
    pub(super) fn advance(
        &mut self,
        job: &JobRecord,
        most: u64,
        journal: &Journal,
        roster: &Roster,
    ) -> Result<bool, Unreadable> {
        if let Some(from) = self.next {
            self.next = journal.scan(job.id(), from, most, |unit, entries| self.add(unit, entries, roster))?;
        }
        let differs = |stored: &Stored| (stored.units, stored.sums) != (job.tally.units, job.tally.sums);
        if self.next.is_none() && self.stored.as_ref().is_some_and(differs) {
            return Err(mismatch(job.id()));
        }
        Ok(self.next.is_none())
    }

    fn add(&mut self, unit: u64, entries: &[Entry], roster: &Roster) {
        let terms = self.account.terms();
        if let Some(stored) = &mut self.stored
            && let Some(vote) = counted_vote(entries, &stored.retracted)
        {
            let sum = sum_of(&mut stored.sums, terms.plan.part(unit));
            (stored.units, *sum) = (stored.units + 1, sum.wrapping_add(vote.subtotal));
        }
        let standing = Standing::of(entries, terms, roster);
        if self.purpose == Purpose::Open {
            self.needs.change(unit, &Need::Nothing, standing.need(unit, terms));
        } else if let Some(label) = standing.doubt(roster).filter(|_| !planted(Bug::EndedJobHidesItsDoubt)) {
            self.doubt.units += 1;
            if !self.doubt.machines.contains(label) {
                self.doubt.machines.insert(label.to_owned());
            }
        }
        self.account.add(unit, entries, &standing);
    }

    /// As [`Account::amend`], for an open job.
    pub(super) fn amend(&mut self, unit: u64, entries: &[Entry], old: usize, roster: &Roster) {
        if self.next.is_none_or(|next| unit < next) && !planted(Bug::ReadingMissesAVote) {
            let standings = self.account.amend(unit, entries, old, roster);
            let [needed, needs] = standings.map(|standing| standing.need(unit, self.account.terms()));
            self.needs.change(unit, &needed, needs);
        }
    }

    /// Gives a closed job the figures of its review.
    pub(crate) fn apply(&self, job: &mut JobRecord, efforts: &mut Efforts) {
        job.tally = self.account.tally();
        job.doubt = Doubt { disputed_units: self.account.disputes().len() as u64, ..self.doubt.clone() };
        self.account.credit(efforts);
    }
}

pub(crate) fn mismatch(job: JobId) -> Unreadable {
    Unreadable(format!("the subtotals of job {job} do not add up to its total"))
}
