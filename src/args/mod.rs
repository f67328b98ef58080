//! Groups of arguments that several commands take.

mod compute;
mod connection;
mod problem;
mod shard;
pub(crate) mod values;

pub(crate) use compute::{Choice, ComputeArgs, EngineArgs, PlanArgs, check_engine, choice};
pub(crate) use connection::{ConnectionArgs, read_identity, read_pem, read_token, reload};
pub(crate) use problem::{FilterArgs, ProblemArgs, sizes_up_to};
pub(crate) use shard::{ShardArgs, Share, read_plan};
