//! The pieces of code that can count a unit.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The code that counts a unit. Engines share no counting code, so one checks another.
///
/// Each scheme has some of them, and all of those give a unit the same subtotal.
// Stores keep these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// The vectorised search of the prefix method.
    Prefix = 1,
    /// The checkerboard method, by joining two lattices' placements.
    Join = 2,
    /// The checkerboard method, by growing cores that many sets of rows share.
    Cores = 3,
    /// The textbook version of either method.
    Plain = 4,
}

/// A name that is no engine's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not one of {names}", names = names())]
pub struct UnknownEngine(String);

fn names() -> String {
    Engine::ALL.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(", ")
}

/// For the other crates of the workspace.
#[doc(hidden)]
impl Engine {
    /// Every engine of this version.
    pub const ALL: &[Self] = &[Self::Prefix, Self::Join, Self::Cores, Self::Plain];

    /// Its name in flags, files and messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prefix => "prefix",
            Self::Join => "join",
            Self::Cores => "cores",
            Self::Plain => "plain",
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Engine {
    type Err = UnknownEngine;

    fn from_str(name: &str) -> Result<Self, UnknownEngine> {
        Self::ALL.iter().copied().find(|engine| engine.name() == name).ok_or_else(|| UnknownEngine(name.to_owned()))
    }
}
