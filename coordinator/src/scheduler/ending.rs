//! When a running job is over, and how it ends.

use std::time::Duration;

use nqueens_proto::work::JobId;
use nqueens_solver::{Answer, Check};
use nqueens_trust::{Code, Notice};

use super::{books::Books, dispatch::Dispatch, disputes::Disputes, fitness::Fitness, fleet::Worker, jobs::Job};
use crate::{
    ledger::{Ledger, Need, Roster},
    plant::{Bug, planted},
    records::{JobRecord, State, Verdict},
};

/// Workers that keep coming and going, and recheck nothing, hold a job up for at most this much longer.
const LONGEST_WAIT_FOR_RETURNS: Duration = Duration::from_secs(15);

/// Ends a running job if it is complete, or if no worker can count it.
pub(super) fn conclude(books: &mut Books, dispatch: &mut Dispatch, disputes: &Disputes, id: JobId, now: Duration) {
    let Some(job) = dispatch.jobs.get_mut(id).filter(|job| job.is_running()) else { return };
    if job.record().recheck_percent < 100.0 && !books.is_behind(id) && job.record().differs_from_claim() {
        job.raise_rechecks(100.0, now);
        books.reread(id);
    }
    if books.is_behind(id) && !planted(Bug::JobEndsWhileBehind) {
        return job.excuse(job.stalled_for(now), now);
    }
    let record = job.record();
    let lacks_only_rechecks = record.units_left() == 0 && record.tally.unconfirmed > 0;
    if lacks_only_rechecks && job.prefers_other_machines() && job.stalled_for(now) >= record.patience() {
        job.give_up_on_other_machines(now);
        dispatch.leases.offer_backlog(job.record(), now);
    }

    let (Some(job), ledger) = (dispatch.jobs.get(id), books.ledger()) else { return };
    if job.record().units_left() == 0 {
        if !disputes.hold_up(id, ledger) && !awaits_rechecks(job, dispatch, ledger.roster(), now) {
            finish(books, dispatch, id, now);
        }
    } else if let Some(reason) = job.last_failure()
        && !job.expects_workers(now)
        && dispatch.fleet.have_all_failed(job.record(), now)
    {
        books.stop(dispatch, id, State::Halted { reason: reason.to_owned() }, now);
    }
}

/// Rechecks are waited for while they keep coming in. When all were asked for, they take as long as they take.
fn awaits_rechecks(job: &Job, Dispatch { fleet, leases, .. }: &Dispatch, roster: &Roster, now: Duration) -> bool {
    let record = job.record();
    if record.tally.unconfirmed > 0 && (record.must_have_rechecks() || job.expects_workers(now)) {
        return true;
    }
    let (fitness, queue) = (Fitness::new(job, fleet, roster, now), leases.queue(job.id()));
    let (patience, stalled) = (record.patience(), job.stalled_for(now));
    let helps = |worker: &Worker| queue.pending_rechecks().any(|kind| fitness.helps(worker, &Need::Recheck(kind)));
    let is_early = stalled < patience.saturating_add(LONGEST_WAIT_FOR_RETURNS);
    let is_in_time = |worker: &&Worker| {
        record.recheck_percent >= 100.0 || stalled < patience || (is_early && now - worker.joined < patience)
    };
    let is_worth_the_wait = |worker: &&Worker| {
        let has_shown_itself = worker.units_done > 0 || worker.last_contact - worker.joined > patience;
        is_early || (record.recheck_percent >= 100.0 && has_shown_itself)
    };
    let here = fleet.workers().filter(|worker| worker.can_count(record) && worker.disconnected.is_none());
    here.filter(is_in_time).chain(fleet.returning(record, now).filter(is_worth_the_wait)).any(helps)
}

/// Cancels an open job that is not behind. Giving up on further rechecks does not cost it a count that it had.
pub(super) fn cancel(books: &mut Books, dispatch: &mut Dispatch, id: JobId, now: Duration) {
    let Some(record) = dispatch.jobs.get(id).map(Job::record) else { return };
    let lacks_required = (record.requires_rechecks && record.tally.unconfirmed > 0)
        || (record.differs_from_claim() && record.tally.confirmed < record.units_total);
    let has_count = record.units_left() == 0 && !lacks_required && books.ledger().account(id).disputes().is_empty();
    if record.is_reopened && has_count {
        finish(books, dispatch, id, now);
    } else {
        books.stop(dispatch, id, State::Cancelled, now);
    }
}

/// Closes a job whose units are all done.
pub(super) fn finish(books: &mut Books, dispatch: &mut Dispatch, id: JobId, now: Duration) {
    let (Some(job), ledger) = (dispatch.jobs.get_mut(id), books.ledger()) else { return };
    let (record, mut notices) = (job.record(), Vec::from_iter(unsettled(id, ledger)));
    let state = if ledger.account(id).has_overflowed() {
        State::Failed { reason: nqueens_solver::SumOverflow.to_string() }
    } else if record.is_whole() {
        match checked_answer(record) {
            Ok(answer) => {
                notices.extend(Notice::of_answer(&answer));
                State::Succeeded { solutions: answer.solutions, verdict: verdict(&answer) }
            }
            Err(error) => State::Failed { reason: error.to_string() },
        }
    } else {
        State::ShardCounted
    };
    job.complete(notices);
    books.stop(dispatch, id, state, now);
}

fn checked_answer(record: &JobRecord) -> anyhow::Result<Answer> {
    let problem = record.plan.spec.problem();
    let answer = Answer::new(problem, record.tally.sums)?;
    // The simulation's oracle must see every wrong total that the protocol lets through. The e2e tests cover this check.
    if !cfg!(test) {
        nqueens_approximate::check(problem, &answer, record.plan.cost)?;
    }
    Ok(answer)
}

fn unsettled(id: JobId, ledger: &Ledger) -> Option<Notice> {
    let (dispute, ..) = ledger.disputes().find(|(_, dispute, _)| ledger.bears_on(dispute, id))?;
    let message = format!(
        "when it ended, one of its machines was in a disagreement that could not be settled, over unit {} of job {}",
        dispute.unit, dispute.job
    );
    Some(Notice::new(Code::MACHINE_IN_DISPUTE, message))
}

fn verdict(answer: &Answer) -> Verdict {
    match answer.check {
        Check::MatchesOeis => Verdict::MatchesOeis,
        Check::MatchesClaim => Verdict::MatchesClaim,
        Check::DiffersFromClaim { .. } => Verdict::DiffersFromClaim,
        _ => Verdict::Unknown,
    }
}
