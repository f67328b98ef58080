//! Cutting the cells into units, and pricing those.
//!
//! The [`first`] scheme's units have few sets of rows and all their columns, and the [`second`]'s all odd rows and some
//! of the columns. Both count the same cells with the same weights. The [`third`] is the second on the folded board.

mod first;
mod prices;
mod runs;
mod second;
mod shape;
mod survey;
mod third;

pub(crate) use shape::Shape;
pub(crate) use survey::Survey;

use super::{
    board::{Layout, Selection},
    join::Shelf,
};
use crate::position::Position;

/// How one of the checkerboard schemes cuts the cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiles {
    First,
    Second,
    Third,
}

impl Tiles {
    /// The scheme must take the board.
    pub fn layout(self, board: &Position) -> Layout {
        if self == Self::Third { Layout::folded(board) } else { Layout::new(board) }
    }

    pub fn survey(self, board: &Position) -> Survey {
        Survey::new(self.layout(board))
    }

    /// Roughly how long its own engine takes over the whole board.
    pub fn seconds(self, survey: &Survey) -> f64 {
        match self {
            Self::First => survey.join_seconds(),
            Self::Second => survey.cores_seconds(),
            Self::Third => survey.cores_seconds() * third::FOLDED_SHARE,
        }
    }

    /// Shapes that make about `units` units. With `keep_efficient`, fewer if more would share too little.
    pub fn shapes(self, survey: &Survey, units: u64, keep_efficient: bool) -> Vec<Shape> {
        match self {
            Self::First => first::shapes(survey, units, keep_efficient),
            Self::Second => second::shapes(survey, units, keep_efficient),
            Self::Third => third::shapes(survey, units, keep_efficient),
        }
    }
}

pub(crate) struct Tiling {
    pub(super) survey: Survey,
    /// By colour, if the board has just one set of rows.
    pub(super) shelves: Option<[Shelf; 2]>,
    strips: Strips,
}

enum Strips {
    First(first::Strips),
    Second(second::Strips),
    Third(third::Strips),
}

/// Evaluates `$body` with `$strips` bound to any scheme's.
macro_rules! any {
    ($tiling:expr, $strips:ident => $body:expr) => {
        match &$tiling.strips {
            Strips::First($strips) => $body,
            Strips::Second($strips) => $body,
            Strips::Third($strips) => $body,
        }
    };
}

impl Tiling {
    /// `None` if the shapes are not those of this board's classes.
    pub(crate) fn new(tiles: Tiles, survey: Survey, shapes: &[Shape]) -> Option<Self> {
        let classes = &survey.layout.classes;
        if !classes.iter().map(|class| class.odd_queens).eq(shapes.iter().map(|shape| shape.odd_queens))
            || shapes.iter().any(|shape| shape.strip == 0 || shape.cells == 0)
        {
            return None;
        }
        let strips = match tiles {
            Tiles::First => Strips::First(first::Strips::new(&survey, shapes)),
            Tiles::Second => Strips::Second(second::Strips::new(&survey.layout, shapes)),
            Tiles::Third => Strips::Third(third::Strips::new(&survey.layout, shapes)),
        };
        let row_sets: usize = classes.iter().map(|class| class.even_rows.len() * class.odd_rows.len()).sum();
        Some(Self { shelves: (tiles == Tiles::First && row_sets == 1).then(Default::default), survey, strips })
    }

    /// Whether each unit has all the odd rows that count with its even ones.
    pub(crate) fn has_all_odd_rows(&self) -> bool {
        !matches!(self.strips, Strips::First(_))
    }

    /// A board without cells has one empty unit.
    pub(crate) fn units(&self) -> u64 {
        any!(self, strips => strips.units()).max(1)
    }

    /// In microseconds.
    pub(crate) fn cost(&self, index: u64) -> u64 {
        any!(self, strips => strips.cost(index))
    }

    pub(crate) fn total_cost(&self) -> u128 {
        any!(self, strips => strips.total_cost()).max(1)
    }

    pub(super) fn selection(&self, index: u64) -> Option<Selection<'_>> {
        any!(self, strips => strips.selection(&self.survey.layout, index))
    }
}
