//! Compact collections of unit numbers. A job can have billions of units, so nothing may list them one by one.

use std::{collections::BTreeMap, iter, ops::Range};

/// A set of units, kept as ranges.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnitSet {
    /// From each range's end to its start, so that taking the lowest unit changes no key. Ranges do not touch.
    ranges: BTreeMap<u64, u64>,
    len: u64,
}

impl UnitSet {
    pub fn all(units: u64) -> Self {
        Self { ranges: (units > 0).then_some((units, 0)).into_iter().collect(), len: units }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn first(&self) -> Option<u64> {
        self.ranges.values().next().copied()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.ranges.iter().map(|(&end, &start)| start..end)
    }

    /// Adds a unit that is not in the set.
    pub fn insert(&mut self, unit: u64) {
        let start = self.ranges.remove(&unit).unwrap_or(unit);
        match self.ranges.range_mut(unit + 1..).next() {
            Some((_, next)) if *next == unit + 1 => *next = start,
            _ => drop(self.ranges.insert(unit + 1, start)),
        }
        self.len += 1;
    }

    /// Whether the unit was in the set.
    pub fn remove(&mut self, unit: u64) -> bool {
        let mut after = self.ranges.range_mut(unit.saturating_add(1)..);
        let Some((&end, start)) = after.next().filter(|(_, start)| **start <= unit) else { return false };
        let old_start = std::mem::replace(start, unit + 1);
        if unit + 1 == end {
            self.ranges.remove(&end);
        }
        if old_start < unit {
            self.ranges.insert(unit, old_start);
        }
        self.len -= 1;
        true
    }
}

/// A list of units that only grows, at about a byte each: every unit is stored as its distance from the last.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnitLog {
    bytes: Vec<u8>,
    last: u64,
}

impl UnitLog {
    pub fn push(&mut self, unit: u64) {
        put_varint(&mut self.bytes, u128::from(unit.abs_diff(self.last)) << 1 | u128::from(unit < self.last));
        self.last = unit;
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> + Clone {
        let (mut bytes, mut unit) = (self.bytes.as_slice(), 0);
        iter::from_fn(move || {
            let step = take_varint(&mut bytes)?;
            let distance = (step >> 1) as u64;
            unit = if step & 1 == 0 { unit + distance } else { unit - distance };
            Some(unit)
        })
    }
}

/// LEB128: seven bits a byte, lowest first.
pub(crate) fn put_varint(bytes: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub(crate) fn take_varint(bytes: &mut &[u8]) -> Option<u128> {
    let (mut value, mut shift) = (0, 0);
    while let [byte, rest @ ..] = *bytes {
        *bytes = rest;
        value |= u128::from(byte & 0x7f).checked_shl(shift)?;
        if *byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
    None
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_unit_set_behaves_as_a_set() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut set, mut model) = (UnitSet::all(40), (0..40).collect::<BTreeSet<u64>>());
        for _ in 0..2000 {
            let unit = rng.random_range(0..44);
            if rng.random() {
                assert_eq!(set.remove(unit), model.remove(&unit));
            } else if model.insert(unit) {
                set.insert(unit);
            }
            assert!(set.ranges().flatten().eq(model.iter().copied()));
            assert!(set.ranges().zip(set.ranges().skip(1)).all(|(left, right)| left.end < right.start));
            assert_eq!((set.len(), set.first()), (model.len() as u64, model.first().copied()));
        }
        assert!(!set.remove(u64::MAX));
    }

    #[test]
    fn a_unit_log_returns_what_was_pushed() {
        let units = [5, 6, 7, 0, 1 << 48, 3, 300];
        let mut log = UnitLog::default();
        units.into_iter().for_each(|unit| log.push(unit));
        assert!(log.iter().eq(units));
    }
}
