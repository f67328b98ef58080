//! The pieces of code that can count a unit.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::kernel::{UnknownName, by_name};

/// The code that counts a unit. Engines share no counting code, so one checks another.
///
/// [`Plan::engines`](crate::Plan::engines) lists those that can count a given unit. All give it the same subtotal.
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
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        by_name(name, Self::ALL)
    }
}
