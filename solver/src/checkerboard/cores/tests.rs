//! Tests that need the inside of the engine: its limits, and tiles that no plan makes.

use std::sync::atomic::AtomicBool;

use rand::{SeedableRng, rngs::StdRng};

use super::{
    lattice::Lattice,
    product::{Stored, Weights},
    *,
};
use crate::{
    Kernel, Problem,
    checkerboard::{
        board::{Layout, Tile},
        join, plain,
    },
    simd::{Backend, Portable, Simd, dispatch},
};

static GO_ON: AtomicBool = AtomicBool::new(false);

fn layout(n: u32) -> Layout {
    Layout::new(&Problem::new(n).unwrap().position())
}

/// Both engines must give the plain subtotal on every tuned kernel, with each of the limits. Returns it.
fn assert_all_agree(tile: Tile, limits: &[Limits], space: &mut Workspace) -> u128 {
    let (n, expected) = (tile.layout.board.n, plain::count(&tile, &GO_ON).unwrap());
    let model = join::Model::sample(&tile.layout.board, tile.class);
    for (kernel, backend) in Backend::supported(Kernel::ALL) {
        dispatch!(backend, simd => {
            assert_eq!(join::subtotal(&join::Walk::new(simd, tile, &model, &GO_ON)).unwrap(), expected, "{kernel}, N={n}");
            for (index, &limits) in limits.iter().enumerate() {
                let counted = subtotal(simd.bytewise(), tile, limits, space, &GO_ON).unwrap();
                assert_eq!(counted, expected, "{kernel} with limits {index} on N={n}");
            }
        }, continue);
    }
    expected
}

#[test]
fn agrees_with_plain_in_any_lanes_pieces_and_blocks() {
    let (mut random, mut space, mut nonempty) = (StdRng::seed_from_u64(1), Workspace::default(), 0);
    for n in 4..=20 {
        let (layout, usual) = (layout(n), Limits::usual(n));
        let mut limits = [0.0, 10.0, 30.0, 1e9].map(|list_placements| Limits { list_placements, ..usual }).to_vec();
        limits.extend([
            Limits { level_placements: 300, block_cells: 2000, ..usual },
            Limits { level_placements: 300, far_rows: 2, ..usual },
            Limits { too_large: 20, ..usual },
            Limits { far_rows: 4, ..usual },
            Limits { far_rows: 16, ..usual },
        ]);
        for class in 0..layout.classes.len() {
            let tile = Tile::random(&layout, class, [2, 40, 19, 19], &mut random);
            nonempty += usize::from(assert_all_agree(tile, &limits, &mut space) > 0);
        }
    }
    assert!(nonempty >= 30, "only {nonempty} tiles had solutions");
}

#[test]
fn agrees_with_plain_on_slivers_of_wide_boards() {
    let (mut random, mut space) = (StdRng::seed_from_u64(2), Workspace::default());
    for n in 23..=32 {
        let (layout, usual) = (layout(n), Limits::usual(n));
        let balanced = layout.classes.iter().position(|class| class.odd_queens >= n / 4).unwrap();
        let limits = [usual, Limits { list_placements: 1e9, level_placements: 1 << 24, ..usual }];
        // Most of a big board's time goes to classes in which one colour has more queens.
        for class in [balanced, balanced + 1] {
            let mut tiles = (0..8).map(|_| Tile::random(&layout, class, [1, 2, 2, 2], &mut random));
            assert!(
                tiles.any(|tile| assert_all_agree(tile, &limits, &mut space) > 0),
                "no tile of class {class} of N={n} had solutions"
            );
        }
    }
}

#[test]
fn stored_factors_carry_beyond_sixteen_bits() {
    let layout = layout(16);
    let class = &layout.classes[1];
    let slab = Tile::random(&layout, 1, [1, usize::MAX, 1, 1], &mut StdRng::seed_from_u64(3));
    let (slots, columns) = (slab.odd_rows.len(), [&class.even_columns[0], &class.odd_columns[0]]);
    let mut largest = vec![u16::MAX - 1; slots];
    largest.resize(slots.next_multiple_of(16), 0);
    for (kernel, backend) in Backend::supported(Kernel::ALL) {
        let mut stored = Stored::default();
        stored.reset(1, 1, slots);
        let mut add_once_more = || {
            stored.add(Portable, 0, 0, &largest);
            dispatch!(backend, simd => Some(Weights::new(&slab).product(simd.bytewise(), columns, stored.row(0, 0), &largest)), None)
        };
        let Some(once) = add_once_more() else { continue };
        assert!(once >= (slots as u128) << 32);
        assert_eq!([(); 3].map(|()| add_once_more().unwrap()), [2 * once, 3 * once, 4 * once], "{kernel}");
    }
}

#[test]
fn a_cover_has_each_set_once_and_the_search_shrinks_it() {
    let sets: Vec<u16> = (0..1u16 << 10).filter(|set| set.count_ones() == 5).collect();
    let families = [0, 3000].map(|steps| {
        let families = cover::cover(Lattice { n: 20, row_parity: 1, column_parity: 0 }, &sets, steps);
        let mut covered = Vec::new();
        for family in &families {
            for member in &family.members {
                let columns: u16 = family.core.iter().chain(&member.last_columns).map(|column| 1 << column).sum();
                assert_eq!(columns, sets[member.set]);
                covered.push(columns);
            }
        }
        covered.sort_unstable();
        assert_eq!(covered, sets);
        families.len()
    });
    assert!(families[1] < families[0], "{families:?}");
}
