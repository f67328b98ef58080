//! Reading solutions as `find`, `solutions` and people's own programs print them.

use nqueens_solver::Square;
use serde::Deserialize;

use super::Arrangement;
use crate::board::{Board, BoardError};
use crate::text::excerpt;
use crate::{MAX_FIND_N, picture};

/// Room for the largest solution, with a comma and a space between its columns, in UTF-16.
pub const MAX_SOLUTION_BYTES: usize = 200 << 20;

/// Why a text is no solution at all, right or wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ReadError {
    #[error("it holds no solution; write the queens' columns, such as 1 3 0 2")]
    Empty,
    #[error("it has more than {MAX_FIND_N} queens, which is the limit")]
    TooLarge,
    #[error("{0} is not a column, which is a whole number below N")]
    NotAColumn(String),
    #[error("row {row} has column {column}, but with {n} queens the columns run from {first} to {}", first + n - 1)]
    OffBoard { row: u32, column: u32, n: u32, first: u32 },
    #[error("it looks like JSON, but is not {{\"columns\":[1,3,0,2]}}: {0:.200}")]
    Json(String),
    #[error("it is not a picture that nqueens drew")]
    Picture,
    #[error(transparent)]
    Board(#[from] BoardError),
}

/// One solution or several: as columns, JSON, drawings or SVG. Up to N=32 it may be any [`Board`] too.
pub fn read(text: &str) -> Result<Vec<Arrangement>, ReadError> {
    let text = text.trim();
    let arrangements = match text.chars().next() {
        Some('{') => from_json(text)?,
        Some('<') => {
            let boards = picture::read_queens(text).ok_or(ReadError::Picture)?;
            boards.into_iter().map(|(n, queens)| Arrangement { n, queens }).collect()
        }
        _ => match from_drawings(text) {
            Some(drawn) => drawn,
            None if is_numbers(text) => from_numbers(text)?,
            None => {
                let board = Board::parse(text)?;
                vec![Arrangement { n: board.problem().n(), queens: board.problem().queens() }]
            }
        },
    };
    if arrangements.is_empty() { Err(ReadError::Empty) } else { Ok(arrangements) }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_gap = |it: char| it.is_whitespace() || matches!(it, ',' | ';' | '[' | ']' | '(' | ')' | '"');
    line.split(is_gap).filter(|word| !word.is_empty())
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', ']', ')']).filter(|line| !line.trim_start().starts_with('#'))
}

/// A small text with other words may be a board with labels, and one long word may be packed digits.
fn is_numbers(text: &str) -> bool {
    let all = || lines(text).flat_map(words);
    let is_packed = all().nth(1).is_none() && all().any(|word| word.len() > 1);
    text.len() > crate::board::MAX_FILE_BYTES || (!is_packed && all().all(|word| word.parse::<i64>().is_ok()))
}

/// Each line is a solution, unless a column is beyond every line's length: then one solution runs over them all.
fn from_numbers(text: &str) -> Result<Vec<Arrangement>, ReadError> {
    let (mut columns, mut lengths) = (Vec::<u32>::new(), Vec::new());
    for line in lines(text) {
        let before = columns.len();
        for word in words(line) {
            columns.push(word.parse().map_err(|_| ReadError::NotAColumn(excerpt(word)))?);
        }
        lengths.extend(Some(columns.len() - before).filter(|&length| length > 0));
    }
    let longest = lengths.iter().copied().max().unwrap_or(0);
    if longest == 1 || columns.iter().any(|&column| column as usize > longest) {
        lengths = vec![columns.len()];
    }
    let mut rest = &columns[..];
    lengths.into_iter().filter_map(|length| rest.split_off(..length)).map(from_columns).collect()
}

fn from_json(text: &str) -> Result<Vec<Arrangement>, ReadError> {
    #[derive(Deserialize)]
    struct Object {
        columns: Vec<u32>,
    }
    let objects = serde_json::Deserializer::from_str(text).into_iter::<Object>();
    objects.map(|object| from_columns(&object.map_err(|error| ReadError::Json(error.to_string()))?.columns)).collect()
}

/// They count from 0, or from 1 if N is among them and 0 is not.
fn from_columns(columns: &[u32]) -> Result<Arrangement, ReadError> {
    let n = u32::try_from(columns.len()).ok().filter(|&n| n <= MAX_FIND_N).ok_or(ReadError::TooLarge)?;
    let first = u32::from(columns.contains(&n) && !columns.contains(&0));
    let queen = |(row, &column): (u32, &u32)| match column - first {
        column if column < n => Ok(Square { row, column }),
        _ => Err(ReadError::OffBoard { row, column, n, first }),
    };
    Ok(Arrangement { n, queens: (0..).zip(columns).map(queen).collect::<Result<_, _>>()? })
}

/// Square grids of `Q`, `.` and `x` alone, one after another.
fn from_drawings(text: &str) -> Option<Vec<Arrangement>> {
    let (mut lines, mut drawn) = (text.lines().filter(|line| !line.trim().is_empty()).peekable(), Vec::new());
    let cells = |line| str::chars(line).filter(|cell| !cell.is_whitespace());
    while let Some(first) = lines.peek() {
        let (n, mut queens) = (cells(first).take_while(|&cell| "Q.x".contains(cell)).count() as u32, Vec::new());
        for row in 0..n.max(1) {
            let line = lines
                .next()
                .filter(|line| cells(line).all(|it| "Q.x".contains(it)) && cells(line).count() == n as usize)?;
            queens.extend(
                (0..).zip(cells(line)).filter(|&(_, cell)| cell == 'Q').map(|(column, _)| Square { row, column }),
            );
        }
        drawn.push(Arrangement { n, queens });
    }
    Some(drawn)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(text: &str) -> Vec<Vec<u32>> {
        let all = read(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        all.iter().map(|it| it.queens.iter().map(|queen| queen.column).collect()).collect()
    }

    #[test]
    fn one_solution_reads_in_every_form() {
        let forms = [
            "1 3 0 2\n",
            "[2, 4, 1, 3]",
            "1\n3\n0\n2\n",
            "# mine\n1,3,\n0,2",
            "{\"columns\":[1,3,0,2]}",
            "N=4 b4 d3 a2 c1",
        ];
        for text in forms.into_iter().chain([". Q . .\n. . . Q\nQ . x .\n. . Q .", "1Q2/3Q/Q3/2Q1"]) {
            assert_eq!(columns(text), [[1, 3, 0, 2]], "{text}");
        }
    }

    #[test]
    fn several_solutions_are_told_apart() {
        let drawn = ".Q..\n...Q\nQ...\n..Q.\n\n..Q.\nQ...\n...Q\n.Q..";
        for text in ["1 3 0 2\n2 0 3 1", "[(1, 3, 0, 2), (2, 0, 3, 1)]", "2 4 1 3\n3 1 4 2", drawn] {
            assert_eq!(columns(text), [[1, 3, 0, 2], [2, 0, 3, 1]], "{text}");
        }
    }

    #[test]
    fn what_is_no_solution_at_all_is_refused_with_its_cause() {
        for (text, cause) in [
            ("\n", "holds no solution"),
            ("1 3 0 4", "row 3 has column 4"),
            ("1 3 -1 2", "'-1' is not a column"),
            ("{\"columns\":[1,3,0", "looks like JSON"),
            ("<svg></svg>", "not a picture"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
