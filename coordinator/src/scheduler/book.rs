//! The state of one job's units.
//!
//! A unit that is not done is either in `todo` or in a flight without an entry. A unit that is done is in the
//! contribution of the worker whose vote stands, and is otherwise forgotten unless a second opinion is expected.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use nqueens_solver::{Plan, SumOverflow};

use crate::{
    records::{Entry, JobRecord, Recheck, Tally, Vote, WorkerKey},
    units::{UnitLog, UnitSet},
};

/// A unit that has lost this many workers goes to workers that get nothing else, so that no other shares the blame.
pub(super) const STRIKES_TO_ISOLATE: usize = 3;
const REMEMBERED_ENTRIES: usize = 8192;

/// One worker's claim on a unit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lease {
    pub worker: WorkerKey,
    pub granted: Duration,
    pub started: Option<Duration>,
    /// The core seconds that were added to the job's service in advance.
    pub charged: f64,
}

/// A unit that is leased, or was and needs another lease.
#[derive(Debug, Default)]
pub(super) struct Flight {
    /// Present if the unit is done, and its recheck is due or disputed.
    pub entry: Option<Entry>,
    /// A vote that agrees with neither side of the dispute.
    pub third: Option<Vote>,
    pub with_arbiter: bool,
    pub leases: Vec<Lease>,
    /// Leases so far. With more than one, a second subtotal may turn up.
    pub attempts: u32,
    /// The ids of the workers that vanished while they held it.
    pub strikes: Vec<u64>,
}

impl Flight {
    pub fn votes(&self) -> impl Iterator<Item = Vote> {
        self.entry.iter().flat_map(Entry::votes).chain(self.third)
    }

    /// Whether this worker's subtotal would tell anything new.
    pub fn wants(&self, worker: WorkerKey) -> bool {
        self.third.is_none() && self.votes().all(|vote| vote.worker != worker)
    }

    pub fn is_held_by(&self, worker: WorkerKey) -> bool {
        self.leases.iter().any(|lease| lease.worker == worker)
    }

    pub fn is_isolated(&self) -> bool {
        self.strikes.len() >= STRIKES_TO_ISOLATE
    }
}

/// The standing votes of one worker: what to take back if it is barred.
#[derive(Debug, Default)]
pub(super) struct Contribution {
    pub units: UnitLog,
    pub tally: Tally,
    /// Its next unit is rechecked when this reaches 100.
    pub recheck_credit: Option<f64>,
}

/// Leased units that are worth a copy, the best last.
#[derive(Debug, Default)]
pub(super) struct Stragglers {
    pub overdue: Vec<u64>,
    pub on_time: Vec<u64>,
}

impl Stragglers {
    pub fn len(&self) -> usize {
        self.overdue.len() + self.on_time.len()
    }
}

pub(crate) struct Book {
    pub(super) plan: Plan,
    pub(super) todo: UnitSet,
    pub(super) flights: BTreeMap<u64, Flight>,
    /// The flights that have no lease.
    pub(super) retry: BTreeSet<u64>,
    /// Subtotals whose recheck is due and has never been leased, by the worker that returned them.
    pub(super) due: BTreeMap<(WorkerKey, u64), u128>,
    /// The flights that are disputed, and since when.
    pub(super) disputes: BTreeMap<u64, Duration>,
    /// Entries that a late copy may yet be compared with.
    pub(super) recent: BTreeMap<u64, Entry>,
    pub(super) contributions: BTreeMap<WorkerKey, Contribution>,
    /// Set when the job closes, to stop the coordinator's own counting.
    pub(super) closed: Arc<AtomicBool>,
    stragglers: Option<Stragglers>,
}

impl Drop for Book {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::Relaxed);
    }
}

impl Book {
    /// With no unit done.
    pub fn new(plan: Plan) -> Self {
        Self {
            todo: UnitSet::all(plan.units()),
            plan,
            flights: BTreeMap::new(),
            retry: BTreeSet::new(),
            due: BTreeMap::new(),
            disputes: BTreeMap::new(),
            recent: BTreeMap::new(),
            contributions: BTreeMap::new(),
            closed: Arc::default(),
            stragglers: None,
        }
    }

    /// Enters a stored entry. Each unit may come once.
    pub fn restore(&mut self, unit: u64, entry: Entry) -> Result<(), SumOverflow> {
        self.todo.remove(unit);
        self.credit(unit, &entry)?;
        if matches!(entry.recheck, Recheck::Due | Recheck::Disputed(_)) {
            self.await_opinion(unit, entry, Duration::ZERO);
        }
        Ok(())
    }

    /// The units that are neither done nor leased.
    pub fn todo(&self) -> &UnitSet {
        &self.todo
    }

    pub fn has_disputes(&self) -> bool {
        !self.disputes.is_empty()
    }

    pub(super) fn credit(&mut self, unit: u64, entry: &Entry) -> Result<(), SumOverflow> {
        let contribution = self.contributions.entry(entry.vote.worker).or_default();
        contribution.tally.add(self.plan.part(unit), entry)?;
        contribution.units.push(unit);
        Ok(())
    }

    /// Files an entry that is due or disputed.
    pub(super) fn await_opinion(&mut self, unit: u64, entry: Entry, now: Duration) {
        if entry.recheck == Recheck::Due {
            self.disputes.remove(&unit);
            if !self.flights.contains_key(&unit) {
                self.due.insert((entry.vote.worker, unit), entry.vote.subtotal);
                return;
            }
        } else {
            self.disputes.entry(unit).or_insert(now);
        }
        let flight = self.flights.entry(unit).or_default();
        flight.entry = Some(entry);
        if flight.leases.is_empty() {
            self.retry.insert(unit);
        }
    }

    /// The unit's flight, which is made if the unit is waiting for its first count or for its recheck.
    pub(super) fn flight(&mut self, unit: u64) -> Option<&mut Flight> {
        if !self.flights.contains_key(&unit) {
            let entry = if self.todo.remove(unit) { None } else { Some(self.take_due(unit)?) };
            self.flights.insert(unit, Flight { entry, ..Flight::default() });
            self.retry.insert(unit);
        }
        self.flights.get_mut(&unit)
    }

    fn take_due(&mut self, unit: u64) -> Option<Entry> {
        let mut worker = self.due.keys().next()?.0;
        loop {
            if let Some(subtotal) = self.due.remove(&(worker, unit)) {
                return Some(Entry { vote: Vote { worker, subtotal }, recheck: Recheck::Due });
            }
            worker = self.due.range((worker, u64::MAX)..).next()?.0.0;
        }
    }

    /// A unit whose recheck is due and that `worker` did not count. Its flight is made.
    pub(super) fn next_due(&mut self, worker: WorkerKey) -> Option<u64> {
        let others = self.due.range((worker, u64::MAX)..).chain(self.due.range(..(worker, 0)));
        let (key, subtotal) = others.map(|(&key, &subtotal)| (key, subtotal)).next()?;
        self.due.remove(&key);
        let (worker, unit) = key;
        let entry = Entry { vote: Vote { worker, subtotal }, recheck: Recheck::Due };
        self.flights.insert(unit, Flight { entry: Some(entry), ..Flight::default() });
        self.retry.insert(unit);
        Some(unit)
    }

    /// Adds a lease to the unit's flight.
    pub(super) fn lease(&mut self, unit: u64, lease: Lease) {
        let Some(flight) = self.flight(unit) else { return };
        flight.leases.reserve_exact(1);
        flight.leases.push(lease);
        flight.attempts += 1;
        if self.retry.remove(&unit)
            && let Some(stragglers) = &mut self.stragglers
        {
            stragglers.on_time.push(unit);
        }
    }

    pub(super) fn unlease(&mut self, unit: u64, worker: WorkerKey) -> Option<Lease> {
        let leases = &mut self.flights.get_mut(&unit)?.leases;
        let lease = leases.swap_remove(leases.iter().position(|lease| lease.worker == worker)?);
        if leases.is_empty() {
            self.retry.insert(unit);
        }
        Some(lease)
    }

    /// Ends the flight of a unit that needs no more opinions. Its leases must have been ended.
    pub(super) fn land(&mut self, unit: u64, entry: Entry) {
        self.retry.remove(&unit);
        self.disputes.remove(&unit);
        let voters = entry.votes().count() as u32;
        if self.flights.remove(&unit).is_none_or(|flight| flight.attempts > voters) {
            self.recent.insert(unit, entry);
            if self.recent.len() > REMEMBERED_ENTRIES {
                self.recent.pop_first();
            }
        }
    }

    /// Units that wait for a worker.
    pub(super) fn backlog(&self) -> u64 {
        self.todo.len() + (self.retry.len() + self.due.len()) as u64
    }

    pub(super) fn leased(&self) -> u64 {
        (self.flights.len() - self.retry.len()) as u64
    }

    pub(super) fn forget_stragglers(&mut self) {
        self.stragglers = None;
    }

    /// The lists are kept until they are forgotten, so they may be stale.
    pub(super) fn stragglers(&mut self, record: &JobRecord, now: Duration) -> &mut Stragglers {
        self.stragglers.get_or_insert_with(|| {
            let mut stragglers = Stragglers::default();
            let mut flights: Vec<_> = self.flights.iter().filter(|(_, flight)| !flight.leases.is_empty()).collect();
            // A unit that nobody has started will end last. After those, the one that has run longest is most in doubt.
            flights.sort_by_key(|(_, flight)| Reverse(flight.leases.iter().map(|lease| lease.started).max()));
            for (&unit, flight) in flights {
                if is_overdue(flight, record, now) {
                    stragglers.overdue.push(unit);
                } else if flight.leases.len() == 1 {
                    stragglers.on_time.push(unit);
                }
            }
            stragglers
        })
    }
}

/// Whether every holder of the unit has had far longer than a unit usually takes.
pub(super) fn is_overdue(flight: &Flight, record: &JobRecord, now: Duration) -> bool {
    const MOST_COPIES: usize = 4;
    let Some(usual) = mean_unit_seconds(record) else { return false };
    let is_late = |lease: &Lease| (now - lease.granted).as_secs_f64() > 1.0 + 4.0 * usual;
    flight.leases.len() < MOST_COPIES && flight.leases.iter().all(is_late)
}

pub(super) fn mean_unit_seconds(record: &JobRecord) -> Option<f64> {
    (record.tally.units > 0).then(|| record.times.useful / record.tally.units as f64)
}
