//! Estimating a tile's time from a part of it.

use std::{
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use super::{
    blocks::{self, Block},
    count::{Workspace, count_block, routes},
    factors::Extent,
    limits::Limits,
};
use crate::{checkerboard::board::Tile, shuffle::mix, simd::Bytewise, stop::Stopped};

/// Times about one part in `one_in` of the tile: some batches of bases of one of its blocks, or some families of one batch.
pub fn time_part<B: Bytewise>(
    simd: B,
    tile: Tile,
    one_in: u64,
    random: u64,
    space: &mut Workspace,
    stop: &AtomicBool,
) -> Result<Duration, Stopped> {
    let limits = Limits::usual(tile.layout.board.n);
    let slabs: Vec<_> = blocks::slabs(tile).collect();
    let Some((slab, cells)) = pick(slabs, blocks::cells, random) else { return Ok(Duration::ZERO) };
    let (block, _) = pick(blocks::of(slab, limits), Block::cells, mix(random)).expect("a slab has cells");
    let scale = cells as f64 / block.cells() as f64;

    let (started, mut skipped, mut random) = (Instant::now(), Duration::ZERO, mix(mix(random)));
    let mut some = |batches: usize, count: &mut dyn FnMut(usize, Extent) -> Result<(), Stopped>| {
        let share = batches as f64 * scale / one_in as f64;
        let taken = (share as usize).clamp(1, batches);
        random = mix(random);
        let (started, mut left_out) = (Instant::now(), Duration::ZERO);
        for turn in 0..taken {
            let extent = Extent::Sample { share, random: mix(!random), left_out: &mut left_out };
            count((turn * batches + random as usize % batches) / taken, extent)?;
        }
        skipped += left_out + (started.elapsed() + left_out).mul_f64((batches - taken) as f64 / taken as f64);
        Ok(())
    };
    std::hint::black_box(count_block(simd, &block, &routes(&slab, limits), limits, space, &mut some, stop)?);
    Ok((started.elapsed() + skipped).mul_f64(scale))
}

/// One of the items, with a chance in proportion to its size, and the size of them all.
fn pick<T>(items: Vec<T>, size: impl Fn(&T) -> u64, random: u64) -> Option<(T, u64)> {
    let all = items.iter().map(&size).sum();
    let mut left = random.checked_rem(all)?;
    let item = items.into_iter().find(|item| left.checked_sub(size(item)).map(|rest| left = rest).is_none())?;
    Some((item, all))
}
