//! The size of a search, by Knuth's estimate: walk down random paths, and multiply the choices met on the way.

use super::branch::children;
use crate::{MAX_N, position::Position, shuffle::mix, symmetry::Symmetry};

/// The estimated number of prefixes with each number of queens, below `roots` starting points.
pub(super) fn prefixes_by_depth(
    roots: usize,
    root: impl Fn(usize) -> Position,
    turn: Option<Symmetry>,
) -> [f64; MAX_N as usize + 1] {
    const PATHS: u64 = 200;
    let mut by_depth = [0.0; MAX_N as usize + 1];
    for path in 0..PATHS {
        let mut random = mix(path);
        let (mut position, mut width) = (root(random as usize % roots), roots as f64 / PATHS as f64);
        loop {
            by_depth[(position.n - position.open_rows.count_ones()) as usize] += width;
            let Some(children) = children(&position, turn).filter(|children| !children.is_empty()) else { break };
            random = mix(random);
            (position, width) = (children[random as usize % children.len()].1, width * children.len() as f64);
        }
    }
    by_depth
}

/// Roughly how long the fastest kernel searches the whole board, on one core.
pub(crate) fn seconds(board: &Position, turn: Option<Symmetry>) -> f64 {
    let prefixes: f64 = prefixes_by_depth(1, |_| *board, turn).iter().sum();
    match turn {
        Some(_) => prefixes * 15e-9,
        None => prefixes * 0.9e-9 / Symmetry::of(board).len() as f64,
    }
}
