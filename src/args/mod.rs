//! Groups of arguments that several commands take.

mod compute;
mod connection;
mod problem;
mod shard;
pub mod values;

pub use compute::{Choice, ComputeArgs, EngineArgs, MethodArgs, PlanArgs, check_engine, choice};
pub use connection::{ConnectionArgs, read_identity, read_pem, read_token, reload};
pub use problem::{FilterArgs, ProblemArgs};
pub use shard::{ShardArgs, Share};
