//! Lists of columns, such as `1 3 0 2`, and of squares, such as `b4 d5`.

use nqueens_solver::{Problem, Square};

use super::words::{items, numbers};
use super::{error::BoardError, reading::Board};

/// The digits of a word such as `2413`. With fewer it is a size, and with one twice it is some other number.
fn packed_columns(line: &str) -> Option<Vec<i64>> {
    let [word] = items(line).collect::<Vec<_>>()[..] else { return None };
    let digit = |digit: char| digit.to_digit(10).filter(|_| word.matches(digit).count() == 1).map(i64::from);
    word.chars().map(digit).collect::<Option<_>>().filter(|_| word.len() > 3)
}

/// Two numbers are coordinates, and a line of 0 and 1 is a row of a grid.
pub(super) fn are_columns(line: &str) -> bool {
    packed_columns(line).is_some()
        || numbers(line).is_some_and(|columns| columns.len() > 2 && columns.iter().any(|&column| column > 1))
}

/// A bare line is a solution's columns or, in contests, N and then the columns. The caller's N tells which.
pub(super) fn board_of_line(line: &str, n: Option<u32>) -> Result<Board, BoardError> {
    if let Some(columns) = packed_columns(line) {
        return board_of_columns(&columns);
    }
    // Without its empty cells, part of a solution could pass for the whole of a smaller one.
    let cells = line.trim_matches(|character: char| !character.is_ascii_digit());
    let separator = [',', ';', '|'].into_iter().find(|&separator| cells.contains(separator)).unwrap_or('\t');
    if cells.split(separator).any(|cell| items(cell).next().is_none()) {
        return Err(malformed_columns("it has an empty cell, and every row needs its queen".to_owned()));
    }
    let numbers = numbers(line).ok_or(BoardError::NoRows)?;
    let whole = board_of_columns(&numbers);
    let Some(partial) = after_n(&numbers) else { return whole };
    if n == Some(partial.n()) {
        return Ok(partial.into());
    }
    let is_ambiguous = match &whole {
        // A real solution is what `solutions` prints. Any other leaves one row open in `partial`, so this is quick.
        Ok(board) => board.problem.attacking_pair().is_some() && partial.solutions().next().is_some(),
        Err(_) => partial.attacking_pair().is_none(),
    };
    if n == Some(partial.n() + 1) || !is_ambiguous {
        return whole;
    }
    let otherwise = match whole {
        Ok(_) => format!(", and if they are all columns from 0, give {}", numbers.len()),
        Err(_) => "; a whole solution has each column once".to_owned(),
    };
    Err(BoardError::Ambiguous {
        cause: "the first number may be N: the line looks like N and then a column from 1 for each row, \
                with 0 for an empty row"
            .to_owned(),
        remedy: format!("if so, give {} as N on the command line{otherwise}", partial.n()),
    })
}

/// Reads N, and then a column from 1 for each row, with 0 for an empty row.
fn after_n(numbers: &[i64]) -> Option<Problem> {
    let (&n, columns) = numbers.split_first()?;
    if n != columns.len() as i64 || !columns.iter().all(|column| (0..=n).contains(column)) {
        return None;
    }
    let mut queens = (0..).zip(columns).filter(|&(_, &column)| column != 0);
    let add =
        |problem: Problem, (row, &column): (u32, &i64)| problem.with_queen(Square { row, column: column as u32 - 1 });
    queens.try_fold(Problem::new(n as u32).ok()?, add).ok()
}

fn malformed_columns(reason: String) -> BoardError {
    BoardError::Malformed { format: "a line of columns", reason }
}

/// The board with a queen in each of these columns. Only one of 0 and N can be among them, which tells the first.
pub(super) fn board_of_columns(columns: &[i64]) -> Result<Board, BoardError> {
    let mut problem = Problem::new(columns.len() as u32)?;
    let n = columns.len() as i64;
    let first = i64::from(columns.contains(&n) && !columns.contains(&0));
    for (row, &column) in columns.iter().enumerate() {
        let fault = if !(first..first + n).contains(&column) {
            "is off the board"
        } else if columns[..row].contains(&column) {
            "comes twice"
        } else {
            problem = problem.with_queen(Square { row: row as u32, column: (column - first) as u32 })?;
            continue;
        };
        let reason = format!("column {column} {fault}; a solution of N={n} has each of 0 to {} once", n - 1);
        return Err(malformed_columns(reason));
    }
    Ok(problem.into())
}

/// The N and the names in a list of squares, on one line or on several, perhaps after `N=8`.
pub(super) fn squares(text: &str) -> Option<(Option<u32>, Vec<&str>)> {
    let mut words = items(text).flat_map(|item| item.split(['=', ':'])).filter(|word| !word.is_empty()).peekable();
    words.next_if(|word| word.eq_ignore_ascii_case("n"));
    let stated = words.next_if(|word| word.parse::<u32>().is_ok()).and_then(|word| word.parse().ok());
    let names: Vec<&str> = words.map(square_name).collect::<Option<_>>()?;
    (!names.is_empty()).then_some((stated, names))
}

pub(super) fn board_of_squares(names: &[&str], n: Option<u32>) -> Result<Board, BoardError> {
    let n = n.ok_or(BoardError::SizeMissing)?;
    let add = |problem: Problem, name: &&str| problem.with_queen(Square::parse(name, n)?);
    Ok(names.iter().try_fold(Problem::new(n)?, add)?.into())
}

/// `b4`, from that or from `Qb4`.
fn square_name(word: &str) -> Option<&str> {
    let is_name = |name: &&str| {
        let file = name.trim_end_matches(|character: char| character.is_ascii_digit());
        (1..=2).contains(&file.len()) && file.len() < name.len() && file.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    word.strip_prefix(['Q', 'q', '♕', '♛']).filter(is_name).or(Some(word).filter(is_name))
}
