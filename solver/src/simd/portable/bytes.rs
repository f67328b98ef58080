//! Vectors of 32 bytes in plain Rust, which the compiler maps to the target's baseline vectors.

use std::array::from_fn;

use super::Portable;
use crate::simd::{
    bytewise::{Bytewise, MARKED, places_of_bits},
    vector::bit_operators,
};

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Bytes([u64; 4]);

macro_rules! by_word {
    ($operation:expr, $left:expr, $right:expr) => {
        Self(from_fn(|word| $operation($left.0[word], $right.0[word])))
    };
}

bit_operators!(Bytes, by_word, u64::bitand, u64::bitor, u64::bitxor);

static PLACES: [[u16; 8]; 256] = places_of_bits([0, 1, 2, 3, 4, 5, 6, 7]);
const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;

impl Bytes {
    #[inline(always)]
    fn map(self, operation: impl Fn(u64) -> u64) -> Self {
        Self(from_fn(|word| operation(self.0[word])))
    }

    #[inline(always)]
    fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word])))
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(self.0) {
            *bytes = word.to_le_bytes();
        }
        bytes
    }
}

impl Bytewise for Portable {
    type Vector = Bytes;
    type Places = u16;
    const UNROLLS: bool = false;

    #[inline(never)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat_word(self, word: u64) -> Bytes {
        Bytes([word; 4])
    }

    #[inline(always)]
    fn load(self, words: &[u64; 4]) -> Bytes {
        Bytes(*words)
    }

    #[inline(always)]
    fn load_halves(self, low: &[u64; 2], high: &[u64; 2]) -> Bytes {
        Bytes([low[0], low[1], high[0], high[1]])
    }

    #[inline(always)]
    fn store(self, vector: Bytes, to: &mut [u64; 4]) {
        *to = vector.0;
    }

    #[inline(always)]
    fn shift_left<const BITS: i32>(self, vector: Bytes) -> Bytes {
        vector.map(|word| word << BITS)
    }

    #[inline(always)]
    fn shift_right<const BITS: i32>(self, vector: Bytes) -> Bytes {
        vector.map(|word| word >> BITS)
    }

    #[inline(always)]
    fn zip(self, left: Bytes, right: Bytes) -> [Bytes; 2] {
        let (left, right, mut zipped) = (left.to_bytes(), right.to_bytes(), [[0; 32]; 2]);
        for half in [0, 16] {
            let mut both = [0; 32];
            for byte in 0..16 {
                (both[2 * byte], both[2 * byte + 1]) = (left[half + byte], right[half + byte]);
            }
            zipped[0][half..][..16].copy_from_slice(&both[..16]);
            zipped[1][half..][..16].copy_from_slice(&both[16..]);
        }
        [Bytes::from_bytes(zipped[0]), Bytes::from_bytes(zipped[1])]
    }

    #[inline(always)]
    fn add_ones(self, counts: Bytes, nibbles: Bytes) -> Bytes {
        let twos = nibbles.map(|word| word.wrapping_sub(word >> 1 & (5 * EVERY_BYTE)));
        let ones = twos.map(|word| (word & (3 * EVERY_BYTE)).wrapping_add(word >> 2 & (3 * EVERY_BYTE)));
        Bytes(from_fn(|word| counts.0[word].wrapping_add(ones.0[word])))
    }

    #[inline(always)]
    fn sum_twos(self, bytes: Bytes) -> Bytes {
        bytes.map(|word| word.wrapping_add(word >> 8) & 0x00ff_00ff_00ff_00ff)
    }

    #[inline(always)]
    fn sum_eights(self, [a, b, c, d]: [Bytes; 4]) -> Bytes {
        let sums = [self.sum_twos(a), self.sum_twos(b), self.sum_twos(c), self.sum_twos(d)];
        let sum = |vector: usize, word: usize| sums[vector].0[word].wrapping_mul(0x0001_0001_0001_0001) >> 48;
        Bytes(from_fn(|word| {
            let (vector, half) = (word % 2 * 2, word / 2 * 2);
            sum(vector, half)
                | sum(vector, half + 1) << 16
                | sum(vector + 1, half) << 32
                | sum(vector + 1, half + 1) << 48
        }))
    }

    #[inline(always)]
    fn add_saturating(self, sums: Bytes, mask: &[u16; 16], counters: &mut [u16; 16]) {
        let sums = sums.to_bytes();
        *counters = from_fn(|place| {
            counters[place].saturating_add(u16::from_le_bytes(sums.as_chunks().0[place]) & mask[place])
        });
    }

    #[inline(always)]
    fn mark(self, words: &[u64; MARKED], shifts: [u32; 2]) -> [Bytes; 2] {
        let marks: [u16; MARKED] =
            from_fn(|word| (words[word] >> (shifts[0] % 32) & words[word] >> (32 + shifts[1] % 32)) as u16);
        [
            Bytes::from_bytes(from_fn(|word| marks[word] as u8)),
            Bytes::from_bytes(from_fn(|word| (marks[word] >> 8) as u8)),
        ]
    }

    #[inline(always)]
    fn first_places(self) -> u16 {
        0
    }

    #[inline(always)]
    fn list_marked(self, marks: Bytes, bit: u32, first: &mut u16, to: &mut [u16; MARKED]) -> u16 {
        let mut count = 0;
        for marked in marks.map(|word| word >> (bit % 8) & EVERY_BYTE).0 {
            // One multiplication gathers the eight bits in the top byte, and another adds them up there.
            let places = &PLACES[(marked.wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize];
            let places: [u16; 8] = from_fn(|place| places[place].wrapping_add(*first));
            to[count.min(24)..][..8].copy_from_slice(&places);
            count += (marked.wrapping_mul(EVERY_BYTE) >> 56) as usize;
            *first = first.wrapping_add(8);
        }
        count as u16
    }
}
