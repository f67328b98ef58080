//! Pairs of numbers. They have several readings, so each is refused with its cause.

use super::{error::BoardError, words};

pub(super) fn refusal(text: &str) -> Option<BoardError> {
    cases(text).or_else(|| are_coordinates(text).then_some(BoardError::Coordinates))
}

/// A number, and then that many squares of a chessboard, as contests pose the problem.
fn cases(text: &str) -> Option<BoardError> {
    let lines: Vec<Vec<i64>> = text.lines().map(words::numbers).collect::<Option<_>>()?;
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
fn are_coordinates(text: &str) -> bool {
    let pieces = text.split(['\n', ']', ')']).filter(|piece| words::items(piece).next().is_some());
    let mut pieces = pieces.map(words::numbers).peekable();
    pieces.next_if(|first| first.as_ref().is_none_or(|numbers| numbers.len() != 2));
    let pieces: Vec<_> = pieces.skip_while(|piece| piece.as_ref().is_some_and(|count| count.len() == 1)).collect();
    let is_pair = |piece: &Option<Vec<i64>>| piece.as_ref().is_some_and(|numbers| numbers.len() == 2);
    let is_binary_grid = pieces.len() == 2 && pieces.iter().flatten().flatten().all(|&number| number <= 1);
    !pieces.is_empty() && pieces.iter().all(is_pair) && !is_binary_grid
}
