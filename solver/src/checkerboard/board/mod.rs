//! What the schemes mean: the cells that count, and their weights. Every engine reads this, and none counts here.
//!
//! [`ranking`] keeps one cell of each orbit of the symmetries, [`layout`] lists those cells by their four half-sets,
//! and a [`tile`] is the cells of one unit.

mod layout;
mod ranking;
mod tile;

pub use layout::{Class, Colour, HalfSet, Layout, moment_bounds, seam, up_to};
pub use ranking::{Half, Ranking};
pub use tile::{Selection, Tile};
