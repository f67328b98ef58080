//! Who counts which unit: a state machine with no socket, thread or clock.
//!
//! Events and `now` go in. Answers come back, and everything else gathers in the [`Outbox`]. The caller must make the
//! outbox's changes durable before it passes on any answer.
//!
//! Each line builds on those below it:
//!
//! ```text
//! Scheduler                           one handler for each event
//! reports  imports  ending  grants    the rules that the handlers apply; they keep nothing
//! Disputes  Forecasts                 what is being settled, and how long the jobs will take
//! Books                               keeps the jobs in step with the ledger
//! Dispatch                            keeps the three below in step
//! Jobs  Fleet  Leases                 each the only one to change its state
//! ```

mod books;
mod dispatch;
mod disputes;
mod ending;
mod events;
mod fitness;
mod fleet;
mod forecast;
mod grants;
mod hearings;
mod imports;
mod jobs;
mod leases;
mod reports;
#[cfg(test)]
mod tests;
mod views;
mod wording;

use std::{
    collections::BTreeSet,
    mem,
    sync::Arc,
    task::{Poll, ready},
    time::Duration,
};

use nqueens_proto::work::{Hello, JobId, Orders, Report, UnitId};
use nqueens_solver::{Plan, PlanSpec};

use self::{
    books::Books,
    dispatch::Dispatch,
    disputes::Disputes,
    events::Events,
    fleet::{Fleet, RETURN_GRACE},
    forecast::Forecasts,
    jobs::{Command, Job, Jobs},
};
pub(crate) use self::{
    events::{Counters, Event, EventKind, counted},
    hearings::{Arbitration, Recount},
    imports::{Import, Imported, ImportedUnit, Witness},
    jobs::{JobError, Timing},
    reports::Refusal,
    views::{DepartureView, JobView, MapCell, View, WorkerView},
};
use crate::{
    ledger::{Archive, Ledger, Roster, Unreadable},
    records::{Change, Contents, JobRecord, State, Vote, WorkerKey, WorkerRecord},
};

/// How often the caller should [`tick`](Scheduler::tick).
pub(crate) const TICK: Duration = Duration::from_millis(250);
/// How often running jobs' times are stored when nothing else changes.
const CHECKPOINT: Duration = Duration::from_secs(10);
/// A job whose rechecks are raised waits this long for a worker that can do them.
const RECHECK_GRACE: Duration = Duration::from_secs(10);

/// What a scheduler needs beside its store.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub lease_timeout: Duration,
    /// The time since 1970 at which `now` is zero.
    pub epoch: Duration,
    /// For the choice of rechecks, which workers must not be able to foresee.
    pub seed: u64,
    /// About so many stored units are read between two events.
    pub slice_units: u64,
}

/// What the caller must do.
pub(crate) struct Outbox {
    /// If this is set the scheduler's state is unsound. Nothing else may be done, and it must not be used again.
    pub damage: Option<Unreadable>,
    pub changes: Vec<Change>,
    /// Jobs whose views have changed.
    pub refreshed: BTreeSet<JobId>,
    /// The ids of workers that should report now.
    pub nudges: BTreeSet<u64>,
    /// The ids of workers that are given up. Their connections should close.
    pub lost: Vec<u64>,
    pub arbitrations: Vec<Arbitration>,
    /// Plans to build, and to pass to `on_plan_built`.
    pub plans: Vec<(JobId, PlanSpec)>,
}

/// The outcome of a user's command. While it is pending a big job is being read, and the caller should ask again.
pub(crate) type Outcome<T = ()> = Poll<Result<T, JobError>>;

pub(crate) struct Scheduler {
    dispatch: Dispatch,
    books: Books,
    disputes: Disputes,
    forecasts: Forecasts,
    plans_wanted: Vec<(JobId, PlanSpec)>,
    last_tick: Duration,
    last_checkpoint: Duration,
}

impl Scheduler {
    /// Carries on from what was stored, and checks the subtotals of every open job. `now` starts at zero.
    pub(crate) fn new(settings: Settings, contents: Contents, archive: Arc<dyn Archive>) -> Result<Self, Unreadable> {
        let (Settings { lease_timeout, epoch, seed, slice_units }, now) = (settings, Duration::ZERO);
        let Contents { workers, bars, disputes, jobs } = contents;
        let mut books = Books::new(Ledger::new(Roster::new(workers, bars), disputes, archive, seed), slice_units);
        let mut dispatch = Dispatch::new(Jobs::new(epoch, jobs), Fleet::new(lease_timeout), Events::new(epoch));
        for id in Vec::from_iter(dispatch.jobs.open().map(Job::id)) {
            books.open(&mut dispatch, id, now)?;
            dispatch.jobs.get_mut(id).expect("the job is open").expect_workers_until(RETURN_GRACE);
        }
        // The last coordinator may have stopped in the middle of a review.
        for (record, _) in dispatch.jobs.closed().filter(|(record, _)| !record.doubt.is_clear()) {
            books.review(record.id());
        }
        let (disputes, mut forecasts) = (Disputes::default(), Forecasts::default());
        forecasts.update(&dispatch, |_| false, now);
        Ok(Self {
            dispatch,
            books,
            disputes,
            forecasts,
            plans_wanted: Vec::new(),
            last_tick: now,
            last_checkpoint: now,
        })
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.dispatch, &self.books, &self.forecasts)
    }

    pub(crate) fn take_outbox(&mut self) -> Outbox {
        let (mut changes, damage) = self.books.take_changes();
        let mut refreshed = self.dispatch.jobs.take_changes(&mut changes);
        refreshed.extend(self.forecasts.take_refreshed());
        let (nudges, lost) = self.dispatch.fleet.take_messages();
        let (arbitrations, plans) = (self.disputes.take_arbitrations(), mem::take(&mut self.plans_wanted));
        Outbox { damage, changes, refreshed, nudges, lost, arbitrations, plans }
    }

    /// Expires leases, and does whatever else depends on time alone.
    pub(crate) fn tick(&mut self, now: Duration) {
        let Self { dispatch, books, disputes, .. } = self;
        // If the coordinator itself stood still, the silence is not the workers' fault.
        let stall = (now - mem::replace(&mut self.last_tick, now)).saturating_sub(8 * TICK);
        dispatch.advance(now);
        dispatch.fleet.excuse(stall);
        books.expire_workers(dispatch, now);
        let newcomers = dispatch.fleet.take_newcomers();
        books.place(dispatch, &newcomers, now);
        for job in dispatch.jobs.running_mut() {
            job.excuse(stall, now);
            dispatch.leases.offer_backlog(job.record(), now);
        }
        disputes.settle(books, dispatch, now);
        self.plans_wanted.extend(dispatch.jobs.tend_plans(|id| dispatch.leases.queue(id).leased() > 0, now));
        self.follow_up(now);
        if now - self.last_checkpoint >= CHECKPOINT {
            self.checkpoint(now);
        }
        self.forecast(now);
    }

    /// Reads a slice of the jobs that are behind. Whether the caller should soon call it again.
    pub(crate) fn catch_up(&mut self, now: Duration) -> bool {
        if self.books.has_arrears() {
            self.books.catch_up(&mut self.dispatch, now);
            self.follow_up(now);
        }
        self.books.has_arrears()
    }

    /// Has the running jobs' times and efforts stored.
    pub(crate) fn checkpoint(&mut self, now: Duration) {
        self.last_checkpoint = now;
        self.dispatch.advance(now);
        for job in self.dispatch.jobs.running_mut() {
            job.checkpoint(self.books.ledger().account(job.id()));
        }
    }

    pub(crate) fn on_hello(&mut self, hello: Hello, now: Duration) -> Result<(), Refusal> {
        reports::greet(&mut self.books, &mut self.dispatch, hello, now)
    }

    pub(crate) fn on_disconnected(&mut self, process: u64, now: Duration) {
        if let Some(key) = self.books.ledger().roster().key_of_process(process) {
            self.dispatch.fleet.disconnect(key, now);
        }
    }

    /// A report that a later one has overtaken gets no answer.
    pub(crate) fn on_report(
        &mut self,
        process: u64,
        report: &Report,
        now: Duration,
    ) -> Result<Option<Orders>, Refusal> {
        let Self { dispatch, books, disputes, .. } = self;
        let Some(key) = reports::hear(dispatch, books.ledger().roster(), (process, report), now)? else {
            return Ok(None);
        };
        let refused = reports::take_results(books, dispatch, (key, report), now);
        let (sequence, heartbeat) = (report.sequence, dispatch.fleet.heartbeat());
        let mut orders = Orders { sequence, heartbeat, refused, ..Orders::default() };
        if books.take_news() {
            disputes.settle(books, dispatch, now);
        }
        if report.leaving {
            reports::see_off(books, dispatch, key, now);
        } else {
            // If it has just been barred it keeps nothing, and its next report is told why.
            orders.revoked = reports::reconcile(books, dispatch, (key, &report.held), now);
            grants::grant(dispatch, books.ledger(), (key, report), &mut orders, now);
            orders.leases.iter().for_each(|lease| dispatch.begin(lease.id.job, now));
        }
        self.follow_up(now);
        self.dispatch.fleet.note_hunger(key, self.dispatch.leases.held(key).len());
        Ok(Some(orders))
    }

    pub(crate) fn on_arbitrated(&mut self, arbitration: &Arbitration, outcome: Result<Recount, String>, now: Duration) {
        self.disputes.take_recount(&mut self.books, &mut self.dispatch, (arbitration, outcome), now);
        self.disputes.settle(&mut self.books, &mut self.dispatch, now);
        self.follow_up(now);
    }

    /// Gives a job its plan, or says that it cannot be built.
    pub(crate) fn on_plan_built(&mut self, id: JobId, plan: Option<Plan>) {
        if let Some(job) = self.dispatch.jobs.get_mut(id) {
            job.take_plan(plan);
        }
    }

    /// Starts a job, whose id should be random. Returns its id, which is an earlier job's if the request is a retry.
    pub(crate) fn submit(&mut self, record: JobRecord, plan: Plan, now: Duration) -> Result<JobId, JobError> {
        if let Some(first) = self.dispatch.jobs.retried(&record)? {
            return Ok(first);
        }
        self.dispatch.advance(now);
        let id = self.dispatch.jobs.submit(record, plan, now)?;
        let opened = self.books.open(&mut self.dispatch, id, now);
        self.books.unless_damaged(opened);
        self.announce(now);
        Ok(id)
    }

    pub(crate) fn pause(&mut self, id: JobId, now: Duration) -> Outcome {
        self.dispatch.jobs.allow(id, Command::Pause)?;
        self.books.stop(&mut self.dispatch, id, State::Paused, now);
        Poll::Ready(Ok(()))
    }

    pub(crate) fn resume(&mut self, id: JobId, now: Duration) -> Outcome {
        if self.dispatch.jobs.allow(id, Command::Resume)?.state != State::Running {
            self.dispatch.resume(id, now);
            self.disputes.try_afresh(id);
            self.announce(now);
        }
        Poll::Ready(Ok(()))
    }

    pub(crate) fn cancel(&mut self, id: JobId, now: Duration) -> Outcome {
        self.dispatch.jobs.allow(id, Command::Cancel)?;
        if self.books.is_behind(id) {
            return Poll::Pending;
        }
        ending::cancel(&mut self.books, &mut self.dispatch, id, now);
        Poll::Ready(Ok(()))
    }

    /// Raises a job's share of rechecks. A closed job opens again.
    pub(crate) fn recheck(&mut self, id: JobId, percent: f64, now: Duration) -> Outcome {
        let record = self.dispatch.jobs.allow(id, Command::Recheck)?.clone();
        if record.state.is_open() {
            self.books.reread(id);
        } else {
            ready!(self.books.reopen(&mut self.dispatch, record, percent, now))?;
        }
        let job = self.dispatch.jobs.get_mut(id).ok_or(JobError::NotFound(id))?;
        job.raise_rechecks(percent, now);
        job.expect_workers_until(now + RECHECK_GRACE);
        self.books.catch_up(&mut self.dispatch, now);
        self.announce(now);
        Poll::Ready(Ok(()))
    }

    pub(crate) fn delete(&mut self, id: JobId, now: Duration) -> Result<(), JobError> {
        self.dispatch.jobs.allow(id, Command::Delete)?;
        self.books.delete(&mut self.dispatch, id, now);
        Ok(())
    }

    /// Returns what became of each unit. After an error none is entered, nor while it is pending.
    pub(crate) fn import(&mut self, id: JobId, import: &Import, now: Duration) -> Outcome<Vec<Imported>> {
        import.check(self.dispatch.jobs.allow(id, Command::Import)?)?;
        if self.books.is_behind(id) && self.dispatch.jobs.get(id).is_some() {
            return Poll::Pending;
        }
        let outcomes = import.enter(&mut self.books, &mut self.dispatch, id, now);
        self.follow_up(now);
        Poll::Ready(Ok(outcomes))
    }

    /// The operator's bar. What it cost is known once no job is behind.
    pub(crate) fn bar(&mut self, machine: &str, now: Duration) {
        let bar = self.books.bar_named(machine);
        self.books.impose(&mut self.dispatch, bar, None, now);
    }

    /// Whether there was such a bar.
    pub(crate) fn unbar(&mut self, machine: &str, now: Duration) -> bool {
        self.books.lift(&mut self.dispatch.events, machine, now)
    }

    /// Enrols the process of a local count, which votes without leases and is never kept out.
    pub(crate) fn enrol_local(&mut self, worker: WorkerRecord) -> WorkerKey {
        self.books.enrol(worker)
    }

    /// A local count takes up its job, with so many threads.
    pub(crate) fn begin_local(&mut self, id: JobId, threads: usize, now: Duration) {
        self.dispatch.begin(id, now);
        self.dispatch.jobs.get_mut(id).into_iter().for_each(|job| job.note_crew(&[threads]));
    }

    /// A local count's vote. The job must have the unit.
    pub(crate) fn enter_vote(&mut self, id: UnitId, vote: Vote, timing: Timing, now: Duration) {
        self.books.vote(&mut self.dispatch, (id, vote), timing, now);
    }

    /// Closes a local count's job, whose units are all done.
    pub(crate) fn finish(&mut self, id: JobId, now: Duration) {
        ending::finish(&mut self.books, &mut self.dispatch, id, now);
    }

    /// Settles what an event has decided, ends the jobs that it has completed, and tells idle workers of new work.
    fn follow_up(&mut self, now: Duration) {
        let Self { dispatch, books, disputes, .. } = self;
        if books.take_news() {
            disputes.settle(books, dispatch, now);
        }
        for id in Vec::from_iter(dispatch.jobs.running().map(Job::id)) {
            ending::conclude(books, dispatch, disputes, id, now);
            dispatch.rouse_idle_workers(id);
        }
    }

    /// Tells even busy workers of a job that has started running, because its first units do not wait.
    fn announce(&mut self, now: Duration) {
        self.dispatch.fleet.nudge_all();
        self.forecast(now);
    }

    fn forecast(&mut self, now: Duration) {
        self.forecasts.update(&self.dispatch, |id| self.disputes.hold_up(id, self.books.ledger()), now);
    }

    /// Asserts what must hold between any two events, by working every index out again from the entries.
    #[cfg(test)]
    pub(crate) fn check_invariants(&self) {
        let (Dispatch { jobs, fleet, leases, .. }, ledger) = (&self.dispatch, self.books.ledger());
        assert_eq!(fleet.threads(), fleet.workers().map(|worker| worker.hello.threads).sum::<usize>());
        assert!(fleet.workers().all(|it| ledger.roster().barred_as(it.key).is_none()), "a barred worker is here");
        for (worker, id) in leases.check() {
            assert!(fleet.get(worker).is_some(), "a lease's worker is gone");
            assert!(jobs.get(id.job).is_some_and(Job::is_running), "a job that is not running has a lease");
        }
        for record in jobs.open().map(Job::record) {
            let (id, account) = (record.id(), ledger.account(record.id()));
            leases.queue(id).check(&record.scope, ledger.check_account(id));
            assert_eq!((record.tally, &record.retracted), (account.tally(), &account.terms().retracted));
            assert_eq!(self.view().unit_map(id).iter().map(|cell| cell.done).sum::<u64>(), record.tally.units);
            let is_sound = account.workers().all(|key| ledger.roster().barred_as(key).is_none());
            assert!(is_sound || self.books.is_behind(id), "a barred worker's votes are left in an open job");
        }
    }
}
