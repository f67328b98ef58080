//! What has been said of each unit, and what follows from it.
//!
//! ```text
//! entries of a unit   ->   its standing            ->   the job's account
//! votes and requests       open, counted,               total, figures of checking,
//! only ever added          confirmed or disputed        disputes, who contributed
//! ```
//!
//! Only the entries and the bars are facts. A bar changes no entry: it marks its workers' votes as retracted, and the
//! accounts are then worked out again from the start, exactly as after a restart. Until such a [`reading`] ends, the job
//! carries on with its old account.

mod account;
mod dispute;
mod journal;
mod leftovers;
mod lottery;
mod needs;
mod reading;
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
    needs::{Needs, Rechecks},
    reading::{Reading, mismatch},
    roster::Roster,
    standing::{Need, Recheck, Standing, Support, Terms},
};
use self::{journal::Journal, leftovers::Leftovers, lottery::Lottery, reading::Purpose};
use crate::{
    plant::{Bug, planted},
    records::{Bar, Change, DisputeRecord, Entry, JobRecord, Vote, WorkerKey, WorkerRecord},
};

/// What a vote did to its unit.
pub(crate) struct Effect {
    pub kind: VoteKind,
    pub needed: Need,
    pub needs: Need,
}

impl Effect {
    /// Whether it was a further vote that somebody had asked for.
    pub(crate) fn is_recheck(&self, vote: Vote) -> bool {
        !matches!(self.kind, VoteKind::First | VoteKind::Repeat)
            && (self.needed != Need::Nothing || vote.worker == WorkerKey::COORDINATOR)
    }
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
    readings: BTreeMap<(JobId, Purpose), Reading>,
    leftovers: Leftovers,
    /// The disputes, or the workers that could settle them, may have changed.
    has_news: bool,
    changes: Vec<Change>,
}

impl Ledger {
    /// With no job open. `seed` must be secret from the workers.
    pub(crate) fn new(roster: Roster, disputes: Vec<DisputeRecord>, archive: Arc<dyn Archive>, seed: u64) -> Self {
        Self {
            leftovers: Leftovers::new(disputes, &roster),
            roster,
            journal: Journal::new(archive),
            lottery: Lottery::new(seed),
            accounts: BTreeMap::new(),
            readings: BTreeMap::new(),
            has_news: false,
            changes: Vec::new(),
        }
    }

    pub(crate) fn roster(&self) -> &Roster {
        &self.roster
    }

    /// The job must be open.
    pub(crate) fn account(&self, job: JobId) -> &Account {
        &self.accounts[&job]
    }

    /// Gives a worker its key, unless it is barred.
    pub(crate) fn admit(&mut self, worker: WorkerRecord) -> Result<WorkerKey, Bar> {
        match self.roster.bar_on(worker.speaker()) {
            Some(bar) => Err(bar.clone()),
            None => Ok(self.roster.enrol(worker)),
        }
    }

    /// Gives a worker its key, whatever the bars.
    pub(crate) fn enrol(&mut self, worker: WorkerRecord) -> WorkerKey {
        self.roster.enrol(worker)
    }

    /// Gives the stored workers that named no machine the one that their names now show.
    ///
    /// Returns them. Their jobs must then be opened again or reviewed, as after a bar.
    pub(crate) fn place(&mut self, directory: &Directory) -> BTreeSet<WorkerKey> {
        let placed = self.roster.place(directory, &mut self.changes);
        self.readings.retain(|_, _| placed.is_empty());
        placed
    }

    pub(crate) fn on_departure(&mut self, worker: WorkerKey) {
        self.roster.forget_unless_stored(worker);
        self.has_news = true;
    }

    /// Whether the disputes are worth another look.
    pub(crate) fn take_news(&mut self) -> bool {
        mem::take(&mut self.has_news)
    }

    /// Reads up to `most` units towards opening a job, or towards a fresh account of an open one.
    ///
    /// Once that is all, the job has the account, and this returns what its finished units need. Until then, and after
    /// an error, the job is as it was.
    pub(crate) fn open(&mut self, job: &JobRecord, most: u64) -> Result<Option<Needs>, Unreadable> {
        let (id, terms) = (job.id(), Terms::of(job, &self.roster).without_barred());
        let Some(Reading { account, needs, .. }) = self.read(job, Purpose::Open, terms, most)? else { return Ok(None) };
        self.lottery.start_draw(id, &account, job.is_share_raised, &self.roster);
        self.accounts.insert(id, account);
        self.leftovers.remove_job(id);
        self.forget_readings(id);
        self.has_news = true;
        Ok(Some(needs))
    }

    /// Reads up to `most` units of a closed job. Once that is all, returns what bars and late votes mean for it.
    pub(crate) fn review(&mut self, job: &JobRecord, most: u64) -> Result<Option<Reading>, Unreadable> {
        self.read(job, Purpose::Review, Terms::of(job, &self.roster), most)
    }

    /// A reading starts again if its terms have changed.
    fn read(
        &mut self,
        job: &JobRecord,
        purpose: Purpose,
        terms: Terms,
        most: u64,
    ) -> Result<Option<Reading>, Unreadable> {
        let (key, stored) = ((job.id(), purpose), Some(job).filter(|job| !self.accounts.contains_key(&job.id())));
        let begun = self.readings.remove(&key).filter(|reading| *reading.account.terms() == terms);
        let mut reading = begun.unwrap_or_else(|| Reading::new(purpose, terms, stored));
        if reading.advance(job, most, &self.journal, &self.roster)? {
            return Ok(Some(reading));
        }
        self.readings.insert(key, reading);
        Ok(None)
    }

    fn forget_readings(&mut self, job: JobId) {
        self.readings.retain(|&(owner, _), _| owner != job);
    }

    /// Whether the draw that [`Self::open`] began has further to go.
    pub(crate) fn is_drawing(&self, job: JobId) -> bool {
        self.lottery.is_drawing(job)
    }

    /// Takes that draw up to `most` units further.
    pub(crate) fn request_rechecks(&mut self, job: JobId, most: u64) -> Result<Vec<(u64, Effect)>, Unreadable> {
        let chosen = self.lottery.draw_on(job, self.accounts[&job].terms(), most, &self.journal, &self.roster)?;
        let request = |unit| {
            let id = UnitId { job, unit };
            let entries = self.journal.entries(id)?;
            let [before, after] = self.append(id, entries, [Entry::Request]);
            Ok((unit, self.effect(id, VoteKind::Repeat, &before, &after)))
        };
        chosen.into_iter().map(request).collect()
    }

    /// Closes a job. Its disputes stay.
    pub(crate) fn close(&mut self, job: JobId) {
        let Some(account) = self.accounts.remove(&job) else { return };
        self.lottery.forget(job);
        self.forget_readings(job);
        self.has_news = true;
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
        // The account may be older than a bar.
        self.leftovers.retract(&self.roster.barred(), &self.roster);
    }

    pub(crate) fn delete(&mut self, job: JobId) {
        self.journal.forget(job);
        self.forget_readings(job);
        self.changes.push(Change::Delete(job));
    }

    /// Enters a vote in an open job. Its worker must not be barred.
    pub(crate) fn vote(&mut self, id: UnitId, vote: Vote) -> Result<Effect, Unreadable> {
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
        self.has_news |= !is_open;
        let [before, after] =
            self.append(id, entries, [Entry::Vote(vote)].into_iter().chain(is_drawn.then_some(Entry::Request)));

        let kind = match (before.counted, &after.support) {
            (None, _) => VoteKind::First,
            (Some(first), Support::Confirmed(second, independence)) if *second == vote => {
                if independence.machines && self.roster.barred_as(first.worker).is_none() {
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
    fn append(&mut self, id: UnitId, mut entries: Vec<Entry>, new: impl IntoIterator<Item = Entry>) -> [Standing; 2] {
        let old = entries.len();
        for entry in new {
            self.journal.append(id, entry);
            entries.push(entry);
        }
        if let Some(reading) = self.readings.get_mut(&(id.job, Purpose::Open)) {
            reading.amend(id.unit, &entries, old, &self.roster);
        }
        self.accounts.get_mut(&id.job).expect("the job is open").amend(id.unit, &entries, old, &self.roster)
    }

    fn effect(&self, id: UnitId, kind: VoteKind, before: &Standing, after: &Standing) -> Effect {
        let terms = self.accounts[&id.job].terms();
        Effect { kind, needed: before.need(id.unit, terms), needs: after.need(id.unit, terms) }
    }

    /// What a unit of an open job needs.
    pub(crate) fn need(&mut self, id: UnitId) -> Result<Need, Unreadable> {
        let account = &self.accounts[&id.job];
        if !account.is_done(id.unit) {
            return Ok(Need::Count);
        }
        Ok(Standing::of(&self.journal.entries(id)?, account.terms(), &self.roster).need(id.unit, account.terms()))
    }

    /// Enters a vote that came after its job had closed, if it is news and differs from the one in the total.
    ///
    /// Returns that one. The job must then be reviewed.
    pub(crate) fn vote_late(&mut self, job: &JobRecord, unit: u64, vote: Vote) -> Result<Option<Vote>, Unreadable> {
        let (id, terms) = (UnitId { job: job.id(), unit }, Terms::of(job, &self.roster));
        let mut entries = self.journal.entries(id)?;
        let counted = Standing::of(&entries, &terms, &self.roster).counted;
        let is_news = |counted: &Vote| counted.subtotal != vote.subtotal && !entries.contains(&Entry::Vote(vote));
        let Some(counted) = counted.filter(is_news) else { return Ok(None) };
        self.roster.store(vote.worker, &mut self.changes);
        self.journal.append(id, Entry::Vote(vote));
        entries.push(Entry::Vote(vote));
        self.forget_readings(id.job);
        self.has_news = true;
        if let Support::Disputed(dispute) = Standing::of(&entries, &terms, &self.roster).support {
            self.leftovers.keep(id, &job.plan.spec, dispute.votes().to_vec(), &self.roster);
        }
        Ok(Some(counted))
    }

    /// Every open dispute with its plan, whatever has become of its job.
    pub(crate) fn disputes(&self) -> impl Iterator<Item = (UnitId, &Dispute, &PlanSpec)> {
        let open = self.accounts.iter().flat_map(|(&job, account)| {
            let plan = &account.terms().plan.spec;
            account.disputes().iter().map(move |(&unit, dispute)| (UnitId { job, unit }, dispute, plan))
        });
        self.leftovers.iter().chain(open)
    }

    pub(crate) fn dispute(&self, id: UnitId) -> Option<&Dispute> {
        self.leftovers.get(id).or_else(|| self.accounts.get(&id.job)?.disputes().get(&id.unit))
    }

    /// Whether settling the dispute may take back votes in this open job.
    pub(crate) fn bears_on(&self, dispute: &Dispute, job: JobId) -> bool {
        let is_party =
            |worker| dispute.identities().iter().any(|party| party.may_share_machine(self.roster.identity(worker)));
        self.accounts[&job].workers().any(is_party)
    }

    /// Those of [`Self::disputes`] that no bar has overtaken. The others last only until their jobs are read again.
    pub(crate) fn live_disputes(&self) -> impl Iterator<Item = (UnitId, &Dispute, &PlanSpec)> {
        self.disputes().filter(|(_, dispute, _)| dispute.workers().all(|key| self.roster.barred_as(key).is_none()))
    }

    /// A dispute that the workers' votes have settled, and the bars that follow.
    pub(crate) fn settled_by_workers(&self) -> Option<(UnitId, Vec<Bar>)> {
        self.live_disputes().find_map(|(id, dispute, _)| Some((id, dispute.bars(dispute.majority()?, &self.roster))))
    }

    /// The bars that follow from the coordinator's own count.
    pub(crate) fn bars_for(&self, dispute: &Dispute, truth: u128) -> Vec<Bar> {
        dispute.bars(truth, &self.roster)
    }

    /// The bar on the machine of a worker whose subtotal cannot be true.
    pub(crate) fn bar_for(&self, worker: WorkerKey) -> Bar {
        self.roster.bar_for(worker, false)
    }

    pub(crate) fn bar_named(&mut self, machine: &str) -> Bar {
        self.roster.bar_named(machine)
    }

    /// Returns the workers that it newly covers. Every open job that has their votes must then be opened again, and
    /// every closed one reviewed.
    pub(crate) fn bar(&mut self, bar: Bar) -> BTreeSet<WorkerKey> {
        let barred = self.roster.impose(bar, &mut self.changes);
        self.leftovers.retract(&barred, &self.roster);
        self.has_news = true;
        barred
    }

    /// Whether there was such a bar.
    pub(crate) fn unbar(&mut self, label: &str, since_1970: Duration) -> bool {
        self.roster.lift(label, since_1970, &mut self.changes)
    }

    /// Gives up a closed job's dispute that is nobody's fault.
    pub(crate) fn dismiss(&mut self, id: UnitId) {
        self.leftovers.remove(id);
    }

    /// They must be committed before the ledger is used again.
    pub(crate) fn take_changes(&mut self) -> Vec<Change> {
        let mut changes = mem::take(&mut self.changes);
        changes.extend(self.leftovers.take_changes().chain(self.journal.take_changes()));
        changes
    }

    /// Asserts that an open job's account is what a scan gives, and returns the needs of its finished units.
    #[cfg(test)]
    pub(crate) fn check_account(&self, job: JobId) -> BTreeMap<u64, Need> {
        let (account, mut needs) = (&self.accounts[&job], BTreeMap::new());
        let (terms, mut fresh) = (account.terms(), Account::new(account.terms().clone()));
        let scan = self.journal.scan(job, 0, u64::MAX, |unit, entries| {
            let standing = Standing::of(entries, terms, &self.roster);
            fresh.add(unit, entries, &standing);
            needs.extend(standing.counted.map(|_| (unit, standing.need(unit, terms))));
        });
        assert_eq!((scan, &fresh), (Ok(None), account), "the account is not what the entries give");
        needs
    }
}
