//! The entries of 128 consecutive units, which share a row.
//!
//! An entry is a run of varints: the unit's place in the block, then 0 for a request. For a vote it is 1 more than the
//! number of its engine, which is 0 if none was named, then the worker and the subtotal. New entries are appended.

use std::iter;

use nqueens_solver::Engine;
use unsigned_varint::encode;

use super::error::Fault;
use crate::records::{BLOCK_UNITS, Block, Entry, Vote, WorkerKey};

pub(super) fn append(bytes: &mut Vec<u8>, entries: &[(u64, Entry)]) {
    for (unit, entry) in entries {
        put_varint(bytes, (unit % BLOCK_UNITS).into());
        let Entry::Vote(Vote { worker, subtotal, engine }) = *entry else {
            put_varint(bytes, 0);
            continue;
        };
        let engine = engine.map_or(0, |engine| engine as u128);
        [1 + engine, worker.0.into(), subtotal].into_iter().for_each(|number| put_varint(bytes, number));
    }
}

pub(super) fn decode_entry(unit: u64, numbers: &mut Numbers<'_>, block: &mut Block) -> Option<()> {
    let entry = match numbers.next()?.checked_sub(1) {
        None => Entry::Request,
        Some(number) => {
            let known = || Engine::ALL.iter().copied().find(|&engine| engine as u128 == number);
            let engine = if number == 0 { None } else { Some(known()?) };
            Entry::Vote(Vote { worker: numbers.worker()?, subtotal: numbers.next()?, engine })
        }
    };
    block.push((unit, entry));
    Some(())
}

/// Reads what follows a unit's place, in one format.
pub(super) type Decoder = fn(u64, &mut Numbers<'_>, &mut Block) -> Option<()>;

pub(super) fn decode(index: u64, bytes: &[u8], decoder: Decoder) -> Result<Block, Fault> {
    let (mut numbers, mut block) = (Numbers(bytes), Block::with_capacity(BLOCK_UNITS as usize + 8));
    let step = || {
        (!numbers.0.is_empty()).then(|| {
            let place = numbers.next().filter(|&place| place < BLOCK_UNITS.into())? as u64;
            decoder(index.checked_mul(BLOCK_UNITS)? + place, &mut numbers, &mut block)
        })
    };
    let decoded: Option<()> = iter::from_fn(step).collect();
    decoded.map(|()| block).ok_or_else(|| Fault::Damaged(format!("block {index} of subtotals is malformed")))
}

fn put_varint(bytes: &mut Vec<u8>, value: u128) {
    bytes.extend_from_slice(encode::u128(value, &mut encode::u128_buffer()));
}

pub(super) struct Numbers<'a>(&'a [u8]);

impl Numbers<'_> {
    pub(super) fn next(&mut self) -> Option<u128> {
        let (value, rest) = unsigned_varint::decode::u128(self.0).ok()?;
        self.0 = rest;
        Some(value)
    }

    pub(super) fn worker(&mut self) -> Option<WorkerKey> {
        u32::try_from(self.next()?).ok().map(WorkerKey)
    }
}
