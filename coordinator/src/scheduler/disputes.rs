//! Settling disputes: by further machines if they can, and else by the coordinator's own count.

use std::{mem, time::Duration};

use nqueens_proto::work::{JobId, UnitId};
use tracing::error;

use super::{
    books::Books,
    dispatch::Dispatch,
    fitness::Fitness,
    hearings::{Arbitration, Hearings, Recount},
    jobs::Timing,
};
use crate::{
    ledger::{Ledger, Roster},
    records::{Bar, State, Vote, WorkerKey},
};

#[derive(Default)]
pub(super) struct Disputes {
    hearings: Hearings,
    /// Units for the caller to count.
    arbitrations: Vec<Arbitration>,
}

impl Disputes {
    pub(super) fn take_arbitrations(&mut self) -> Vec<Arbitration> {
        mem::take(&mut self.arbitrations)
    }

    /// Whether one of the job's workers may be about to be barred, over this job or another.
    pub(super) fn hold_up(&self, job: JobId, ledger: &Ledger) -> bool {
        ledger
            .disputes()
            .any(|(id, dispute, _)| id.job == job || (!self.hearings.has_given_up(id) && ledger.bears_on(dispute, job)))
    }

    /// Forgets the coordinator's failures to count the job's units.
    pub(super) fn try_afresh(&mut self, job: JobId) {
        self.hearings.try_afresh(job);
    }

    /// Bars those whom other workers have outvoted, and has the coordinator count what no worker will settle.
    pub(super) fn settle(&mut self, books: &mut Books, dispatch: &mut Dispatch, now: Duration) {
        while let Some((id, bars)) = books.ledger().settled_by_workers() {
            impose_all(books, dispatch, bars, id, now);
        }
        let ledger = books.ledger();
        self.hearings.retain(|id| ledger.dispute(id).is_some());
        for (id, dispute, plan) in ledger.live_disputes() {
            let is_for_workers = |waited| may_workers_settle(dispatch, ledger.roster(), id, waited, now);
            if self.hearings.ready(id, now).is_some_and(|waited| !is_for_workers(waited)) {
                self.arbitrations.push(self.hearings.start(id, plan, dispute));
            }
        }
    }

    pub(super) fn take_recount(
        &mut self,
        books: &mut Books,
        dispatch: &mut Dispatch,
        (arbitration, outcome): (&Arbitration, Result<Recount, String>),
        now: Duration,
    ) {
        if !self.hearings.end(arbitration) {
            return;
        }
        let (id, Err(cause)) = (arbitration.id, outcome.and_then(|it| rule(books, dispatch, arbitration, it, now)))
        else {
            return;
        };
        error!(job = %id.job, unit = id.unit, cause, "the coordinator cannot count a disputed unit, and will try again");
        self.hearings.fail(id, now);
        if self.hearings.has_given_up(id)
            && dispatch.jobs.get(id.job).is_some_and(|job| job.is_running())
            && !may_workers_settle(dispatch, books.ledger().roster(), id, Duration::ZERO, now)
        {
            let reason = format!("workers disagree on unit {}, and the coordinator cannot count it: {cause}", id.unit);
            books.stop(dispatch, id.job, State::Halted { reason }, now);
        }
    }
}

/// Whether another machine's vote is to be expected, on a dispute that has waited this long.
fn may_workers_settle(dispatch: &Dispatch, roster: &Roster, id: UnitId, waited: Duration, now: Duration) -> bool {
    let Some(job) = dispatch.jobs.get(id.job).filter(|job| job.is_running()) else { return false };
    let Some(claim) = dispatch.leases.claim(id) else { return false };
    let fitness = Fitness::new(job, &dispatch.fleet, roster, now);
    waited <= job.record().patience()
        && dispatch.fleet.responsive(job.record(), now).any(|worker| fitness.helps(worker, &claim.need))
}

fn impose_all(books: &mut Books, dispatch: &mut Dispatch, bars: Vec<Bar>, over: UnitId, now: Duration) {
    for bar in bars {
        if books.ledger().roster().barred_as(bar.key).is_none() {
            books.impose(dispatch, bar, Some(over), now);
        }
    }
}

/// Enters the coordinator's own count, and bars whoever differs from it. An error says why there is none.
fn rule(
    books: &mut Books,
    dispatch: &mut Dispatch,
    &Arbitration { id, ref dispute, .. }: &Arbitration,
    (counts, elapsed): Recount,
    now: Duration,
) -> Result<(), String> {
    let worker = WorkerKey::COORDINATOR;
    let votes = counts.iter().map(|&(engine, subtotal)| Vote { worker, subtotal, engine: Some(engine) });
    let earlier = dispute.votes().iter().filter(|vote| vote.worker == worker);
    let own: Vec<Vote> = earlier.copied().chain(votes.clone()).collect();
    let truth = own.first().ok_or("no engine can")?.subtotal;
    if own.iter().any(|vote| vote.subtotal != truth) {
        fail_for_faulty_build(books, dispatch, id, &own, now);
        return Ok(());
    }
    if dispatch.jobs.get(id.job).is_some() {
        let timing = Timing { seconds: elapsed.as_secs_f64() / counts.len() as f64, whole: None };
        for vote in votes {
            books.vote(dispatch, (id, vote), timing, now);
        }
    }
    let bars = books.ledger().bars_for(dispute, truth);
    impose_all(books, dispatch, bars, id, now);
    Ok(())
}

/// The coordinator's own counts differ, so no worker can be blamed.
fn fail_for_faulty_build(books: &mut Books, dispatch: &mut Dispatch, id: UnitId, own: &[Vote], now: Duration) {
    let result = |vote: &Vote| format!("{} gives {}", vote.engine.map_or("one", |engine| engine.name()), vote.subtotal);
    let reason = format!(
        "the engines disagree on unit {} on the coordinator too ({}), so this build has a bug and no machine is to blame",
        id.unit,
        own.iter().map(result).collect::<Vec<_>>().join(", ")
    );
    error!(job = %id.job, unit = id.unit, reason, "the engines disagree");
    if dispatch.jobs.record(id.job).is_some_and(|record| record.state.has_succeeded()) {
        dispatch.jobs.amend_closed(id.job, |record, _| record.state = State::Failed { reason });
    } else {
        books.stop(dispatch, id.job, State::Failed { reason }, now);
    }
    books.drop_dispute(id);
}
