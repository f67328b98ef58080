//! Groups of arguments that several commands take.

mod compute;
mod connection;
mod problem;
pub mod values;

pub use compute::{ComputeArgs, EngineArgs, MethodArgs, PlanArgs};
pub use connection::{ConnectionArgs, read_identity, read_pem, read_token};
pub use problem::{FilterArgs, ProblemArgs};
