//! Cuts rows into cells at their separators, and fits the cells into a square.

use crate::board::error::BoardError;
use crate::board::row::{Row, Token};
use crate::board::symbols::Cell;

/// Whether the separator that opens or closes a row only sets it off from a label or a frame, and bounds no cell.
#[derive(Clone, Copy)]
struct Margins {
    left: bool,
    right: bool,
}

impl Margins {
    fn of(rows: &[Row]) -> Margins {
        let is_separator = |token: &Token| token.cell.is_none();
        let labels = Margins {
            left: rows.iter().all(|row| row.left.is_some() && row.body.first().is_some_and(is_separator)),
            right: rows.iter().all(|row| row.right.is_some() && row.body.last().is_some_and(is_separator)),
        };
        // Outer bars are a frame, unless the grid is square with the empty cells that they would bound.
        let needs_bars = || rows.iter().all(|row| !row.has_free_mark() && labels.cut(row).len() == rows.len());
        let is_framed = rows.iter().all(Row::is_between_bars) && !needs_bars();
        if is_framed { Margins { left: true, right: true } } else { labels }
    }

    /// The cells, each with its column in the line.
    fn cut(self, row: &Row) -> Vec<(Cell, usize)> {
        let marked = |token: &Token| Some((token.cell?, token.column));
        if row.is_packed() {
            return row.body.iter().filter_map(marked).collect();
        }
        let mut cells = vec![(Cell::Empty, 1)];
        for token in &row.body {
            match marked(token) {
                Some(cell) => *cells.last_mut().expect("there is always a cell") = cell,
                None => cells.push((Cell::Empty, token.column + 1)),
            }
        }
        cells.truncate(cells.len() - usize::from(self.right));
        cells.into_iter().skip(usize::from(self.left)).collect()
    }
}

pub(super) fn is_square(rows: &[Row]) -> bool {
    let margins = Margins::of(rows);
    !rows.is_empty() && rows.iter().all(|row| margins.cut(row).len() == rows.len())
}

/// N, if the rows with marks are a whole grid that has a mark in every square.
pub(super) fn written_out(rows: &[Row]) -> Option<usize> {
    let marked: Vec<Row> = rows.iter().filter(|row| row.has_marks()).cloned().collect();
    let is_full = marked.iter().all(|row| row.marks().count() == marked.len());
    let is_padded_square = || is_square(&marked) && rows.iter().all(|row| row.has_marks() || row.may_be_padding());
    // Whoever writes out free squares does not mean one by an empty cell.
    (is_full && (marked.iter().any(Row::has_free_mark) || is_padded_square())).then_some(marked.len())
}

/// The cells of every row, all rows of one width.
pub(super) fn cut(rows: &[Row]) -> Result<Vec<Vec<Cell>>, BoardError> {
    let margins = Margins::of(rows);
    let cut: Vec<_> = rows.iter().map(|row| margins.cut(row)).collect();
    let votes = |width: usize| (cut.iter().filter(|cells| cells.len() == width).count(), width == cut.len());
    let expected = cut.iter().rev().map(Vec::len).max_by_key(|&width| votes(width)).unwrap_or(0);
    if let Some((cells, row)) = cut.iter().zip(rows).find(|(cells, _)| cells.len() != expected) {
        let end = cells.last().map_or(1, |&(cell, column)| column + usize::from(cell != Cell::Empty));
        let column = cells.get(expected).map_or(end, |&(_, column)| column);
        return Err(BoardError::Ragged { line: row.line, column, found: cells.len(), expected });
    }
    Ok(cut.iter().map(|cells| cells.iter().map(|&(cell, _)| cell).collect()).collect())
}

/// Removes the empty columns that a trailing separator or an indent adds, where they cannot be squares.
pub(super) fn squared(cells: Vec<Vec<Cell>>, rows: &[Row], n_is_stated: bool) -> Result<Vec<Vec<Cell>>, BoardError> {
    let (n, width) = (cells.len(), cells[0].len());
    let is_used = |column: &usize| cells.iter().any(|row| row[*column] != Cell::Empty);
    let used = (0..width).find(is_used).unwrap_or(0)..(0..width).rfind(is_used).map_or(0, |last| last + 1);
    let written = written_out(rows).filter(|&side| side == used.len() && rows.iter().any(Row::has_free_mark));
    let kept = match written {
        Some(inner) if inner < n && width == n && !n_is_stated => return Err(BoardError::Padding { outer: n, inner }),
        _ if used.len() == n && (written.is_some() || n_is_stated) => used,
        _ if width == n => 0..n,
        _ if n_is_stated && width > n && used.end <= n && (used.start == 0 || rows[0].left.is_some()) => 0..n,
        _ => return Err(not_square(rows, width, used.end < width)),
    };
    Ok(cells.iter().map(|row| row[kept.clone()].to_vec()).collect())
}

fn not_square(rows: &[Row], width: usize, ends_empty: bool) -> BoardError {
    let n = rows.len();
    let hint = match rows.iter().find(|row| row.is_empty()) {
        Some(row) if n > width => format!("; line {} has only separators, which is a row of free squares", row.line),
        _ if n > width && n.is_multiple_of(width.max(1)) => "; a file holds one board".to_owned(),
        _ if n < width && ends_empty => {
            "; either a row is missing or every line ends with a spare separator: write . for free squares".to_owned()
        }
        _ => String::new(),
    };
    BoardError::NotSquare { rows: n, width, first_line: rows[0].line, last_line: rows[n - 1].line, hint }
}
