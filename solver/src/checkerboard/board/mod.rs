//! What the schemes mean: the cells that count, and their weights. Every engine reads this, and none counts here.
//!
//! [`ranking`] keeps one cell of each orbit of the symmetries, [`layout`] lists those cells by their four half-sets,
//! and a [`tile`] is some of those. A unit is one tile, or two that the [`fold`] lays on each other.

mod fold;
mod half;
mod layout;
mod ranking;
#[cfg(test)]
mod tests;
mod tile;

pub(super) use fold::Fold;
pub(super) use half::Half;
pub(super) use layout::{Class, Colour, HalfSet, Layout, moment_bounds, seam, up_to};
pub(super) use ranking::Ranking;
pub(super) use tile::{Selection, Tile, Unit};
