//! A row: its rank labels, and its cells.

use crate::board::BoardError;
use crate::board::symbols::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symbol {
    Cell(Cell),
    Separator(char),
    /// A rank label, unless it stands among the cells.
    Number {
        value: u64,
        first_digit: char,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub symbol: Symbol,
    pub column: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Label {
    pub value: u64,
    column: usize,
    first_digit: char,
}

pub(super) struct Row {
    pub line: usize,
    pub left: Option<Label>,
    pub right: Option<Label>,
    /// What stands between the labels.
    body: Vec<Token>,
}

/// Whether the separator that opens or closes a row bounds a cell, or only sets the row off from a label or a frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Margins {
    pub left: bool,
    pub right: bool,
}

impl Row {
    pub(super) fn new(line: usize, mut body: Vec<Token>) -> Result<Row, BoardError> {
        let label = |token: &Token| match token.symbol {
            Symbol::Number { value, first_digit } => Some(Label { value, column: token.column, first_digit }),
            _ => None,
        };
        let (mut left, mut right) = (None, None);
        if let Some(first) = body.iter().position(|token| !is_separator(token))
            && first <= body.len() - 1 - first
            && let Some(found) = label(&body[first])
        {
            left = Some(found);
            body.drain(..=first);
        }
        if let Some(last) = body.iter().rposition(|token| !is_separator(token))
            && let Some(found) = label(&body[last])
        {
            right = Some(found);
            body.truncate(last);
        }
        match body.iter().find_map(label) {
            Some(stray) => Err(left.filter(|left| left.value <= 1).unwrap_or(stray).as_mistake(line)),
            None => Ok(Row { line, left, right, body }),
        }
    }

    pub(super) fn rank(&self) -> Option<Label> {
        self.left.or(self.right)
    }

    /// Whether anything but separators stands between the labels.
    pub(super) fn has_marks(&self) -> bool {
        !self.body.iter().all(is_separator)
    }

    /// Whether the labels have nothing between them, as in `1 1`.
    pub(super) fn is_labels_alone(&self) -> bool {
        self.body.is_empty()
    }

    pub(super) fn is_separators_alone(&self) -> bool {
        self.rank().is_none() && !self.has_marks()
    }

    pub(super) fn has_free_mark(&self) -> bool {
        self.body.iter().any(|token| matches!(token.symbol, Symbol::Cell(Cell::Free(_))))
    }

    pub(super) fn is_written_out(&self) -> bool {
        self.cells(Margins::default()).iter().all(|&(cell, _)| cell != Cell::Empty)
    }

    /// Whether `separator`, and nothing else, parts every cell from the next.
    pub(super) fn is_separated_by(&self, separator: char) -> bool {
        let other = |token: &Token| matches!(token.symbol, Symbol::Separator(found) if found != separator);
        self.body.iter().any(is_separator) && !self.body.iter().any(other) && !self.is_packed()
    }

    pub(super) fn opens_with_separator(&self) -> bool {
        self.body.first().is_some_and(is_separator)
    }

    pub(super) fn closes_with_separator(&self) -> bool {
        self.body.last().is_some_and(is_separator)
    }

    pub(super) fn is_between_bars(&self) -> bool {
        let is_bar = |token: &Token| token.symbol == Symbol::Separator('|');
        matches!(&self.body[..], [first, .., last] if is_bar(first) && is_bar(last))
    }

    /// Whether some cells have no separator between them, so that separators cannot be counted on to bound cells.
    fn is_packed(&self) -> bool {
        self.body.windows(2).any(|pair| !pair.iter().any(is_separator))
    }

    /// The cells, each with its column in the line.
    pub(super) fn cells(&self, margins: Margins) -> Vec<(Cell, usize)> {
        let marked = |token: &Token| match token.symbol {
            Symbol::Cell(cell) => Some((cell, token.column)),
            _ => None,
        };
        if self.is_packed() {
            return self.body.iter().filter_map(marked).collect();
        }
        let mut cells = vec![(Cell::Empty, 1)];
        for token in &self.body {
            match marked(token) {
                Some(cell) => *cells.last_mut().expect("there is always a cell") = cell,
                None => cells.push((Cell::Empty, token.column + 1)),
            }
        }
        if margins.right && self.closes_with_separator() {
            cells.pop();
        }
        if margins.left && self.opens_with_separator() && !cells.is_empty() {
            cells.remove(0);
        }
        cells
    }
}

impl Label {
    /// The error for a number that turns out to be no label.
    pub(super) fn as_mistake(self, line: usize) -> BoardError {
        BoardError::unexpected(line, self.column, self.first_digit)
    }
}

fn is_separator(token: &Token) -> bool {
    matches!(token.symbol, Symbol::Separator(_))
}
