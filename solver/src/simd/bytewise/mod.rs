//! Vectors of 32 bytes. AVX2, NEON and plain Rust have these few operations, and [`words`] makes of them all that
//! shared cores need.

mod slice;
pub(super) mod words;

use std::ops::{BitAnd, BitXor};

/// The words that are marked at a time.
pub(super) const MARKED: usize = 32;

/// An instruction set that this CPU has. A vector is two halves of sixteen bytes, in little-endian order.
pub(crate) trait Bytewise: Copy {
    type Vector: Copy + BitAnd<Output = Self::Vector> + BitXor<Output = Self::Vector>;
    /// The place in their list of the next words that [`Self::list_marked`] is given.
    type Places;
    /// Whether its operations are short enough for a copy of a loop for each length to pay.
    const UNROLLS: bool = true;

    /// Runs `body` with the instruction set enabled. Mark it, and all that it calls, `#[inline(always)]`.
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R;
    fn splat_word(self, word: u64) -> Self::Vector;
    fn load(self, words: &[u64; 4]) -> Self::Vector;
    fn load_halves(self, low: &[u64; 2], high: &[u64; 2]) -> Self::Vector;
    fn store(self, vector: Self::Vector, to: &mut [u64; 4]);
    /// Shifts each word.
    fn shift_left<const BITS: i32>(self, vector: Self::Vector) -> Self::Vector;
    fn shift_right<const BITS: i32>(self, vector: Self::Vector) -> Self::Vector;
    /// Within each half, interleaves the first eight bytes of both vectors, and the last eight.
    fn zip(self, left: Self::Vector, right: Self::Vector) -> [Self::Vector; 2];

    /// Adds to each byte of `counts` the set bits of that byte of `nibbles`, which is below 16.
    fn add_ones(self, counts: Self::Vector, nibbles: Self::Vector) -> Self::Vector;
    /// Sixteen 16-bit sums, of two bytes each. The bytes are below 128.
    fn sum_twos(self, bytes: Self::Vector) -> Self::Vector;
    /// Sixteen 16-bit sums, of eight bytes each. Each half has the two of that half of each vector in turn.
    /// The bytes are below 64.
    fn sum_eights(self, bytes: [Self::Vector; 4]) -> Self::Vector;
    /// Adds 16-bit `sums`, ANDed with `mask`, to `counters`.
    fn add_saturating(self, sums: Self::Vector, mask: &[u16; 16], counters: &mut [u16; 16]);

    /// Shifts the low and the high half of each word right by `shifts`, which are at most 16, and ANDs them.
    /// Returns the first byte of each result, and the second, in an order that only [`Self::list_marked`] knows.
    fn mark(self, words: &[u64; MARKED], shifts: [u32; 2]) -> [Self::Vector; 2];
    fn first_places(self) -> Self::Places;
    /// Writes the places of the words whose marks have `bit` set, in any order, and moves on. Returns how many.
    fn list_marked(self, marks: Self::Vector, bit: u32, places: &mut Self::Places, to: &mut [u16; MARKED]) -> u16;

    #[inline(always)]
    fn prefetch<T>(self, _items: &[T], _index: usize) {}

    /// Within each half, number j of vector i becomes number i of vector j.
    #[inline(always)]
    fn transpose(self, vectors: [&[u16; 16]; 8]) -> [[u16; 16]; 8] {
        let mut transposed = [[0; 16]; 8];
        for (index, vector) in vectors.iter().enumerate() {
            for place in 0..16 {
                transposed[place % 8][place / 8 * 8 + index] = vector[place];
            }
        }
        transposed
    }

    /// The sum of the products. There are at most 2^16 of them.
    #[inline(always)]
    fn dot(self, left: &[[u16; 16]], right: &[[u16; 16]]) -> u64 {
        let pairs = left.as_flattened().iter().zip(right.as_flattened());
        pairs.fold(0, |sum, (&left, &right)| sum.wrapping_add(u64::from(left).wrapping_mul(right.into())))
    }
}

/// For each byte, the places of its set bits, where bit `i` stands for `place_of[i]`.
pub(super) const fn places_of_bits(place_of: [u16; 8]) -> [[u16; 8]; 256] {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 8 * 256 {
        let (byte, bit) = (entry / 8, entry % 8);
        table[byte][(byte & ((1usize << bit) - 1)).count_ones() as usize] = place_of[bit];
        entry += 1;
    }
    table
}
