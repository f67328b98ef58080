//! The table of schemes: the boards that each takes, the engines that count it, and how fast.

use crate::{Engine, Kernel, Method, Problem, checkerboard::Tiles, simd::Backend};

/// A way to cut a problem into units. It fixes for ever what each of them means.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    /// As plans and messages spell it.
    pub name: &'static str,
    /// `None` for the prefix method.
    pub tiles: Option<Tiles>,
    boards: Boards,
    /// From this N up, it is faster than its method's earlier schemes, on the boards that it takes.
    fastest_from: u32,
    /// The fastest first, and [`Engine::Plain`] last.
    pub engines: &'static [Engine],
    /// By engine: the microseconds for each one of a unit's cost, with the fastest kernel.
    rates: &'static [u32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Boards {
    Any,
    /// Empty, or with blocked squares that keep all eight symmetries.
    Symmetric,
    /// Beyond N = 30, a folded placement would have no bits left for its lane, nor a set for the extra line.
    Foldable,
}

pub(crate) const PREFIX_1: &Scheme = &Scheme {
    name: "prefix/1",
    tiles: None,
    boards: Boards::Any,
    fastest_from: 0,
    engines: &[Engine::Prefix, Engine::Plain],
    rates: &[1, 120],
};

pub(crate) const CHECKERBOARD_1: &Scheme = &Scheme {
    name: "checkerboard/1",
    tiles: Some(Tiles::First),
    boards: Boards::Any,
    fastest_from: 0,
    engines: &[Engine::Join, Engine::Plain],
    rates: &[1, 120],
};

const TABLE: [&Scheme; 4] = [
    PREFIX_1,
    CHECKERBOARD_1,
    &Scheme {
        name: "checkerboard/2",
        tiles: Some(Tiles::Second),
        boards: Boards::Symmetric,
        fastest_from: 20,
        engines: &[Engine::Cores, Engine::Join, Engine::Plain],
        rates: &[1, 2, 300],
    },
    &Scheme {
        name: "checkerboard/3",
        tiles: Some(Tiles::Third),
        boards: Boards::Foldable,
        fastest_from: 20,
        engines: &[Engine::Cores, Engine::Join, Engine::Plain],
        rates: &[1, 4, 500],
    },
];

/// The schemes that this version can count. A scheme fixes for ever what each unit of a plan means.
pub const SCHEMES: &[&str] = &{
    let (mut names, mut row) = ([""; TABLE.len()], 0);
    while row < TABLE.len() {
        assert!(TABLE[row].engines.len() == TABLE[row].rates.len(), "each engine has a rate");
        names[row] = TABLE[row].name;
        row += 1;
    }
    names
};

impl Scheme {
    /// The scheme of that name, if this version has it.
    pub fn named(name: &str) -> Result<&'static Self, PlanError> {
        let known = TABLE.into_iter().find(|scheme| scheme.name == name);
        known.ok_or_else(|| PlanError::UnknownScheme { scheme: name.to_owned() })
    }

    /// The checkerboard scheme in which the problem is counted the fastest, by `engine` if one is wished for.
    pub fn fastest_checkerboard(problem: &Problem, engine: Option<Engine>) -> Result<&'static Self, PlanError> {
        let suits = |scheme: &Self| match engine.filter(|&engine| Self::method_of(engine) == Some(Method::Checkerboard))
        {
            Some(engine) => scheme.engines[0] == engine,
            None => scheme.fastest_from <= problem.n(),
        };
        let suited = TABLE.into_iter().filter(|scheme| scheme.tiles.is_some() && suits(scheme));
        // The latest that takes the board, or else the refusal of the least demanding.
        suited.map(|scheme| scheme.taking(problem)).reduce(|earlier, later| later.or(earlier)).expect("one suits")
    }

    /// The method whose schemes the engine leads. `None` for one that only checks others.
    pub fn method_of(engine: Engine) -> Option<Method> {
        TABLE.into_iter().find(|scheme| scheme.engines[0] == engine).map(Self::method)
    }

    /// The method that its units belong to.
    pub fn method(&self) -> Method {
        if self.tiles.is_some() { Method::Checkerboard } else { Method::Prefix }
    }

    /// The scheme, if it takes the problem.
    pub fn taking(&'static self, problem: &Problem) -> Result<&'static Self, PlanError> {
        let (scheme, n) = (self.name, problem.n());
        match self.boards {
            Boards::Symmetric if problem.asymmetry().is_some() => Err(PlanError::SchemeNeedsSymmetry { scheme }),
            Boards::Foldable if !problem.is_empty_board() => Err(PlanError::SchemeNeedsEmptyBoard { scheme }),
            Boards::Foldable if n % 2 == 1 || n > 30 => Err(PlanError::SchemeNeedsEvenBoard { scheme, n }),
            Boards::Any | Boards::Symmetric | Boards::Foldable => Ok(self),
        }
    }

    /// The microseconds for each one of a unit's cost, on an ordinary server. `None` unless it is one of the engines.
    pub fn rate(&self, engine: Engine, kernel: Kernel) -> Option<u32> {
        let has_wide_words = || Backend::detect(kernel).is_some_and(|backend| backend.wordwise().is_wide());
        let slowdown = match kernel {
            _ if engine == Engine::Plain => 1,
            Kernel::Avx512 if engine != Engine::Cores || has_wide_words() => 1,
            Kernel::Avx512 | Kernel::Avx2 => 2,
            Kernel::Portable | Kernel::Plain => 6,
        };
        Some(slowdown * self.rates[self.engines.iter().position(|&able| able == engine)?])
    }
}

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
        "scheme {scheme} and its cores engine are for empty boards, or blocked squares that keep all eight symmetries; \
         given queens, other blocked squares and white rows need {} or {}",
        CHECKERBOARD_1.name,
        PREFIX_1.name
    )]
    SchemeNeedsSymmetry { scheme: &'static str },
    #[error("scheme {scheme} folds the board, which is for whole empty boards; leave the scheme to auto")]
    SchemeNeedsEmptyBoard { scheme: &'static str },
    #[error("scheme {scheme} folds the board, which needs an even N up to 30, not N = {n}; leave the scheme to auto")]
    SchemeNeedsEvenBoard { scheme: &'static str, n: u32 },
}
