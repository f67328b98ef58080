//! A family's counters, by slot and member.
//!
//! They are 16 bits wide and saturate. A piece of a base that fills one is counted again, in halves.

use crate::simd::Wordwise;

/// The counters in a cache line.
pub(super) const LINE: usize = 32;

/// Zeroes `len` counters that start on a cache line.
pub(super) fn cleared(room: &mut Vec<u16>, len: usize) -> &mut [u16] {
    room.clear();
    room.resize(len + LINE, 0);
    let start = room.as_ptr().align_offset(2 * LINE).min(LINE);
    &mut room[start..][..len]
}

/// Adds up each lane's counters into `cells`, by member, lane and slot. A slot has `width` counters, and `by_counter`
/// is scratch memory. Returns the largest sum, which is `u16::MAX` if anything saturated.
#[inline(always)]
pub(super) fn read<W: Wordwise, const LANES: usize>(
    simd: W,
    table: &[u16],
    width: usize,
    by_counter: &mut [u16],
    cells: &mut [u16],
) -> u16 {
    let (slots, per_lane, mut largest) = (table.len() / width, W::counters(LANES) / LANES, [0; 16]);
    let (table, width, sixteens) = (table.as_chunks::<16>().0, width / 16, W::counters(LANES) / 4);
    for (quartet, cells) in cells.chunks_mut(4 * LANES * slots).enumerate() {
        let by_eights = by_counter.as_chunks_mut::<8>().0;
        for (eight, rows) in table.chunks_exact(8 * width).enumerate() {
            for sixteen in 0..sixteens {
                let numbers = std::array::from_fn(
                    #[inline(always)]
                    |row| &rows[row * width + quartet * sixteens + sixteen],
                );
                for (counter, halves) in (16 * sixteen..).zip(simd.transpose(numbers).iter()) {
                    by_eights[counter * (slots / 8) + eight] = halves.as_chunks().0[0];
                    by_eights[(8 + counter) * (slots / 8) + eight] = halves.as_chunks().0[1];
                }
            }
        }
        for (row, cells) in cells.chunks_exact_mut(slots).enumerate() {
            for (sixteen, cells) in cells.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                let mut sums = [0u16; 16];
                for counter in 0..per_lane {
                    let place = W::counter_place(LANES, row / LANES, row % LANES * per_lane + counter);
                    let counts = by_counter.as_chunks::<16>().0[place * (slots / 16) + sixteen];
                    for slot in 0..16 {
                        sums[slot] = sums[slot].saturating_add(counts[slot]);
                    }
                }
                for slot in 0..16 {
                    largest[slot] = sums[slot].max(largest[slot]);
                }
                *cells = sums;
            }
        }
    }
    largest.into_iter().fold(0, u16::max)
}
