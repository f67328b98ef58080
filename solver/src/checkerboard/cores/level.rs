//! The lists of one number of added queens.

use super::{
    arena::Arena,
    limits::{Halt, LIST_ROOM},
};
use crate::simd::MARKED;

/// Lists end to end, each padded to a whole number of marks.
#[derive(Default)]
pub struct Level {
    placements: Arena,
    bounds: Vec<usize>,
}

impl Level {
    /// Drops the lists, and makes room for `lists` with so many `placements` in all.
    pub fn reset(&mut self, lists: usize, placements: usize) {
        self.placements.reserve(placements + lists * MARKED + LIST_ROOM);
        self.bounds.clear();
        self.bounds.push(0);
    }

    /// Appends the list that `write` makes. That returns its length, and may leave garbage after it.
    #[inline(always)]
    pub fn push(&mut self, write: impl FnOnce(&mut [u64; LIST_ROOM]) -> Result<usize, Halt>) -> Result<(), Halt> {
        let start = self.bounds[self.bounds.len() - 1];
        let list = self.placements.words_mut()[start..].first_chunk_mut().expect("there is slack");
        let len = write(list)?;
        list[len..][..MARKED].fill(0);
        self.bounds.push(start + len.next_multiple_of(MARKED));
        Ok(())
    }

    /// All the placements, with slack, and where each list starts and the last ends.
    pub fn lists(&self) -> (&[u64], &[usize]) {
        (self.placements.words(), &self.bounds)
    }
}
