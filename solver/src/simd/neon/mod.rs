//! 8 lanes, with NEON. This build's target has it, so there is nothing to detect.

mod bytes;

use std::arch::aarch64::*;

use super::{
    compress::COMPRESS_LANES,
    vector::{DE_BRUIJN, Selection, Simd, Vector, bit_operators, by_de_bruijn, by_intrinsic, intrinsics},
};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

#[derive(Clone, Copy)]
pub(crate) struct Lanes(uint16x8_t);

/// A bit for each selected lane.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    bits: u8,
    count: usize,
}

impl Simd for Portable {
    const LANES: usize = 8;
    type Vector = Lanes;
    /// Left, and right.
    type Distance = [int16x8_t; 2];
    type Table = [u16; 16];

    #[inline(never)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat(self, value: u16) -> Lanes {
        Lanes(intrinsics!(vdupq_n_u16(value)))
    }

    #[inline(always)]
    fn load(self, from: &[u16]) -> Lanes {
        // SAFETY: the slice covers the load.
        Lanes(unsafe { vld1q_u16(from[..8].as_ptr()) })
    }

    fn table(self, by_bit: [u16; 16]) -> [u16; 16] {
        by_de_bruijn(by_bit)
    }

    #[inline(always)]
    fn look_up(self, table: &[u16; 16], bits: Lanes) -> Lanes {
        let table = uint8x16x2_t(self.load(table).bytes(), self.load(&table[8..]).bytes());
        let slots = Lanes(intrinsics!(vshrq_n_u16::<12>(vmulq_n_u16(bits.0, DE_BRUIJN))));
        Lanes(intrinsics!(vreinterpretq_u16_u8(vqtbl2q_u8(table, slots.bytes_of_lanes()))))
    }

    #[inline(always)]
    fn distance(self, bits: u8) -> Self::Distance {
        intrinsics!([vdupq_n_s16(bits.into()), vdupq_n_s16(-i16::from(bits))])
    }

    #[inline(always)]
    fn shift_apart(self, bits: Lanes, [left, right]: Self::Distance) -> Lanes {
        intrinsics!(Lanes(vshlq_u16(bits.0, left)) | Lanes(vshlq_u16(bits.0, right)))
    }

    #[inline(always)]
    fn quarters(self, words: &[u64]) -> [Lanes; 4] {
        // SAFETY: the slice covers the load.
        let uint16x8x4_t(a, b, c, d) = unsafe { vld4q_u16(words[..8].as_ptr().cast()) };
        [a, b, c, d].map(Lanes)
    }

    #[inline(always)]
    fn deal<'a>(self, words: impl Fn(usize) -> &'a [u64; 16]) -> [Lanes; 8] {
        let words = words(0);
        // SAFETY: each load covers two of the sixteen words.
        std::array::from_fn(|index| Lanes(unsafe { vld1q_u16(words[2 * index..].as_ptr().cast()) }))
    }

    #[inline(always)]
    fn keep_clear_of(self, mask: u64, words: &[u64; 8], to: &mut [u64; 8]) -> u8 {
        // A vector has only two words, so moving them singly is as good.
        let (mut kept, mut count) = (0, 0);
        for (index, &word) in words.iter().enumerate() {
            let is_clear = word & mask == 0;
            to[count % 8] = word;
            (kept, count) = (kept | u8::from(is_clear) << index, count + usize::from(is_clear));
        }
        kept
    }
}

bit_operators!(Lanes, by_intrinsic, vandq_u16, vorrq_u16, veorq_u16);

impl Lanes {
    #[inline(always)]
    fn bytes(self) -> uint8x16_t {
        intrinsics!(vreinterpretq_u8_u16(self.0))
    }

    /// Each lane names a lane. Gives the numbers of that one's two bytes.
    #[inline(always)]
    fn bytes_of_lanes(self) -> uint8x16_t {
        Self(intrinsics!(vmlaq_n_u16(vdupq_n_u16(0x0100), self.0, 0x0202))).bytes()
    }

    /// Left if `bits` is positive, and else right.
    #[inline(always)]
    fn shift(self, bits: i16) -> Self {
        Self(intrinsics!(vshlq_u16(self.0, vdupq_n_s16(bits))))
    }
}

impl Vector for Lanes {
    type Selection = Mask;

    #[inline(always)]
    fn store(self, to: &mut [u16]) {
        // SAFETY: the slice covers the store.
        unsafe { vst1q_u16(to[..8].as_mut_ptr(), self.0) }
    }

    #[inline(always)]
    fn lowest_bit(self) -> Self {
        self & Self(intrinsics!(vsubq_u16(vdupq_n_u16(0), self.0)))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        by_intrinsic!(vminq_u16, self, other)
    }

    #[inline(always)]
    fn saturating_sub(self, other: Self) -> Self {
        by_intrinsic!(vqsubq_u16, self, other)
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        Self::count_ones_of(&[self])
    }

    #[inline(always)]
    fn nonzero(self) -> Mask {
        // One sum gives the mask in its low byte, and the count in its high one.
        let weights = Portable.load(&[0x101, 0x102, 0x104, 0x108, 0x110, 0x120, 0x140, 0x180]);
        let [bits, count] = intrinsics!(vaddvq_u16(vandq_u16(vtstq_u16(self.0, self.0), weights.0))).to_le_bytes();
        Mask { bits, count: count.into() }
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        by_intrinsic!(vaddq_u16, self, other)
    }

    #[inline(always)]
    fn funnel(self, above: Self, first: u32) -> Self {
        self.shift(-(first as i16)) | above.shift(16 - first as i16)
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        by_intrinsic!(vbicq_u16, self, other)
    }

    #[inline(always)]
    fn shift_left<const BITS: u32>(self) -> Self {
        self.shift(BITS as i16)
    }

    #[inline(always)]
    fn shift_right<const BITS: u32>(self) -> Self {
        self.shift(-(BITS as i16))
    }

    #[inline(always)]
    fn permute(self, sources: Self) -> Self {
        Self(intrinsics!(vreinterpretq_u16_u8(vqtbl1q_u8(self.bytes(), sources.bytes_of_lanes()))))
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        [by_intrinsic!(vzip1q_u16, self, other), by_intrinsic!(vzip2q_u16, self, other)]
    }

    #[inline(always)]
    fn count_ones_of(vectors: &[Self]) -> Self {
        Self(intrinsics!({
            let mut by_byte = vcntq_u8(vectors[0].bytes());
            for vector in &vectors[1..] {
                by_byte = vaddq_u8(by_byte, vcntq_u8(vector.bytes()));
            }
            vpaddlq_u8(by_byte)
        }))
    }
}

impl Selection<Lanes> for Mask {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn compress(self, vector: Lanes, to: &mut [u16]) {
        // SAFETY: the entry covers the load.
        let packed = unsafe {
            vreinterpretq_u16_u8(vqtbl1q_u8(vector.bytes(), vld1q_u8(COMPRESS_LANES[usize::from(self.bits)].as_ptr())))
        };
        Lanes(packed).store(to);
    }
}
