//! Picking units to recount.

use std::collections::BinaryHeap;

use nqueens_solver::split_mix;
use roaring::RoaringTreemap;

/// The `size` units that draw the lowest lots. A seed picks the same ones in every release.
pub fn sample(units: &RoaringTreemap, size: u64, seed: u64) -> RoaringTreemap {
    if size >= units.len() {
        return units.clone();
    }
    let mut lowest = BinaryHeap::new();
    for unit in units {
        let lot = (split_mix(split_mix(seed) ^ unit), unit);
        if (lowest.len() as u64) < size {
            lowest.push(lot);
        } else if let Some(mut highest) = lowest.peek_mut().filter(|highest| lot < **highest) {
            *highest = lot;
        }
    }
    lowest.into_iter().map(|(_, unit)| unit).collect()
}
