//! The worker's side of the protocol, as a state machine with no socket, thread or clock.
//!
//! A unit moves from `waiting` to `running` to `finished`, and leaves `finished` only when a report that carried it is
//! answered. Every report states all three lists, so nothing depends on any one message arriving.
//!
//! Times are durations since any fixed moment. The coordinator's simulations and load generator drive this module
//! too. It is no part of the public API.

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use nqueens_proto::work::{FailedUnit, HeldUnit, JobId, MAX_BATCH, Orders, Report, Subtotal, UnitId};
use nqueens_solver::{Engine, Plan};

/// While there is plenty left to count, subtotals wait this long for others to share their report.
const LINGER: Duration = Duration::from_millis(100);
/// How long an urgent unit waits for a thread before it interrupts another job's unit.
const URGENT_WAIT: Duration = Duration::from_millis(250);
/// How long an urgent unit runs before it can be interrupted in its turn.
const URGENT_RUN: Duration = Duration::from_secs(1);
/// Until the coordinator says otherwise.
const FIRST_HEARTBEAT: Duration = Duration::from_millis(2500);
const SHORTEST_ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
/// Plans take time to build and memory to keep, so a few outlive their units.
const SPARE_PLANS: usize = 3;

/// What the connection should do.
#[derive(Debug)]
pub enum Action {
    Send(Report),
    /// The last report was not answered in time.
    Reconnect,
    /// The coordinator knows that the worker has left.
    Exit,
}

/// How a task ended.
#[derive(Debug)]
pub enum Outcome {
    Counted { solutions: u128, elapsed: Duration, cpu_time: Duration, engine: Option<Engine> },
    Stopped,
    Failed(String),
}

/// A unit for a thread to count.
#[derive(Debug)]
pub struct Task {
    pub id: UnitId,
    /// The engine that the lease asks for.
    pub engine: Option<Engine>,
    pub stop: Arc<AtomicBool>,
    plan: Arc<LazyPlan>,
}

impl Task {
    /// The first call for a job builds its plan, which is why solver threads make it and not the connection.
    pub(crate) fn plan(&self) -> Result<&Plan, String> {
        let build = || {
            let spec = serde_json::from_str(&self.plan.json).map_err(|error| format!("unreadable plan: {error}"))?;
            Plan::from_spec(&spec).map_err(|error| error.to_string())
        };
        self.plan.built.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

#[derive(Debug)]
struct LazyPlan {
    job: JobId,
    json: String,
    built: OnceLock<Result<Plan, String>>,
}

struct Waiting {
    id: UnitId,
    engine: Option<Engine>,
    plan: Arc<LazyPlan>,
    urgent_since: Option<Duration>,
}

struct Running {
    id: UnitId,
    stop: Arc<AtomicBool>,
    started: Duration,
    urgent: bool,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Finish,
    /// Stopped for an urgent unit, and still held.
    Requeue,
    /// Stopped, and no longer held.
    Discard,
}

impl Running {
    fn interrupt(&mut self, fate: Fate) {
        self.fate = fate;
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// When to stop which running unit, for the sake of a job whose urgent units have no thread.
struct Interruption {
    at: Duration,
    victim: usize,
    job: JobId,
}

/// The report that awaits its answer, and how much of each list it carried.
struct Unanswered {
    subtotals: usize,
    failed: usize,
    leaving: bool,
}

pub struct Session {
    threads: usize,
    /// Oldest first.
    plans: Vec<Arc<LazyPlan>>,
    /// Urgent units come first.
    waiting: VecDeque<Waiting>,
    running: Vec<Running>,
    finished: Vec<Subtotal>,
    failed: Vec<FailedUnit>,
    last_busy: Duration,
    units_counted: u64,
    /// The threads' time on units that have ended, counted or not.
    busy_time: Duration,
    cpu_percent: Option<u32>,

    sequence: u64,
    last_sent: Duration,
    unanswered: Option<Unanswered>,
    report_now: bool,
    round_trip: Duration,
    heartbeat: Duration,
    leaving: bool,
    has_left: bool,
}

impl Session {
    pub fn new(threads: usize, now: Duration) -> Self {
        Self {
            threads,
            plans: Vec::new(),
            waiting: VecDeque::new(),
            running: Vec::new(),
            finished: Vec::new(),
            failed: Vec::new(),
            last_busy: now,
            units_counted: 0,
            busy_time: Duration::ZERO,
            cpu_percent: None,
            sequence: 0,
            last_sent: now,
            unanswered: None,
            report_now: false,
            round_trip: Duration::ZERO,
            heartbeat: FIRST_HEARTBEAT,
            leaving: false,
            has_left: false,
        }
    }

    pub fn on_connected(&mut self) {
        self.report_now = true;
    }

    /// The threads carry on with what they have.
    pub fn on_disconnected(&mut self) {
        self.unanswered = None;
    }

    pub fn on_nudge(&mut self) {
        self.report_now = true;
    }

    pub fn on_orders(&mut self, orders: Orders, now: Duration) {
        let Some(report) = self.unanswered.take_if(|_| orders.sequence == self.sequence) else { return };
        self.finished.drain(..report.subtotals);
        self.failed.drain(..report.failed);
        self.round_trip = now - self.last_sent;
        self.heartbeat = orders.heartbeat;
        self.has_left = report.leaving;
        if self.leaving {
            return;
        }

        let revoked: BTreeSet<UnitId> = orders.revoked.into_iter().collect();
        if !revoked.is_empty() {
            self.waiting.retain(|unit| !revoked.contains(&unit.id));
            self.running.iter_mut().filter(|unit| revoked.contains(&unit.id)).for_each(|u| u.interrupt(Fate::Discard));
        }
        for (job, json) in orders.plans {
            self.plans.retain(|plan| plan.job != job);
            self.plans.push(Arc::new(LazyPlan { job, json, built: OnceLock::new() }));
        }
        for lease in orders.leases {
            // A lease without a plan is not held, so the next report hands it back.
            let Some(plan) = self.plans.iter().find(|plan| plan.job == lease.id.job) else { continue };
            let urgent_since = lease.urgent.then_some(now);
            let unit = Waiting { id: lease.id, engine: lease.engine, plan: Arc::clone(plan), urgent_since };
            let place = if lease.urgent {
                let is_sibling = |other: &Waiting| other.urgent_since.is_some() && other.id.job == lease.id.job;
                self.waiting.iter().rposition(is_sibling).map_or(0, |last| last + 1)
            } else {
                self.waiting.len()
            };
            self.waiting.insert(place, unit);
        }
        self.forget_old_plans();
    }

    fn forget_old_plans(&mut self) {
        let is_spare = |plan: &Arc<LazyPlan>| Arc::strong_count(plan) == 1;
        let mut excess = self.plans.iter().filter(|plan| is_spare(plan)).count().saturating_sub(SPARE_PLANS);
        self.plans.retain(|plan| {
            let forget = excess > 0 && is_spare(plan);
            excess -= usize::from(forget);
            !forget
        });
    }

    /// Stops every unit. The next report delivers the subtotals and hands back the rest.
    pub fn leave(&mut self) {
        self.leaving = true;
        self.waiting.clear();
        self.running.iter_mut().for_each(|unit| unit.interrupt(Fate::Discard));
        // The farewell carries all that the unanswered report did, so there is no need to wait for that.
        self.unanswered = None;
        self.report_now = true;
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving
    }

    /// Subtotals that the coordinator has not acknowledged.
    pub fn undelivered(&self) -> usize {
        self.finished.len()
    }

    pub fn idle_time(&self, now: Duration) -> Duration {
        if self.running.is_empty() && self.waiting.is_empty() { now - self.last_busy } else { Duration::ZERO }
    }

    pub(crate) fn units_counted(&self) -> u64 {
        self.units_counted
    }

    /// All the time that threads have held a unit.
    pub(crate) fn busy_time(&self, now: Duration) -> Duration {
        self.busy_time + self.running.iter().map(|unit| now - unit.started).sum()
    }

    /// For the reports from now on.
    pub(crate) fn set_cpu_percent(&mut self, percent: Option<u32>) {
        self.cpu_percent = percent;
    }

    pub fn can_start(&self) -> bool {
        !self.waiting.is_empty() && self.running.len() < self.threads
    }

    /// The next unit, if one is waiting and a thread is free.
    pub fn start(&mut self, now: Duration) -> Option<Task> {
        if !self.can_start() {
            return None;
        }
        let Waiting { id, engine, plan, urgent_since } = self.waiting.pop_front()?;
        let (stop, urgent) = (Arc::new(AtomicBool::new(false)), urgent_since.is_some());
        self.running.push(Running { id, stop: Arc::clone(&stop), started: now, urgent, fate: Fate::Finish });
        Some(Task { id, engine, stop, plan })
    }

    pub fn finish(&mut self, task: &Task, outcome: Outcome, now: Duration) {
        let Some(index) = self.running.iter().position(|unit| Arc::ptr_eq(&unit.stop, &task.stop)) else { return };
        let Running { id, fate, started, .. } = self.running.swap_remove(index);
        self.last_busy = now;
        self.busy_time += now.saturating_sub(started);
        match outcome {
            Outcome::Counted { solutions, elapsed, cpu_time, engine } => {
                self.units_counted += 1;
                self.finished.push(Subtotal { id, solutions, elapsed, cpu_time: Some(cpu_time), engine });
            }
            Outcome::Failed(reason) => self.failed.push(FailedUnit { id, reason }),
            Outcome::Stopped if fate == Fate::Requeue => {
                let place = self.waiting.partition_point(|unit| unit.urgent_since.is_some());
                let unit = Waiting { id, engine: task.engine, plan: Arc::clone(&task.plan), urgent_since: None };
                self.waiting.insert(place, unit);
            }
            Outcome::Stopped => {}
        }
    }

    /// Call while connected: after every event, and at the [`deadline`](Self::deadline).
    pub fn poll(&mut self, now: Duration) -> Option<Action> {
        if self.has_left {
            return Some(Action::Exit);
        }
        if let Some(interruption) = self.interruption().filter(|interruption| interruption.at <= now) {
            self.interrupt(interruption);
        }
        if now < self.report_deadline() {
            None
        } else if self.unanswered.is_some() {
            Some(Action::Reconnect)
        } else {
            Some(Action::Send(self.report(now)))
        }
    }

    /// When [`poll`](Self::poll) next has something to do.
    pub fn deadline(&self) -> Duration {
        self.report_deadline().min(self.interruption().map_or(Duration::MAX, |interruption| interruption.at))
    }

    fn report_deadline(&self) -> Duration {
        let is_running_low = self.waiting.len() <= self.threads.max(self.finished.len());
        let wait = if self.unanswered.is_some() {
            (self.heartbeat * 4).max(SHORTEST_ANSWER_TIMEOUT)
        } else if self.report_now || !self.failed.is_empty() || (!self.finished.is_empty() && is_running_low) {
            Duration::ZERO
        } else if self.finished.is_empty() {
            self.heartbeat
        } else {
            LINGER.min(self.heartbeat)
        };
        self.last_sent + wait
    }

    /// Stopping the youngest unit loses least.
    fn interruption(&self) -> Option<Interruption> {
        if self.running.len() < self.threads || self.running.iter().any(|unit| unit.fate != Fate::Finish) {
            return None;
        }
        let mut urgent = self.waiting.iter().map_while(|unit| Some((unit.id.job, unit.urgent_since?)));
        let mut last_job = None;
        let has_no_thread = |job| self.running.iter().all(|unit| unit.id.job != job);
        let (job, since) = urgent.find(|&(job, _)| last_job.replace(job) != Some(job) && has_no_thread(job))?;
        let (victim, unit) = self.running.iter().enumerate().max_by_key(|(_, unit)| unit.started)?;
        let patience = if unit.urgent { URGENT_RUN } else { URGENT_WAIT };
        Some(Interruption { at: (since + URGENT_WAIT).max(unit.started + patience), victim, job })
    }

    fn interrupt(&mut self, Interruption { victim, job, .. }: Interruption) {
        let victim = &mut self.running[victim];
        victim.interrupt(Fate::Requeue);
        // Its job has shown that its units are long, so they must not get in the way again.
        self.waiting.iter_mut().filter(|unit| unit.id.job == victim.id.job).for_each(|unit| unit.urgent_since = None);
        self.waiting.make_contiguous().sort_by_key(|unit| (unit.urgent_since.is_none(), unit.id.job != job));
    }

    fn report(&mut self, now: Duration) -> Report {
        let subtotals: Vec<Subtotal> = self.finished.iter().take(MAX_BATCH).copied().collect();
        let failed: Vec<FailedUnit> = self.failed.iter().take(MAX_BATCH).cloned().collect();
        let running = self.running.iter().filter(|unit| unit.fate != Fate::Discard);
        let running = running.map(|unit| HeldUnit { id: unit.id, running_for: Some(now - unit.started) });
        let waiting = self.waiting.iter().map(|unit| HeldUnit { id: unit.id, running_for: None });

        self.sequence += 1;
        self.last_sent = now;
        self.report_now = false;
        self.unanswered = Some(Unanswered { subtotals: subtotals.len(), failed: failed.len(), leaving: self.leaving });
        Report {
            sequence: self.sequence,
            subtotals,
            held: running.chain(waiting).take(MAX_BATCH).collect(),
            failed,
            known_jobs: self.plans.iter().map(|plan| plan.job).collect(),
            round_trip: self.round_trip,
            leaving: self.leaving,
            cpu_percent: self.cpu_percent,
        }
    }
}
