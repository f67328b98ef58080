//! The textbook search: one queen at a time, with masks of the columns and diagonals in use.

use std::sync::atomic::AtomicBool;

use crate::{
    Square,
    bits::{low_bits, ones},
    position::Position,
    stop::{self, Stopped},
    symmetry::Symmetry,
};

/// The lines that some queens hold.
#[derive(Clone, Copy, Default)]
struct Lines {
    rows: u32,
    columns: u32,
    /// Bit row + column.
    rising: u64,
    /// Bit column - row + N - 1.
    falling: u64,
}

impl Lines {
    fn of(Square { row, column }: Square, n: u32) -> Self {
        Self { rows: 1 << row, columns: 1 << column, rising: 1 << (row + column), falling: 1 << (column + n - 1 - row) }
    }

    fn and(self, other: Self) -> Self {
        Self {
            rows: self.rows | other.rows,
            columns: self.columns | other.columns,
            rising: self.rising | other.rising,
            falling: self.falling | other.falling,
        }
    }

    fn attacked_in(self, row: u32, n: u32) -> u32 {
        self.columns | (self.rising >> row | self.falling >> (n - 1 - row)) as u32
    }
}

/// The ways to complete `position`; with a `turn`, only those that it leaves unchanged.
pub(super) fn completions(position: &Position, turn: Option<Symmetry>, stop: &AtomicBool) -> Result<u128, Stopped> {
    let n = position.n;
    let Some(turn) = turn else {
        return search(position, Lines::default(), &|square| Lines::of(square, n), stop);
    };
    // A queen brings its images. The board stays symmetric, so if one of them is safe from other queens, all are.
    let mut position = *position;
    let mut orbits = vec![Lines::default(); (n * n) as usize];
    for row in ones(position.open_rows) {
        for square in position.squares_in(row) {
            if turn.orbit(square, n).any(|image| image.attacks(square)) {
                position.candidates[row as usize] ^= 1 << square.column;
            }
            let lines = turn.orbit(square, n).fold(Lines::default(), |lines, image| lines.and(Lines::of(image, n)));
            orbits[(row * n + square.column) as usize] = lines;
        }
    }
    // The rows of the lower half fill as images.
    position.open_rows &= low_bits(n.div_ceil(2));
    search(&position, Lines::default(), &|square| orbits[(square.row * n + square.column) as usize], stop)
}

fn search(
    position: &Position,
    held: Lines,
    lines_of: &impl Fn(Square) -> Lines,
    stop: &AtomicBool,
) -> Result<u128, Stopped> {
    let Some(row) = (position.open_rows & !held.rows).checked_ilog2() else {
        return Ok(1);
    };
    stop::check(stop)?;
    let mut count = 0;
    for column in ones(position.candidates[row as usize] & !held.attacked_in(row, position.n)) {
        count += search(position, held.and(lines_of(Square { row, column })), lines_of, stop)?;
    }
    Ok(count)
}
