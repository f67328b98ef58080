//! Where the queens stand: the number of solutions through each square.

use std::sync::atomic::AtomicBool;

use nqueens_solver::{Answer, Problem, Square, Sums};

use crate::{SolveError, Solver};

/// The solutions through each square. Every row and every column adds up to the total.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heatmap {
    /// The board.
    pub problem: Problem,
    /// All its solutions.
    pub solutions: u128,
    /// The top row first.
    pub rows: Vec<Vec<u128>>,
}

impl Solver {
    /// Counts the solutions through one square of each class that the board's symmetries make.
    ///
    /// `on_progress` hears the share of those that is done.
    pub fn heatmap(
        &mut self,
        problem: &Problem,
        stop: &AtomicBool,
        on_progress: impl FnMut(f64),
    ) -> Result<Heatmap, SolveError> {
        if problem.is_distinct() {
            return Err(SolveError::DistinctHeatmap);
        }
        let solutions = self.count(problem, stop)?;
        let classes = if solutions == 0 { Vec::new() } else { problem.square_classes() };
        let rows = self.count_through(problem, &classes, Some(solutions), stop, on_progress)?;
        Heatmap { problem: problem.clone(), solutions, rows }.checked()
    }

    /// One row of the heatmap, counted from 0 at the top, for the cost of that row. Its sum is checked as a count is.
    pub fn heatmap_row(
        &mut self,
        problem: &Problem,
        row: u32,
        stop: &AtomicBool,
        on_progress: impl FnMut(f64),
    ) -> Result<Vec<u128>, SolveError> {
        if problem.is_distinct() {
            return Err(SolveError::DistinctHeatmap);
        }
        if row >= problem.n() {
            return Err(SolveError::NoSuchRow { row, n: problem.n() });
        }
        let mut classes = problem.square_classes();
        classes.retain(|class| class.iter().any(|square| square.row == row));
        let counts = self.count_through(problem, &classes, None, stop, on_progress)?.swap_remove(row as usize);
        Answer::new(problem, Sums { total: counts.iter().sum(), ..Sums::default() })?;
        Ok(counts)
    }

    /// By row and column. The squares of other classes have 0.
    fn count_through(
        &mut self,
        problem: &Problem,
        classes: &[Vec<Square>],
        total: Option<u128>,
        stop: &AtomicBool,
        mut on_progress: impl FnMut(f64),
    ) -> Result<Vec<Vec<u128>>, SolveError> {
        let n = problem.n() as usize;
        let mut rows = vec![vec![0; n]; n];
        for (done, class) in (1..).zip(classes) {
            let through = problem.clone().with_queen(class[0]).expect("the square is open");
            let count = total.filter(|_| through == *problem).map_or_else(|| self.count(&through, stop), Ok)?;
            class.iter().for_each(|square| rows[square.row as usize][square.column as usize] = count);
            on_progress(f64::from(done) / classes.len() as f64);
        }
        Ok(rows)
    }
}

impl Heatmap {
    /// No count is derived from another, so these sums test them all.
    fn checked(self) -> Result<Self, SolveError> {
        for line in 0..self.rows.len() {
            let sums: [u128; 2] = [self.rows[line].iter().sum(), self.rows.iter().map(|row| row[line]).sum()];
            if sums != [self.solutions; 2] {
                let detail = format!("row and column {line} add up to {sums:?}, and the total is {}", self.solutions);
                return Err(SolveError::Contradiction { detail });
            }
        }
        Ok(self)
    }

    /// The least and the greatest count that are not 0, and not those of given queens.
    pub(crate) fn range(&self) -> Option<(u128, u128)> {
        let mut rows: Vec<&[u128]> = self.rows.iter().map(Vec::as_slice).collect();
        self.problem.queens().iter().for_each(|queen| rows[queen.row as usize] = &[]);
        let counts = || rows.iter().copied().flatten().copied().filter(|&count| count > 0);
        counts().min().zip(counts().max())
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn heatmap(problem: &Problem) -> Heatmap {
        Solver::default().heatmap(problem, &AtomicBool::new(false), |_| {}).unwrap()
    }

    #[test]
    fn it_tallies_the_listed_solutions_whatever_symmetry_the_board_has() {
        let mut random = StdRng::seed_from_u64(1);
        for round in 0..200 {
            let n = random.random_range(1..=9);
            let (row, column) = (random.random_range(0..n), random.random_range(0..n));
            let (far_row, far_column) = (n - 1 - row, n - 1 - column);
            let image = [(row, column), (row, far_column), (far_row, far_column), (column, row)][round % 4];
            let mark = if round % 3 == 0 { Problem::with_queen } else { Problem::with_blocked };
            let squares = [(row, column), image].map(|(row, column)| Square { row, column });
            let mut problem = squares.into_iter().try_fold(Problem::new(n).unwrap(), mark).unwrap();
            if round % 7 == 0 {
                problem = problem.with_white_rows(random.random_range(0..1 << n)).unwrap();
            }
            let mut tally = vec![vec![0; n as usize]; n as usize];
            for solution in problem.solutions() {
                tally.iter_mut().zip(solution.columns()).for_each(|(row, &column)| row[usize::from(column)] += 1);
            }
            assert_eq!(heatmap(&problem).rows, tally, "{problem:?}");
            let alone = Solver::default().heatmap_row(&problem, row, &AtomicBool::new(false), |_| {});
            assert_eq!(alone.unwrap(), tally[row as usize], "row {row} of {problem:?}");
        }
    }

    #[test]
    fn the_first_rows_are_oeis_a059963() {
        let first_rows: [&[u128]; 2] =
            [&[4, 8, 16, 18, 18, 16, 8, 4], &[96, 219, 209, 295, 346, 350, 346, 295, 209, 219, 96]];
        for expected in first_rows {
            assert_eq!(heatmap(&Problem::new(expected.len() as u32).unwrap()).rows[0], expected);
        }
    }

    #[test]
    fn one_wrong_count_is_caught() {
        let mut wrong = heatmap(&Problem::new(6).unwrap());
        wrong.rows[2][3] += 1;
        assert!(matches!(wrong.checked(), Err(SolveError::Contradiction { .. })));
    }
}
