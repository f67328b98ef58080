//! The coordinator's own counting of disputed units: what is under way, and what has failed.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Engine, PlanSpec};

use crate::ledger::Dispute;

/// Each takes a thread and a unit's memory. A job has one at a time, since one bar tends to settle all its disputes.
const MOST_AT_A_TIME: usize = 3;
/// After this many failures the coordinator goes on trying, but nothing waits for it.
const FAILURES_TO_GIVE_UP: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// A unit for the coordinator to count, and to pass to `on_arbitrated`.
pub(crate) struct Arbitration {
    pub id: UnitId,
    pub plan: PlanSpec,
    pub dispute: Dispute,
    /// Set when the result is no longer wanted.
    pub stop: Arc<AtomicBool>,
}

/// The subtotal by each engine, and the time that they took together.
pub(crate) type Recount = (Vec<(Engine, u128)>, Duration);

impl Arbitration {
    /// The engines to count with, of those that can count the unit. They are those in dispute, so that a faulty engine
    /// is not taken for a faulty machine.
    pub(crate) fn engines(&self, available: &[Engine]) -> Vec<Engine> {
        let tuned: Vec<Engine> = available.iter().copied().filter(|&engine| engine != Engine::Plain).collect();
        let mut disputed = Vec::from_iter(self.dispute.engines());
        disputed.retain(|engine| available.contains(engine));
        if disputed.is_empty() || (tuned.len() > 1 && disputed.contains(&Engine::Plain)) { tuned } else { disputed }
    }
}

struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

struct Hearing {
    since: Duration,
    failures: u32,
    retry_at: Duration,
}

#[derive(Default)]
pub(super) struct Hearings {
    all: BTreeMap<UnitId, Hearing>,
    under_way: BTreeMap<JobId, (u64, StopOnDrop)>,
}

impl Hearings {
    /// Forgets the disputes that are over, and stops counting their units.
    pub(super) fn retain(&mut self, is_open: impl Fn(UnitId) -> bool) {
        self.all.retain(|&id, _| is_open(id));
        self.under_way.retain(|&job, &mut (unit, _)| is_open(UnitId { job, unit }));
    }

    /// How long the dispute has been known, if the coordinator could start on it now.
    pub(super) fn ready(&mut self, id: UnitId, now: Duration) -> Option<Duration> {
        let hearing = self.all.entry(id).or_insert(Hearing { since: now, failures: 0, retry_at: now });
        let has_room = self.under_way.len() < MOST_AT_A_TIME && !self.under_way.contains_key(&id.job);
        (has_room && now >= hearing.retry_at).then(|| now - hearing.since)
    }

    pub(super) fn start(&mut self, id: UnitId, plan: &PlanSpec, dispute: &Dispute) -> Arbitration {
        let stop = Arc::<AtomicBool>::default();
        self.under_way.insert(id.job, (id.unit, StopOnDrop(Arc::clone(&stop))));
        Arbitration { id, plan: plan.clone(), dispute: dispute.clone(), stop }
    }

    /// Whether the result is still wanted.
    pub(super) fn end(&mut self, arbitration: &Arbitration) -> bool {
        !arbitration.stop.load(Ordering::Relaxed) && self.under_way.remove(&arbitration.id.job).is_some()
    }

    pub(super) fn fail(&mut self, id: UnitId, now: Duration) {
        if let Some(hearing) = self.all.get_mut(&id) {
            hearing.retry_at = now + Duration::from_secs(4u64.saturating_pow(hearing.failures)).min(LONGEST_PAUSE);
            hearing.failures += 1;
        }
    }

    pub(super) fn has_given_up(&self, id: UnitId) -> bool {
        self.all.get(&id).is_some_and(|hearing| hearing.failures >= FAILURES_TO_GIVE_UP)
    }

    pub(super) fn try_afresh(&mut self, job: JobId) {
        self.all.retain(|id, _| id.job != job);
    }
}

#[cfg(test)]
mod tests {
    use nqueens_solver::Problem;

    use super::*;
    use crate::{
        ledger::Roster,
        simulation::{plan_of, secs},
    };

    fn unit(job: u64, unit: u64) -> UnitId {
        UnitId { job: JobId(job), unit }
    }

    fn start(hearings: &mut Hearings, id: UnitId) -> Option<Arbitration> {
        let dispute = Dispute::new(Vec::new(), &Roster::new(Vec::new(), Vec::new()));
        hearings.ready(id, secs(0))?;
        Some(hearings.start(id, plan_of(&Problem::new(8).unwrap(), 4).spec(), &dispute))
    }

    #[test]
    fn three_units_are_counted_at_a_time_and_one_of_each_job() {
        let mut hearings = Hearings::default();
        let ids = [unit(1, 0), unit(1, 1), unit(2, 0), unit(3, 0), unit(4, 0)];
        assert_eq!(ids.map(|id| start(&mut hearings, id).is_some()), [true, false, true, true, false]);
    }

    #[test]
    fn a_count_is_stopped_and_ignored_once_its_dispute_is_over() {
        let mut hearings = Hearings::default();
        let first = start(&mut hearings, unit(1, 0)).unwrap();
        hearings.retain(|_| false);
        let second = start(&mut hearings, unit(1, 1)).unwrap();
        assert!(first.stop.load(Ordering::Relaxed));
        assert_eq!([hearings.end(&first), hearings.end(&second)], [false, true]);
    }

    #[test]
    fn failures_bring_longer_pauses_and_then_nothing_waits() {
        let (mut hearings, id) = (Hearings::default(), unit(1, 0));
        for (now, next) in [(0, 1), (1, 5), (5, 21)] {
            assert!(hearings.ready(id, secs(now)).is_some() && !hearings.has_given_up(id));
            hearings.fail(id, secs(now));
            assert_eq!(hearings.ready(id, secs(next - 1)), None);
        }
        assert!(hearings.has_given_up(id));
        hearings.try_afresh(id.job);
        assert!(!hearings.has_given_up(id));
    }
}
