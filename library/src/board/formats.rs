//! Finds the format that a text is in.
//!
//! A grid may have any title, so no other format is told by its looks alone: whatever reads as a grid is one. If it
//! does not, the message comes from the format that it looks like.

use super::{
    error::BoardError,
    fen, grid, json, lists, pairs, param,
    reading::{Board, ReadOptions},
};

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<Board, BoardError> {
    let board = read_text(text, options);
    grid::doubt_spaces(text, options, &board).map_or(board, Err)
}

fn read_text(text: &str, options: &ReadOptions) -> Result<Board, BoardError> {
    // No instance is a grid as well, and these come by the thousand.
    if text.lines().any(param::is_data) {
        return param::read(text).or_else(|error| grid::read(text, &options.symbols).or(Err(error)));
    }
    grid::read(text, &options.symbols).or_else(|grid_error| read_other(text, options, grid_error))
}

fn read_other(text: &str, options: &ReadOptions, grid_error: BoardError) -> Result<Board, BoardError> {
    // The one solution of N=0 has no columns. Without that N, an empty file is far more often an accident.
    if text.trim().is_empty() && options.n == Some(0) {
        return lists::board_of_columns(&[]);
    }
    let (mut lines, mut has_rows) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        let is_row = grid::has_marks(line, &options.symbols);
        has_rows |= is_row;
        if is_row || !is_filler(line) {
            lines.push((number, line));
        }
    }
    let content = lines.iter().map(|&(_, line)| line).collect::<Vec<_>>().join("\n");
    if let Some(error) = pairs::cases(&content) {
        return Err(error);
    }
    if !has_rows && pairs::are_coordinates(&content) {
        return Err(BoardError::Coordinates);
    }
    match read_notation(&content, options) {
        Some(board) => board,
        None if has_rows => Err(grid_error),
        None => Err(refusal(&lines, options, grid_error)),
    }
}

/// Why these numbered lines are no board together. Some may be boards by themselves.
fn refusal(lines: &[(usize, &str)], options: &ReadOptions, grid_error: BoardError) -> BoardError {
    let is_board = |line: &str| {
        matches!(
            read_notation(line, options),
            Some(Ok(_) | Err(BoardError::SizeMissing | BoardError::Ambiguous { .. }))
        )
    };
    let (mut boards, mut others) = (Vec::new(), Vec::new());
    for &(number, line) in lines {
        if is_board(line) { boards.push(number) } else { others.push(number) }
    }
    let are_sizes = grid_error == BoardError::NoRows && lines.iter().all(|(_, line)| lists::size(line).is_some());
    match (&boards[..], &others[..]) {
        (&[_, line, ..], _) => BoardError::SeveralBoards { line },
        _ if are_sizes && lines.len() > 1 => BoardError::SeveralBoards { line: lines[1].0 },
        (&[board_line], &[line, ..]) => BoardError::StrayText { board_line, line },
        _ => grid_error,
    }
}

/// Reads the formats that are no grids, if the text looks like one.
fn read_notation(text: &str, options: &ReadOptions) -> Option<Result<Board, BoardError>> {
    read_list_or_fen(text, options).or_else(|| json::read(text, &options.symbols))
}

fn read_list_or_fen(text: &str, options: &ReadOptions) -> Option<Result<Board, BoardError>> {
    lists::columns(text, options.n)
        .or_else(|| lists::squares(text, options.n))
        .or_else(|| fen::read(text, &options.symbols))
}

/// Whether this line is meant as a board by itself, though it may have a mistake.
pub(super) fn is_whole_board(line: &str, options: &ReadOptions) -> bool {
    read_list_or_fen(line, options).is_some() || json::is_whole_board(line)
}

/// A comment, Markdown's fence, a blank line, or a spreadsheet's empty row.
pub(super) fn is_filler(line: &str) -> bool {
    let line = line.trim_start();
    ["#", "%", "$", "//", "```"].iter().any(|mark| line.starts_with(mark))
        || line.chars().all(|character| character.is_whitespace() || matches!(character, ',' | ';'))
}
