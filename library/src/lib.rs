//! N-queens on this machine: boards as people have them, counted on all cores.
//!
//! ```
//! use std::sync::atomic::AtomicBool;
//! use nqueens_lib::{Solver, board::Board};
//!
//! let board = Board::parse("2Q5/8/8/1Q6/8/8/8/8")?;
//! let (mut solver, stop) = (Solver::default(), AtomicBool::new(false));
//! assert_eq!(solver.count(board.problem(), &stop)?, 2);
//! assert_eq!(solver.heatmap(board.problem(), &stop, |_| {})?.rows[0], [0, 0, 2, 0, 0, 0, 0, 0]);
//!
//! let drawn = solver.draws(board.problem(), 7).draw(&stop)?.expect("it has solutions");
//! assert_eq!(drawn.columns()[0], 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Solver`] answers whole problems. A [`Pool`] counts the units of a plan that you made yourself.

#![warn(missing_docs)]

mod approximate;
pub mod board;
pub mod check;
mod cpu;
mod find;
mod heatmap;
pub mod picture;
mod pool;
mod random;
mod solve;
#[doc(hidden)]
pub mod text;
mod warnings;

pub use approximate::{Effort, Subject};
pub use find::{FindError, MAX_FIND_N, Puzzle};
pub use heatmap::Heatmap;
pub use nqueens_approximate::{Approximation, MAX_APPROXIMATE_N, Magnitude};
pub use pool::{Counted, Pool, PoolError, default_threads};
pub use random::Draws;
pub use solve::{SolveError, Solver, watched};

// For the other crates of the workspace.
#[doc(hidden)]
pub use {
    cpu::cpu_model,
    pool::{MAX_THREADS, Supply, Unfinished},
    warnings::warnings,
};
