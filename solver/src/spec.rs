//! A plan's description: its scheme, and all that the planner chose.

use serde::{Deserialize, Serialize};

use crate::{
    Problem,
    checkerboard::{Scheme, Shape},
    schemes::{CHECKERBOARD_1, CHECKERBOARD_2, PREFIX_1},
};

/// All that it takes to make the same plan again, in any later version. Store or send it as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Fields", into = "Fields")]
pub struct PlanSpec {
    pub(crate) problem: Problem,
    pub(crate) cut: Cut,
    /// The units of [`Part::Total`](crate::Part::Total).
    pub(crate) units: u64,
    /// The units of the half turn and of the quarter turn.
    pub(crate) turn_units: Option<[u64; 2]>,
}

/// A scheme, with its own parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    Prefixes {
        depth: Option<u32>,
    },
    /// There is a shape for each number of white queens in odd rows.
    Tiles {
        scheme: Scheme,
        shapes: Vec<Shape>,
    },
    /// A later version's. It cannot be counted, but it is passed on as it came.
    Unknown {
        scheme: String,
        depth: Option<u32>,
        shapes: Vec<Shape>,
    },
}

/// The JSON. Older clients copy only these fields when they export a job, so every scheme must make do with them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "struct PlanSpec")]
struct Fields {
    problem: Problem,
    scheme: String,
    units: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prefix_depth: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tiles: Vec<Shape>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    turn_units: Option<[u64; 2]>,
}

impl From<Fields> for PlanSpec {
    fn from(Fields { problem, scheme, units, prefix_depth: depth, tiles: shapes, turn_units }: Fields) -> Self {
        let cut = match scheme.as_str() {
            PREFIX_1 => Cut::Prefixes { depth },
            CHECKERBOARD_1 => Cut::Tiles { scheme: Scheme::First, shapes },
            CHECKERBOARD_2 => Cut::Tiles { scheme: Scheme::Second, shapes },
            _ => Cut::Unknown { scheme, depth, shapes },
        };
        Self { problem, cut, units, turn_units }
    }
}

impl From<PlanSpec> for Fields {
    fn from(spec: PlanSpec) -> Self {
        let scheme = spec.scheme().to_owned();
        let (prefix_depth, tiles) = match spec.cut {
            Cut::Prefixes { depth } => (depth, Vec::new()),
            Cut::Tiles { shapes, .. } => (None, shapes),
            Cut::Unknown { depth, shapes, .. } => (depth, shapes),
        };
        Self { problem: spec.problem, scheme, units: spec.units, prefix_depth, tiles, turn_units: spec.turn_units }
    }
}

impl PlanSpec {
    /// The problem that the plan counts.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The method and its version, such as `prefix/1`.
    pub fn scheme(&self) -> &str {
        match &self.cut {
            Cut::Prefixes { .. } => PREFIX_1,
            Cut::Tiles { scheme: Scheme::First, .. } => CHECKERBOARD_1,
            Cut::Tiles { scheme: Scheme::Second, .. } => CHECKERBOARD_2,
            Cut::Unknown { scheme, .. } => scheme,
        }
    }
}
