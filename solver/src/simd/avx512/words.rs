//! The operations on lists with 512 bits: VBMI marks, VBMI2 lists places, GFNI slices, and VPOPCNTDQ and BITALG count.
//!
//! A layer is 512 words, one to a bit.

use std::arch::x86_64::*;

use crate::simd::{
    avx2::Avx2,
    bytewise::Bytewise,
    vector::{bit_operators, by_intrinsic, intrinsics},
    wordwise::{
        COPIED, LANE_STRIDE, LIST_ROOM, Lanes, MOST_COUNTERS, MOST_LANES, MOST_MARKED, Marks, Wordwise, deal_singly,
        lane_tag, pick,
    },
};

#[derive(Clone, Copy)]
pub(crate) struct Wide(Avx2);

#[derive(Clone, Copy)]
pub(crate) struct Words(__m512i);

bit_operators!(Words, by_intrinsic, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512);

impl Wide {
    pub(crate) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vpopcntdq")
            && is_x86_feature_detected!("avx512bitalg")
            && is_x86_feature_detected!("gfni");
        Avx2::detect().filter(|_| supported).map(Self)
    }

    #[inline(always)]
    fn splat(self, word: u64) -> Words {
        Words(intrinsics!(_mm512_set1_epi64(word as i64)))
    }

    /// Byte i is `first + step * i`.
    #[inline(always)]
    fn counting(self, first: u8, step: u8) -> __m512i {
        let mut bytes = [first; 64];
        for index in 1..64 {
            bytes[index] = bytes[index - 1].wrapping_add(step);
        }
        self.load(&bytemuck::cast::<_, [u64; 8]>(bytes)).0
    }

    /// Writes the places of the words that `selects` finds, given sixteen words of marks for 64 of them.
    #[inline(always)]
    fn list(
        self,
        marks: &Marks,
        len: u16,
        to: &mut [u16; LIST_ROOM],
        selects: impl Fn(&[u64; 16]) -> __mmask64,
    ) -> u16 {
        let (numbers, mut first, mut count) = (self.counting(0, 1), self.zero().0, 0);
        for marks in &marks.as_chunks().0[..usize::from(len).div_ceil(MOST_MARKED)] {
            let selected = selects(marks);
            // SAFETY: no more places precede these 64 than words were read, which are 2^16 at most.
            unsafe {
                // Compressing straight to memory is microcoded on Zen 4, and the zeroing form waits for its register.
                let (places, to) = (_mm512_mask_compress_epi8(numbers, selected, numbers), to.as_mut_ptr().add(count));
                let low = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(places));
                _mm512_storeu_si512(to.cast(), _mm512_add_epi16(first, low));
                if selected.count_ones() > 32 {
                    let high = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64::<1>(places));
                    _mm512_storeu_si512(to.add(32).cast(), _mm512_add_epi16(first, high));
                }
                first = _mm512_add_epi16(first, _mm512_set1_epi16(64));
            }
            count += selected.count_ones() as usize;
        }
        // Padding may have been selected too, and could bring the count to 2^16.
        count.min(len.into()) as u16
    }

    /// Marks words by combining their halves, after shifting those.
    #[inline(always)]
    fn mark_by(
        self,
        list: &[u64; LIST_ROOM],
        len: u16,
        marks: &mut Marks,
        combine: impl Fn(__m512i, __m512i) -> __m512i,
    ) {
        let runs = &list.as_chunks::<MOST_MARKED>().0[..usize::from(len).div_ceil(MOST_MARKED)];
        // The first bytes of 32 words' marks, and then their second bytes. Knowing it, the compiler would take four shuffles.
        let by_byte =
            std::hint::black_box(intrinsics!(_mm512_mask_blend_epi64(0xf0, self.counting(0, 4), self.counting(1, 4))));
        for (marks, words) in marks.as_chunks_mut::<16>().0.iter_mut().zip(runs) {
            intrinsics!({
                let low_halves = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
                let high_halves = _mm512_add_epi32(low_halves, _mm512_set1_epi32(1));
                let mut sixteens = [low_halves; 4];
                for (sixteen, words) in sixteens.iter_mut().zip(words.as_chunks::<16>().0) {
                    let (a, b) = (self.load(&words[..8]).0, self.load(&words[8..]).0);
                    *sixteen = combine(
                        _mm512_permutex2var_epi32(a, low_halves, b),
                        _mm512_permutex2var_epi32(a, high_halves, b),
                    );
                }
                let [a, b, c, d] = sixteens;
                let (first, second) =
                    (_mm512_permutex2var_epi8(a, by_byte, b), _mm512_permutex2var_epi8(c, by_byte, d));
                self.store(Words(_mm512_shuffle_i64x2::<0x44>(first, second)), &mut marks[..8]);
                self.store(Words(_mm512_shuffle_i64x2::<0xee>(first, second)), &mut marks[8..]);
            });
        }
    }

    /// The bits of a layer that stand for words, if it starts at `start` in each lane.
    #[inline(always)]
    fn present<const LANES: usize>(self, lengths: &[u16; MOST_LANES], start: usize) -> Words {
        let [lanes, places] = const {
            let (mut homes, mut pair) = ([[0; 32]; 2], 0);
            while pair < 32 {
                let (lane, place) = home::<LANES>(2 * pair);
                (homes[0][pair], homes[1][pair]) = (lane as u16, place as u16);
                pair += 1;
            }
            homes
        };
        let [lengths, lanes, places] = [*lengths, lanes, places].map(bytemuck::cast::<_, [u64; 8]>);
        Words(intrinsics!({
            let before = _mm512_adds_epu16(self.load(&places).0, _mm512_set1_epi16(start as i16));
            let left = _mm512_subs_epu16(_mm512_permutexvar_epi16(self.load(&lanes).0, self.load(&lengths).0), before);
            let all = _mm512_set1_epi16(-1);
            _mm512_andnot_si512(_mm512_sllv_epi16(all, left), all)
        }))
    }
}

/// Whose lane a byte of a slice is, and the place of its first word in that lane's share of the layer.
const fn home<const LANES: usize>(byte: usize) -> (usize, usize) {
    if LANES > 4 {
        return (byte / (64 / LANES), byte % (64 / LANES) * 8);
    }
    // The two halves of the vector are added up, so each has all the lanes.
    let (half, byte, each) = (byte / 32, byte % 32, 32 / LANES);
    (byte / each, (half * each + byte % each) * 8)
}

impl Wordwise for Wide {
    type Vector = Words;
    const WORDS: usize = 8;
    const LAYER: usize = 512;
    const LANE_LIMIT: usize = MOST_LANES;
    const BEST_LIST: usize = 1024;
    const UNROLLS: bool = true;

    #[inline(always)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,avx512vpopcntdq,avx512bitalg,gfni")]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(body) }
    }

    #[inline(always)]
    fn zero(self) -> Words {
        self.splat(0)
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> Words {
        // SAFETY: the slice covers the load.
        Words(unsafe { _mm512_loadu_si512(words[..8].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, vector: Words, to: &mut [u64]) {
        // SAFETY: the slice covers the store.
        unsafe { _mm512_storeu_si512(to[..8].as_mut_ptr().cast(), vector.0) }
    }

    #[inline(always)]
    fn copy(self, from: &[u64; COPIED], flipped: u64, to: &mut [u64; COPIED]) {
        for at in (0..COPIED).step_by(8) {
            self.store(self.load(&from[at..]) ^ self.splat(flipped), &mut to[at..]);
        }
    }

    #[inline(always)]
    fn prefetch<T>(self, items: &[T], index: usize) {
        self.0.prefetch(items, index);
    }

    #[inline(always)]
    fn mark(self, list: &[u64; LIST_ROOM], len: u16, shifts: [u32; 2], marks: &mut Marks) {
        let [down_low, down_high] =
            intrinsics!([_mm512_set1_epi32(shifts[0] as i32), _mm512_set1_epi32(shifts[1] as i32)]);
        self.mark_by(
            list,
            len,
            marks,
            #[inline(always)]
            |low, high| {
                intrinsics!(_mm512_and_si512(_mm512_srlv_epi32(low, down_low), _mm512_srlv_epi32(high, down_high)))
            },
        );
    }

    #[inline(always)]
    fn list_marked(self, marks: &Marks, len: u16, mark: u32, places: &mut [u16; LIST_ROOM]) -> u16 {
        let (half, bit) = (mark as usize / 8 % 2, intrinsics!(_mm512_set1_epi8(1 << (mark % 8))));
        self.list(
            marks,
            len,
            places,
            #[inline(always)]
            |marks| intrinsics!(_mm512_test_epi8_mask(self.load(&marks[8 * half..]).0, bit)),
        )
    }

    #[inline(always)]
    fn deal<const LANES: usize>(self, Lanes { list, dealt, lengths, marks, places }: &mut Lanes, len: u16) -> usize {
        let (list, dealt) = (&**list, &mut **dealt);
        if LANES == 2 {
            let mut ends = [0, LANE_STRIDE];
            for words in &list.as_chunks::<8>().0[..usize::from(len).div_ceil(8)] {
                let words = self.load(words).0;
                let second = intrinsics!(_mm512_test_epi64_mask(words, self.splat(lane_tag(1, 2)).0));
                for (end, own) in ends.iter_mut().zip([!second, second]) {
                    self.store(Words(intrinsics!(_mm512_mask_compress_epi64(words, own, words))), &mut dealt[*end..]);
                    *end += u32::from(own).count_ones() as usize;
                }
            }
            lengths[1] = (ends[1] - LANE_STRIDE) as u16;
        } else if LANES > 8 {
            // So many lanes are short, and a loop for each would mostly be mispredicted.
            deal_singly::<LANES>(&list[..len.into()], dealt, lengths);
        } else if LANES > 2 {
            // A word's mark is its lane, whose bits are at the top of both halves.
            let (low_bits, bits) = (LANES.ilog2() as i32 / 2, LANES.ilog2() as i32);
            self.mark_by(
                list,
                len,
                marks,
                #[inline(always)]
                |low, high| {
                    intrinsics!({
                        let high = _mm512_srlv_epi32(high, _mm512_set1_epi32(32 - (bits - low_bits)));
                        _mm512_shldv_epi32(high, low, _mm512_set1_epi32(low_bits))
                    })
                },
            );
            for (lane, to) in dealt.chunks_exact_mut(LANE_STRIDE).enumerate().take(LANES) {
                let count = self.list(
                    marks,
                    len,
                    places,
                    #[inline(always)]
                    |marks| intrinsics!(_mm512_cmpeq_epi8_mask(self.load(marks).0, _mm512_set1_epi8(lane as i8))),
                );
                pick(list, &**places, count.into(), to, |_| ());
                lengths[lane] = count;
            }
        }
        // Any padding that was dealt went to the end of the first lane.
        lengths[0] = len - lengths[1..LANES].iter().sum::<u16>();
        lengths[..LANES].iter().copied().fold(0, u16::max).into()
    }

    /// Transposes 512 by 64 bits: first the bits of each vector's eight words, and then 64 by 64 bytes.
    #[inline(always)]
    fn slice<const LANES: usize>(self, lanes: &mut Lanes, layer: usize, _: u32, slices: &mut [Words; 64]) {
        let start = usize::from((layer * Self::LAYER / LANES) as u16);
        let from: &[u64] = if LANES == 1 { &lanes.list[start..] } else { &lanes.dealt[start..] };
        // Word i gets byte i of each word, the last word's first.
        let by_byte: [u64; 8] = std::array::from_fn(|byte| 0x0008_1018_2028_3038 + byte as u64 * 0x0101_0101_0101_0101);
        let (by_byte, each_bit) = (self.load(&by_byte).0, self.splat(0x8040_2010_0804_0201).0);
        macro_rules! each_quarter {
            ($($quarter:literal)*) => {$(
                let mut vectors = [self.zero(); 16];
                for (index, vector) in vectors.iter_mut().enumerate() {
                    let (lane, place) = home::<LANES>(16 * $quarter + index);
                    let words = self.load(&from[lane * LANE_STRIDE + place..]).0;
                    // Byte b now has bit b of these eight words.
                    vector.0 =
                        intrinsics!(_mm512_gf2p8affine_epi64_epi8::<0>(each_bit, _mm512_permutexvar_epi8(by_byte, words)));
                }
                slices[16 * $quarter..][..16].copy_from_slice(&zip(zip(zip(zip(vectors)))));
            )*};
        }
        each_quarter!(0 1 2 3);
        // Nothing clears the lanes, so what lies beyond their ends is masked in the slices of the low half.
        let present = self.present::<LANES>(&lanes.lengths, start);
        for bit in 0..16 {
            let [a, b, c, d] = [slices[bit].0, slices[16 + bit].0, slices[32 + bit].0, slices[48 + bit].0];
            intrinsics!({
                let (e, f) = (_mm512_shuffle_i64x2::<0x44>(a, b), _mm512_shuffle_i64x2::<0xee>(a, b));
                let (g, h) = (_mm512_shuffle_i64x2::<0x44>(c, d), _mm512_shuffle_i64x2::<0xee>(c, d));
                slices[bit] = Words(_mm512_shuffle_i64x2::<0x88>(e, g)) & present;
                slices[16 + bit] = Words(_mm512_shuffle_i64x2::<0xdd>(e, g)) & present;
                slices[32 + bit] = Words(_mm512_shuffle_i64x2::<0x88>(f, h));
                slices[48 + bit] = Words(_mm512_shuffle_i64x2::<0xdd>(f, h));
            });
        }
    }

    /// Eight counts add at most 512 to a number, and two such numbers fit sixteen bits.
    #[inline(always)]
    fn add_ones<const LANES: usize>(self, counts: Words, both: Words) -> Words {
        let ones = intrinsics!(match LANES {
            ..=8 => _mm512_popcnt_epi64(both.0),
            16 => _mm512_popcnt_epi32(both.0),
            _ => _mm512_popcnt_epi16(both.0),
        });
        Words(intrinsics!(_mm512_add_epi32(counts.0, ones)))
    }

    #[inline(always)]
    fn counters(lanes: usize) -> usize {
        lanes.max(4)
    }

    /// Packing works within each quarter of a vector.
    #[inline(always)]
    fn counter_place(lanes: usize, member: usize, counter: usize) -> usize {
        let each = lanes.max(8) / 4;
        member * each / 8 * 32 + counter / each * 8 + member * each % 8 + counter % each
    }

    #[inline(always)]
    fn add_counts<const LANES: usize>(
        self,
        [a, b, c, d]: [Words; 4],
        members: usize,
        mask: &[u16; MOST_COUNTERS],
        counters: &mut [u16],
    ) {
        let (first, second) = intrinsics!((_mm512_packus_epi32(a.0, b.0), _mm512_packus_epi32(c.0, d.0)));
        let (counters, mask) = (counters[..4 * Self::counters(LANES)].as_mut_ptr(), mask.as_ptr());
        // SAFETY: four members have 16 counters with up to four lanes, and otherwise four for each lane.
        unsafe {
            if LANES <= 4 {
                let sums = _mm512_packus_epi32(first, second);
                let sums = _mm256_add_epi16(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64::<1>(sums));
                let added = _mm256_and_si256(sums, _mm256_loadu_si256(mask.cast()));
                return _mm256_storeu_si256(
                    counters.cast(),
                    _mm256_adds_epu16(added, _mm256_loadu_si256(counters.cast())),
                );
            }
            let vectors = match LANES {
                8 => [_mm512_packus_epi32(first, second); 4],
                16 => [first, second, first, second],
                _ => [a.0, b.0, c.0, d.0],
            };
            for (index, sums) in vectors.into_iter().enumerate().take((members * LANES).div_ceil(32)) {
                let added = _mm512_and_si512(sums, _mm512_loadu_si512(mask.add(32 * index).cast()));
                let counters = counters.add(32 * index).cast();
                _mm512_storeu_si512(counters, _mm512_adds_epu16(added, _mm512_loadu_si512(counters)));
            }
        }
    }

    #[inline(always)]
    fn transpose(self, numbers: [&[u16; 16]; 8]) -> [[u16; 16]; 8] {
        self.0.transpose(numbers)
    }

    #[inline(always)]
    fn dot(self, left: &[[u16; 16]], right: &[[u16; 16]]) -> u64 {
        self.0.dot(left, right)
    }
}

/// A perfect shuffle of bytes. Four of them transpose each quarter of the vectors.
#[inline(always)]
fn zip(vectors: [Words; 16]) -> [Words; 16] {
    let mut zipped = vectors;
    for index in 0..8 {
        let (left, right) = (vectors[index].0, vectors[index + 8].0);
        zipped[2 * index] = Words(intrinsics!(_mm512_unpacklo_epi8(left, right)));
        zipped[2 * index + 1] = Words(intrinsics!(_mm512_unpackhi_epi8(left, right)));
    }
    zipped
}
