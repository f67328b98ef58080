//! Settling disputes: by further machines if they can, and else by the coordinator's own count.

use std::time::Duration;

use nqueens_proto::work::UnitId;
use tracing::error;

use super::{
    ending::patience,
    hearings::{Arbitration, Recount},
    state::Scheduler,
    votes::Timing,
};
use crate::records::{Bar, State, Vote, WorkerKey};

impl Scheduler {
    pub(super) fn settle_disputes(&mut self, now: Duration) {
        if !self.hearings.take_change() {
            return;
        }
        self.review_closed_jobs();
        while let Some((id, bars)) = self.ledger.settled_by_workers().filter(|_| self.outbox.damage.is_none()) {
            self.impose_all(bars, id, now);
        }
        self.hearings.retain(|id| self.ledger.dispute(id).is_some());
        for (id, dispute, plan) in self.ledger.disputes() {
            if self.hearings.ready(id, now).is_some_and(|waited| !self.may_workers_settle(id, waited, now)) {
                self.outbox.arbitrations.push(self.hearings.start(id, plan, dispute));
            }
        }
    }

    /// Whether another machine's vote is to be expected, on a dispute that has waited this long.
    fn may_workers_settle(&self, id: UnitId, waited: Duration, now: Duration) -> bool {
        let Some(job) = self.jobs.get(&id.job).filter(|job| job.is_running()) else { return false };
        let Some(claim) = job.queue.claim(id.unit) else { return false };
        let fitness = self.fitness(job, now);
        waited <= patience(&job.record)
            && self.fleet.responsive(&job.record, now).any(|worker| fitness.helps(worker, &claim.need))
    }

    fn impose_all(&mut self, bars: Vec<Bar>, over: UnitId, now: Duration) {
        for bar in bars {
            if self.ledger.roster().barred_as(bar.key).is_none() {
                self.impose(bar, Some(over), now);
            }
        }
    }

    pub(super) fn take_recount(&mut self, arbitration: &Arbitration, outcome: Result<Recount, String>, now: Duration) {
        let Arbitration { id, ref dispute, .. } = *arbitration;
        if !self.hearings.end(arbitration) {
            return;
        }
        let (counts, elapsed) = match outcome {
            Ok(recount) => recount,
            Err(cause) => return self.on_recount_failed(id, &cause, now),
        };
        let earlier = dispute.votes().iter().filter(|vote| vote.worker == WorkerKey::COORDINATOR);
        let votes = counts.iter().map(|&(engine, subtotal)| Vote {
            worker: WorkerKey::COORDINATOR,
            subtotal,
            engine: Some(engine),
        });
        let own: Vec<Vote> = earlier.copied().chain(votes.clone()).collect();
        let Some(truth) = own.first().map(|vote| vote.subtotal) else {
            return self.on_recount_failed(id, "no engine can", now);
        };
        if own.iter().any(|vote| vote.subtotal != truth) {
            return self.on_faulty_build(id, &own, now);
        }
        let timing = Timing { seconds: elapsed.as_secs_f64() / counts.len() as f64, whole: None };
        for vote in votes {
            self.enter_vote(id, vote, timing, now);
        }
        self.impose_all(self.ledger.bars_for(dispute, truth), id, now);
    }

    fn on_recount_failed(&mut self, id: UnitId, cause: &str, now: Duration) {
        error!(job = %id.job, unit = id.unit, cause, "the coordinator cannot count a disputed unit, and will try again");
        self.hearings.fail(id, now);
        if self.hearings.has_given_up(id)
            && self.jobs.get(&id.job).is_some_and(|job| job.is_running())
            && !self.may_workers_settle(id, Duration::ZERO, now)
        {
            let reason = format!("workers disagree on unit {}, and the coordinator cannot count it: {cause}", id.unit);
            self.stop(id.job, State::Halted { reason }, now);
        }
    }

    /// The coordinator's own counts differ, so no worker can be blamed.
    fn on_faulty_build(&mut self, id: UnitId, own: &[Vote], now: Duration) {
        let result =
            |vote: &Vote| format!("{} gives {}", vote.engine.map_or("one", |engine| engine.name()), vote.subtotal);
        let reason = format!(
            "the engines disagree on unit {} on the coordinator too ({}), so this build has a bug and no machine is to blame",
            id.unit,
            own.iter().map(result).collect::<Vec<_>>().join(", ")
        );
        error!(job = %id.job, unit = id.unit, reason, "the engines disagree");
        if let Some((record, _)) = self.closed.get_mut(&id.job) {
            if record.state.has_succeeded() {
                record.state = State::Failed { reason };
                self.dirty.insert(id.job);
            }
        } else {
            self.stop(id.job, State::Failed { reason }, now);
        }
        self.ledger.dismiss(id);
    }
}
