//! From a prefix to its children.

use crate::{Square, position::Position, symmetry::Symmetry};

/// The position with one more queen and its images under `turn`, unless they attack each other.
pub(super) fn place(position: &Position, square: Square, turn: Option<Symmetry>) -> Option<Position> {
    let Some(turn) = turn else {
        return Some(position.with_queen(square));
    };
    turn.orbit(square, position.n)
        .try_fold(*position, |position, image| position.allows(image).then(|| position.with_queen(image)))
}

/// Every way to fill the tightest row, or `None` on a full board.
pub(super) fn children(position: &Position, turn: Option<Symmetry>) -> Option<Vec<(Square, Position)>> {
    let row = position.tightest_row()?;
    Some(position.squares_in(row).filter_map(|square| Some((square, place(position, square, turn)?))).collect())
}
