//! The instances of CSPLib's problems 079 and 080, as data for Essence, MiniZinc or PyCSP3.
//!
//! ```text
//!     n = 8
//!     init = [[0, 2], [3, 1]]      queens, as [row, column] from 0
//!     blocks = [[1, 5]]            blocked squares, as [row, column] from 1, or in JSON from 0
//!     diags = [[3, 1], [11, 0]]    blocked diagonals: row + column = 3, and row - column = 11 - (n - 1)
//!     sumdiags = [3]               the first of those again
//!     diffdiags = [-4]             the second again: column - row = -4
//! ```

use nqueens_solver::{Problem, Square};

use super::error::BoardError;
use super::value::{self, Field};
use super::words::whole;
use crate::text::excerpt;

/// Each list, and the names that may state its length.
const LISTS: [(&str, &[&str]); 5] = [
    ("init", &["given_queens", "numqueens"]),
    ("blocks", &["blocked_squares", "numblocks", "num_blocks", "nblocks"]),
    ("diags", &["numdiags"]),
    ("sumdiags", &["numsum"]),
    ("diffdiags", &["numdiff"]),
];

/// The name that the line starts by giving a value to, or `language`. Only a list makes an unknown name count.
pub(super) fn first_name(line: &str) -> Option<String> {
    let after_comment = line.split_once("*/").filter(|(before, _)| !before.contains('=')).map_or(line, |split| split.1);
    let mut tokens = value::tokens(after_comment).peekable();
    let is_declared = tokens.next_if(|token| token.eq_ignore_ascii_case("letting")).is_some()
        || (tokens.next_if_eq(&"int").is_some() && tokens.next()? == ":");
    let name = tokens.next().filter(|name| name.starts_with(char::is_alphabetic))?.to_lowercase();
    let is_given = tokens.next().is_some_and(|sign| sign == "=" || sign.eq_ignore_ascii_case("be"))
        && (is_known(&name) || tokens.take(2).any(|token| token == "[" || token == "("));
    (is_declared || is_given || name == "language").then_some(name)
}

fn is_known(name: &str) -> bool {
    name == "n" || LISTS.iter().any(|(list, lengths)| name == *list || lengths.contains(&name))
}

/// The text without its comments, and with all its line ends.
pub(super) fn uncommented(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(start) = text.find(['$', '%', '#', '/']) {
        let comment = &text[start..];
        let length = match comment.as_bytes() {
            [b'/', b'*', ..] => comment.find("*/").map(|end| end + 2),
            [b'/', b'/', ..] | [b'$' | b'%' | b'#', ..] => comment.find('\n').or(Some(comment.len())),
            _ => None,
        };
        // What is no whole comment is left to be refused.
        let Some(length) = length else { break };
        code.extend([&text[..start], " "].into_iter().chain(comment[..length].matches('\n')));
        text = &comment[length..];
    }
    code + text
}

pub(super) fn malformed(reason: String) -> BoardError {
    BoardError::Malformed { format: "a CSPLib instance", reason }
}

/// `first_block` is the number of the first row and column in `blocks`.
pub(super) fn problem(fields: &[Field], first_block: i64) -> Result<Problem, BoardError> {
    let field = |name: &str| fields.iter().find(|field| field.name == name);
    for (index, Field { name, line, .. }) in fields.iter().enumerate() {
        if !is_known(name) {
            let (found, lists) = (excerpt(name), LISTS.map(|list| list.0).join(", "));
            return Err(malformed(format!("line {line} has {found}, which is neither n nor one of {lists}")));
        }
        if fields[..index].iter().any(|earlier| earlier.name == *name) {
            return Err(BoardError::SeveralBoards { line: *line });
        }
    }
    let n = count(field("n").ok_or_else(|| malformed("it does not give n".to_owned()))?)?;
    let mut problem = Problem::new(n)?;
    for (name, lengths) in LISTS {
        let (line, rows) = field(name).map_or((0, &[][..]), |list| (list.line, &list.rows));
        let fault = |fault: String| malformed(format!("{name} (line {line}) {fault}"));
        let mut items: Vec<&[String]> = match name {
            "sumdiags" | "diffdiags" => rows.iter().flat_map(|row| row.chunks(1)).collect(),
            _ => rows.iter().map(Vec::as_slice).collect(),
        };
        for length in lengths.iter().filter_map(|length| field(length)) {
            let (stated, found) = (count(length)? as usize, items.len());
            // One list of `diags` serves a series of instances, each with one more of them.
            if stated > found || (stated < found && name != "diags") {
                let Field { name: length, line, .. } = length;
                return Err(malformed(format!("line {line} gives {length} = {stated}, but {name} has {found}")));
            }
            items.truncate(stated);
        }
        let add = if name == "init" { Problem::with_queen } else { Problem::with_blocked };
        let first = if name == "blocks" { first_block } else { 0 };
        for item in items {
            problem = squares(name, item, first, n).map_err(fault)?.into_iter().try_fold(problem, add)?;
        }
    }
    Ok(problem)
}

fn count(Field { name, line, rows }: &Field) -> Result<u32, BoardError> {
    let count = whole(&rows.concat().join(" ")).and_then(|count| count.try_into().ok());
    count.ok_or_else(|| malformed(format!("{name} (line {line}) is not a whole number")))
}

/// The squares that an item of this list stands for, or what is wrong with it.
fn squares(list: &str, item: &[String], first: i64, n: u32) -> Result<Vec<Square>, String> {
    let last = i64::from(n) - 1;
    let square = |row: i64, column: i64| {
        let is_on_board = (0..=last).contains(&row) && (0..=last).contains(&column);
        is_on_board.then_some(Square { row: row as u32, column: column as u32 })
    };
    let diagonal = |top: i64, step: i64| (0..=last).filter_map(|row| square(row, top + step * row)).collect();
    let numbers: Vec<i64> = item.iter().map(|word| whole(word)).collect::<Option<_>>().unwrap_or_default();
    let broken = |rule: String| format!("has {numbers:?}, but with n = {n} {rule}");
    let is_diagonal = |number: i64| (0..=2 * last).contains(&number);
    match (list, &numbers[..]) {
        ("sumdiags", &[sum]) | ("diags", &[sum, 1]) if is_diagonal(sum) => Ok(diagonal(sum, -1)),
        ("diags", &[shifted, 0]) if is_diagonal(shifted) => Ok(diagonal(last - shifted, 1)),
        ("diffdiags", &[difference]) if (-last..=last).contains(&difference) => Ok(diagonal(difference, 1)),
        ("sumdiags", _) => Err(broken(format!("a sum is a number from 0 to {}", 2 * last))),
        ("diffdiags", _) => Err(broken(format!("a difference is a number from {} to {last}", -last))),
        ("diags", [_, _]) => Err(broken(format!("a diagonal is a number from 0 to {}, and then 0 or 1", 2 * last))),
        (_, &[row, column]) => square(row.saturating_sub(first), column.saturating_sub(first))
            .map(|square| vec![square])
            .ok_or_else(|| broken(format!("its rows and columns run from {first} to {}", first + last))),
        _ => Err("is not a whole list of pairs, such as [[1, 2], [3, 4]]".to_owned()),
    }
}
