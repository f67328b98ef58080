//! The prefix method: place the first few queens, and backtrack below them.
//!
//! [`roots`] uses up the board's symmetry, [`tree`] shares the prefixes out among units, and [`search`] counts the
//! completions of one prefix. [`plain`] does the same the textbook way.

mod branch;
mod plain;
mod roots;
mod search;
mod size;
mod tree;

use std::{convert::Infallible, sync::atomic::AtomicBool, time::Duration};

pub(crate) use search::Levels;
use serde::Serialize;
pub(crate) use size::seconds;
pub(crate) use tree::Tree;

use crate::{
    Square,
    position::Position,
    shuffle::mix,
    simd::{Backend, dispatch},
    stop::{self, Stopped},
};

/// The subtotal of the tree's unit at `index`.
pub(crate) fn count(
    backend: Backend,
    levels: &mut Levels,
    tree: &Tree,
    index: u64,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    count_share(backend, levels, tree, (index, tree.units()), stop)
}

/// The solutions of a whole board, with no use of its symmetry.
pub(crate) fn count_board(
    backend: Backend,
    levels: &mut Levels,
    board: &Position,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    dispatch!(backend, simd => search::completions(simd, levels, board, stop), plain::completions(board, None, stop))
}

/// Estimates the time for that unit from one part in `one_in` of it.
pub(crate) fn time(
    backend: Backend,
    levels: &mut Levels,
    tree: &Tree,
    index: u64,
    one_in: u64,
    stop: &AtomicBool,
) -> Result<Duration, Stopped> {
    let share = (index * one_in + mix(index) % one_in, tree.units() * one_in);
    Ok(stop::timed(|| count_share(backend, levels, tree, share, stop))?.mul_f64(one_in as f64))
}

fn count_share(
    backend: Backend,
    levels: &mut Levels,
    tree: &Tree,
    (index, units): (u64, u64),
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    // Solutions with a turn's symmetry are so few that the textbook search serves every kernel.
    let backend = if tree.turn().is_some() { Backend::Plain } else { backend };
    let mut sum = 0;
    tree.visit_unit(index, units, &mut |prefix, position| {
        let completions = dispatch!(backend, simd => search::completions(simd, levels, position, stop), plain::completions(position, tree.turn(), stop));
        completions.map(|completions| sum += u128::from(prefix.weight) * completions)
    })?;
    Ok(sum)
}

/// A few queens, whose completions count `weight` times.
#[derive(Serialize)]
pub(crate) struct Prefix {
    queens: Vec<Square>,
    weight: u8,
}

/// Those of the tree's unit at `index`.
pub(crate) fn describe(tree: &Tree, index: u64) -> Vec<Prefix> {
    let mut prefixes = Vec::new();
    let Ok(()) = tree.visit_unit::<Infallible>(index, tree.units(), &mut |prefix, _| {
        prefixes.push(Prefix { queens: prefix.queens().collect(), weight: prefix.weight });
        Ok(())
    });
    prefixes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kernel, Problem};

    /// No plan has units this small on the widest empty boards, and the plain kernel could not finish larger ones.
    #[test]
    fn kernels_agree_on_slivers_of_wide_empty_boards() {
        let mut nonempty = 0;
        for n in 25..=32 {
            let tree = Tree::new(&Problem::new(n).unwrap().position(), None).unwrap();
            let units = 1 << (3 * n - 38);
            for share in (0..6).map(|seed| (mix(seed + 8 * u64::from(n)) % units, units)) {
                let count = |backend| {
                    count_share(backend, &mut Levels::default(), &tree, share, &AtomicBool::new(false)).unwrap()
                };
                let expected = count(Backend::Plain);
                nonempty += usize::from(expected > 0);
                for (kernel, backend) in Backend::supported(&Kernel::ALL[..3]) {
                    assert_eq!(count(backend), expected, "{kernel} on {share:?} of N={n}");
                }
            }
        }
        assert!(nonempty >= 24, "only {nonempty} units had solutions");
    }
}
