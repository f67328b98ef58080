//! Reading solutions as `find`, `solutions` and people's own programs print them.

use nqueens_solver::Square;
use serde::Deserialize;

use super::Arrangement;
use crate::board::{Board, BoardError, Boards, MAX_FILE_BYTES, ReadOptions};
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
    #[error("it is ambiguous: it is no solution, unless its first number, {0}, is N; if so, leave that out")]
    MayStartWithN(u32),
    #[error("it looks like JSON, but is not {{\"columns\":[1,3,0,2]}}: {0:.200}")]
    Json(String),
    #[error("it is not a picture that nqueens drew")]
    Picture,
    #[error(transparent)]
    Board(#[from] BoardError),
}

/// One solution or several: as columns, pairs, a matrix, JSON, drawings or SVG. Up to N=32 it may be any [`Board`] too.
pub fn read(text: &str) -> Result<Vec<Arrangement>, ReadError> {
    let text = text.trim();
    let arrangements = match text.chars().next() {
        Some('{') if text.contains("\"columns\"") => from_json(text)?,
        Some('<') => {
            let boards = picture::read_queens(text).filter(|_| text.ends_with("</svg>")).ok_or(ReadError::Picture)?;
            boards.into_iter().map(|(n, queens)| Arrangement { n, queens }).collect()
        }
        _ => match from_drawings(text) {
            Some(drawn) => drawn,
            None if is_numbers(text) => from_numbers(text)?,
            None => read_boards(text, &ReadOptions::default())?,
        },
    };
    if arrangements.is_empty() { Err(ReadError::Empty) } else { Ok(arrangements) }
}

/// The queens of one board file, or of a batch.
pub fn read_boards(text: &str, options: &ReadOptions) -> Result<Vec<Arrangement>, ReadError> {
    let entries = || Boards::new(text.as_bytes(), options.clone()).into_iter().flatten().flatten();
    let whole = (text.len() <= MAX_FILE_BYTES).then(|| Board::parse_unless_several(text, options)).flatten();
    let boards = whole.map_or_else(|| Vec::from_iter(entries().map(|entry| entry.board)), |board| vec![board]);
    let queens = |board: Board| Arrangement { n: board.problem().n(), queens: board.problem().queens() };
    let arrangements: Vec<_> = boards.into_iter().map(|board| board.map(queens)).collect::<Result<_, _>>()?;
    if arrangements.is_empty() { Err(ReadError::Empty) } else { Ok(arrangements) }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    let is_gap = |it: char| it.is_whitespace() || matches!(it, ',' | ';' | '[' | '(' | '"');
    list.split(is_gap).filter(|word| !word.is_empty())
}

/// Each ends with its line or its bracket.
fn lists(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| line.split([']', ')']))
}

/// A small text with other words may be a board with labels.
fn is_numbers(text: &str) -> bool {
    text.len() > MAX_FILE_BYTES || lists(text).flat_map(words).all(|word| word.parse::<i64>().is_ok())
}

fn from_numbers(text: &str) -> Result<Vec<Arrangement>, ReadError> {
    // A solution has a first column, so where every word is long they are packed digits.
    let is_packed = lists(text).flat_map(words).all(|word| word.len() > 3);
    let (mut numbers, mut lengths) = (Vec::<u32>::new(), Vec::new());
    for list in lists(text) {
        let before = numbers.len();
        for word in words(list).flat_map(|word| word.split_inclusive(move |_| is_packed)) {
            numbers.push(word.parse().map_err(|_| ReadError::NotAColumn(excerpt(word)))?);
        }
        lengths.extend(Some(numbers.len() - before).filter(|&length| length > 0));
    }
    match (&numbers[..], &lengths[..]) {
        // N may have a line of its own.
        ([n, numbers @ ..], [1, lengths @ ..]) if *n > 1 && lengths.first() == Some(&(*n as usize)) => {
            from_lists(numbers, lengths)
        }
        ([n, rest @ ..], _) if *n as usize == rest.len() && is_solution(rest) && !is_solution(&numbers) => {
            Err(ReadError::MayStartWithN(*n))
        }
        (numbers, lengths) => from_lists(numbers, lengths),
    }
}

fn is_solution(columns: &[u32]) -> bool {
    from_columns(columns).is_ok_and(|arrangement| arrangement.flaw().is_none())
}

/// Each list is a solution, unless that cannot be: then they are the rows, the pairs or the parts of one.
fn from_lists(mut numbers: &[u32], lengths: &[usize]) -> Result<Vec<Arrangement>, ReadError> {
    let (n, largest) = (lengths.len(), numbers.iter().copied().max().unwrap_or(0) as usize);
    let all_have = |length: usize| n > 2 && lengths.iter().all(|&other| other == length);
    if all_have(n) && largest <= 1 {
        let queens = (0..).zip(numbers).filter(|&(_, &cell)| cell == 1).map(|(place, _)| place);
        let n = n as u32;
        return Ok(vec![Arrangement { n, queens: queens.map(|at| Square { row: at / n, column: at % n }).collect() }]);
    }
    if all_have(2) && largest <= n {
        let [rows, columns] =
            [0, 1].map(|side| from_columns(&Vec::from_iter(numbers.chunks(2).map(|pair| pair[side]))));
        let pairs = rows?.queens.into_iter().zip(columns?.queens);
        let queens = pairs.map(|(first, second)| Square { row: first.column, column: second.column }).collect();
        return Ok(vec![Arrangement { n: n as u32, queens }]);
    }
    match lengths.iter().copied().max() {
        Some(longest) if longest == 1 || largest > longest => Ok(vec![from_columns(numbers)?]),
        _ => lengths.iter().filter_map(|&length| numbers.split_off(..length)).map(from_columns).collect(),
    }
}

fn from_json(text: &str) -> Result<Vec<Arrangement>, ReadError> {
    #[derive(Deserialize)]
    struct Object {
        n: Option<usize>,
        columns: Vec<u32>,
    }
    let arrangement = |object: serde_json::Result<Object>| match object.map_err(|it| ReadError::Json(it.to_string()))? {
        Object { n: Some(n), columns } if n != columns.len() => {
            Err(ReadError::Json(format!("n is {n}, and it has {} columns", columns.len())))
        }
        Object { columns, .. } => from_columns(&columns),
    };
    serde_json::Deserializer::from_str(text).into_iter().map(arrangement).collect()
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
            "# one (N=4) of 2\n4\n1 3 0 2",
            "2413",
            "0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0",
            "0100\n0001\n1000\n0010",
            "[(0, 1), (1, 3), (2, 0), (3, 2)]",
            "1 2\n2 4\n3 1\n4 3",
            "{\"q\": [2, 4, 1, 3]}",
        ];
        for text in forms.into_iter().chain([". Q . .\n. . . Q\nQ . x .\n. . Q .", "1Q2/3Q/Q3/2Q1"]) {
            assert_eq!(columns(text), [[1, 3, 0, 2]], "{text}");
        }
    }

    #[test]
    fn several_solutions_are_told_apart() {
        let drawn = ".Q..\n...Q\nQ...\n..Q.\n\n..Q.\nQ...\n...Q\n.Q..";
        for text in ["1 3 0 2\n2 0 3 1", "[(1, 3, 0, 2), (2, 0, 3, 1)]", "2413\n3142", drawn, &drawn.replace('Q', "♛")]
        {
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
            ("{\"n\":8,\"columns\":[1,3,0,2]}", "n is 8"),
            ("4 2 4 1 3", "its first number, 4, is N"),
            ("<svg></svg>", "not a picture"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
