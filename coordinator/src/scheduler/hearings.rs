//! The coordinator's own counting of disputed units: what is under way, and what has failed.

use std::{
    collections::BTreeMap,
    mem,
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
    pub fn engines(&self, available: &[Engine]) -> Vec<Engine> {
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
    has_changed: bool,
}

impl Hearings {
    /// The disputes, or the workers that could settle them, may have changed.
    pub fn note_change(&mut self) {
        self.has_changed = true;
    }

    pub fn take_change(&mut self) -> bool {
        mem::take(&mut self.has_changed)
    }

    /// Forgets the disputes that are over, and stops counting their units.
    pub fn retain(&mut self, is_open: impl Fn(UnitId) -> bool) {
        self.all.retain(|&id, _| is_open(id));
        self.under_way.retain(|&job, &mut (unit, _)| is_open(UnitId { job, unit }));
    }

    /// How long the dispute has been known, if the coordinator could start on it now.
    pub fn ready(&mut self, id: UnitId, now: Duration) -> Option<Duration> {
        let hearing = self.all.entry(id).or_insert(Hearing { since: now, failures: 0, retry_at: now });
        let has_room = self.under_way.len() < MOST_AT_A_TIME && !self.under_way.contains_key(&id.job);
        (has_room && now >= hearing.retry_at).then(|| now - hearing.since)
    }

    pub fn start(&mut self, id: UnitId, plan: &PlanSpec, dispute: &Dispute) -> Arbitration {
        let stop = Arc::<AtomicBool>::default();
        self.under_way.insert(id.job, (id.unit, StopOnDrop(Arc::clone(&stop))));
        Arbitration { id, plan: plan.clone(), dispute: dispute.clone(), stop }
    }

    /// Whether the result is still wanted.
    pub fn end(&mut self, arbitration: &Arbitration) -> bool {
        self.has_changed = true;
        !arbitration.stop.load(Ordering::Relaxed) && self.under_way.remove(&arbitration.id.job).is_some()
    }

    pub fn fail(&mut self, id: UnitId, now: Duration) {
        if let Some(hearing) = self.all.get_mut(&id) {
            hearing.retry_at = now + Duration::from_secs(4u64.saturating_pow(hearing.failures)).min(LONGEST_PAUSE);
            hearing.failures += 1;
        }
    }

    pub fn has_given_up(&self, id: UnitId) -> bool {
        self.all.get(&id).is_some_and(|hearing| hearing.failures >= FAILURES_TO_GIVE_UP)
    }

    pub fn try_afresh(&mut self, job: JobId) {
        self.all.retain(|id, _| id.job != job);
        self.has_changed = true;
    }
}
