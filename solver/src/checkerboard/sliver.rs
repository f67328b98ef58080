//! A few hundred cells of the biggest boards, for the self-test. They take the paths of a record count: full words, long
//! lists, zones, pieces and blocks, and the join's transposed board.

use std::{fmt, sync::atomic::AtomicBool};

use super::{
    Tiles,
    board::{Tile, Unit},
    cores::{self, Limits, Workspace},
    join::{Model, Walk, across},
    plain,
};
use crate::{
    Engine, Problem,
    simd::{Backend, dispatch, dispatch_words},
};

pub(crate) struct Sliver {
    tiles: Tiles,
    n: u32,
    odd_queens: u32,
    /// What the plain engine counts, which takes too long to ask each time.
    pub subtotal: u128,
}

pub(crate) const SLIVERS: [Sliver; 2] = [
    Sliver { tiles: Tiles::Second, n: 29, odd_queens: 7, subtotal: 2_133_544 },
    Sliver { tiles: Tiles::Third, n: 30, odd_queens: 8, subtotal: 38_458_072 },
];

/// Of the odd rows, and of each half of the columns.
const SETS: usize = 4;

impl Sliver {
    /// Its subtotal by each engine. The `plain` backend goes with the plain engine.
    pub(crate) fn count(&self, backend: Backend, engines: &[Engine]) -> Vec<(Engine, u128)> {
        let layout = self.tiles.layout(&Problem::new(self.n).expect("the board is valid").position());
        let class =
            layout.classes.iter().find(|class| class.odd_queens == self.odd_queens).expect("there is such a class");
        let is_whole = |twins: &&[_]| twins.len() == 1 + usize::from(layout.ranking.fold.is_some());
        let lower_third = &class.even_rows[..class.even_rows.len() / 3];
        let even_rows =
            lower_third.chunk_by(|a, b| a.prospect.top == b.prospect.top).rfind(is_whole).expect("there are twins");
        let [odd_rows, even_columns, odd_columns] =
            class.partners(&even_rows[0]).map(|sets| &sets[sets.len() / 2..][..SETS]);
        let tile = Tile { layout: &layout, class, even_rows, odd_rows, even_columns, odd_columns };
        let twins = [(0, tile.even_columns, &class.even_columns), (1, tile.odd_columns, &class.odd_columns)]
            .map(|(parity, sets, all)| layout.twins(parity, sets, all));
        let unit = Unit { tile, twin_columns: twins.each_ref().map(Vec::as_slice) };

        let (stop, model) = (&AtomicBool::new(false), Model::sample(&layout.board, class));
        let of_tile = |tile| dispatch!(backend, simd => across::subtotal(&Walk::new(simd, tile, &model, stop)), plain::count(&tile, stop));
        let count = |engine| match engine {
            Engine::Cores => dispatch_words!(backend.wordwise(), simd => {
                let limits = Limits { level_placements: 100_000, block_counters: 40, ..Limits::usual(simd, self.n) };
                cores::subtotal(simd, unit, limits, &mut Workspace::default(), stop)
            }),
            _ => unit.tiles().map(of_tile).sum(),
        };
        engines.iter().map(|&engine| (engine, count(engine).expect("nothing stops the count"))).collect()
    }
}

impl fmt::Display for Sliver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "some cells of N={}", self.n)
    }
}

#[test]
fn the_subtotals_are_the_plain_ones() {
    for sliver in SLIVERS {
        assert_eq!(sliver.count(Backend::Plain, &[Engine::Plain]), [(Engine::Plain, sliver.subtotal)], "{sliver}");
    }
}
