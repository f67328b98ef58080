//! Solutions that a half or a quarter turn leaves unchanged. Distinct solutions need them, by Burnside's lemma.
//!
//! It is the method of [`population`](crate::population), but each step places a queen with all its images.

use nqueens_solver::{Problem, Square};
use rand_pcg::rand_core::RngCore;

use crate::population::{Survivors, thin};

/// These solutions are few, so a rough estimate will do.
const POPULATION: usize = 100;

/// The rows, the columns and the two families of diagonals that have a queen.
type Taken = [u64; 4];

/// A queen's images under a turn, where they are all open and do not attack each other.
pub(crate) struct Turned {
    /// By the row of that queen.
    orbits: Vec<Vec<Taken>>,
}

fn joined(one: Taken, other: Taken) -> Option<Taken> {
    (0..4)
        .all(|family| one[family] & other[family] == 0)
        .then(|| [0, 1, 2, 3].map(|family| one[family] | other[family]))
}

impl Turned {
    /// For a turn by so many `quarters`. The problem has all eight symmetries.
    pub(crate) fn new(problem: &Problem, quarters: usize) -> Self {
        let (n, blocked) = (problem.n(), problem.blocked());
        let orbit = |first: Square| {
            let turned = |it: &Square| Some(Square { row: it.column, column: n - 1 - it.row });
            let later = std::iter::successors(Some(first), turned).step_by(quarters).skip(1);
            let images = [first].into_iter().chain(later.take_while(|&image| image != first));
            let lines = |Square { row, column }| [row, column, row + column, n + row - column].map(|line| 1 << line);
            images.map(lines).try_fold([0; 4], joined)
        };
        let open = |row| (0..n).map(move |column| Square { row, column }).filter(|square| !blocked.contains(square));
        Self { orbits: (0..n).map(|row| open(row).filter_map(orbit).collect()).collect() }
    }

    pub(crate) fn run(&self, random: &mut impl RngCore) -> Survivors {
        let (mut boards, mut weight, mut steps) = (vec![[0; 4]], 1.0, 0);
        for (row, orbits) in self.orbits.iter().enumerate() {
            let (filled, open): (Vec<Taken>, _) = boards.into_iter().partition(|board| board[0] >> row & 1 == 1);
            steps += (open.len() * orbits.len()) as u64;
            boards = filled;
            boards.extend(open.iter().flat_map(|&board| orbits.iter().filter_map(move |&orbit| joined(board, orbit))));
            if boards.len() > 2 * POPULATION {
                weight *= boards.len() as f64 / POPULATION as f64;
                thin(&mut boards, POPULATION, random);
                boards.truncate(POPULATION);
            }
        }
        Survivors { count: weight * boards.len() as f64, is_exact: weight == 1.0, steps }
    }
}
