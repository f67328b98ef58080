//! A board's cells, with what they cost each engine.

use super::prices::Prices;
use crate::checkerboard::{
    board::{Class, Layout},
    join::Model,
};

pub struct Survey {
    pub layout: Layout,
    /// By class.
    pub models: Vec<Model>,
}

impl Survey {
    pub fn new(layout: Layout) -> Self {
        Self { models: layout.classes.iter().map(|class| Model::sample(&layout.board, class)).collect(), layout }
    }

    pub fn classes(&self) -> impl Iterator<Item = (&Class, &Model)> {
        self.layout.classes.iter().zip(&self.models)
    }

    /// Roughly how long the join takes over the whole board, on one core with the fastest kernel.
    pub fn join_seconds(&self) -> f64 {
        self.classes().flat_map(|(class, model)| class.even_rows.iter().map(|set| model.seconds_with(class, set))).sum()
    }

    /// The same for shared cores. It takes no account of blocked squares.
    pub fn cores_seconds(&self) -> f64 {
        self.layout.classes.iter().map(|class| Prices::new(self.layout.board.n, class).seconds(class)).sum()
    }
}
