//! Dealing and bit-slicing a list, with vectors of 32 bytes.
//!
//! A byte of a slice stands for four words, one in each of its low bits, so that a table look-up counts them:
//!
//! ```text
//!     word   bits               bit   byte
//!      a     1 0 1 ...           0    0000 dcba = 0000 1011
//!      b     1 1 0 ...    ->     1    0000 0110
//!      c     0 1 0 ...           2    0000 1001
//!      d     1 0 1 ...
//! ```
//!
//! So a layer is 128 words. Each lane has an equal run of a slice's bytes.

use super::Bytewise;
use crate::simd::wordwise::{LANE_STRIDE, Lanes, MOST_LANES, deal_singly, lane_of};

pub(super) const LAYER: usize = 128;

#[inline(always)]
pub(super) fn deal<const LANES: usize>(lanes: &mut Lanes, len: usize) -> usize {
    let (list, dealt, mut lengths) = (&mut *lanes.list, &mut *lanes.dealt, [0; MOST_LANES]);
    if LANES == 1 {
        list[len..][..LAYER].fill(0);
        return len;
    }
    if LANES <= 4 {
        // Neighbours often share a lane, and would wait for each other's store of its length. So these stay in one register.
        let mut packed = 0u64;
        for &word in &list[..len] {
            let lane = lane_of(word, LANES);
            dealt[lane * LANE_STRIDE + usize::from((packed >> (16 * lane)) as u16)] = word;
            packed = packed.wrapping_add(1 << (16 * lane));
        }
        (0..LANES).for_each(|lane| lengths[lane] = (packed >> (16 * lane)) as u16);
    } else {
        deal_singly::<LANES>(&list[..len], dealt, &mut lengths);
    }
    lengths[..LANES].iter().copied().fold(0, u16::max).into()
}

/// The slices of the high half have garbage in the high bits of each byte.
#[inline(always)]
pub(super) fn slice<B: Bytewise, const LANES: usize>(
    simd: B,
    lanes: &mut Lanes,
    layer: usize,
    bits: u32,
    slices: &mut [B::Vector; 64],
) {
    let (list, dealt) = (&*lanes.list, &mut *lanes.dealt);
    // First make eight vectors of each quarter of the words, one for each of their bytes...
    let start = usize::from((layer * LAYER / LANES) as u16);
    for quarter in 0..4 {
        let mut vectors = [simd.splat_word(0); 8];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = if LANES == 1 {
                simd.load(list[start + 32 * quarter + 4 * index..].first_chunk().expect("there is slack"))
            } else {
                // Sixteen runs of eight words end up in two bytes each.
                let two = |run: usize| {
                    let (lane, run) = (run / (16 / LANES), run % (16 / LANES));
                    dealt[lane * LANE_STRIDE + start + 8 * run + 2 * quarter..].first_chunk().expect("there is slack")
                };
                simd.load_halves(two(index), two(8 + index))
            };
        }
        for (byte, vector) in zip(simd, zip(simd, zip(simd, zip(simd, vectors)))).into_iter().enumerate() {
            slices[8 * byte + quarter] = vector;
        }
    }
    if LANES > 1 {
        for lane in 0..LANES {
            dealt[lane * LANE_STRIDE + start..][..LAYER / LANES].fill(0);
        }
    }
    // ...and then transpose the four quarters with the four bits of each nibble.
    let (low, high) = slices.as_chunks_mut::<8>().0.split_at_mut(4);
    let nibble = simd.splat_word(0x0f0f_0f0f_0f0f_0f0f);
    for (low, high) in low.iter_mut().zip(high).take(bits.div_ceil(8) as usize) {
        for (bit, vector) in transpose_nibbles(simd, low).into_iter().enumerate() {
            (low[bit], low[4 + bit]) = (vector & nibble, simd.shift_right::<4>(vector) & nibble);
        }
        for (bit, vector) in transpose_nibbles(simd, high).into_iter().enumerate() {
            (high[bit], high[4 + bit]) = (vector, simd.shift_right::<4>(vector));
        }
    }
}

/// A perfect shuffle of bytes. Four of them turn words into bytes of those words.
#[inline(always)]
fn zip<B: Bytewise>(simd: B, vectors: [B::Vector; 8]) -> [B::Vector; 8] {
    let mut zipped = vectors;
    for index in 0..4 {
        [zipped[2 * index], zipped[2 * index + 1]] = simd.zip(vectors[index], vectors[index + 4]);
    }
    zipped
}

/// In every nibble of the first four vectors, bit j of vector i becomes bit i of vector j.
#[inline(always)]
fn transpose_nibbles<B: Bytewise>(simd: B, vectors: &[B::Vector; 8]) -> [B::Vector; 4] {
    let ([a, b], [c, d]) = (swap::<B, 1>(simd, vectors[0], vectors[1]), swap::<B, 1>(simd, vectors[2], vectors[3]));
    let ([a, c], [b, d]) = (swap::<B, 2>(simd, a, c), swap::<B, 2>(simd, b, d));
    [a, b, c, d]
}

/// Swaps the upper half of each run of `2 * BITS` bits of `low` with the lower half of that run of `high`.
#[inline(always)]
fn swap<B: Bytewise, const BITS: i32>(simd: B, low: B::Vector, high: B::Vector) -> [B::Vector; 2] {
    let lower_halves = simd.splat_word(if BITS == 1 { 0x5555_5555_5555_5555 } else { 0x3333_3333_3333_3333 });
    let difference = (simd.shift_right::<BITS>(low) ^ high) & lower_halves;
    [low ^ simd.shift_left::<BITS>(difference), high ^ difference]
}
