//! Tests that need the inside of the engine: its limits, and tiles that no plan makes.

use std::{
    collections::HashMap,
    mem::{Discriminant, discriminant},
    sync::atomic::AtomicBool,
};

use rand::{SeedableRng, rngs::StdRng};

use super::{
    blocks::Block,
    lattice::Lattice,
    product::{Stored, Weights},
    slab::Slab,
    *,
};
use crate::{
    Kernel, Problem,
    bits::reversed,
    checkerboard::{
        Tiles,
        board::{Half, Layout, Tile, Unit},
        join, plain,
    },
    simd::{Backend, ByBytes, Portable, dispatch, dispatch_words},
};

static GO_ON: AtomicBool = AtomicBool::new(false);

fn layout(tiles: Tiles, n: u32) -> Layout {
    tiles.layout(&Problem::new(n).unwrap().position())
}

/// The board unfolded, and folded if it can be.
fn layouts(n: u32) -> impl Iterator<Item = Layout> {
    let folded = (n.is_multiple_of(2) && n <= 30).then_some(Tiles::Third);
    [Tiles::Second].into_iter().chain(folded).map(move |tiles| layout(tiles, n))
}

type Workspaces = HashMap<Discriminant<Backend>, Workspace>;

/// Both engines must give the plain subtotal of the tile and its twin, on every tuned kernel, with each of the limits.
/// Returns it.
fn assert_all_agree(tile: Tile, limits: &[Limits], spaces: &mut Workspaces) -> u128 {
    let Tile { layout, class, .. } = tile;
    let twins = [
        layout.twins(0, tile.even_columns, &class.even_columns),
        layout.twins(1, tile.odd_columns, &class.odd_columns),
    ];
    let unit = Unit { tile, twin_columns: twins.each_ref().map(Vec::as_slice) };
    let expected = unit.tiles().map(|tile| plain::count(&tile, &GO_ON).unwrap()).sum();
    let model = join::Model::sample(&layout.board, class);
    let subject = format!("N={}, folded: {}", layout.board.n, layout.ranking.fold.is_some());
    for (kernel, backend) in Backend::supported(Kernel::ALL) {
        let joined: Result<u128, _> = dispatch!(backend, simd => {
            unit.tiles().map(|tile| join::subtotal(&join::Walk::new(simd, tile, &model, &GO_ON))).sum()
        }, continue);
        assert_eq!(joined.unwrap(), expected, "{kernel}, {subject}");
        let space = spaces.entry(discriminant(&backend)).or_default();
        for (index, &limits) in limits.iter().enumerate() {
            let counted = dispatch_words!(backend.wordwise(), simd => subtotal(simd, unit, limits, space, &GO_ON));
            assert_eq!(counted.unwrap(), expected, "{kernel} with limits {index}, {subject}");
        }
    }
    expected
}

#[test]
fn agrees_with_plain_in_any_lanes_pieces_and_blocks() {
    let (mut random, mut spaces, mut nonempty) = (StdRng::seed_from_u64(1), Workspaces::new(), 0);
    for layout in (4..=20).flat_map(layouts) {
        let usual = Limits::usual(ByBytes(Portable), layout.board.n);
        let mut limits = [0.0, 10.0, 30.0, 100.0, 1e9]
            .map(|list_placements| Limits { list_placements, ..Limits::usual(ByBytes(Portable), layout.board.n) })
            .to_vec();
        limits.extend([
            Limits { level_placements: 300, block_counters: 2000, ..usual },
            Limits { level_placements: 300, zone_ends: [4, 7, 16], ..usual },
            Limits { too_large: 20, ..usual },
            Limits { zone_ends: [2, 4, 16], ..usual },
            Limits { zone_ends: [0, 0, 16], ..usual },
        ]);
        for class in 0..layout.classes.len() {
            let tile = Tile::random(&layout, class, [3, 40, 19, 19], &mut random);
            nonempty += usize::from(assert_all_agree(tile, &limits, &mut spaces) > 0);
        }
    }
    assert!(nonempty >= 45, "only {nonempty} tiles had solutions");
}

#[test]
fn agrees_with_plain_on_slivers_of_wide_boards() {
    let (mut random, mut spaces) = (StdRng::seed_from_u64(2), Workspaces::new());
    for layout in (23..=32).flat_map(layouts) {
        let (n, usual) = (layout.board.n, Limits::usual(ByBytes(Portable), layout.board.n));
        let balanced = layout.classes.iter().position(|class| class.odd_queens >= n / 4).unwrap();
        let limits = [
            usual,
            Limits { list_placements: 1024.0, ..usual },
            Limits { list_placements: 1e9, level_placements: 1 << 24, ..usual },
        ];
        // Most of a big board's time goes to classes in which one colour has more queens.
        for class in [balanced, balanced + 1] {
            let mut tiles = (0..8).map(|_| Tile::random(&layout, class, [2, 2, 2, 2], &mut random));
            assert!(
                tiles.any(|tile| assert_all_agree(tile, &limits, &mut spaces) > 0),
                "no tile of class {class} of N={n} had solutions"
            );
        }
    }
}

/// Counts the folded slabs of N = 16 whose even rows are a case, given their reverse and their complement. With
/// `ties`, the even columns are only those of the top rank.
fn assert_slabs_agree(is_case: impl Fn(u16, u16, u16) -> bool, ties: bool) {
    let (layout, mut spaces, mut nonempty) = (layout(Tiles::Third, 16), Workspaces::new(), 0);
    for class in &layout.classes {
        let slabs = class.even_rows.chunk_by(|a, b| a.prospect.top == b.prospect.top).filter(|twins| {
            let own = twins[0].lines;
            is_case(own, reversed(own.into(), 8) as u16, Half::EVEN_ROWS.complement(own, 16))
        });
        for even_rows in slabs.rev().take(2) {
            let [odd_rows, all, odd_columns] = class.partners(&even_rows[0]);
            let untied = all.partition_point(|set| ties && set.prospect.top < even_rows[0].prospect.top);
            let tile = Tile { layout: &layout, class, even_rows, odd_rows, even_columns: &all[untied..], odd_columns };
            nonempty += usize::from(assert_all_agree(tile, &[Limits::usual(ByBytes(Portable), 16)], &mut spaces) > 0);
        }
    }
    assert!(nonempty >= 2, "only {nonempty} slabs had solutions");
}

#[test]
fn agrees_with_plain_on_palindromes() {
    assert_slabs_agree(|own, reverse, _| own == reverse, false);
}

#[test]
fn agrees_with_plain_where_the_reverse_is_the_complement() {
    assert_slabs_agree(|_, reverse, complement| reverse == complement, false);
}

#[test]
fn agrees_with_plain_where_several_halves_have_the_top_rank() {
    assert_slabs_agree(|_, _, _| true, true);
}

#[test]
fn stored_factors_carry_beyond_sixteen_bits() {
    let layout = layout(Tiles::Second, 16);
    let tile = Tile::random(&layout, 1, [1, usize::MAX, 1, 1], &mut StdRng::seed_from_u64(3));
    let slab = Slab::all_of(Unit { tile, twin_columns: [&[]; 2] }).next().unwrap();
    let block = Block { slab: &slab, columns: slab.columns.each_ref().map(Vec::as_slice) };
    let (slots, columns) = (slab.odd_rows.len(), [&tile.even_columns[0], &tile.odd_columns[0]]);
    let mut largest = vec![u16::MAX - 1; slots];
    largest.resize(slots.next_multiple_of(16), 0);
    for (kernel, backend) in Backend::supported(Kernel::ALL) {
        let mut stored = Stored::default();
        stored.reset(block, Limits::usual(ByBytes(Portable), 16));
        let mut add_once_more = || {
            dispatch_words!(backend.wordwise(), simd => {
                stored.add(simd, 0, 0, &largest);
                Weights::new(&slab).product(simd, columns, stored.row(0, 0), &largest)
            })
        };
        let once = add_once_more();
        assert!(once >= (slots as u128) << 32);
        assert_eq!([(); 3].map(|()| add_once_more()), [2 * once, 3 * once, 4 * once], "{kernel}");
    }
}

#[test]
fn a_cover_has_each_set_once_and_the_search_shrinks_it() {
    let sets: Vec<u16> = (0..1u16 << 10).filter(|set| set.count_ones() == 5).collect();
    let families = [0, 3000].map(|steps| {
        let families =
            cover::cover(Lattice { n: 20, row_parity: 1, column_parity: 0, blocked_rows: [0; 16] }, &sets, steps);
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
