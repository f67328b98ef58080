//! Which units a worker gets next, and how many.
//!
//! The highest priority goes first, and within it the job that has had the least core time. A worker gets enough to
//! keep its threads busy until its next report is answered, and less as the work runs out.

use std::{mem, time::Duration};

use nqueens_proto::work::{self, JobId, MAX_BATCH, Orders, Report, UnitId};

use super::{
    Job, Scheduler,
    book::{Flight, Lease, is_overdue},
    workers::Presence,
};
use crate::records::WorkerKey;

/// Each thread is supplied for this long ahead, and for a few round trips more.
const LOOKAHEAD: Duration = Duration::from_millis(400);
const LONGEST_ROUND_TRIP: Duration = Duration::from_secs(1);
/// Leases beyond two a thread, over all workers. This bounds the coordinator's memory when units are tiny.
const MOST_IN_ADVANCE: u64 = 50_000;

/// Some of a worker's units.
#[derive(Clone, Copy, Default)]
struct Load {
    units: usize,
    seconds: f64,
}

impl Load {
    fn add(&mut self, units: usize, unit_seconds: f64) {
        self.units += units;
        self.seconds += units as f64 * unit_seconds;
    }
}

/// How much a worker may hold.
struct Appetite {
    at_least: usize,
    at_most: usize,
    seconds: f64,
}

impl Appetite {
    fn has_room(&self, load: Load) -> bool {
        load.units < self.at_least || (load.units < self.at_most && load.seconds < self.seconds)
    }
}

/// A job that the worker could count.
struct Candidate<'a> {
    job: &'a mut Job,
    unit_seconds: f64,
    own: Load,
    may_be_urgent: bool,
    is_spent: bool,
}

impl Scheduler {
    pub(super) fn grant(&mut self, worker: WorkerKey, report: &Report, orders: &mut Orders, now: Duration) {
        let Some(presence) = self.present.get_mut(&worker) else { return };
        let flight = |id: &UnitId| self.jobs.get(&id.job)?.book.flights.get(&id.unit);
        if presence.held.iter().filter_map(flight).any(Flight::is_isolated) {
            return;
        }
        let running = || self.jobs.values().filter(|job| job.is_running());
        let has_rivals = running().nth(1).is_some();
        let top_priority = running().map(|job| job.record.priority).max();
        let lookahead = (LOOKAHEAD + 4 * report.round_trip.min(LONGEST_ROUND_TRIP)).as_secs_f64();
        let appetite = appetite(presence, lookahead, running().map(|job| job.book.backlog()).sum(), self.total_threads);

        let mut load = Load::default();
        let mut candidates = Vec::new();
        for (&id, job) in self.jobs.iter_mut().filter(|(_, job)| job.is_running()) {
            let unit_seconds = presence.paces.get(&id).copied().unwrap_or_default().unit_seconds();
            let mut own = Load::default();
            // A long unit keeps only its own thread busy.
            own.add(presence.held_of(id).count(), unit_seconds.min(lookahead));
            load.add(own.units, unit_seconds.min(lookahead));
            if presence.can_count(&job.record) {
                let may_be_urgent = has_rivals && Some(job.record.priority) == top_priority;
                candidates.push(Candidate { job, unit_seconds, own, may_be_urgent, is_spent: false });
            }
        }

        // The second round is for threads that would stand idle: they copy units that are still on time.
        for is_idle_round in [false, true] {
            candidates.iter_mut().for_each(|candidate| candidate.is_spent = false);
            while load.units < if is_idle_round { presence.hello.threads } else { MAX_BATCH } {
                let Some(candidate) = next_in_line(&mut candidates) else { break };
                let job = &mut *candidate.job;
                let urgent = candidate.may_be_urgent && job.service < job.head_start_ends;
                let has_room = appetite.has_room(if urgent { candidate.own } else { load });
                let Some(unit) = has_room.then(|| job.next_unit(worker, is_idle_round, now)).flatten() else {
                    candidate.is_spent = true;
                    continue;
                };

                let id = UnitId { job: job.record.id(), unit };
                let started = (load.units < presence.hello.threads).then_some(now);
                job.book.lease(unit, Lease { worker, granted: now, started, charged: candidate.unit_seconds });
                job.service += candidate.unit_seconds;
                candidate.own.add(1, candidate.unit_seconds.min(lookahead));
                load.add(1, candidate.unit_seconds.min(lookahead));
                presence.held.insert(id);
                orders.leases.push(work::Lease { id, urgent, engine: None });
                if !report.known_jobs.contains(&id.job) && orders.plans.iter().all(|(job, _)| *job != id.job) {
                    orders.plans.push((id.job, job.record.plan_json()));
                }

                let flight = &job.book.flights[&unit];
                self.counters.leases_granted += 1;
                self.counters.units_duplicated += u64::from(flight.leases.len() > 1);
                if flight.is_isolated() {
                    return;
                }
            }
        }
    }

    /// Nudges about as many idle workers as there are new units for.
    pub(super) fn rouse_idle_workers(&mut self, id: JobId) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let mut wanted = mem::take(&mut job.new_work);
        for _ in 0..self.hungry.len() {
            let Some(key) = self.hungry.pop_front_if(|_| wanted > 0) else { break };
            let Some(presence) = self.present.get_mut(&key) else { continue };
            if presence.can_count(&job.record) {
                presence.is_hungry = false;
                self.outbox.nudges.insert(presence.hello.id);
                wanted -= 1;
            } else {
                self.hungry.push_back(key);
            }
        }
    }
}

/// Nobody takes more in advance than half its share of what is left, so that all workers run out together.
fn appetite(presence: &Presence, lookahead: f64, backlog: u64, total_threads: usize) -> Appetite {
    let threads = presence.hello.threads;
    let share = backlog.min((2 * MOST_IN_ADVANCE).max(total_threads as u64)) * threads as u64 / total_threads as u64;
    let share = share as usize;
    Appetite {
        at_least: threads + share.min(threads),
        at_most: threads + share / 2,
        seconds: lookahead * threads as f64,
    }
}

fn next_in_line<'a, 'b>(candidates: &'a mut [Candidate<'b>]) -> Option<&'a mut Candidate<'b>> {
    let unspent = candidates.iter_mut().filter(|candidate| !candidate.is_spent);
    unspent
        .min_by(|a, b| b.job.record.priority.cmp(&a.job.record.priority).then(a.job.service.total_cmp(&b.job.service)))
}

impl Job {
    /// Units that have waited once go first, then rechecks, then new units, and last copies of leased ones.
    fn next_unit(&mut self, worker: WorkerKey, is_idle: bool, now: Duration) -> Option<u64> {
        let book = &mut self.book;
        let retry = book.retry.iter().copied().find(|unit| book.flights[unit].wants(worker));
        let unit = retry.or_else(|| book.next_due(worker)).or_else(|| book.todo.first());
        unit.or_else(|| self.next_copy(worker, is_idle, now))
    }

    fn next_copy(&mut self, worker: WorkerKey, is_idle: bool, now: Duration) -> Option<u64> {
        let stragglers = self.book.stragglers(&self.record, now);
        let mut units = mem::take(if is_idle { &mut stragglers.on_time } else { &mut stragglers.overdue });
        let mut found = None;
        for index in (0..units.len()).rev() {
            let flight = self.book.flights.get(&units[index]).filter(|flight| {
                let is_worth_a_copy =
                    if is_idle { flight.leases.len() == 1 } else { is_overdue(flight, &self.record, now) };
                is_worth_a_copy && !flight.is_isolated()
            });
            match flight {
                Some(flight) if flight.wants(worker) && !flight.is_held_by(worker) => {
                    found = Some(units.remove(index));
                    break;
                }
                Some(_) => {}
                None => drop(units.remove(index)),
            }
        }
        let stragglers = self.book.stragglers(&self.record, now);
        *if is_idle { &mut stragglers.on_time } else { &mut stragglers.overdue } = units;
        found
    }
}
