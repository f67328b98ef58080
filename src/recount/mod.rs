//! Counting a file's pieces again: our own units, ColorSplit's chunks or pnqueens' sets of rows.

mod cluster;
mod comparison;
mod cost;
mod source;
mod threads;

pub(crate) use cluster::on_cluster;
pub(crate) use comparison::Comparison;
pub(crate) use cost::Cost;
pub(crate) use source::Source;
pub(crate) use threads::on_threads;
