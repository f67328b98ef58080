//! The baseline: the bitmask search that every tutorial has.

use nqueens_solver::Square;

pub(crate) fn count(n: u32, blocked: &[Square]) -> u64 {
    let all = (1 << n) - 1;
    let mut allowed = vec![all; n as usize];
    blocked.iter().for_each(|square| allowed[square.row as usize] &= !(1 << square.column));
    let from_first_row = |first: u32| search(first, &allowed[1..], all, 0, 0);
    if !blocked.is_empty() {
        return from_first_row(allowed[0]);
    }
    // The empty board is its own mirror image.
    let left = (1 << (n / 2)) - 1;
    2 * from_first_row(left) + from_first_row((n % 2) << (n / 2))
}

fn search(mut candidates: u32, rows_below: &[u32], columns: u32, down_right: u32, down_left: u32) -> u64 {
    let Some((next_row, rest)) = rows_below.split_first() else {
        return (candidates != 0).into();
    };
    let mut solutions = 0;
    while candidates != 0 {
        let queen = 1 << candidates.trailing_zeros();
        candidates &= candidates - 1;
        let (columns, down_right, down_left) = (columns & !queen, (down_right | queen) << 1, (down_left | queen) >> 1);
        match next_row & columns & !down_right & !down_left {
            0 => {}
            below => solutions += search(below, rest, columns, down_right, down_left),
        }
    }
    solutions
}
