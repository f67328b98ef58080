//! Counting a unit, block by block.

use std::sync::atomic::AtomicBool;

use super::{
    blocks::{self, Block},
    end::row_stride,
    factors::{Extent, Factors, Scratch},
    limits::Limits,
    product::{Stored, Weights},
    routes::Routes,
    slab::Slab,
};
use crate::{
    checkerboard::board::{Colour, Unit},
    simd::Wordwise,
    stop::Stopped,
};

/// Scratch memory. It is kept from one unit to the next, since a small unit is over before fresh pages would be mapped.
/// It serves one back end only, because each leaves the lanes in its own state.
#[derive(Default)]
pub(crate) struct Workspace {
    scratch: Option<Box<Scratch>>,
    stored: Stored,
}

impl Workspace {
    /// Maps the pages that the block's factors will be stored in.
    pub(super) fn touch(&mut self, block: Block, limits: Limits) {
        self.stored.reset(block, limits);
        self.stored.touch();
    }
}

/// The unit's weighted solutions. The board has all eight symmetries.
pub(crate) fn subtotal<W: Wordwise>(
    simd: W,
    unit: Unit,
    limits: Limits,
    space: &mut Workspace,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    if unit.tile.layout.board.n >= 25 {
        // Each class fills other levels the most, and all their peaks together would pass a thread's bound on memory.
        space.scratch = None;
    }
    let whole: &mut EachBatch = &mut |batches, count| (0..batches).try_for_each(|batch| count(batch, Extent::Whole));
    Slab::all_of(unit).try_fold(0, |sum, slab| {
        let routes = routes::<W>(&slab, limits);
        let mut blocks = blocks::of(&slab, limits).into_iter();
        blocks.try_fold(sum, |sum, block| Ok(sum + count_block(simd, block, &routes, limits, space, whole, stop)?))
    })
}

pub(super) fn routes<W: Wordwise>(slab: &Slab, limits: Limits) -> [Routes; 2] {
    Colour::BOTH.map(|colour| {
        let ends = slab.lines(colour, 1, &slab.odd_rows);
        Routes::new(slab.lattice(colour, 1), &ends, limits.zone_ends, row_stride::<W>() as u16)
    })
}

/// Given how many batches of bases a colour has, counts each one. A timing counts only some.
pub(super) type EachBatch<'a> =
    dyn FnMut(usize, &mut dyn FnMut(usize, Extent) -> Result<(), Stopped>) -> Result<(), Stopped> + 'a;

pub(super) fn count_block<W: Wordwise>(
    simd: W,
    block: Block,
    routes: &[Routes; 2],
    limits: Limits,
    space: &mut Workspace,
    each_batch: &mut EachBatch,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    let (scratch, stored) = (space.scratch.get_or_insert_default(), &mut space.stored);
    let factors = |colour: Colour, scratch: &mut Scratch| {
        Factors::new(simd, block, colour, &routes[colour as usize], limits, scratch, stop)
    };
    // The colour with more queens has the smaller factors, so it is the one to store. A colour's bases are in the
    // columns of its own parity.
    let [first, second] = block.crowded_first();
    let (firsts, seconds) = (block.columns[first as usize], block.columns[second as usize]);

    stored.reset(block, limits);
    let mut colour = factors(first, scratch)?;
    each_batch(colour.batches(), &mut |batch, extent| {
        colour.bases(batch).iter().for_each(|base| stored.clear(base.place));
        colour.count(batch, extent, scratch, &mut |base, set, cells| stored.add(simd, base, set, cells))
    })?;

    let (mut colour, weights, mut sum) = (factors(second, scratch)?, Weights::new(block.slab), 0);
    each_batch(colour.batches(), &mut |batch, extent| {
        colour.count(batch, extent, scratch, &mut |base, set, cells| {
            let columns =
                if first == Colour::White { [&firsts[set], &seconds[base]] } else { [&seconds[base], &firsts[set]] };
            sum += weights.product(simd, columns.map(|twins| twins.either()), stored.row(set, base), cells);
        })
    })?;
    Ok(sum)
}
