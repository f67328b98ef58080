//! What a line is, judged alone and once. Whole files and streams are both read from these lines.

use super::row::{Row, Token};
use super::symbols::Symbols;
use super::words::{self, is_gap, separator};
use super::{fen, instance, lists, value};

pub(super) struct Line {
    pub text: String,
    pub kind: Kind,
    pub misfit: Option<Misfit>,
}

/// Why a line is no row, in case it was meant as one.
#[derive(Clone, Copy)]
pub(super) struct Misfit {
    pub mistake: Token,
    /// In characters, without gaps.
    pub length: usize,
    pub is_mostly_squares: bool,
}

pub(super) enum Kind {
    /// With the number of its spaces.
    Blank(usize),
    /// `+---+---+`, or Markdown's fence.
    Rule,
    /// `8`, `N=8` or `8x8`.
    Size(i64),
    /// `a b c` or `1 2 3`.
    FileLabels {
        count: usize,
        reversed: bool,
    },
    Row(Row),
    Squares,
    Columns,
    Fen,
    /// `letting n = 8`, or another line that gives a value to a name.
    Statement,
    /// Starts a list or an object.
    Literal,
    /// A title, a comment, or a row with a mistake in it.
    Text,
    /// Only its start was kept.
    TooLong,
}

impl Line {
    pub(super) fn new(text: &str, symbols: &Symbols) -> Line {
        let line = |kind, misfit| Line { text: text.to_owned(), kind, misfit };
        let name = instance::first_name(text);
        if name.as_ref().is_some_and(|name| name != "n") {
            return line(Kind::Statement, None);
        }
        let drawn = unwrapped(text);
        let marks = drawn.replace(is_gap, "");
        let (length, squares) = (marks.chars().count(), marks.chars().filter_map(|mark| symbols.cell(mark)).count());
        // Once digits or letters are squares, a line of them alone is a row. But `10` is more often N than N=2's row.
        let is_row = squares == length && !matches!(text.trim(), "10" | "11");
        let heading = || size(text).or_else(|| file_labels(text));
        if let Some(kind) = rule(text, symbols).or_else(|| (!is_row).then(heading)?) {
            return line(kind, None);
        }
        let (row, is_literal) = (Row::read(&drawn, symbols), value::starts_literal(text));
        let misfit =
            row.as_ref().err().map(|&mistake| Misfit { mistake, length, is_mostly_squares: 2 * squares >= length });
        let kind = match row {
            _ if !is_row && lists::squares(text).is_some() => Kind::Squares,
            Ok(row) if row.body.is_empty() && row.is_empty() => Kind::Blank(row.spaces),
            Ok(row) if !is_literal || row.rank().is_none() => Kind::Row(row),
            _ if name.is_some() => Kind::Statement,
            _ if fen::placement(text, symbols).is_some() => Kind::Fen,
            _ if lists::are_columns(text) && !is_literal => Kind::Columns,
            // `[0, 1, 0]` is a row in unknown symbols.
            _ if is_literal && (drawn == text || length < 3 || lists::are_columns(text)) => Kind::Literal,
            _ => Kind::Text,
        };
        line(kind, misfit)
    }

    pub(super) fn split(text: &str, symbols: &Symbols) -> Vec<Line> {
        text.trim_start_matches('\u{feff}').lines().map(|line| Line::new(line, symbols)).collect()
    }

    /// Contests end their input with such a line.
    pub(super) fn is_zero(&self) -> bool {
        self.text.trim() == "0"
    }

    pub(super) fn row(&self) -> Option<&Row> {
        if let Kind::Row(row) = &self.kind { Some(row) } else { None }
    }

    /// A comment, a rule, a blank line, or a spreadsheet's empty row.
    pub(super) fn is_filler(&self) -> bool {
        let is_comment = ["#", "%", "$", "//", "/*", "```"].iter().any(|mark| self.text.trim_start().starts_with(mark));
        match &self.kind {
            Kind::Blank(_) | Kind::Rule => true,
            Kind::Statement | Kind::TooLong => false,
            Kind::Row(row) => row.is_empty() || (is_comment && row.may_be_ornament()),
            _ => is_comment,
        }
    }

    /// Whether it is a row, and more than numbers with a separator between them.
    pub(super) fn has_cells(&self) -> bool {
        self.row().is_some_and(|row| row.has_marks() || row.separators() > 1)
    }

    pub(super) fn is_pair(&self) -> bool {
        !self.has_cells()
            && value::depth(&self.text) == 0
            && words::numbers(&self.text).is_some_and(|numbers| numbers.len() == 2)
    }
}

/// A row as a program prints it, written as a person draws it: `[0.0, 1.0]` becomes `|0  , 1  |`. Columns stay.
fn unwrapped(text: &str) -> String {
    // Several items of several squares each are a whole board.
    let is_cell = |item| words::digits(item).unwrap_or_else(|| item.to_owned()).chars().count() == 1;
    let is_one_row = |inside| words::items(inside).all(is_cell) || words::items(inside).count() == 1;
    let is_flat = |inside: &&str| !inside.trim_start().starts_with('[') && !inside.contains([';', '|']);
    let inside = text.trim().trim_end_matches(',').strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let mut text = text.to_owned();
    if inside.filter(is_flat).is_some_and(is_one_row) {
        let joined = text.trim_end().trim_end_matches(',').replace("][", "| ").replace("] [", " | ");
        text = joined.replace(['[', ']'], "|").replace('\'', " ");
    }
    let as_digits = |piece: &str| {
        let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
        let digits = words::digits(word)?;
        Some(format!("{digits}{}{gap}", " ".repeat(word.len().saturating_sub(digits.len()))))
    };
    // Alone, `1.` is a label and a square.
    let has_several = words::items(&text).nth(1).is_some();
    text.split_inclusive(is_gap).map(as_digits).collect::<Option<String>>().filter(|_| has_several).unwrap_or(text)
}

/// A line that only frames a grid. Dashes alone may be free squares, which only the other rows can tell.
fn rule(text: &str, symbols: &Symbols) -> Option<Kind> {
    let draws = |character| {
        matches!(character, '+' | '=' | '`' | '─'..='╿')
            && separator(character).is_none()
            && symbols.given_for(character).is_none()
    };
    let is_drawn = text.chars().all(|character| draws(character) || is_gap(character) || character == '-')
        && text.matches(draws).count() >= 2;
    // The line under the heading of a Markdown table: `|---|:-:|`.
    let fields = || text.split('|').map(str::trim).filter(|field| !field.is_empty());
    let is_dashes = |field: &str| field.len() >= 2 && field.chars().all(|character| matches!(character, '-' | ':'));
    (is_drawn || (fields().all(is_dashes) && fields().count() >= 2)).then_some(Kind::Rule)
}

fn file_labels(text: &str) -> Option<Kind> {
    let spelt = text.replace(is_gap, "").to_lowercase();
    // `12` may label a row, and `0 1` is a row of digits.
    let is_numbered = spelt.len() > 2 || (spelt == "12" && words::items(text).count() == 2);
    let [mut forwards, mut backwards, mut from_one, mut from_zero]: [String; 4] = Default::default();
    (0..spelt.len().min(52)).find_map(|index| {
        let file = format!("{}{}", ["", "a"][index / 26], char::from(b'a' + (index % 26) as u8));
        forwards.push_str(&file);
        backwards.insert_str(0, &file);
        from_one.push_str(&(index + 1).to_string());
        from_zero.push_str(&index.to_string());
        let is_forwards = spelt == forwards || (is_numbered && (spelt == from_one || spelt == from_zero));
        (is_forwards || spelt == backwards).then_some(Kind::FileLabels { count: index + 1, reversed: !is_forwards })
    })
}

fn size(text: &str) -> Option<Kind> {
    let words = text.to_lowercase().replace(is_gap, " ");
    let named =
        ["board size", "size", "n"].iter().find_map(|name| words.trim_start_matches(['#', ' ']).strip_prefix(name));
    let stated = named.map_or(words.as_str(), |rest| rest.trim_start_matches([' ', '=', ':'])).trim();
    let side = match stated.split_once(['x', '×']) {
        Some((height, width)) if height.trim() == width.trim() => width.trim(),
        // `8,,,` may be a labelled row of empty cells, which only the lines around it can tell.
        _ if named.is_none() && text.chars().filter_map(separator).count() > 1 => return None,
        _ => stated,
    };
    // With more digits, it is a row of them.
    side.parse().ok().filter(|_| side.len() <= 2).map(Kind::Size)
}
