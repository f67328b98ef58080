//! Reads a drawn board in two steps: [`frame`] takes off all that is no row, and [`cells`] cuts the rows into squares.
//!
//! The number of rows is N. Everything else that tells a size (the rows' width, the labels, a line with N) must agree
//! with it, so a line that was taken for a title or a rule by mistake ends in an error, not in another board.

mod cells;
mod frame;
mod spaces;
#[cfg(test)]
mod tests;

use self::frame::Drawing;
use super::line::Line;
use super::reading::{Board, ReadOptions};
use super::symbols::Cell;
use super::{doubts, error::BoardError, words::is_gap};

pub(super) use frame::is_whole;

pub(super) fn read(lines: &[Line], options: &ReadOptions) -> Result<Board, BoardError> {
    let mut drawing = Drawing::new(lines)?;
    let square = square(&mut drawing, options);
    if let Some(mistake) = drawing.row_taken_for_title(square.as_ref().map(Vec::len)) {
        return Err(mistake);
    }
    let mut square = square?;
    if is_cses(lines) {
        let stars = square.iter_mut().flatten().filter(|cell| matches!(cell, Cell::Blocked(_)));
        stars.for_each(|star| *star = Cell::Blocked(None));
    }
    Ok(Board { chess_labels: drawing.has_chess_labels(), ..doubts::board(&square, &options.symbols)? })
}

/// The squares as drawn, with the top row first.
fn square(drawing: &mut Drawing, options: &ReadOptions) -> Result<Vec<Vec<Cell>>, BoardError> {
    let stated = drawing.stated_n();
    let given = stated.or(options.n.map(|n| n as usize));
    let spaced = spaces::separated(&drawing.rows).or_else(|| spaces::packed(&drawing.rows, given?));
    if spaced.is_none() {
        spaces::ensure_padding(&drawing.rows, stated.is_some(), options)?;
        drawing.drop_false_rows();
    }
    drawing.check_rows()?;
    let mut square = match spaced.or_else(|| spaces::framed(&drawing.rows)) {
        Some(square) => square,
        None => cells::cut(&drawing.rows)?,
    };
    square = inside_wall(&square, given).unwrap_or(square);
    drawing.check_size(square.len())?;
    cells::squared(square, &drawing.rows, drawing.stated_n().is_some())
}

/// What a wall of `#` on all four sides encloses, if that has the size `n`. Without one, it must be mostly free.
fn inside_wall(square: &[Vec<Cell>], n: Option<usize>) -> Option<Vec<Vec<Cell>>> {
    const WALL: Cell = Cell::Blocked(Some('#'));
    let [top, middle @ .., bottom] = square else { return None };
    let inner = |row: &Vec<Cell>| Some(row.strip_prefix(&[WALL])?.strip_suffix(&[WALL])?.to_vec());
    let inside: Vec<Vec<Cell>> = middle.iter().map(inner).collect::<Option<_>>()?;
    let (side, free) = (inside.len(), inside.iter().flatten().filter(|cell| cell.is_free()).count());
    let fits = side > 1 && n.map_or(2 * free > side * side, |n| n == side);
    (fits && top.iter().chain(bottom).all(|&cell| cell == WALL)).then_some(inside)
}

/// CSES's problem "Chessboard and Queens" has eight bare rows of dots and stars, and says that the stars are blocked.
fn is_cses(lines: &[Line]) -> bool {
    let rows = || lines.iter().map(|line| line.text.trim_matches(is_gap)).filter(|row| !row.is_empty());
    rows().count() == 8 && rows().all(|row| row.len() == 8 && row.chars().all(|mark| matches!(mark, '.' | '*')))
}
