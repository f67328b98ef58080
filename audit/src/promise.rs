//! What a header says of its lines. Files may be shuffled, joined, cut or repeated, so lines are tied to a header by
//! the units that it lists, and never by their place.

use std::collections::BTreeMap;
use std::ops::Range;

use roaring::RoaringTreemap;

use crate::findings::Verdict;
use crate::header::{Header, UncheckedSum, size};

/// Some lines, and the sum of their subtotals.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Amount {
    pub units: u64,
    pub total: u128,
    /// That of the units that count symmetric solutions, which are not in the total.
    pub symmetric: u128,
}

impl Amount {
    pub(crate) fn add(&mut self, other: Amount) {
        (self.units, self.total) = (self.units.saturating_add(other.units), self.total.saturating_add(other.total));
        self.symmetric = self.symmetric.saturating_add(other.symmetric);
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Promise {
    job: String,
    /// It tells apart two merges of the same units.
    started_at: Option<String>,
    /// A file of version 0.1.0 that is short of its shards does not say which units it has.
    listed: Option<Vec<[u64; 2]>>,
    units: Option<u64>,
    /// A count that was killed never gave one.
    total: Option<u128>,
    symmetric: Option<u128>,
}

impl Promise {
    pub(crate) fn of(header: &Header) -> Promise {
        Promise {
            job: header.job.clone(),
            started_at: header.provenance.as_ref().and_then(|provenance| provenance.started_at.clone()),
            listed: header.listed(),
            units: header.units_promised(),
            total: header.total,
            symmetric: header.symmetric_total,
        }
    }

    /// `None` if it does not give a sum, or does not say of what.
    pub(crate) fn into_sum(self) -> Option<UncheckedSum> {
        Some(UncheckedSum { job: self.job, runs: self.listed?, total: self.total?, symmetric_total: self.symmetric })
    }

    pub(crate) fn of_sum(UncheckedSum { job, runs, total, symmetric_total: symmetric }: UncheckedSum) -> Promise {
        let units = Some(size(&runs));
        Promise { job, started_at: None, listed: Some(runs), units, total: Some(total), symmetric }
    }

    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.listed.iter().flatten().map(|&[start, end]| start..end)
    }

    /// Holds the lines that are `found` against it. Whether they are all there, so that their sum could be checked.
    pub(crate) fn judge(&self, found: Amount, verdict: &mut Verdict) -> bool {
        let Some(total) = self.total else { return false };
        let is_short = self.units.is_some_and(|units| found.units < units) && found.total <= total;
        for (name, promised, sum) in
            [("total", self.total, found.total), ("symmetricTotal", self.symmetric, found.symmetric)]
        {
            if let Some(promised) = promised.filter(|&promised| !is_short && promised != sum) {
                verdict.fail(format!("the header's {name} is {promised}, but the sum of the subtotals is {sum}"));
            }
        }
        !is_short
    }
}

/// Those of one file, each with the number of times that it stands there.
#[derive(Default)]
pub(crate) struct Promises(BTreeMap<Promise, u64>);

/// A file's lines.
pub(crate) struct Found<'a, F> {
    pub units: &'a RoaringTreemap,
    /// With every repeat.
    pub lines: Amount,
    pub has_half_a_line: bool,
    /// The amount of those of a set of units that are in a range.
    pub amount: F,
}

impl Promises {
    /// Whether it is new.
    pub(crate) fn add(&mut self, promise: Promise) -> bool {
        let copies = self.0.entry(promise).or_default();
        *copies += 1;
        *copies == 1
    }

    pub(crate) fn units(&self) -> u64 {
        self.0.keys().filter_map(|promise| promise.units).fold(0, u64::saturating_add)
    }

    /// Checks every sum that can be, and that no line is without a header. Returns the promises that lack lines.
    pub(crate) fn judge(
        mut self,
        found: Found<impl Fn(&RoaringTreemap, Range<u64>) -> Amount>,
        verdict: &mut Verdict,
    ) -> Vec<Promise> {
        let closed: std::collections::BTreeSet<String> =
            self.0.keys().filter(|promise| promise.total.is_some()).map(|promise| promise.job.clone()).collect();
        self.0.retain(|promise, _| promise.total.is_some() || !closed.contains(&promise.job));

        let (mut unlisted, mut short) = (found.units.clone(), Vec::new());
        for promise in self.0.keys().filter(|promise| promise.listed.is_some()) {
            let mut amount = Amount::default();
            for range in promise.ranges() {
                amount.add((found.amount)(found.units, range.clone()));
                unlisted.remove_range(range);
            }
            short.extend((!promise.judge(amount, verdict)).then(|| promise.clone()));
        }

        let rest = (found.amount)(&unlisted, 0..u64::MAX);
        let vague: Vec<_> = self.0.keys().filter(|promise| promise.listed.is_none()).collect();
        let with_copies = || self.0.iter().flat_map(|(promise, &copies)| (0..copies).map(move |_| promise));
        if add_up_to(vague.iter().copied(), rest) || (!vague.is_empty() && add_up_to(with_copies(), found.lines)) {
            return short;
        }
        match vague[..] {
            [only] if self.0.len() == 1 && only.units.is_none_or(|units| rest.units <= units) => {
                // The first format did not say how many units a part has, so only half a line shows a cut.
                let is_cut = only.units.is_none() && found.has_half_a_line && Some(rest.total) <= only.total;
                short.extend((is_cut || !only.judge(rest, verdict)).then(|| only.clone()));
            }
            [_, ..] if self.0.len() > 1 => verdict.fail(
                "its lines do not add up to its headers' totals, and a header does not list its units; \
                 merge the files that were joined one by one",
            ),
            _ => verdict.fail("it has more lines than its header says"),
        }
        short
    }
}

fn add_up_to<'a>(promises: impl Iterator<Item = &'a Promise>, found: Amount) -> bool {
    let (mut sum, mut has_every_number, mut has_every_symmetric) = (Amount::default(), true, true);
    for promise in promises {
        let Some(total) = promise.total else { return false };
        sum.add(Amount { units: promise.units.unwrap_or(0), total, symmetric: promise.symmetric.unwrap_or(0) });
        has_every_number &= promise.units.is_some();
        has_every_symmetric &= promise.symmetric.is_some();
    }
    sum.total == found.total
        && (sum.units == found.units || !has_every_number)
        && (sum.symmetric == found.symmetric || !has_every_symmetric)
}
