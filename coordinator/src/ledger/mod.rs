//! What has been said of each unit, and what follows from it.
//!
//! ```text
//! entries of a unit   ->   its standing            ->   the job's account
//! votes and requests       open, counted,               total, figures of checking,
//! only ever added          confirmed or disputed        disputes, who contributed
//! ```
//!
//! Only the entries and the bars are facts. A bar changes no entry: it marks its workers' votes as retracted, and the
//! accounts are then worked out again from the start, exactly as after a restart.

mod account;
mod dispute;
mod journal;
mod leftovers;
mod lottery;
mod roster;
mod standing;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
    time::Duration,
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::PlanSpec;
use nqueens_trust::Directory;

pub(crate) use self::{
    account::Account,
    dispute::Dispute,
    journal::{Archive, Unreadable, for_each_unit},
    roster::Roster,
    standing::{Need, Recheck, Standing, Support, Terms},
};
use self::{journal::Journal, leftovers::Leftovers, lottery::Lottery};
use crate::{
    plant::{Bug, planted},
    records::{Bar, Change, DisputeRecord, Doubt, Efforts, Entry, JobRecord, Vote, WorkerKey, WorkerRecord},
};

/// What a vote did to its unit.
pub(crate) struct Effect {
    pub kind: VoteKind,
    pub needed: Need,
    pub needs: Need,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum VoteKind {
    /// The unit was open.
    First,
    /// The worker has said so before.
    Repeat,
    /// It is the unit's strongest confirmation so far.
    Confirms,
    /// Others have said the same, and it confirms no more than they do.
    Agrees,
    /// Nobody has given this subtotal. It holds the earlier vote, which stays in the total.
    Differs(Vote),
}

pub(crate) struct Ledger {
    roster: Roster,
    journal: Journal,
    lottery: Lottery,
    /// Of the open jobs.
    accounts: BTreeMap<JobId, Account>,
    leftovers: Leftovers,
    changes: Vec<Change>,
}

impl Ledger {
    /// With no job open. `seed` must be secret from the workers.
    pub fn new(roster: Roster, disputes: Vec<DisputeRecord>, archive: Arc<dyn Archive>, seed: u64) -> Self {
        Self {
            leftovers: Leftovers::new(disputes, &roster),
            roster,
            journal: Journal::new(archive),
            lottery: Lottery::new(seed),
            accounts: BTreeMap::new(),
            changes: Vec::new(),
        }
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// The job must be open.
    pub fn account(&self, job: JobId) -> &Account {
        &self.accounts[&job]
    }

    /// Gives a worker its key, unless it is barred.
    pub fn admit(&mut self, worker: WorkerRecord) -> Result<WorkerKey, Bar> {
        match self.roster.bar_on(worker.speaker()) {
            Some(bar) => Err(bar.clone()),
            None => Ok(self.roster.enrol(worker)),
        }
    }

    /// Gives a worker its key, whatever the bars.
    pub fn enrol(&mut self, worker: WorkerRecord) -> WorkerKey {
        self.roster.enrol(worker)
    }

    /// Gives the stored workers that named no machine the one that their names now show.
    ///
    /// Returns them. Their jobs must then be opened again or reviewed, as after a bar.
    pub fn place(&mut self, directory: &Directory) -> BTreeSet<WorkerKey> {
        self.roster.place(directory, &mut self.changes)
    }

    pub fn on_departure(&mut self, worker: WorkerKey) {
        self.roster.forget_unless_stored(worker);
    }

    /// Opens a job, or works its account out again, without the votes of any worker that has been barred.
    ///
    /// Returns what its finished units need. After an error the job is as it was.
    pub fn open<Needs: Default + Extend<(u64, Need)>>(&mut self, job: &JobRecord) -> Result<Needs, Unreadable> {
        let note = |needs: &mut Needs, unit, standing: &Standing, terms: &Terms| match standing.need(unit, terms) {
            Need::Nothing | Need::Count => {}
            need => needs.extend([(unit, need)]),
        };
        let barred_in = |account: &Account| -> Vec<WorkerKey> {
            account.workers().filter(|&key| self.roster.barred_as(key).is_some()).collect()
        };
        let mut needs = Needs::default();
        let stored = match self.accounts.get(&job.id()) {
            Some(_) => None,
            None => Some(self.scan_checked(job, |unit, standing, terms| note(&mut needs, unit, standing, terms))?),
        };
        let barred = barred_in(stored.as_ref().unwrap_or_else(|| self.account(job.id())));
        let account = match stored.filter(|_| barred.is_empty()) {
            Some(account) => account,
            None => {
                let mut terms = Terms::of(job);
                terms.retracted.extend(barred);
                needs = Needs::default();
                let visit = |unit, standing: &Standing, terms: &Terms| note(&mut needs, unit, standing, terms);
                Account::scan(job.id(), terms, &self.journal, &self.roster, visit)?
            }
        };
        self.accounts.insert(job.id(), account);
        self.leftovers.remove_job(job.id());
        Ok(needs)
    }

    /// The job's account as its record has it, if the two agree.
    fn scan_checked(&self, job: &JobRecord, visit: impl FnMut(u64, &Standing, &Terms)) -> Result<Account, Unreadable> {
        let account = Account::scan(job.id(), Terms::of(job), &self.journal, &self.roster, visit)?;
        let tally = account.tally();
        if (tally.units, tally.sums) != (job.tally.units, job.tally.sums) {
            return Err(Unreadable(format!("the subtotals of job {} do not add up to its total", job.id())));
        }
        Ok(account)
    }

    /// Chooses among an open job's finished units, so that its share is met and no worker goes unchecked.
    ///
    /// `is_raised` says that the share has grown. The finished units then get their part of it, and otherwise only
    /// what the open ones cannot make up for.
    pub fn request_rechecks(&mut self, job: JobId, is_raised: bool) -> Result<Vec<(u64, Effect)>, Unreadable> {
        let account = &self.accounts[&job];
        let (terms, undrawn) = (account.terms(), account.undrawn());
        let due = terms.share_of(terms.units).saturating_sub(undrawn);
        let due = if is_raised { due.max(terms.share_of(terms.units - undrawn)) } else { due };
        let wanted = due.saturating_sub(account.requests());
        let chosen = self.lottery.draw_again(job, account, wanted, &self.journal, &self.roster)?;
        let request = |unit| {
            let id = UnitId { job, unit };
            let entries = self.journal.entries(id)?;
            let (before, after) = self.append(id, entries, [Entry::Request]);
            Ok((unit, self.effect(id, VoteKind::Repeat, &before, &after)))
        };
        chosen.into_iter().map(request).collect()
    }

    /// Closes a job. Its disputes stay.
    pub fn close(&mut self, job: JobId) {
        let Some(account) = self.accounts.remove(&job) else { return };
        self.lottery.forget(job);
        for (&unit, dispute) in account.disputes() {
            if !planted(Bug::DisputeEndsWithItsJob) {
                self.leftovers.keep(
                    UnitId { job, unit },
                    &account.terms().plan.spec,
                    dispute.votes().to_vec(),
                    &self.roster,
                );
            }
        }
    }

    pub fn delete(&mut self, job: JobId) {
        self.journal.forget(job);
        self.changes.push(Change::Delete(job));
    }

    /// Enters a vote in an open job. Its worker must not be barred.
    pub fn vote(&mut self, id: UnitId, vote: Vote) -> Result<Effect, Unreadable> {
        let account = &self.accounts[&id.job];
        let is_open = !account.is_done(id.unit);
        let entries = if is_open { account.entries_of_open(id.unit) } else { self.journal.entries(id)? };
        if entries.contains(&Entry::Vote(vote)) {
            let standing = Standing::of(&entries, account.terms(), &self.roster);
            return Ok(self.effect(id, VoteKind::Repeat, &standing, &standing));
        }
        let is_drawn = is_open
            && entries.is_empty()
            && account.terms().percent_drawn < 100.0
            && self.lottery.draw(id.job, account, vote.worker, &self.roster);
        self.roster.store(vote.worker, &mut self.changes);
        let (before, after) =
            self.append(id, entries, [Entry::Vote(vote)].into_iter().chain(is_drawn.then_some(Entry::Request)));

        let kind = match (before.counted, &after.support) {
            (None, _) => VoteKind::First,
            (Some(first), Support::Confirmed(second, independence)) if *second == vote => {
                if independence.machines {
                    [first.worker, vote.worker].into_iter().for_each(|worker| self.roster.prove(worker));
                }
                VoteKind::Confirms
            }
            (Some(first), Support::Disputed(dispute))
                if dispute.votes().iter().filter(|other| other.subtotal == vote.subtotal).count() == 1 =>
            {
                VoteKind::Differs(first)
            }
            _ => VoteKind::Agrees,
        };
        Ok(self.effect(id, kind, &before, &after))
    }

    /// Returns the unit's standing before and after.
    fn append(
        &mut self,
        id: UnitId,
        mut entries: Vec<Entry>,
        new: impl IntoIterator<Item = Entry>,
    ) -> (Standing, Standing) {
        let account = self.accounts.get_mut(&id.job).expect("the job is open");
        let before = Standing::of(&entries, account.terms(), &self.roster);
        if !(planted(Bug::DoubleCount) && before.counted.is_some()) {
            account.remove(id.unit, &entries, &before);
        }
        for entry in new {
            self.journal.append(id, entry);
            entries.push(entry);
        }
        let after = Standing::of(&entries, account.terms(), &self.roster);
        account.add(id.unit, &entries, &after);
        (before, after)
    }

    fn effect(&self, id: UnitId, kind: VoteKind, before: &Standing, after: &Standing) -> Effect {
        let terms = self.accounts[&id.job].terms();
        Effect { kind, needed: before.need(id.unit, terms), needs: after.need(id.unit, terms) }
    }

    /// What a unit of an open job needs.
    pub fn need(&mut self, id: UnitId) -> Result<Need, Unreadable> {
        let account = &self.accounts[&id.job];
        if !account.is_done(id.unit) {
            return Ok(Need::Count);
        }
        Ok(Standing::of(&self.journal.entries(id)?, account.terms(), &self.roster).need(id.unit, account.terms()))
    }

    /// Enters a vote that came after its job had closed, if it is news and differs from the one in the total.
    ///
    /// Returns that one. The job must then be reviewed.
    pub fn vote_late(&mut self, job: &JobRecord, unit: u64, vote: Vote) -> Result<Option<Vote>, Unreadable> {
        let (id, terms) = (UnitId { job: job.id(), unit }, Terms::of(job));
        let mut entries = self.journal.entries(id)?;
        let counted = Standing::of(&entries, &terms, &self.roster).counted;
        let is_news = |counted: &Vote| counted.subtotal != vote.subtotal && !entries.contains(&Entry::Vote(vote));
        let Some(counted) = counted.filter(is_news) else { return Ok(None) };
        self.roster.store(vote.worker, &mut self.changes);
        self.journal.append(id, Entry::Vote(vote));
        entries.push(Entry::Vote(vote));
        if let Support::Disputed(dispute) = Standing::of(&entries, &terms, &self.roster).support {
            self.leftovers.keep(id, &job.plan.spec, dispute.votes().to_vec(), &self.roster);
        }
        Ok(Some(counted))
    }

    /// Every open dispute with its plan, whatever has become of its job.
    pub fn disputes(&self) -> impl Iterator<Item = (UnitId, &Dispute, &PlanSpec)> {
        let open = self.accounts.iter().flat_map(|(&job, account)| {
            let plan = &account.terms().plan.spec;
            account.disputes().iter().map(move |(&unit, dispute)| (UnitId { job, unit }, dispute, plan))
        });
        self.leftovers.iter().chain(open)
    }

    pub fn dispute(&self, id: UnitId) -> Option<&Dispute> {
        self.leftovers.get(id).or_else(|| self.accounts.get(&id.job)?.disputes().get(&id.unit))
    }

    /// Whether settling the dispute may take back votes in this open job.
    pub fn bears_on(&self, dispute: &Dispute, job: JobId) -> bool {
        let is_party =
            |worker| dispute.identities().iter().any(|party| party.may_share_machine(self.roster.identity(worker)));
        self.accounts[&job].workers().any(is_party)
    }

    /// A dispute that the workers' votes have settled, and the bars that follow.
    pub fn settled_by_workers(&self) -> Option<(UnitId, Vec<Bar>)> {
        self.disputes().find_map(|(id, dispute, _)| Some((id, dispute.bars(dispute.majority()?, &self.roster))))
    }

    /// The bars that follow from the coordinator's own count.
    pub fn bars_for(&self, dispute: &Dispute, truth: u128) -> Vec<Bar> {
        dispute.bars(truth, &self.roster)
    }

    /// The bar on the machine of a worker whose subtotal cannot be true.
    pub fn bar_for(&self, worker: WorkerKey) -> Bar {
        self.roster.bar_for(worker, false)
    }

    pub fn bar_named(&mut self, machine: &str) -> Bar {
        self.roster.bar_named(machine)
    }

    /// Returns the workers that it newly covers. Every open job that has their votes must then be opened again, and
    /// every closed one reviewed.
    pub fn bar(&mut self, bar: Bar) -> BTreeSet<WorkerKey> {
        let barred = self.roster.impose(bar, &mut self.changes);
        self.leftovers.retract(&barred, &self.roster);
        barred
    }

    /// Whether there was such a bar.
    pub fn unbar(&mut self, label: &str, since_1970: Duration) -> bool {
        self.roster.lift(label, since_1970, &mut self.changes)
    }

    /// Gives up a closed job's dispute that is nobody's fault.
    pub fn dismiss(&mut self, id: UnitId) {
        self.leftovers.remove(id);
    }

    /// Works out what the bars and late votes so far mean for a closed job. Its count and its units stay as they are.
    ///
    /// Returns its disputes.
    pub fn review(&self, job: &mut JobRecord, efforts: &mut Efforts) -> Result<Vec<(u64, Dispute)>, Unreadable> {
        let mut doubt = Doubt::default();
        let account = self.scan_checked(job, |_, standing, _| {
            if let Some(label) = standing.doubt(&self.roster).filter(|_| !planted(Bug::EndedJobHidesItsDoubt)) {
                doubt.units += 1;
                if !doubt.machines.contains(label) {
                    doubt.machines.insert(label.to_owned());
                }
            }
        })?;
        doubt.disputed_units = account.disputes().len() as u64;
        (job.tally, job.doubt) = (account.tally(), doubt);
        account.credit(efforts);
        Ok(account.disputes().clone().into_iter().collect())
    }

    /// They must be committed before the ledger is used again.
    pub fn take_changes(&mut self) -> Vec<Change> {
        let mut changes = mem::take(&mut self.changes);
        changes.extend(self.leftovers.take_changes().chain(self.journal.take_changes()));
        changes
    }

    /// Asserts that an open job's account is what a scan gives, and returns the needs of its finished units.
    #[cfg(test)]
    pub fn check_account(&self, job: JobId) -> BTreeMap<u64, Need> {
        let (account, mut needs) = (&self.accounts[&job], BTreeMap::new());
        let fresh =
            Account::scan(job, account.terms().clone(), &self.journal, &self.roster, |unit, standing, terms| {
                needs.extend(standing.counted.map(|_| (unit, standing.need(unit, terms))));
            });
        assert_eq!(fresh.as_ref(), Ok(account), "the account is not what the entries give");
        assert!(account.workers().all(|key| self.roster.barred_as(key).is_none()), "a barred worker's vote stands");
        needs
    }
}
