//! The files of a record run. They are stable; this crate's API serves the `nqueens` binary, and is not.
//!
//! ```text
//!     plan file --shard 1/K--> partial audit file --+
//!               --shard 2/K--> partial audit file --+--> merge --> audit file --> check
//! ```
//!
//! An audit file is a header, then the subtotal of every unit, as JSON Lines. With it, anyone can add the total up
//! again and recount any unit, without trusting the cluster or its store. [`peers`] reads other programs' equivalents.

mod answer;
mod check;
mod decimal;
mod findings;
mod header;
mod heritage;
mod line;
mod lines;
mod merge;
pub mod peers;
mod pile;
mod plan_file;
mod promise;
mod provenance;
mod reader;
mod sample;
mod shard;
mod votes;
mod work;

pub use answer::checked_answer;
pub use check::{Checked, Extent, check};
pub use findings::{Faults, Finding, Verdict};
pub use header::Header;
pub use line::{UnitLine, write_line};
pub use merge::{Merge, Merged};
pub use plan_file::PlanFile;
pub use provenance::{Provenance, Rechecks};
pub use reader::AuditFile;
pub use roaring::RoaringTreemap as UnitSet;
pub use sample::sample;
pub use shard::{Shard, Span};
pub use votes::Votes;
pub use work::Work;
