//! What a job's finished units still need. There may be millions of rechecks, but they are of few kinds.

use std::collections::{BTreeMap, btree_map};

use roaring::RoaringTreemap;

use super::standing::{Need, Recheck};

#[derive(Debug, Default)]
pub(crate) struct Needs {
    pub rechecks: Rechecks,
    pub opinions: BTreeMap<u64, Need>,
}

impl Needs {
    pub(super) fn change(&mut self, unit: u64, old: &Need, new: Need) {
        self.rechecks.remove(unit, old);
        self.opinions.remove(&unit);
        match new {
            Need::Nothing | Need::Count => {}
            Need::Recheck(recheck) => self.rechecks.insert(unit, recheck),
            Need::Opinion(..) => drop(self.opinions.insert(unit, new)),
        }
    }
}

/// Units by the kind of their recheck. No kind is empty.
#[derive(Debug, Default)]
pub(crate) struct Rechecks {
    by_kind: BTreeMap<Recheck, RoaringTreemap>,
    len: u64,
}

impl Rechecks {
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn by_kind(&self) -> &BTreeMap<Recheck, RoaringTreemap> {
        &self.by_kind
    }

    pub(crate) fn insert(&mut self, unit: u64, kind: Recheck) {
        self.len += u64::from(self.by_kind.entry(kind).or_default().insert(unit));
    }

    /// Does nothing unless the need is for a recheck.
    pub(crate) fn remove(&mut self, unit: u64, need: &Need) {
        if let Need::Recheck(kind) = need
            && let btree_map::Entry::Occupied(mut units) = self.by_kind.entry(*kind)
        {
            self.len -= u64::from(units.get_mut().remove(unit));
            if units.get().is_empty() {
                units.remove();
            }
        }
    }
}
