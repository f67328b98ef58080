//! Cutting a tile into parts that fit the memory.

use super::limits::Limits;
use crate::checkerboard::board::{Colour, HalfSet, Tile, seam, up_to};

/// Cells whose one colour is stored whole.
pub struct Block<'a> {
    /// The tile that it is part of. It has one set of even rows.
    pub slab: Tile<'a>,
    /// The even ones and the odd ones.
    pub columns: [Vec<HalfSet>; 2],
}

pub fn cells(tile: &Tile) -> u64 {
    [tile.even_rows, tile.odd_rows, tile.even_columns, tile.odd_columns].iter().map(|sets| sets.len() as u64).product()
}

/// Each of the tile's sets of even rows, with the other sets that count with it.
pub fn slabs(tile: Tile<'_>) -> impl Iterator<Item = Tile<'_>> {
    let slabs = tile.even_rows.chunks(1).map(move |even_rows| {
        let rank = even_rows[0].standing.top;
        let [odd_rows, even_columns, odd_columns] =
            [tile.odd_rows, tile.even_columns, tile.odd_columns].map(|sets| up_to(rank, sets));
        Tile { even_rows, odd_rows, even_columns, odd_columns, ..tile }
    });
    slabs.filter(|slab| cells(slab) > 0)
}

/// Halves the slab's columns, at their seams, until each part fits.
pub fn of(slab: Tile<'_>, limits: Limits) -> Vec<Block<'_>> {
    let columns = [slab.even_columns, slab.odd_columns].map(|sets| {
        let mut sets = sets.to_vec();
        sets.sort_unstable_by_key(|set| set.centre_first);
        sets
    });
    let most_pairs = (limits.block_cells as usize / slab.odd_rows.len()).max(1);
    let [even_weight, odd_weight] = slab.class.aspect(slab.layout.board.n).map(|side| side as usize);
    let (mut open, mut blocks) = (vec![Block { slab, columns }], Vec::new());
    while let Some(mut block) = open.pop() {
        let [even, odd] = block.columns.each_ref().map(Vec::len);
        if even * odd <= most_pairs {
            // Lanes of one length fill the vectors best, and a list's length goes with its moment.
            block.columns.iter_mut().for_each(|sets| sets.sort_by_key(|set| set.moment));
            blocks.push(block);
            continue;
        }
        let (longer, len) =
            if odd == 1 || even > 1 && even * odd_weight >= odd * even_weight { (0, even) } else { (1, odd) };
        let mut columns = block.columns.clone();
        let place = seam(&columns[longer], len.div_ceil(4)..=len - len.div_ceil(4));
        columns[longer] = block.columns[longer].split_off(place);
        open.extend([block, Block { slab, columns }]);
    }
    blocks
}

impl Block<'_> {
    pub fn cells(&self) -> u64 {
        cells(&Tile { even_columns: &self.columns[0], odd_columns: &self.columns[1], ..self.slab })
    }

    /// The colour with more queens, and then the other.
    pub fn crowded_first(&self) -> [Colour; 2] {
        let n = self.slab.layout.board.n;
        if 2 * (2 * self.slab.class.odd_queens + n % 2) >= n { Colour::BOTH } else { [Colour::Black, Colour::White] }
    }

    /// The columns of a colour's queens in the even rows. Those are the other colour's in the odd rows.
    pub fn base_columns(&self, colour: Colour) -> &[HalfSet] {
        &self.columns[colour as usize]
    }

    pub fn added_columns(&self, colour: Colour) -> &[HalfSet] {
        &self.columns[1 - colour as usize]
    }
}
