//! How finely a class is cut. A plan stores its shapes, so that retuning cannot change what its units mean.

use serde::{Deserialize, Serialize};

/// The granularity of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    pub odd_queens: u32,
    /// The sets of even rows in a strip.
    pub strip: u32,
    /// About the most cells that a unit should have.
    pub cells: u64,
}
