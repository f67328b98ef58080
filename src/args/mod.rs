//! Groups of arguments that several commands take.

mod compute;
mod connection;
mod problem;
mod shard;
pub(crate) mod values;

pub(crate) use compute::{Choice, ComputeArgs, EngineArgs, PlanArgs, check_engine, choice};
pub(crate) use connection::ConnectionArgs;
pub(crate) use problem::{FilterArgs, ProblemArgs, Sizes, size_or_range, sizes_up_to};
pub(crate) use shard::{ShardArgs, Share, read_plan};
