//! Counting a tile, block by block.

use std::sync::atomic::AtomicBool;

use super::{
    blocks::{self, Block},
    end::ROW_STRIDE,
    factors::{Extent, Factors, Scratch},
    limits::{KEPT_BYTES, Limits},
    product::{Stored, Weights},
    routes::Routes,
};
use crate::{
    checkerboard::board::{Colour, Tile},
    simd::Bytewise,
    stop::Stopped,
};

/// Scratch memory. It is kept from one unit to the next, since a small unit is over before fresh pages would be mapped.
#[derive(Default)]
pub struct Workspace {
    scratch: Option<Box<Scratch>>,
    stored: Stored,
}

/// The tile's weighted solutions. The board is empty.
pub fn subtotal<B: Bytewise>(
    simd: B,
    tile: Tile,
    limits: Limits,
    space: &mut Workspace,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    let sum = blocks::slabs(tile).try_fold(0, |sum, slab| {
        let routes = routes(&slab, limits);
        blocks::of(slab, limits).iter().try_fold(sum, |sum, block| {
            Ok(sum
                + count_block(
                    simd,
                    block,
                    &routes,
                    limits,
                    space,
                    &mut |batches, count| (0..batches).try_for_each(|batch| count(batch, Extent::Whole)),
                    stop,
                )?)
        })
    });
    // An idle thread should not sit on a big board's memory.
    if space.stored.bytes() > KEPT_BYTES {
        *space = Workspace::default();
    }
    sum
}

pub fn routes(slab: &Tile, limits: Limits) -> [Routes; 2] {
    Colour::BOTH.map(|colour| Routes::new(slab, colour, limits.far_rows, ROW_STRIDE as u16))
}

/// Given how many batches of bases a colour has, counts each one. A timing counts only some.
pub type EachBatch<'a> =
    dyn FnMut(usize, &mut dyn FnMut(usize, Extent) -> Result<(), Stopped>) -> Result<(), Stopped> + 'a;

pub fn count_block<B: Bytewise>(
    simd: B,
    block: &Block,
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
    // The colour with more queens has the smaller factors, so it is the one to store.
    let [first, second] = block.crowded_first();
    let (firsts, seconds) = (block.base_columns(first), block.base_columns(second));

    stored.reset(firsts.len(), seconds.len(), block.slab.odd_rows.len());
    let mut colour = factors(first, scratch)?;
    each_batch(firsts.len().div_ceil(colour.lanes), &mut |batch, extent| {
        let bases = batch * colour.lanes..firsts.len().min((batch + 1) * colour.lanes);
        stored.clear(bases.clone());
        colour.count(bases, extent, scratch, &mut |base, set, cells| stored.add(simd, base, set, cells))
    })?;

    let (mut colour, weights, mut sum) = (factors(second, scratch)?, Weights::new(&block.slab), 0);
    each_batch(seconds.len().div_ceil(colour.lanes), &mut |batch, extent| {
        let bases = batch * colour.lanes..seconds.len().min((batch + 1) * colour.lanes);
        colour.count(bases, extent, scratch, &mut |base, set, cells| {
            let columns =
                if first == Colour::White { [&firsts[set], &seconds[base]] } else { [&seconds[base], &firsts[set]] };
            sum += weights.product(simd, columns, stored.row(set, base), cells);
        })
    })?;
    Ok(sum)
}
