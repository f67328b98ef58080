//! Recounts units with the plain kernel, which shares no counting code with the kernels that workers use.

use std::collections::{BTreeMap, BinaryHeap};
use std::io::{Read, Seek};
use std::mem;
use std::num::NonZeroUsize;

use nqueens_solver::{Kernel, Plan};
use nqueens_worker::Pool;

use super::check::{Audit, Faults, Finding};
use crate::local;
use crate::progress::Progress;

/// Units held in memory at a time when all are recounted.
const BATCH_UNITS: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub enum Recount {
    Sample(usize),
    All,
}

/// What the file says of a unit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    solutions: u128,
    worker: String,
}

/// Recounts units among the `units_found` in the file. Returns how many, and the first that is wrong.
pub fn recount(
    audit: &mut Audit<impl Read + Seek>,
    units_found: u64,
    which: Recount,
    seed: u64,
    threads: NonZeroUsize,
) -> anyhow::Result<(u64, Option<Finding>)> {
    let mut recounter = Recounter {
        pool: Pool::new(Kernel::Plain, threads)?,
        plan: audit.plan.clone(),
        progress: Progress::start(0.0),
        units: units_found,
        units_done: 0,
        wrong: Faults::default(),
    };
    let mut batch = BTreeMap::new();
    match which {
        Recount::Sample(size) if (size as u64) < units_found => {
            recounter.units = size as u64;
            batch = sample(audit, size, seed)?;
        }
        _ => audit.units(|line| {
            batch.insert(line.unit, Claim { solutions: line.solutions, worker: line.worker.into_owned() });
            if batch.len() < BATCH_UNITS { Ok(()) } else { recounter.recount(mem::take(&mut batch)) }
        })?,
    }
    recounter.recount(batch)?;
    Ok((recounter.units_done, recounter.wrong.finding()))
}

/// The units that draw the lowest lots. A seed picks the same ones in any order of the lines, and in every release.
fn sample(audit: &mut Audit<impl Read + Seek>, size: usize, seed: u64) -> anyhow::Result<BTreeMap<u64, Claim>> {
    let mut lowest = BinaryHeap::new();
    audit.units(|line| {
        let lot = split_mix(split_mix(seed) ^ line.unit);
        if lowest.len() < size || lowest.peek().is_some_and(|&(highest, _, _)| lot < highest) {
            lowest.push((lot, line.unit, Claim { solutions: line.solutions, worker: line.worker.into_owned() }));
        }
        if lowest.len() > size {
            lowest.pop();
        }
        Ok(())
    })?;
    Ok(lowest.into_iter().map(|(_, unit, claim)| (unit, claim)).collect())
}

/// One step of the SplitMix64 generator. The generators of `rand` may change between its releases.
fn split_mix(state: u64) -> u64 {
    let mixed = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

struct Recounter {
    pool: Pool,
    plan: Plan,
    progress: Progress,
    units: u64,
    units_done: u64,
    wrong: Faults,
}

impl Recounter {
    fn recount(&mut self, claims: BTreeMap<u64, Claim>) -> anyhow::Result<()> {
        local::count_units(&mut self.pool, &self.plan, claims.keys().copied(), |batch| {
            for counted in batch {
                let (unit, recounted) = (counted.unit, counted.subtotal);
                let Claim { solutions, worker } = &claims[&unit];
                if *solutions != recounted {
                    self.wrong.add(unit, || {
                        format!(
                            "unit {unit} is wrong: {worker:?} counted {solutions}, and the recount gives {recounted}"
                        )
                    });
                }
                self.units_done += 1;
            }
            self.progress.advance(self.units_done as f64 / self.units as f64, self.units_done, self.units);
            Ok(())
        })
    }
}
