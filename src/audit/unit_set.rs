//! A set of units, at about two bits each when they are dense.

use std::collections::BTreeMap;

const PAGE_UNITS: u64 = 256;

/// Memory follows the units inserted, not the number of units that a header claims.
#[derive(Default)]
pub struct UnitSet {
    pages: BTreeMap<u64, [u64; PAGE_UNITS as usize / 64]>,
    len: u64,
}

impl UnitSet {
    /// Returns whether the unit is new.
    pub fn insert(&mut self, unit: u64) -> bool {
        let word = &mut self.pages.entry(unit / PAGE_UNITS).or_default()[(unit % PAGE_UNITS / 64) as usize];
        let bit = 1 << (unit % 64);
        let is_new = *word & bit == 0;
        *word |= bit;
        self.len += u64::from(is_new);
        is_new
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn first_absent(&self) -> u64 {
        let unbroken = (0..).zip(&self.pages).take_while(|&(expected, (&page, _))| page == expected);
        let mut present = 0;
        for word in unbroken.flat_map(|(_, (_, words))| words) {
            present += u64::from(word.trailing_ones());
            if *word != u64::MAX {
                break;
            }
        }
        present
    }
}

#[cfg(test)]
mod tests {
    use super::UnitSet;

    #[test]
    fn finds_a_gap_at_any_edge_of_a_word_or_a_page() {
        for gap in [0..1, 63..64, 64..65, 255..256, 256..257, 256..512, 0..256, 999..1000] {
            let mut set = UnitSet::default();
            assert!((0..1000).rev().filter(|unit| !gap.contains(unit)).all(|unit| set.insert(unit)));
            assert!(!set.insert(700));
            assert_eq!((set.first_absent(), set.len()), (gap.start, 1000 - (gap.end - gap.start)));
        }
    }
}
