//! Listing solutions in lexicographic order.

use crate::{MAX_N, Square, bits::ones, position::Position};

/// One solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Solution {
    n: u8,
    columns: [u8; MAX_N as usize],
}

impl Solution {
    /// The queens' columns, row by row from the top.
    pub fn columns(&self) -> &[u8] {
        &self.columns[..self.n.into()]
    }
}

/// The iterator of [`Problem::solutions`](crate::Problem::solutions).
#[derive(Clone, Debug)]
pub struct Solutions {
    /// One position for each filled row, and one more. Its top open row holds the candidates not yet tried.
    stack: Vec<Position>,
    current: Solution,
}

/// With more open rows than this, it pays to prove that a position has a solution before entering it.
const WORTH_PROVING: u32 = 12;

impl Solutions {
    pub(crate) fn new(start: Position) -> Self {
        let stack = if is_solvable(&start) { vec![start] } else { Vec::new() };
        Self { stack, current: Solution { n: start.n as u8, columns: [0; MAX_N as usize] } }
    }
}

/// Free to take the tightest row first, this search ends far sooner than one from the top.
fn is_solvable(position: &Position) -> bool {
    position.tightest_row().is_none_or(|row| {
        !position.is_dead() && position.squares_in(row).any(|square| is_solvable(&position.with_queen(square)))
    })
}

impl Iterator for Solutions {
    type Item = Solution;

    fn next(&mut self) -> Option<Solution> {
        loop {
            let position = self.stack.last_mut()?;
            let Some(row) = ones(position.open_rows).next() else {
                self.stack.pop();
                return Some(self.current);
            };
            let untried = &mut position.candidates[row as usize];
            let Some(column) = ones(*untried).next() else {
                self.stack.pop();
                continue;
            };
            *untried ^= 1 << column;
            let child = position.with_queen(Square { row, column });
            if if child.open_rows.count_ones() > WORTH_PROVING { is_solvable(&child) } else { !child.is_dead() } {
                self.current.columns[row as usize] = column as u8;
                self.stack.push(child);
            }
        }
    }
}

impl std::iter::FusedIterator for Solutions {}
