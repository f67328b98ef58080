//! Using the board's symmetries on cells.
//!
//! A cell is four half-sets: the even rows, odd rows, even columns and odd columns of the white queens. Each symmetry
//! brings one of them, perhaps reversed or complemented, into the place of the even rows. So rank all sets of even
//! rows, and count a cell only if no symmetry would raise its rank. It then stands for its whole orbit. If several
//! symmetries tie for the top, their images all count, and share the orbit's weight.
//!
//! The ranks and weights are part of the scheme: they define each unit's subtotal.

use super::{fold::Fold, half::Half};
use crate::{
    bits::{even_bits, low_bits, reversed, to_even_bits},
    symmetry::Symmetry,
};

/// What the symmetries can make of a half-set.
#[derive(Clone, Copy, Default)]
pub struct Prospect {
    /// Its highest rank as a set of even rows; 0 if no symmetry makes it one.
    pub top: u32,
    /// How many symmetries give it that rank.
    pub reached_by: u8,
}

impl Prospect {
    /// How many symmetries make this half-set tie with even rows of `rank`.
    pub fn ties(self, rank: u32) -> u8 {
        if self.top == rank { self.reached_by } else { 0 }
    }

    /// On a folded board, the moment that its rank goes by.
    pub fn tier(self) -> u32 {
        Fold::moment_of_key((self.top - 1) / 2)
    }
}

pub struct Ranking {
    n: u32,
    symmetries: Vec<Symmetry>,
    /// Each set of even rows as a number, with the most central row as its highest bit.
    centre_first: Vec<u16>,
    /// What orders those sets.
    keys: Vec<u32>,
    pub fold: Option<Fold>,
}

impl Ranking {
    pub fn new(n: u32, symmetries: Vec<Symmetry>, fold: Option<Fold>) -> Self {
        let centre_first = Half::EVEN_ROWS.centre_first(n);
        // Unfolded, sets with central rows rank high, because fixing a central queen filters the most.
        let key = |(set, &number): (usize, &u16)| fold.as_ref().map_or(number.into(), |fold| fold.key(set as u16));
        Self { n, symmetries, keys: centre_first.iter().enumerate().map(key).collect(), centre_first, fold }
    }

    /// A number that is close for sets that agree on the central lines.
    pub fn centre_first(&self, set: u16) -> u16 {
        self.centre_first[usize::from(set)]
    }

    /// At least 1, and different for all sets but a fold's twins. A set is next to its image under a flip of the board.
    pub fn rank(&self, even_rows: u16) -> u32 {
        let flipped =
            if self.n % 2 == 1 { self.mirrored(even_rows) } else { Half::EVEN_ROWS.complement(even_rows, self.n) };
        let [own, flipped] = [even_rows, flipped].map(|set| (set.count_ones(), self.keys[usize::from(set)]));
        2 * own.max(flipped).1 + u32::from(own >= flipped) + 1
    }

    fn mirrored(&self, even_lines: u16) -> u16 {
        reversed(even_lines.into(), Half::EVEN_ROWS.lines(self.n)) as u16
    }

    pub fn prospect(&self, half: Half, set: u16) -> Prospect {
        let (n, is_even) = (self.n, self.n.is_multiple_of(2));
        let mut prospect = Prospect::default();
        for symmetry in &self.symmetries {
            if half != (Half { columns: symmetry.transposes, parity: u32::from(is_even && symmetry.flips_rows) }) {
                continue;
            }
            let lines = to_even_bits(set) << half.parity;
            let lines = if symmetry.flips_rows { reversed(lines, n) } else { lines };
            // One flip of an even board swaps the colours.
            let swaps_colours = is_even && symmetry.flips_rows != symmetry.flips_columns;
            let rank = self.rank(even_bits(if swaps_colours { lines ^ low_bits(n) } else { lines }));
            if rank > prospect.top {
                prospect = Prospect { top: rank, reached_by: 0 };
            }
            prospect.reached_by += u8::from(rank == prospect.top);
        }
        prospect
    }

    /// Flipping the columns of an odd board leaves the even rows alone, so ranks cannot use that symmetry.
    /// Of a set of even columns and its mirror image, one counts twice and the other not at all.
    pub fn mirror_factor(&self, even_columns: u16) -> u8 {
        let flip = Symmetry { transposes: false, flips_rows: false, flips_columns: true };
        if self.n.is_multiple_of(2) || !self.symmetries.contains(&flip) {
            return 1;
        }
        let (own, mirrored) = (self.rank(even_columns), self.rank(self.mirrored(even_columns)));
        u8::from(own >= mirrored) + u8::from(own > mirrored)
    }

    /// The weight of a cell of top rank, before the mirror factor. `ties` symmetries keep its rank, the identity included.
    pub fn weight(&self, ties: u8, odd_rows_tie: bool) -> u8 {
        let orbit = self.symmetries.len() as u8;
        match ties {
            // Thirds are not whole. Of these three images, just one has the odd rows as the half that does not tie.
            3 | 6 if odd_rows_tie => 0,
            3 => orbit,
            // On a folded board, each half ties twice if the twin of the even rows is their complement.
            6 => orbit / 2,
            _ => orbit / ties,
        }
    }
}
