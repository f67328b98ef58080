//! Counting on this machine: one loop, whose finished units go to a sum, an audit file or a store.

mod count;
pub(crate) mod shard;
pub(crate) mod stored;

pub(crate) use count::Count;
use nqueens_proto::v1;
use nqueens_solver::{Answer, Check};

/// How an answer compares with what is known, in the API's terms.
pub(crate) fn check(answer: &Answer) -> v1::Check {
    match answer.check {
        Check::MatchesOeis => v1::Check::MatchesOeis,
        Check::MatchesClaim => v1::Check::MatchesClaim,
        Check::DiffersFromClaim { .. } => v1::Check::DiffersFromClaim,
        _ => v1::Check::Unknown,
    }
}
