//! What workers say: their hello, and their reports.

use std::{mem, time::Duration};

use nqueens_proto::work::{FailedUnit, Hello, Orders, Report, Subtotal};
use tracing::{debug, info, warn};

use super::{events::EventKind, fleet::Exit, state::Scheduler, votes::Timing, wording::counted};
use crate::{
    plant::{Bug, planted},
    records::{Bar, Vote, WorkerKey, WorkerRecord},
};

/// A worker whose connection has closed keeps its leases this long, in case it is only reconnecting.
const RECONNECT_GRACE: Duration = Duration::from_secs(2);
/// Below this share of a CPU for each busy thread, a worker's speed says little of its machine.
const SHORT_OF_CPU_PERCENT: u32 = 60;

/// Why a worker is not heard.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(
        "{what} {label:?} is barred, because its subtotals are not trusted: mend the machine, then lift the bar with `nqueens unbar`"
    )]
    Barred { what: &'static str, label: String },
    #[error("the worker's leases have expired: connect again")]
    Expired,
}

impl From<&Bar> for Refusal {
    fn from(bar: &Bar) -> Self {
        Self::Barred { what: if bar.spares_machine { "worker" } else { "machine" }, label: bar.label().to_owned() }
    }
}

impl Scheduler {
    /// A worker has connected, for the first time or again.
    pub fn on_hello(&mut self, hello: Hello, now: Duration) -> Result<(), Refusal> {
        let before = self.ledger.roster().key_of_process(hello.id);
        let Hello { id, name, machine, kernel, version, .. } = hello.clone();
        let worker = WorkerRecord { id, name, machine, kernel, version, ..WorkerRecord::default() };
        let key = self.ledger.admit(worker).map_err(|bar| Refusal::from(&bar))?;
        let expires = now + self.fleet.lease_timeout();
        if let Some(worker) = self.fleet.get_mut(key) {
            (worker.expires, worker.disconnected) = (expires, None);
            return Ok(());
        }
        if let Some(before) = before.filter(|&before| before != key) {
            self.dismiss(before, Exit::Left, now);
        }
        self.forgive_losses(hello.id);
        self.directory.add(self.ledger.roster().speaker(key));
        info!(
            worker = hello.name,
            machine = hello.machine,
            threads = hello.threads,
            kernel = hello.kernel,
            "worker joined"
        );
        let detail = format!("{}, {}", counted(hello.threads as u64, "thread"), hello.kernel);
        self.events.add(now, EventKind::Joined, (&hello.name, &hello.machine), None, detail);
        self.advance(now);
        self.counters.workers_joined += 1;
        self.fleet.join(key, self.ledger.roster().identity(key), hello, now);
        Ok(())
    }

    /// Credits a machine with the stored votes of its workers that named none.
    pub(super) fn place_workers(&mut self, now: Duration) {
        if !self.directory.is_empty() {
            let placed = self.ledger.place(&mem::take(&mut self.directory));
            if !placed.is_empty() {
                self.reread_jobs_of(&placed, now);
            }
        }
    }

    /// Enrols the process of a local count, which votes without leases and is never kept out.
    pub fn enrol_local(&mut self, worker: WorkerRecord) -> WorkerKey {
        self.ledger.enrol(worker)
    }

    pub fn on_disconnected(&mut self, process: u64, now: Duration) {
        if let Some(worker) = self.ledger.roster().key_of_process(process).and_then(|key| self.fleet.get_mut(key)) {
            worker.expires = worker.expires.min(now + RECONNECT_GRACE);
            worker.disconnected.get_or_insert(now);
        }
    }

    /// Returns the worker's key too. A report that a later one has overtaken gets no answer.
    pub(super) fn take_report(
        &mut self,
        process: u64,
        report: &Report,
        now: Duration,
    ) -> Result<Option<(WorkerKey, Orders)>, Refusal> {
        let (roster, heartbeat, expires) =
            (self.ledger.roster(), self.fleet.heartbeat(), now + self.fleet.lease_timeout());
        let key = roster.key_of_process(process).ok_or(Refusal::Expired)?;
        let refusal = || roster.bar_on(roster.speaker(key)).map_or(Refusal::Expired, Refusal::from);
        let worker = self.fleet.get_mut(key).ok_or_else(refusal)?;
        if report.sequence <= worker.last_sequence {
            return Ok(None);
        }
        (worker.last_sequence, worker.last_contact, worker.expires) = (report.sequence, now, expires);
        worker.accrue(now);
        worker.cpu_percent = report.cpu_percent.or(worker.cpu_percent);
        if let Some(cpu_percent) =
            report.cpu_percent.filter(|&percent| percent < SHORT_OF_CPU_PERCENT && !worker.was_short_of_cpu)
        {
            worker.was_short_of_cpu = true;
            warn!(
                worker = worker.hello.name,
                machine = worker.hello.machine,
                threads = worker.hello.threads,
                cpu_percent,
                "a worker gets far less CPU than it has threads: run fewer workers or threads on its machine"
            );
        }

        let mut orders = Orders { sequence: report.sequence, heartbeat, ..Orders::default() };
        let machine = worker.hello.machine.clone();
        let machine_threads = self.fleet.threads_on(&machine);
        for &subtotal in &report.subtotals {
            if let Err(reason) = self.take_subtotal(key, subtotal, machine_threads, now) {
                self.counters.subtotals_refused += 1;
                orders.refused.push(FailedUnit { id: subtotal.id, reason });
            }
        }
        if let Some(FailedUnit { id, reason }) = orders.refused.first() {
            let (worker, subtotals) = (self.ledger.roster().name(key), orders.refused.len());
            warn!(worker, machine, job = %id.job, unit = id.unit, subtotals, reason, "subtotals refused");
        }
        report.failed.iter().for_each(|failed| self.take_failure(key, failed));
        self.settle_disputes(now);

        match self.fleet.get(key).map(|worker| &worker.hello) {
            // It has just been barred. Its next report will be told so.
            None => orders.revoked = report.held.iter().map(|held| held.id).collect(),
            Some(hello) if report.leaving => {
                info!(worker = hello.name, machine, "worker left");
                self.events.add(now, EventKind::Left, (&hello.name, &machine), None, String::new());
                self.dismiss(key, Exit::Left, now);
            }
            Some(_) => {
                orders.revoked = self.reconcile(key, &report.held, now);
                self.grant(key, report, &mut orders, now);
            }
        }
        Ok(Some((key, orders)))
    }

    /// An error is the reason why the subtotal is refused.
    fn take_subtotal(
        &mut self,
        key: WorkerKey,
        subtotal: Subtotal,
        machine_threads: usize,
        now: Duration,
    ) -> Result<(), String> {
        let Subtotal { id, solutions, elapsed, cpu_time, engine } = subtotal;
        let (Some(record), Some(worker)) = (self.record(id.job), self.fleet.get(key)) else { return Ok(()) };
        if !record.has_unit(id.unit) {
            return Err(format!("the job has only {} units, and not this one", record.units_total));
        }
        if solutions > record.plan.subtotal_limit() {
            self.impose(self.ledger.bar_for(key), Some(id), now);
            return Err(format!("no unit has as many as {solutions} solutions"));
        }
        debug!(job = %id.job, unit = id.unit, %solutions, worker = worker.hello.name, "unit counted");
        let vote = Vote { worker: key, subtotal: solutions, engine };
        let (Some(job), Some(worker)) = (self.jobs.get(&id.job), self.fleet.get_mut(key)) else {
            self.compare_late_vote(id, vote, now);
            return Ok(());
        };

        let lease = job.queue.claim(id.unit).and_then(|claim| claim.lease_of(key));
        let ignored = lease.and_then(|lease| lease.engine);
        let ignored = ignored.filter(|&asked| engine != Some(asked) && job.record.plan.can_count(id.unit, asked));
        if let Some(asked) = ignored {
            if job.record.engine == ignored {
                let reason = format!("the worker did not use the {asked} engine, which the job names");
                self.take_failure(key, &FailedUnit { id, reason: reason.clone() });
                return Err(reason);
            }
            // Asking again would bring the same answer for ever.
            worker.hello.engines.retain(|&engine| engine != asked);
        }
        // Without a lease, the time was counted as wasted when that ended, or no coordinator saw it.
        let seen = lease.map_or(Duration::ZERO, |lease| now - lease.granted);
        let seconds =
            worker.believe(if planted(Bug::TimesAreBelieved) { elapsed } else { elapsed.min(seen) }.as_secs_f64());
        let is_whole =
            lease.is_some_and(|lease| lease.started.is_none_or(|started| started >= lease.granted) || elapsed <= seen);
        if is_whole && lease.is_some_and(|lease| lease.engine == job.record.engine) {
            worker.note_pace(id.job, job.costs.of_unit(id.unit, &job.record), seconds);
        }
        worker.held.remove(&id);
        worker.units_done += 1;
        let whole = is_whole.then_some((seconds, machine_threads));
        let seconds = cpu_time.map_or(seconds, |cpu_time| seconds.min(cpu_time.as_secs_f64()));
        self.enter_vote(id, vote, Timing { seconds, whole }, now);
        Ok(())
    }

    fn take_failure(&mut self, key: WorkerKey, FailedUnit { id, reason }: &FailedUnit) {
        let (Some(job), Some(worker)) = (self.jobs.get_mut(&id.job), self.fleet.get_mut(key)) else { return };
        if !worker.failed_jobs.contains(&id.job) {
            worker.failed_jobs.push(id.job);
            let (worker, machine) = (&worker.hello.name, &worker.hello.machine);
            warn!(worker, machine, job = %id.job, unit = id.unit, reason, "a worker cannot count a job, and gets no more of it");
            job.last_failure =
                Some(format!("no worker can count it: unit {} failed on worker {worker:?}: {reason}", id.unit));
        }
    }
}
