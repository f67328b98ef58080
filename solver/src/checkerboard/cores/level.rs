//! The lists of one number of added queens.

use std::ops::Range;

use super::{
    arena::Arena,
    lattice::Column,
    limits::Halt,
    routes::{Node, Routes, Step, ZONES},
};
use crate::simd::{
    Wordwise,
    wordwise::{Aligned, COPIED, LIST_ROOM, MOST_MARKED, PICKED, pick},
};

/// The placements of one parent that leave a square free, without its queen.
#[derive(Clone, Copy, Default)]
struct Segment {
    start: u32,
    len: u16,
    row: u8,
}

/// The scratch memory of spreading a list.
#[derive(Default)]
pub(super) struct Sieve {
    /// Which rows each placement leaves free.
    marks: Aligned<u64, { LIST_ROOM / 4 }>,
    /// The places of those that fit, row after row.
    fitting: Aligned<u16, { 16 * LIST_ROOM }>,
}

/// A list is never stored in one piece. It has a segment for each of its rows, which lies where its parent put it.
#[derive(Default)]
pub(super) struct Level {
    /// The segments of each zone in turn.
    placements: Arena,
    /// By [`Step::arrival`].
    segments: Vec<Segment>,
    /// For each list.
    arrivals: usize,
    column: Column,
    /// The diagonals of its queen in row 0.
    queen: u64,
    /// Whether it is read again. Otherwise a zone's room is used again once its segments are collected.
    is_kept: bool,
    /// By zone, where its room starts, and what is free of that.
    starts: [usize; ZONES],
    free: [Range<usize>; ZONES],
    /// The parents that are done.
    pub spread: usize,
    /// The placements so far.
    pub made: usize,
}

impl Level {
    /// Makes it level 0, whose one list is a piece of a base. That is shorter than a list's room.
    pub(super) fn seed(&mut self, piece: &[u64]) {
        self.placements.reserve::<u64>(LIST_ROOM);
        self.placements.items_mut::<u64>()[..piece.len()].copy_from_slice(piece);
        self.segments = vec![Segment { start: 0, len: piece.len() as u16, row: 0 }];
        (self.arrivals, self.queen, self.spread, self.made) = (1, 0, usize::MAX, piece.len());
    }

    /// Makes it an empty level of lists with `size` rows each, with `room` placements for each zone.
    pub(super) fn reset(&mut self, routes: &Routes, size: usize, column: Column, is_kept: bool, room: usize) {
        self.placements.reserve::<u64>(ZONES * (room + COPIED));
        self.segments.resize(routes.levels[size].len() * size, Segment::default());
        (self.arrivals, self.column, self.queen, self.is_kept) = (size, column, column.diagonals(0), is_kept);
        self.starts = std::array::from_fn(|zone| zone * (room + COPIED));
        (self.free, self.spread, self.made) = (self.starts.map(|start| start..start + room), 0, 0);
    }

    /// Says that the zone's segments so far have been collected.
    pub(super) fn release(&mut self, zone: usize) {
        if !self.is_kept {
            self.free[zone].start = self.starts[zone];
        }
    }

    /// Writes the segments that a parent's steps lead to.
    #[inline(always)]
    pub(super) fn spread<W: Wordwise>(
        &mut self,
        simd: W,
        (list, len): (&[u64; LIST_ROOM], u16),
        (parent, mut steps): (&Node, &[Step]),
        sieve: &mut Sieve,
    ) -> Result<(), Halt> {
        let (placements, segments) = (self.placements.items_mut::<u64>(), &mut self.segments[..]);
        let (marks, fitting) = (&mut *sieve.marks, &mut *sieve.fitting);
        simd.mark(list, len, [self.column.rising, self.column.falling], marks);
        for (in_zone, free) in parent.steps.into_iter().zip(&mut self.free) {
            let mut count = 0;
            for step in steps.split_off(..in_zone.into()).expect("the zones share out the steps") {
                let places = fitting[count..].first_chunk_mut().expect("a list has 16 rows at most");
                let len =
                    if self.column.is_blocked(step.row) { 0 } else { simd.list_marked(marks, len, step.row, places) };
                segments[step.arrival as usize] =
                    Segment { start: (free.start + count) as u32, len, row: step.row as u8 };
                count += usize::from(len);
            }
            if count > free.len() {
                return Err(Halt::TooLarge);
            }
            pick(list, fitting, count, &mut placements[free.start..], |to| fetch_ahead(simd, to));
            free.start += count;
            self.made += count;
        }
        Ok(())
    }

    /// Puts a set's segments end to end, adds their queens, and pads them. Returns the list's length.
    #[inline(always)]
    pub(super) fn collect<W: Wordwise>(
        &self,
        simd: W,
        set: usize,
        far_rows: u16,
        too_large: u16,
        to: &mut [u64; LIST_ROOM],
    ) -> Result<u16, Halt> {
        let (placements, mut count) = (self.placements.items::<u64>(), 0);
        let mut lists = self.segments[set * self.arrivals..].chunks_exact(self.arrivals);
        let own = lists.next().expect("the set has a list");
        for segment in own {
            let len = usize::from(segment.len);
            if count + len >= too_large.into() {
                return Err(Halt::TooLarge);
            }
            let from = &placements[segment.start as usize..].as_chunks().0[..len.div_ceil(COPIED)];
            for (from, to) in from.iter().zip(to[count..].as_chunks_mut().0) {
                simd.copy(from, self.queen << segment.row, to);
            }
            count += len;
        }
        to[count..][..MOST_MARKED].fill(0);
        // These segments of the next list but one were written too long ago to be in L2. Or they are still to be
        // written, which does no harm.
        let cold_rows = if self.is_kept { u16::MAX } else { far_rows };
        for segment in lists.nth(1).unwrap_or(&[]).iter().filter(|segment| cold_rows >> segment.row & 1 == 1) {
            for run in 0..usize::from(segment.len) / COPIED + 1 {
                for line in 0..COPIED / 8 {
                    simd.prefetch(placements, segment.start as usize + run * COPIED + 8 * line);
                }
            }
        }
        Ok(count as u16)
    }
}

/// A zone's room has left the caches since it was last written, and a store waits for its line.
#[inline(always)]
fn fetch_ahead<W: Wordwise>(simd: W, run: &[u64; PICKED]) {
    const WORDS_AHEAD: usize = 512;
    (0..PICKED / 8).for_each(|line| simd.prefetch(run, WORDS_AHEAD + 8 * line));
}
