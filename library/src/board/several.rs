//! Reads the boards of a stream one after another, in constant memory.
//!
//! This module only finds where each board ends, by looking ahead as few lines as it can. Lines above a grid are its
//! titles. If no grid follows them, each stands alone, so a line that is no board gets an error of its own.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use nqueens_solver::{MAX_N, Problem};

use super::grid::{self, Role};
use super::{
    error::BoardError,
    formats, lists, param,
    reading::{Board, MAX_FILE_BYTES, ReadOptions},
};
use crate::text::{self, Decoded, excerpt};

/// More lines than this are no titles.
const MAX_TITLES: usize = MAX_N as usize;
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
    source: BufReader<Decoded<R>>,
    options: ReadOptions,
    /// Read, and not yet part of an entry.
    ahead: VecDeque<Line>,
    bytes_ahead: usize,
    lines_behind: usize,
    has_failed: bool,
}

struct Line {
    text: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Blank,
    Size,
    /// Two numbers: coordinates, which are no board and no title.
    Pair,
    /// A list of squares, which may have its N on the line above.
    Squares,
    /// FEN, columns or JSON.
    WholeBoard,
    /// Part of a CSPLib instance.
    Statement,
    /// Leaves a bracket open.
    Opening,
    Drawn(Role),
}

impl Kind {
    fn of(text: &str, options: &ReadOptions) -> Kind {
        let is_row_of_digits = || !text.contains('-') && grid::has_marks(text, &options.symbols);
        // With more separators, a number is the label of an empty row.
        let is_bare = text.matches([',', ';', '\t']).count() < 2;
        if lists::size(text).is_some() && is_bare && !is_row_of_digits() {
            return Kind::Size;
        }
        if param::first_name(text).is_some() {
            return Kind::Statement;
        }
        match grid::role(text, &options.symbols) {
            Role::Decoration if text.trim().is_empty() => Kind::Blank,
            Role::EmptyRow if is_bare && lists::numbers(text).is_some_and(|numbers| numbers.len() == 2) => Kind::Pair,
            Role::Text { .. } if text.trim_start().starts_with(['[', '{']) && depth(text) > 0 => Kind::Opening,
            Role::Text { .. } if formats::is_filler(text) => Kind::Drawn(Role::Decoration),
            Role::Text { .. } if lists::squares(text, None).is_some() => Kind::Squares,
            Role::Text { .. } | Role::EmptyRow if formats::is_whole_board(text, options) => Kind::WholeBoard,
            role => Kind::Drawn(role),
        }
    }
}

/// The brackets that a line opens, less those that it closes.
fn depth(text: &str) -> isize {
    text.matches(['[', '{']).count() as isize - text.matches([']', '}']).count() as isize
}

/// Whether a text is one whole board, even if it is not clear which.
fn is_one_board(read: &Result<Board, BoardError>) -> bool {
    matches!(read, Ok(_) | Err(BoardError::Ambiguous { .. }))
}

impl Board {
    /// As [`Self::parse_with`], but `None` if the text is better read by [`Boards`].
    ///
    /// A whole file can be laid out more freely than one board of a stream, with blank lines anywhere.
    pub fn parse_unless_several(text: &str, options: &ReadOptions) -> Option<Result<Board, BoardError>> {
        let are_read = || {
            Boards::new(text.as_bytes(), options.clone())
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| is_one_board(&entry.board))
        };
        let is_of_list =
            |line| formats::is_filler(line) || lists::size(line).is_some() || lists::squares(line, None).is_some();
        let board = Board::parse_with(text, options);
        let holds_several = match &board {
            // Several lists of squares read as one long list too.
            Ok(_) => text.lines().all(is_of_list) && matches!(are_read().collect::<Vec<_>>()[..], [true, _, ..]),
            Err(BoardError::Ambiguous { .. }) => false,
            Err(BoardError::SeveralBoards { .. }) => true,
            Err(BoardError::Coordinates | BoardError::NoRows) => are_read().any(|is_read| is_read),
            Err(_) => are_read().nth(1).is_some(),
        };
        (!holds_several).then_some(board)
    }
}

impl<R: BufRead> Boards<R> {
    /// Starts to read `source`, which may be in any encoding that [`text::decode`] takes.
    pub fn new(source: R, options: ReadOptions) -> io::Result<Self> {
        let mut source = BufReader::new(text::decode(source));
        // A source that cannot be read at all fails here, and not as an item.
        source.fill_buf()?;
        Ok(Boards { source, options, ahead: VecDeque::new(), bytes_ahead: 0, lines_behind: 0, has_failed: false })
    }

    /// The kind of the line that is `index` ahead, unless the stream ends before it.
    fn peek(&mut self, index: usize) -> io::Result<Option<Kind>> {
        while self.ahead.len() <= index {
            let mut bytes = Vec::new();
            if self.source.by_ref().take(MAX_FILE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            // Files that were joined keep their byte-order marks.
            let text = String::from_utf8_lossy(&bytes).trim_end_matches('\n').trim_start_matches('\u{feff}').to_owned();
            text::check(&text)?;
            self.bytes_ahead += text.len() + 1;
            if self.bytes_ahead.max(bytes.len()) >= MAX_FILE_BYTES {
                let (line, most) = (self.lines_behind + 1, MAX_FILE_BYTES / 1024);
                let message = format!("what starts on line {line} is far too large for a board: more than {most} KiB");
                return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
            }
            self.ahead.push_back(Line { kind: Kind::of(&text, &self.options), text });
        }
        Ok(Some(self.ahead[index].kind))
    }

    fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        while let Some(kind) = self.peek(0)? {
            let lines = match kind {
                Kind::Blank | Kind::WholeBoard => 1,
                Kind::Squares => self.list_lines(0)?,
                Kind::Pair => self.end_of_run(0, |line| line.kind == Kind::Pair)?,
                Kind::Statement => self.instance_lines()?,
                Kind::Size if self.starts_instance()? => self.instance_lines()?,
                Kind::Size if self.peek(1)? == Some(Kind::Squares) && !self.states_n(1) => self.list_lines(1)?,
                Kind::Size if self.first_row()?.is_none() => self.counted_lines()?,
                Kind::Opening => self.bracketed_lines()?,
                Kind::Size | Kind::Drawn(_) => self.first_row()?.map_or(Ok(1), |first| self.grid_lines(first))?,
            };
            let board = match (kind, lines) {
                (Kind::Blank | Kind::Drawn(Role::Decoration), 1) => None,
                (_, 1) => Some(self.parse_line()),
                _ => Some(self.parse(lines)),
            };
            let line = self.lines_behind + 1;
            self.lines_behind += lines;
            self.bytes_ahead -= self.ahead.drain(..lines).map(|line| line.text.len() + 1).sum::<usize>();
            if let Some(board) = board {
                return Ok(Some(Entry { line, board }));
            }
        }
        Ok(None)
    }

    fn parse(&self, lines: usize) -> Result<Board, BoardError> {
        let text: String = self.ahead.range(..lines).flat_map(|line| [&line.text, "\n"]).collect();
        Board::parse_with(&text, &self.options)
    }

    fn is_board(&self, lines: usize) -> bool {
        is_one_board(&self.parse(lines))
    }

    fn parse_line(&self) -> Result<Board, BoardError> {
        let Line { text, kind } = &self.ahead[0];
        let stray = || BoardError::StrayLine { excerpt: excerpt(text.trim()) };
        match kind {
            Kind::Size => {
                let n = lists::size(text).and_then(|n| u32::try_from(n).ok()).ok_or_else(stray)?;
                Ok(Problem::new(n)?.into())
            }
            Kind::Pair => Err(stray()),
            Kind::Drawn(Role::Text { .. }) => self.parse(1).map_err(|_| stray()),
            _ => self.parse(1),
        }
    }

    /// The first line from `index` on that does not belong.
    fn end_of_run(&mut self, mut index: usize, belongs: impl Fn(&Line) -> bool) -> io::Result<usize> {
        while self.peek(index)?.is_some() && belongs(&self.ahead[index]) {
            index += 1;
        }
        Ok(index)
    }

    fn states_n(&self, index: usize) -> bool {
        !matches!(lists::squares(&self.ahead[index].text, None), Some(Err(BoardError::SizeMissing)))
    }

    /// A list of squares is one line, or has one square on each.
    fn list_lines(&mut self, first: usize) -> io::Result<usize> {
        Ok(self.end_of_run(first, |line| lists::is_one_square(&line.text))?.max(first + 1))
    }

    /// A number that pairs follow is their heading, and no board.
    fn counted_lines(&mut self) -> io::Result<usize> {
        // Where no grid follows, `1 2` labels nothing.
        let is_pair = |line: &Line| match line.kind {
            Kind::Drawn(Role::Labels) => lists::numbers(&line.text).is_some_and(|numbers| numbers.len() == 2),
            kind => kind == Kind::Pair,
        };
        if self.peek(1)? != Some(Kind::Blank) {
            return self.end_of_run(1, is_pair);
        }
        // With blank lines among them, only the number tells where they end.
        let mut lines = 1;
        for _ in 0..lists::size(&self.ahead[0].text).unwrap_or(0) {
            let next = self.end_of_run(lines, |line| line.kind == Kind::Blank)?;
            if !self.ahead.get(next).is_some_and(is_pair) {
                break;
            }
            lines = next + 1;
        }
        self.end_of_run(lines, is_pair)
    }

    /// Whether the first line, a size, is the `n = 8` of an instance.
    fn starts_instance(&mut self) -> io::Result<bool> {
        Ok(param::first_name(&self.ahead[0].text).is_some() && {
            let lines = self.instance_lines()?;
            self.ahead.range(..lines).any(|line| line.kind == Kind::Statement)
        })
    }

    /// An instance ends where a name comes again, or at a line that is none of its own.
    fn instance_lines(&mut self) -> io::Result<usize> {
        let (mut names, mut open, mut lines) = (Vec::new(), 0, 0);
        while self.peek(lines)?.is_some() {
            let text = &self.ahead[lines].text;
            let awaits_value = lines > 0 && param::awaits_value(&self.ahead[lines - 1].text);
            match param::first_name(text) {
                Some(name) if names.contains(&name) || (name == "language" && lines > 0) => break,
                Some(name) => names.push(name),
                None if open > 0 || awaits_value || formats::is_filler(text) => {}
                None => break,
            }
            open += depth(param::uncommented(text));
            lines += 1;
        }
        Ok(lines)
    }

    fn bracketed_lines(&mut self) -> io::Result<usize> {
        let (mut open, mut lines) = (depth(&self.ahead[0].text), 1);
        // A line that was cut short must not swallow the boards after it.
        let is_own = |line: &Line| line.kind != Kind::Blank && !line.text.starts_with(['{', '[']);
        while open > 0
            && self.peek(lines)?.is_some()
            && (is_own(&self.ahead[lines]) || self.ahead[0].text.trim() == "[")
        {
            open += depth(&self.ahead[lines].text);
            lines += 1;
        }
        Ok(lines)
    }

    /// Where the rows start, if all the lines before them can be their titles.
    fn first_row(&mut self) -> io::Result<Option<usize>> {
        let (mut has_size, mut alike) = (false, 0);
        for index in 0..MAX_TITLES {
            let Some(kind) = self.peek(index)? else { break };
            alike = if index > 0 && self.ahead[index - 1].kind == kind { alike + 1 } else { 1 };
            match kind {
                Kind::Drawn(Role::Row { .. } | Role::EmptyRow) => return Ok(Some(index)),
                Kind::Drawn(Role::Text { length: UNKNOWN_ROWS.. }) if alike == UNKNOWN_ROWS => return Ok(Some(index)),
                Kind::Size if !has_size => has_size = true,
                Kind::Blank | Kind::Drawn(_) => {}
                _ => break,
            }
        }
        Ok(None)
    }

    /// A grid ends at a blank line, at an empty row that it has no room for, or where another board starts.
    fn grid_lines(&mut self, first_row: usize) -> io::Result<usize> {
        let is_like_first = {
            let first = self.ahead[first_row].kind;
            move |length: usize| match first {
                Kind::Drawn(Role::Row { length: first } | Role::Text { length: first }) => first.abs_diff(length) <= 1,
                _ => length <= 2,
            }
        };
        let is_in_unknown_symbols = matches!(self.ahead[first_row].kind, Kind::Drawn(Role::Text { .. }));
        let (mut lines, mut rows_together) = (first_row + 1, if is_in_unknown_symbols { UNKNOWN_ROWS } else { 1 });
        while let Some(kind) = self.peek(lines)? {
            match kind {
                // With a blank line after every row, the file is double-spaced.
                Kind::Blank if rows_together < 2 && !self.is_board(lines) => rows_together = 0,
                Kind::Drawn(Role::EmptyRow) if self.is_board(lines) => {
                    while self.peek(lines)? == Some(kind) {
                        lines += 1;
                    }
                    break;
                }
                Kind::Drawn(Role::Text { length }) if !is_like_first(length) || self.is_board(lines) => break,
                Kind::Drawn(Role::Decoration | Role::Labels) => {}
                Kind::Drawn(_) => rows_together += 1,
                _ => break,
            }
            lines += 1;
        }
        Ok(lines)
    }
}

impl<R: BufRead> Iterator for Boards<R> {
    /// An error of the stream itself is the last item.
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<io::Result<Entry>> {
        if self.has_failed {
            return None;
        }
        self.next_entry().inspect_err(|_| self.has_failed = true).transpose()
    }
}
