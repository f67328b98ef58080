//! The first queens of a big empty board, placed at random as a typical solution would have them.
//!
//! Each row takes one of its open squares with a known chance, and the board stands for the inverse of all those chances
//! (Knuth's estimator). Any chances give an unbiased estimate, but even ones would need more samples than there are atoms.
//!
//! Ours come from a mean field. A square's share of the solutions is taken as a product of one factor for each of its four
//! lines, such that each row and column holds one queen, and each diagonal at most one. A square is then the more likely
//! the less the rows to come need its lines. As the board fills, the field is fitted to it again and again.

use rand_pcg::rand_core::RngCore;

use crate::population::Remainder;

/// The field is fitted again after one in so many of the rows that were left.
const STAGE: usize = 8;
const FIRST_ROUNDS: usize = 20;
/// Columns, rising diagonals and falling ones.
const FAMILIES: usize = 3;
/// Factors stay within this ratio of 1, so that no open square's chance is rounded to 0.
const WIDEST: f32 = 1e4;
/// However little the rows to come need a line, they are taken to need it this much.
const LEAST_NEED: f32 = 0.05;

pub(crate) struct Opening {
    /// In the order of filling: the most central first.
    rows: Vec<usize>,
    /// A population takes over for this many, where a single board would mostly die.
    last_rows: usize,
    /// Of the empty board.
    factors: ByLine,
}

/// A number for each line of each family.
#[derive(Clone)]
struct ByLine([Vec<f32>; FAMILIES]);

impl ByLine {
    fn new(n: usize, value: f32) -> Self {
        Self([n, 2 * n, 2 * n].map(|lines| vec![value; lines]))
    }

    /// The lines of each family through a row's squares, from the left.
    fn through(&mut self, row: usize) -> [&mut [f32]; FAMILIES] {
        let [columns, rising, falling] = &mut self.0;
        let n = columns.len();
        [columns, &mut rising[row..][..n], &mut falling[n - 1 - row..][..n]]
    }

    /// As factors: each square's share of a row's queen.
    fn shares(&mut self, row: usize, shares: &mut Vec<f32>) {
        let [columns, rising, falling] = self.through(row);
        shares.clear();
        shares.extend(columns.iter().zip(rising).zip(falling).map(|((column, up), down)| column * *up * *down));
        let scale = 1.0 / sum(shares).max(f32::MIN_POSITIVE);
        shares.iter_mut().for_each(|share| *share *= scale);
    }

    /// As factors: scales one family after another to its rule. A taken line's factor is 0, and stays so.
    ///
    /// A diagonal's factor is then the chance that `rows` leave it empty.
    fn fit(&mut self, rows: &[usize], rounds: usize) {
        let (mut queens, mut shares) = (Self::new(self.0[0].len(), 0.0), Vec::new());
        for family in (0..FAMILIES).cycle().take(rounds * FAMILIES) {
            queens.0[family].fill(0.0);
            for &row in rows {
                self.shares(row, &mut shares);
                add(queens.through(row)[family], &shares, 1.0);
            }
            let may_stay_empty = f32::from(family > 0);
            for (factor, queens) in self.0[family].iter_mut().zip(&queens.0[family]).filter(|(it, _)| **it > 0.0) {
                *factor = (may_stay_empty + queens / *factor).recip().clamp(WIDEST.recip(), WIDEST);
            }
        }
    }
}

fn add(sums: &mut [f32], shares: &[f32], sign: f32) {
    sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += sign * share);
}

/// In several lanes, which the compiler may not choose by itself.
fn sum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<16>();
    let lanes = chunks.iter().fold([0.0; 16], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
    lanes.iter().chain(rest).sum()
}

impl Opening {
    pub(crate) fn new(n: usize, last_rows: usize) -> Self {
        let (mut factors, mut rows) = (ByLine::new(n, 1.0), Vec::from_iter(0..n));
        rows.sort_by_key(|row| (2 * row + 1).abs_diff(n));
        factors.fit(&rows, FIRST_ROUNDS);
        Self { rows, last_rows, factors }
    }

    /// As [`Survivors::steps`](crate::population::Survivors::steps), for [`Self::play`].
    pub(crate) fn steps(&self) -> u64 {
        let n = self.rows.len();
        (n * (18 * n + 1000)) as u64
    }

    /// What is left of one random board, and the logarithm of how many it stands for. `None` if it died.
    pub(crate) fn play(&self, random: &mut impl RngCore) -> Option<(Remainder, f64)> {
        let (mut factors, mut rows, mut log_weight) = (self.factors.clone(), &self.rows[..], 0.0);
        while rows.len() > self.last_rows {
            let count = (rows.len() / STAGE).clamp(1, rows.len() - self.last_rows);
            factors.fit(rows, 1);
            log_weight += fill(&mut factors, rows, count, random)?;
            rows = &rows[count..];
        }
        let (n, ByLine([columns, rising, falling])) = (self.rows.len(), factors);
        let is_open = |row: usize, column: usize| rising[row + column] * falling[n - 1 - row + column] > 0.0;
        let (rows, columns) = (rows.iter().copied().rev(), (0..n).filter(|&column| columns[column] > 0.0));
        Some((Remainder::new(&Vec::from_iter(rows), &Vec::from_iter(columns), is_open), log_weight))
    }
}

/// Fills the first `count` of the rows that are left. Returns the logarithm of the inverse chance of those queens.
fn fill(factors: &mut ByLine, rows: &[usize], count: usize, random: &mut impl RngCore) -> Option<f64> {
    // The chance that a line is still empty after a row: it stays so, or a later row needs it.
    let (mut fitted, mut needs, mut odds) = (factors.clone(), factors.clone(), Vec::new());
    needs.0[0].fill(0.0);
    for &row in rows {
        fitted.shares(row, &mut odds);
        needs.through(row).into_iter().for_each(|needs| add(needs, &odds, 1.0));
    }
    let mut log_weight = 0.0;
    for &row in &rows[..count] {
        fitted.shares(row, &mut odds);
        needs.through(row).into_iter().for_each(|needs| add(needs, &odds, -1.0));
        for (needs, factors) in needs.through(row).into_iter().zip(factors.through(row)) {
            for ((odds, need), factor) in odds.iter_mut().zip(needs).zip(factors) {
                *odds *= f32::from(*factor > 0.0) / need.max(LEAST_NEED);
            }
        }
        let all: f64 = odds.iter().copied().map(f64::from).sum();
        let mut rest = all * (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        let column = odds.iter().position(|&odds| {
            rest -= f64::from(odds);
            rest < 0.0
        })?;
        log_weight += (all / f64::from(odds[column])).ln();
        factors.through(row).into_iter().for_each(|factors| factors[column] = 0.0);
    }
    Some(log_weight)
}
