//! What is done for running jobs as time passes: their forecasts, their plans and their checkpoints.

use std::time::Duration;

use nqueens_proto::work::JobId;

use super::{
    costs::{Costs, MOST_PLANS, PLAN_IDLE},
    forecast::Rivalry,
    state::{Job, Scheduler},
};

/// How often running jobs' times are stored when nothing else changes.
pub(super) const CHECKPOINT: Duration = Duration::from_secs(10);

impl Scheduler {
    /// Has the running jobs' times and efforts stored.
    pub fn checkpoint(&mut self, now: Duration) {
        self.advance(now);
        self.last_checkpoint = now;
        for (&id, job) in self.jobs.iter_mut().filter(|(_, job)| job.is_running()) {
            self.ledger.account(id).credit(&mut job.efforts);
            self.dirty.insert(id);
            self.dirty_efforts.extend((!job.efforts.is_empty()).then_some(id));
        }
    }

    pub(super) fn forecast(&mut self, ids: impl IntoIterator<Item = JobId>, now: Duration) {
        let wants_workers = |job: &&Job| {
            job.queue.leased() > 0
                || (job.record.units_left() > 0 && self.fleet.responsive(&job.record, now).next().is_some())
        };
        let priorities: Vec<i32> = self.running().filter(wants_workers).map(|job| job.record.priority).collect();
        let top = priorities.iter().copied().max();
        let equals = priorities.iter().filter(|&&priority| Some(priority) == top).count();
        for id in ids {
            let Some(job) = self.jobs.get(&id).filter(|job| job.is_running()) else { continue };
            let awaits_verdict = job.record.units_left() == 0 && self.awaits_verdict(id);
            let rivalry = Rivalry { is_outranked: Some(job.record.priority) < top, equals, awaits_verdict };
            if let Some(job) = self.jobs.get_mut(&id) {
                job.forecast.update(&job.record, &job.queue, &self.fleet, rivalry, now);
                self.outbox.refreshed.insert(id);
            }
        }
    }

    /// Asks for one more plan at a time, for a job that is being counted.
    pub(super) fn tend_plans(&mut self, now: Duration) {
        for job in self.jobs.values_mut().filter(|job| job.queue.leased() == 0 && now - job.last_progress > PLAN_IDLE) {
            if let Costs::Known(_) = job.costs {
                job.costs = Costs::Unknown;
            }
        }
        if self.jobs.values().filter(|job| job.costs.holds_a_plan()).count() < MOST_PLANS
            && !self.jobs.values().any(|job| matches!(job.costs, Costs::Awaited))
            && let Some(job) =
                self.jobs.values_mut().find(|job| matches!(job.costs, Costs::Unknown) && job.queue.leased() > 0)
        {
            job.costs = Costs::Awaited;
            self.outbox.plans.push((job.record.id(), job.record.plan.spec.clone()));
        }
    }
}
