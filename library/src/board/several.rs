//! Reads the boards of a stream one after another, in linear time and constant memory.
//!
//! The kinds of the lines tell where each board ends, and then it is read once. Lines above a grid are its titles. If
//! no grid follows them, each stands alone, so a line that is no board gets an error of its own.

use std::collections::HashSet;
use std::io::{self, BufRead};

use nqueens_solver::{MAX_N, Problem};

use super::line::{Kind, Line, Misfit};
use super::reading::{Board, MAX_FILE_BYTES, ReadOptions};
use super::{error::BoardError, formats, grid, instance, lists, literal, row::Row, stream::Stream, value};
use crate::text::excerpt;

/// More lines than this are no titles.
const MAX_TITLES: usize = MAX_N as usize;
/// So many of these leave half of a board's limit to its grid.
const MAX_TITLE_BYTES: usize = MAX_FILE_BYTES / MAX_TITLES / 2;
/// No grid has more lines, with all its titles, rules and blank lines.
const MAX_GRID_LINES: usize = 8 * MAX_N as usize;
/// So many lines of one length are rows in unknown symbols, and no titles.
const UNKNOWN_ROWS: usize = 4;

/// One of a stream's boards.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The line where it starts, from 1.
    pub line: usize,
    /// The lines in an error count from there.
    pub board: Result<Board, BoardError>,
}

/// The boards of a stream, in any mix of formats. A number alone is the empty board of that size.
pub struct Boards<R> {
    stream: Stream<R>,
    options: ReadOptions,
    lines_behind: usize,
    /// Whether the last entry was more than a size. Then a last line of `0` only marks the end, as in contests.
    follows_board: bool,
}

impl Board {
    /// As [`Self::parse_with`], but `None` if the text is better read by [`Boards`].
    ///
    /// A whole file can be laid out more freely than one board of a stream, with blank lines anywhere.
    pub fn parse_unless_several(text: &str, options: &ReadOptions) -> Option<Result<Board, BoardError>> {
        let are_read = || {
            let entries = Boards::new(text.as_bytes(), options.clone()).into_iter().flatten().flatten();
            entries.map(|entry| matches!(entry.board, Ok(_) | Err(BoardError::Ambiguous { .. })))
        };
        let lines = Line::split(text, &options.symbols);
        let is_of_list = |line: &Line| line.is_filler() || matches!(line.kind, Kind::Size(_) | Kind::Squares);
        let board = formats::read(&lines, options);
        let holds_several = match &board {
            // Several lists of squares read as one long list too.
            Ok(_) => lines.iter().all(is_of_list) && matches!(are_read().collect::<Vec<_>>()[..], [true, _, ..]),
            Err(BoardError::Ambiguous { .. }) => false,
            Err(BoardError::Coordinates | BoardError::NoRows) => are_read().any(|is_read| is_read),
            Err(_) => are_read().nth(1).is_some(),
        };
        (!holds_several).then_some(board)
    }
}

impl<R: BufRead> Iterator for Boards<R> {
    /// An error of the stream itself is the last item.
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<io::Result<Entry>> {
        while self.stream.peek(0).is_some() {
            let (line, length) = (self.lines_behind + 1, self.entry_lines());
            let is_cut = self.stream.is_full() && length == self.stream.ahead.len();
            let lines = self.stream.take(length);
            self.lines_behind += length;
            let board = match &lines[..] {
                [.., last] if is_cut && !last.is_filler() => Err(BoardError::TooLarge),
                _ if lines.iter().any(|line| matches!(line.kind, Kind::TooLong)) => Err(BoardError::TooLarge),
                [only] if only.is_filler() && only.row().is_none() => continue,
                [only] if only.is_zero() && self.follows_board && self.is_at_end() => continue,
                &[Line { kind: Kind::Size(n @ 0..), .. }] => {
                    Problem::new(n as u32).map(Board::from).map_err(Into::into)
                }
                [only] if matches!(only.kind, Kind::Size(_) | Kind::Text) || only.is_pair() => {
                    Err(BoardError::StrayLine { excerpt: excerpt(only.text.trim()) })
                }
                _ => formats::read(&lines, &self.options),
            };
            self.follows_board = !matches!(lines[..], [Line { kind: Kind::Size(_), .. }]);
            return Some(Ok(Entry { line, board }));
        }
        self.stream.failure.take().map(Err)
    }
}

impl<R: BufRead> Boards<R> {
    /// Starts to read `source`, which may be in any encoding that [`crate::text::decode`] takes.
    ///
    /// A source that cannot be read at all fails here, and not as an item.
    pub fn new(source: R, options: ReadOptions) -> io::Result<Self> {
        let stream = Stream::new(source, options.symbols.clone())?;
        Ok(Boards { stream, options, lines_behind: 0, follows_board: false })
    }

    /// The first line from `index` on that does not belong.
    fn end_of_run(&mut self, mut index: usize, belongs: impl Fn(&Line) -> bool) -> usize {
        while self.stream.peek(index).is_some_and(&belongs) {
            index += 1;
        }
        index
    }

    fn is_at_end(&mut self) -> bool {
        let next = self.end_of_run(0, Line::is_filler);
        self.stream.peek(next).is_none()
    }

    /// How many lines the next entry has.
    fn entry_lines(&mut self) -> usize {
        let first = &self.stream.ahead[0];
        match first.kind {
            Kind::Blank(_) | Kind::Fen | Kind::Columns | Kind::TooLong => 1,
            Kind::Squares => self.list_lines(0),
            Kind::Statement | Kind::Literal => self.value_lines(),
            Kind::Row(_) if first.is_pair() => self.end_of_run(0, Line::is_pair),
            Kind::Size(_) if !first.is_filler() => self.sized_lines(),
            _ => self.grid_lines().unwrap_or(1),
        }
    }

    /// A size may head an instance, a list of squares, a grid, or pairs of numbers.
    fn sized_lines(&mut self) -> usize {
        if instance::first_name(&self.stream.ahead[0].text).is_some() {
            let lines = self.value_lines();
            if self.stream.ahead.range(1..lines).any(|line| !line.is_filler()) {
                return lines;
            }
        }
        if self.stream.peek(1).is_some_and(|line| matches!(lists::squares(&line.text), Some((None, _)))) {
            return self.list_lines(1);
        }
        if let Some(lines) = self.grid_lines() {
            return lines;
        }
        let is_blank = |line: &Line| matches!(line.kind, Kind::Blank(_));
        let are_spaced = self.stream.peek(1).is_some_and(is_blank);
        let end = self.end_of_run(1, |line| line.is_pair() || (are_spaced && is_blank(line)));
        if self.stream.ahead.range(1..end).any(Line::is_pair) { end } else { 1 }
    }

    /// A list of squares is one line, or has one square on each.
    fn list_lines(&mut self, first: usize) -> usize {
        let is_one_square = |line: &Line| matches!(lists::squares(&line.text), Some((None, names)) if names.len() == 1);
        self.end_of_run(first, is_one_square).max(first + 1)
    }

    /// A literal ends with its last bracket. Statements end where a name comes again, or at a line that is not theirs.
    fn value_lines(&mut self) -> usize {
        let is_literal = matches!(self.stream.ahead[0].kind, Kind::Literal);
        let (mut names, mut previous, mut open, mut lines) = (HashSet::new(), String::new(), 0, 0);
        while (lines == 0 || open > 0 || !is_literal)
            && let Some(line) = self.stream.peek(lines)
        {
            if !is_literal && line.text.trim() == literal::END_OF_SOLUTION {
                return lines + 1;
            }
            if !line.is_filler() || (open > 0 && line.row().is_some()) {
                match instance::first_name(&line.text).filter(|_| !matches!(line.kind, Kind::Squares)) {
                    Some(name) if is_literal || names.contains(&name) || (name == "language" && lines > 0) => break,
                    Some(name) => drop(names.insert(name)),
                    None if lines == 0 || continues(previous.trim_end(), open, line) => {}
                    None => break,
                }
                previous = if is_literal { line.text.clone() } else { instance::uncommented(&line.text) };
                open += value::depth(&previous);
            }
            lines += 1;
        }
        lines
    }

    /// Where the rows start, if all the lines before them can be their titles.
    fn first_row(&mut self) -> Option<usize> {
        let (mut has_size, mut alike, mut previous) = (false, 0, 0);
        for index in 0..MAX_TITLES {
            let line = self.stream.peek(index)?;
            let length = line.misfit.filter(|_| !line.is_filler()).map_or(0, |misfit| misfit.length);
            (alike, previous) = (if length == previous { alike + 1 } else { 1 }, length);
            match line.kind {
                _ if line.text.len() > MAX_TITLE_BYTES => break,
                Kind::Row(_) => return (!line.is_pair()).then_some(index),
                Kind::Text if alike == UNKNOWN_ROWS && length >= UNKNOWN_ROWS => return Some(index),
                Kind::Size(_) if !has_size => has_size = true,
                Kind::Blank(_) | Kind::Rule | Kind::FileLabels { .. } | Kind::Text => {}
                _ => break,
            }
        }
        None
    }

    /// A grid ends at a blank line, at an empty row that it has no room for, or where another board starts.
    fn grid_lines(&mut self) -> Option<usize> {
        let mut lines = self.first_row()? + 1;
        let Line { misfit, kind, .. } = &self.stream.ahead[lines - 1];
        let width = if let Kind::Row(row) = kind { row.marks().count() } else { misfit.map_or(0, |row| row.length) };
        let is_like_row = |misfit: Misfit| misfit.is_mostly_squares || misfit.length.abs_diff(width.max(1)) <= 1;
        // With a blank line after every row, the grid is double-spaced.
        let (mut rows_together, mut gap) = (1 + usize::from(misfit.is_some()), None);
        while self.stream.peek(lines).is_some() {
            let line = &self.stream.ahead[lines];
            let is_whole = || lines <= MAX_GRID_LINES && grid::is_whole(self.stream.ahead.range(..lines));
            match &line.kind {
                Kind::Blank(_) if rows_together < 2 && !is_whole() => (rows_together, gap) = (0, gap.or(Some(lines))),
                Kind::Row(_) if line.is_zero() || line.is_pair() => break,
                Kind::Row(row) if row.may_be_padding() && is_whole() => {
                    return Some(self.end_of_run(lines, |line| line.row().is_some_and(Row::may_be_padding)));
                }
                Kind::Text if !line.misfit.is_some_and(is_like_row) || is_whole() => break,
                Kind::Row(_) | Kind::Text if rows_together == 1 && gap.is_some() => return gap,
                Kind::Row(_) | Kind::Text => rows_together += 1,
                Kind::Rule | Kind::FileLabels { .. } => {}
                _ => break,
            }
            lines += 1;
        }
        Some(lines)
    }
}

/// Whether a line goes on with the value before it. One that was cut short must not swallow the boards after it.
fn continues(previous: &str, open: isize, line: &Line) -> bool {
    match line.text.chars().next() {
        _ if matches!(line.kind, Kind::Fen | Kind::TooLong) => false,
        _ if previous.ends_with('=') || previous.ends_with(" be") => true,
        _ if open <= 0 => false,
        Some(' ' | '\t' | ',' | '|' | ']' | '}' | ')') => true,
        Some('[') => previous.trim_end_matches(',').ends_with(['[', ']']),
        Some('{') => previous.ends_with('[') || previous.ends_with("},"),
        Some('0'..='9' | '-' | '"' | '\'' | '(') => previous.ends_with([',', '[', '{', '|']),
        _ => false,
    }
}
