//! Sharing prefixes out among units, without listing them.
//!
//! The top of the tree is a list of roots. Below them, a prefix has a child for each candidate of its tightest row.
//! The whole list owns all the units, and each prefix divides its units evenly among its children. Where there are
//! more children than units, neighbours share one:
//!
//! ```text
//!                 units 0-4
//!          /          |          \
//!         0          1-2         3-4
//!                   / | \        / \
//!                  1  1  2      3   4
//! ```
//!
//! So a unit is a run of neighbouring legal prefixes, found by walking down one path, on the largest board too.

use std::ops::Range;

use super::{
    branch::{children, place},
    roots::{self, Root},
    size,
};
use crate::{PlanError, Square, position::Position, symmetry::Symmetry};

/// Up to this many prefixes of the wanted depth are listed as roots, and so can be exactly one unit each.
const MAX_LISTED: usize = 1 << 17;

pub(crate) struct Tree {
    board: Position,
    /// Only solutions that this turn leaves unchanged count, so each queen brings its images.
    turn: Option<Symmetry>,
    roots: Vec<Root>,
    /// Prefixes with this many queens are not divided further.
    depth: Option<u32>,
    units: u64,
    unit_cost: u64,
}

impl Tree {
    /// The tree of all solutions.
    pub(crate) fn new(board: &Position, depth: Option<u32>) -> Result<Self, PlanError> {
        let mut tree = Self::with_roots(board, None, roots::of_board(board));
        let Some(depth) = depth else {
            return Ok(tree);
        };
        if depth > board.n {
            return Err(PlanError::DepthBeyondBoard { depth, n: board.n });
        }
        let placed_for_symmetry = tree.roots.iter().map(Root::depth).max().unwrap_or(0);
        let depth = depth.max(placed_for_symmetry);
        tree.depth = Some(depth);
        for level in 1..=depth {
            let Some(deeper) = tree.roots_at_least(level) else { break };
            tree.roots = deeper;
        }
        Ok(tree)
    }

    /// The tree of the solutions that `turn` leaves unchanged. The board has all eight symmetries.
    pub(crate) fn of_turn(board: &Position, turn: Symmetry) -> Self {
        // Their mirror images have the same symmetry, so the left half of the top row stands for the right.
        let left_half = (0..board.n.div_ceil(2)).map(|column| Square { row: 0, column });
        let roots = left_half.filter(|&square| place(board, square, Some(turn)).is_some()).map(|square| {
            let mut root = Root::EMPTY.with_queen(square);
            root.weight = if 2 * square.column + 1 == board.n { 1 } else { 2 };
            root
        });
        Self::with_roots(board, Some(turn), if board.n == 0 { vec![Root::EMPTY] } else { roots.collect() })
    }

    fn with_roots(board: &Position, turn: Option<Symmetry>, roots: Vec<Root>) -> Self {
        Self { board: *board, turn, roots, depth: None, units: 1, unit_cost: 1 }
    }

    /// The roots, with a queen added to those that have fewer than `level`. `None` if that makes too many.
    fn roots_at_least(&self, level: u32) -> Option<Vec<Root>> {
        let mut deeper = Vec::new();
        for root in &self.roots {
            if root.depth() >= level {
                deeper.push(*root);
                continue;
            }
            let position = self.position_of(root);
            deeper.extend(position.squares_in(position.tightest_row()?).map(|square| root.with_queen(square)));
            if deeper.len() > MAX_LISTED {
                return None;
            }
        }
        Some(deeper)
    }

    fn position_of(&self, root: &Root) -> Position {
        root.queens().fold(self.board, |position, queen| place(&position, queen, self.turn).expect("roots are legal"))
    }

    /// How many prefixes have the wanted depth: exact if they are listed, estimated otherwise.
    pub(crate) fn prefixes(&self, limit: u64) -> Result<u64, PlanError> {
        let depth = self.depth.unwrap_or(0);
        if self.roots.iter().all(|root| root.depth() >= depth) {
            return Ok(self.roots.len().max(1) as u64);
        }
        let by_depth = size::prefixes_by_depth(self.roots.len(), |index| self.position_of(&self.roots[index]), None);
        match by_depth[..=depth as usize].iter().position(|&prefixes| prefixes > limit as f64) {
            Some(too_deep) => Err(PlanError::TooManyPrefixes { depth, deepest: too_deep as u32 - 1 }),
            None => Ok((by_depth[depth as usize] as u64).max(1)),
        }
    }

    pub(crate) fn divide(&mut self, units: u64) {
        self.units = units;
        self.unit_cost = (size::seconds(&self.board, self.turn) * 1e6 / units.max(1) as f64).clamp(1.0, 1e18) as u64;
    }

    pub(crate) fn units(&self) -> u64 {
        self.units
    }

    /// In microseconds.
    pub(crate) fn unit_cost(&self) -> u64 {
        self.unit_cost
    }

    pub(crate) fn depth(&self) -> Option<u32> {
        self.depth
    }

    pub(crate) fn turn(&self) -> Option<Symmetry> {
        self.turn
    }

    /// Visits the prefixes of one unit, if the tree has `units`. Each comes as its queens and as the board that they leave.
    pub(super) fn visit_unit<E>(
        &self,
        unit: u64,
        units: u64,
        visit: &mut impl FnMut(Root, &Position) -> Result<(), E>,
    ) -> Result<(), E> {
        let (roots, share) = share_of(unit, 0..units, self.roots.len());
        let visit_root = |root: &Root| self.visit_below((*root, &self.position_of(root)), unit, share.clone(), visit);
        self.roots[roots].iter().try_for_each(visit_root)
    }

    fn visit_below<E>(
        &self,
        (queens, prefix): (Root, &Position),
        unit: u64,
        owned: Range<u64>,
        visit: &mut impl FnMut(Root, &Position) -> Result<(), E>,
    ) -> Result<(), E> {
        let placed = prefix.n - prefix.open_rows.count_ones();
        let divides = owned.end - owned.start > 1 && self.depth.is_none_or(|depth| placed < depth);
        let Some(children) = divides.then(|| children(prefix, self.turn)).flatten() else {
            return if unit == owned.start { visit(queens, prefix) } else { Ok(()) };
        };
        let (chosen, share) = share_of(unit, owned, children.len());
        children[chosen].iter().try_for_each(|(square, child)| {
            self.visit_below((queens.with_queen(*square), child), unit, share.clone(), visit)
        })
    }
}

/// Of `children` that divide the units `owned`: those with a share in `unit`, and the units that each of them owns.
fn share_of(unit: u64, owned: Range<u64>, children: usize) -> (Range<usize>, Range<u64>) {
    let (offset, units, children) =
        (u128::from(unit - owned.start), u128::from(owned.end - owned.start), children as u128);
    if children == 0 || children >= units {
        return ((offset * children / units) as usize..((offset + 1) * children / units) as usize, unit..unit + 1);
    }
    let child = offset * children / units;
    let first_unit = |child: u128| owned.start + (child * units).div_ceil(children) as u64;
    (child as usize..child as usize + 1, first_unit(child)..first_unit(child + 1))
}
