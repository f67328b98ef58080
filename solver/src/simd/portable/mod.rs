//! 8 lanes in plain Rust, which the compiler maps to the target's baseline vectors.

mod bytes;

use std::array::from_fn;

use super::vector::{DE_BRUIJN, Selection, Simd, Vector, add_bits, bit_operators, by_de_bruijn};

const LANES: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct Lanes([u16; LANES]);

/// Where each lane is stored. One that is not selected is overwritten by the next.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    places: [usize; LANES],
    count: usize,
}

impl Simd for Portable {
    const LANES: usize = LANES;
    type Vector = Lanes;
    type Distance = u16;
    type Table = [u16; 16];

    #[inline(never)]
    fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat(self, value: u16) -> Lanes {
        Lanes([value; LANES])
    }

    #[inline(always)]
    fn load(self, from: &[u16]) -> Lanes {
        let from = &from[..LANES];
        Lanes(from_fn(|lane| from[lane]))
    }

    fn table(self, by_bit: [u16; 16]) -> [u16; 16] {
        by_de_bruijn(by_bit)
    }

    #[inline(always)]
    fn look_up(self, table: &[u16; 16], bits: Lanes) -> Lanes {
        bits.map(|bit| table[usize::from(bit.wrapping_mul(DE_BRUIJN) >> 12)])
    }

    #[inline(always)]
    fn distance(self, bits: u8) -> Self::Distance {
        bits.into()
    }

    #[inline(always)]
    fn shift_apart(self, bits: Lanes, distance: Self::Distance) -> Lanes {
        bits.map(|lane| lane << (distance % 16)) | bits.map(|lane| lane >> (distance % 16))
    }

    #[inline(always)]
    fn quarters(self, words: &[u64]) -> [Lanes; 4] {
        let words = &words[..LANES];
        from_fn(|quarter| Lanes(from_fn(|lane| (words[lane] >> (16 * quarter)) as u16)))
    }

    #[inline(always)]
    fn deal<'a>(self, words: impl Fn(usize) -> &'a [u64; 16]) -> [Lanes; 8] {
        let words = words(0);
        from_fn(|index| Lanes(from_fn(|lane| (words[2 * index + lane / 4] >> (16 * (lane % 4))) as u16)))
    }

    #[inline(always)]
    fn keep_clear_of(self, mask: u64, words: &[u64; 8], to: &mut [u64; 8]) -> u8 {
        let (mut kept, mut count) = (0, 0);
        for (index, &word) in words.iter().enumerate() {
            to[count % 8] = word;
            count += usize::from(word & mask == 0);
            kept |= u8::from(word & mask == 0) << index;
        }
        kept
    }
}

impl Lanes {
    #[inline(always)]
    fn map(self, operation: impl Fn(u16) -> u16) -> Self {
        Self(from_fn(|lane| operation(self.0[lane])))
    }
}

macro_rules! by_lane {
    ($operation:expr, $left:expr, $right:expr) => {
        Self(from_fn(|lane| $operation($left.0[lane], $right.0[lane])))
    };
}

bit_operators!(Lanes, by_lane, u16::bitand, u16::bitor, u16::bitxor);

impl Vector for Lanes {
    type Selection = Places;

    #[inline(always)]
    fn store(self, to: &mut [u16]) {
        to[..LANES].copy_from_slice(&self.0);
    }

    #[inline(always)]
    fn lowest_bit(self) -> Self {
        self.map(|lane| lane & lane.wrapping_neg())
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        by_lane!(u16::min, self, other)
    }

    #[inline(always)]
    fn saturating_sub(self, other: Self) -> Self {
        by_lane!(u16::saturating_sub, self, other)
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        self.map(|lane| lane.count_ones() as u16)
    }

    #[inline(always)]
    fn nonzero(self) -> Places {
        let (mut places, mut count) = ([0; LANES], 0);
        for (place, lane) in places.iter_mut().zip(self.0) {
            *place = count;
            count += usize::from(lane != 0);
        }
        Places { places, count }
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        by_lane!(u16::wrapping_add, self, other)
    }

    #[inline(always)]
    fn funnel(self, above: Self, first: u32) -> Self {
        self.map(|lane| lane >> (first % 16)) | above.map(|lane| lane << 1 << (15 - first % 16))
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        self & other.map(|lane| !lane)
    }

    #[inline(always)]
    fn shift_left<const BITS: u32>(self) -> Self {
        self.map(|lane| lane << BITS)
    }

    #[inline(always)]
    fn shift_right<const BITS: u32>(self) -> Self {
        self.map(|lane| lane >> BITS)
    }

    #[inline(always)]
    fn permute(self, sources: Self) -> Self {
        sources.map(|source| self.0[usize::from(source) % LANES])
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        from_fn(|half| Self(from_fn(|lane| [self, other][lane % 2].0[4 * half + lane / 2])))
    }

    #[inline(always)]
    fn count_ones_of(vectors: &[Self]) -> Self {
        let (mut sum, rest) = match vectors {
            [a, b, c, rest @ ..] => {
                let (ones, twos) = add_bits(*a, *b, *c);
                (ones.count_ones().wrapping_add(twos.count_ones().shift_left::<1>()), rest)
            }
            few => (Self([0; LANES]), few),
        };
        for vector in rest {
            sum = sum.wrapping_add(vector.count_ones());
        }
        sum
    }
}

impl Selection<Lanes> for Places {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn compress(self, vector: Lanes, to: &mut [u16]) {
        let to = &mut to[..LANES];
        for (place, lane) in self.places.into_iter().zip(vector.0) {
            to[place % LANES] = lane;
        }
    }
}
