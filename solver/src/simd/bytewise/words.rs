//! The operations on lists, for any instruction set with vectors of 32 bytes.

use super::{Bytewise, MARKED, slice};
use crate::simd::wordwise::{COPIED, LIST_ROOM, Lanes, MOST_COUNTERS, Marks, Wordwise};

#[derive(Clone, Copy)]
pub(crate) struct ByBytes<B>(pub B);

impl<B: Bytewise> Wordwise for ByBytes<B> {
    type Vector = B::Vector;
    const WORDS: usize = 4;
    const LAYER: usize = slice::LAYER;
    const LANE_LIMIT: usize = 16;
    const BEST_LIST: usize = 340;
    const UNROLLS: bool = B::UNROLLS;

    #[inline(always)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        self.0.vectorize(body)
    }

    #[inline(always)]
    fn zero(self) -> B::Vector {
        self.0.splat_word(0)
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> B::Vector {
        self.0.load(words.first_chunk().expect("they fill a vector"))
    }

    #[inline(always)]
    fn store(self, vector: B::Vector, to: &mut [u64]) {
        self.0.store(vector, to.first_chunk_mut().expect("it holds a vector"));
    }

    #[inline(always)]
    fn copy(self, from: &[u64; COPIED], flipped: u64, to: &mut [u64; COPIED]) {
        for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
            self.0.store(self.0.load(from) ^ self.0.splat_word(flipped), to);
        }
    }

    #[inline(always)]
    fn prefetch<T>(self, items: &[T], index: usize) {
        self.0.prefetch(items, index);
    }

    #[inline(always)]
    fn mark(self, list: &[u64; LIST_ROOM], len: u16, shifts: [u32; 2], marks: &mut Marks) {
        let runs = &list.as_chunks().0[..usize::from(len).div_ceil(MARKED)];
        for (marks, words) in marks.as_chunks_mut::<8>().0.iter_mut().zip(runs) {
            let [low, high] = self.0.mark(words, shifts);
            self.store(low, &mut marks[..4]);
            self.store(high, &mut marks[4..]);
        }
    }

    #[inline(always)]
    fn list_marked(self, marks: &Marks, len: u16, mark: u32, to: &mut [u16; LIST_ROOM]) -> u16 {
        let (mut count, mut places) = (0u16, self.0.first_places());
        for marks in &marks.as_chunks::<8>().0[..usize::from(len).div_ceil(MARKED)] {
            let to = to[usize::from(count)..].first_chunk_mut().expect("there is slack");
            let marks = self.load(&marks[mark as usize / 8 % 2 * 4..]);
            count = count.wrapping_add(self.0.list_marked(marks, mark % 8, &mut places, to));
        }
        count
    }

    #[inline(always)]
    fn deal<const LANES: usize>(self, lanes: &mut Lanes, len: u16) -> usize {
        slice::deal::<LANES>(lanes, len.into())
    }

    #[inline(always)]
    fn slice<const LANES: usize>(self, lanes: &mut Lanes, layer: usize, bits: u32, slices: &mut [B::Vector; 64]) {
        slice::slice::<B, LANES>(self.0, lanes, layer, bits, slices);
    }

    /// Eight counts add at most 32 to a byte.
    #[inline(always)]
    fn add_ones<const LANES: usize>(self, counts: B::Vector, both: B::Vector) -> B::Vector {
        self.0.add_ones(counts, both)
    }

    #[inline(always)]
    fn counters(lanes: usize) -> usize {
        if lanes <= 4 { 4 } else { 16 }
    }

    #[inline(always)]
    fn counter_place(lanes: usize, member: usize, counter: usize) -> usize {
        if lanes <= 4 { counter / 2 * 8 + member * 2 + counter % 2 } else { 16 * member + counter }
    }

    #[inline(always)]
    fn add_counts<const LANES: usize>(
        self,
        counts: [B::Vector; 4],
        members: usize,
        mask: &[u16; MOST_COUNTERS],
        counters: &mut [u16],
    ) {
        let counters = &mut counters.as_chunks_mut().0[..if LANES <= 4 { 1 } else { members }];
        for ((counters, mask), count) in counters.iter_mut().zip(mask.as_chunks().0).zip(counts) {
            let sums = if LANES <= 4 { self.0.sum_eights(counts) } else { self.0.sum_twos(count) };
            self.0.add_saturating(sums, mask, counters);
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
