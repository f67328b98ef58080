//! The fixed pseudo-random order of a plan's units.
//!
//! It is part of every scheme, so it cannot come from a crate that might change its output.

/// The output function of Steele, Lea and Flood's SplitMix64.
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// A permutation of `0..count`: a Feistel network on the next even power of two, repeated until it lands in range.
pub(crate) fn shuffled(mut index: u64, count: u64) -> u64 {
    let half = (u64::BITS - (count - 1).leading_zeros()).div_ceil(2);
    let mask = (1 << half) - 1;
    loop {
        let (mut left, mut right) = (index >> half, index & mask);
        for round in 0..6 {
            (left, right) = (right, left ^ mix(right << 3 | round) & mask);
        }
        index = left << half | right;
        if index < count {
            return index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_appears_once() {
        for count in (1..70).chain([1000, 4097]) {
            let mut seen: Vec<u64> = (0..count).map(|index| shuffled(index, count)).collect();
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..count));
        }
    }

    #[test]
    fn an_initial_run_is_spread_evenly() {
        let mut tenths = [0; 10];
        (0..10_000).for_each(|index| tenths[(shuffled(index, 1_000_000) / 100_000) as usize] += 1);
        assert!(tenths.iter().all(|count| (880..1120).contains(count)), "{tenths:?}");
    }
}
