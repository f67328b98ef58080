//! What a unit counts, for a reader who wants to count it without this crate.

use serde::Serialize;

use crate::{
    Part, Plan, Problem,
    checkerboard::{self, TileDescription},
    plan::Section,
    prefix::{self, Prefix},
};

#[derive(Serialize)]
struct Description<'a> {
    problem: &'a Problem,
    scheme: &'a str,
    unit: u64,
    part: Part,
    #[serde(flatten)]
    contents: Contents,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Contents {
    Prefixes(Vec<Prefix>),
    Tiles(Vec<TileDescription>),
}

impl Plan {
    /// What `nqueens plan --describe` prints. `None` if there is no such unit.
    #[doc(hidden)]
    pub fn describe(&self, unit: u64) -> Option<impl Serialize> {
        let (part, section, index) = self.locate(unit)?;
        let contents = match section {
            Section::Prefixes(tree) => Contents::Prefixes(prefix::describe(tree, index)),
            Section::Tiles(tiling) => Contents::Tiles(checkerboard::describe(tiling, index)),
        };
        Some(Description { problem: self.problem(), scheme: self.spec().scheme(), unit, part, contents })
    }
}
