//! Cutting a slab into parts that fit the memory.

use super::{
    limits::Limits,
    slab::{Slab, Twins},
};
use crate::checkerboard::board::{Colour, seam};

/// Cells whose one colour is stored whole.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub slab: &'a Slab<'a>,
    /// The even ones and the odd ones.
    pub columns: [&'a [Twins]; 2],
}

/// Halves the slab's columns, at their seams, until each part fits.
pub(super) fn of<'a>(slab: &'a Slab, limits: Limits) -> Vec<Block<'a>> {
    let most_pairs = (limits.block_counters as usize / slab.odd_rows.len()).max(1);
    let [even_weight, odd_weight] = slab.class.aspect(slab.layout.board.n).map(|side| side as usize);
    let (mut open, mut blocks) =
        (vec![Block { slab, columns: slab.columns.each_ref().map(Vec::as_slice) }], Vec::new());
    while let Some(block) = open.pop() {
        let [even, odd] = block.columns.map(<[_]>::len);
        if even * odd <= most_pairs {
            blocks.push(block);
            continue;
        }
        let (longer, len) =
            if odd == 1 || even > 1 && even * odd_weight >= odd * even_weight { (0, even) } else { (1, odd) };
        let place = seam(block.columns[longer], len.div_ceil(4)..=len - len.div_ceil(4), |twins| twins.centre_first);
        let mut halves = [block; 2];
        (halves[0].columns[longer], halves[1].columns[longer]) = block.columns[longer].split_at(place);
        open.extend(halves);
    }
    blocks
}

impl Block<'_> {
    /// For each colour.
    pub(super) fn counters(&self) -> u64 {
        (self.slab.odd_rows.len() * self.columns[0].len() * self.columns[1].len()) as u64
    }

    /// The colour with more queens, and then the other.
    pub(super) fn crowded_first(&self) -> [Colour; 2] {
        let n = self.slab.layout.board.n;
        if 2 * (2 * self.slab.class.odd_queens + n % 2) >= n { Colour::BOTH } else { [Colour::Black, Colour::White] }
    }
}
