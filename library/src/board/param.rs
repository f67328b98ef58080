//! The Essence `.param` instances of CSPLib's problems 079 and 080.
//!
//! ```text
//!     letting n = 8
//!     letting init = [[0, 2], [3, 1]]      079: queens, as [row, column] from 0
//!     letting diags = [[3, 1], [11, 0]]    079: blocked diagonals: row + column = 3, and row - column = 11 - (n - 1)
//!     letting blocks = [[1, 5]]            080: blocked squares, as [row, column] from 1
//! ```

use std::collections::BTreeMap;

use nqueens_solver::{Problem, Square};
use serde::de::DeserializeOwned;

use super::{error::BoardError, reading::Board};
use crate::text::excerpt;

/// Each list, and the names that may state its length.
const LISTS: [(&str, &[&str]); 3] =
    [("init", &["given_queens", "numqueens"]), ("diags", &["numdiags"]), ("blocks", &["blocked_squares", "numblocks"])];

/// Whether the line gives one of the lists.
pub(super) fn is_data(line: &str) -> bool {
    let mut words = words(line).peekable();
    while let Some(word) = words.next() {
        if LISTS.iter().any(|list| word.eq_ignore_ascii_case(list.0)) && words.peek().is_some_and(|next| gives(next)) {
            return true;
        }
    }
    false
}

/// The name that the line starts by giving a value to, or `language`.
pub(super) fn first_name(line: &str) -> Option<String> {
    let mut words = words(line).peekable();
    let has_letting = words.next_if(|word| word.eq_ignore_ascii_case("letting")).is_some();
    let name = words.next()?.to_lowercase();
    (has_letting || name == "language" || (is_known(&name) && words.next().is_some_and(gives))).then_some(name)
}

/// Whether the line ends just before a value.
pub(super) fn awaits_value(line: &str) -> bool {
    words(line).last().is_some_and(gives)
}

pub(super) fn uncommented(line: &str) -> &str {
    line.split(['$', '%', '#']).next().unwrap_or(line)
}

fn is_known(name: &str) -> bool {
    name == "n" || LISTS.iter().any(|(list, lengths)| name == *list || lengths.contains(&name))
}

fn gives(word: &str) -> bool {
    word == "=" || word.eq_ignore_ascii_case("be")
}

/// Names, numbers and single signs, up to a comment.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_inner = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-' | '.');
    let mut rest = uncommented(line);
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let length = rest.find(|character| !is_inner(character)).unwrap_or(rest.len()).max(first.len_utf8());
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

fn malformed(reason: String) -> BoardError {
    BoardError::Malformed { format: "a CSPLib instance", reason }
}

/// The value of a name, as JSON.
struct Statement {
    line: usize,
    value: String,
}

fn statements(text: &str) -> Result<BTreeMap<String, Statement>, BoardError> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| words(line).next() != Some("language"));
    let mut words = lines.flat_map(|(number, line)| words(line).map(move |word| (number, word))).peekable();
    let mut statements = BTreeMap::new();
    while let Some((line, word)) = words.next() {
        let name = word.to_lowercase();
        if matches!(name.as_str(), "letting" | ";" | ",") {
            continue;
        }
        if !is_known(&name) || !words.next().is_some_and(|(_, word)| gives(word)) {
            let found = excerpt(word);
            return Err(malformed(format!("line {line} has {found} where n, init, diags or blocks should be given")));
        }
        let (mut value, mut depth, mut in_domain) = (String::new(), 0, false);
        for (_, word) in words.by_ref() {
            depth += i32::from(word == "[") - i32::from(word == "]");
            // A matrix may end with its indices, as in `[4, 2; int(1..2)]`.
            in_domain = word == ";" || (in_domain && word != "]");
            if word == "]" && value.ends_with(", ") {
                value.truncate(value.len() - 2);
            }
            if !in_domain {
                value.extend([word, " "]);
            }
            if depth <= 0 {
                break;
            }
        }
        if statements.insert(name, Statement { line, value }).is_some() {
            return Err(BoardError::SeveralBoards { line });
        }
    }
    Ok(statements)
}

pub(super) fn read(text: &str) -> Result<Board, BoardError> {
    let statements = statements(text)?;
    let (_, n) =
        value(&statements, "n", "a whole number")?.ok_or_else(|| malformed("it does not give n".to_owned()))?;
    let mut problem = Problem::new(n)?;
    for (name, lengths) in LISTS {
        let (line, pairs): (_, Vec<[i64; 2]>) =
            value(&statements, name, "a whole list of pairs, such as [[1, 2], [3, 4]]")?.unwrap_or_default();
        for length in lengths {
            if let Some((line, stated)) = value::<usize>(&statements, length, "a whole number")?
                && stated != pairs.len()
            {
                return Err(malformed(format!(
                    "line {line} gives {length} = {stated}, but {name} has {}",
                    pairs.len()
                )));
            }
        }
        for pair in pairs {
            let squares = squares(name, pair, n)
                .map_err(|rule| malformed(format!("{name} (line {line}) has {pair:?}, but with n = {n} {rule}")))?;
            let add = if name == "init" { Problem::with_queen } else { Problem::with_blocked };
            problem = squares.into_iter().try_fold(problem, add)?;
        }
    }
    Ok(problem.into())
}

/// The line and the value of a name, if it is given.
fn value<T: DeserializeOwned>(
    statements: &BTreeMap<String, Statement>,
    name: &str,
    kind: &str,
) -> Result<Option<(usize, T)>, BoardError> {
    let Some(Statement { line, value }) = statements.get(name) else { return Ok(None) };
    let value = serde_json::from_str(value).map_err(|_| malformed(format!("{name} (line {line}) is not {kind}")))?;
    Ok(Some((*line, value)))
}

/// The squares that a pair of this list stands for, or the rule that it breaks.
fn squares(list: &str, pair: [i64; 2], n: u32) -> Result<Vec<Square>, String> {
    let last = i64::from(n) - 1;
    let square = |row: i64, column: i64| {
        [row, column]
            .iter()
            .all(|line| (0..=last).contains(line))
            .then_some(Square { row: row as u32, column: column as u32 })
    };
    match (list, pair) {
        ("diags", [number, kind @ (0 | 1)]) if (0..=2 * last).contains(&number) => {
            let column = |row| if kind == 1 { number - row } else { row - (number - last) };
            Ok((0..=last).filter_map(|row| square(row, column(row))).collect())
        }
        ("diags", _) => Err(format!("a diagonal is a number from 0 to {}, and then 0 or 1", 2 * last)),
        (_, [row, column]) => {
            let first = i64::from(list == "blocks");
            let square = square(row.saturating_sub(first), column.saturating_sub(first));
            square
                .map(|square| vec![square])
                .ok_or(format!("its rows and columns run from {first} to {}", first + last))
        }
    }
}
