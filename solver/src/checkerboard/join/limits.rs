//! Bounds on a walk's memory, and on its work when it is only being timed.

/// The most vectors in one sweep. Each has its own pair table, and they share the reading of the tail.
pub(super) const MAX_DEPTH: usize = 4;
/// A narrow cell that reaches this moves into a wide one.
pub(super) const SPILL_AT: u16 = 1 << 14;

/// The sizes at which a walk starts to work piece by piece. Tests lower them to reach those paths on small boards.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The even columns are taken in chunks of at most so many cells, and so many expected placements.
    pub chunk_cells: usize,
    pub chunk_placements: usize,
    /// The odd rows are taken in runs whose lists have about this many bytes.
    pub run_bytes: usize,
    /// The placements of a scalar side that are compiled at a time.
    pub batch_placements: usize,
    pub spill_at: u16,
}

impl Limits {
    pub(crate) const USUAL: Self = Self {
        chunk_cells: 6 << 20,
        chunk_placements: 4 << 20,
        run_bytes: 20 << 20,
        batch_placements: 3 << 20,
        spill_at: SPILL_AT,
    };
}

/// Which steps of the pairing are carried out. With less than all of them, the tables are wrong.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub one_in: u64,
    /// Below `one_in`.
    pub phase: u64,
}

impl Sample {
    pub(crate) const ALL: Self = Self { one_in: 1, phase: 0 };
    pub(crate) const NONE: Self = Self { one_in: u64::MAX, phase: 0 };

    /// Steps are numbered from 1.
    pub(crate) fn takes(self, step: u64) -> bool {
        step % self.one_in == self.phase
    }
}
