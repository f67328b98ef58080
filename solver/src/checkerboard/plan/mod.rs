//! Cutting the cells into units, and pricing those.
//!
//! Both schemes count the same cells with the same weights. They differ in the tiles that they make of them: the
//! [`first`] has few sets of rows and all their columns, the [`second`] all odd rows and some of the columns.

mod first;
mod prices;
mod second;
mod shape;
mod survey;

pub use shape::Shape;
pub use survey::Survey;

use super::{board::Selection, join::Shelf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    First,
    /// Only for empty boards.
    Second,
}

impl Scheme {
    /// Roughly how long its own engine takes over the whole board.
    pub fn seconds(self, survey: &Survey) -> f64 {
        match self {
            Self::First => survey.join_seconds(),
            Self::Second => survey.cores_seconds(),
        }
    }

    /// Shapes that make about `units` units. With `keep_efficient`, fewer if more would share too little.
    pub fn shapes(self, survey: &Survey, units: u64, keep_efficient: bool) -> Vec<Shape> {
        match self {
            Self::First => first::shapes(survey, units, keep_efficient),
            Self::Second => second::shapes(survey, units, keep_efficient),
        }
    }
}

pub struct Tiling {
    pub(super) survey: Survey,
    /// By colour, if the board has just one set of rows.
    pub(super) shelves: Option<[Shelf; 2]>,
    strips: Strips,
}

enum Strips {
    First(first::Strips),
    Second(second::Strips),
}

/// Evaluates `$body` with `$strips` bound to either scheme's.
macro_rules! either {
    ($tiling:expr, $strips:ident => $body:expr) => {
        match &$tiling.strips {
            Strips::First($strips) => $body,
            Strips::Second($strips) => $body,
        }
    };
}

impl Tiling {
    /// `None` if the shapes are not those of this board's classes.
    pub fn new(scheme: Scheme, survey: Survey, shapes: &[Shape]) -> Option<Self> {
        let classes = &survey.layout.classes;
        if !classes.iter().map(|class| class.odd_queens).eq(shapes.iter().map(|shape| shape.odd_queens))
            || shapes.iter().any(|shape| shape.strip == 0 || shape.cells == 0)
        {
            return None;
        }
        let strips = match scheme {
            Scheme::First => Strips::First(first::Strips::new(&survey, shapes)),
            Scheme::Second => Strips::Second(second::Strips::new(&survey.layout, shapes)),
        };
        let row_sets: usize = classes.iter().map(|class| class.even_rows.len() * class.odd_rows.len()).sum();
        Some(Self { shelves: (scheme == Scheme::First && row_sets == 1).then(Default::default), survey, strips })
    }

    pub fn scheme(&self) -> Scheme {
        match self.strips {
            Strips::First(_) => Scheme::First,
            Strips::Second(_) => Scheme::Second,
        }
    }

    /// A board without cells has one empty unit.
    pub fn units(&self) -> u64 {
        either!(self, strips => strips.units()).max(1)
    }

    /// In microseconds.
    pub fn cost(&self, index: u64) -> u64 {
        either!(self, strips => strips.cost(index))
    }

    pub fn total_cost(&self) -> u128 {
        either!(self, strips => strips.total_cost()).max(1)
    }

    pub(super) fn selection(&self, index: u64) -> Option<Selection<'_>> {
        either!(self, strips => strips.selection(&self.survey.layout, index))
    }
}
