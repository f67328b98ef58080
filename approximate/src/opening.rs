//! The first queens of a big empty board, placed at random as a typical solution would have them.
//!
//! Each row takes one of its open squares with a known chance, and the result stands for the inverse of all those chances
//! (Knuth's estimator). Any chances give an unbiased estimate, but even ones would need more samples than there are atoms.
//!
//! Ours come from a mean field. A square's share of the solutions is taken as a product of one factor for each of its four
//! lines, such that each row and column holds one queen, and each diagonal at most one. A square is then the more likely
//! the less the rows to come need its lines.

use rand_pcg::rand_core::RngCore;

use crate::population::Remainder;

/// A population takes over for this many rows, where a single board would mostly die.
const LAST_ROWS: usize = 20;
const ROUNDS: usize = 12;
/// Columns, rising diagonals and falling ones.
const FAMILIES: usize = 3;

pub(crate) struct Opening {
    /// In the order of filling: the most central first.
    rows: Vec<usize>,
    /// For each of those but the last few, by column.
    odds: Vec<Vec<f32>>,
}

/// Where the line of each family through a row's first square is. Those through column c are c further.
fn first_lines(n: usize, row: usize) -> [usize; FAMILIES] {
    [0, row, n - 1 - row]
}

/// For each line of each family.
struct ByLine([Vec<f32>; FAMILIES]);

impl ByLine {
    fn new(n: usize, value: f32) -> Self {
        Self([n, 2 * n, 2 * n].map(|lines| vec![value; lines]))
    }

    /// The product of the three lines through each square of a row.
    fn products(&self, row: usize) -> impl Iterator<Item = f32> {
        let (Self([columns, rising, falling]), [_, up, down]) = (self, first_lines(self.0[0].len(), row));
        columns.iter().zip(&rising[up..]).zip(&falling[down..]).map(|((column, up), down)| column * up * down)
    }

    /// Those products, scaled to one queen.
    fn shares(&self, row: usize) -> Vec<f32> {
        let sum: f32 = self.products(row).sum();
        self.products(row).map(|product| product / sum).collect()
    }

    fn add(&mut self, family: usize, row: usize, shares: &[f32]) {
        let first = first_lines(shares.len(), row)[family];
        self.0[family][first..].iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
    }
}

/// Scales one family after another to its rule. A diagonal's factor is then the chance that it stays empty.
fn mean_field(n: usize) -> ByLine {
    let mut factors = ByLine::new(n, 1.0);
    for family in (0..FAMILIES).cycle().take(ROUNDS * FAMILIES) {
        let mut queens = ByLine::new(n, 0.0);
        (0..n).for_each(|row| queens.add(family, row, &factors.shares(row)));
        let may_stay_empty = f32::from(family > 0);
        for (factor, queens) in factors.0[family].iter_mut().zip(&queens.0[family]) {
            *factor = 1.0 / (may_stay_empty + queens / *factor);
        }
    }
    factors
}

impl Opening {
    /// The board has more than [`LAST_ROWS`] rows.
    pub(crate) fn new(n: usize) -> Self {
        let (factors, mut rows) = (mean_field(n), Vec::from_iter(0..n));
        rows.sort_by_key(|row| (2 * row + 1).abs_diff(n));
        // The chance that the rows so far leave a line empty: it stays so, or a later row needs it.
        let mut left_empty = ByLine([vec![0.0; n], factors.0[1].clone(), factors.0[2].clone()]);
        let mut odds = Vec::new();
        for (filled_later, &row) in rows.iter().rev().enumerate() {
            let shares = factors.shares(row);
            if filled_later >= LAST_ROWS {
                odds.push(shares.iter().zip(left_empty.products(row)).map(|(share, empty)| share / empty).collect());
            }
            (0..FAMILIES).for_each(|family| left_empty.add(family, row, &shares));
        }
        odds.reverse();
        Self { rows, odds }
    }

    pub(crate) fn steps(&self) -> u64 {
        (self.rows.len() * (self.rows.len() / 3 + 30) + LAST_ROWS.pow(3)) as u64
    }

    /// What is left of one random board, and the logarithm of how many it stands for. `None` if it died.
    pub(crate) fn play(&self, random: &mut impl RngCore) -> Option<(Remainder, f64)> {
        let n = self.rows.len();
        let (mut is_empty, mut columns) = ([n, 2 * n, 2 * n].map(|lines| vec![true; lines]), Vec::from_iter(0..n));
        let is_open = |is_empty: &[Vec<bool>; FAMILIES], row, column: usize| {
            let [_, up, down] = first_lines(n, row);
            is_empty[1][up + column] & is_empty[2][down + column]
        };
        let (mut log_weight, mut running_sums) = (0.0, Vec::with_capacity(n));
        for (&row, odds) in self.rows.iter().zip(&self.odds) {
            let mut sum = 0.0;
            running_sums.clear();
            running_sums.extend(columns.iter().map(|&column| {
                sum += f64::from(odds[column]) * f64::from(is_open(&is_empty, row, column));
                sum
            }));
            let drawn = sum * (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
            let place =
                Some(running_sums.partition_point(|&sum| sum <= drawn)).filter(|&place| place < columns.len())?;
            let column = columns.remove(place);
            log_weight += (sum / f64::from(odds[column])).ln();
            is_empty.iter_mut().zip(first_lines(n, row)).for_each(|(lines, first)| lines[first + column] = false);
        }
        let rows = Vec::from_iter(self.rows[self.odds.len()..].iter().copied().rev());
        Some((Remainder::new(&rows, &columns, |row, column| is_open(&is_empty, row, column)), log_weight))
    }
}

#[cfg(test)]
mod tests {
    use rand_pcg::{Pcg64Mcg, rand_core::SeedableRng};

    use super::*;
    use crate::{Tally, population::Population};

    #[test]
    fn it_finds_the_largest_count_that_the_oeis_has() {
        let (opening, mut population, mut tally) = (Opening::new(27), Population::default(), Tally::default());
        let random = &mut Pcg64Mcg::seed_from_u64(1);
        for _ in 0..8000 {
            let (remainder, log_weight) = opening.play(random).expect("seven queens always fit");
            tally.add(log_weight + population.run(&remainder, 100, random).count.ln(), false, 0);
        }
        let (ratio, error) = (tally.approximation().estimate.to_f64() / 2.349_079_67e17, tally.error().unwrap());
        assert!(error < 0.02 && ratio.ln().abs() < 3.0 * error, "{ratio} with an error of {error}");
    }
}
