//! Which units a worker gets next, and how many.
//!
//! The highest priority goes first, and within it the job that has had the least core time. A worker gets enough to
//! keep its threads busy until its next report is answered, and less as the work runs out.

use std::{mem, time::Duration};

use nqueens_proto::work::{self, JobId, MAX_BATCH, Orders, Report, UnitId};

use super::{
    fitness::Fitness,
    fleet::Worker,
    queue::{Claim, Lease, Search},
    state::{Job, Scheduler},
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
struct Capacity {
    at_least: usize,
    at_most: usize,
    seconds: f64,
}

impl Capacity {
    /// Nobody takes more in advance than half its share of what is left, so that all workers run out together.
    fn new(threads: usize, lookahead: f64, backlog: u64, total_threads: usize) -> Self {
        let share =
            backlog.min((2 * MOST_IN_ADVANCE).max(total_threads as u64)) * threads as u64 / total_threads as u64;
        let share = share as usize;
        Self {
            at_least: threads + share.min(threads),
            at_most: threads + share / 2,
            seconds: lookahead * threads as f64,
        }
    }

    fn has_room(&self, load: Load) -> bool {
        load.units < self.at_least || (load.units < self.at_most && load.seconds < self.seconds)
    }
}

/// A job that the worker could count.
struct Candidate<'a> {
    job: &'a mut Job,
    search: Search,
    unit_seconds: f64,
    own: Load,
    may_be_urgent: bool,
    is_spent: bool,
}

impl Scheduler {
    pub(super) fn grant(&mut self, key: WorkerKey, report: &Report, orders: &mut Orders, now: Duration) {
        self.choose_leases(key, report, orders, now);
        if let Some(worker) = self.fleet.get_mut(key) {
            worker.held.extend(orders.leases.iter().map(|lease| lease.id));
        }
    }

    fn choose_leases(&mut self, key: WorkerKey, report: &Report, orders: &mut Orders, now: Duration) {
        let Some(worker) = self.fleet.get(key).filter(|worker| !self.holds_isolated_unit(worker)) else { return };
        let (fleet, ledger, threads) = (&self.fleet, &self.ledger, worker.hello.threads);
        let has_rivals = self.running().nth(1).is_some();
        let top_priority = self.running().map(|job| job.record.priority).max();
        let lookahead = (LOOKAHEAD + 4 * report.round_trip.min(LONGEST_ROUND_TRIP)).as_secs_f64();
        let capacity = Capacity::new(threads, lookahead, self.running().map(Job::backlog).sum(), fleet.threads());

        let mut load = Load::default();
        let mut candidates = Vec::new();
        for (&id, job) in self.jobs.iter_mut().filter(|(_, job)| job.is_running()) {
            let unit_seconds = worker.pace(id).unit_seconds();
            let mut own = Load::default();
            // A long unit keeps only its own thread busy.
            own.add(worker.held_of(id).count(), unit_seconds.min(lookahead));
            load.add(own.units, unit_seconds.min(lookahead));
            if worker.can_count(&job.record) {
                let may_be_urgent = has_rivals && Some(job.record.priority) == top_priority;
                candidates.push(Candidate {
                    job,
                    search: Search::default(),
                    unit_seconds,
                    own,
                    may_be_urgent,
                    is_spent: false,
                });
            }
        }

        // The second round is for threads that would stand idle: they copy units that are still on time.
        for is_idle_round in [false, true] {
            candidates.iter_mut().for_each(|candidate| candidate.is_spent = false);
            while load.units < if is_idle_round { threads } else { MAX_BATCH } {
                let Some(candidate) = next_in_line(&mut candidates) else { break };
                let Job { record, queue, service, head_start_ends, has_waited_for_others, .. } = &mut *candidate.job;
                let fitness = Fitness {
                    job: record,
                    prefers_other_machines: !*has_waited_for_others,
                    fleet,
                    roster: ledger.roster(),
                    now,
                };
                let urgent = candidate.may_be_urgent && *service < *head_start_ends;
                let next = capacity.has_room(if urgent { candidate.own } else { load }).then(|| {
                    let open = (record.scope.as_slice(), ledger.account(record.id()));
                    let unleased = queue
                        .next_unleased(open, &mut candidate.search, |need, losses| fitness.suits(worker, need, losses));
                    let suits = |claim: &Claim| {
                        claim.lease_of(key).is_none() && fitness.suits(worker, &claim.need, &claim.losses)
                    };
                    unleased.or_else(|| queue.next_copy(is_idle_round, (record.mean_unit_seconds(), now), suits))
                });
                let Some((unit, need)) = next.flatten() else {
                    candidate.is_spent = true;
                    continue;
                };
                let is_isolated = queue.claim(unit).is_some_and(|claim| claim.losses.isolates());
                if is_isolated && load.units >= threads {
                    // It must start at once, so the worker first finishes some of what it has.
                    return;
                }

                let (id, engine) = (UnitId { job: record.id(), unit }, fitness.engine(worker, &need));
                let started = (load.units < threads).then_some(now);
                let lease = Lease { worker: key, granted: now, started, charged: candidate.unit_seconds, engine };
                self.counters.units_duplicated += u64::from(queue.lease(unit, need, lease).leases.len() > 1);
                self.counters.leases_granted += 1;
                *service += candidate.unit_seconds;
                candidate.own.add(1, candidate.unit_seconds.min(lookahead));
                load.add(1, candidate.unit_seconds.min(lookahead));
                orders.leases.push(work::Lease { id, urgent, engine });
                if !report.known_jobs.contains(&id.job) && orders.plans.iter().all(|(job, _)| *job != id.job) {
                    orders.plans.push((id.job, record.plan.json()));
                }
                if is_isolated {
                    return;
                }
            }
        }
    }

    fn holds_isolated_unit(&self, worker: &Worker) -> bool {
        let claim = |id: &UnitId| self.jobs.get(&id.job)?.queue.claim(id.unit);
        worker.held.iter().filter_map(claim).any(|claim| claim.losses.isolates())
    }

    /// Nudges about as many idle workers as there are new units for.
    pub(super) fn rouse_idle_workers(&mut self, id: JobId) {
        if let Some(job) = self.jobs.get_mut(&id).filter(|job| job.is_running()) {
            self.outbox.nudges.extend(self.fleet.take_hungry(&job.record, mem::take(&mut job.new_work)));
        }
    }
}

fn next_in_line<'a, 'b>(candidates: &'a mut [Candidate<'b>]) -> Option<&'a mut Candidate<'b>> {
    let unspent = candidates.iter_mut().filter(|candidate| !candidate.is_spent);
    unspent
        .min_by(|a, b| b.job.record.priority.cmp(&a.job.record.priority).then(a.job.service.total_cmp(&b.job.service)))
}
