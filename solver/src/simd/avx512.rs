//! 32 lanes, with AVX-512 as Ice Lake and Zen 4 have it.

use std::arch::x86_64::*;

use super::{DE_BRUIJN, Selection, Simd, Vector, avx2::Avx2, bit_operators, by_de_bruijn, by_intrinsic, intrinsics};

#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

#[derive(Clone, Copy)]
pub struct Lanes(__m512i);

#[derive(Clone, Copy)]
pub struct Mask(__mmask32);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512bitalg");
        Avx2::detect().filter(|_| supported).map(Self)
    }
}

impl Simd for Avx512 {
    const LANES: usize = 32;
    type Vector = Lanes;
    type Distance = Lanes;
    type Table = [u16; 16];
    type Bytewise = Avx2;

    fn bytewise(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vbmi2,avx512bitalg,avx2,bmi1,bmi2,popcnt")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(body) }
    }

    #[inline(always)]
    fn splat(self, value: u16) -> Lanes {
        Lanes(intrinsics!(_mm512_set1_epi16(value as i16)))
    }

    #[inline(always)]
    fn load(self, from: &[u16]) -> Lanes {
        // SAFETY: the slice covers the load.
        Lanes(unsafe { _mm512_loadu_si512(from[..32].as_ptr().cast()) })
    }

    fn table(self, by_bit: [u16; 16]) -> [u16; 16] {
        by_de_bruijn(by_bit)
    }

    #[inline(always)]
    fn look_up(self, table: &[u16; 16], bits: Lanes) -> Lanes {
        // SAFETY: the table covers the load.
        let table = unsafe { _mm512_zextsi256_si512(_mm256_loadu_si256(table.as_ptr().cast())) };
        let slots = intrinsics!(_mm512_srli_epi16::<12>(_mm512_mullo_epi16(bits.0, self.splat(DE_BRUIJN).0)));
        Lanes(intrinsics!(_mm512_permutexvar_epi16(slots, table)))
    }

    #[inline(always)]
    fn distance(self, bits: u8) -> Self::Distance {
        // Knowing that all lanes are equal, the compiler would pick a shift that takes the busy shuffle port.
        std::hint::black_box(self.splat(bits.into()))
    }

    #[inline(always)]
    fn shift_apart(self, bits: Lanes, distance: Self::Distance) -> Lanes {
        Lanes(intrinsics!(_mm512_sllv_epi16(bits.0, distance.0)))
            | Lanes(intrinsics!(_mm512_srlv_epi16(bits.0, distance.0)))
    }

    #[inline(always)]
    fn quarters(self, words: &[u64]) -> [Lanes; 4] {
        let words = &words[..32];
        let mut runs = [self.splat(0); 4];
        for (index, run) in runs.iter_mut().enumerate() {
            // SAFETY: the slice covers the load.
            run.0 = unsafe { _mm512_loadu_si512(words[8 * index..].as_ptr().cast()) };
        }
        intrinsics!({
            // Two rounds of taking every other lane: first the halves of each word, then the halves of those.
            let even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
            let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
            let even_lanes = self.load(
                &const {
                    let mut lanes = [0; 32];
                    let mut lane = 0;
                    while lane < 32 {
                        lanes[lane] = 2 * lane as u16;
                        lane += 1;
                    }
                    lanes
                },
            );
            let mut quarters = runs;
            for (half, order) in [even, odd].into_iter().enumerate() {
                let first = _mm512_permutex2var_epi32(runs[0].0, order, runs[1].0);
                let second = _mm512_permutex2var_epi32(runs[2].0, order, runs[3].0);
                quarters[2 * half].0 = _mm512_permutex2var_epi16(first, even_lanes.0, second);
                quarters[2 * half + 1].0 = _mm512_permutex2var_epi16(first, (even_lanes | self.splat(1)).0, second);
            }
            quarters
        })
    }

    #[inline(always)]
    fn deal<'a>(self, words: impl Fn(usize) -> &'a [u64; 16]) -> [Lanes; 8] {
        let runs = [words(0), words(1), words(2), words(3)];
        let mut dealt = [self.splat(0); 8];
        for quarter in 0..4 {
            let mut pairs = [self.splat(0).0; 2];
            for (pair, runs) in pairs.iter_mut().zip(runs.as_chunks::<2>().0) {
                // SAFETY: each load covers four of its run's sixteen words.
                *pair = unsafe {
                    let low = _mm256_loadu_si256(runs[0][4 * quarter..].as_ptr().cast());
                    let high = _mm256_loadu_si256(runs[1][4 * quarter..].as_ptr().cast());
                    _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
                };
            }
            dealt[2 * quarter] = Lanes(intrinsics!(_mm512_shuffle_i64x2::<0x88>(pairs[0], pairs[1])));
            dealt[2 * quarter + 1] = Lanes(intrinsics!(_mm512_shuffle_i64x2::<0xdd>(pairs[0], pairs[1])));
        }
        dealt
    }

    #[inline(always)]
    fn keep_clear_of(self, mask: u64, words: &[u64; 8], to: &mut [u64; 8]) -> u8 {
        // SAFETY: the arrays cover the load and the store.
        unsafe {
            let words = _mm512_loadu_si512(words.as_ptr().cast());
            let kept = _mm512_testn_epi64_mask(words, _mm512_set1_epi64(mask as i64));
            _mm512_storeu_si512(to.as_mut_ptr().cast(), _mm512_maskz_compress_epi64(kept, words));
            kept
        }
    }
}

bit_operators!(Lanes, by_intrinsic, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512);

impl Vector for Lanes {
    type Selection = Mask;

    #[inline(always)]
    fn store(self, to: &mut [u16]) {
        // SAFETY: the slice covers the store.
        unsafe { _mm512_storeu_si512(to[..32].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn lowest_bit(self) -> Self {
        self & Self(intrinsics!(_mm512_sub_epi16(_mm512_setzero_si512(), self.0)))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        by_intrinsic!(_mm512_min_epu16, self, other)
    }

    #[inline(always)]
    fn saturating_sub(self, other: Self) -> Self {
        by_intrinsic!(_mm512_subs_epu16, self, other)
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        Self(intrinsics!(_mm512_popcnt_epi16(self.0)))
    }

    #[inline(always)]
    fn nonzero(self) -> Mask {
        Mask(intrinsics!(_mm512_test_epi16_mask(self.0, self.0)))
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        by_intrinsic!(_mm512_add_epi16, self, other)
    }

    #[inline(always)]
    fn funnel(self, above: Self, first: u32) -> Self {
        Self(intrinsics!(_mm512_shrdv_epi16(self.0, above.0, _mm512_set1_epi16(first as i16))))
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        by_intrinsic!(_mm512_andnot_si512, other, self)
    }

    #[inline(always)]
    fn shift_left<const BITS: u32>(self) -> Self {
        Self(intrinsics!(_mm512_slli_epi16::<BITS>(self.0)))
    }

    #[inline(always)]
    fn shift_right<const BITS: u32>(self) -> Self {
        Self(intrinsics!(_mm512_srli_epi16::<BITS>(self.0)))
    }

    #[inline(always)]
    fn permute(self, sources: Self) -> Self {
        by_intrinsic!(_mm512_permutexvar_epi16, sources, self)
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        [by_intrinsic!(_mm512_unpacklo_epi16, self, other), by_intrinsic!(_mm512_unpackhi_epi16, self, other)]
    }
}

impl Selection<Lanes> for Mask {
    #[inline(always)]
    fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline(always)]
    fn compress(self, vector: Lanes, to: &mut [u16]) {
        // Compressing straight to memory is microcoded on Zen 4.
        Lanes(intrinsics!(_mm512_maskz_compress_epi16(self.0, vector.0))).store(to);
    }
}
