//! Backtracking on many boards at once, one to a vector lane.
//!
//! With at most sixteen rows open, at most sixteen columns are free. Renumber those, and a board is one 16-bit mask
//! of candidates for each open row. Boards with the same number of open rows wait in one [`Level`]. A step takes a
//! vector of them, puts a queen on the first candidate of each one's first row, and files the results:
//!
//! ```text
//!     parent        stays, less that square     child, one level down
//!     . o o .            . . o .                      (placed)
//!     o o . o            o o . o                      . . . o
//!     o . o o            o . o o                      o . o .
//!     o o o .            o o o .                      o . o .
//! ```
//!
//! A child is dropped at once if a row has no candidate or a free column has none. Both lists are compressed as they
//! are stored, so lanes stay full and no branch depends on a board.

use std::{cmp::Reverse, sync::atomic::AtomicBool};

use crate::{
    MAX_N,
    bits::{off_centre, ones},
    position::Position,
    simd::{MAX_LANES, Selection, Simd, Vector},
    stop::{self, Stopped},
};

const MAX_ROWS: usize = 16;
/// Boards stepped in one go: enough to hide the loop's set-up, few enough for the busy levels to stay in L1.
const BATCH: usize = 256;
/// A level receives a batch of children only while it holds less than a batch, and vector stores overshoot.
const CAPACITY: usize = 2 * BATCH + MAX_LANES;

/// Boards with equally many open rows, as one array for each row.
#[repr(align(64))]
struct Level {
    rows: [[u16; CAPACITY]; MAX_ROWS],
    len: usize,
}

/// Scratch memory: a level for each number of open rows.
#[derive(Default)]
pub(crate) struct Levels(Vec<Level>);

/// The ways to complete `position`.
pub(super) fn completions<S: Simd>(
    simd: S,
    levels: &mut Levels,
    position: &Position,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    if position.is_dead() {
        return Ok(0);
    }
    match position.open_rows.count_ones() as usize {
        0 | 1 => Ok(1),
        2..=MAX_ROWS => Search::new(simd, position).run(levels, stop),
        _ => {
            let squares = position.tightest_row().into_iter().flat_map(|row| position.squares_in(row));
            squares.map(|square| completions(simd, levels, &position.with_queen(square), stop)).sum()
        }
    }
}

struct Search<S: Simd> {
    simd: S,
    /// The open rows, last to be filled first, with their candidates in renumbered columns.
    rows: Vec<(u32, u16)>,
    /// For each distance between two rows, the columns that a queen in the one leaves free in the other.
    spared: [S::Table; MAX_N as usize],
}

impl<S: Simd> Search<S> {
    fn new(simd: S, position: &Position) -> Self {
        let columns = position.reachable_columns();
        // Padded on both sides, so that a diagonal may leave the board.
        let mut renumbered = [0u16; 3 * MAX_N as usize];
        for (index, column) in ones(columns).enumerate() {
            renumbered[(MAX_N + column) as usize] = 1 << index;
        }
        let bit = |column: u32| renumbered[column as usize];
        let mut spared = [simd.table([0; 16]); MAX_N as usize];
        for gap in 1..position.n {
            let mut by_queen = [0; 16];
            for (free, column) in by_queen.iter_mut().zip(ones(columns).map(|column| MAX_N + column)) {
                *free = !(bit(column - gap) | bit(column) | bit(column + gap));
            }
            spared[gap as usize] = simd.table(by_queen);
        }
        let candidates = |row: u32| ones(position.candidates[row as usize]).map(|column| bit(MAX_N + column)).sum();
        let mut rows: Vec<(u32, u16)> = ones(position.open_rows).map(|row| (row, candidates(row))).collect();
        // Rows with few candidates branch least, and central ones attack the most.
        rows.sort_by_key(|&(row, candidates)| Reverse(4 * candidates.count_ones() + off_centre(row, position.n)));
        Self { simd, rows, spared }
    }

    fn run(&self, Levels(levels): &mut Levels, stop: &AtomicBool) -> Result<u128, Stopped> {
        let top = self.rows.len();
        levels.resize_with(levels.len().max(top + 1), || Level { rows: [[0; CAPACITY]; MAX_ROWS], len: 0 });
        levels.iter_mut().for_each(|level| level.len = 0);
        for (row, &(_, candidates)) in levels[top].rows.iter_mut().zip(&self.rows) {
            row[0] = candidates;
        }
        levels[top].len = 1;

        // Always step the deepest level that holds a batch. If none does, step the shallowest that holds anything.
        let (mut count, mut shallowest, mut open) = (0, top, top);
        while shallowest > 1 {
            stop::check(stop)?;
            let (below, rest) = levels.split_at_mut(open);
            count += u128::from(self.step_level(open, &mut rest[0], &mut below[open - 1]));
            if levels[open - 1].len >= BATCH {
                open -= 1;
                continue;
            }
            while open < shallowest && levels[open].len < BATCH {
                open += 1;
            }
            while open == shallowest && open > 1 && levels[open].len == 0 {
                shallowest -= 1;
                open -= 1;
            }
        }
        Ok(count)
    }

    fn step_level(&self, open: usize, parents: &mut Level, children: &mut Level) -> u32 {
        macro_rules! unrolled_for {
            ($($rest:literal)*) => {
                match open - 1 {
                    $($rest => self.simd.vectorize(#[inline(always)] || self.step::<$rest>(parents, children)),)*
                    _ => unreachable!("a level has 2 to 16 open rows"),
                }
            };
        }
        unrolled_for!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }

    /// Steps the last batch of `parents`, whose row `REST` is filled next. Returns the solutions found.
    #[inline(always)]
    fn step<const REST: usize>(&self, parents: &mut Level, children: &mut Level) -> u32 {
        let simd = self.simd;
        let mut spared = [self.spared[0]; REST];
        for (table, other) in spared.iter_mut().zip(&self.rows) {
            *table = self.spared[other.0.abs_diff(self.rows[REST].0) as usize];
        }
        let end = parents.len;
        let start = end.saturating_sub(BATCH);
        // Lanes past the end get no candidate, and so no child.
        simd.splat(0).store(&mut parents.rows[REST][end..]);

        let (mut kept, mut born, mut solutions) = (start, children.len, 0);
        for at in (start..end).step_by(S::LANES) {
            assert!(at.max(kept).max(born) <= CAPACITY - S::LANES);
            let candidates = simd.load(&parents.rows[REST][at..]);
            let queen = candidates.lowest_bit();
            let has_more = (candidates ^ queen).nonzero();
            has_more.compress(candidates ^ queen, &mut parents.rows[REST][kept..]);

            let mut child = [queen; REST];
            let (mut emptiest, mut reachable) = (queen, simd.splat(0));
            for row in 0..REST {
                let before = simd.load(&parents.rows[row][at..]);
                has_more.compress(before, &mut parents.rows[row][kept..]);
                child[row] = before & simd.look_up(&spared[row], queen);
                emptiest = emptiest.min(child[row]);
                reachable = reachable | child[row];
            }
            kept += has_more.count();

            if REST == 1 {
                solutions += emptiest.nonzero().count() as u32;
                continue;
            }
            // REST columns are free, so this is 1 if every one can be reached, and otherwise 0.
            let all_reachable = reachable.count_ones().saturating_sub(simd.splat(REST as u16 - 1));
            let lives = emptiest.min(all_reachable).nonzero();
            for (row, candidates) in children.rows.iter_mut().zip(child) {
                lives.compress(candidates, &mut row[born..]);
            }
            born += lives.count();
        }
        (parents.len, children.len) = (kept, born);
        solutions
    }
}
