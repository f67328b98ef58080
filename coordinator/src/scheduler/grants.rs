//! Which units a worker gets next, and how many.
//!
//! The highest priority goes first, and within it the job that has had the least core time. A worker gets enough to
//! keep its threads busy until its next report is answered, and less as the work runs out.

use std::time::Duration;

use nqueens_proto::work::{self, MAX_BATCH, Orders, Report, UnitId};

use super::{
    dispatch::Dispatch,
    fitness::Fitness,
    jobs::Job,
    leases::{Lease, Leases, Losses, Search},
};
use crate::{
    ledger::{Ledger, Need},
    records::WorkerKey,
};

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

/// Adds new leases to a worker's orders.
pub(super) fn grant(
    Dispatch { jobs, fleet, leases, events, .. }: &mut Dispatch,
    ledger: &Ledger,
    (key, report): (WorkerKey, &Report),
    orders: &mut Orders,
    now: Duration,
) {
    let holds_isolated_unit = leases.held(key).iter().any(|&id| is_isolated(leases, id));
    let Some(worker) = fleet.get(key).filter(|_| !holds_isolated_unit) else { return };
    let (threads, has_rivals) = (worker.hello.threads, jobs.running().nth(1).is_some());
    let top_priority = jobs.running().map(|job| job.record().priority).max();
    let lookahead = (LOOKAHEAD + 4 * report.round_trip.min(LONGEST_ROUND_TRIP)).as_secs_f64();
    let backlog = jobs.running().map(|job| leases.queue(job.id()).backlog(job.record().units_left())).sum();
    let capacity = Capacity::new(threads, lookahead, backlog, fleet.threads());

    let (mut load, mut candidates) = (Load::default(), Vec::new());
    for job in jobs.running_mut() {
        let (unit_seconds, mut own) = (worker.pace(job.id()).unit_seconds(), Load::default());
        // A long unit keeps only its own thread busy.
        own.add(leases.held_of(key, job.id()).count(), unit_seconds.min(lookahead));
        load.add(own.units, unit_seconds.min(lookahead));
        if worker.can_count(job.record()) {
            let (search, may_be_urgent) =
                (Search::default(), has_rivals && Some(job.record().priority) == top_priority);
            candidates.push(Candidate { job, search, unit_seconds, own, may_be_urgent, is_spent: false });
        }
    }

    // The second round is for threads that would stand idle: they copy units that are still on time.
    for is_idle_round in [false, true] {
        candidates.iter_mut().for_each(|candidate| candidate.is_spent = false);
        while load.units < if is_idle_round { threads } else { MAX_BATCH } {
            let Some(Candidate { job, search, unit_seconds, own, may_be_urgent, is_spent }) =
                next_in_line(&mut candidates)
            else {
                break;
            };
            let (record, fitness) = (job.record(), Fitness::new(job, fleet, ledger.roster(), now));
            let urgent = *may_be_urgent && job.has_head_start();
            let suits = |need: &Need, losses: &Losses| fitness.suits(worker, need, losses);
            let next = || leases.next((record, ledger.account(job.id())), (key, is_idle_round), search, suits, now);
            let Some((unit, need)) = capacity.has_room(if urgent { *own } else { load }).then(next).flatten() else {
                *is_spent = true;
                continue;
            };
            let (id, engine) = (UnitId { job: job.id(), unit }, fitness.engine(worker, &need));
            let is_isolated = is_isolated(leases, id);
            if is_isolated && load.units >= threads {
                // It must start at once, so the worker first finishes some of what it has.
                return;
            }

            let started = (load.units < threads).then_some(now);
            let lease = Lease { worker: key, granted: now, started, charged: *unit_seconds, engine };
            events.counters.units_duplicated += u64::from(leases.grant(id, need, lease).leases.len() > 1);
            events.counters.leases_granted += 1;
            orders.leases.push(work::Lease { id, urgent, engine });
            if !report.known_jobs.contains(&id.job) && orders.plans.iter().all(|(job, _)| *job != id.job) {
                orders.plans.push((id.job, record.plan.json()));
            }
            job.charge(*unit_seconds);
            own.add(1, unit_seconds.min(lookahead));
            load.add(1, unit_seconds.min(lookahead));
            if is_isolated {
                return;
            }
        }
    }
}

fn is_isolated(leases: &Leases, id: UnitId) -> bool {
    leases.claim(id).is_some_and(|claim| claim.losses.isolates())
}

fn next_in_line<'a, 'b>(candidates: &'a mut [Candidate<'b>]) -> Option<&'a mut Candidate<'b>> {
    let priority = |candidate: &Candidate| candidate.job.record().priority;
    let unspent = candidates.iter_mut().filter(|candidate| !candidate.is_spent);
    unspent.min_by(|a, b| priority(b).cmp(&priority(a)).then(a.job.service().total_cmp(&b.job.service())))
}
