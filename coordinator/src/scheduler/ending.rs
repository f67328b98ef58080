//! When a running job is over.

use std::time::Duration;

use nqueens_proto::work::JobId;
use nqueens_solver::{Answer, Check};
use nqueens_trust::{Code, Notice};

use super::{
    fleet::Worker,
    state::{Job, Scheduler},
};
use crate::{
    ledger::Need,
    records::{JobRecord, State, Verdict},
};

/// Roughly what a plan's costs mean on a fast core.
const SECONDS_PER_COST: f64 = 1e-6;
/// The most that one engine is slower than the other on a unit that both can count.
const SLOWEST_ENGINE: f64 = 8.0;
/// Workers that keep coming and going, and recheck nothing, hold a job up for at most this much longer.
const LONGEST_WAIT_FOR_RETURNS: Duration = Duration::from_secs(15);

/// How long one more vote may take before the job does without it.
pub(super) fn patience(job: &JobRecord) -> Duration {
    // A broken worker may answer in no time at all, so the times reported are not enough to go by.
    let planned = SECONDS_PER_COST * job.cost_total as f64 / job.units_total as f64;
    let slowdown = if job.plan.engines.len() > 1 { SLOWEST_ENGINE } else { 1.0 };
    let unit_seconds = job.mean_unit_seconds().unwrap_or(0.0).max(planned) * slowdown;
    Duration::try_from_secs_f64(2.0 + 6.0 * unit_seconds).unwrap_or(Duration::MAX)
}

impl Scheduler {
    /// Ends a running job if it is complete, or if no worker can count it.
    pub(super) fn conclude(&mut self, id: JobId, now: Duration) {
        let Some(job) = self.jobs.get_mut(&id).filter(|job| job.is_running()) else { return };
        if job.record.units_left() == 0
            && job.record.tally.unconfirmed > 0
            && !job.has_waited_for_others
            && now - job.last_progress >= patience(&job.record)
        {
            (job.has_waited_for_others, job.last_progress, job.new_work) = (true, now, job.backlog());
        }
        if job.record.recheck_percent < 100.0 && job.record.differs_from_claim() {
            (job.record.recheck_percent, job.last_progress, job.has_waited_for_others) = (100.0, now, false);
            self.rebuild(id, true, now);
        }
        let job = &self.jobs[&id];
        if job.record.units_left() == 0 {
            if !self.awaits_verdict(id) && !self.awaits_rechecks(job, now) {
                self.finish(id, now);
            }
        } else if let Some(reason) = &job.last_failure
            && now >= job.expects_workers_until
            && self.fleet.workers().any(|worker| worker.failed_jobs.contains(&id))
            && !self.fleet.workers().chain(self.fleet.returning(&job.record, now)).any(|it| it.can_count(&job.record))
        {
            self.stop(id, State::Halted { reason: reason.clone() }, now);
        }
    }

    /// Whether one of the job's workers may be about to be barred, over this job or another.
    pub(super) fn awaits_verdict(&self, job: JobId) -> bool {
        self.ledger.disputes().any(|(id, dispute, _)| {
            id.job == job || (!self.hearings.has_given_up(id) && self.ledger.bears_on(dispute, job))
        })
    }

    /// Rechecks are waited for while they keep coming in. When all were asked for, they take as long as they take.
    fn awaits_rechecks(&self, job: &Job, now: Duration) -> bool {
        let record = &job.record;
        if record.tally.unconfirmed > 0 && (record.must_have_rechecks() || now < job.expects_workers_until) {
            return true;
        }
        let (fitness, patience, stalled) = (self.fitness(job, now), patience(record), now - job.last_progress);
        let helps =
            |worker: &Worker| job.queue.pending_rechecks().any(|kind| fitness.helps(worker, &Need::Recheck(kind)));
        let is_early = stalled < patience.saturating_add(LONGEST_WAIT_FOR_RETURNS);
        let is_in_time = |worker: &&Worker| {
            record.recheck_percent >= 100.0 || stalled < patience || (is_early && now - worker.joined < patience)
        };
        let is_worth_the_wait = |worker: &&Worker| {
            let has_shown_itself = worker.units_done > 0 || worker.last_contact - worker.joined > patience;
            is_early || (record.recheck_percent >= 100.0 && has_shown_itself)
        };
        let here = self.fleet.workers().filter(|worker| worker.can_count(record) && worker.disconnected.is_none());
        here.filter(is_in_time).chain(self.fleet.returning(record, now).filter(is_worth_the_wait)).any(helps)
    }

    /// Closes a job whose units are all done.
    pub fn finish(&mut self, id: JobId, now: Duration) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let (record, ledger) = (&mut job.record, &self.ledger);
        assert_eq!(record.units_left(), 0, "a job finishes with its last unit");
        (record.cost_done, record.rechecks_skipped) = (record.cost_total, record.tally.unconfirmed);
        if let Some((dispute, ..)) = ledger.disputes().find(|(_, dispute, _)| ledger.bears_on(dispute, id)) {
            let message = format!(
                "when it ended, one of its machines was in a disagreement that could not be settled, over unit {} of job {}",
                dispute.unit, dispute.job
            );
            record.notices.push(Notice::new(Code::MACHINE_IN_DISPUTE, message));
        }
        let state = if ledger.account(id).has_overflowed() {
            State::Failed { reason: nqueens_solver::SumOverflow.to_string() }
        } else if record.is_whole() {
            match Answer::new(record.plan.spec.problem(), record.tally.sums) {
                Ok(answer) => {
                    record.notices.extend(Notice::of_answer(&answer));
                    State::Succeeded { solutions: answer.solutions, verdict: verdict(&answer) }
                }
                Err(error) => State::Failed { reason: error.to_string() },
            }
        } else {
            State::ShardCounted
        };
        self.stop(id, state, now);
    }
}

fn verdict(answer: &Answer) -> Verdict {
    match answer.check {
        Check::MatchesOeis => Verdict::MatchesOeis,
        Check::MatchesClaim => Verdict::MatchesClaim,
        Check::DiffersFromClaim { .. } => Verdict::DiffersFromClaim,
        _ => Verdict::Unknown,
    }
}
