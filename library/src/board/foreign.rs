//! Names for the files that are not read, so that a refusal says what the file is, and not what it lacks as a grid.

use super::symbols::Symbols;
use super::{BoardError, lists};

/// Formats with a mark of their own.
pub fn text(text: &str, symbols: &Symbols) -> Option<&'static str> {
    let has_line =
        |starts: &[&str]| text.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)));
    let formats: [(&[&str], &str); 8] = [
        (&["p cnf "], "a SAT instance in DIMACS"),
        (&["block(", "queen(", "row(", "col(", "num("], "the facts of a logic program"),
        (&["[Event ", "1. ", "[Site "], "a chess game in PGN"),
        (&["<?xml", "<svg", "<!DOCTYPE", "<!doctype", "<html", "<table", "<instance"], "XML or HTML"),
        (&["{\\rtf"], "rich text (save it as plain text)"),
        (&["given ", "find ", "constraint ", "solve "], "a constraint model, not an instance of it"),
        (&["letting "], "an Essence instance without init, diags or blocks"),
        (&["{\"format\":\"nqueens"], "an audit or a plan file"),
    ];
    let has_rows = || text.lines().any(|line| super::grid::has_marks(line, symbols));
    let named = formats.into_iter().find(|(starts, _)| has_line(starts)).map(|(_, name)| name);
    let coordinates = "a list of coordinates, which could count from 0 or from 1, and be queens or blocked squares";
    named.or(is_coordinates(text).then_some(coordinates)).filter(|_| !has_rows())
}

/// A number, and then that many squares of a chessboard, as contests pose the problem.
pub fn cases(text: &str) -> Option<BoardError> {
    let lines: Vec<Vec<i64>> = text.lines().map(lists::numbers).collect::<Option<_>>()?;
    let (count, pairs) = lines.split_first()?;
    let name = |pair: &Vec<i64>| match pair[..] {
        [row @ 1..=8, column @ 1..=8] => Some(format!("{}{row}", char::from(b'a' + column as u8 - 1))),
        _ => None,
    };
    let names: Vec<String> = pairs.iter().map(name).collect::<Option<_>>()?;
    let first = names.first().filter(|_| *count == [names.len() as i64])?;
    Some(BoardError::Ambiguous {
        cause: "it looks like a number of cases and one queen's row and column for each, with no N, \
                or like a list of coordinates"
            .to_owned(),
        remedy: format!("give N and name the squares, as in count 8 --queen {first}, or in a line such as N=8 {first}"),
    })
}

/// Pairs of numbers, in brackets or one a line, perhaps under a heading or a count.
fn is_coordinates(text: &str) -> bool {
    let pieces = text.split(['\n', ']', ')']).filter(|piece| lists::items(piece).next().is_some());
    let mut pieces = pieces.map(lists::numbers).peekable();
    pieces.next_if(|first| first.as_ref().is_none_or(|numbers| numbers.len() != 2));
    let pieces: Vec<_> = pieces.skip_while(|piece| piece.as_ref().is_some_and(|count| count.len() == 1)).collect();
    let is_pair = |piece: &Option<Vec<i64>>| piece.as_ref().is_some_and(|numbers| numbers.len() == 2);
    let is_binary_grid = pieces.len() == 2 && pieces.iter().flatten().flatten().all(|&number| number <= 1);
    !pieces.is_empty() && pieces.iter().all(is_pair) && !is_binary_grid
}

/// What is left to say of a text that has no row of squares. `None` if it may be a grid in other symbols.
pub fn loose(text: &str) -> Option<&'static str> {
    let lengths: Vec<usize> = text.lines().map(|line| lists::items(line).flat_map(str::chars).count()).collect();
    let could_be_grid = lengths.windows(2).any(|pair| pair[0] == pair[1]) || lengths.is_empty();
    let has_larger_digits = text.lines().skip(1).any(|line| line.contains(|digit| matches!(digit, '2'..='9')));
    if has_larger_digits && lists::numbers(text).is_some() {
        return Some("a table of numbers (if they are squares, say what each digit means with --symbols)");
    }
    (!could_be_grid && lists::size(text).is_none()).then_some("text with no board in it")
}
