//! A partly filled board of any size, and filling most of it at random.

use std::sync::atomic::{AtomicBool, Ordering};

use nqueens_solver::Square;
use rand_pcg::rand_core::RngCore;

use super::Puzzle;

/// About one square in four is free to the end, so a row that fails this often has few. It is left for the search.
const TRIES: u32 = 200;
/// How narrow a line is shows in the tries that it takes to find so many open squares.
const HITS: usize = 8;
/// Filling one of the narrowest lines takes linear time.
const MOST_FILLED_FIRST: usize = 256;

/// A row, on side 0, or a column, on side 1.
#[derive(Clone, Copy)]
struct Line {
    side: usize,
    number: u32,
}

impl Line {
    fn crossing(self, other: u32) -> Square {
        let (row, column) = if self.side == 0 { (self.number, other) } else { (other, self.number) };
        Square { row, column }
    }
}

#[derive(Clone)]
pub(super) struct Placement<'a> {
    puzzle: &'a Puzzle,
    /// By row, where it has a queen.
    columns: Vec<u32>,
    rows_left: Vec<u32>,
    columns_left: Vec<u32>,
    /// A bit for each rising diagonal that is taken, and then for each falling one.
    diagonals: Vec<u64>,
}

/// A number below `bound`, as good as uniform.
pub(super) fn below(bound: usize, random: &mut impl RngCore) -> usize {
    ((u128::from(random.next_u64()) * bound as u128) >> u64::BITS) as usize
}

impl<'a> Placement<'a> {
    /// `None` if they attack each other.
    pub(super) fn of_given_queens(puzzle: &'a Puzzle) -> Option<Self> {
        let n = puzzle.n() as usize;
        let (columns, diagonals) = (vec![0; n], vec![0; n / 16 + 1]);
        let mut placement = Self { puzzle, columns, rows_left: Vec::new(), columns_left: Vec::new(), diagonals };
        let [mut rows, mut columns] = [vec![false; n], vec![false; n]];
        for queen in puzzle.queens() {
            let (row, column) = (&mut rows[queen.row as usize], &mut columns[queen.column as usize]);
            if *row || *column || !placement.is_open(queen) {
                return None;
            }
            (*row, *column) = (true, true);
            placement.place(queen);
        }
        [placement.rows_left, placement.columns_left] =
            [rows, columns].map(|taken| (0..puzzle.n()).filter(|&line| !taken[line as usize]).collect());
        Some(placement)
    }

    pub(super) fn rows_left(&self) -> &[u32] {
        &self.rows_left
    }

    pub(super) fn columns_left(&self) -> &[u32] {
        &self.columns_left
    }

    fn diagonals_of(&self, Square { row, column }: Square) -> [usize; 2] {
        [row + column, 3 * self.puzzle.n() + column - row].map(|diagonal| diagonal as usize)
    }

    /// For a square whose row and column have no queen.
    pub(super) fn is_open(&self, square: Square) -> bool {
        let is_taken = |diagonal: usize| self.diagonals[diagonal / 64] >> (diagonal % 64) & 1;
        self.diagonals_of(square).map(is_taken) == [0; 2] && !self.puzzle.is_blocked(square)
    }

    /// It leaves the lists of what is left to the caller.
    pub(super) fn place(&mut self, queen: Square) {
        self.columns[queen.row as usize] = queen.column;
        self.diagonals_of(queen).into_iter().for_each(|diagonal| self.diagonals[diagonal / 64] |= 1 << (diagonal % 64));
    }

    /// Whether a row or a column has no square left. Once `stop` is set, it finds none.
    pub(super) fn has_a_closed_line(&self, stop: &AtomicBool) -> bool {
        let is_open = |row, column| self.is_open(Square { row, column }) || stop.load(Ordering::Relaxed);
        self.rows_left.iter().any(|&row| !self.columns_left.iter().any(|&column| is_open(row, column)))
            || self.columns_left.iter().any(|&column| !self.rows_left.iter().any(|&row| is_open(row, column)))
    }

    /// The last rows are best filled at an edge, where diagonals are short. This makes it the other edge.
    pub(super) fn turn_over(&mut self) {
        self.rows_left.reverse();
    }

    /// Gives the narrowest lines their queens, and puts narrow rows before wide ones. False if a line has no square left.
    pub(super) fn start_where_narrow(&mut self, random: &mut impl RngCore, stop: &AtomicBool) -> bool {
        let (lines, mut judged) = ([&self.rows_left, &self.columns_left], Vec::new());
        let all = (0..2).flat_map(|side| lines[side].iter().map(move |&number| Line { side, number }));
        for line in all.take_while(|_| !stop.load(Ordering::Relaxed)) {
            let others = lines[1 - line.side];
            let mut hits = (0..TRIES).filter(|_| self.is_open(line.crossing(others[below(others.len(), random)])));
            judged.push((hits.nth(HITS - 1).unwrap_or(TRIES), line));
        }
        if stop.load(Ordering::Relaxed) {
            return false;
        }
        judged.sort_by_key(|&(tries, _)| tries);
        self.rows_left = judged.iter().filter(|(.., line)| line.side == 0).map(|(.., line)| line.number).collect();
        let mut narrowest = judged.iter().rev().take(MOST_FILLED_FIRST).take_while(|&&(tries, ..)| tries == TRIES);
        narrowest.all(|&(.., line)| self.fill(line, random))
    }

    /// Gives a line a queen, unless it has one. False if it has no square left.
    fn fill(&mut self, line: Line, random: &mut impl RngCore) -> bool {
        let lines = [&self.rows_left, &self.columns_left];
        if !lines[line.side].contains(&line.number) {
            return true;
        }
        let (before, after) = lines[1 - line.side].split_at(below(lines[0].len(), random));
        let mut squares = after.iter().chain(before).map(|&other| line.crossing(other));
        let Some(queen) = squares.find(|&square| self.is_open(square)) else { return false };
        self.rows_left.retain(|&row| row != queen.row);
        self.columns_left.retain(|&column| column != queen.column);
        self.place(queen);
        true
    }

    /// Fills rows until only `spared` are left. False if too many of them resist, or `stop` is set.
    pub(super) fn scatter(&mut self, spared: usize, random: &mut impl RngCore, stop: &AtomicBool) -> bool {
        let mut resisting = Vec::new();
        while self.columns_left.len() > spared && !stop.load(Ordering::Relaxed) {
            let Some(row) = self.rows_left.pop().filter(|_| resisting.len() <= spared) else { return false };
            let mut places = (0..TRIES).map(|_| below(self.columns_left.len(), random));
            match places.find(|&place| self.is_open(Square { row, column: self.columns_left[place] })) {
                Some(place) => {
                    let column = self.columns_left.swap_remove(place);
                    self.place(Square { row, column });
                }
                None => resisting.push(row),
            }
        }
        self.rows_left.extend(resisting);
        self.columns_left.len() <= spared
    }

    pub(super) fn into_columns(self) -> Vec<u32> {
        self.columns
    }
}
