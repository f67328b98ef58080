//! Finding one solution, in time and memory linear in N.
//!
//! Half of a big board's diagonals stay empty, so a random square of a row is often free. [`scatter`] fills all but the
//! last few rows that way, and [`search`] finishes by backtracking. If that fails, both start again. Where the search has
//! the whole puzzle, it can prove that there is no solution.

mod puzzle;
mod scatter;
mod search;

use std::sync::atomic::{AtomicBool, Ordering};

pub use puzzle::{FindError, MAX_FIND_N, Puzzle};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::SeedableRng;
use scatter::Placement;
use search::{MOST_ROWS, Outcome};

/// A search that has gone wrong early is better started again, so each attempt has a limit, which then grows.
const FIRST_STEPS: u64 = 1000;

impl Puzzle {
    /// The queens' columns, row by row from the top. `None` only if it is proved that there is no solution.
    ///
    /// A seed gives the same solution on every machine. The solutions are not equally likely.
    pub fn find(&self, seed: u64, stop: &AtomicBool) -> Result<Option<Vec<u32>>, FindError> {
        let Some(given) =
            Placement::of_given_queens(self).filter(|given| !self.is_hopeless && !given.has_a_closed_line(stop))
        else {
            return Ok(None);
        };
        let (random, mut steps) = (&mut Pcg64Mcg::seed_from_u64(seed), FIRST_STEPS);
        let is_search_whole = given.rows_left().len() <= MOST_ROWS;
        for attempt in (0u64..).take_while(|_| !stop.load(Ordering::Relaxed)) {
            let mut placement = given.clone();
            if attempt % 2 == 1 {
                placement.turn_over();
            }
            // Judging the lines takes longer than filling them, and does not always help.
            let is_plain = attempt % 4 < 2 || is_search_whole || self.is_empty_board();
            if (is_plain || placement.start_where_narrow(random, stop)) && placement.scatter(MOST_ROWS, random, stop) {
                match search::finish(&mut placement, steps, random, stop) {
                    Outcome::Solved => return Ok(Some(placement.into_columns())),
                    Outcome::Impossible if is_search_whole => return Ok(None),
                    Outcome::Impossible | Outcome::Unfinished => {}
                }
            }
            steps = steps.saturating_add(steps / 4);
        }
        Err(FindError::Stopped)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use nqueens_solver::{Problem, Square};
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::check::Arrangement;

    fn find(puzzle: &Puzzle, seed: u64) -> Option<Vec<u32>> {
        let columns = puzzle.find(seed, &AtomicBool::new(false)).unwrap()?;
        let queens = Vec::from_iter((0..).zip(&columns).map(|(row, &column)| Square { row, column }));
        assert!(puzzle.queens().iter().all(|queen| queens[queen.row as usize] == *queen));
        assert!(puzzle.blocked().iter().all(|square| queens[square.row as usize] != *square));
        assert_eq!(Arrangement { n: puzzle.n(), queens }.flaw(), None);
        Some(columns)
    }

    #[test]
    fn every_size_but_two_and_three_has_a_solution() {
        for n in (0..200).chain([1000, 54_321]) {
            assert_eq!(find(&Puzzle::new(n).unwrap(), n.into()).is_none(), [2, 3].contains(&n), "N={n}");
        }
    }

    #[test]
    fn a_seed_has_one_solution_and_the_next_seed_another() {
        for n in [20, 500] {
            let puzzle = Puzzle::new(n).unwrap();
            assert_eq!(BTreeSet::from_iter((0..60).map(|seed| find(&puzzle, seed / 2))).len(), 30);
        }
    }

    #[test]
    fn there_is_no_solution_exactly_where_the_listing_has_none() {
        let (mut random, mut unsolvable) = (StdRng::seed_from_u64(1), 0);
        for round in 0..400 {
            let mut problem = Problem::new(random.random_range(4..=14)).unwrap();
            for index in 0..random.random_range(0..problem.n().pow(2)) {
                let [row, column] = [0; 2].map(|_| random.random_range(0..problem.n()));
                let mark = if index < round % 3 { Problem::with_queen } else { Problem::with_blocked };
                problem = mark(problem.clone(), Square { row, column }).unwrap_or(problem);
            }
            let is_unsolvable = problem.solutions().next().is_none();
            assert_eq!(find(&Puzzle::from(&problem), 0).is_none(), is_unsolvable, "{problem:?}");
            unsolvable += usize::from(is_unsolvable);
        }
        assert!((100..300).contains(&unsolvable), "{unsolvable}");
    }

    #[test]
    fn any_part_of_a_big_solution_is_completed() {
        let columns = find(&Puzzle::new(2000).unwrap(), 1).unwrap();
        for step in [2, 10, 25, 31, 100] {
            let given =
                (0..).zip(&columns).filter(|(row, _)| row % step != 0).map(|(row, &column)| Square { row, column });
            let puzzle = given.fold(Puzzle::new(2000).unwrap(), |puzzle, queen| puzzle.with_queen(queen).unwrap());
            assert!(find(&puzzle, 2).is_some());
        }
    }

    #[test]
    fn plain_obstacles_are_proofs_on_any_board() {
        let blocking = |n, lines: &[&str]| {
            let mut lines = lines.iter().flat_map(|line| Square::parse_lines(line, n).unwrap());
            lines.try_fold(Puzzle::new(n).unwrap(), Puzzle::with_blocked_line).unwrap()
        };
        assert!(find(&blocking(702, &["diagonals", "a5-zy5"]), 0).is_some());
        for lines in [["a5-zz5"], ["c1-c702"]] {
            assert_eq!(find(&blocking(702, &lines), 0), None);
        }
        // Sixteen rows share fifteen columns.
        let lines = Vec::from_iter((1..=16).map(|rank| format!("p{rank}-af{rank}")));
        assert_eq!(find(&blocking(32, &Vec::from_iter(lines.iter().map(String::as_str))), 0), None);
    }

    #[test]
    fn rows_and_columns_with_few_squares_get_their_queens() {
        let mut puzzle = Puzzle::new(3000).unwrap();
        for line in 0..10 {
            for other in (0..3000).filter(|other| other / 10 != 100 + 20 * line) {
                let squares = [Square { row: 2990 + line, column: other }, Square { row: other, column: line }];
                puzzle = squares.into_iter().try_fold(puzzle, Puzzle::with_blocked).unwrap();
            }
        }
        assert!(find(&puzzle, 0).is_some());
    }

    #[test]
    fn a_crowded_part_is_no_obstacle_wherever_it_lies() {
        for (n, size) in [(400, 100), (3000, 200)] {
            for turn in 0..8 {
                let square = |row, column| {
                    let [row, column] = if turn & 4 == 0 { [row, column] } else { [column, row] };
                    let mirrored = |line, bit| if turn & bit == 0 { line } else { n - 1 - line };
                    Square { row: mirrored(row, 1), column: mirrored(column, 2) }
                };
                let mut stairs = (0..size).map(|row| square(row, 2 * row + 1));
                assert!(find(&stairs.try_fold(Puzzle::new(n).unwrap(), Puzzle::with_queen).unwrap(), 0).is_some());
                let mut corner = (0..size).map(|row| [square(row, 0), square(row, size - 1)]);
                let puzzle = corner.try_fold(Puzzle::new(n).unwrap(), Puzzle::with_blocked_line).unwrap();
                assert!(find(&puzzle, 0).is_some());
            }
        }
    }

    #[test]
    fn a_line_blocks_its_own_squares_alone() {
        let squares = Vec::from_iter((0..25).map(|place| Square { row: place / 5, column: place % 5 }));
        for ends in squares.iter().flat_map(|&first| squares.iter().map(move |&last| [first, last])) {
            let puzzle = Puzzle::new(5).unwrap().with_blocked_line(ends);
            let refused = |puzzle: Puzzle| {
                Vec::from_iter(squares.iter().copied().filter(|&square| puzzle.clone().with_queen(square).is_err()))
            };
            assert_eq!(puzzle.map(refused), Problem::new(5).unwrap().with_blocked_line(ends).map(|it| it.blocked()));
        }
    }

    #[test]
    fn stopping_is_no_proof() {
        assert!(matches!(Puzzle::new(1000).unwrap().find(0, &AtomicBool::new(true)), Err(FindError::Stopped)));
    }
}
