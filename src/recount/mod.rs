//! Counting a file's pieces again: our own units, ColorSplit's chunks or pnqueens' sets of rows.

mod cluster;
mod cost;
mod source;
mod threads;

use std::collections::BTreeMap;

pub(crate) use cluster::on_cluster;
pub(crate) use cost::Cost;
use nqueens_audit::Faults;
pub(crate) use source::Source;
pub(crate) use threads::on_threads;

/// How the recounts compare with the file.
#[derive(Default)]
pub(crate) struct Comparison {
    /// The pieces that each engine recounted.
    pub by_engine: BTreeMap<String, u64>,
    pub wrong: Faults,
    /// The units that a cluster recounted on a machine that may be the one that counted them.
    pub on_same_machine: u64,
}

impl Comparison {
    pub(crate) fn pieces(&self) -> u64 {
        self.by_engine.values().sum()
    }

    /// Returns the fault, if it is the first: a recount may have days to go.
    fn add(&mut self, source: &Source, piece: u64, recounted: u128, engine: &str) -> Option<String> {
        *self.by_engine.entry(engine.to_owned()).or_default() += 1;
        let fault = source.fault(piece, recounted, engine)?;
        self.wrong.add(piece, || fault.clone());
        (self.wrong.count() == 1).then_some(fault)
    }
}
