//! Takes the wrapping off lists. JSON, Python, NumPy, MiniZinc and Essence write them nearly alike.
//!
//! ```text
//!     [[0, 1], [2, 3]]        array([[0. 1.] [2. 3.]], dtype=float32)        [(0, 1), (2, 3)]
//!     [| 0, 1 | 2, 3 |]       array2d(1..2, 1..2, [0, 1, 2, 3])              [[0, 1], [2, 3]; int(1..2)]
//! ```

use super::words;
use crate::text::excerpt;

/// The innermost lists of a value. A number, or a flat list, is one row.
pub(super) type Rows = Vec<Vec<String>>;

pub(super) struct Field {
    pub name: String,
    pub line: usize,
    pub rows: Rows,
}

/// Whether the line starts a list or an object, perhaps in a call such as `array(`. `[Puzzle 1]` does not.
pub(super) fn starts_literal(line: &str) -> bool {
    let is_prose =
        |word: &str| word.len() > 1 && word.chars().all(char::is_alphabetic) && words::digits(word).is_none();
    let is_bracketed = || depth(line) > 0 || line.trim_end_matches(words::is_gap).ends_with([']', '}', ')']);
    match tokens(line).take(3).collect::<Vec<_>>()[..] {
        [_, "(", "["] | ["[", "array", "("] | ["[" | "{"] | ["{", _, ":"] => true,
        ["[" | "{" | "(", first, ..] => !is_prose(first) && is_bracketed(),
        _ => false,
    }
}

/// The brackets that a text opens, less those that it closes.
pub(super) fn depth(text: &str) -> isize {
    text.matches(['[', '{', '(']).count() as isize - text.matches([']', '}', ')']).count() as isize
}

/// Strings, signs and words.
pub(super) fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    let is_end = |character: char| character.is_whitespace() || "[]{}()|,;=:".contains(character);
    std::iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let string = matches!(first, '"' | '\'').then(|| Some(line[1..].find(first)? + 2)).flatten();
        let token;
        (token, line) = line.split_at(string.or_else(|| line.find(is_end)).unwrap_or(line.len()).max(first.len_utf8()));
        Some(token)
    })
}

/// The tokens that are left, each with its line. The next one is last.
#[derive(Clone)]
pub(super) struct Parser<'a>(Vec<(usize, &'a str)>);

impl<'a> Parser<'a> {
    pub(super) fn new(lines: impl Iterator<Item = (usize, &'a str)>) -> Parser<'a> {
        let tokens: Vec<_> = lines.flat_map(|(line, text)| tokens(text).map(move |token| (line, token))).collect();
        Parser(tokens.into_iter().rev().collect())
    }

    fn skip(&mut self, any: &[&str]) -> bool {
        self.0.pop_if(|(_, token)| any.iter().any(|known| token.eq_ignore_ascii_case(known))).is_some()
    }

    /// The line where more follows a value.
    pub(super) fn rest(&mut self) -> Option<usize> {
        while self.skip(&[",", ";"]) {}
        self.0.last().map(|&(line, _)| line)
    }

    /// Reads statements, or the members of objects. An error is the reason.
    pub(super) fn fields(mut self) -> Result<Vec<Field>, String> {
        let mut fields = Vec::new();
        loop {
            while self.skip(&[",", ";", "{", "}", "[", "]", "letting", "int", ":"]) {}
            let Some((line, token)) = self.0.pop() else { return Ok(fields) };
            if !self.skip(&["=", ":", "be"]) {
                return Err(format!("line {line} has {} with no value", excerpt(token)));
            }
            let name = unquoted(token).to_lowercase();
            let rows = self.value().ok_or_else(|| format!("{name} (line {line}) is not a whole list or number"))?;
            fields.push(Field { name, line, rows });
        }
    }

    /// Reads one value, unless a bracket or an item is missing.
    pub(super) fn value(&mut self) -> Option<Rows> {
        // What is open is a bracket, or the name of a call.
        let (mut rows, mut open, mut ranges, mut is_read) = (vec![Vec::new()], Vec::new(), Vec::new(), false);
        let is_call = |opener: &str| opener.starts_with(char::is_alphabetic);
        loop {
            match self.0.pop()?.1 {
                opener @ ("[" | "{" | "(") => open.push(opener),
                "]" | "}" | ")" if is_call(open.pop()?) => {}
                "]" | "}" | ")" | "|" | ";" => {
                    rows.push(Vec::new());
                    // What follows a call's list, such as `dtype`, says nothing of the board.
                    is_read |= matches!(open[..], [name] if is_call(name));
                }
                "," if self.skip(&[","]) => return None,
                "," => {}
                "null" | "None" if open.is_empty() => {}
                name if is_call(name) && self.skip(&["("]) => open.push(name),
                _ if is_read || open.last() == Some(&"int") => {}
                range if matches!(open[..], ["array1d" | "array2d"]) => ranges.push(range_length(range)),
                item => rows.last_mut()?.push(unquoted(item)),
            }
            if open.is_empty() {
                break;
            }
        }
        rows.retain(|row| !row.is_empty());
        let [height, width] = ranges[..] else { return Some(rows) };
        let rows: Rows = rows.concat().chunks(width.filter(|&width| width > 0)?).map(<[_]>::to_vec).collect();
        height.is_none_or(|height| height == rows.len()).then_some(rows)
    }
}

fn range_length(range: &str) -> Option<usize> {
    let (first, last) = range.split_once("..")?;
    (usize::from(last.parse::<u16>().ok()?) + 1).checked_sub(first.parse().ok()?)
}

fn unquoted(token: &str) -> String {
    let inside = |quote| token.strip_prefix('b').unwrap_or(token).strip_prefix(quote)?.strip_suffix(quote);
    // JSON writes `♛` as an escape, and Python writes bytes as `b'Q'`.
    let escaped = token.starts_with('"').then(|| serde_json::from_str(token).ok()).flatten();
    escaped.unwrap_or_else(|| inside('\'').unwrap_or(token).to_owned())
}
