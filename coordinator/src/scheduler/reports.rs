//! What workers say: their hello, and their reports.

use std::{collections::BTreeSet, time::Duration};

use nqueens_proto::work::{FailedUnit, HeldUnit, Hello, Report, Subtotal, UnitId};
use tracing::{debug, info, warn};

use super::{
    books::Books,
    dispatch::Dispatch,
    events::{EventKind, counted},
    fleet::Exit,
    jobs::Timing,
};
use crate::{
    ledger::Roster,
    plant::{Bug, planted},
    records::{Bar, Vote, WorkerKey, WorkerRecord},
};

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

/// A worker has connected, for the first time or again.
pub(super) fn greet(books: &mut Books, dispatch: &mut Dispatch, hello: Hello, now: Duration) -> Result<(), Refusal> {
    let before = books.ledger().roster().key_of_process(hello.id);
    let Hello { id, name, machine, kernel, version, build, cpu, .. } = hello.clone();
    let worker = WorkerRecord { id, name, machine, kernel, version, build, cpu, ..WorkerRecord::default() };
    let key = books.admit(worker).map_err(|bar| Refusal::from(&bar))?;
    if dispatch.fleet.reconnect(key, now) {
        return Ok(());
    }
    if let Some(before) = before.filter(|&before| before != key) {
        books.dismiss(dispatch, before, Exit::Left, now);
    }
    dispatch.leases.forgive(hello.id);
    let Hello { name, machine, threads, kernel, .. } = &hello;
    info!(worker = name, machine, threads, kernel, "worker joined");
    let detail = format!("{}, {kernel}", counted(*threads as u64, "thread"));
    dispatch.events.add(now, EventKind::Joined, (name, machine), None, detail);
    dispatch.events.counters.workers_joined += 1;
    dispatch.advance(now);
    dispatch.fleet.join(key, books.ledger().roster().identity(key), hello, now);
    Ok(())
}

/// The key of the report's worker. `None` if a later report has overtaken it.
pub(super) fn hear(
    dispatch: &mut Dispatch,
    roster: &Roster,
    (process, report): (u64, &Report),
    now: Duration,
) -> Result<Option<WorkerKey>, Refusal> {
    let key = roster.key_of_process(process).ok_or(Refusal::Expired)?;
    let refusal = || roster.bar_on(roster.speaker(key)).map_or(Refusal::Expired, Refusal::from);
    if report.sequence <= dispatch.fleet.get(key).ok_or_else(refusal)?.last_sequence {
        return Ok(None);
    }
    dispatch.fleet.hear(key, report, now);
    dispatch.fleet.accrue(key, dispatch.leases.held(key).len(), now);
    Ok(Some(key))
}

/// Takes a report's subtotals and failures. Returns the subtotals that are refused.
pub(super) fn take_results(
    books: &mut Books,
    dispatch: &mut Dispatch,
    (key, report): (WorkerKey, &Report),
    now: Duration,
) -> Vec<FailedUnit> {
    let machine_threads = dispatch.fleet.threads_beside(key);
    let refusal = |&subtotal: &Subtotal| {
        let reason = take_subtotal(books, dispatch, (key, subtotal), machine_threads, now).err()?;
        Some(FailedUnit { id: subtotal.id, reason })
    };
    let refused: Vec<FailedUnit> = report.subtotals.iter().filter_map(refusal).collect();
    if let Some(FailedUnit { id, reason }) = refused.first() {
        let (speaker, subtotals) = (books.ledger().roster().speaker(key), refused.len());
        let (worker, machine) = (speaker.worker, speaker.machine);
        warn!(worker, machine, job = %id.job, unit = id.unit, subtotals, reason, "subtotals refused");
        dispatch.events.counters.subtotals_refused += subtotals as u64;
    }
    report.failed.iter().for_each(|failed| take_failure(dispatch, key, failed));
    refused
}

/// An error is the reason why the subtotal is refused.
fn take_subtotal(
    books: &mut Books,
    dispatch: &mut Dispatch,
    (key, subtotal): (WorkerKey, Subtotal),
    machine_threads: usize,
    now: Duration,
) -> Result<(), String> {
    let Subtotal { id, solutions, engine, .. } = subtotal;
    let (Some(record), Some(worker)) = (dispatch.jobs.record(id.job), dispatch.fleet.get(key)) else { return Ok(()) };
    if !record.has_unit(id.unit) {
        return Err(format!("the job has only {} units, and not this one", record.units_total));
    }
    if solutions > record.plan.subtotal_limit() {
        books.impose(dispatch, books.ledger().bar_for(key), Some(id), now);
        return Err(format!("no unit has as many as {solutions} solutions"));
    }
    debug!(job = %id.job, unit = id.unit, %solutions, worker = worker.hello.name, "unit counted");

    let asked = dispatch.leases.claim(id).and_then(|claim| claim.lease_of(key)?.engine);
    if let Some(ignored) = asked.filter(|&asked| engine != Some(asked) && record.plan.can_count(id.unit, asked)) {
        if record.engine == asked {
            let reason = format!("the worker did not use the {ignored} engine, which the job names");
            take_failure(dispatch, key, &FailedUnit { id, reason: reason.clone() });
            return Err(reason);
        }
        // Asking again would bring the same answer for ever.
        dispatch.fleet.drop_engine(key, ignored);
    }
    let timing = time(dispatch, key, subtotal, machine_threads, now);
    books.vote(dispatch, (id, Vote { worker: key, subtotal: solutions, engine }), timing, now);
    Ok(())
}

/// As much of a subtotal's time as the coordinator can vouch for. The worker's pace follows it.
fn time(dispatch: &mut Dispatch, key: WorkerKey, subtotal: Subtotal, machine_threads: usize, now: Duration) -> Timing {
    let Subtotal { id, elapsed, cpu_time, .. } = subtotal;
    let Some(job) = dispatch.jobs.get(id.job) else { return Timing::default() };
    let lease = dispatch.leases.claim(id).and_then(|claim| claim.lease_of(key));
    // Without a lease, the time was counted as wasted when that ended, or no coordinator saw it.
    let seen = lease.map_or(Duration::ZERO, |lease| now - lease.granted);
    let whole = lease.filter(|lease| lease.started.is_none_or(|started| started >= lease.granted) || elapsed <= seen);
    let typical = whole.filter(|lease| lease.engine == job.record().engine).map(|_| (id.job, job.cost_of(id.unit)));
    let claimed = if planted(Bug::TimesAreBelieved) { elapsed } else { elapsed.min(seen) };
    let seconds = dispatch.fleet.note_unit(key, claimed.as_secs_f64(), typical);
    Timing {
        seconds: cpu_time.map_or(seconds, |cpu_time| seconds.min(cpu_time.as_secs_f64())),
        whole: whole.map(|_| (seconds, machine_threads)),
    }
}

fn take_failure(dispatch: &mut Dispatch, key: WorkerKey, FailedUnit { id, reason }: &FailedUnit) {
    let Some(job) = dispatch.jobs.get_mut(id.job) else { return };
    if let Some((worker, machine)) = dispatch.fleet.note_failure(key, id.job).map(|worker| worker.who()) {
        warn!(worker, machine, job = %id.job, unit = id.unit, reason, "a worker cannot count a job, and gets no more of it");
        job.note_failure(format!("no worker can count it: unit {} failed on worker {worker:?}: {reason}", id.unit));
    }
}

/// Makes the worker's leases match what it holds. Returns the units that it should drop.
pub(super) fn reconcile(
    books: &mut Books,
    dispatch: &mut Dispatch,
    (key, held): (WorkerKey, &[HeldUnit]),
    now: Duration,
) -> Vec<UnitId> {
    let (mut kept, mut revoked) = (BTreeSet::new(), Vec::new());
    for held in held {
        let is_kept = dispatch.renew(key, held, now)
            || books
                .need(dispatch, held.id)
                .is_some_and(|need| dispatch.remake(key, held, need, books.ledger().roster(), now));
        if is_kept {
            kept.insert(held.id);
        } else {
            revoked.push(held.id);
        }
    }
    dispatch.requeue(key, &kept, "no longer held", now);
    revoked
}

pub(super) fn see_off(books: &mut Books, dispatch: &mut Dispatch, key: WorkerKey, now: Duration) {
    if let Some(who @ (worker, machine)) = dispatch.fleet.get(key).map(|worker| worker.who()) {
        info!(worker, machine, "worker left");
        dispatch.events.add(now, EventKind::Left, who, None, String::new());
    }
    books.dismiss(dispatch, key, Exit::Left, now);
}
