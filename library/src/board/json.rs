//! JSON: `{"columns":[1,3,0,2]}`, or a list of rows, each a string or a list of cells.
//!
//! Python and NumPy print lists of rows that are nearly JSON, and those are read too.

use serde_json::Value;

use super::symbols::Symbols;
use super::{error::BoardError, grid, lists, reading::Board};

pub(super) fn read(text: &str, symbols: &Symbols) -> Option<Result<Board, BoardError>> {
    text.trim_start().starts_with(['[', '{']).then(|| match parse(text) {
        Ok(value) => board(&value, symbols),
        Err(error) if text.lines().count() > 1 && text.lines().all(is_whole_board) => {
            Err(BoardError::SeveralBoards { line: error.line() })
        }
        Err(error) => grid::read(&text.replace("],", "").replace(['[', ']', '\''], ""), symbols).map_err(|in_grid| {
            if matches!(in_grid, BoardError::Digit { .. }) { in_grid } else { malformed(error.to_string()) }
        }),
    })
}

/// Whether the line is a value of its own, and not one row of cells.
pub(super) fn is_whole_board(line: &str) -> bool {
    match parse(line) {
        Ok(Value::Array(items)) if items.len() > 1 => {
            items.iter().any(|item| item.is_array() || item.as_str().is_some_and(|row| row.chars().count() > 1))
        }
        Ok(value) => value.is_array() || value.is_object(),
        Err(_) => line.trim_start().starts_with("{\""),
    }
}

fn parse(text: &str) -> serde_json::Result<Value> {
    let mut text = if text.contains('"') { text.to_owned() } else { text.replace('\'', "\"") };
    if let Some(items) = text.trim_end().strip_suffix(']').and_then(|items| items.trim_end().strip_suffix(',')) {
        text = format!("{items}]");
    }
    serde_json::from_str(&text)
}

fn malformed(reason: impl Into<String>) -> BoardError {
    BoardError::Malformed { format: "JSON", reason: reason.into() }
}

fn board(value: &Value, symbols: &Symbols) -> Result<Board, BoardError> {
    let unknown = || malformed("it is neither {\"columns\":[1,3,0,2]} nor a list of rows, such as [\".Q\",\"..\"]");
    let rows = match value {
        Value::Object(fields) if fields.len() == 1 => {
            let columns = fields.get("columns").and_then(Value::as_array).ok_or_else(unknown)?;
            let columns: Option<Vec<i64>> = columns.iter().map(Value::as_i64).collect();
            return lists::board_of_columns(
                &columns.ok_or_else(|| malformed("its columns are not all whole numbers"))?,
            );
        }
        Value::Array(rows) if !rows.is_empty() => rows,
        _ => return Err(unknown()),
    };
    if let Some(columns) = solution(value) {
        return lists::board_of_columns(&columns);
    }
    let is_board = |row: &Value| {
        row.as_array().is_some_and(|rows| rows.len() > 1 && rows.iter().all(is_row_string)) || solution(row).is_some()
    };
    match &rows[..] {
        [only] if is_board(only) => return board(only, symbols),
        _ if rows.iter().all(|row| row.is_object() || is_board(row)) => {
            return Err(malformed(format!("it lists {} boards; for count --batch, put each on a line", rows.len())));
        }
        _ => {}
    }
    let lines: Vec<String> = rows.iter().map(line).collect::<Option<_>>().ok_or_else(unknown)?;
    grid::read_bare(&lines, symbols).map_err(|error| malformed(format!("with a line for each row, {error}")))
}

/// A list of different numbers that is too long for coordinates, or for a row with three kinds of square.
fn solution(value: &Value) -> Option<Vec<i64>> {
    let columns: Vec<i64> = value.as_array()?.iter().map(Value::as_i64).collect::<Option<_>>()?;
    (columns.len() > 3 && lists::board_of_columns(&columns).is_ok()).then_some(columns)
}

fn is_row_string(value: &Value) -> bool {
    value.as_str().is_some_and(|row| row.chars().filter(|character| character.is_ascii()).count() > 1)
}

/// A row as a line of a grid.
fn line(row: &Value) -> Option<String> {
    let cell = |cell: &Value| cell.as_str().map(str::to_owned).or_else(|| cell.as_u64().map(|digit| digit.to_string()));
    match row {
        Value::String(row) => Some(row.clone()),
        Value::Array(cells) => Some(cells.iter().map(cell).collect::<Option<Vec<_>>>()?.join(",")),
        _ => None,
    }
}
