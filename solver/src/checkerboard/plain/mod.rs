//! The checkerboard method as it was published: visit every placement of one colour, and tally its columns.
//!
//! It works on the whole board's rows and columns, and shares no listing, joining or pruning with the tuned kernels.

mod tabulator;
mod timing;

use std::sync::atomic::AtomicBool;

use tabulator::{MAX_CELLS, Tabulator};
pub(super) use timing::time_part;

use super::board::{Tile, up_to};
use crate::{
    bits::{low_bits, to_even_bits},
    stop::Stopped,
};

pub(super) fn count(tile: &Tile, stop: &AtomicBool) -> Result<u128, Stopped> {
    let (board, ranking) = (&tile.layout.board, &tile.layout.ranking);
    let mut subtotal = 0;
    for even_rows in tile.even_rows {
        let rank = even_rows.prospect.top;
        let odd_columns = up_to(rank, tile.odd_columns);
        for even_columns in up_to(rank, tile.even_columns).chunks(MAX_CELLS / odd_columns.len().max(1)) {
            let [white, black] = [0, 1].map(|colour| Tabulator::new(board, colour, [even_columns, odd_columns]));
            for odd_rows in up_to(rank, tile.odd_rows) {
                let white_rows = to_even_bits(even_rows.lines) | to_even_bits(odd_rows.lines) << 1;
                let white = white.table(white_rows, stop)?;
                let black = black.table(white_rows ^ low_bits(board.n), stop)?;
                let column_sets = even_columns.iter().flat_map(|even| odd_columns.iter().map(move |odd| (even, odd)));
                for ((even, odd), (white, black)) in column_sets.zip(white.into_iter().zip(black)) {
                    let ties = [even_rows, odd_rows, even, odd].map(|set| set.prospect.ties(rank));
                    let solutions = u128::from(white) * u128::from(black);
                    if solutions > 0 {
                        let weight = ranking.weight(ties.iter().sum(), ties[1] > 0) * even.mirror_factor;
                        subtotal += u128::from(weight) * solutions;
                    }
                }
            }
        }
    }
    Ok(subtotal)
}
