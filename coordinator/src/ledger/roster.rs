//! Who votes: workers, the machines that they run on, and the bars on those.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use crate::{
    plant::{Bug, planted},
    records::{Bar, Change, WorkerKey, WorkerRecord},
};

/// A worker's name and machine, in a form that is quick to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity {
    name: u64,
    machine: u64,
}

/// How far one worker's word adds to another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Independence {
    SameName,
    SameMachine,
    OtherMachine,
}

impl Identity {
    const COORDINATOR: Self = Self { name: 0, machine: 0 };

    fn of(worker: &WorkerRecord) -> Self {
        // A collision could only make two workers seem less independent than they are.
        let hash = |text: &str| {
            let mut hasher = DefaultHasher::new();
            (text, planted(Bug::ProcessConfirmsItsNamesake).then_some(worker.id)).hash(&mut hasher);
            hasher.finish()
        };
        Self { name: hash(&worker.name), machine: hash(&worker.machine) }
    }

    pub fn independence(self, other: Self) -> Independence {
        if self.name == other.name {
            Independence::SameName
        } else if self.machine == other.machine || self.machine == other.name || self.name == other.machine {
            Independence::SameMachine
        } else {
            Independence::OtherMachine
        }
    }

    pub fn shares_machine(self, other: Self) -> bool {
        self.independence(other) != Independence::OtherMachine
    }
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
    imported: BTreeMap<Identity, WorkerKey>,
    bars: BTreeMap<WorkerKey, Bar>,
    last_key: WorkerKey,
}

impl Roster {
    pub fn new(mut workers: Vec<WorkerRecord>, bars: Vec<Bar>) -> Self {
        let keys = workers.iter().map(|worker| worker.key).chain(bars.iter().map(|bar| bar.key));
        let mut roster = Self {
            last_key: keys.max().unwrap_or(WorkerKey::COORDINATOR),
            members: BTreeMap::new(),
            by_id: BTreeMap::new(),
            imported: BTreeMap::new(),
            bars: bars.into_iter().map(|bar| (bar.key, bar)).collect(),
        };
        workers.sort_by_key(|worker| worker.key);
        workers.into_iter().for_each(|worker| roster.insert(worker, true));
        roster
    }

    pub fn worker(&self, key: WorkerKey) -> Option<&WorkerRecord> {
        self.members.get(&key).map(|member| &member.record)
    }

    pub fn name_and_machine(&self, key: WorkerKey) -> (&str, &str) {
        self.worker(key).map_or(("coordinator", "coordinator"), |worker| (&worker.name, &worker.machine))
    }

    pub fn name(&self, key: WorkerKey) -> &str {
        self.name_and_machine(key).0
    }

    pub fn machine(&self, key: WorkerKey) -> &str {
        self.name_and_machine(key).1
    }

    pub fn identity(&self, key: WorkerKey) -> Identity {
        self.members.get(&key).map_or(Identity::COORDINATOR, |member| member.identity)
    }

    /// The label of the bar that took back what the worker said, even if that has been lifted.
    pub fn barred_as(&self, key: WorkerKey) -> Option<&str> {
        self.worker(key)?.barred_as.as_deref()
    }

    pub fn key_of_process(&self, id: u64) -> Option<WorkerKey> {
        self.by_id.get(&id).copied()
    }

    pub fn bars(&self) -> impl Iterator<Item = &Bar> {
        self.bars.values()
    }

    pub fn bar_on(&self, name: &str, machine: &str) -> Option<&Bar> {
        self.bars().find(|bar| bar.covers(name, machine) && !planted(Bug::BarCoversOneProcess))
    }

    pub fn has_seen(&self, machine: &str) -> bool {
        self.members.values().any(|member| member.record.machine == machine || member.record.name == machine)
    }

    pub(super) fn is_proven(&self, key: WorkerKey) -> bool {
        self.members.get(&key).is_none_or(|member| member.is_proven)
    }

    pub(super) fn prove(&mut self, key: WorkerKey) {
        self.members.entry(key).and_modify(|member| member.is_proven = true);
    }

    /// The worker's key, whatever `worker.key` is. One that was barred starts afresh, so its old votes stay retracted.
    pub(super) fn enrol(&mut self, mut worker: WorkerRecord) -> WorkerKey {
        let identity = Identity::of(&worker);
        let known = if worker.id == 0 { self.imported.get(&identity) } else { self.by_id.get(&worker.id) };
        if let Some(&key) = known.filter(|&&key| self.identity(key) == identity && self.barred_as(key).is_none()) {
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
        let identity = Identity::of(&record);
        match record.id {
            0 => self.imported.insert(identity, record.key),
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

    pub(super) fn place(
        &mut self,
        machines: &BTreeMap<String, String>,
        is_connected: impl Fn(WorkerKey) -> bool,
        changes: &mut Vec<Change>,
    ) -> BTreeSet<WorkerKey> {
        let mut placed = BTreeSet::new();
        for Member { record, identity, .. } in self.members.values_mut().filter(|member| member.is_stored) {
            let is_unplaced = record.id != 0 && record.machine == record.name && record.barred_as.is_none();
            if let Some(machine) = machines.get(&record.name).filter(|_| is_unplaced && !is_connected(record.key)) {
                record.machine = machine.clone();
                *identity = Identity::of(record);
                changes.push(Change::Worker(record.clone()));
                placed.insert(record.key);
            }
        }
        placed
    }

    /// The bar for a worker that was wrong.
    pub(super) fn bar_for(&self, key: WorkerKey, spares_machine: bool) -> Bar {
        let (machine, worker) = (self.machine(key).to_owned(), self.name(key).to_owned());
        Bar { key, machine, worker, spares_machine, aliases: BTreeSet::new() }
    }

    /// The bar for a machine that the operator names.
    pub(super) fn bar_named(&mut self, machine: &str) -> Bar {
        let standing = self.bars().find(|bar| bar.machine == machine && !bar.spares_machine).cloned();
        standing.unwrap_or_else(|| {
            let mut workers = self.members.values().map(|member| &member.record).filter(|it| it.barred_as.is_none());
            let latest = workers.rfind(|it| it.machine == machine).map(|it| (it.key, it.name.clone()));
            let (key, worker) = latest.unwrap_or_else(|| (self.fresh_key(), machine.to_owned()));
            Bar { key, machine: machine.to_owned(), worker, spares_machine: false, aliases: BTreeSet::new() }
        })
    }

    /// Returns the workers that were not barred before.
    pub(super) fn impose(&mut self, mut bar: Bar, changes: &mut Vec<Change>) -> BTreeSet<WorkerKey> {
        let on_machine = self.members.values().filter(|member| member.record.machine == bar.machine);
        bar.aliases.extend(on_machine.filter(|_| !bar.spares_machine).map(|member| member.record.name.clone()));
        let mut barred = BTreeSet::new();
        for Member { record, is_stored, is_proven, .. } in self.members.values_mut() {
            *is_proven = false;
            let is_covered = bar.covers(&record.name, &record.machine)
                && (record.key == bar.key || !planted(Bug::BarCoversOneProcess));
            if is_covered && record.barred_as.is_none() {
                (record.barred_as, *is_stored) = (Some(bar.label().to_owned()), true);
                changes.push(Change::Worker(record.clone()));
                barred.insert(record.key);
            }
        }
        changes.push(Change::Bar(bar.clone()));
        self.bars.insert(bar.key, bar);
        barred
    }

    /// Lifts the bars on a machine and on its workers' names, or the bar on one name. Whether there were any.
    pub(super) fn lift(&mut self, label: &str, changes: &mut Vec<Change>) -> bool {
        let lifted = self.bars().filter(|bar| bar.label() == label || bar.machine == label);
        let lifted: Vec<WorkerKey> = lifted.map(|bar| bar.key).collect();
        self.bars.retain(|key, _| !lifted.contains(key));
        changes.extend(lifted.iter().copied().map(Change::Unbar));
        !lifted.is_empty()
    }
}
