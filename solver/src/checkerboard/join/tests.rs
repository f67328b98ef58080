//! Tests that need the inside of the join: its strategies, and tiles that no plan makes.

use std::sync::atomic::AtomicBool;

use rand::{SeedableRng, rngs::StdRng};

use super::{limits::Limits, model::Strategy, scalar_side::MAX_TAIL, *};
use crate::{
    Kernel, Problem,
    checkerboard::{board::Layout, plain},
    simd::{Backend, dispatch},
};

static GO_ON: AtomicBool = AtomicBool::new(false);

const TINY: Limits =
    Limits { chunk_cells: 900, chunk_placements: 2000, run_bytes: 4000, batch_placements: 300, spill_at: 4 };

/// Every strategy must give the plain kernel's subtotal, on every tuned kernel. Returns it.
fn assert_all_agree(tile: Tile, limits: Limits, most_fixed: usize) -> u128 {
    let expected = plain::count(&tile, &GO_ON).unwrap();
    let (n, white) = (tile.layout.board.n, tile.class.odd_queens);
    let model = Model::sample(&tile.layout.board, tile.class);
    let choices = |queens: u32| {
        let queens = queens as usize;
        let joins = queens.saturating_sub(MAX_TAIL)
            ..=queens.saturating_sub(1).min(most_fixed.max(queens.saturating_sub(MAX_TAIL)));
        joins.map(|fixed| Strategy::Join { fixed }).chain((queens > 0).then_some(Strategy::Search)).collect::<Vec<_>>()
    };
    let (white, black) = (choices(white), choices(n / 2 - white));
    for turn in 0..white.len().max(black.len()) {
        let strategies = [white[turn % white.len()], black[turn % black.len()]];
        for (kernel, backend) in Backend::supported(Kernel::ALL) {
            let counted = dispatch!(backend, simd => subtotal(&Walk { strategies, limits, ..Walk::new(simd, tile, &model, &GO_ON) }), continue);
            assert_eq!(counted.unwrap(), expected, "{kernel} with {strategies:?} on N={n}");
        }
    }
    expected
}

#[test]
fn every_strategy_agrees_with_plain_while_spilling_and_streaming() {
    let mut random = StdRng::seed_from_u64(1);
    let mut nonempty = 0;
    for n in 6..=19 {
        let layout = Layout::new(&Problem::new(n).unwrap().position());
        for class in 0..layout.classes.len() {
            nonempty +=
                usize::from(assert_all_agree(Tile::random(&layout, class, [2, 3, 70, 70], &mut random), TINY, 3) > 0);
        }
    }
    assert!(nonempty >= 25, "only {nonempty} tiles had solutions");
}

#[test]
fn every_strategy_agrees_with_plain_on_slivers_of_wide_empty_boards() {
    let mut random = StdRng::seed_from_u64(2);
    for n in 23..=32 {
        let layout = Layout::new(&Problem::new(n).unwrap().position());
        let balanced = layout.classes.iter().position(|class| class.odd_queens >= n / 4).unwrap();
        let mut subtotals = (0..5)
            .map(|_| assert_all_agree(Tile::random(&layout, balanced, [1, 1, 2, 2], &mut random), Limits::USUAL, 4));
        assert!(subtotals.any(|subtotal| subtotal > 0), "no tile of N={n} had solutions");
    }
}

#[test]
fn the_moments_leave_no_lattice_too_crowded_to_search() {
    for n in 20..=32 {
        for class in Layout::new(&Problem::new(n).unwrap().position()).classes {
            assert!(class.odd_queens.max(n / 2 - class.odd_queens) as usize <= search::MAX_ROWS);
        }
    }
}

#[test]
fn counting_across_agrees_with_plain() {
    let (mut random, mut nonempty) = (StdRng::seed_from_u64(3), 0);
    let board = |n| Problem::new(n).unwrap().position();
    // On a folded board, two sets of even rows can have one rank.
    for layout in (6..=19).map(|n| Layout::new(&board(n))).chain([12, 14, 16].map(|n| Layout::folded(&board(n)))) {
        let n = layout.board.n;
        for class in 0..layout.classes.len() {
            let tile = Tile::random(&layout, class, [3, usize::MAX, 20, 20], &mut random);
            let (model, expected) = (Model::sample(&layout.board, tile.class), plain::count(&tile, &GO_ON).unwrap());
            nonempty += usize::from(expected > 0);
            for (kernel, backend) in Backend::supported(Kernel::ALL) {
                for limits in [TINY, Limits::USUAL] {
                    let counted = dispatch!(backend, simd => across::subtotal(&Walk { limits, ..Walk::new(simd, tile, &model, &GO_ON) }), continue);
                    assert_eq!(counted.unwrap(), expected, "{kernel} on N={n}");
                }
            }
        }
    }
    assert!(nonempty >= 25, "only {nonempty} tiles had solutions");
}
