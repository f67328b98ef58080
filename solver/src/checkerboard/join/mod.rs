//! The join: list each [`lattice`]'s placements, and count the pairs with no diagonal in common.
//!
//! ```text
//!     A c A c      A and d, in the even columns, are each colour's vector side.
//!     d B d B      B and c, in the odd columns, are its scalar side.
//! ```
//!
//! [`walk`] goes through a tile's sets of rows. For each, a colour's [`table`] is filled by testing all [`pairs`], or
//! by a [`search`] if the colour is crowded, and [`product`] multiplies the two. The [`model`] chooses between them.
//! A big unit of `checkerboard/2` or `/3` is counted [`across`] instead.

pub(super) mod across;
mod lattice;
mod limits;
mod model;
mod overhang;
mod pairs;
mod product;
mod scalar_side;
mod search;
mod slices;
mod table;
#[cfg(test)]
mod tests;
mod vector_side;
mod walk;

use std::time::Duration;

use limits::Sample;
pub(super) use model::Model;
pub(super) use scalar_side::Shelf;
pub(super) use walk::{Tables, Walk};

use super::board::Tile;
use crate::{
    shuffle::mix,
    simd::Simd,
    stop::{self, Stopped},
};

/// The tile's weighted solutions.
pub(super) fn subtotal<S: Simd>(walk: &Walk<S>) -> Result<u128, Stopped> {
    let mut sum = 0;
    walk.for_each_row_set(&mut |tables| sum += product::weighted(tables, &walk.tile.layout.ranking))?;
    Ok(sum)
}

/// Estimates the time for the tile from about one part in `one_in` of it. That is some of its odd rows, if it has many,
/// and one chunk of its columns. Those are timed without their pairing, and again with a sample of it.
pub(super) fn time_part<S: Simd>(walk: &Walk<S>, one_in: u64, random: u64) -> Result<Duration, Stopped> {
    // With fewer odd rows than this for each of the even ones, listing those would weigh more than it does in the whole.
    const ODD_TO_EVEN: usize = 12;
    let Tile { even_rows, odd_rows: all, even_columns, .. } = walk.tile;
    let taken = (all.len() / one_in as usize).max(ODD_TO_EVEN * even_rows.len()).min(all.len());
    let odd_rows: Vec<_> =
        (0..taken).map(|turn| all[(turn * all.len() + mix(random) as usize % all.len()) / taken]).collect();
    let chunks: Vec<_> = even_columns.chunks(walk.chunk_len()).collect();
    let tile = Tile { odd_rows: &odd_rows, even_columns: chunks[(random >> 32) as usize % chunks.len()], ..walk.tile };
    let scale = (all.len() * chunks.len()) as f64 / taken as f64;

    let time_with = |sample| stop::timed(|| subtotal(&Walk { tile, shelves: None, sample, ..*walk }));
    // Each noisy millisecond between the two runs is multiplied by this.
    let one_in = ((one_in as f64 / scale) as u64).min(32);
    if one_in <= 3 {
        return Ok(time_with(Sample::ALL)?.mul_f64(scale));
    }
    let sampled = time_with(Sample { one_in, phase: random % one_in })?;
    let fixed = time_with(Sample::NONE)?.min(sampled);
    Ok((fixed + (sampled - fixed) * one_in as u32).mul_f64(scale))
}
