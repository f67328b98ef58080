//! A family's counters, by slot and member.
//!
//! They are 16 bits wide and saturate. A piece of a base that fills one is counted again, in halves.

use crate::simd::Bytewise;

/// A vector of the table. With up to four lanes it has four counters for each of four members; else sixteen for one.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Counters(pub [u16; 16]);

pub const fn members_per_vector(lanes: usize) -> usize {
    if lanes <= 4 { 4 } else { 1 }
}

/// The place in its vector of a member's counter. Each lane has an equal run of the member's counters.
#[inline(always)]
pub fn place(lanes: usize, member: usize, counter: usize) -> usize {
    if members_per_vector(lanes) == 1 { counter } else { counter / 2 * 8 + member % 4 * 2 + counter % 2 }
}

/// Adds up each lane's counters into `cells`, by member, lane and slot. `by_counter` is scratch memory.
/// Returns the largest sum, which is `u16::MAX` if anything saturated.
#[inline(always)]
pub fn read<B: Bytewise, const LANES: usize>(
    simd: B,
    table: &[Counters],
    width: usize,
    by_counter: &mut [u16],
    cells: &mut [u16],
) -> u16 {
    let (members, slots) = (members_per_vector(LANES), table.len() / width);
    let (per_lane, mut largest) = (16 / members / LANES, [0; 16]);
    for (column, cells) in cells.chunks_mut(members * LANES * slots).enumerate() {
        let by_eights = by_counter.as_chunks_mut::<8>().0;
        for (eight, rows) in table.chunks_exact(8 * width).enumerate() {
            let vectors = std::array::from_fn(
                #[inline(always)]
                |row| &rows[row * width + column].0,
            );
            for (counter, halves) in simd.transpose(vectors).iter().enumerate() {
                by_eights[counter * (slots / 8) + eight] = halves.as_chunks().0[0];
                by_eights[(8 + counter) * (slots / 8) + eight] = halves.as_chunks().0[1];
            }
        }
        for (row, cells) in cells.chunks_exact_mut(slots).enumerate() {
            for (sixteen, cells) in cells.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                let mut sums = [0u16; 16];
                for counter in 0..per_lane {
                    let place = place(LANES, row / LANES, row % LANES * per_lane + counter);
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
