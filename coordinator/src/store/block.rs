//! The entries of 128 consecutive units, which share a row.
//!
//! An entry is a run of varints: the unit's place in the block, the subtotal, the worker, and the recheck. That is
//! 0 for not chosen, 1 for due, 2 and a worker for confirmed, or 3, a worker and its subtotal for disputed.

use std::iter;

use super::Fault;
use crate::{
    records::{Entry, Recheck, Vote, WorkerKey},
    units::{put_varint, take_varint},
};

pub(super) const UNITS: u64 = 128;

/// In the order of their units.
#[derive(Default)]
pub(super) struct Block(Vec<(u64, Entry)>);

impl Block {
    pub fn entries(&self) -> &[(u64, Entry)] {
        &self.0
    }

    pub fn set(&mut self, unit: u64, entry: Option<Entry>) {
        match (self.0.binary_search_by_key(&unit, |&(unit, _)| unit), entry) {
            (Ok(index), Some(entry)) => self.0[index].1 = entry,
            (Err(index), Some(entry)) => self.0.insert(index, (unit, entry)),
            (Ok(index), None) => drop(self.0.remove(index)),
            (Err(_), None) => {}
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(16 * self.0.len());
        for &(unit, Entry { vote, recheck }) in &self.0 {
            let recheck: &[u128] = match recheck {
                Recheck::NotChosen => &[0],
                Recheck::Due => &[1],
                Recheck::Confirmed(worker) => &[2, worker.0.into()],
                Recheck::Disputed(dissent) => &[3, dissent.worker.0.into(), dissent.subtotal],
            };
            for &number in [(unit % UNITS).into(), vote.subtotal, vote.worker.0.into()].iter().chain(recheck) {
                put_varint(&mut bytes, number);
            }
        }
        bytes
    }

    pub fn decode(index: u64, mut bytes: &[u8]) -> Result<Self, Fault> {
        let entries = iter::from_fn(|| (!bytes.is_empty()).then(|| decode_entry(index, &mut bytes)));
        let entries = entries.collect::<Option<Vec<_>>>().filter(|all| all.is_sorted_by(|a, b| a.0 < b.0));
        entries.map(Self).ok_or_else(|| Fault::Damaged(format!("block {index} of subtotals is malformed")))
    }
}

fn decode_entry(index: u64, bytes: &mut &[u8]) -> Option<(u64, Entry)> {
    let mut next = || take_varint(bytes);
    let key = |number: u128| u32::try_from(number).ok().map(WorkerKey);
    let place = next().filter(|&place| place < UNITS.into())? as u64;
    let vote = Vote { subtotal: next()?, worker: key(next()?)? };
    let recheck = match next()? {
        0 => Recheck::NotChosen,
        1 => Recheck::Due,
        2 => Recheck::Confirmed(key(next()?)?),
        3 => Recheck::Disputed(Vote { worker: key(next()?)?, subtotal: next()? }),
        _ => return None,
    };
    Some((index.checked_mul(UNITS)? + place, Entry { vote, recheck }))
}
