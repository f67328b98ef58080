//! The weights of the folded board, case by case.

use super::{ranking::Prospect, *};
use crate::{
    Problem,
    bits::{even_bits, low_bits, reversed, to_even_bits},
    symmetry::Symmetry,
};

/// The white rows and the white columns.
type Cell = [u32; 2];

fn halves([rows, columns]: Cell) -> [(Half, u16); 4] {
    [
        (Half::EVEN_ROWS, even_bits(rows)),
        (Half::ODD_ROWS, even_bits(rows >> 1)),
        (Half::EVEN_COLUMNS, even_bits(columns)),
        (Half::ODD_COLUMNS, even_bits(columns >> 1)),
    ]
}

fn image(symmetry: Symmetry, [rows, columns]: Cell, n: u32) -> Cell {
    let [rows, columns] = if symmetry.transposes { [columns, rows] } else { [rows, columns] };
    let colour_swap = if symmetry.flips_rows == symmetry.flips_columns { 0 } else { low_bits(n) };
    [(rows, symmetry.flips_rows), (columns, symmetry.flips_columns)]
        .map(|(lines, flips)| colour_swap ^ if flips { reversed(lines, n) } else { lines })
}

/// The eight images of each cell that counts must weigh eight. `is_case` is given its even rows, their reverse, their
/// complement, and how many halves have the top rank.
fn assert_orbits_weigh_eight(is_case: impl Fn([u16; 3], usize) -> bool) {
    let mut cases = 0;
    for n in [8, 10, 12] {
        let layout = Layout::folded(&Problem::new(n).unwrap().position());
        let ranking = &layout.ranking;
        let weight = |cell: Cell| {
            let (rank, prospects) =
                (ranking.rank(even_bits(cell[0])), halves(cell).map(|(half, set)| ranking.prospect(half, set)));
            let ties = prospects.map(|prospect: Prospect| prospect.ties(rank));
            if prospects.iter().all(|prospect| prospect.top <= rank) {
                ranking.weight(ties.iter().sum(), ties[1] > 0)
            } else {
                0
            }
        };
        for class in &layout.classes {
            for even_rows in &class.even_rows {
                let [odd_rows, even_columns, odd_columns] = class.partners(even_rows);
                let own = even_rows.lines;
                let forms = [own, reversed(own.into(), n / 2) as u16, Half::EVEN_ROWS.complement(own, n)];
                let columns = || even_columns.iter().flat_map(|even| odd_columns.iter().map(move |odd| (even, odd)));
                for (odd_rows, (even, odd)) in odd_rows.iter().flat_map(|rows| columns().map(move |pair| (rows, pair)))
                {
                    let sets = [even_rows, odd_rows, even, odd];
                    if is_case(forms, sets.iter().filter(|set| set.prospect.top == even_rows.prospect.top).count()) {
                        let cell =
                            [0, 2].map(|at| to_even_bits(sets[at].lines) | to_even_bits(sets[at + 1].lines) << 1);
                        let weights: Vec<u8> = Symmetry::all().map(|turn| weight(image(turn, cell, n))).collect();
                        assert_eq!(weights.iter().sum::<u8>(), 8, "N={n}: {cell:x?} has {weights:?}");
                        cases += 1;
                    }
                }
            }
        }
    }
    assert!(cases >= 100, "only {cases} cells are of this case");
}

#[test]
fn ordinary_even_rows_weigh_their_orbits() {
    assert_orbits_weigh_eight(|[own, reverse, complement], tops| reverse != own && reverse != complement && tops != 3);
}

#[test]
fn palindromes_weigh_their_orbits() {
    assert_orbits_weigh_eight(|[own, reverse, _], _| reverse == own);
}

#[test]
fn a_reverse_that_is_the_complement_weighs_its_orbit() {
    assert_orbits_weigh_eight(|[_, reverse, complement], _| reverse == complement);
}

#[test]
fn three_halves_of_the_top_rank_weigh_their_orbit() {
    assert_orbits_weigh_eight(|_, tops| tops == 3);
}
