//! Vectors of 32 bytes, with AVX2.

use std::arch::x86_64::*;

use super::Avx2;
use crate::simd::{
    bytewise::{Bytewise, MARKED, places_of_bits},
    vector::{Simd, bit_operators, by_intrinsic, intrinsics},
};

#[derive(Clone, Copy)]
pub(crate) struct Bytes(__m256i);

bit_operators!(Bytes, by_intrinsic, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256);

#[repr(align(64))]
struct PlaceTable([[u16; 8]; 256]);

/// Shuffles stay within a half, so each run of eight marks is for the first two words of four vectors, or the last two.
static PLACES: PlaceTable = PlaceTable(places_of_bits([0, 1, 4, 5, 8, 9, 12, 13]));
const RUN_STARTS: [i16; 4] = [0, 16, 2, 18];

impl Bytewise for Avx2 {
    type Vector = Bytes;
    /// For each run of eight marks.
    type Places = [__m128i; 4];

    #[inline(always)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        Simd::vectorize(self, body)
    }

    #[inline(always)]
    fn splat_word(self, word: u64) -> Bytes {
        Bytes(intrinsics!(_mm256_set1_epi64x(word as i64)))
    }

    #[inline(always)]
    fn load(self, words: &[u64; 4]) -> Bytes {
        // SAFETY: the array covers the load.
        Bytes(unsafe { _mm256_loadu_si256(words.as_ptr().cast()) })
    }

    #[inline(always)]
    fn load_halves(self, low: &[u64; 2], high: &[u64; 2]) -> Bytes {
        // SAFETY: each array covers its load.
        Bytes(unsafe { _mm256_loadu2_m128i(high.as_ptr().cast(), low.as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, vector: Bytes, to: &mut [u64; 4]) {
        // SAFETY: the array covers the store.
        unsafe { _mm256_storeu_si256(to.as_mut_ptr().cast(), vector.0) }
    }

    #[inline(always)]
    fn shift_left<const BITS: i32>(self, vector: Bytes) -> Bytes {
        Bytes(intrinsics!(_mm256_slli_epi64::<BITS>(vector.0)))
    }

    #[inline(always)]
    fn shift_right<const BITS: i32>(self, vector: Bytes) -> Bytes {
        Bytes(intrinsics!(_mm256_srli_epi64::<BITS>(vector.0)))
    }

    #[inline(always)]
    fn zip(self, left: Bytes, right: Bytes) -> [Bytes; 2] {
        intrinsics!([Bytes(_mm256_unpacklo_epi8(left.0, right.0)), Bytes(_mm256_unpackhi_epi8(left.0, right.0))])
    }

    #[inline(always)]
    fn add_ones(self, counts: Bytes, nibbles: Bytes) -> Bytes {
        let (low, high) = (0x0302_0201_0201_0100, 0x0403_0302_0302_0201);
        Bytes(intrinsics!(_mm256_add_epi8(
            counts.0,
            _mm256_shuffle_epi8(_mm256_setr_epi64x(low, high, low, high), nibbles.0)
        )))
    }

    #[inline(always)]
    fn sum_twos(self, bytes: Bytes) -> Bytes {
        Bytes(intrinsics!(_mm256_maddubs_epi16(bytes.0, _mm256_set1_epi8(1))))
    }

    #[inline(always)]
    fn sum_eights(self, [a, b, c, d]: [Bytes; 4]) -> Bytes {
        Bytes(intrinsics!({
            let zero = _mm256_setzero_si256();
            let first = _mm256_packus_epi32(_mm256_sad_epu8(a.0, zero), _mm256_sad_epu8(b.0, zero));
            let second = _mm256_packus_epi32(_mm256_sad_epu8(c.0, zero), _mm256_sad_epu8(d.0, zero));
            _mm256_packus_epi32(first, second)
        }))
    }

    #[inline(always)]
    fn add_saturating(self, sums: Bytes, mask: &[u16; 16], counters: &mut [u16; 16]) {
        // SAFETY: the arrays cover the loads and the store.
        unsafe {
            let added = _mm256_and_si256(sums.0, _mm256_loadu_si256(mask.as_ptr().cast()));
            let sum = _mm256_adds_epu16(added, _mm256_loadu_si256(counters.as_ptr().cast()));
            _mm256_storeu_si256(counters.as_mut_ptr().cast(), sum);
        }
    }

    #[inline(always)]
    fn mark(self, words: &[u64; MARKED], shifts: [u32; 2]) -> [Bytes; 2] {
        let words = words.as_chunks::<4>().0;
        let down = u64::from(shifts[1]) << 32 | u64::from(shifts[0]);
        let (down, up) = (self.splat_word(down).0, self.splat_word((16 << 32 | 16) - down).0);
        intrinsics!({
            // Two vectors become one, by moving the sixteen bits that matter down in one and up in the other.
            let mut windows = [_mm256_setzero_ps(); 4];
            for (index, window) in windows.iter_mut().enumerate() {
                let low = _mm256_srlv_epi32(Bytewise::load(self, &words[2 * index]).0, down);
                let high = _mm256_sllv_epi32(Bytewise::load(self, &words[2 * index + 1]).0, up);
                *window = _mm256_castsi256_ps(_mm256_blend_epi16::<0xaa>(low, high));
            }
            let by_byte =
                _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 4, 2, 6, 8, 12, 10, 14, 1, 5, 3, 7, 9, 13, 11, 15));
            let mut marks = [by_byte; 2];
            for (marks, &[a, b]) in marks.iter_mut().zip(windows.as_chunks().0) {
                let both = _mm256_and_ps(_mm256_shuffle_ps::<0x88>(a, b), _mm256_shuffle_ps::<0xdd>(a, b));
                *marks = _mm256_shuffle_epi8(_mm256_castps_si256(both), by_byte);
            }
            [Bytes(_mm256_unpacklo_epi64(marks[0], marks[1])), Bytes(_mm256_unpackhi_epi64(marks[0], marks[1]))]
        })
    }

    #[inline(always)]
    fn first_places(self) -> Self::Places {
        let [a, b, c, d] = RUN_STARTS;
        intrinsics!([_mm_set1_epi16(a), _mm_set1_epi16(b), _mm_set1_epi16(c), _mm_set1_epi16(d)])
    }

    #[inline(always)]
    fn list_marked(self, marks: Bytes, bit: u32, places: &mut Self::Places, to: &mut [u16; MARKED]) -> u16 {
        let marked =
            intrinsics!(_mm256_movemask_epi8(_mm256_sllv_epi32(marks.0, _mm256_set1_epi32(7 - bit as i32)))) as u32;
        let mut count = 0;
        for (start, byte) in places.iter_mut().zip(marked.to_le_bytes()) {
            // SAFETY: the entry covers the load, and at most 24 places precede a store of eight.
            unsafe {
                let listed = _mm_add_epi16(*start, _mm_loadu_si128(PLACES.0[usize::from(byte)].as_ptr().cast()));
                _mm_storeu_si128(to.as_mut_ptr().add(count).cast(), listed);
                *start = _mm_add_epi16(*start, _mm_set1_epi16(MARKED as i16));
            }
            count += byte.count_ones() as usize;
        }
        count as u16
    }

    #[inline(always)]
    fn transpose(self, numbers: [&[u16; 16]; 8]) -> [[u16; 16]; 8] {
        // SAFETY: each array covers its load, and any 32 bytes are sixteen numbers.
        unsafe {
            let mut vectors = [_mm256_setzero_si256(); 8];
            for (vector, numbers) in vectors.iter_mut().zip(numbers) {
                *vector = _mm256_loadu_si256(numbers.as_ptr().cast());
            }
            for _ in 0..3 {
                let before = vectors;
                for index in 0..4 {
                    vectors[2 * index] = _mm256_unpacklo_epi16(before[index], before[index + 4]);
                    vectors[2 * index + 1] = _mm256_unpackhi_epi16(before[index], before[index + 4]);
                }
            }
            std::mem::transmute::<[__m256i; 8], [[u16; 16]; 8]>(vectors)
        }
    }

    #[inline(always)]
    fn dot(self, left: &[[u16; 16]], right: &[[u16; 16]]) -> u64 {
        // SAFETY: each array covers its load, and any 32 bytes are eight numbers.
        unsafe {
            // The low and the high halves of the products are added up apart, two neighbours at a time.
            let (mut sums, lower) = ([_mm256_setzero_si256(); 2], _mm256_set1_epi32(0xffff));
            for (left, right) in left.iter().zip(right) {
                let (left, right) =
                    (_mm256_loadu_si256(left.as_ptr().cast()), _mm256_loadu_si256(right.as_ptr().cast()));
                for (sum, halves) in
                    sums.iter_mut().zip([_mm256_mullo_epi16(left, right), _mm256_mulhi_epu16(left, right)])
                {
                    *sum = _mm256_add_epi32(
                        *sum,
                        _mm256_add_epi32(_mm256_and_si256(halves, lower), _mm256_srli_epi32::<16>(halves)),
                    );
                }
            }
            let [low, high] = std::mem::transmute::<[__m256i; 2], [[u32; 8]; 2]>(sums);
            low.into_iter().zip(high).map(|(low, high)| u64::from(low) + (u64::from(high) << 16)).sum()
        }
    }

    #[inline(always)]
    fn prefetch<T>(self, items: &[T], index: usize) {
        // A prefetch never faults, whatever its address.
        intrinsics!(_mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast()));
    }
}
