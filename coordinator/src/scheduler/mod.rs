//! Who counts which unit: a state machine with no socket, thread or clock.
//!
//! Events and `now` go in. Answers come back, and everything else gathers in the [`Outbox`]. The caller must make the
//! outbox's changes durable before it passes on any answer, and before the next event.
//!
//! Each line builds on those below it:
//!
//! ```text
//! reports  imports                    what workers and files say
//! disputes  bars  jobs  progress      what follows from it, and what users ask for
//! votes  leases  grants  ending       one vote, one worker's leases, one job's end
//! state                               the parts, and the steps that keep them in agreement
//! queue  fleet  hearings  costs ...   the parts, each the owner of its own state
//! ```

mod bars;
mod costs;
mod disputes;
mod ending;
mod events;
mod fitness;
mod fleet;
mod forecast;
mod grants;
mod hearings;
mod imports;
#[cfg(test)]
mod invariants;
mod jobs;
mod leases;
mod losses;
mod progress;
mod queue;
mod reports;
mod state;
#[cfg(test)]
mod tests;
mod views;
mod votes;
mod wording;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
    time::Duration,
};

use nqueens_proto::work::{JobId, Orders, Report};
use nqueens_trust::Directory;

use self::{
    events::Events,
    fleet::{Fleet, RETURN_GRACE},
    hearings::Hearings,
    progress::CHECKPOINT,
};
pub(crate) use self::{
    events::{Counters, Event, EventKind},
    hearings::{Arbitration, Recount},
    imports::{Import, Imported, ImportedUnit, Witness},
    jobs::JobError,
    reports::Refusal,
    state::{Outbox, Scheduler},
    views::{DepartureView, JobView, MapCell, WorkerView},
    votes::Timing,
    wording::counted,
};
use crate::{
    ledger::{Archive, Ledger, Roster, Unreadable},
    records::{Change, Contents},
};

/// How often the caller should [`tick`](Scheduler::tick).
pub(crate) const TICK: Duration = Duration::from_millis(250);

/// What a scheduler needs beside its store.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub lease_timeout: Duration,
    /// The time since 1970 at which `now` is zero.
    pub epoch: Duration,
    /// For the choice of rechecks, which workers must not be able to foresee.
    pub seed: u64,
}

impl Scheduler {
    /// Carries on from what was stored, and checks the subtotals of every open job. `now` starts at zero.
    pub fn new(settings: Settings, contents: Contents, archive: Arc<dyn Archive>) -> Result<Self, Unreadable> {
        let Contents { workers, bars, disputes, jobs } = contents;
        let mut scheduler = Self {
            epoch: settings.epoch,
            clock: Duration::ZERO,
            last_tick: Duration::ZERO,
            last_checkpoint: Duration::ZERO,
            ledger: Ledger::new(Roster::new(workers, bars), disputes, archive, settings.seed),
            fleet: Fleet::new(settings.lease_timeout),
            hearings: Hearings::default(),
            jobs: BTreeMap::new(),
            closed: BTreeMap::new(),
            next_number: jobs.iter().map(|(record, _)| record.number + 1).max().unwrap_or(1),
            held_by_lost: BTreeMap::new(),
            unreviewed: BTreeSet::new(),
            directory: Directory::default(),
            counters: Counters::default(),
            events: Events::new(settings.epoch),
            dirty: BTreeSet::new(),
            dirty_efforts: BTreeSet::new(),
            outbox: Outbox::default(),
        };
        for (record, efforts) in jobs {
            scheduler.outbox.refreshed.insert(record.id());
            if record.state.is_open() {
                let queue = scheduler.ledger.open(&record)?;
                scheduler.open(record, efforts, queue, false, Duration::ZERO);
            } else {
                scheduler.closed.insert(record.id(), (record, efforts));
            }
        }
        for job in scheduler.jobs.values_mut() {
            // Workers get this long to return before anything is decided by their absence.
            job.expects_workers_until = RETURN_GRACE;
        }
        scheduler.forecast(scheduler.running_ids(), Duration::ZERO);
        scheduler.outbox.damage.take().map_or(Ok(scheduler), Err)
    }

    /// Expires leases, and does whatever else depends on time alone.
    pub fn tick(&mut self, now: Duration) {
        // If the coordinator itself stood still, the silence is not the workers' fault.
        let stall = (now - mem::replace(&mut self.last_tick, now)).saturating_sub(8 * TICK);
        self.advance(now);
        self.expire_leases(stall, now);
        self.place_workers(now);
        for job in self.jobs.values_mut().filter(|job| job.is_running()) {
            job.last_progress = now.min(job.last_progress + stall);
            job.queue.forget_stragglers();
            job.new_work = job.backlog();
            if job.queue.fresh(job.record.units_left()) == 0 {
                job.new_work += job.queue.stragglers(job.record.mean_unit_seconds(), now);
            }
        }
        self.hearings.note_change();
        self.follow_up(now);
        self.tend_plans(now);
        if now - self.last_checkpoint >= CHECKPOINT {
            self.checkpoint(now);
        }
        self.forecast(self.running_ids(), now);
    }

    /// A report that a later one has overtaken gets no answer.
    pub fn on_report(&mut self, process: u64, report: &Report, now: Duration) -> Result<Option<Orders>, Refusal> {
        let Some((key, orders)) = self.take_report(process, report, now)? else { return Ok(None) };
        self.follow_up(now);
        self.fleet.note_hunger(key);
        Ok(Some(orders))
    }

    pub fn on_arbitrated(&mut self, arbitration: &Arbitration, outcome: Result<Recount, String>, now: Duration) {
        self.take_recount(arbitration, outcome, now);
        self.follow_up(now);
    }

    /// Returns what became of each unit. After an error, none is entered.
    pub fn import(&mut self, id: JobId, import: Import, now: Duration) -> Result<Vec<Imported>, JobError> {
        let outcomes = self.enter_imports(id, import, now)?;
        self.follow_up(now);
        Ok(outcomes)
    }

    /// Settles what an event has decided, ends the jobs that it has completed, and tells idle workers of new work.
    fn follow_up(&mut self, now: Duration) {
        self.settle_disputes(now);
        for id in self.running_ids() {
            self.conclude(id, now);
            self.rouse_idle_workers(id);
        }
    }

    fn running_ids(&self) -> Vec<JobId> {
        self.running().map(|job| job.record.id()).collect()
    }

    pub fn take_outbox(&mut self) -> Outbox {
        let mut changes = self.ledger.take_changes();
        for id in mem::take(&mut self.dirty) {
            changes.extend(self.record(id).map(|record| Change::Job(Box::new(record.clone()))));
            self.outbox.refreshed.insert(id);
        }
        for id in mem::take(&mut self.dirty_efforts) {
            let efforts =
                self.jobs.get(&id).map(|job| &job.efforts).or(self.closed.get(&id).map(|(_, efforts)| efforts));
            changes.extend(efforts.map(|efforts| Change::Efforts(id, efforts.clone())));
        }
        Outbox { changes, ..mem::take(&mut self.outbox) }
    }
}
