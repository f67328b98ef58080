//! 16 lanes, with AVX2. Byte shuffles stand in for the look-up, compress and popcount that it lacks.

mod bytes;

use std::arch::x86_64::*;

use super::{
    compress::{COMPRESS_LANES, compress_table},
    vector::{DE_BRUIJN, Selection, Simd, Vector, add_bits, bit_operators, by_de_bruijn, by_intrinsic, intrinsics},
};

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

#[derive(Clone, Copy)]
pub(crate) struct Lanes(__m256i);

/// Shuffles stay within a half of the vector, so each half is compressed and stored by itself.
#[derive(Clone, Copy)]
pub(crate) struct Halves {
    shuffle: __m256i,
    low_count: usize,
    count: usize,
}

/// For each selection of four words, the halves of the selected ones.
static COMPRESS_WORDS: [[u32; 8]; 16] = compress_table!(u32, 4);

impl Avx2 {
    pub(crate) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        supported.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    const LANES: usize = 16;
    type Vector = Lanes;
    type Distance = (Lanes, __m128i);
    /// The low bytes, twice, then the high bytes, twice.
    type Table = [[u8; 32]; 2];

    #[inline(always)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(body) }
    }

    #[inline(always)]
    fn splat(self, value: u16) -> Lanes {
        Lanes(intrinsics!(_mm256_set1_epi16(value as i16)))
    }

    #[inline(always)]
    fn load(self, from: &[u16]) -> Lanes {
        // SAFETY: the slice covers the load.
        Lanes(unsafe { _mm256_loadu_si256(from[..16].as_ptr().cast()) })
    }

    fn table(self, by_bit: [u16; 16]) -> Self::Table {
        let table = by_de_bruijn(by_bit);
        [0, 1].map(|byte| std::array::from_fn(|slot| table[slot % 16].to_le_bytes()[byte]))
    }

    #[inline(always)]
    fn look_up(self, table: &Self::Table, bits: Lanes) -> Lanes {
        // SAFETY: each half of the table covers its load.
        let (low, high) =
            unsafe { (_mm256_loadu_si256(table[0].as_ptr().cast()), _mm256_loadu_si256(table[1].as_ptr().cast())) };
        intrinsics!({
            let slots = _mm256_srli_epi16::<12>(_mm256_mullo_epi16(bits.0, self.splat(DE_BRUIJN).0));
            // An index with its top bit set yields zero.
            let low = _mm256_shuffle_epi8(low, (Lanes(slots) | self.splat(0x8000)).0);
            let high = _mm256_shuffle_epi8(high, (Lanes(_mm256_slli_epi16::<8>(slots)) | self.splat(0x0080)).0);
            Lanes(low) | Lanes(high)
        })
    }

    #[inline(always)]
    fn distance(self, bits: u8) -> Self::Distance {
        (std::hint::black_box(self.splat(1 << bits)), intrinsics!(_mm_cvtsi32_si128(bits.into())))
    }

    #[inline(always)]
    fn shift_apart(self, bits: Lanes, distance: Self::Distance) -> Lanes {
        // A multiplication is cheaper than a shift by a register.
        Lanes(intrinsics!(_mm256_mullo_epi16(bits.0, distance.0.0)))
            | Lanes(intrinsics!(_mm256_srl_epi16(bits.0, distance.1)))
    }

    #[inline(always)]
    fn quarters(self, words: &[u64]) -> [Lanes; 4] {
        let dealt = self.deal(
            #[inline(always)]
            |run| words[8 * run..].first_chunk().expect("there is slack"),
        );
        let ([a, b], [c, d]) = (dealt[0].zip(dealt[2]), dealt[1].zip(dealt[3]));
        let ([a, b], [c, d]) = (a.zip(c), b.zip(d));
        let ([a, b], [c, d]) = (a.zip(c), b.zip(d));
        [a, b, c, d]
    }

    #[inline(always)]
    fn deal<'a>(self, words: impl Fn(usize) -> &'a [u64; 16]) -> [Lanes; 8] {
        let (low, high) = (words(0), words(1));
        let mut dealt = [self.splat(0); 8];
        for (index, vector) in dealt.iter_mut().enumerate() {
            // SAFETY: each load covers two of its run's sixteen words.
            vector.0 =
                unsafe { _mm256_loadu2_m128i(high[2 * index..].as_ptr().cast(), low[2 * index..].as_ptr().cast()) };
        }
        dealt
    }

    #[inline(always)]
    fn keep_clear_of(self, mask: u64, words: &[u64; 8], to: &mut [u64; 8]) -> u8 {
        let mut kept = 0u8;
        for half in [0, 4] {
            // SAFETY: each load covers its array, and at most four words precede the second store of four.
            unsafe {
                let words = _mm256_loadu_si256(words[half..].as_ptr().cast());
                let shared = _mm256_and_si256(words, _mm256_set1_epi64x(mask as i64));
                let clear = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(shared, _mm256_setzero_si256())));
                let order = _mm256_loadu_si256(COMPRESS_WORDS[clear as usize].as_ptr().cast());
                let to = to.as_mut_ptr().add(kept.count_ones() as usize);
                _mm256_storeu_si256(to.cast(), _mm256_permutevar8x32_epi32(words, order));
                kept |= (clear as u8) << half;
            }
        }
        kept
    }
}

bit_operators!(Lanes, by_intrinsic, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256);

impl Lanes {
    /// The set bits of each byte, times `weight`.
    #[inline(always)]
    fn ones_by_byte(self, weight: i64) -> Self {
        Self(intrinsics!({
            let (low, high) = (0x0302_0201_0201_0100 * weight, 0x0403_0302_0302_0201 * weight);
            let (by_nibble, nibble) = (_mm256_setr_epi64x(low, high, low, high), _mm256_set1_epi8(0x0f));
            _mm256_add_epi8(
                _mm256_shuffle_epi8(by_nibble, _mm256_and_si256(self.0, nibble)),
                _mm256_shuffle_epi8(by_nibble, _mm256_and_si256(_mm256_srli_epi16::<4>(self.0), nibble)),
            )
        }))
    }
}

impl Vector for Lanes {
    type Selection = Halves;

    #[inline(always)]
    fn store(self, to: &mut [u16]) {
        // SAFETY: the slice covers the store.
        unsafe { _mm256_storeu_si256(to[..16].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn lowest_bit(self) -> Self {
        self & Self(intrinsics!(_mm256_sub_epi16(_mm256_setzero_si256(), self.0)))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        by_intrinsic!(_mm256_min_epu16, self, other)
    }

    #[inline(always)]
    fn saturating_sub(self, other: Self) -> Self {
        by_intrinsic!(_mm256_subs_epu16, self, other)
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        Self::count_ones_of(&[self])
    }

    #[inline(always)]
    fn nonzero(self) -> Halves {
        let selected = !intrinsics!({
            let is_zero = _mm256_cmpeq_epi16(self.0, _mm256_setzero_si256());
            _mm256_movemask_epi8(_mm256_packs_epi16(is_zero, is_zero))
        });
        let (low, high) = (selected as u8, (selected >> 16) as u8);
        let [low_bytes, high_bytes] = [&COMPRESS_LANES[usize::from(low)], &COMPRESS_LANES[usize::from(high)]];
        Halves {
            // SAFETY: each entry covers its load.
            shuffle: unsafe { _mm256_loadu2_m128i(high_bytes.as_ptr().cast(), low_bytes.as_ptr().cast()) },
            low_count: low.count_ones() as usize,
            count: (low.count_ones() + high.count_ones()) as usize,
        }
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        by_intrinsic!(_mm256_add_epi16, self, other)
    }

    #[inline(always)]
    fn funnel(self, above: Self, first: u32) -> Self {
        intrinsics!(
            Self(_mm256_srl_epi16(self.0, _mm_cvtsi32_si128(first as i32)))
                | Self(_mm256_sll_epi16(above.0, _mm_cvtsi32_si128(16 - first as i32)))
        )
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        by_intrinsic!(_mm256_andnot_si256, other, self)
    }

    #[inline(always)]
    fn shift_left<const BITS: u32>(self) -> Self {
        Self(intrinsics!(_mm256_sll_epi16(self.0, _mm_cvtsi32_si128(BITS as i32))))
    }

    #[inline(always)]
    fn shift_right<const BITS: u32>(self) -> Self {
        Self(intrinsics!(_mm256_srl_epi16(self.0, _mm_cvtsi32_si128(BITS as i32))))
    }

    #[inline(always)]
    fn permute(self, sources: Self) -> Self {
        Self(intrinsics!({
            // Shuffle the vector, and a copy with its halves swapped. An index with its top bit set yields zero.
            let bytes = _mm256_mullo_epi16(sources.0, _mm256_set1_epi16(0x0202));
            let bytes = _mm256_xor_si256(bytes, _mm256_setr_m128i(_mm_set1_epi16(0x0100), _mm_set1_epi16(0x1110)));
            let near = _mm256_add_epi8(bytes, _mm256_set1_epi8(0x70));
            let far = _mm256_xor_si256(near, _mm256_set1_epi8(i8::MIN));
            let swapped = _mm256_permute4x64_epi64::<0x4e>(self.0);
            _mm256_or_si256(_mm256_shuffle_epi8(self.0, near), _mm256_shuffle_epi8(swapped, far))
        }))
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        [by_intrinsic!(_mm256_unpacklo_epi16, self, other), by_intrinsic!(_mm256_unpackhi_epi16, self, other)]
    }

    #[inline(always)]
    fn count_ones_of(vectors: &[Self]) -> Self {
        // No byte exceeds 32, so bytes add up as whole lanes.
        let (mut by_byte, rest) = match vectors {
            [a, b, c, rest @ ..] => {
                let (ones, twos) = add_bits(*a, *b, *c);
                (ones.ones_by_byte(1).wrapping_add(twos.ones_by_byte(2)), rest)
            }
            few => (few[0].ones_by_byte(1), &few[1..]),
        };
        for vector in rest {
            by_byte = by_byte.wrapping_add(vector.ones_by_byte(1));
        }
        Self(intrinsics!(_mm256_maddubs_epi16(by_byte.0, _mm256_set1_epi8(1))))
    }
}

impl Selection<Lanes> for Halves {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn compress(self, vector: Lanes, to: &mut [u16]) {
        let to = to[..16].as_mut_ptr();
        // SAFETY: `low_count` is at most 8, so both stores of 8 lanes stay within the 16.
        unsafe {
            let packed = _mm256_shuffle_epi8(vector.0, self.shuffle);
            _mm_storeu_si128(to.cast(), _mm256_castsi256_si128(packed));
            _mm_storeu_si128(to.add(self.low_count).cast(), _mm256_extracti128_si256::<1>(packed));
        }
    }
}
