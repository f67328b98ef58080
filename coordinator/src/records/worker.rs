//! Workers, as votes and bars name them.

use nqueens_trust::Speaker;

/// A worker's number in this store, shorter than its id because every vote holds one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WorkerKey(pub u32);

impl WorkerKey {
    /// The coordinator, when it settles a dispute.
    pub(crate) const COORDINATOR: Self = Self(0);
}

impl From<u32> for WorkerKey {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<WorkerKey> for u32 {
    fn from(key: WorkerKey) -> Self {
        key.0
    }
}

/// One process, or one name in imported files.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WorkerRecord {
    pub key: WorkerKey,
    /// 0 for a name in imported files.
    pub id: u64,
    pub name: String,
    /// Empty if it is not known.
    pub machine: String,
    pub kernel: String,
    pub version: String,
    pub build: String,
    pub cpu: String,
    /// The label of the bar that took back what it said. Lifting the bar does not clear this.
    pub barred_as: Option<String>,
}

impl WorkerRecord {
    pub(crate) fn speaker(&self) -> Speaker<'_> {
        Speaker { worker: &self.name, machine: &self.machine }
    }
}

pub(crate) type Bar = nqueens_trust::Bar<WorkerKey>;
