//! 8 lanes in plain Rust, which the compiler maps to the target's baseline vectors.

use std::array::from_fn;

use super::{DE_BRUIJN, Selection, Simd, Vector, bit_operators, by_de_bruijn};

const LANES: usize = 8;

#[derive(Clone, Copy)]
pub struct Portable;

#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Lanes([u16; LANES]);

/// Where each lane is stored. One that is not selected is overwritten by the next.
#[derive(Clone, Copy)]
pub struct Places {
    places: [usize; LANES],
    count: usize,
}

impl Simd for Portable {
    const LANES: usize = LANES;
    type Vector = Lanes;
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
