//! The prefix method: place the first few queens, and backtrack below them.
//!
//! [`roots`] uses up the board's symmetry, [`tree`] shares the prefixes out among units, and [`search`] counts the
//! completions of one prefix. [`plain`] does the same the textbook way.

mod plain;
mod roots;
mod search;
mod size;
mod tree;

use std::sync::atomic::AtomicBool;

pub use search::Levels;
pub use size::seconds;
pub use tree::Tree;

use crate::{
    simd::{Backend, dispatch},
    stop::Stopped,
};

/// The subtotal of the tree's unit at `index`.
pub fn count(
    backend: Backend,
    levels: &mut Levels,
    tree: &Tree,
    index: u64,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    // Solutions with a turn's symmetry are so few that the textbook search serves every kernel.
    let backend = if tree.turn().is_some() { Backend::Plain } else { backend };
    tree.sum_unit(index, &mut |position| {
        dispatch!(backend, simd => search::completions(simd, levels, position, stop), plain::completions(position, tree.turn(), stop))
    })
}
