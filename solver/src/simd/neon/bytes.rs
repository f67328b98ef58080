//! Vectors of 32 bytes, as pairs of NEON registers.

use std::arch::aarch64::*;

use super::Portable;
use crate::simd::{
    bytewise::{Bytewise, MARKED, places_of_bits},
    vector::{Simd, Vector, bit_operators, intrinsics},
};

#[derive(Clone, Copy)]
pub(crate) struct Bytes([uint8x16_t; 2]);

macro_rules! by_half {
    ($intrinsic:expr, $left:expr, $right:expr) => {
        Bytes(intrinsics!([$intrinsic($left.0[0], $right.0[0]), $intrinsic($left.0[1], $right.0[1])]))
    };
}

bit_operators!(Bytes, by_half, vandq_u8, vorrq_u8, veorq_u8);

static PLACES: [[u16; 8]; 256] = places_of_bits([0, 1, 2, 3, 4, 5, 6, 7]);

impl Bytes {
    #[inline(always)]
    fn map(self, operation: impl Fn(uint8x16_t) -> uint8x16_t) -> Self {
        Self([operation(self.0[0]), operation(self.0[1])])
    }
}

impl Bytewise for Portable {
    type Vector = Bytes;
    type Places = u16;

    #[inline(never)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat_word(self, word: u64) -> Bytes {
        Bytes([intrinsics!(vreinterpretq_u8_u64(vdupq_n_u64(word))); 2])
    }

    #[inline(always)]
    fn load(self, words: &[u64; 4]) -> Bytes {
        self.load_halves(&words.as_chunks().0[0], &words.as_chunks().0[1])
    }

    #[inline(always)]
    fn load_halves(self, low: &[u64; 2], high: &[u64; 2]) -> Bytes {
        // SAFETY: each array covers its load.
        Bytes(unsafe { [vld1q_u8(low.as_ptr().cast()), vld1q_u8(high.as_ptr().cast())] })
    }

    #[inline(always)]
    fn store(self, vector: Bytes, to: &mut [u64; 4]) {
        for (half, to) in vector.0.into_iter().zip(to.as_chunks_mut::<2>().0) {
            // SAFETY: the array covers the store.
            unsafe { vst1q_u8(to.as_mut_ptr().cast(), half) }
        }
    }

    #[inline(always)]
    fn shift_left<const BITS: i32>(self, vector: Bytes) -> Bytes {
        vector.map(|half| intrinsics!(vreinterpretq_u8_u64(vshlq_n_u64::<BITS>(vreinterpretq_u64_u8(half)))))
    }

    #[inline(always)]
    fn shift_right<const BITS: i32>(self, vector: Bytes) -> Bytes {
        vector.map(|half| intrinsics!(vreinterpretq_u8_u64(vshrq_n_u64::<BITS>(vreinterpretq_u64_u8(half)))))
    }

    #[inline(always)]
    fn zip(self, left: Bytes, right: Bytes) -> [Bytes; 2] {
        [by_half!(vzip1q_u8, left, right), by_half!(vzip2q_u8, left, right)]
    }

    #[inline(always)]
    fn add_ones(self, counts: Bytes, nibbles: Bytes) -> Bytes {
        let ones = nibbles.map(|half| intrinsics!(vcntq_u8(half)));
        by_half!(vaddq_u8, counts, ones)
    }

    #[inline(always)]
    fn sum_twos(self, bytes: Bytes) -> Bytes {
        bytes.map(|half| intrinsics!(vreinterpretq_u8_u16(vpaddlq_u8(half))))
    }

    #[inline(always)]
    fn sum_eights(self, [a, b, c, d]: [Bytes; 4]) -> Bytes {
        // Four bytes below 64 add up within a byte.
        let (first, second) = (by_half!(vpaddq_u8, a, b), by_half!(vpaddq_u8, c, d));
        self.sum_twos(by_half!(vpaddq_u8, first, second))
    }

    #[inline(always)]
    fn add_saturating(self, sums: Bytes, mask: &[u16; 16], counters: &mut [u16; 16]) {
        for (first, sums) in [0, 8].into_iter().zip(sums.0) {
            let (mask, before) = (Simd::load(self, &mask[first..]).0, Simd::load(self, &counters[first..]).0);
            let after = intrinsics!(vqaddq_u16(before, vandq_u16(vreinterpretq_u16_u8(sums), mask)));
            super::Lanes(after).store(&mut counters[first..]);
        }
    }

    #[inline(always)]
    fn mark(self, words: &[u64; MARKED], shifts: [u32; 2]) -> [Bytes; 2] {
        let mut marks = [intrinsics!(vdupq_n_u8(0)); 4];
        for (marks, words) in marks.iter_mut().zip(words.as_chunks::<8>().0) {
            let [a, b, c, d] = self.quarters(words);
            let window = |low: super::Lanes, high: super::Lanes, first: u32| {
                low.shift(-(first as i16)) | high.shift(16 - first as i16)
            };
            *marks = (window(a, b, shifts[0]) & window(c, d, shifts[1])).bytes();
        }
        let (even, odd) = (Bytes([marks[0], marks[2]]), Bytes([marks[1], marks[3]]));
        [by_half!(vuzp1q_u8, even, odd), by_half!(vuzp2q_u8, even, odd)]
    }

    #[inline(always)]
    fn first_places(self) -> u16 {
        0
    }

    #[inline(always)]
    fn list_marked(self, marks: Bytes, bit: u32, first: &mut u16, to: &mut [u16; MARKED]) -> u16 {
        let (bit, weights) = (self.splat_word(0x0101_0101_0101_0101 << bit), self.splat_word(0x8040_2010_0804_0201));
        let marked = by_half!(vtstq_u8, marks, bit) & weights;
        // Three rounds of pairwise sums gather each eight marks in a byte.
        let (bytes, lengths) = intrinsics!({
            let twos = vpaddq_u8(marked.0[0], marked.0[1]);
            let fours = vpaddq_u8(twos, twos);
            let eights = vpaddq_u8(fours, fours);
            (
                vgetq_lane_u32::<0>(vreinterpretq_u32_u8(eights)),
                vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vcntq_u8(eights))),
            )
        });
        let mut count = 0;
        for (byte, len) in bytes.to_le_bytes().into_iter().zip(lengths.to_le_bytes()) {
            Simd::load(self, &PLACES[usize::from(byte)])
                .wrapping_add(self.splat(*first))
                .store(&mut to[count.min(24)..]);
            (count, *first) = (count + usize::from(len), first.wrapping_add(8));
        }
        count as u16
    }
}
