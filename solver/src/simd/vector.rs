//! Vectors of 16-bit lanes: the operations, and what the instruction sets share in giving them.

use std::ops::{BitAnd, BitOr, BitXor};

pub(crate) const MAX_LANES: usize = 32;

/// An instruction set that this CPU has.
pub(crate) trait Simd: Copy {
    const LANES: usize;
    type Vector: Vector;
    /// Sixteen values, one for each bit of a lane.
    type Table: Copy;
    /// A number of bits to shift by.
    type Distance: Copy;

    /// Runs `body` with the instruction set enabled. Mark it, and all that it calls, `#[inline(always)]`.
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R;
    fn splat(self, value: u16) -> Self::Vector;
    /// The first `LANES` values of `from`.
    fn load(self, from: &[u16]) -> Self::Vector;
    fn table(self, by_bit: [u16; 16]) -> Self::Table;
    /// For each lane with one bit set, that bit's value in `table`. Other lanes get any value.
    fn look_up(self, table: &Self::Table, bits: Self::Vector) -> Self::Vector;
    /// `bits` is 1 to 15.
    fn distance(self, bits: u8) -> Self::Distance;
    /// The OR of `bits` shifted left and shifted right.
    fn shift_apart(self, bits: Self::Vector, distance: Self::Distance) -> Self::Vector;
    /// Cuts each of the first `LANES` words into four, the lowest quarter first. `words` holds 8 more.
    fn quarters(self, words: &[u64]) -> [Self::Vector; 4];
    /// Deals out sixteen words to each run of eight lanes: vector `i` gets words `2i` and `2i + 1` of `words(run)`.
    fn deal<'a>(self, words: impl Fn(usize) -> &'a [u64; 16]) -> [Self::Vector; 8];
    /// Stores side by side the words that share no bit with `mask`, and returns which those are.
    fn keep_clear_of(self, mask: u64, words: &[u64; 8], to: &mut [u64; 8]) -> u8;
}

/// Every operation works lane by lane.
pub(crate) trait Vector: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> {
    type Selection: Selection<Self>;

    fn store(self, to: &mut [u16]);
    fn lowest_bit(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
    fn count_ones(self) -> Self;
    fn nonzero(self) -> Self::Selection;
    fn wrapping_add(self, other: Self) -> Self;
    /// The sixteen bits from bit `first` of this lane, continued in the lane of `above`. `first` is below 16.
    fn funnel(self, above: Self, first: u32) -> Self;
    fn and_not(self, other: Self) -> Self;
    fn shift_left<const BITS: u32>(self) -> Self;
    fn shift_right<const BITS: u32>(self) -> Self;
    /// Within each run of eight lanes, interleaves the first four of both vectors, and the last four.
    fn zip(self, other: Self) -> [Self; 2];
    /// Each lane takes the value of the lane that `sources` names there.
    fn permute(self, sources: Self) -> Self;

    /// The set bits of up to four vectors together.
    #[inline(always)]
    fn count_ones_of(vectors: &[Self]) -> Self {
        let mut sum = vectors[0].count_ones();
        for vector in &vectors[1..] {
            sum = sum.wrapping_add(vector.count_ones());
        }
        sum
    }

    /// The lanes, followed by zeros.
    #[inline(always)]
    fn to_array(self) -> [u16; MAX_LANES] {
        let mut lanes = [0; MAX_LANES];
        self.store(&mut lanes);
        lanes
    }
}

/// Some of a vector's lanes.
pub(crate) trait Selection<V>: Copy {
    fn count(self) -> usize;
    /// Stores the selected lanes side by side. It may overwrite as much of `to` as a whole vector would.
    fn compress(self, vector: V, to: &mut [u16]);
}

/// Implements `&`, `|` and `^` for a vector type, given how to `$combine` two vectors by each named operation.
macro_rules! bit_operators {
    (@one $(<$flag:ident>)? $vector:ident, $combine:ident, $operator:ident::$method:ident, $operation:expr) => {
        impl$(<const $flag: bool>)? std::ops::$operator for $vector$(<$flag>)? {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                $combine!($operation, self, other)
            }
        }
    };
    ($vector:ident$(<$flag:ident>)?, $combine:ident, $and:expr, $or:expr, $xor:expr) => {
        bit_operators!(@one $(<$flag>)? $vector, $combine, BitAnd::bitand, $and);
        bit_operators!(@one $(<$flag>)? $vector, $combine, BitOr::bitor, $or);
        bit_operators!(@one $(<$flag>)? $vector, $combine, BitXor::bitxor, $xor);
    };
}
pub(super) use bit_operators;

/// Calls intrinsics that touch no memory.
#[allow(unused_macros, reason = "some targets have no intrinsics")]
macro_rules! intrinsics {
    ($calls:expr) => {{
        // SAFETY: used only in methods of values that exist once the CPU is known to have the instructions.
        unsafe { $calls }
    }};
}
#[allow(unused_imports)]
pub(super) use intrinsics;

/// Combines two vectors by an intrinsic.
#[allow(unused_macros, reason = "some targets have no intrinsics")]
macro_rules! by_intrinsic {
    ($intrinsic:expr, $left:expr, $right:expr) => {
        Self(intrinsics!($intrinsic($left.0, $right.0)))
    };
}
#[allow(unused_imports)]
pub(super) use by_intrinsic;

/// A de Bruijn sequence: multiplying by a single bit leaves a different number in the top four bits for each.
pub(super) const DE_BRUIJN: u16 = 0x09af;

/// Reorders values by bit into values by that number.
pub(super) fn by_de_bruijn(by_bit: [u16; 16]) -> [u16; 16] {
    let mut table = [0; 16];
    for (bit, value) in by_bit.into_iter().enumerate() {
        table[usize::from(DE_BRUIJN << bit >> 12)] = value;
    }
    table
}

/// A full adder for each bit: three vectors become their ones and their twos, which saves a costly popcount.
#[inline(always)]
#[allow(dead_code, reason = "NEON has a cheap popcount")]
pub(super) fn add_bits<V: Vector>(a: V, b: V, c: V) -> (V, V) {
    (a ^ b ^ c, (a & b) | ((a ^ b) & c))
}
