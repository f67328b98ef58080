//! What one line of a board file is, judged alone.

use super::row::{Row, Symbol, Token};
use crate::board::BoardError;
use crate::board::symbols::Symbols;

/// How spaces are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spaces {
    /// Any number of them may stand around a cell.
    Padding,
    /// Each one ends a cell, as a comma does, so that cells can be empty.
    Separate,
}

pub(super) enum Line {
    /// Blank, or a rule such as `+---+---+`.
    Decoration,
    /// `8`, `N=8` or `8x8`.
    Size(u64),
    /// `a b c` or `1 2 3`.
    FileLabels {
        count: usize,
        reversed: bool,
    },
    Row(Row),
    /// A title, or a row with a mistake in it.
    Text(Text),
}

pub(super) struct Text {
    pub line: usize,
    /// What is wrong with it, if it was meant as a row.
    pub error: BoardError,
    /// How many of its characters are squares.
    squares: usize,
    /// How many of its characters are not separators.
    pub length: usize,
}

impl Text {
    pub(super) fn resembles_row(&self) -> bool {
        self.squares * 2 >= self.length
    }
}

pub(super) fn classify(text: &str, line: usize, spaces: Spaces, symbols: &Symbols) -> Line {
    let words: Vec<String> = text.split(is_gap).filter(|word| !word.is_empty()).map(str::to_lowercase).collect();
    if is_rule(text, symbols) {
        return Line::Decoration;
    }
    // Once digits or letters are squares, a line of them alone is a row. But `10` is far more often N than N=2's row.
    let is_given = |character: char| character.is_alphanumeric() && symbols.given_for(character).is_some();
    let is_all_squares = text.contains(is_given)
        && text.chars().all(|character| is_gap(character) || symbols.cell(character).is_some())
        && !matches!(text.trim(), "10" | "11");
    if !is_all_squares && let Some(labels) = file_labels(&words) {
        return labels;
    }
    let size = size(&words).filter(|_| !is_all_squares);
    let tokens = tokens(text, line, spaces, symbols);
    let has_separator = text.contains(|character| separator(character).is_some());
    // `8,,,` may be a size or a labelled row of empty cells, which only the lines around it can tell.
    let may_be_row = has_separator && words.len() == 1 && words[0].parse::<u64>().is_ok();
    match (size, tokens) {
        (Some(size), _) if !may_be_row => Line::Size(size),
        (_, Ok(tokens)) if tokens.is_empty() => Line::Decoration,
        (_, tokens) => match tokens.and_then(|tokens| Row::new(line, tokens)) {
            Ok(row) => Line::Row(row),
            Err(error) => {
                let characters = || text.chars().filter(|&character| !is_gap(character));
                let squares = characters().filter(|&character| symbols.cell(character).is_some()).count();
                Line::Text(Text { line, error, squares, length: characters().count() })
            }
        },
    }
}

fn separator(character: char) -> Option<char> {
    match character {
        ',' | ';' | '\t' | '|' => Some(character),
        '│' | '┃' | '║' => Some('|'),
        _ => None,
    }
}

/// Spaces of any kind, the quotes of CSV, and invisible characters that come with copying and pasting.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\u{feff}' | '\u{200b}' | '\u{fe0e}' | '\u{fe0f}')
}

pub(super) fn is_gap(character: char) -> bool {
    is_padding(character) || separator(character).is_some()
}

fn tokens(text: &str, line: usize, spaces: Spaces, symbols: &Symbols) -> Result<Vec<Token>, BoardError> {
    // Beside other separators, tabs only align.
    let tabs_separate = !text.contains(|character| separator(character).is_some_and(|found| found != '\t'));
    let mut tokens = Vec::new();
    let mut characters = (1..).zip(text.chars()).peekable();
    while let Some((column, character)) = characters.next() {
        let symbol = if let Some(cell) = symbols.cell(character) {
            Symbol::Cell(cell)
        } else if let Some(separator) = separator(character).filter(|&found| found != '\t' || tabs_separate) {
            Symbol::Separator(separator)
        } else if character == ' ' && spaces == Spaces::Separate {
            Symbol::Separator(' ')
        } else if is_padding(character) {
            continue;
        } else if character.is_ascii_digit() {
            let mut digits = String::from(character);
            while let Some((_, digit)) = characters.next_if(|(_, next)| next.is_ascii_digit()) {
                digits.push(digit);
            }
            characters.next_if(|(_, next)| matches!(next, ':' | ')'));
            let value = label_value(&digits).ok_or(BoardError::unexpected(line, column, character))?;
            Symbol::Number { value, first_digit: character }
        } else {
            return Err(BoardError::unexpected(line, column, character));
        };
        tokens.push(Token { symbol, column });
    }
    Ok(tokens)
}

/// Labels and sizes have at most two digits; `0100` is a row of digits.
fn label_value(digits: &str) -> Option<u64> {
    (digits.len() <= 2 && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().ok())?
}

/// A line that only frames the grid. Dashes alone are not one: they are a row of free squares.
fn is_rule(text: &str, symbols: &Symbols) -> bool {
    let draws = |character| {
        matches!(character, '+' | '=' | '`' | '─'..='╿')
            && separator(character).is_none()
            && symbols.given_for(character).is_none()
    };
    let drawn = text.chars().filter(|&character| draws(character)).count() >= 2
        && text.chars().all(|character| draws(character) || is_gap(character) || character == '-');
    // The line under the heading of a Markdown table: `|---|:-:|`.
    let fields: Vec<&str> = text.split('|').map(str::trim).filter(|field| !field.is_empty()).collect();
    let is_dashes = |field: &&str| field.len() >= 2 && field.chars().all(|character| matches!(character, '-' | ':'));
    drawn || (fields.len() >= 2 && fields.iter().all(is_dashes))
}

fn file_labels(words: &[String]) -> Option<Line> {
    let letters = |index: usize| {
        let letter = char::from(b'a' + (index % 26) as u8);
        if index < 26 { letter.to_string() } else { format!("a{letter}") }
    };
    let spelt = words.concat();
    if spelt.is_empty() || !spelt.chars().all(|character| character.is_ascii_alphanumeric()) {
        return None;
    }
    // One number alone is a size, and so is `12`. `0 1` is a row of digits.
    let numbered = words.len() >= 2 || spelt.len() >= 3;
    let mut spellings: [String; 4] = Default::default();
    for index in 0..52 {
        let [forwards, backwards, from_one, from_zero] = &mut spellings;
        forwards.push_str(&letters(index));
        backwards.insert_str(0, &letters(index));
        from_one.push_str(&(index + 1).to_string());
        from_zero.push_str(&index.to_string());
        let count = index + 1;
        if spelt == *forwards || (numbered && (spelt == *from_one || (count > 2 && spelt == *from_zero))) {
            return Some(Line::FileLabels { count, reversed: false });
        }
        if spelt == *backwards {
            return Some(Line::FileLabels { count, reversed: true });
        }
    }
    None
}

fn size(words: &[String]) -> Option<u64> {
    let text = words.join(" ");
    let name =
        ["board size", "size", "n"].iter().find_map(|name| text.trim_start_matches(['#', ' ']).strip_prefix(name));
    let text = name.map_or(text.as_str(), |rest| rest.trim_start_matches([' ', '=', ':']));
    match text.split_once(['x', '×']) {
        Some((height, width)) if height.trim() == width.trim() => label_value(height.trim()),
        _ => label_value(text),
    }
}
