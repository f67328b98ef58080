//! The time for a tile, from random subtrees of its searches. This is Knuth's estimator.

use std::{sync::atomic::AtomicBool, time::Duration};

use super::tabulator::{MAX_CELLS, Tabulator};
use crate::{
    bits::{EVEN, low_bits, ones, to_even_bits},
    checkerboard::board::{Tile, up_to},
    shuffle::mix,
    stop::{self, Stopped},
};

/// For each colour, so many tables are picked, and so many subtrees of each.
const TABLES: u32 = 12;
const SUBTREES: u32 = 24;

/// Estimates the time of [`super::count`] from about one part in `one_in` of it.
pub(crate) fn time_part(tile: &Tile, one_in: u64, mut random: u64, stop: &AtomicBool) -> Result<Duration, Stopped> {
    let (board, probes) = (&tile.layout.board, f64::from(TABLES * SUBTREES));
    let mut pick = |choices: usize| {
        random = mix(random);
        (random % choices.max(1) as u64) as usize
    };
    let (mut time, mut table) = (Duration::ZERO, Vec::new());
    for _ in 0..TABLES {
        let Some(even_rows) = tile.even_rows.get(pick(tile.even_rows.len())) else { break };
        let [odd_rows, even_columns, odd_columns] =
            [tile.odd_rows, tile.even_columns, tile.odd_columns].map(|sets| up_to(even_rows.prospect.top, sets));
        let chunks: Vec<_> = even_columns.chunks(MAX_CELLS / odd_columns.len().max(1)).collect();
        let tables = tile.even_rows.len() * odd_rows.len() * chunks.len();
        if tables == 0 || odd_columns.is_empty() {
            continue;
        }
        let (odd_rows, even_columns) = (odd_rows[pick(odd_rows.len())], chunks[pick(chunks.len())]);
        let white_rows = to_even_bits(even_rows.lines) | to_even_bits(odd_rows.lines) << 1;
        // Not zeros, so that its pages are there before the clock starts.
        table.resize(table.len().max(even_columns.len() * odd_columns.len()), 1);
        for (colour, rows) in [(0, white_rows), (1, white_rows ^ low_bits(board.n))] {
            let tabulator = Tabulator::new(board, colour, [even_columns, odd_columns]);
            let rows: Vec<u32> = ones(rows & EVEN).chain(ones(rows & !EVEN)).collect();
            for _ in 0..SUBTREES {
                // The subtree stands for this many.
                let (mut weight, mut rows, mut held) = (tables as f64, &rows[..], ([0, 0], (0, 0)));
                while let [row, rest @ ..] = rows
                    && (1.0..one_in as f64 * probes).contains(&weight)
                {
                    let moves: Vec<_> = tabulator.moves(*row, held.0, held.1).collect();
                    (weight, rows) = (weight * moves.len() as f64, rest);
                    held = moves.get(pick(moves.len())).copied().unwrap_or(held);
                }
                if weight > 0.0 {
                    let subtree = stop::timed(|| tabulator.place(rows, held.0, held.1, &mut table, stop))?;
                    time += subtree.mul_f64(weight / probes);
                }
            }
        }
    }
    Ok(time)
}

#[cfg(test)]
mod tests {
    use crate::{Counter, Engine, Kernel, Plan, PlanOptions, Problem, stop};

    use super::*;

    #[test]
    fn a_unit_of_hours_is_timed_in_part() {
        let options = PlanOptions { scheme: Some("checkerboard/2".to_owned()), ..PlanOptions::default() };
        let plan = Plan::new(&Problem::new(28).unwrap(), &options).unwrap();
        let unit = (0..20).max_by_key(|&unit| plan.cost(unit)).unwrap();
        let (mut counter, mut expected) = (Counter::new(Kernel::best()).unwrap(), Duration::ZERO);
        let spent = stop::timed(|| {
            let effort = Duration::from_millis(100);
            expected = counter.time_with(&plan, unit, Engine::Plain, effort, &AtomicBool::new(false)).unwrap();
            Ok(())
        });
        assert!(expected > Duration::from_secs(600) && expected > 100 * spent.unwrap(), "{expected:?}");
    }
}
