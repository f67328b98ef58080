//! Drawing solutions, each with exactly the same chance.
//!
//! A draw is a uniform number below the total, and the solution at that place in lexicographic order. It is found from
//! the top row down, by counting the completions of a row's squares until they add up past that number.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use nqueens_solver::{Problem, Solution, Square, split_mix};

use crate::{SolveError, Solver};

/// So few solutions are listed, and not counted further.
const WORTH_LISTING: u128 = 4;
/// Counts that later draws can use. Those of the top rows cost the most, and come first.
const MAX_REMEMBERED: usize = 1 << 17;

/// Independent, uniform draws from the solutions of a problem. A seed gives the same draws in every version.
///
/// For a problem of distinct solutions, each class has the same chance, and is drawn as its first solution.
#[derive(Debug)]
pub struct Draws {
    solver: Solver,
    /// With all its solutions.
    board: Problem,
    is_distinct: bool,
    is_mirrored: bool,
    /// The state of a SplitMix64 generator.
    random: u64,
    /// By the columns of the top rows.
    completions: HashMap<Vec<u8>, u128>,
}

impl Solver {
    /// Prepares to draw. Nothing is counted before the first draw.
    pub fn draws(self, problem: &Problem, seed: u64) -> Draws {
        let is_distinct = problem.is_distinct();
        let board = problem.without_distinct();
        let is_mirrored = board.is_own_mirror_image();
        Draws { solver: self, board, is_distinct, is_mirrored, random: seed, completions: HashMap::new() }
    }
}

impl Draws {
    /// The next draw, or `None` if there is no solution. A draw that was stopped is made again by the next call.
    pub fn draw(&mut self, stop: &AtomicBool) -> Result<Option<Solution>, SolveError> {
        let total = self.count(&[], stop)?;
        if total == 0 {
            return Ok(None);
        }
        loop {
            if stop.load(Ordering::Relaxed) {
                return Err(SolveError::Stopped);
            }
            let mut random = self.random;
            let solution = self.solution_at(below(total, &mut random), total, stop)?;
            self.random = random;
            if !self.is_distinct || solution.is_first_of_its_class() {
                return Ok(Some(solution));
            }
        }
    }

    fn solution_at(&mut self, mut place: u128, mut total: u128, stop: &AtomicBool) -> Result<Solution, SolveError> {
        let n = self.board.n() as u8;
        let mut top = Vec::new();
        while total > WORTH_LISTING && top.len() < n.into() {
            let mut columns = 0..n;
            // Each half of the top row has half of the solutions.
            if top.is_empty() && self.is_mirrored && n.is_multiple_of(2) {
                total /= 2;
                (columns, place) = if place < total { (0..n / 2, place) } else { (n / 2..n, place - total) };
            }
            (place, total) = self.fill_row(&mut top, columns, place, total, stop)?;
        }
        let few: Vec<Solution> =
            self.below(&top).iter().flat_map(|rest| rest.solutions()).take(total as usize + 1).collect();
        if few.len() as u128 != total {
            return Err(contradiction(&top));
        }
        Ok(few[place as usize])
    }

    /// Adds to `top` the column that holds `place`, of `columns` that have `total` completions in all.
    /// Returns the place among that column's completions, and their number.
    fn fill_row(
        &mut self,
        top: &mut Vec<u8>,
        mut columns: Range<u8>,
        mut place: u128,
        mut total: u128,
        stop: &AtomicBool,
    ) -> Result<(u128, u128), SolveError> {
        loop {
            // Starting from the nearer end halves the counting.
            let from_left = place < total / 2;
            let column = if from_left { columns.next() } else { columns.next_back() };
            top.push(column.ok_or_else(|| contradiction(top))?);
            let own = self.count(top, stop)?;
            total = total.checked_sub(own).ok_or_else(|| contradiction(top))?;
            match from_left {
                true if place < own => return Ok((place, own)),
                false if place >= total => return Ok((place - total, own)),
                true => place -= own,
                false => {}
            }
            top.pop();
        }
    }

    /// The completions of these top rows.
    fn count(&mut self, top: &[u8], stop: &AtomicBool) -> Result<u128, SolveError> {
        let mirrored = || top.iter().map(|column| self.board.n() as u8 - 1 - column).collect();
        let key = if self.is_mirrored { top.to_vec().min(mirrored()) } else { top.to_vec() };
        if let Some(&known) = self.completions.get(&key) {
            return Ok(known);
        }
        let count = self.below(top).map_or(Ok(0), |rest| self.solver.count(&rest, stop))?;
        if self.completions.len() < MAX_REMEMBERED {
            self.completions.insert(key, count);
        }
        Ok(count)
    }

    /// The board with these top rows, unless a queen would be on a blocked square or under attack.
    fn below(&self, top: &[u8]) -> Option<Problem> {
        let mut queens = (0..).zip(top).map(|(row, &column)| Square { row, column: column.into() });
        queens.try_fold(self.board.clone(), Problem::with_queen).ok().filter(|rest| rest.attacking_pair().is_none())
    }
}

fn contradiction(top: &[u8]) -> SolveError {
    SolveError::Contradiction { detail: format!("the completions of the columns {top:?} do not add up") }
}

/// A uniform number below `bound`: just enough random bits, drawn again until they fit.
fn below(bound: u128, state: &mut u64) -> u128 {
    const SPLIT_MIX_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut next = || u128::from(split_mix(std::mem::replace(state, state.wrapping_add(SPLIT_MIX_STEP))));
    loop {
        let number = (next() << 64 | next()) & (bound.next_power_of_two() - 1);
        if number < bound {
            return number;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static GO_ON: AtomicBool = AtomicBool::new(false);

    fn board(n: u32, queens: &[&str], blocked: &[&str]) -> Problem {
        let square = |name: &&str| Square::parse(name, n).unwrap();
        let board = queens.iter().map(square).try_fold(Problem::new(n).unwrap(), Problem::with_queen).unwrap();
        blocked.iter().map(square).try_fold(board, Problem::with_blocked).unwrap()
    }

    #[test]
    fn every_place_has_its_own_solution() {
        let marked = [board(9, &["c5"], &["a9"]), board(8, &[], &["b8", "g8"]), board(8, &[], &["b8"])];
        let white = board(10, &[], &[]).with_white_rows(0x3c).unwrap();
        for problem in (0..=9).map(|n| board(n, &[], &[])).chain(marked).chain([white]) {
            let listed: Vec<Solution> = problem.solutions().collect();
            let (total, mut draws) = (listed.len() as u128, Solver::default().draws(&problem, 0));
            let found: Vec<Solution> =
                (0..total).map(|place| draws.solution_at(place, total, &GO_ON).unwrap()).collect();
            assert_eq!(found, listed, "{problem}");
        }
    }

    #[test]
    fn draws_pass_a_chi_squared_test() {
        // The limits are the 99.9th percentiles. N=8 has a class of four among classes of eight.
        let [all, no_corners] = [&[][..], &["a1", "a8", "h1", "h8"]].map(|blocked| board(8, &[], blocked));
        let distinct = |board: &Problem| board.clone().with_distinct().unwrap();
        for (problem, kinds, limit) in [(distinct(&all), 12, 31.3), (distinct(&no_corners), 10, 27.9), (all, 92, 138.4)]
        {
            let mut draws = Solver::default().draws(&problem, 1);
            let mut seen: HashMap<Solution, f64> = HashMap::new();
            for _ in 0..kinds * 200 {
                *seen.entry(draws.draw(&GO_ON).unwrap().unwrap()).or_default() += 1.0;
            }
            let statistic: f64 = seen.values().map(|times| (times - 200.0).powi(2) / 200.0).sum();
            assert!(seen.len() == kinds && statistic < limit, "{} kinds, chi-squared {statistic}", seen.len());
        }
    }

    #[test]
    fn a_wrong_count_is_an_error_and_not_a_bias() {
        let mut draws = Solver::default().draws(&board(8, &[], &[]), 0);
        draws.completions.insert(vec![0], 3);
        assert!(matches!(draws.solution_at(0, 92, &GO_ON), Err(SolveError::Contradiction { .. })));
    }
}
