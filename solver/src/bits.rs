//! Sets of rows or columns, as bit masks.

/// The mask of the `count` lowest bits, for `count` up to 32.
pub(crate) fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

/// The positions of the set bits, in ascending order.
pub(crate) fn ones(mut mask: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// The even positions of a mask.
pub(crate) const EVEN: u32 = 0x5555_5555;

/// Twice the distance of a row or column from the middle of the board.
pub(crate) fn off_centre(line: u32, n: u32) -> u32 {
    (2 * line + 1).abs_diff(n)
}

/// Bits 0, 2, 4 and so on, side by side.
pub(crate) fn even_bits(mask: u32) -> u16 {
    let steps = [(1, 0x3333_3333), (2, 0x0f0f_0f0f), (4, 0x00ff_00ff), (8, 0xffff)];
    steps.iter().fold(mask & EVEN, |mask, (shift, keep)| (mask | mask >> shift) & keep) as u16
}

/// The inverse of [`even_bits`].
pub(crate) fn to_even_bits(half: u16) -> u32 {
    let steps = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, EVEN)];
    steps.iter().fold(half.into(), |mask, (shift, keep)| (mask | mask << shift) & keep)
}

/// The `count` lowest bits in reverse order.
pub(crate) fn reversed(mask: u32, count: u32) -> u32 {
    mask.reverse_bits().checked_shr(32 - count).unwrap_or(0)
}
