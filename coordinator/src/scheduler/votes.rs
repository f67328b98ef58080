//! Entering a vote in the ledger, and keeping the job's figures in step.

use std::time::Duration;

use nqueens_proto::work::UnitId;
use nqueens_solver::Part;
use tracing::warn;

use super::{events::EventKind, state::Scheduler};
use crate::{
    ledger::{Need, VoteKind},
    records::{Vote, WorkerKey},
};

/// The core time that a vote took, as far as it is believed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    pub seconds: f64,
    /// If the coordinator saw the whole of the unit's time: its wall seconds, and the threads of the worker's machine.
    pub whole: Option<(f64, usize)>,
}

impl Scheduler {
    /// The job must be open and have the unit, and the worker must not be barred. Any lease of its ends.
    pub fn enter_vote(&mut self, id: UnitId, mut vote: Vote, timing: Timing, now: Duration) -> Option<VoteKind> {
        let job = self.jobs.get_mut(&id.job)?;
        let record = &mut job.record;
        vote.engine = vote.engine.filter(|engine| record.plan.can_count(id.unit, *engine));
        let cost = job.costs.of_unit(id.unit, record);
        let effect = self.ledger.vote(id, vote);
        let effect = self.read(effect)?;
        let (kind, job) = (effect.kind, self.jobs.get_mut(&id.job)?);
        let record = &mut job.record;

        if kind == VoteKind::First {
            record.times.useful += timing.seconds;
            // Only the last unit completes the job, whatever the others were taken to cost.
            let most = record.cost_left().saturating_sub(u128::from(record.units_left() - 1));
            record.cost_done += if record.units_left() == 1 { most } else { most.min(cost.into()) };
            if record.plan.part(id.unit) == Part::Total {
                record.regression.add(cost, vote.subtotal);
            }
            self.counters.units_done += 1;
        } else if kind != VoteKind::Repeat && (effect.needed != Need::Nothing || vote.worker == WorkerKey::COORDINATOR)
        {
            record.times.recheck += timing.seconds;
            self.counters.rechecks += 1;
        } else {
            record.times.duplicate += timing.seconds;
        }
        if matches!(kind, VoteKind::First | VoteKind::Confirms) {
            job.last_progress = now;
        }
        self.counters.core_seconds += timing.seconds;
        let effort = job.efforts.entry(vote.worker).or_default();
        effort.seconds += timing.seconds;
        if let Some((seconds, threads)) = timing.whole {
            (effort.timed_units, effort.timed_seconds) = (effort.timed_units + 1, effort.timed_seconds + seconds);
            effort.machine_threads = effort.machine_threads.max(threads);
        }

        if let VoteKind::Differs(counted) = kind {
            record.disagreements += 1;
            self.note_disagreement(id, counted, vote, now);
        }
        if kind != VoteKind::First {
            self.hearings.note_change();
        }
        self.follow(id, effect);
        let job = self.jobs.get_mut(&id.job)?;
        job.service += timing.seconds - job.queue.unlease(id.unit, vote.worker).map_or(0.0, |lease| lease.charged);
        self.revoke_useless(id, now);
        Some(kind)
    }

    /// A vote for a job that has closed changes nothing, unless it differs. Whether it does.
    pub(super) fn compare_late_vote(&mut self, id: UnitId, vote: Vote, now: Duration) -> bool {
        let Some((record, _)) = self.closed.get_mut(&id.job) else { return false };
        // Damage to a closed job shows when it is exported or rechecked.
        let Ok(Some(counted)) = self.ledger.vote_late(record, id.unit, vote) else { return false };
        record.disagreements += 1;
        self.unreviewed.insert(id.job);
        self.hearings.note_change();
        self.note_disagreement(id, counted, vote, now);
        true
    }

    fn note_disagreement(&mut self, id: UnitId, counted: Vote, other: Vote, now: Duration) {
        let roster = self.ledger.roster();
        let [(worker, machine), (other_worker, other_machine)] =
            [counted, other].map(|vote| (roster.name(vote.worker), roster.machine(vote.worker)));
        let [engine, other_engine] = [counted, other].map(|vote| vote.engine.map(tracing::field::display));
        warn!(
            job = %id.job, unit = id.unit, worker, machine, subtotal = %counted.subtotal, engine,
            other_worker, other_machine, other_subtotal = %other.subtotal, other_engine,
            "disagreement"
        );
        self.counters.disagreements += 1;
        let detail = format!("unit {}: {}, and {other_worker} says {}", id.unit, counted.subtotal, other.subtotal);
        self.events.add(now, EventKind::Disagreement, (worker, machine), Some(id.job), detail);
    }
}
