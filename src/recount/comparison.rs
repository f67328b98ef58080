//! What a recount has found so far.

use std::collections::BTreeMap;

use nqueens_audit::Faults;

use super::source::Source;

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
    pub(super) fn add(&mut self, source: &Source, piece: u64, recounted: u128, engine: &str) -> Option<String> {
        *self.by_engine.entry(engine.to_owned()).or_default() += 1;
        let fault = source.fault(piece, recounted, engine)?;
        self.wrong.add(piece, || fault.clone());
        (self.wrong.count() == 1).then_some(fault)
    }
}
