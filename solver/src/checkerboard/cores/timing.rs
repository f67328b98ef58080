//! Estimating a unit's time from a part of it.

use std::{
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use super::{
    blocks::{self, Block},
    count::{Workspace, count_block, routes},
    factors::Extent,
    limits::Limits,
    slab::Slab,
};
use crate::{checkerboard::board::Unit, shuffle::mix, simd::Wordwise, stop::Stopped};

/// Times about one part in `one_in` of the unit: some batches of bases of one of its blocks, or some families of one batch.
pub(crate) fn time_part<W: Wordwise>(
    simd: W,
    unit: Unit,
    one_in: u64,
    random: u64,
    space: &mut Workspace,
    stop: &AtomicBool,
) -> Result<Duration, Stopped> {
    let limits = Limits::usual(simd, unit.tile.layout.board.n);
    let Some((slab, all)) = pick(Slab::all_of(unit).collect(), Slab::counters, random) else {
        return Ok(Duration::ZERO);
    };
    let (block, _) = pick(blocks::of(&slab, limits), Block::counters, mix(random)).expect("a slab has cells");
    let scale = all as f64 / block.counters() as f64;

    // A thread maps this memory once for all its units, so that is no part of a unit's time.
    space.touch(block, limits);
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
    std::hint::black_box(count_block(simd, block, &routes::<W>(&slab, limits), limits, space, &mut some, stop)?);
    Ok((started.elapsed() + skipped).mul_f64(scale))
}

/// One of the items, with a chance in proportion to its size, and the size of them all.
fn pick<T>(items: Vec<T>, size: impl Fn(&T) -> u64, random: u64) -> Option<(T, u64)> {
    let all = items.iter().map(&size).sum();
    let mut left = random.checked_rem(all)?;
    let item = items.into_iter().find(|item| left.checked_sub(size(item)).map(|rest| left = rest).is_none())?;
    Some((item, all))
}
