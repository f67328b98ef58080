//! Where the entries are. A job can have billions, so they stay on disk but for those that are not yet committed.

use std::{collections::BTreeMap, mem, sync::Arc};

use nqueens_proto::work::{JobId, UnitId};

use crate::records::{BLOCK_UNITS, Block, Change, Entry};

/// Why committed entries cannot be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unreadable(pub String);

/// The committed entries.
pub(crate) trait Archive: Send + Sync {
    /// The job's first blocks from index `from` on, at most `limit`, each with its index.
    fn blocks(&self, job: JobId, from: u64, limit: usize) -> Result<Vec<(u64, Block)>, Unreadable>;
}

const BLOCKS_AT_A_TIME: usize = 32;

pub(super) struct Journal {
    archive: Arc<dyn Archive>,
    uncommitted: BTreeMap<(JobId, u64), Block>,
    /// Neighbours tend to be rechecked together.
    last_read: Option<((JobId, u64), Block)>,
}

impl Journal {
    pub(super) fn new(archive: Arc<dyn Archive>) -> Self {
        Self { archive, uncommitted: BTreeMap::new(), last_read: None }
    }

    pub(super) fn append(&mut self, id: UnitId, entry: Entry) {
        self.uncommitted.entry((id.job, id.unit / BLOCK_UNITS)).or_default().push((id.unit, entry));
    }

    /// Oldest first.
    pub(super) fn entries(&mut self, id: UnitId) -> Result<Vec<Entry>, Unreadable> {
        let key = (id.job, id.unit / BLOCK_UNITS);
        let (_, committed) = match &mut self.last_read {
            Some(read) if read.0 == key => read,
            last_read => {
                let block = self.archive.blocks(id.job, key.1, 1)?.pop().filter(|(index, _)| *index == key.1);
                last_read.insert((key, block.unwrap_or_default().1))
            }
        };
        let all = committed.iter().chain(self.uncommitted.get(&key).into_iter().flatten());
        Ok(all.filter(|(unit, _)| *unit == id.unit).map(|&(_, entry)| entry).collect())
    }

    /// Calls `visit` with the job's units that have entries, rising from `from`, and at most `most` of them.
    ///
    /// Returns the next such unit, if there is one.
    pub(super) fn scan(
        &self,
        job: JobId,
        from: u64,
        most: u64,
        mut visit: impl FnMut(u64, &[Entry]),
    ) -> Result<Option<u64>, Unreadable> {
        let (mut first, mut left, mut next) = (Some(from / BLOCK_UNITS), most, None);
        while let Some(index) = first.filter(|_| next.is_none()) {
            let committed = self.archive.blocks(job, index, BLOCKS_AT_A_TIME)?;
            let last = committed.get(BLOCKS_AT_A_TIME - 1).map_or(u64::MAX, |&(last, _)| last);
            let mut blocks = BTreeMap::from_iter(committed);
            for (&(_, index), entries) in self.uncommitted.range((job, index)..=(job, last)) {
                blocks.entry(index).or_default().extend(entries);
            }
            for block in blocks.into_values() {
                for_each_unit(block, |unit, entries| match left {
                    _ if unit < from => {}
                    0 => next = next.or(Some(unit)),
                    _ => {
                        left -= 1;
                        visit(unit, entries);
                    }
                });
            }
            first = last.checked_add(1);
        }
        Ok(next)
    }

    pub(super) fn forget(&mut self, job: JobId) {
        self.uncommitted.retain(|&(owner, _), _| owner != job);
    }

    /// They must be committed before the journal is used again.
    pub(super) fn take_changes(&mut self) -> impl Iterator<Item = Change> + use<> {
        self.last_read = None;
        mem::take(&mut self.uncommitted).into_iter().map(|((job, index), block)| Change::Entries(job, index, block))
    }
}

/// Calls `visit` with each of the block's units, rising, and its entries, oldest first.
pub(crate) fn for_each_unit(mut block: Block, mut visit: impl FnMut(u64, &[Entry])) {
    block.sort_by_key(|&(unit, _)| unit);
    let mut entries = Vec::new();
    for run in block.chunk_by(|a, b| a.0 == b.0) {
        entries.clear();
        entries.extend(run.iter().map(|&(_, entry)| entry));
        visit(run[0].0, &entries);
    }
}
