//! Cutting a problem into numbered units.

use std::{fmt, sync::Arc};

use crate::{
    Answer, AnswerError, Engine, Kernel, Method, Part, PlanError, PlanSpec, Problem, Sums,
    checkerboard::{Shape, Survey, Tiles, Tiling},
    prefix::{self, Tree},
    schemes::{CHECKERBOARD_1, PREFIX_1, Scheme},
    shuffle::shuffled,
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
    /// The engine that will count. What the other options leave open is chosen to suit it.
    pub engine: Option<Engine>,
}

/// A problem cut into units whose subtotals add up to its answer. Cheap to clone.
///
/// Units are made on demand. Their numbering is shuffled, so any initial run of them is a fair sample.
#[derive(Clone)]
pub struct Plan(Arc<Inner>);

struct Inner {
    spec: PlanSpec,
    scheme: &'static Scheme,
    /// Each takes the next run of unit numbers.
    sections: Vec<(Part, Section)>,
}

/// The units of one part, before shuffling.
pub(crate) enum Section {
    Prefixes(Tree),
    Tiles(Box<Tiling>),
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
) -> Result<Option<(&'static Scheme, Tiles, Survey)>, PlanError> {
    let asked = options.scheme.as_deref().map(|name| Scheme::named(name)?.taking(problem)).transpose()?;
    if let Some((scheme, method)) = asked.zip(options.method).filter(|(scheme, method)| scheme.method() != *method) {
        return Err(PlanError::SchemeOfOtherMethod { scheme: scheme.name.to_owned(), method });
    }
    let method = match (asked.map(Scheme::method).or(options.method), options.prefix_depth) {
        (Some(Method::Checkerboard), Some(_)) => return Err(PlanError::DepthWithoutPrefixMethod),
        (_, Some(_)) => Some(Method::Prefix),
        (method, None) => method.or(options.engine.and_then(Scheme::method_of)),
    };
    if method.map_or(prefix_seconds <= NOT_WORTH_COMPARING, |method| method == Method::Prefix) {
        return Ok(None);
    }
    let scheme = asked.map_or_else(|| Scheme::fastest_checkerboard(problem, options.engine), Ok)?;
    let (position, tiles) = (problem.position(), scheme.tiles.expect("it is a checkerboard scheme"));
    let survey = tiles.survey(&position);
    let mut fastest = (tiles.seconds(&survey), (scheme, tiles, survey));
    if asked.is_none() && options.engine.is_none() && scheme != CHECKERBOARD_1 && !problem.is_empty_board() {
        // Only the join's model sees blocked squares. Timings show that shared cores gain about the 3/4 power as much.
        let empty = Problem::new(problem.n()).expect("a problem has that size").position();
        let survey = Tiles::First.survey(&position);
        let (join, join_if_empty) = (survey.join_seconds(), Tiles::First.survey(&empty).join_seconds());
        fastest.0 *= (join / join_if_empty).sqrt().sqrt().powi(3);
        if join <= fastest.0 {
            fastest = (join, (CHECKERBOARD_1, Tiles::First, survey));
        }
    }
    Ok((method.is_some() || fastest.0 < prefix_seconds).then_some(fastest.1))
}

fn tiling(tiles: Tiles, survey: Survey, shapes: &[Shape]) -> Result<Section, PlanError> {
    let tiling = Tiling::new(tiles, survey, shapes);
    tiling.map(Box::new).map(Section::Tiles).ok_or(PlanError::Inconsistent { reason: "its tiles do not fit the board" })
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
        let chosen = choose_checkerboard(problem, options, prefix_seconds)?;
        let (scheme, prefix_depth, tiles, total) = if let Some((scheme, tiles, survey)) = chosen {
            let units = options.units.unwrap_or(automatic_units(tiles.seconds(&survey)));
            let shapes = tiles.shapes(&survey, units, options.units.is_none());
            let total = tiling(tiles, survey, &shapes)?;
            (scheme, None, shapes, total)
        } else {
            let mut tree = Tree::new(&board, options.prefix_depth)?;
            tree.divide(match (options.units, options.prefix_depth) {
                (Some(units), _) => units,
                (None, Some(_)) => tree.prefixes(MAX_UNITS)?,
                (None, None) => automatic_units(prefix_seconds),
            });
            (PREFIX_1, tree.depth(), Vec::new(), Section::Prefixes(tree))
        };
        let turn_units =
            problem.is_distinct().then(|| TURNS.map(|(_, turn)| automatic_units(prefix::seconds(&board, Some(turn)))));
        let (problem, units) = (problem.clone(), total.units());
        let spec = PlanSpec { problem, scheme: scheme.name.to_owned(), units, prefix_depth, tiles, turn_units };
        Self::assemble(spec, scheme, total)
    }

    /// Makes again the plan that `spec` describes.
    pub fn from_spec(spec: &PlanSpec) -> Result<Self, PlanError> {
        let (scheme, board) = (Scheme::named(&spec.scheme)?.taking(&spec.problem)?, spec.problem.position());
        let total = match scheme.tiles {
            None => {
                let mut tree = Tree::new(&board, spec.prefix_depth)?;
                tree.divide(spec.units);
                Section::Prefixes(tree)
            }
            Some(tiles) => tiling(tiles, tiles.survey(&board), &spec.tiles)?,
        };
        if total.units() != spec.units {
            return Err(PlanError::Inconsistent { reason: "its tiles do not make its number of units" });
        }
        Self::assemble(spec.clone(), scheme, total)
    }

    fn assemble(spec: PlanSpec, scheme: &'static Scheme, total: Section) -> Result<Self, PlanError> {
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
        Ok(Self(Arc::new(Inner { spec, scheme, sections })))
    }

    /// The description to store or send.
    pub fn spec(&self) -> &PlanSpec {
        &self.0.spec
    }

    /// The problem that the plan counts.
    pub fn problem(&self) -> &Problem {
        &self.0.spec.problem
    }

    /// The number of units: 1 to 2^48. They are numbered from 0.
    pub fn units(&self) -> u64 {
        self.0.sections.iter().map(|(_, section)| section.units()).sum()
    }

    /// The symmetric solutions of a distinct count are always found by prefixes.
    fn scheme_of(&self, unit: u64) -> &'static Scheme {
        if unit < self.0.spec.units { self.0.scheme } else { PREFIX_1 }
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

/// For the other crates of the workspace.
#[doc(hidden)]
impl Plan {
    /// The method that counts the total.
    pub fn method(&self) -> Method {
        self.0.scheme.method()
    }

    /// The prefix depth, if one was asked for. Otherwise each unit is as deep as its share of the work requires.
    pub fn prefix_depth(&self) -> Option<u32> {
        self.0.spec.prefix_depth.filter(|_| self.method() == Method::Prefix)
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
        self.scheme_of(unit).engines
    }

    /// The engine that is `wanted`, if it can count the unit, and otherwise the kernel's fastest.
    pub fn engine_for(&self, unit: u64, kernel: Kernel, wanted: Option<Engine>) -> Engine {
        let able = self.engines(unit);
        let fastest = if kernel == Kernel::Plain { Engine::Plain } else { able[0] };
        wanted.filter(|engine| able.contains(engine)).unwrap_or(fastest)
    }

    /// About how many microseconds the engine takes for each one of the unit's [`Self::cost`], on an ordinary server.
    /// `None` if it cannot count the unit.
    pub fn rate(&self, unit: u64, engine: Engine, kernel: Kernel) -> Option<u32> {
        self.scheme_of(unit).rate(engine, kernel)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(self.spec()).finish()
    }
}
