//! 32 lanes, with AVX-512.
//!
//! With `VBMI2` it takes the compress, funnel shift and popcount of Ice Lake, Zen 4 and later. Without, it needs only
//! what Skylake and Cascade Lake have.

mod words;

use std::arch::x86_64::*;

pub(crate) use words::Wide;

use super::{
    avx2::Avx2,
    vector::{DE_BRUIJN, Selection, Simd, Vector, bit_operators, by_de_bruijn, by_intrinsic, intrinsics},
};

#[derive(Clone, Copy)]
pub(crate) struct Avx512<const VBMI2: bool>(pub(super) Avx2);

#[derive(Clone, Copy)]
pub(crate) struct Lanes<const VBMI2: bool>(__m512i);

#[derive(Clone, Copy)]
pub(crate) struct Mask {
    bits: __mmask32,
    /// Without VBMI2, the numbers of the selected lanes, side by side.
    sources: __m512i,
}

impl<const VBMI2: bool> Avx512<VBMI2> {
    pub(crate) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && (!VBMI2 || is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512bitalg"));
        Avx2::detect().filter(|_| supported).map(Self)
    }
}

impl<const VBMI2: bool> Simd for Avx512<VBMI2> {
    const LANES: usize = 32;
    type Vector = Lanes<VBMI2>;
    type Distance = Lanes<VBMI2>;
    type Table = [u16; 16];

    #[inline(always)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vbmi2,avx512bitalg,avx2,bmi1,bmi2,popcnt")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx2,bmi1,bmi2,popcnt")]
        fn enabled_without_vbmi2<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found these features.
        unsafe { if VBMI2 { enabled(body) } else { enabled_without_vbmi2(body) } }
    }

    #[inline(always)]
    fn splat(self, value: u16) -> Lanes<VBMI2> {
        Lanes(intrinsics!(_mm512_set1_epi16(value as i16)))
    }

    #[inline(always)]
    fn load(self, from: &[u16]) -> Lanes<VBMI2> {
        // SAFETY: the slice covers the load.
        Lanes(unsafe { _mm512_loadu_si512(from[..32].as_ptr().cast()) })
    }

    fn table(self, by_bit: [u16; 16]) -> [u16; 16] {
        by_de_bruijn(by_bit)
    }

    #[inline(always)]
    fn look_up(self, table: &[u16; 16], bits: Lanes<VBMI2>) -> Lanes<VBMI2> {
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
    fn shift_apart(self, bits: Lanes<VBMI2>, distance: Self::Distance) -> Lanes<VBMI2> {
        Lanes(intrinsics!(_mm512_sllv_epi16(bits.0, distance.0)))
            | Lanes(intrinsics!(_mm512_srlv_epi16(bits.0, distance.0)))
    }

    #[inline(always)]
    fn quarters(self, words: &[u64]) -> [Lanes<VBMI2>; 4] {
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
    fn deal<'a>(self, words: impl Fn(usize) -> &'a [u64; 16]) -> [Lanes<VBMI2>; 8] {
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

bit_operators!(Lanes<VBMI2>, by_intrinsic, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512);

impl<const VBMI2: bool> Lanes<VBMI2> {
    /// The set bits of each byte, times `weight`.
    #[inline(always)]
    fn ones_by_byte(self, weight: i64) -> Self {
        Self(intrinsics!({
            let (low, high) = (0x0302_0201_0201_0100 * weight, 0x0403_0302_0302_0201 * weight);
            let (by_nibble, nibble) = (_mm512_set4_epi64(high, low, high, low), _mm512_set1_epi8(0x0f));
            _mm512_add_epi8(
                _mm512_shuffle_epi8(by_nibble, _mm512_and_si512(self.0, nibble)),
                _mm512_shuffle_epi8(by_nibble, _mm512_and_si512(_mm512_srli_epi16::<4>(self.0), nibble)),
            )
        }))
    }
}

impl<const VBMI2: bool> Vector for Lanes<VBMI2> {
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
        if VBMI2 { Self(intrinsics!(_mm512_popcnt_epi16(self.0))) } else { Self::count_ones_of(&[self]) }
    }

    #[inline(always)]
    fn count_ones_of(vectors: &[Self]) -> Self {
        if VBMI2 {
            let mut sum = vectors[0].count_ones();
            for vector in &vectors[1..] {
                sum = sum.wrapping_add(vector.count_ones());
            }
            return sum;
        }
        let (mut by_byte, rest) = match vectors {
            [a, b, c, rest @ ..] => {
                let ones = Self(intrinsics!(_mm512_ternarylogic_epi32::<0x96>(a.0, b.0, c.0)));
                let twos = Self(intrinsics!(_mm512_ternarylogic_epi32::<0xe8>(a.0, b.0, c.0)));
                (ones.ones_by_byte(1).wrapping_add(twos.ones_by_byte(2)), rest)
            }
            few => (few[0].ones_by_byte(1), &few[1..]),
        };
        for vector in rest {
            by_byte = by_byte.wrapping_add(vector.ones_by_byte(1));
        }
        Self(intrinsics!(_mm512_maddubs_epi16(by_byte.0, _mm512_set1_epi8(1))))
    }

    #[inline(always)]
    fn nonzero(self) -> Mask {
        intrinsics!({
            let (bits, mut sources) = (_mm512_test_epi16_mask(self.0, self.0), _mm512_setzero_si512());
            if !VBMI2 {
                // Compress the lanes' numbers, one of their bits at a time.
                for (bit, lanes) in
                    [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000].into_iter().enumerate()
                {
                    sources =
                        _mm512_mask_add_epi16(sources, _pext_u32(lanes, bits), sources, _mm512_set1_epi16(1 << bit));
                }
            }
            Mask { bits, sources }
        })
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        by_intrinsic!(_mm512_add_epi16, self, other)
    }

    #[inline(always)]
    fn funnel(self, above: Self, first: u32) -> Self {
        if VBMI2 {
            return Self(intrinsics!(_mm512_shrdv_epi16(self.0, above.0, _mm512_set1_epi16(first as i16))));
        }
        intrinsics!(
            Self(_mm512_srl_epi16(self.0, _mm_cvtsi32_si128(first as i32)))
                | Self(_mm512_sll_epi16(above.0, _mm_cvtsi32_si128(16 - first as i32)))
        )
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

impl<const VBMI2: bool> Selection<Lanes<VBMI2>> for Mask {
    #[inline(always)]
    fn count(self) -> usize {
        self.bits.count_ones() as usize
    }

    #[inline(always)]
    fn compress(self, vector: Lanes<VBMI2>, to: &mut [u16]) {
        if VBMI2 {
            // Compressing straight to memory is microcoded on Zen 4.
            Lanes::<VBMI2>(intrinsics!(_mm512_maskz_compress_epi16(self.bits, vector.0))).store(to);
        } else {
            vector.permute(Lanes(self.sources)).store(to);
        }
    }
}
