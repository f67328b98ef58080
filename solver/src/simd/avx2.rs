//! 16 lanes, with AVX2. Byte shuffles stand in for the look-up, compress and popcount that it lacks.

use std::arch::x86_64::*;

use super::{DE_BRUIJN, Selection, Simd, Vector, bit_operators, by_de_bruijn, by_intrinsic, intrinsics};

#[derive(Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct Lanes(__m256i);

/// Shuffles stay within a half of the vector, so each half is compressed and stored by itself.
#[derive(Clone, Copy)]
pub struct Halves {
    shuffle: __m256i,
    low_count: usize,
    count: usize,
}

/// For each selection of eight lanes, the bytes of the selected ones.
static COMPRESS_LANES: [[u8; 16]; 256] = {
    let mut table = [[0; 16]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (selected, lane) = (entry / 8, entry % 8);
        let place = (selected & ((1usize << lane) - 1)).count_ones() as usize;
        table[selected][2 * place] = 2 * lane as u8;
        table[selected][2 * place + 1] = 2 * lane as u8 + 1;
        entry += 1;
    }
    table
};

impl Avx2 {
    pub fn detect() -> Option<Self> {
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
}

bit_operators!(Lanes, by_intrinsic, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256);

impl Lanes {
    /// The set bits of each byte, times `weight`.
    #[inline(always)]
    fn ones_by_byte(self, weight: i64) -> __m256i {
        intrinsics!({
            let (low, high) = (0x0302_0201_0201_0100 * weight, 0x0403_0302_0302_0201 * weight);
            let (by_nibble, nibble) = (_mm256_setr_epi64x(low, high, low, high), _mm256_set1_epi8(0x0f));
            _mm256_add_epi8(
                _mm256_shuffle_epi8(by_nibble, _mm256_and_si256(self.0, nibble)),
                _mm256_shuffle_epi8(by_nibble, _mm256_and_si256(_mm256_srli_epi16::<4>(self.0), nibble)),
            )
        })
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
        Self(intrinsics!(_mm256_maddubs_epi16(self.ones_by_byte(1), _mm256_set1_epi8(1))))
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
