//! Spaces are padding, except in a grid whose marks get their columns from them.

use super::cells::written_out;
use crate::board::error::BoardError;
use crate::board::reading::ReadOptions;
use crate::board::row::{Row, Token};
use crate::board::symbols::Cell;

/// The cells, if each space ends one as a comma does.
pub(super) fn separated(rows: &[Row]) -> Option<Vec<Vec<Cell>>> {
    let n = rows.len();
    // Beside a mark for free squares, an empty cell is more likely padding that hides a short row.
    let is_mixed = rows.iter().any(Row::has_free_mark) && rows.iter().any(|row| (1..n).contains(&row.body.len()));
    let fits = rows.iter().all(|row| row.spaces + 1 == n) && rows.iter().any(Row::has_marks);
    if !fits || is_mixed || written_out(rows).is_some() {
        return None;
    }
    rows.iter().map(|row| placed(&row.body, n, |_, token| Some(token.spaces))).collect()
}

/// The cells, if spaces and marks fill a board of the size that was given.
pub(super) fn packed(rows: &[Row], n: usize) -> Option<Vec<Vec<Cell>>> {
    let is_full = |row: &Row| row.spaces + row.body.len() == n && !row.has_free_mark();
    let cells = |row: &Row| placed(&row.body, n, |index, token| Some(token.spaces + index)).filter(|_| is_full(row));
    (rows.len() == n && rows.iter().any(Row::has_marks)).then(|| rows.iter().map(cells).collect())?
}

/// The cells, if the marks stand at even steps in a box that has spaces for free squares.
pub(super) fn framed(rows: &[Row]) -> Option<Vec<Vec<Cell>>> {
    let n = rows.len();
    let inner_width = |row: &Row| {
        let [left, marks @ .., right] = &row.body[..] else { return None };
        (row.is_between_bars() && !row.has_free_mark()).then(|| right.spaces - left.spaces + marks.len())
    };
    let width = inner_width(rows.first()?).filter(|&width| width >= n)?;
    let step = (width + 1) / n;
    // What the steps leave over is a margin on both sides. A box of packed squares has none.
    let spare = width.checked_sub(step * (n - 1) + 1).filter(|&spare| spare <= 2 * (step - 1).min(1))?;
    let cells = |row: &Row| {
        let marks = &row.body[1..inner_width(row).filter(|&other| other == width).map(|_| row.body.len() - 1)?];
        placed(marks, n, |index, token| {
            let offset = (token.spaces - row.body[0].spaces + index).checked_sub(spare / 2)?;
            offset.is_multiple_of(step).then_some(offset / step)
        })
    };
    rows.iter().map(cells).collect()
}

/// A row of `n` cells, if the tokens are all marks and each has a column of its own.
fn placed(marks: &[Token], n: usize, column: impl Fn(usize, &Token) -> Option<usize>) -> Option<Vec<Cell>> {
    let mut cells = vec![Cell::Empty; n];
    for (index, token) in marks.iter().enumerate() {
        *cells.get_mut(column(index, token)?).filter(|cell| **cell == Cell::Empty)? = token.cell?;
    }
    Some(cells)
}

/// Refuses rows in which nothing else is a free square, so that the spaces may be.
pub(super) fn ensure_padding(rows: &[Row], n_is_stated: bool, options: &ReadOptions) -> Result<(), BoardError> {
    let padded_n = written_out(rows);
    let is_bare = rows.iter().all(|row| row.separators() == 0 && !row.has_free_mark() && row.rank().is_none());
    if !is_bare || !rows.iter().any(Row::has_marks) || options.n.is_some_and(|n| padded_n == Some(n as usize)) {
        return Ok(());
    }
    let is_full = |row: &Row| row.spaces + row.body.len() == rows.len();
    // An editor may have trimmed the lines, and then their few marks pass for a tiny board.
    let is_spread = |row: &Row| row.has_marks() && (row.body[0].spaces > 0 || row.spaces > row.body.len());
    let mut remedy = if rows.iter().all(is_full) && padded_n != Some(rows.len()) {
        format!("if so, pass {}", options.symbols.flag_with("free= "))
    } else if padded_n.is_some_and(|n| n < 4) && !n_is_stated && rows.iter().any(is_spread) {
        "if so, write . in every free square".to_owned()
    } else {
        return Ok(());
    };
    remedy.extend(padded_n.map(|n| format!(", and if they are padding, give {n} as N on the command line")));
    Err(BoardError::Ambiguous { cause: "the spaces may be free squares".to_owned(), remedy })
}
