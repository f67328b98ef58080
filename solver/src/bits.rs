//! Sets of rows or columns, as bit masks.

/// The mask of the `count` lowest bits, for `count` up to 32.
pub fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

/// The positions of the set bits, in ascending order.
pub fn ones(mut mask: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// The even positions of a mask.
pub const EVEN: u32 = 0x5555_5555;

/// Twice the distance of a row or column from the middle of the board.
pub fn off_centre(line: u32, n: u32) -> u32 {
    (2 * line + 1).abs_diff(n)
}
