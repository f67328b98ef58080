//! One job whose units may yet be counted: its figures, its place among its rivals, and how long it has waited.

use std::{mem, time::Duration};

use nqueens_proto::work::JobId;
use nqueens_solver::{Part, Plan};
use nqueens_trust::Notice;

use super::costs::Costs;
use crate::{
    ledger::{Account, Effect, VoteKind},
    records::{Crew, Efforts, Imports, JobRecord, State, Vote},
};

/// A new job's first core seconds are urgent, so that a small job does not wait for a huge one's units to end.
const HEAD_START: f64 = 3.0;
/// A job that has stood still for this long gives its plan up.
const PLAN_IDLE: Duration = Duration::from_secs(600);

/// The core time that a vote took, as far as it is believed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    pub seconds: f64,
    /// If the coordinator saw the whole of the unit's time: its wall seconds, and the threads of the worker's machine.
    pub whole: Option<(f64, usize)>,
}

pub(crate) struct Job {
    record: JobRecord,
    efforts: Efforts,
    is_record_unsaved: bool,
    /// They are many, so they are stored only now and then.
    are_efforts_unsaved: bool,
    costs: Costs,
    service: f64,
    /// Units are urgent until `service` reaches this.
    head_start_ends: f64,
    /// When a unit was last counted or confirmed.
    last_progress: Duration,
    expects_workers_until: Duration,
    prefers_other_machines: bool,
    last_failure: Option<String>,
}

impl Job {
    pub(super) fn new(record: JobRecord, efforts: Efforts, service: f64, now: Duration) -> Self {
        Self {
            head_start_ends: service + HEAD_START - record.times.core(),
            record,
            efforts,
            is_record_unsaved: false,
            are_efforts_unsaved: false,
            costs: Costs::Unknown,
            service,
            last_progress: now,
            expects_workers_until: now,
            prefers_other_machines: true,
            last_failure: None,
        }
    }

    pub(crate) fn id(&self) -> JobId {
        self.record.id()
    }

    pub(crate) fn record(&self) -> &JobRecord {
        &self.record
    }

    pub(crate) fn efforts(&self) -> &Efforts {
        &self.efforts
    }

    pub(crate) fn is_running(&self) -> bool {
        self.record.state == State::Running
    }

    pub(super) fn mark(&mut self) {
        self.is_record_unsaved = true;
    }

    /// If the record must be stored, whether the efforts must be too.
    pub(super) fn take_mark(&mut self) -> Option<bool> {
        mem::take(&mut self.is_record_unsaved).then(|| mem::take(&mut self.are_efforts_unsaved))
    }

    pub(super) fn resume(&mut self, service: f64, now: Duration) {
        (self.record.state, self.record.finished_at) = (State::Running, None);
        (self.service, self.head_start_ends) = (service, service + HEAD_START - self.record.times.core());
        (self.last_progress, self.last_failure) = (now, None);
        self.mark();
    }

    pub(super) fn stop(&mut self, state: State, account: &Account, since_1970: Duration) {
        self.record.finished_at = state.has_ended().then_some(since_1970);
        (self.record.state, self.costs) = (state, Costs::Unknown);
        self.checkpoint(account);
    }

    pub(super) fn close(self) -> (JobRecord, Efforts) {
        (self.record, self.efforts)
    }

    /// Gives a job that has all its units its last figures.
    pub(crate) fn complete(&mut self, notices: Vec<Notice>) {
        let record = &mut self.record;
        assert_eq!(record.units_left(), 0, "a job finishes with its last unit");
        (record.cost_done, record.rechecks_skipped) = (record.cost_total, record.tally.unconfirmed);
        record.notices.extend(notices);
        self.mark();
    }

    /// Has its times and efforts stored.
    pub(crate) fn checkpoint(&mut self, account: &Account) {
        account.credit(&mut self.efforts);
        self.are_efforts_unsaved |= !self.efforts.is_empty();
        self.mark();
    }

    /// Takes the figures of a vote. The ledger's tally comes with [`Self::follow`].
    pub(crate) fn note_vote(&mut self, unit: u64, vote: Vote, effect: &Effect, timing: Timing, now: Duration) {
        let (cost, record) = (self.cost_of(unit), &mut self.record);
        if effect.kind == VoteKind::First {
            record.times.useful += timing.seconds;
            // Only the last unit completes the job, whatever the others were taken to cost.
            let most = record.cost_left().saturating_sub(u128::from(record.units_left() - 1));
            record.cost_done += if record.units_left() == 1 { most } else { most.min(cost.into()) };
            if record.plan.part(unit) == Part::Total {
                record.regression.add(cost, vote.subtotal);
            }
        } else if effect.is_recheck(vote) {
            record.times.recheck += timing.seconds;
        } else {
            record.times.duplicate += timing.seconds;
        }
        match effect.kind {
            VoteKind::First | VoteKind::Confirms => self.last_progress = now,
            VoteKind::Differs(_) => record.disagreements += 1,
            VoteKind::Repeat | VoteKind::Agrees => {}
        }
        let effort = self.efforts.entry(vote.worker).or_default();
        effort.seconds += timing.seconds;
        if let Some((seconds, threads)) = timing.whole {
            (effort.timed_units, effort.timed_seconds) = (effort.timed_units + 1, effort.timed_seconds + seconds);
            effort.machine_threads = effort.machine_threads.max(threads);
        }
        self.mark();
    }

    /// Takes what is known of a file, of which this share was of use.
    pub(crate) fn note_import(&mut self, mut file: Imports, share: f64) {
        file.work.remove_run(&self.id().to_string());
        let all = self.record.imports.get_or_insert_with(|| Imports { began: file.began, ..Imports::default() });
        (all.began, all.is_cut_short) = (all.began.min(file.began), all.is_cut_short || file.is_cut_short);
        all.units += file.units;
        all.work.add(&file.work, share);
        self.mark();
    }

    /// Ends its wait for a first worker.
    pub(crate) fn begin(&mut self) {
        self.is_record_unsaved |= mem::take(&mut self.record.is_untouched);
    }

    /// Takes the threads of each worker that has a part in it now.
    pub(crate) fn note_crew(&mut self, threads: &[usize]) {
        let (crew, all) = (&mut self.record.crew, threads.iter().sum::<usize>() as u32);
        if !self.record.is_reopened && all > crew.threads {
            *crew = Crew { workers: threads.len() as u32, threads: all };
        }
    }

    pub(crate) fn follow(&mut self, account: &Account) {
        self.record.tally = account.tally();
        self.mark();
    }

    /// Until its next account, its figures and its exports have votes of these barred machines.
    pub(crate) fn doubt<'a>(&mut self, machines: impl Iterator<Item = &'a str>) {
        self.record.doubt.machines.extend(machines.map(str::to_owned));
        self.mark();
    }

    /// Takes an account that has been worked out afresh. Returns how many units it has undone.
    pub(crate) fn adopt(&mut self, account: &Account) -> u64 {
        let record = &mut self.record;
        let undone = record.tally.units.saturating_sub(account.tally().units);
        if undone > 0 {
            let share = undone as f64 / record.tally.units as f64;
            record.times.duplicate += record.times.useful * share;
            record.times.useful *= 1.0 - share;
            record.cost_done = record.cost_done.min((record.cost_done as f64 * (1.0 - share)) as u128);
            record.regression = Default::default();
            self.are_efforts_unsaved = true;
        }
        if (record.tally, &record.retracted) != (account.tally(), &account.terms().retracted) {
            (record.retracted, record.doubt) = (account.terms().retracted.clone(), Default::default());
            self.follow(account);
        }
        account.credit(&mut self.efforts);
        undone
    }

    /// Time has passed in which it could have used so many threads. It is stored with the next change.
    pub(crate) fn pass_time(&mut self, seconds: f64, threads: f64) {
        let JobRecord { times, is_reopened, is_untouched, .. } = &mut self.record;
        match (is_reopened, is_untouched) {
            (true, _) => times.reopened += seconds,
            (false, true) => times.wait += seconds,
            (false, false) => times.wall += seconds,
        }
        times.offered += seconds * threads;
    }

    /// Core time that brought no subtotal. It is stored with the next change.
    pub(crate) fn waste(&mut self, seconds: f64) {
        self.record.times.duplicate += seconds;
    }

    /// Core seconds had or promised. The job with the least goes next.
    pub(crate) fn service(&self) -> f64 {
        self.service
    }

    pub(crate) fn charge(&mut self, seconds: f64) {
        self.service += seconds;
    }

    pub(crate) fn has_head_start(&self) -> bool {
        self.service < self.head_start_ends
    }

    /// Raises its share of rechecks. The ledger must then read it again.
    pub(crate) fn raise_rechecks(&mut self, percent: f64, now: Duration) {
        self.record.recheck_percent = self.record.recheck_percent.max(percent);
        self.record.is_share_raised = true;
        (self.last_progress, self.prefers_other_machines) = (now, true);
        self.mark();
    }

    pub(crate) fn end_draw(&mut self) {
        self.is_record_unsaved |= mem::take(&mut self.record.is_share_raised);
    }

    /// Whether other machines have first claim on its rechecks.
    pub(crate) fn prefers_other_machines(&self) -> bool {
        self.prefers_other_machines
    }

    pub(crate) fn give_up_on_other_machines(&mut self, now: Duration) {
        (self.prefers_other_machines, self.last_progress) = (false, now);
    }

    /// Until then, nothing is decided by the absence of workers.
    pub(crate) fn expect_workers_until(&mut self, then: Duration) {
        self.expects_workers_until = then;
    }

    pub(crate) fn expects_workers(&self, now: Duration) -> bool {
        now < self.expects_workers_until
    }

    /// How long it has waited for workers to count or confirm a unit.
    pub(crate) fn stalled_for(&self, now: Duration) -> Duration {
        now - self.last_progress
    }

    /// So much of that wait was not the workers' doing.
    pub(crate) fn excuse(&mut self, wait: Duration, now: Duration) {
        self.last_progress = now.min(self.last_progress + wait);
    }

    /// Why a worker last failed to count a unit.
    pub(crate) fn last_failure(&self) -> Option<&str> {
        self.last_failure.as_deref()
    }

    pub(crate) fn note_failure(&mut self, reason: String) {
        self.last_failure = Some(reason);
    }

    pub(crate) fn cost_of(&self, unit: u64) -> u64 {
        self.costs.of_unit(unit, &self.record)
    }

    /// `None` if the plan cannot be built.
    pub(crate) fn take_plan(&mut self, plan: Option<Plan>) {
        if self.is_running() {
            self.costs = plan.map_or(Costs::Unknowable, |plan| Costs::of(plan, &mut self.record));
        }
    }

    pub(super) fn costs(&self) -> &Costs {
        &self.costs
    }

    pub(super) fn await_plan(&mut self) {
        self.costs = Costs::Awaited;
    }

    pub(super) fn drop_idle_plan(&mut self, now: Duration) {
        if matches!(self.costs, Costs::Known(_)) && self.stalled_for(now) > PLAN_IDLE {
            self.costs = Costs::Unknown;
        }
    }
}
