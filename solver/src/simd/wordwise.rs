//! Lists of 64-bit words, and their bit slices: the operations that shared cores need.
//!
//! A word has a *lane*, in the top bits of its halves. Zero is padding: it has no marks, and sets no bit of a slice.

use std::{
    marker::PhantomData,
    ops::{BitAnd, Deref, DerefMut},
};

use bytemuck::Pod;
use memmap2::MmapMut;

/// Any `u16` can index a list, so that picking from it needs no bounds checks. Most of this is never touched.
pub(crate) const LIST_ROOM: usize = (1 << 16) + 1024;
/// Words are copied and picked so many at a time, to spare the branch predictor. The excess is overwritten.
pub(crate) const COPIED: usize = 32;
pub(crate) const PICKED: usize = 16;
/// No back end marks more words at a time.
pub(crate) const MOST_MARKED: usize = 64;
/// No back end has more.
pub(super) const MOST_LANES: usize = 32;
/// From one lane's words to the next's. The excess spreads them over the cache's sets.
pub(crate) const LANE_STRIDE: usize = LIST_ROOM + 40;
/// The 16-bit counters of four members, in their widest layout.
pub(crate) const MOST_COUNTERS: usize = 4 * MOST_LANES;

/// An instruction set that this CPU has.
pub(crate) trait Wordwise: Copy {
    type Vector: Copy + BitAnd<Output = Self::Vector>;
    /// The size of a vector.
    const WORDS: usize;
    /// How many words are sliced at a time. Each lane has an equal share of them.
    const LAYER: usize;
    /// The most lanes that it has counters for.
    const LANE_LIMIT: usize;
    /// About the longest list that pays. Longer ones fill the layers better, but outgrow the caches.
    const BEST_LIST: usize;
    /// Whether its operations are short enough for a copy of a loop for each length to pay.
    const UNROLLS: bool;

    /// Runs `body` with the instruction set enabled. Mark it, and all that it calls, `#[inline(always)]`.
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R;
    fn zero(self) -> Self::Vector;
    fn load(self, words: &[u64]) -> Self::Vector;
    fn store(self, vector: Self::Vector, to: &mut [u64]);
    /// Copies words, each XORed with `flipped`.
    fn copy(self, from: &[u64; COPIED], flipped: u64, to: &mut [u64; COPIED]);
    /// Hints that an item's cache line will soon be read. It may lie beyond the slice.
    fn prefetch<T>(self, items: &[T], index: usize);

    /// Gives each of the first `len` words sixteen marks: it shifts both halves right, by at most 16, and ANDs them. The
    /// words are followed by [`MOST_MARKED`] of padding.
    fn mark(self, list: &[u64; LIST_ROOM], len: u16, shifts: [u32; 2], marks: &mut Marks);
    /// Writes the places of the words that have a mark, and some garbage after them. Returns how many they are.
    fn list_marked(self, marks: &Marks, len: u16, mark: u32, places: &mut [u16; LIST_ROOM]) -> u16;

    /// Deals out the first `len` words of the padded list. Returns the length of the longest lane. Every layer that holds some
    /// of it must then be sliced.
    fn deal<const LANES: usize>(self, lanes: &mut Lanes, len: u16) -> usize;
    /// For each of the first `bits` bits of both halves of a word, the layer's words that have it.
    fn slice<const LANES: usize>(self, lanes: &mut Lanes, layer: usize, bits: u32, slices: &mut [Self::Vector; 64]);

    /// Counts the bits of `both`, which is an AND of slices of both halves. Eight such counts fit.
    fn add_ones<const LANES: usize>(self, counts: Self::Vector, both: Self::Vector) -> Self::Vector;
    /// How many counters a member has. Each lane has an equal run of them.
    fn counters(lanes: usize) -> usize;
    /// The place of a counter among those of four members.
    fn counter_place(lanes: usize, member: usize, counter: usize) -> usize;
    /// Adds the counts of the first `members`, ANDed with `mask`, to their counters, which saturate.
    fn add_counts<const LANES: usize>(
        self,
        counts: [Self::Vector; 4],
        members: usize,
        mask: &[u16; MOST_COUNTERS],
        counters: &mut [u16],
    );

    /// Within each run of eight, number j of array i becomes number i of array j.
    fn transpose(self, numbers: [&[u16; 16]; 8]) -> [[u16; 16]; 8];
    /// The sum of the products. There are at most 2^16 of them.
    fn dot(self, left: &[[u16; 16]], right: &[[u16; 16]]) -> u64;
}

/// Two bytes for each word of a list, in an order that only the back end knows.
pub(crate) type Marks = [u64; LIST_ROOM / 4];

/// Copies the words at the first `len` places, and some garbage after them. `before` sees where each run will go.
#[inline(always)]
pub(crate) fn pick(
    list: &[u64; LIST_ROOM],
    places: &[u16],
    len: usize,
    to: &mut [u64],
    before: impl Fn(&[u64; PICKED]),
) {
    let places = &places.as_chunks::<PICKED>().0[..len.div_ceil(PICKED)];
    for (picked, places) in to.as_chunks_mut::<PICKED>().0[..places.len()].iter_mut().zip(places) {
        before(picked);
        for (picked, &place) in picked.iter_mut().zip(places) {
            *picked = list[usize::from(place)];
        }
    }
}

/// Deals one word at a time, which costs the same for any number of lanes.
#[inline(always)]
pub(super) fn deal_singly<const LANES: usize>(
    words: &[u64],
    dealt: &mut [u64; MOST_LANES * LANE_STRIDE],
    lengths: &mut [u16; MOST_LANES],
) {
    let mut ends: [usize; LANES] = std::array::from_fn(|lane| lane * LANE_STRIDE);
    for &word in words {
        let end = &mut ends[lane_of(word, LANES)];
        dealt[*end] = word;
        *end += 1;
    }
    (0..LANES).for_each(|lane| lengths[lane] = (ends[lane] - lane * LANE_STRIDE) as u16);
}

/// A list, and its words by lane.
#[derive(Default)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only AVX-512 keeps the lengths and the marks here"))]
pub(crate) struct Lanes {
    /// With one lane, it is sliced from here.
    pub list: Aligned<u64, LIST_ROOM>,
    /// A back end that does not keep the lengths keeps this zero, but for the words that are still to be sliced.
    pub(super) dealt: Aligned<u64, { MOST_LANES * LANE_STRIDE }>,
    pub(super) lengths: [u16; MOST_LANES],
    pub(super) marks: Aligned<u64, { LIST_ROOM / 4 }>,
    pub(super) places: Aligned<u16, LIST_ROOM>,
}

/// How many of a lane's bits are in the low half of a word. The others are in the high half.
const fn low_lane_bits(lanes: usize) -> u32 {
    lanes.ilog2() / 2
}

/// The word that has only its lane.
#[inline(always)]
pub(crate) const fn lane_tag(lane: usize, lanes: usize) -> u64 {
    let low = low_lane_bits(lanes);
    ((lane >> low) as u64).rotate_right(lanes.ilog2() - low) | (lane as u64 % (1 << low)) << (32 - low)
}

/// There are at least two lanes. The product moves the low half's bits up beside the high half's.
#[inline(always)]
pub(crate) fn lane_of(word: u64, lanes: usize) -> usize {
    let (bits, tag) = (lanes.ilog2(), word & lane_tag(lanes - 1, lanes));
    (tag.wrapping_mul(1 + (1 << (32 - bits + low_lane_bits(lanes)))) >> (64 - bits)) as usize
}

/// Zeros that start on a cache line, and take no memory until they are touched. The allocator would clear them all, once it
/// has seen such a block freed.
pub(crate) struct Aligned<T, const LEN: usize>(MmapMut, PhantomData<T>);

impl<T: Pod, const LEN: usize> Default for Aligned<T, LEN> {
    fn default() -> Self {
        Self(MmapMut::map_anon(size_of::<[T; LEN]>()).expect("there is memory for the count"), PhantomData)
    }
}

impl<T: Pod, const LEN: usize> Deref for Aligned<T, LEN> {
    type Target = [T; LEN];

    #[inline(always)]
    fn deref(&self) -> &[T; LEN] {
        bytemuck::cast_slice(&self.0).first_chunk().expect("they were all mapped")
    }
}

impl<T: Pod, const LEN: usize> DerefMut for Aligned<T, LEN> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; LEN] {
        bytemuck::cast_slice_mut(&mut self.0).first_chunk_mut().expect("they were all mapped")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Kernel,
        simd::{Backend, dispatch_words},
    };

    fn assert_deals_the_longest_list<W: Wordwise, const LANES: usize>(simd: W) {
        let len = u16::MAX - 1;
        for lane in [0, LANES - 1] {
            let mut lanes = Lanes::default();
            (1..).zip(&mut lanes.list[..len.into()]).for_each(|(number, word)| *word = number | lane_tag(lane, LANES));
            assert_eq!(simd.vectorize(|| simd.deal::<LANES>(&mut lanes, len)), len.into());
            let dealt = &lanes.dealt[lane * LANE_STRIDE..];
            assert!(dealt[..len.into()] == lanes.list[..len.into()], "lane {lane} of {LANES}");
        }
    }

    #[test]
    fn one_lane_can_take_the_longest_list() {
        for (_, backend) in Backend::supported(Kernel::ALL) {
            dispatch_words!(backend.wordwise(), simd => {
                assert_deals_the_longest_list::<_, 2>(simd);
                assert_deals_the_longest_list::<_, 4>(simd);
                assert_deals_the_longest_list::<_, 8>(simd);
                assert_deals_the_longest_list::<_, 16>(simd);
            });
        }
    }
}
