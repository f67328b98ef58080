//! The join: list each [`lattice`]'s placements, and count the pairs with no diagonal in common.
//!
//! ```text
//!     A c A c      A and d, in the even columns, are each colour's vector side.
//!     d B d B      B and c, in the odd columns, are its scalar side.
//! ```
//!
//! [`walk`] goes through a tile's sets of rows. For each, a colour's [`table`] is filled by testing all [`pairs`], or
//! by a [`search`] if the colour is crowded, and [`product`] multiplies the two. The [`model`] chooses between them.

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
pub use model::Model;
pub use scalar_side::Shelf;
pub use walk::{Tables, Walk};

use super::board::Tile;
use crate::{
    simd::Simd,
    stop::{self, Stopped},
};

/// The tile's weighted solutions.
pub fn subtotal<S: Simd>(walk: &Walk<S>) -> Result<u128, Stopped> {
    let mut sum = 0;
    walk.for_each_row_set(&mut |tables| sum += product::weighted(tables, &walk.tile.layout.ranking))?;
    Ok(sum)
}

/// Times one chunk of the columns without its pairing, and again with a sample of it.
pub fn time_part<S: Simd>(walk: &Walk<S>, one_in: u64, random: u64) -> Result<Duration, Stopped> {
    let chunks: Vec<_> = walk.tile.even_columns.chunks(walk.chunk_len()).collect();
    let tile = Tile { even_columns: chunks[(random >> 32) as usize % chunks.len()], ..walk.tile };
    let time_with = |sample| stop::timed(|| subtotal(&Walk { tile, shelves: None, sample, ..*walk }));
    // Each noisy millisecond between the two runs is multiplied by this.
    let one_in = (one_in / chunks.len() as u64).clamp(1, 32);
    let sampled = time_with(Sample { one_in, phase: random % one_in })?;
    let fixed = if one_in > 1 { time_with(Sample::NONE)?.min(sampled) } else { sampled };
    Ok((fixed + (sampled - fixed) * one_in as u32) * chunks.len() as u32)
}
