//! Takes titles, sizes, rules and labels off a drawing, and checks them against its rows.

use nqueens_solver::MAX_N;

use super::cells;
use crate::board::error::BoardError;
use crate::board::line::{Kind, Line, Misfit};
use crate::board::row::Row;

const MAX_ROWS: usize = MAX_N as usize;

/// A drawing's lines, sorted by their job. Each is with its number.
#[derive(Default)]
pub(super) struct Drawing {
    titles: Vec<(usize, Misfit)>,
    sizes: Vec<(usize, i64)>,
    /// With the number of labels.
    file_labels: Vec<(usize, usize)>,
    files_reversed: bool,
    pub rows: Vec<Row>,
}

/// Whether these lines have as many rows as they have room for.
pub(in crate::board) fn is_whole<'a>(lines: impl Iterator<Item = &'a Line>) -> bool {
    let rows = rows(lines);
    cells::is_square(&rows) || cells::written_out(&rows).is_some()
}

/// The rows, without the rules and banners, such as `-----` and `*****`, that are drawn in the marks of squares.
///
/// One mark repeated is no row if the other rows have more separators, or are a whole grid without that mark.
fn rows<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<Row> {
    let row = |(line, text): (usize, &Line)| match text.kind {
        // Spaces alone may yet be a row.
        Kind::Blank(spaces @ 1..) => Some(Row { line, spaces, ..Row::default() }),
        _ => Some(Row { line, ..text.row()?.clone() }),
    };
    let mut rows: Vec<Row> = (1..).zip(lines).filter_map(row).collect();
    let stripe = |row: &Row| {
        let mark = row.marks().next().filter(|_| row.is_packed() && row.may_be_ornament() && row.rank().is_none())?;
        let cells = row.body.iter().map(|token| token.cell).skip_while(Option::is_none);
        cells.skip_while(|&cell| cell == Some(mark)).all(|cell| cell.is_none()).then_some(mark)
    };
    let others: Vec<Row> = rows.iter().filter(|row| !row.body.is_empty() && stripe(row).is_none()).cloned().collect();
    let separators = others.iter().map(Row::separators).min().unwrap_or(0);
    let are_whole = matches!(cells::written_out(&others), Some(2..=MAX_ROWS));
    let is_foreign = |mark| are_whole && others.iter().flat_map(Row::marks).all(|other| other != mark);
    rows.retain(|row| !stripe(row).is_some_and(|mark| row.separators() < separators || is_foreign(mark)));
    rows
}

impl Drawing {
    pub(super) fn new(lines: &[Line]) -> Result<Drawing, BoardError> {
        let mut drawing = Drawing { rows: rows(lines.iter()), ..Drawing::default() };
        // One rank label alone may be a spreadsheet's cell with N.
        let second_rank = drawing.rows.iter().filter(|row| row.rank().is_some()).nth(1);
        let first_marks = drawing.rows.iter().find(|row| row.has_marks());
        let inside = first_marks.into_iter().chain(second_rank).map(|row| row.line).min().unwrap_or(usize::MAX);
        let (mut above, mut below) = (0, usize::MAX);
        for (number, line) in (1..).zip(lines) {
            match (&line.kind, line.misfit) {
                _ if number > inside && line.is_zero() => {}
                (Kind::Row(_) | Kind::Blank(_) | Kind::Rule, _) => continue,
                (&Kind::Size(size), _) => drawing.sizes.push((number, size)),
                (&Kind::FileLabels { count, reversed }, _) => {
                    drawing.file_labels.push((number, count));
                    drawing.files_reversed |= reversed;
                }
                (_, misfit) if number < inside => drawing.titles.extend(misfit.map(|misfit| (number, misfit))),
                (_, Some(misfit)) if misfit.is_mostly_squares || !line.is_filler() => {
                    return Err(misfit.mistake.as_mistake(number));
                }
                _ if line.is_filler() => {}
                _ => return Err(BoardError::SeveralBoards { line: number }),
            }
            (above, below) = if number < inside { (number, below) } else { (above, below.min(number)) };
        }
        if let Some(row) = drawing.rows.iter().find(|row| row.line > below && !row.is_empty()) {
            return Err(BoardError::SecondBoard { line: row.line });
        }
        // Rows without marks above a title or the labels were a spreadsheet's padding, or its cell with N.
        let outside = drawing.rows.extract_if(.., |row| row.line < above || row.line >= below);
        drawing.sizes.extend(outside.filter_map(|row| Some((row.line, row.rank()? as i64))));
        Ok(drawing)
    }

    fn ranks(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().filter_map(Row::rank)
    }

    /// Rank labels do not state N: they look the same when the top row is lost.
    pub(super) fn stated_n(&self) -> Option<usize> {
        self.sizes.first().map(|size| size.1 as usize).or(self.file_labels.first().map(|labels| labels.1))
    }

    pub(super) fn has_chess_labels(&self) -> bool {
        !self.files_reversed && self.ranks().zip((1..=self.rows.len()).rev()).all(|(rank, chess)| rank == chess)
    }

    /// Drops the lines without marks that are no rows of free squares.
    pub(super) fn drop_false_rows(&mut self) {
        // Tabs alone are a row only where tabs separate the cells. Elsewhere they are as blank as they look.
        let is_tabbed = |row: &Row| !row.is_packed() && row.body.iter().any(|token| token.character == '\t');
        let marked = || self.rows.iter().filter(|row| row.has_marks());
        let tabs_separate = marked().next().is_none() || marked().any(is_tabbed);
        self.rows.retain(|row| !row.is_empty() || (!row.body.is_empty() && (tabs_separate || !is_tabbed(row))));

        // `8,,,` on top is a size, unless the rank labels run on from it.
        if let Some(top) = self.rows.iter().position(|row| !row.is_empty())
            && let row @ Row { left: Some((label, _)), right: None, .. } = &self.rows[top]
            && !row.has_marks()
            && self.ranks().nth(1).is_none_or(|next| next.abs_diff(*label) != 1)
        {
            self.sizes.push((row.line, *label as i64));
            self.rows.drain(..=top);
        }

        // Rank labels say which lines are rows. So does a grid with every square written out, unless the empty
        // rows make a larger one.
        let (height, stated) = (self.rows.len(), self.stated_n());
        let is_larger = || stated.is_none_or(|n| n == height) && cells::is_square(&self.rows);
        if self.ranks().count() * 2 > height || (cells::written_out(&self.rows).is_some() && !is_larger()) {
            self.rows.retain(|row| !row.is_empty());
        }
    }

    /// Checks the number of rows, and that rank labels, if any, number every one in order.
    pub(super) fn check_rows(&self) -> Result<(), BoardError> {
        let n = self.rows.len();
        if self.rows.iter().all(|row| row.body.is_empty()) {
            return Err(BoardError::NoRows);
        }
        if n > MAX_ROWS {
            return Err(BoardError::TooManyRows);
        }
        let (Some(top), Some(bottom)) = (self.ranks().next(), self.ranks().last()) else { return Ok(()) };
        for side in [|row: &Row| row.left, |row: &Row| row.right] {
            let labelled = || self.rows.iter().filter_map(|row| Some((row.line, side(row)?)));
            let are_cells = labelled().count() * 2 <= n || (n > 2 && labelled().all(|(_, (label, _))| label <= 1));
            if let Some((line, (_, digit))) = labelled().next().filter(|_| are_cells) {
                return Err(digit.as_mistake(line));
            }
        }
        for (index, row) in self.rows.iter().enumerate() {
            let expected = if top > bottom { top.saturating_sub(index) } else { top + index };
            if row.rank().is_none() || [row.left, row.right].iter().flatten().any(|&(label, _)| label != expected) {
                return Err(BoardError::RankLabel { line: row.line, expected });
            }
        }
        if top.min(bottom) > 1 {
            let line = if top > bottom { self.rows[n - 1].line + 1 } else { self.rows[0].line };
            return Err(BoardError::RankLabel { line, expected: 1 });
        }
        Ok(())
    }

    pub(super) fn check_size(&self, rows: usize) -> Result<(), BoardError> {
        if let Some(&(line, stated)) = self.sizes.iter().find(|&&(_, stated)| stated != rows as i64) {
            return Err(BoardError::SizeDiffers { line, stated, rows });
        }
        match self.file_labels.iter().find(|&&(_, labels)| labels != rows) {
            Some(&(line, labels)) => Err(BoardError::FileLabelsDiffer { line, labels, rows }),
            None => Ok(()),
        }
    }

    /// A mistake in the top rows makes them look like titles. Finds such a line, so that the mistake is named.
    pub(super) fn row_taken_for_title(&self, n: Result<usize, &BoardError>) -> Option<BoardError> {
        let lengths: Vec<usize> = self.titles.iter().map(|(_, title)| title.length).collect();
        // Lines of one length may be a grid in other symbols.
        let repeated = lengths.windows(2).rfind(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        let is_row = |&&(line, Misfit { length, is_mostly_squares, .. }): &&(usize, Misfit)| match n {
            Ok(n) => is_mostly_squares && length == n,
            Err(&BoardError::NotSquare { rows, width, .. }) => rows < width && (is_mostly_squares || length == width),
            Err(BoardError::NoRows | BoardError::SizeDiffers { .. } | BoardError::FileLabelsDiffer { .. }) => {
                let is_below_labels = self.file_labels.first().is_some_and(|labels| labels.0 < line);
                is_mostly_squares || is_below_labels || repeated == Some(length)
            }
            Err(_) => false,
        };
        self.titles.iter().find(is_row).map(|&(line, title)| title.mistake.as_mistake(line))
    }
}
