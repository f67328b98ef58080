//! Finds the grid among a file's lines, and fits it into a square.
//!
//! The number of rows is N. Everything else that tells a size (the rows' width, the labels, a line with N) must agree
//! with it, so a line that was taken for a title or a rule by mistake ends in an error, not in another board.
//!
//! [`line`] says what each line is, and [`row`] cuts rows into cells.

mod line;
mod row;
#[cfg(test)]
mod tests;

use nqueens_solver::MAX_N;

use self::line::{Line, Spaces, Text};
use self::row::{Margins, Row};
use super::symbols::{Cell, Symbols};
use super::{
    doubts,
    error::BoardError,
    reading::{Board, ReadOptions},
};

/// A file's lines, sorted by their job.
#[derive(Default)]
struct Parts {
    titles: Vec<Text>,
    /// Line and N.
    sizes: Vec<(usize, u64)>,
    /// Line and number of labels.
    file_labels: Vec<(usize, usize)>,
    files_reversed: bool,
    rows: Vec<Row>,
}

/// What a line would be in a grid. A length is in characters, without separators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Decoration,
    /// Of files, or a size.
    Labels,
    Row {
        length: usize,
    },
    /// Separators, and perhaps a rank label.
    EmptyRow,
    Text {
        length: usize,
    },
}

pub(super) fn role(text: &str, symbols: &Symbols) -> Role {
    let length = text.chars().filter(|&character| !line::is_gap(character)).count();
    match line::classify(text, 1, Spaces::Padding, symbols) {
        Line::Decoration => Role::Decoration,
        Line::Size(_) | Line::FileLabels { .. } => Role::Labels,
        Line::Row(row) if row.has_marks() => Role::Row { length },
        Line::Row(_) => Role::EmptyRow,
        Line::Text(_) => Role::Text { length },
    }
}

/// Whether the line is a row with some square written in it.
pub(super) fn has_marks(text: &str, symbols: &Symbols) -> bool {
    matches!(role(text, symbols), Role::Row { .. })
}

pub(super) fn read(text: &str, symbols: &Symbols) -> Result<Board, BoardError> {
    if text.trim() == super::EMPTY_BOARD {
        return doubts::board(&[], symbols);
    }
    let read = |symbols: &Symbols| {
        read_as(text, Spaces::Padding, symbols).or_else(|error| read_as(text, Spaces::Separate, symbols).or(Err(error)))
    };
    // A line of stars is a banner if the grid has no room for it, or has room only through a spare separator.
    match (read(symbols), text.contains('*').then(|| read(&symbols.without_stars()))) {
        (Ok(with), Some(Ok(without))) if without.problem.n() < with.problem.n() => Ok(without),
        (Err(_), Some(Ok(without))) => Ok(without),
        (Ok(with), _) if is_cses(text) => Ok(Board { doubt: None, ..with }),
        (with, _) => with,
    }
}

/// CSES's problem "Chessboard and Queens" has eight bare rows of dots and stars, and says that the stars are blocked.
fn is_cses(text: &str) -> bool {
    let rows: Vec<&str> =
        text.lines().map(|row| row.trim_matches(line::is_gap)).filter(|row| !row.is_empty()).collect();
    rows.len() == 8 && rows.iter().all(|row| row.len() == 8 && row.chars().all(|mark| matches!(mark, '.' | '*')))
}

/// Spaces are padding, but where nothing else is a free square they may be the squares. `read` is the text's reading.
pub(super) fn doubt_spaces(text: &str, options: &ReadOptions, read: &Result<Board, BoardError>) -> Option<BoardError> {
    let symbols = &options.symbols;
    let n = read.as_ref().ok().map(|board| board.problem.n());
    let has_free_squares = read.as_ref().is_ok_and(|Board { problem, .. }| {
        problem.queens().len() + problem.blocked().len() < problem.n().pow(2) as usize
    });
    if has_free_squares || (n.is_some() && n == options.n) || !text.contains(' ') || symbols.given_for(' ').is_some() {
        return None;
    }
    let parts = Parts::sort(text, Spaces::Padding, symbols).ok()?;
    if parts.rows.iter().any(Row::has_free_mark) || !parts.rows.iter().any(Row::has_marks) {
        return None;
    }
    // An editor may have trimmed the lines, and then their few marks pass for a tiny board.
    let is_spread = |row: &str| (row.starts_with(' ') || row.contains("  ")) && has_marks(row, symbols);
    let may_be_trimmed = n.is_some_and(|n| n < 4) && !parts.states_n() && text.lines().any(is_spread);
    let mut remedy = match read_as(text, Spaces::Padding, &symbols.with_free_spaces()) {
        Ok(board) if Some(board.problem.n()) != n => format!("if so, pass {}", symbols.flag_with("free= ")),
        _ if may_be_trimmed => "if so, write . in every free square".to_owned(),
        _ => return None,
    };
    remedy.extend(n.map(|n| format!(", and if they are padding, give {n} as N on the command line")));
    Some(BoardError::Ambiguous { cause: "the spaces may be free squares".to_owned(), remedy })
}

/// Reads lines that must all be rows.
pub(super) fn read_bare(lines: &[String], symbols: &Symbols) -> Result<Board, BoardError> {
    let board = read(&lines.join("\n"), symbols)?;
    let (rows, width) = (lines.len(), board.problem.n() as usize);
    if rows != width {
        return Err(BoardError::NotSquare { rows, width, first_line: 1, last_line: rows, hint: String::new() });
    }
    Ok(board)
}

fn read_as(text: &str, spaces: Spaces, symbols: &Symbols) -> Result<Board, BoardError> {
    let mut parts = Parts::sort(text, spaces, symbols)?;
    if spaces == Spaces::Separate && !parts.spaces_can_separate() {
        return Err(BoardError::NoRows);
    }
    let grid = match parts.grid(spaces) {
        Err(error) if !matches!(error, BoardError::Padding { .. }) => {
            parts.grid_without_empty_rows(spaces).ok_or(error)
        }
        grid => grid,
    };
    if let Some(title) = parts.row_taken_for_title(&grid) {
        return Err(title.error.clone());
    }
    let Grid { rows, chess_labels } = grid?;
    Ok(Board { chess_labels, ..doubts::board(&rows, symbols)? })
}

/// A square of cells, as drawn: the first row is the top one.
struct Grid {
    rows: Vec<Vec<Cell>>,
    chess_labels: bool,
}

impl Parts {
    fn sort(text: &str, spaces: Spaces, symbols: &Symbols) -> Result<Parts, BoardError> {
        let mut parts = Parts::default();
        let mut grid_ended = false;
        for (number, text) in (1..).zip(text.lines()) {
            let line = line::classify(text, number, spaces, symbols);
            let in_grid = parts.rows.iter().any(Row::has_marks) || parts.ranks().nth(1).is_some();
            if !in_grid && !matches!(line, Line::Decoration | Line::Row(_)) {
                parts.leave_heading();
            }
            match line {
                Line::Decoration => {}
                Line::Size(size) => {
                    parts.sizes.push((number, size));
                    grid_ended = in_grid;
                }
                Line::FileLabels { count, reversed } => {
                    parts.file_labels.push((number, count));
                    parts.files_reversed |= reversed;
                    grid_ended = in_grid;
                }
                Line::Text(text) if in_grid => {
                    let earlier = parts.titles.into_iter().find(|title| title.length == text.length);
                    return Err(earlier.filter(Text::resembles_row).unwrap_or(text).error);
                }
                Line::Text(text) => parts.titles.push(text),
                Line::Row(row) if grid_ended && row.is_separators_alone() => {}
                // A sheet may end with any number of empty rows, and these are already more than a board has.
                Line::Row(row) if parts.rows.len() > 4 * MAX_N as usize && row.is_separators_alone() => {}
                Line::Row(_) if grid_ended => return Err(BoardError::SecondBoard { line: number }),
                Line::Row(row) => parts.rows.push(row),
            }
            // Far more than any board has; this keeps the work linear in the size of the file.
            if parts.rows.len() > 8 * MAX_N as usize {
                return Err(BoardError::TooManyRows);
            }
        }
        parts.drop_false_rows();
        Ok(parts)
    }

    fn ranks(&self) -> impl Iterator<Item = u64> {
        self.rows.iter().filter_map(|row| Some(row.rank()?.value))
    }

    /// Rank labels do not state N: they look the same when the top row is lost.
    fn states_n(&self) -> bool {
        !self.sizes.is_empty() || !self.file_labels.is_empty()
    }

    /// Rows without marks above a title or the labels were a spreadsheet's padding, or its cell with N.
    fn leave_heading(&mut self) {
        self.sizes.extend(self.rows.drain(..).filter_map(|row| Some((row.line, row.rank()?.value))));
    }

    fn drop_false_rows(&mut self) {
        // Tabs alone are a row only where tabs separate the cells. Elsewhere they are as blank as they look.
        let is_tabs = |row: &Row| row.is_separated_by('\t');
        if self.rows.iter().any(Row::has_marks) && !self.rows.iter().any(|row| row.has_marks() && is_tabs(row)) {
            self.rows.retain(|row| !(row.is_separators_alone() && is_tabs(row)));
        }
        // `8,,,` on top is a size, unless the rank labels run on from it.
        let ranks: Vec<u64> = self.ranks().take(2).collect();
        let runs_on = match ranks[..] {
            [first, second] => first.abs_diff(second) == 1,
            _ => self.rows.len() == 1 && !self.file_labels.is_empty(),
        };
        if let Some(top) = self.rows.iter().position(|row| !row.is_separators_alone())
            && !self.rows[top].has_marks()
            && self.rows[top].right.is_none()
            && !runs_on
        {
            self.sizes.push((self.rows[top].line, ranks[0]));
            self.rows.drain(..=top);
        }
        // A spreadsheet's gap under a title is no row, if a whole board with every square written out follows it.
        let gap = self.rows.iter().take_while(|row| row.is_separators_alone()).count();
        let is_whole = |row: &Row| row.is_written_out() && row.cells(Margins::default()).len() == self.rows.len() - gap;
        if !self.titles.is_empty() && gap < self.rows.len() && self.rows[gap..].iter().all(is_whole) {
            self.rows.drain(..gap);
        }
        // Rank labels say which lines are rows.
        if self.ranks().count() * 2 > self.rows.len() {
            self.rows.retain(|row| !row.is_separators_alone());
        }
    }

    /// Counting spaces is safe only if they cannot be padding that hides a short row.
    fn spaces_can_separate(&self) -> bool {
        self.rows.iter().all(|row| row.is_separated_by(' '))
            && self.rows.iter().any(Row::has_marks)
            && (!self.rows.iter().any(Row::has_free_mark)
                || self.rows.iter().all(|row| !row.has_marks() || row.is_written_out()))
    }

    /// A mistake in the top rows makes them look like titles. Finds such a line, so that the mistake is named.
    fn row_taken_for_title(&self, grid: &Result<Grid, BoardError>) -> Option<&Text> {
        let mut titles = self.titles.iter();
        match grid {
            Ok(grid) => titles.find(|title| title.length == grid.rows.len() && title.resembles_row()),
            Err(BoardError::NotSquare { rows, width, .. }) if rows < width => {
                titles.rev().take(width - rows).rfind(|title| title.length == *width || title.resembles_row())
            }
            Err(BoardError::FileLabelsDiffer { line, .. }) => {
                titles.find(|title| title.line > *line || title.resembles_row())
            }
            Err(BoardError::SizeDiffers { .. }) => titles.find(|title| title.resembles_row()),
            Err(BoardError::NoRows) => {
                // Lines of one length may be a grid in other symbols.
                let alike = self.titles.windows(2).rfind(|pair| pair[0].length == pair[1].length)?;
                titles.find(|title| title.length == alike[0].length)
            }
            Err(_) => None,
        }
    }

    /// Whoever writes out every free square does not mean a row of them by separators alone.
    fn grid_without_empty_rows(&mut self, spaces: Spaces) -> Option<Grid> {
        self.rows.retain(|row| !row.is_separators_alone());
        self.grid(spaces).ok().filter(|grid| !grid.rows.concat().contains(&Cell::Empty))
    }

    fn grid(&self, spaces: Spaces) -> Result<Grid, BoardError> {
        let n = self.rows.len();
        if self.rows.iter().all(Row::is_labels_alone) {
            return Err(BoardError::NoRows);
        }
        let chess_ranks = self.check_ranks()?;
        let mut rows = self.cells()?;
        if n > MAX_N as usize {
            return Err(BoardError::TooManyRows);
        }
        if let Some(&(line, stated)) = self.sizes.iter().find(|&&(_, stated)| stated != n as u64) {
            return Err(BoardError::SizeDiffers { line, stated, rows: n });
        }
        if let Some(&(line, labels)) = self.file_labels.iter().find(|&&(_, labels)| labels != n) {
            return Err(BoardError::FileLabelsDiffer { line, labels, rows: n });
        }
        if spaces == Spaces::Padding {
            self.trim_padding(&mut rows)?;
        }
        if rows[0].len() != n {
            return Err(self.not_square(&rows));
        }
        Ok(Grid { rows, chess_labels: chess_ranks && !self.files_reversed })
    }

    /// Checks that rank labels, if any, number every row in order. Tells whether they run down to 1, as in chess.
    fn check_ranks(&self) -> Result<bool, BoardError> {
        let n = self.rows.len() as u64;
        let (top, bottom) = (self.ranks().next(), self.ranks().last());
        let Some(top) = top else { return Ok(true) };
        for side in [|row: &Row| row.left, |row: &Row| row.right] {
            let labelled = || self.rows.iter().filter_map(|row| Some((row.line, side(row)?)));
            let too_few = labelled().count() * 2 <= self.rows.len();
            let digits = n > 2 && labelled().all(|(_, label)| label.value <= 1);
            if let Some((line, label)) = labelled().next().filter(|_| too_few || digits) {
                return Err(label.as_mistake(line));
            }
        }
        let descending = Some(top) > bottom;
        for (index, row) in (0..).zip(&self.rows) {
            let expected = if descending { top.saturating_sub(index) } else { top + index };
            if row.rank().is_none() || [row.left, row.right].iter().flatten().any(|label| label.value != expected) {
                return Err(BoardError::RankLabel { line: row.line, expected });
            }
        }
        if self.ranks().min() > Some(1) {
            let line = if descending { self.rows[n as usize - 1].line + 1 } else { self.rows[0].line };
            return Err(BoardError::RankLabel { line, expected: 1 });
        }
        Ok(top == n && bottom == Some(1))
    }

    /// The cells of every row, all rows of one width.
    fn cells(&self) -> Result<Vec<Vec<Cell>>, BoardError> {
        let all = |test: fn(&Row) -> bool| self.rows.iter().all(test);
        let cut = |margins| self.rows.iter().map(|row| row.cells(margins)).collect::<Vec<_>>();
        let mut rows = cut(Margins {
            left: all(|row| row.left.is_some() && row.opens_with_separator()),
            right: all(|row| row.right.is_some() && row.closes_with_separator()),
        });
        // Outer bars are a frame, unless the grid is square with the empty cells that they would bound.
        let square = rows.iter().all(|row| row.len() == rows.len());
        if all(Row::is_between_bars) && (!square || self.rows.iter().any(Row::has_free_mark)) {
            rows = cut(Margins { left: true, right: true });
        }

        let votes = |width: usize| (rows.iter().filter(|row| row.len() == width).count(), width == rows.len());
        let expected = rows.iter().rev().map(Vec::len).max_by_key(|&width| votes(width)).unwrap_or(0);
        if let Some((cells, row)) = rows.iter().zip(&self.rows).find(|(cells, _)| cells.len() != expected) {
            let end = cells.last().map_or(1, |&(cell, column)| column + usize::from(cell != Cell::Empty));
            let column = cells.get(expected).map_or(end, |&(_, column)| column);
            return Err(BoardError::Ragged { line: row.line, column, found: cells.len(), expected });
        }
        Ok(rows.iter().map(|row| row.iter().map(|&(cell, _)| cell).collect()).collect())
    }

    /// Removes the empty columns that a trailing separator or an indent adds, where they cannot be squares.
    fn trim_padding(&self, rows: &mut [Vec<Cell>]) -> Result<(), BoardError> {
        let (n, width) = (rows.len(), rows[0].len());
        let used = |column: &usize| rows.iter().any(|row| row[*column] != Cell::Empty);
        let start = (0..width).find(used).unwrap_or(0);
        let end = (0..width).rfind(used).map_or(0, |last| last + 1);
        let full_rows = rows.iter().filter(|row| !row[start..end].contains(&Cell::Empty)).count();
        let marked_rows = self.rows.iter().filter(|row| row.has_marks()).count();
        // Whoever writes out every free square does not mean one by an empty cell at the edge.
        let written_out = full_rows == marked_rows && self.rows.iter().any(Row::has_free_mark);
        let n_is_stated = self.states_n();

        if width == n && written_out && !n_is_stated && end - start < n && end - start == marked_rows {
            return Err(BoardError::Padding { outer: n, inner: marked_rows });
        }
        let keep = if end - start == n && (written_out || n_is_stated) {
            start..end
        } else if n_is_stated && width > n && end <= n && (start == 0 || self.rows[0].left.is_some()) {
            0..n
        } else {
            0..width
        };
        for row in rows {
            *row = row[keep.clone()].to_vec();
        }
        Ok(())
    }

    fn not_square(&self, rows: &[Vec<Cell>]) -> BoardError {
        let (n, width) = (rows.len(), rows[0].len());
        let hint = match self.rows.iter().find(|row| row.is_separators_alone()) {
            Some(row) if n > width => {
                format!("; line {} has only separators, which is a row of free squares", row.line)
            }
            _ if n > width && n.is_multiple_of(width.max(1)) => "; a file holds one board".to_owned(),
            _ if n < width && rows.iter().all(|row| row[width - 1] == Cell::Empty) => {
                "; either a row is missing or every line ends with a spare separator: write . for free squares"
                    .to_owned()
            }
            _ => String::new(),
        };
        let (first_line, last_line) = (self.rows[0].line, self.rows[n - 1].line);
        BoardError::NotSquare { rows: n, width, first_line, last_line, hint }
    }
}
