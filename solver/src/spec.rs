//! A plan's description: its scheme, and all that the planner chose.

use serde::{Deserialize, Serialize};

use crate::{Problem, checkerboard::Shape};

/// All that it takes to make the same plan again, in any later version. Store or send it as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanSpec {
    pub(crate) problem: Problem,
    /// It may be a later version's, which cannot be counted, but is passed on as it came.
    pub(crate) scheme: String,
    /// The units of [`Part::Total`](crate::Part::Total).
    pub(crate) units: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) prefix_depth: Option<u32>,
    /// In the checkerboard method, a shape for each number of white queens in odd rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tiles: Vec<Shape>,
    /// The units of the half turn and of the quarter turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) turn_units: Option<[u64; 2]>,
}

impl PlanSpec {
    /// The problem that the plan counts.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The method and its version, such as `prefix/1`.
    pub fn scheme(&self) -> &str {
        &self.scheme
    }
}
