//! Backtracking over the last rows, in a random order. Each step fills the row or the column with the fewest squares.

use std::sync::atomic::{AtomicBool, Ordering};

use nqueens_solver::Square;
use rand_pcg::rand_core::RngCore;

use super::scatter::{Placement, below};

/// A line's open squares fit a word.
pub(super) const MOST_ROWS: usize = 64;

pub(super) enum Outcome {
    Solved,
    /// Every way was tried.
    Impossible,
    Unfinished,
}

/// For the rows that were left, and then for the columns: the places of the lines that they may still cross at a queen.
type Open = [[u64; MOST_ROWS]; 2];

struct Search<'a, R> {
    /// The rows and the columns, by their places.
    lines: [&'a [u32]; 2],
    queens: Vec<Square>,
    steps_left: u64,
    random: &'a mut R,
    stop: &'a AtomicBool,
}

fn ones(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// Fills the rows that are left, of which there are at most [`MOST_ROWS`], within so many steps.
pub(super) fn finish(placement: &mut Placement, steps: u64, random: &mut impl RngCore, stop: &AtomicBool) -> Outcome {
    let (lines, mut open) = ([placement.rows_left(), placement.columns_left()], [[0; MOST_ROWS]; 2]);
    for (down, &row) in lines[0].iter().enumerate() {
        for (across, &column) in lines[1].iter().enumerate() {
            let is_open = u64::from(placement.is_open(Square { row, column }));
            open[0][down] |= is_open << across;
            open[1][across] |= is_open << down;
        }
    }
    if !gives_each_row_a_column(&open[0][..lines[0].len()]) {
        return Outcome::Impossible;
    }
    let all = (0..lines[0].len()).fold(0, |all, place| all | 1 << place);
    let mut search = Search { lines, queens: Vec::new(), steps_left: steps, random, stop };
    let outcome = search.fill(&open, [all; 2]);
    search.queens.into_iter().for_each(|queen| placement.place(queen));
    outcome
}

/// Even rooks need that. Backtracking could take for ever to find that some rows share too few columns.
fn gives_each_row_a_column(rows: &[u64]) -> bool {
    fn seat(row: usize, rows: &[u64], seated: &mut [Option<usize>], tried: &mut u64) -> bool {
        for column in ones(rows[row] & !*tried) {
            *tried |= 1 << column;
            if seated[column].is_none_or(|other| seat(other, rows, seated, tried)) {
                seated[column] = Some(row);
                return true;
            }
        }
        false
    }
    let mut seated = [None; MOST_ROWS];
    (0..rows.len()).all(|row| seat(row, rows, &mut seated, &mut 0))
}

impl<R: RngCore> Search<'_, R> {
    /// `left` has the places of the rows and of the columns that lack a queen.
    fn fill(&mut self, open: &Open, left: [u64; 2]) -> Outcome {
        let lines = (0..2).flat_map(|side| ones(left[side]).map(move |line| (side, line)));
        let Some((side, line)) = lines.min_by_key(|&(side, line)| open[side][line].count_ones()) else {
            return Outcome::Solved;
        };
        let mut choices = open[side][line];
        while let Some(other) = ones(choices).nth(below(choices.count_ones() as usize, self.random)) {
            if self.steps_left == 0 || self.stop.load(Ordering::Relaxed) {
                return Outcome::Unfinished;
            }
            self.steps_left -= 1;
            choices ^= 1 << other;
            let places = if side == 0 { [line, other] } else { [other, line] };
            let left = [0, 1].map(|side| left[side] ^ 1 << places[side]);
            match self.fill(&self.with_queen(open, places, left[0]), left) {
                Outcome::Impossible => {}
                Outcome::Unfinished => return Outcome::Unfinished,
                Outcome::Solved => {
                    self.queens.push(Square { row: self.lines[0][places[0]], column: self.lines[1][places[1]] });
                    return Outcome::Solved;
                }
            }
        }
        Outcome::Impossible
    }

    fn with_queen(&self, open: &Open, [down, across]: [usize; 2], rows_left: u64) -> Open {
        let ([rows, columns], mut spared) = (self.lines, [[0; MOST_ROWS]; 2]);
        for row in ones(rows_left) {
            let gap = rows[row].abs_diff(rows[down]);
            for column in ones(open[0][row] & !(1 << across)) {
                let is_spared = u64::from(columns[column].abs_diff(columns[across]) != gap);
                spared[0][row] |= is_spared << column;
                spared[1][column] |= is_spared << row;
            }
        }
        spared
    }
}
