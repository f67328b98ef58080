//! Drawing samples of a board's count.

use std::{cmp::Reverse, ops::Range};

use nqueens_solver::Problem;
use rand_pcg::{Pcg64Mcg, rand_core::SeedableRng};

use crate::{
    Tally,
    opening::Opening,
    population::{MAX_ROWS, Population, Remainder, Survivors},
    turned::Turned,
};

/// The largest empty board that can be approximated.
pub const MAX_APPROXIMATE_N: u32 = 1000;

const POPULATION: usize = 1000;
/// On a larger empty board, under one solution in 10,000 is symmetric.
const LARGEST_WITH_SYMMETRIC_SHARE: u32 = 16;

/// A board, made ready for sampling.
pub struct Sampler {
    start: Start,
    /// The count is the mean, over this many symmetries, of the solutions that each leaves unchanged.
    symmetries: f64,
    /// Those that are turns. No reflection leaves any unchanged.
    turns: Vec<Turned>,
}

enum Start {
    Whole(Box<Remainder>),
    Opened(Opening),
}

impl Sampler {
    pub fn of(problem: &Problem) -> Self {
        let (n, queens, blocked) = (problem.n() as usize, problem.queens(), problem.blocked());
        let mut is_open = vec![vec![true; n]; n];
        blocked.iter().for_each(|square| is_open[square.row as usize][square.column as usize] = false);
        for (row, squares) in (0u32..).zip(&mut is_open) {
            for (column, is_open) in (0u32..).zip(squares) {
                let gaps = queens.iter().map(|queen| (queen.row.abs_diff(row), queen.column.abs_diff(column)));
                let is_attacked = gaps.filter(|&gaps| gaps != (0, 0)).any(|(up, right)| up * right == 0 || up == right);
                let has_its_colour = problem.white_rows().is_none_or(|rows| (rows >> row) % 2 != (row + column) % 2);
                *is_open &= has_its_colour && !is_attacked;
            }
        }
        // The last are filled first: tight rows, and then central ones, which attack the most.
        let mut rows = Vec::from_iter(0..n);
        rows.sort_by_key(|&row| Reverse((is_open[row].iter().filter(|&&it| it).count(), (2 * row + 1).abs_diff(n))));
        let whole = Remainder::new(&rows, &Vec::from_iter(0..n), |row, column| is_open[row][column]);
        let is_distinct = problem.is_distinct() && n > 1;
        let has_turns = is_distinct && (problem.n() <= LARGEST_WITH_SYMMETRIC_SHARE || !blocked.is_empty());
        let turns = [1, 2, 3].into_iter().filter(|_| has_turns).map(|quarters| Turned::new(problem, quarters));
        Self { turns: turns.collect(), ..Self::new(Start::Whole(Box::new(whole)), is_distinct) }
    }

    fn new(start: Start, is_distinct: bool) -> Self {
        Self { start, symmetries: if is_distinct { 8.0 } else { 1.0 }, turns: Vec::new() }
    }

    /// `None` beyond [`MAX_APPROXIMATE_N`].
    pub fn of_empty_board(n: u32, is_distinct: bool) -> Option<Self> {
        if n as usize <= MAX_ROWS {
            let all = Problem::new(n).ok()?;
            return Some(Self::of(&if is_distinct { all.with_distinct().ok()? } else { all }));
        }
        (n <= MAX_APPROXIMATE_N).then(|| Self::new(Start::Opened(Opening::new(n as usize, MAX_ROWS)), is_distinct))
    }

    /// Draws the samples with these numbers. A sample follows from its number and the seed alone.
    pub fn draw(&self, seed: u64, numbers: Range<u64>) -> Tally {
        let (mut population, mut tally) = (Population::default(), Tally::default());
        for number in numbers {
            // Odd, and about 2^64 over the golden ratio, so that neighbouring seeds share no samples.
            let random = &mut Pcg64Mcg::seed_from_u64(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(number));
            match &self.start {
                Start::Whole(board) => {
                    let all = population.run(board, POPULATION, random);
                    let sum = self.turns.iter().map(|turn| turn.run(random)).fold(all, Survivors::plus);
                    tally.add((sum.count / self.symmetries).ln(), sum.is_exact, sum.steps);
                }
                Start::Opened(opening) => {
                    let (log_count, steps) =
                        opening.play(random).map_or((f64::NEG_INFINITY, 0), |(rest, log_weight)| {
                            let survivors = population.run(&rest, POPULATION, random);
                            (log_weight + survivors.count.ln(), survivors.steps)
                        });
                    tally.add(log_count - self.symmetries.ln(), false, opening.steps() + steps);
                }
            }
            if tally.is_exact() {
                break;
            }
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opening_finds_the_largest_count_that_the_oeis_has() {
        let tally = Sampler::new(Start::Opened(Opening::new(27, 15)), false).draw(1, 0..2000);
        let (ratio, error) = (tally.approximation().estimate.to_f64() / 2.349_079_67e17, tally.error().unwrap());
        assert!(error < 0.02 && ratio.ln().abs() < 3.0 * error, "{ratio} with an error of {error}");
    }
}
