//! A row of a grid: its rank labels, and the marks and separators between them.

use super::error::BoardError;
use super::symbols::{Cell, Symbols};
use super::words::{is_gap, separator};

/// A character, and its column in the line.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub character: char,
    pub column: usize,
    /// A separator has none.
    pub cell: Option<Cell>,
    /// How many spaces stand before it in the row.
    pub spaces: usize,
}

impl Token {
    fn is_bar(self) -> bool {
        self.cell.is_none() && separator(self.character) == Some('|')
    }

    /// The error for a character that has no place in a row.
    pub(super) fn as_mistake(self, line: usize) -> BoardError {
        let Token { character, column, .. } = self;
        match character {
            '0' | '1' => BoardError::Digit { line, column, digit: character },
            _ => BoardError::UnknownCharacter { line, column, character },
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Row {
    /// Set when the row joins a grid.
    pub line: usize,
    /// A rank label, with its first digit.
    pub left: Option<(usize, Token)>,
    pub right: Option<(usize, Token)>,
    /// The marks and separators between the labels.
    pub body: Vec<Token>,
    /// How many spaces stand there, less the one that sets off a label.
    pub spaces: usize,
}

impl Row {
    /// An error is the first character that is no square.
    pub(super) fn read(text: &str, symbols: &Symbols) -> Result<Row, Token> {
        let is_digit = |character: char| character.is_ascii_digit() && symbols.cell(character).is_none();
        let column_at = |offset: usize| text[..offset].chars().count() + 1;
        // A label has at most two digits; `0100` is a row of them.
        let label = |start: usize, end: usize| {
            let digits = text.get(start..end).filter(|digits| digits.len() <= 2)?;
            let first = Token { character: digits.chars().next()?, column: column_at(start), cell: None, spaces: 0 };
            Some((digits.parse().ok()?, first))
        };
        let (first, last) = (text.len() - text.trim_start_matches(is_gap).len(), text.trim_end_matches(is_gap).len());
        let after = text[first..].trim_start_matches(is_digit);
        let is_nearer_left = text[..first].replace(' ', "").len() <= after.replace(' ', "").len();
        let left = label(first, text.len() - after.len()).filter(|_| is_nearer_left);
        let rest = after.strip_prefix([':', ')']).unwrap_or(after);
        let start = left.map_or(0, |_| text.len() - rest.strip_prefix(' ').unwrap_or(rest).len());
        let before = text[..last].trim_end_matches(is_digit);
        let right = label(before.len(), last).filter(|_| before.len() >= start);
        let end = right.map_or(text.len(), |_| before.strip_suffix(' ').unwrap_or(before).len().max(start));

        // Beside other separators, tabs only align.
        let tabs_separate = !text.contains(|character| separator(character).is_some_and(|found| found != '\t'));
        let mut row = Row { left, right, ..Row::default() };
        for (column, character) in (column_at(start)..).zip(text[start..end].chars()) {
            let token = Token { character, column, cell: symbols.cell(character), spaces: row.spaces };
            if token.cell.is_some() || separator(character).is_some_and(|found| found != '\t' || tabs_separate) {
                row.body.push(token);
            } else if is_gap(character) {
                row.spaces += usize::from(character == ' ');
            } else {
                return Err(left
                    .filter(|&(value, _)| value <= 1 && is_digit(character))
                    .map_or(token, |label| label.1));
            }
        }
        Ok(row)
    }

    pub(super) fn rank(&self) -> Option<usize> {
        self.left.or(self.right).map(|(value, _)| value)
    }

    /// The squares that are written in it.
    pub(super) fn marks(&self) -> impl Iterator<Item = Cell> {
        self.body.iter().filter_map(|token| token.cell)
    }

    pub(super) fn has_marks(&self) -> bool {
        self.marks().next().is_some()
    }

    pub(super) fn has_free_mark(&self) -> bool {
        self.marks().any(|cell| cell.is_free())
    }

    /// Whether its marks are all of those that also draw rules and banners.
    pub(super) fn may_be_ornament(&self) -> bool {
        self.marks().all(|cell| matches!(cell, Cell::Free(Some('-' | '_')) | Cell::Blocked(Some('*' | '#'))))
    }

    pub(super) fn separators(&self) -> usize {
        self.body.len() - self.marks().count()
    }

    /// Whether it has neither a mark nor a label.
    pub(super) fn is_empty(&self) -> bool {
        self.rank().is_none() && !self.has_marks()
    }

    pub(super) fn is_between_bars(&self) -> bool {
        matches!(&self.body[..], [first, .., last] if first.is_bar() && last.is_bar())
    }

    /// Whether it may be a spreadsheet's empty row. One with bars was drawn on purpose.
    pub(super) fn may_be_padding(&self) -> bool {
        !self.has_marks() && !self.body.iter().any(|token| token.is_bar())
    }

    /// Whether some cells have no separator between them, so that separators cannot be counted on to bound cells.
    pub(super) fn is_packed(&self) -> bool {
        self.body.windows(2).any(|pair| pair.iter().all(|token| token.cell.is_some()))
    }
}
