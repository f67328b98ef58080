//! Cutting a problem into numbered units.

use std::{fmt, sync::Arc};

use crate::{
    Answer, AnswerError, Engine, Kernel, Method, Part, PlanError, PlanSpec, Problem, Sums,
    checkerboard::{Scheme, Shape, Survey, Tiling},
    prefix::{self, Tree},
    schemes::{CHECKERBOARD_1, CHECKERBOARD_2, PREFIX_1},
    shuffle::shuffled,
    simd::Backend,
    spec::Cut,
    symmetry::Symmetry,
};

/// Unit numbers stay exact in JSON, and their costs add up within `u128`.
const MAX_UNITS: u64 = 1 << 48;

/// A prefix search of fewer seconds than this is over before the other method is planned.
const NOT_WORTH_COMPARING: f64 = 0.01;

/// Wishes for a plan. Start from the default, which leaves everything to the planner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanOptions {
    /// `None` takes the faster method for the problem.
    pub method: Option<Method>,
    /// The queens placed in each unit of the prefix method, which this implies.
    /// Given queens and those placed for symmetry count, and a smaller depth is raised to the latter.
    pub prefix_depth: Option<u32>,
    /// The number of units wanted. The prefix method meets it exactly, the checkerboard method roughly.
    pub units: Option<u64>,
    /// One of [`SCHEMES`](crate::SCHEMES), which implies its method. `None` takes the fastest for the problem.
    pub scheme: Option<String>,
}

/// A problem cut into units whose subtotals add up to its answer. Cheap to clone.
///
/// Units are made on demand. Their numbering is shuffled, so any initial run of them is a fair sample.
#[derive(Clone)]
pub struct Plan(Arc<Inner>);

struct Inner {
    spec: PlanSpec,
    /// Each takes the next run of unit numbers.
    sections: Vec<(Part, Section)>,
}

/// The units of one part, before shuffling.
pub(crate) enum Section {
    Prefixes(Tree),
    Tiles(Tiling),
}

impl Section {
    fn units(&self) -> u64 {
        match self {
            Self::Prefixes(tree) => tree.units(),
            Self::Tiles(tiling) => tiling.units(),
        }
    }

    fn cost(&self, index: u64) -> u64 {
        match self {
            Self::Prefixes(tree) => tree.unit_cost(),
            Self::Tiles(tiling) => tiling.cost(index),
        }
    }

    fn total_cost(&self) -> u128 {
        match self {
            Self::Prefixes(tree) => u128::from(tree.unit_cost()) * u128::from(tree.units()),
            Self::Tiles(tiling) => tiling.total_cost(),
        }
    }
}

/// Enough units to keep many cores busy, each long enough to outweigh its bookkeeping.
fn automatic_units(seconds: f64) -> u64 {
    let unit_seconds = (seconds / 4000.0).max(seconds.sqrt() / 400.0).clamp(0.000_5, 15.0);
    ((seconds / unit_seconds) as u64).clamp(1, MAX_UNITS / 2)
}

/// The checkerboard scheme that the options ask for or that is the fastest, or `None` for the prefix method.
fn choose_checkerboard(
    problem: &Problem,
    options: &PlanOptions,
    prefix_seconds: f64,
) -> Result<Option<(Scheme, Survey)>, PlanError> {
    let (implied, scheme) = match options.scheme.as_deref() {
        None => (None, None),
        Some(PREFIX_1) => (Some(Method::Prefix), None),
        Some(CHECKERBOARD_1) => (Some(Method::Checkerboard), Some(Scheme::First)),
        Some(CHECKERBOARD_2) => (Some(Method::Checkerboard), Some(taking(problem, Scheme::Second)?)),
        Some(scheme) => return Err(PlanError::UnknownScheme { scheme: scheme.to_owned() }),
    };
    if let Some((scheme, method)) = options.scheme.clone().zip(options.method.filter(|&method| Some(method) != implied))
    {
        return Err(PlanError::SchemeOfOtherMethod { scheme, method });
    }
    let method = implied.or(options.method);
    match (method, options.prefix_depth) {
        (Some(Method::Checkerboard), Some(_)) => return Err(PlanError::DepthWithoutPrefixMethod),
        (Some(Method::Checkerboard), None) => {}
        (None, None) if prefix_seconds > NOT_WORTH_COMPARING => {}
        _ => return Ok(None),
    }
    let survey = Survey::new(&problem.position());
    let cores_are_faster = problem.is_empty_board() && problem.n() >= cores_from();
    let scheme = scheme.unwrap_or(if cores_are_faster { Scheme::Second } else { Scheme::First });
    Ok((method.is_some() || scheme.seconds(&survey) < prefix_seconds).then_some((scheme, survey)))
}

/// The smallest empty board that shared cores count faster than the join, on a CPU like this one.
fn cores_from() -> u32 {
    // AVX-512 speeds up only the join. Where neither was timed, the join stays until it is surely the slower.
    match Backend::detect(Kernel::best()) {
        #[cfg(target_arch = "x86_64")]
        Some(Backend::Avx2(_)) => 20,
        #[cfg(target_arch = "x86_64")]
        Some(Backend::Avx512Bw(_)) => 21,
        _ => 26,
    }
}

/// The scheme, if it takes the problem.
fn taking(problem: &Problem, scheme: Scheme) -> Result<Scheme, PlanError> {
    if scheme == Scheme::First || problem.is_empty_board() { Ok(scheme) } else { Err(PlanError::SchemeNeedsEmptyBoard) }
}

fn tiles(scheme: Scheme, survey: Survey, shapes: &[Shape]) -> Result<Section, PlanError> {
    let tiling = Tiling::new(scheme, survey, shapes);
    tiling.map(Section::Tiles).ok_or(PlanError::Inconsistent { reason: "its tiles do not fit the board" })
}

const TURNS: [(Part, Symmetry); 2] =
    [(Part::HalfTurn, Symmetry::HALF_TURN), (Part::QuarterTurn, Symmetry::QUARTER_TURN)];

impl Plan {
    /// Plans a problem. A later version may choose differently; [`Self::spec`] records the choice.
    pub fn new(problem: &Problem, options: &PlanOptions) -> Result<Self, PlanError> {
        if let Some(units) = options.units.filter(|units| !(1..=MAX_UNITS).contains(units)) {
            return Err(PlanError::UnitsOutOfRange { units });
        }
        let board = problem.position();
        let prefix_seconds = prefix::seconds(&board, None);
        let (cut, total) = if let Some((scheme, survey)) = choose_checkerboard(problem, options, prefix_seconds)? {
            let units = options.units.unwrap_or(automatic_units(scheme.seconds(&survey)));
            let shapes = scheme.shapes(&survey, units, options.units.is_none());
            let total = tiles(scheme, survey, &shapes)?;
            (Cut::Tiles { scheme, shapes }, total)
        } else {
            let mut tree = Tree::new(&board, options.prefix_depth)?;
            tree.divide(match (options.units, options.prefix_depth) {
                (Some(units), _) => units,
                (None, Some(_)) => tree.prefixes(MAX_UNITS)?,
                (None, None) => automatic_units(prefix_seconds),
            });
            (Cut::Prefixes { depth: tree.depth() }, Section::Prefixes(tree))
        };
        let turn_units =
            problem.is_distinct().then(|| TURNS.map(|(_, turn)| automatic_units(prefix::seconds(&board, Some(turn)))));
        Self::assemble(PlanSpec { problem: problem.clone(), cut, units: total.units(), turn_units }, total)
    }

    /// Makes again the plan that `spec` describes.
    pub fn from_spec(spec: &PlanSpec) -> Result<Self, PlanError> {
        let board = spec.problem.position();
        let total = match &spec.cut {
            Cut::Prefixes { depth } => {
                let mut tree = Tree::new(&board, *depth)?;
                tree.divide(spec.units);
                Section::Prefixes(tree)
            }
            Cut::Tiles { scheme, shapes } => tiles(taking(&spec.problem, *scheme)?, Survey::new(&board), shapes)?,
            Cut::Unknown { scheme, .. } => return Err(PlanError::UnknownScheme { scheme: scheme.clone() }),
        };
        if total.units() != spec.units {
            return Err(PlanError::Inconsistent { reason: "its tiles do not make its number of units" });
        }
        Self::assemble(spec.clone(), total)
    }

    fn assemble(spec: PlanSpec, total: Section) -> Result<Self, PlanError> {
        if spec.turn_units.is_some() != spec.problem.is_distinct() {
            return Err(PlanError::Inconsistent { reason: "turn units belong to plans for distinct solutions" });
        }
        let mut sections = vec![(Part::Total, total)];
        for ((part, turn), units) in TURNS.into_iter().zip(spec.turn_units.into_iter().flatten()) {
            let mut tree = Tree::of_turn(&spec.problem.position(), turn);
            tree.divide(units);
            sections.push((part, Section::Prefixes(tree)));
        }
        let mut so_far = 0u64;
        for units in sections.iter().map(|(_, section)| section.units()) {
            so_far = so_far.saturating_add(units);
            if units == 0 || so_far > MAX_UNITS {
                return Err(PlanError::UnitsOutOfRange { units });
            }
        }
        Ok(Self(Arc::new(Inner { spec, sections })))
    }

    /// The description to store or send.
    pub fn spec(&self) -> &PlanSpec {
        &self.0.spec
    }

    /// The problem that the plan counts.
    pub fn problem(&self) -> &Problem {
        &self.0.spec.problem
    }

    /// The method that counts the total.
    pub fn method(&self) -> Method {
        match self.0.sections[0].1 {
            Section::Prefixes(_) => Method::Prefix,
            Section::Tiles(_) => Method::Checkerboard,
        }
    }

    /// The prefix depth, if one was asked for. Otherwise each unit is as deep as its share of the work requires.
    pub fn prefix_depth(&self) -> Option<u32> {
        match self.0.spec.cut {
            Cut::Prefixes { depth } => depth,
            _ => None,
        }
    }

    /// The number of units: 1 to 2^48. They are numbered from 0.
    pub fn units(&self) -> u64 {
        self.0.sections.iter().map(|(_, section)| section.units()).sum()
    }

    /// An estimate of the unit's work, at least 1, to compare with the plan's other units. 0 if there is no such unit.
    ///
    /// It is roughly in microseconds of the fastest kernel.
    pub fn cost(&self, unit: u64) -> u64 {
        self.locate(unit).map_or(0, |(_, section, index)| section.cost(index))
    }

    /// The exact sum of [`Self::cost`] over all units.
    pub fn total_cost(&self) -> u128 {
        self.0.sections.iter().map(|(_, section)| section.total_cost()).sum()
    }

    /// A bound on every true subtotal: N!, the ways to give each row its own column.
    pub fn subtotal_limit(&self) -> u128 {
        (1..=u128::from(self.problem().n())).product()
    }

    /// The most memory that a [`Counter`](crate::Counter) has been measured to need for such a plan, rounded up.
    pub fn bytes_per_thread(&self) -> u64 {
        let megabytes = match (self.method(), self.problem().n()) {
            (Method::Prefix, _) => 1,
            (Method::Checkerboard, ..=20) => 16,
            (Method::Checkerboard, ..=24) => 64,
            (Method::Checkerboard, ..=30) => 512,
            (Method::Checkerboard, _) => 1024,
        };
        megabytes * 1_000_000
    }

    /// The engines that can count the unit, the fastest first and [`Engine::Plain`] last.
    pub fn engines(&self, unit: u64) -> &'static [Engine] {
        match self.locate(unit) {
            Some((_, Section::Tiles(tiling), _)) => match tiling.scheme() {
                Scheme::First => &[Engine::Join, Engine::Plain],
                Scheme::Second => &[Engine::Cores, Engine::Join, Engine::Plain],
            },
            _ => &[Engine::Prefix, Engine::Plain],
        }
    }

    /// The sum that the unit adds to.
    pub fn part(&self, unit: u64) -> Part {
        self.locate(unit).map_or(Part::Total, |(part, ..)| part)
    }

    /// The answer, once `sums` holds every unit, checked against published counts.
    pub fn answer(&self, sums: &Sums) -> Result<Answer, AnswerError> {
        Answer::new(self.problem(), *sums)
    }

    /// The unit's section, and its place there.
    pub(crate) fn locate(&self, mut unit: u64) -> Option<(Part, &Section, u64)> {
        for (part, section) in &self.0.sections {
            if unit < section.units() {
                return Some((*part, section, shuffled(unit, section.units())));
            }
            unit -= section.units();
        }
        None
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(self.spec()).finish()
    }
}
