//! Multiplying the two colours' tables, with each cell's weight for symmetry.

use super::walk::Tables;
use crate::checkerboard::board::Ranking;
use crate::simd::{MAX_LANES, Simd};

/// The weighted solutions of one set of rows.
pub(super) fn weighted<S: Simd>(tables: &Tables<S>, ranking: &Ranking) -> u128 {
    let rank = tables.even_rows.prospect.top;
    let odd_row_ties = tables.odd_rows.prospect.ties(rank);
    let mut sum = 0;
    // The slots ascend by prospect, so all but the last few are one run without ties.
    let untied = tables.odd_columns.partition_point(|set| set.prospect.top < rank);
    for slots in std::iter::once(0..untied).chain((untied..tables.odd_columns.len()).map(|slot| slot..slot + 1)) {
        if slots.is_empty() {
            continue;
        }
        let ties =
            tables.even_rows.prospect.reached_by + odd_row_ties + tables.odd_columns[slots.start].prospect.ties(rank);
        let weight = |lane_ties: u8| ranking.weight(ties + lane_ties, odd_row_ties > 0);
        let usual = weight(0);
        for (block, lanes) in tables.lanes.chunks(S::LANES).enumerate() {
            let mut weights = [0; MAX_LANES];
            for (lane_weight, &lane) in weights.iter_mut().zip(lanes) {
                let columns = &tables.even_columns[usize::from(lane)];
                let lane_ties = columns.prospect.ties(rank);
                *lane_weight = columns.mirror_factor * if lane_ties == 0 { usual } else { weight(lane_ties) };
            }
            sum += tables.white.dot(tables.black, block, slots.clone(), &weights);
        }
    }
    sum
}
