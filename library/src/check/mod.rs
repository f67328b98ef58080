//! Checking solutions of any size. It shares no code with what finds or lists them.

mod read;

use std::fmt;

use nqueens_solver::Square;
pub use read::{MAX_SOLUTION_BYTES, ReadError, read, read_boards};

/// Queens that are said to be a solution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrangement {
    /// The size of the board.
    pub n: u32,
    /// Each is on it.
    pub queens: Vec<Square>,
}

/// Why queens are no solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Flaw {
    Attack { n: u32, queens: [Square; 2], line: &'static str },
    TooFew { n: u32, queens: usize },
}

impl Arrangement {
    /// `None` for a solution.
    pub fn flaw(&self) -> Option<Flaw> {
        let n = self.n;
        let sharing = |line: &'static str, number: &dyn Fn(Square) -> u32| {
            let mut is_taken = vec![false; 2 * n as usize];
            let later = *self.queens.iter().find(|&&it| std::mem::replace(&mut is_taken[number(it) as usize], true))?;
            let earlier = *self.queens.iter().find(|&&it| number(it) == number(later))?;
            Some(Flaw::Attack { n, queens: [earlier, later], line })
        };
        sharing("row", &|queen| queen.row)
            .or_else(|| sharing("column", &|queen| queen.column))
            .or_else(|| sharing("diagonal", &|queen| queen.row + queen.column))
            .or_else(|| sharing("diagonal", &|queen| n + queen.row - queen.column))
            .or((self.queens.len() < n as usize).then_some(Flaw::TooFew { n, queens: self.queens.len() }))
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Attack { n, queens, line } => {
                let [first, second] = queens.map(|it| format!("{} (row {}, column {})", it.name(n), it.row, it.column));
                write!(f, "the queens on {first} and {second} attack each other along a {line}")
            }
            Self::TooFew { n, queens } => write!(f, "N={n} needs {n} queens, and it has {queens}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_all_ways_to_fill_the_rows_just_the_solutions_pass() {
        let arrangement = |code: u32| Arrangement {
            n: 6,
            queens: Vec::from_iter((0..6).map(|row| Square { row, column: code / 6u32.pow(row) % 6 })),
        };
        let mut solutions = 0;
        for flaw in (0..6u32.pow(6)).map(|code| arrangement(code).flaw()) {
            let Some(Flaw::Attack { queens: [a, b], .. }) = flaw else {
                solutions += 1;
                continue;
            };
            assert!(a != b && [0, a.row.abs_diff(b.row)].contains(&a.column.abs_diff(b.column)), "{flaw:?}");
        }
        assert_eq!(solutions, 4);
    }
}
