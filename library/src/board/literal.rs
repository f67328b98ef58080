//! Boards that a program wrote as values: a list of columns or of rows, or named data.

use super::line::{Kind, Line};
use super::reading::{Board, ReadOptions};
use super::value::{Field, Parser};
use super::{error::BoardError, grid, instance, lists, words};

/// The names that a whole list of columns or of rows goes by.
const BOARD_NAMES: [&str; 5] = ["columns", "q", "queens", "board", "grid"];
/// As MiniZinc prints it.
pub(super) const END_OF_SOLUTION: &str = "----------";
/// Essence's heading, Markdown's fence, and what MiniZinc prints after its solutions.
const NO_STATEMENTS: [&str; 4] = ["language", "```", END_OF_SOLUTION, "=========="];

/// Reads statements such as `n = 8;` and `letting n be 8`.
pub(super) fn read_statements(lines: &[Line], options: &ReadOptions) -> Result<Board, BoardError> {
    let code = instance::uncommented(&lines.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>());
    let is_statement = |line: &str| !NO_STATEMENTS.iter().any(|start| line.trim_start().starts_with(start));
    let parser = Parser::new((1..).zip(code.lines()).filter(|(_, line)| is_statement(line)));
    named(parser.fields().map_err(instance::malformed)?, 1, options)
}

/// Reads a list or an object.
pub(super) fn read(lines: &[Line], options: &ReadOptions) -> Result<Board, BoardError> {
    // Empty cells are no filler here.
    let code =
        (1..).zip(lines).filter(|(_, line)| matches!(line.kind, Kind::Blank(_) | Kind::Row(_)) || !line.is_filler());
    let mut parser = Parser::new(code.map(|(number, line)| (number, line.text.as_str())));
    let members = parser.clone();
    let rows = parser.value().ok_or_else(|| malformed("a bracket or an item is missing".to_owned()))?;
    match (parser.rest(), lines.iter().map(|line| line.text.matches('{').count()).sum()) {
        (Some(line), _) => Err(BoardError::SeveralBoards { line }),
        _ if !rows.iter().flatten().any(|item| item == ":") => board(&rows, options),
        // PyCSP3's data is JSON, and counts from 0.
        (None, ..=1) => named(members.fields().map_err(malformed)?, 0, options),
        (None, objects) => Err(several(objects)),
    }
}

fn malformed(reason: String) -> BoardError {
    BoardError::Malformed { format: "JSON or an array", reason }
}

fn several(boards: usize) -> BoardError {
    malformed(format!("it lists {boards} boards; for count --batch, put each on a line"))
}

fn named(mut fields: Vec<Field>, first_block: i64, options: &ReadOptions) -> Result<Board, BoardError> {
    let Some(whole) = fields.extract_if(.., |field| BOARD_NAMES.contains(&field.name.as_str())).next() else {
        return Ok(instance::problem(&fields, first_block)?.into());
    };
    let board = board(&whole.rows, options)?;
    let n = board.problem.n().to_string();
    match fields.iter().find(|field| field.name != "n" || field.rows != [[n.as_str()]]) {
        Some(other) if other.name == whole.name => Err(BoardError::SeveralBoards { line: other.line }),
        Some(Field { line, .. }) => Err(malformed(format!("line {line} gives neither {} nor n = {n}", whole.name))),
        None => Ok(board),
    }
}

fn board(rows: &[Vec<String>], options: &ReadOptions) -> Result<Board, BoardError> {
    let is_flat = rows.len() == 1 || rows.iter().all(|row| row.len() == 1);
    if is_flat && let Some(columns) = columns(&rows.concat()) {
        return lists::board_of_columns(&columns);
    }
    if !is_flat && rows[0].len() > 3 && rows[0].iter().any(|item| item == "...") {
        return Err(malformed("it has ... where cells were left out; save it with numpy.savetxt".to_owned()));
    }
    if !is_flat && rows.iter().all(|row| is_board(row)) {
        return Err(several(rows.len()));
    }
    let cell = |item: &String| words::digits(item).unwrap_or_else(|| item.clone());
    let joined = |row: &Vec<String>| row.iter().map(cell).collect::<Vec<_>>().join(",");
    let texts = if is_flat { rows.concat() } else { rows.iter().map(joined).collect() };
    let lines: Vec<Line> = texts.iter().map(|text| Line::new(text, &options.symbols)).collect();
    match grid::read(&lines, options) {
        Ok(board) if board.problem.n() as usize != lines.len() => {
            Err(malformed(format!("it is not square: its {} items hold {} rows", lines.len(), board.problem.n())))
        }
        read @ (Ok(_) | Err(BoardError::Ambiguous { .. })) => read,
        Err(error) => Err(malformed(format!("with a line for each row, {error}"))),
    }
}

/// The numbers of a list, unless they are rows of packed digits.
fn columns(items: &[String]) -> Option<Vec<i64>> {
    let are_rows = items.len() > 1 && items.iter().all(|item| item.len() == items.len() && !item.contains('.'));
    items.iter().map(|item| words::whole(item).filter(|_| !are_rows)).collect()
}

/// Whether a list is a whole board, and not one row of cells. With fewer items, it could be either.
fn is_board(items: &[String]) -> bool {
    let is_row = |item: &String| item.chars().count() == items.len();
    items.len() > 3
        && columns(items).map_or(items.iter().all(is_row), |columns| lists::board_of_columns(&columns).is_ok())
}
