//! Shards: the I-th of K runs of a plan's units.
//!
//! A shard's ends depend only on the fractions (I - 1) / K and I / K. So 1/2 is exactly 1/4 and 2/4, and sites may
//! split their shares again as they like.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

const MAX_SHARDS: u32 = 1_000_000;
/// More missing shards than this are named as ranges.
const MOST_NAMED: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    /// From 1.
    index: u32,
    count: u32,
}

/// How far through a plan a shard starts or ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fraction {
    pub above: u64,
    pub below: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    pub(crate) fn ends(self) -> [Fraction; 2] {
        [self.index - 1, self.index].map(|above| Fraction { above: above.into(), below: self.count.into() })
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        parse().filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= MAX_SHARDS).ok_or_else(|| {
            format!("a shard is I/K, such as 3/8: the I-th of K, where I is 1 to K and K is at most {MAX_SHARDS}")
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// The units from `start` up to, but not including, `end`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// Such as `3/8`, if they are a shard.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub shard: String,
}

impl Span {
    pub fn units(&self) -> Range<u64> {
        self.start..self.end
    }
}

/// Names shards that hold all the `missing` units. It needs no plan file: each gap lies between the ends of `known` shards.
pub(crate) fn name_missing(missing: impl Iterator<Item = Range<u64>>, known: &BTreeSet<Span>, units: u64) -> String {
    let [first, last] = Shard::WHOLE.ends();
    let (mut ends, mut counts) = (vec![(0, first), (units, last)], BTreeSet::new());
    for (span, shard) in known.iter().filter_map(|span| Some((span, span.shard.parse::<Shard>().ok()?))) {
        ends.extend([span.start, span.end].into_iter().zip(shard.ends()));
        counts.insert(u64::from(shard.count));
    }
    let compare = |left: Fraction, right: Fraction| (left.above * right.below).cmp(&(right.above * left.below));
    ends.sort_by(|left, right| left.0.cmp(&right.0).then(compare(left.1, right.1)));
    let gaps = missing.map(|gap| {
        let from = ends[ends.partition_point(|end| end.0 <= gap.start) - 1].1;
        let to = ends[ends.partition_point(|end| end.0 < gap.end)].1;
        // Shards of different plan files need not be in order.
        if compare(from, to).is_lt() { [from, to] } else { [first, last] }
    });

    let mut shards: BTreeMap<u64, RoaringBitmap> = BTreeMap::new();
    for [from, to] in gaps.collect::<BTreeSet<_>>() {
        let fits = |count: &&u64| [from, to].iter().all(|end| (end.above * **count).is_multiple_of(end.below));
        let count = *counts.iter().find(fits).or(counts.last()).unwrap_or(&1);
        let (before, through) = (from.above * count / from.below, (to.above * count).div_ceil(to.below));
        shards.entry(count).or_default().insert_range(before as u32 + 1..=through as u32);
    }
    let total: u64 = shards.values().map(RoaringBitmap::len).sum();
    let names = shards.iter().map(|(count, indexes)| match total {
        ..=MOST_NAMED => indexes.iter().map(|index| format!("{index}/{count}")).collect::<Vec<_>>().join(", "),
        _ => format!("{} of {count}", as_ranges(indexes)),
    });
    format!("{} {}", if total == 1 { "shard" } else { "shards" }, names.collect::<Vec<_>>().join(", "))
}

/// As Slurm's `--array` takes them: `3,5-9`.
fn as_ranges(indexes: &RoaringBitmap) -> String {
    let mut indexes = indexes.iter();
    let name = |(first, last): (u32, u32)| if first == last { first.to_string() } else { format!("{first}-{last}") };
    std::iter::from_fn(|| indexes.next_range()).map(|run| name(run.into_inner())).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For a plan of 1200 units of equal cost.
    fn named(known: &[&str], missing: &[(u64, u64)]) -> String {
        let span = |name: &&str| {
            let [start, end] = name.parse::<Shard>().unwrap().ends().map(|end| 1200 * end.above / end.below);
            Span { start, end, shard: name.to_string() }
        };
        name_missing(missing.iter().map(|&(start, end)| start..end), &known.iter().map(span).collect(), 1200)
    }

    #[test]
    fn gaps_are_named_as_the_shards_around_them_are() {
        assert_eq!(named(&["1/4", "3/4"], &[(300, 600), (900, 1200)]), "shards 2/4, 4/4");
        assert_eq!(named(&["1/4", "2/4"], &[(310, 311), (599, 1200)]), "shards 2/4, 3/4, 4/4");
        assert_eq!(named(&["1/2", "5/8", "6/8"], &[(599, 600), (900, 1200)]), "shards 1/2, 7/8, 8/8");
        assert_eq!(named(&["1/3", "2/2"], &[(400, 600)]), "shard 2/3");
        assert_eq!(named(&["2/100", "4/100"], &[(0, 12), (24, 36), (48, 1200)]), "shards 1,3,5-100 of 100");
        assert_eq!(named(&[], &[(5, 6)]), "shard 1/1");
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!("3/8".parse::<Shard>().unwrap().to_string(), "3/8");
        for bad in ["0/8", "9/8", "1/0", "3", "-1/8", "1/2/3", "1/1000001", ""] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
    }
}
