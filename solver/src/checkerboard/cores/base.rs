//! Listing a base: one colour's queens in the even rows.

use super::lattice::{Column, FALLING};
use crate::bits::ones;

/// Appends every way to add a queen in each of `columns` to the placement `free`, in different ones of `rows`.
pub(super) fn list(free: u64, columns: &[Column], rows: u16, found: &mut Vec<u64>) {
    let Some((column, rest)) = columns.split_first() else { return found.push(free) };
    let choices = (free >> column.rising & free >> (FALLING + column.falling)) as u16 & rows & !column.blocked_rows;
    for row in ones(choices.into()) {
        list(free ^ column.diagonals(row), rest, rows ^ 1 << row, found);
    }
}

/// Takes from the lanes in turn. Growing keeps the order, and dealing is slow on a run of one lane.
pub(super) fn interleave(lanes: Vec<Vec<u64>>) -> Vec<u64> {
    let longest = lanes.iter().map(Vec::len).max().unwrap_or(0);
    let mut all = Vec::with_capacity(longest * lanes.len());
    (0..longest).for_each(|index| all.extend(lanes.iter().filter_map(|lane| lane.get(index))));
    all
}
