//! Listing solutions in lexicographic order.

use std::task::Poll;

use crate::{MAX_N, Square, bits::ones, position::Position, stop::Stopped, symmetry::Symmetry};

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

    /// The queens' squares, from the top.
    pub fn queens(&self) -> impl Iterator<Item = Square> {
        (0..).zip(self.columns()).map(|(row, &column)| Square { row, column: column.into() })
    }

    /// Whether it comes before all the other solutions that it turns or mirrors into. One of each class does.
    pub fn is_first_of_its_class(&self) -> bool {
        Symmetry::all().all(|symmetry| {
            let mut image = *self;
            for queen in self.queens().map(|queen| symmetry.apply(queen, self.n.into())) {
                image.columns[queen.row as usize] = queen.column as u8;
            }
            *self <= image
        })
    }
}

/// The iterator of [`Problem::solutions`](crate::Problem::solutions).
#[derive(Clone, Debug)]
pub struct Solutions {
    /// One position for each filled row, and one more. Its top open row holds the candidates not yet tried.
    stack: Vec<Position>,
    current: Solution,
    /// Whether the board is known to have a solution, or to have none.
    is_proved: bool,
}

/// With more open rows than this, it pays to prove that a position has a solution before entering it.
const WORTH_PROVING: u32 = 12;

impl Solutions {
    pub(crate) fn new(start: Position) -> Self {
        let current = Solution { n: start.n as u8, columns: [0; MAX_N as usize] };
        Self { stack: vec![start], current, is_proved: false }
    }

    /// As [`Iterator::next`], but asks `go_on` at every step of the search, and is pending as soon as that says no.
    /// The next call takes the search up again.
    #[doc(hidden)]
    pub fn next_while(&mut self, go_on: &mut impl FnMut() -> bool) -> Poll<Option<Solution>> {
        self.advance(go_on).map_or(Poll::Pending, Poll::Ready)
    }

    fn advance(&mut self, go_on: &mut impl FnMut() -> bool) -> Result<Option<Solution>, Stopped> {
        if !self.is_proved && !is_solvable(&self.stack[0], go_on)? {
            self.stack.clear();
        }
        self.is_proved = true;
        while let Some(position) = self.stack.last_mut() {
            let Some(row) = ones(position.open_rows).next() else {
                self.stack.pop();
                return Ok(Some(self.current));
            };
            let Some(column) = ones(position.candidates[row as usize]).next() else {
                self.stack.pop();
                continue;
            };
            let child = position.with_queen(Square { row, column });
            let is_promising = if child.open_rows.count_ones() > WORTH_PROVING {
                is_solvable(&child, go_on)?
            } else {
                go_on().then(|| !child.is_dead()).ok_or(Stopped)?
            };
            position.candidates[row as usize] ^= 1 << column;
            if is_promising {
                self.current.columns[row as usize] = column as u8;
                self.stack.push(child);
            }
        }
        Ok(None)
    }
}

/// Free to take the tightest row first, this search ends far sooner than one from the top.
fn is_solvable(position: &Position, go_on: &mut impl FnMut() -> bool) -> Result<bool, Stopped> {
    let Some(row) = position.tightest_row() else { return Ok(true) };
    if !go_on() {
        return Err(Stopped);
    }
    if !position.is_dead() {
        for square in position.squares_in(row) {
            if is_solvable(&position.with_queen(square), go_on)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

impl Iterator for Solutions {
    type Item = Solution;

    fn next(&mut self) -> Option<Solution> {
        self.advance(&mut || true).expect("nothing stops the search")
    }
}

impl std::iter::FusedIterator for Solutions {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Problem;

    #[test]
    fn a_listing_that_is_paused_loses_and_repeats_nothing() {
        let problem = Problem::new(14).unwrap();
        let (mut paused, mut listed, mut pauses) = (problem.solutions(), Vec::new(), 0);
        while listed.len() < 200 {
            let mut steps = 0..pauses % 400;
            match paused.next_while(&mut || steps.next().is_some()) {
                Poll::Ready(solution) => listed.extend(solution),
                Poll::Pending => pauses += 1,
            }
        }
        assert!(pauses > 10 && problem.solutions().take(200).eq(listed));
    }

    #[test]
    fn the_first_of_each_class_are_oeis_a002562() {
        let classes = |n| Problem::new(n).unwrap().solutions().filter(Solution::is_first_of_its_class).count();
        assert!((0..=12).map(classes).eq([1, 1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787]));
    }
}
