//! Rebuilds subtotals that SergeyChere/colorsplit-nqueens published, from our tables.
//!
//! That program cuts the sets of white rows into 4096 chunks by their top twelve bits, and has its own way to use the
//! symmetries. It is repeated here, so that only the tables are ours.

use super::*;
use crate::{
    bits::{EVEN, low_bits, reversed, to_even_bits},
    symmetry::Symmetry,
};

/// A number that is the same for a set of lines and for its flips.
fn invariant(set: u32, n: u32) -> u64 {
    let odd = !EVEN & low_bits(n);
    let joined = |high: u32, low: u32| u64::from(high) << n | u64::from(low);
    if n % 2 == 1 {
        return [set, reversed(set, n)].map(|set| joined(set & odd, set & EVEN)).into_iter().min().unwrap();
    }
    let [first, second] = [set & odd, reversed(set & EVEN, n)].map(|half| half.min(half ^ odd));
    joined(first.min(second), first.max(second))
}

/// The sum of the cells of one set of rows, each 2, 1 or 0 times as its columns' invariant compares with the rows'.
fn row_set<S: Simd>(simd: S, layout: &Layout, rows: u32) -> u128 {
    let n = layout.board.n;
    let Some(class) = layout.classes.iter().find(|class| class.odd_queens == (rows & !EVEN).count_ones()) else {
        return 0;
    };
    let find = |sets: &[layout::HalfSet], lines| {
        sets.iter().copied().filter(|set| to_even_bits(set.lines) == lines).collect::<Vec<_>>()
    };
    let (even_rows, odd_rows) = (&find(&class.even_rows, rows & EVEN), &find(&class.odd_rows, rows >> 1 & EVEN));
    let tile = Tile {
        layout,
        class,
        even_rows,
        odd_rows,
        even_columns: &class.even_columns,
        odd_columns: &class.odd_columns,
        shelves: None,
    };
    let mut sum = 0;
    let mut add = |tables: &walk::Tables<S>| {
        for (place, &lane) in tables.lanes.iter().enumerate() {
            for (slot, odd) in tables.odd_columns.iter().enumerate() {
                let [white, black] =
                    [tables.white, tables.black].map(|table| table.cell(place / S::LANES, slot, place % S::LANES));
                if white > 0 && black > 0 {
                    let columns =
                        to_even_bits(tables.even_columns[usize::from(lane)].lines) | to_even_bits(odd.lines) << 1;
                    let weight = invariant(columns, n).cmp(&invariant(rows, n)) as i8 + 1;
                    sum += weight as u128 * u128::from(white) * u128::from(black);
                }
            }
        }
    };
    Walk::new(simd, tile, &GO_ON).for_each_row_set(&mut add).unwrap();
    sum
}

fn chunk<S: Simd>(simd: S, n: u32, chunk: u32) -> u128 {
    let identity = Symmetry { transposes: false, flips_rows: false, flips_columns: false };
    let layout = Layout::with_symmetries(&Problem::new(n).unwrap().position(), vec![identity]);
    let is_feasible = |rows: &u32| (rows & EVEN).count_ones() == (rows & !EVEN).count_ones() + n % 2;
    let weighted = |rows: u32| {
        let mut orbit = vec![rows, reversed(rows, n)];
        if n.is_multiple_of(2) {
            orbit.extend([orbit[0] ^ low_bits(n), orbit[1] ^ low_bits(n)]);
        }
        orbit.sort_unstable();
        orbit.dedup();
        if orbit[0] == rows { orbit.len() as u128 * row_set(simd, &layout, rows) } else { 0 }
    };
    (chunk << (n - 12)..(chunk + 1) << (n - 12)).filter(is_feasible).map(weighted).sum()
}

fn assert_rebuilt(kernels: &[Kernel], published: &[(u32, u32, u128)]) {
    for (kernel, backend) in Backend::supported(kernels) {
        for &(n, number, subtotal) in published {
            assert_eq!(
                dispatch!(backend, simd => chunk(simd, n, number), continue),
                subtotal,
                "{kernel}: chunk {number} of N={n}"
            );
        }
    }
}

#[test]
fn small_chunks() {
    assert_rebuilt(Kernel::ALL, &[(25, 4072, 930_520)]);
    assert_rebuilt(&[Kernel::best()], &[(25, 4054, 2_377_744), (28, 2047, 1968)]);
}

#[test]
#[ignore = "takes about a quarter of an hour, with --release"]
fn large_chunks() {
    let published = [
        (25, 4064, 5_169_944),
        (28, 1983, 204_796_567_684),
        (28, 2037, 569_144_500),
        (28, 2043, 55_134_884),
        (28, 2045, 4_866_336),
    ];
    assert_rebuilt(&[Kernel::best()], &published);
}
