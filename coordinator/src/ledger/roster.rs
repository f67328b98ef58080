//! Who votes: workers, the machines that they run on, and the bars on those.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use nqueens_trust::{Directory, Identity, Speaker, Voice};

use crate::{
    plant::{Bug, planted},
    records::{Bar, Change, Vote, WorkerKey, WorkerRecord},
};

/// Its own count is final, so it passes for a machine of its own.
const COORDINATOR: Speaker = Speaker { worker: "coordinator", machine: "coordinator" };

fn identity_of(worker: &WorkerRecord) -> Identity {
    if planted(Bug::ProcessConfirmsItsNamesake) {
        return Speaker { worker: &worker.id.to_string(), ..worker.speaker() }.into();
    }
    if planted(Bug::NamePassesForAMachine) {
        return Speaker { machine: worker.speaker().label(), ..worker.speaker() }.into();
    }
    worker.speaker().into()
}

struct Member {
    record: WorkerRecord,
    identity: Identity,
    /// Only workers that have voted are stored.
    is_stored: bool,
    /// Another machine has agreed with it since the coordinator started, and nobody has been barred since.
    is_proven: bool,
}

/// Every worker that is connected or has voted.
pub(crate) struct Roster {
    members: BTreeMap<WorkerKey, Member>,
    /// The latest key of each process.
    by_id: BTreeMap<u64, WorkerKey>,
    /// The latest key of each name and machine in imported files.
    imported: BTreeMap<(String, String), WorkerKey>,
    /// Those that were lifted too.
    bars: BTreeMap<WorkerKey, Bar>,
    /// The members whose votes a bar has taken back.
    barred: Arc<BTreeSet<WorkerKey>>,
    last_key: WorkerKey,
}

impl Roster {
    pub(crate) fn new(mut workers: Vec<WorkerRecord>, bars: Vec<Bar>) -> Self {
        let keys = workers.iter().map(|worker| worker.key).chain(bars.iter().map(|bar| bar.key));
        let mut roster = Self {
            last_key: keys.max().unwrap_or(WorkerKey::COORDINATOR),
            barred: Arc::new(workers.iter().filter(|it| it.barred_as.is_some()).map(|it| it.key).collect()),
            members: BTreeMap::new(),
            by_id: BTreeMap::new(),
            imported: BTreeMap::new(),
            bars: bars.into_iter().map(|bar| (bar.key, bar)).collect(),
        };
        workers.sort_by_key(|worker| worker.key);
        workers.into_iter().for_each(|worker| roster.insert(worker, true));
        roster
    }

    pub(crate) fn worker(&self, key: WorkerKey) -> Option<&WorkerRecord> {
        self.members.get(&key).map(|member| &member.record)
    }

    pub(crate) fn speaker(&self, key: WorkerKey) -> Speaker<'_> {
        self.worker(key).map_or(COORDINATOR, WorkerRecord::speaker)
    }

    pub(crate) fn name(&self, key: WorkerKey) -> &str {
        self.speaker(key).worker
    }

    /// To show.
    pub(crate) fn machine(&self, key: WorkerKey) -> &str {
        self.speaker(key).label()
    }

    pub(crate) fn identity(&self, key: WorkerKey) -> Identity {
        self.members.get(&key).map_or_else(|| COORDINATOR.into(), |member| member.identity)
    }

    pub(crate) fn voice(&self, vote: Vote) -> Voice {
        Voice { identity: self.identity(vote.worker), engine: vote.engine }
    }

    /// The label of the bar that took back what the worker said, even if that has been lifted.
    pub(crate) fn barred_as(&self, key: WorkerKey) -> Option<&str> {
        self.worker(key)?.barred_as.as_deref()
    }

    pub(super) fn barred(&self) -> Arc<BTreeSet<WorkerKey>> {
        Arc::clone(&self.barred)
    }

    pub(crate) fn key_of_process(&self, id: u64) -> Option<WorkerKey> {
        self.by_id.get(&id).copied()
    }

    /// Those in force.
    pub(crate) fn bars(&self) -> impl Iterator<Item = &Bar> {
        self.bars.values().filter(|bar| bar.lifted_at.is_none())
    }

    pub(crate) fn bar_on(&self, speaker: Speaker) -> Option<&Bar> {
        self.bars().find(|bar| bar.covers(speaker) && !planted(Bug::BarCoversOneProcess))
    }

    /// Whether a bar takes back what the speaker said in a count that began then, though it may have been lifted.
    pub(crate) fn has_taken_back(&self, speaker: Speaker, began: Option<Duration>) -> bool {
        let holds = |bar: &Bar| bar.holds_against(began) && !planted(Bug::LiftedBarIsForgotten);
        self.bars.values().any(|bar| bar.covers(speaker) && holds(bar))
    }

    pub(crate) fn has_seen(&self, machine: &str) -> bool {
        self.members.values().any(|member| member.record.speaker().answers_to(machine))
    }

    pub(super) fn is_proven(&self, key: WorkerKey) -> bool {
        self.members.get(&key).is_none_or(|member| member.is_proven)
    }

    pub(super) fn prove(&mut self, key: WorkerKey) {
        self.members.entry(key).and_modify(|member| member.is_proven = true);
    }

    /// The worker's key, whatever `worker.key` is. One that was barred starts afresh, so its old votes stay retracted.
    pub(super) fn enrol(&mut self, mut worker: WorkerRecord) -> WorkerKey {
        let known = match worker.id {
            0 => self.imported.get(&(worker.name.clone(), worker.machine.clone())),
            id => self.by_id.get(&id),
        };
        if let Some(&key) = known.filter(|&&key| self.speaker(key) == worker.speaker() && self.barred_as(key).is_none())
        {
            return key;
        }
        worker.key = self.fresh_key();
        self.insert(worker, false);
        self.last_key
    }

    fn fresh_key(&mut self) -> WorkerKey {
        self.last_key.0 += 1;
        self.last_key
    }

    fn insert(&mut self, record: WorkerRecord, is_stored: bool) {
        let identity = identity_of(&record);
        match record.id {
            0 => self.imported.insert((record.name.clone(), record.machine.clone()), record.key),
            id => self.by_id.insert(id, record.key),
        };
        self.members.insert(record.key, Member { record, identity, is_stored, is_proven: false });
    }

    pub(super) fn store(&mut self, key: WorkerKey, changes: &mut Vec<Change>) {
        if let Some(member) = self.members.get_mut(&key).filter(|member| !member.is_stored) {
            member.is_stored = true;
            changes.push(Change::Worker(member.record.clone()));
        }
    }

    pub(super) fn forget_unless_stored(&mut self, key: WorkerKey) {
        if self.members.get(&key).is_some_and(|member| !member.is_stored)
            && let Some(member) = self.members.remove(&key)
            && self.by_id.get(&member.record.id) == Some(&key)
        {
            self.by_id.remove(&member.record.id);
        }
    }

    pub(super) fn place(&mut self, directory: &Directory, changes: &mut Vec<Change>) -> BTreeSet<WorkerKey> {
        let mut placed = BTreeSet::new();
        for Member { record, identity, .. } in self.members.values_mut().filter(|member| member.is_stored) {
            // A name in a file may be another site's.
            let is_unplaced = record.id != 0 && record.machine.is_empty() && record.barred_as.is_none();
            if let Some(machine) = is_unplaced.then(|| directory.machine_of(&record.name)).flatten() {
                record.machine = machine.to_owned();
                *identity = identity_of(record);
                changes.push(Change::Worker(record.clone()));
                placed.insert(record.key);
            }
        }
        placed
    }

    /// The bar for a worker that was wrong.
    pub(super) fn bar_for(&self, key: WorkerKey, spares_machine: bool) -> Bar {
        Bar::new(key, self.speaker(key), spares_machine)
    }

    /// The bar for a machine that the operator names.
    pub(super) fn bar_named(&mut self, machine: &str) -> Bar {
        let standing = self.bars().find(|bar| bar.machine == machine && !bar.spares_machine).cloned();
        standing.unwrap_or_else(|| {
            let mut workers = self.members.values().map(|member| &member.record).filter(|it| it.barred_as.is_none());
            let latest = workers.rfind(|it| it.speaker().label() == machine).map(|it| (it.key, it.name.clone()));
            let (key, worker) = latest.unwrap_or_else(|| (self.fresh_key(), machine.to_owned()));
            Bar::new(key, Speaker { worker: &worker, machine }, false)
        })
    }

    /// Returns the workers that were not barred before.
    pub(super) fn impose(&mut self, mut bar: Bar, changes: &mut Vec<Change>) -> BTreeSet<WorkerKey> {
        let on_machine = self.members.values().filter(|member| member.record.machine == bar.machine);
        bar.aliases.extend(on_machine.filter(|_| !bar.spares_machine).map(|member| member.record.name.clone()));
        let mut barred = BTreeSet::new();
        for Member { record, is_stored, is_proven, .. } in self.members.values_mut() {
            *is_proven = false;
            let is_covered =
                bar.covers(record.speaker()) && (record.key == bar.key || !planted(Bug::BarCoversOneProcess));
            if is_covered && record.barred_as.is_none() {
                (record.barred_as, *is_stored) = (Some(bar.label().to_owned()), true);
                changes.push(Change::Worker(record.clone()));
                barred.insert(record.key);
            }
        }
        changes.push(Change::Bar(bar.clone()));
        self.bars.insert(bar.key, bar);
        Arc::make_mut(&mut self.barred).extend(&barred);
        barred
    }

    /// Lifts the bars on a machine and on its workers' names, or the bar on one name. Whether there were any.
    pub(super) fn lift(&mut self, label: &str, since_1970: Duration, changes: &mut Vec<Change>) -> bool {
        let before = changes.len();
        for bar in self.bars.values_mut().filter(|bar| bar.lifted_at.is_none()) {
            if bar.label() == label || bar.machine == label {
                bar.lifted_at = Some(since_1970);
                changes.push(Change::Bar(bar.clone()));
            }
        }
        changes.len() > before
    }
}
