//! The names of the schemes, and why a plan may be refused.

use crate::Method;

/// The schemes that this version can count. A scheme fixes for ever what each unit of a plan means.
pub const SCHEMES: &[&str] = &[PREFIX_1, CHECKERBOARD_1, CHECKERBOARD_2];
pub const PREFIX_1: &str = "prefix/1";
pub const CHECKERBOARD_1: &str = "checkerboard/1";
pub const CHECKERBOARD_2: &str = "checkerboard/2";

/// Why a plan cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum PlanError {
    #[error("prefix depth {depth} is too deep: N = {n} allows 0 to {n}")]
    DepthBeyondBoard { depth: u32, n: u32 },
    #[error("prefix depth {depth} is too deep: it makes more than 2^48 units; the deepest for this board is {deepest}")]
    TooManyPrefixes { depth: u32, deepest: u32 },
    #[error("a prefix depth belongs to the prefix method, not to the checkerboard method")]
    DepthWithoutPrefixMethod,
    #[error("a plan cannot have {units} units: it must have 1 to 2^48")]
    UnitsOutOfRange { units: u64 },
    #[error("scheme {scheme:?} is unknown to this version, which has {}", SCHEMES.join(", "))]
    UnknownScheme { scheme: String },
    #[error("the plan's description is inconsistent: {reason}")]
    Inconsistent { reason: &'static str },
    #[error("scheme {scheme} does not belong to the {method} method; give only one of the two")]
    SchemeOfOtherMethod { scheme: String, method: Method },
    #[error(
        "scheme {CHECKERBOARD_2} and its cores engine are for whole empty boards; given queens, blocked squares and white rows need {CHECKERBOARD_1} or {PREFIX_1}"
    )]
    SchemeNeedsEmptyBoard,
}
