//! The rule of trust. The coordinator's ledger, `merge`, `import` and `verify` all follow it, and compare no names
//! themselves. This crate's API serves the `nqueens` binary, and is not stable.
//!
//! What is unknown is never evidence: a missing name, machine, engine or time can only lower a claim of checking.

mod bar;
mod notice;
mod speaker;
mod voice;

pub use bar::Bar;
pub use notice::{Code, Notice};
pub use speaker::{Directory, Speaker};
pub use voice::{Identity, Independence, Support, Voice, support};
