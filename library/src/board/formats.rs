//! Finds the format that a text is in.
//!
//! A grid may have any title, so no other format is told by its looks alone: whatever reads as a grid is one. If it
//! does not, the message comes from the format that it looks like.

use super::grid::Role;
use super::{Board, BoardError, ReadOptions, fen, foreign, grid, json, lists, param};

pub fn read(text: &str, options: &ReadOptions) -> Result<Board, BoardError> {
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
    let is_content = |line: &str| !is_filler(line) || grid::has_marks(line, &options.symbols);
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).filter(|(_, line)| is_content(line)).collect();
    let content = lines.iter().map(|&(_, line)| line).collect::<Vec<_>>().join("\n");
    // The one solution of N=0 has no columns. Without that N, an empty file is far more often an accident.
    if text.trim().is_empty() && options.n == Some(0) {
        return lists::board_of_columns(&[]);
    }
    if let Some(error) = foreign::cases(&content) {
        return Err(error);
    }
    if let Some(looks_like) = foreign::text(&content, &options.symbols) {
        return Err(BoardError::Foreign { looks_like });
    }
    if let Some(board) = read_notation(&content, options) {
        return board;
    }
    let is_board = |line: &str| {
        matches!(
            read_notation(line, options),
            Some(Ok(_) | Err(BoardError::SizeMissing | BoardError::Ambiguous { .. }))
        )
    };
    let mut whole = lines.iter().filter(|(_, line)| is_board(line)).map(|&(number, _)| number);
    match (whole.next(), whole.next(), lines.iter().find(|(_, line)| !is_board(line))) {
        _ if lines.iter().any(|(_, line)| grid::has_marks(line, &options.symbols)) => Err(grid_error),
        (Some(_), Some(line), _) => Err(BoardError::SeveralBoards { line }),
        _ if grid_error == BoardError::NoRows
            && lines.len() > 1
            && lines.iter().all(|(_, line)| lists::size(line).is_some()) =>
        {
            Err(BoardError::SeveralBoards { line: lines[1].0 })
        }
        (Some(board_line), None, Some(&(line, _))) => Err(BoardError::StrayText { board_line, line }),
        _ if lines.iter().any(|(_, line)| grid::role(line, &options.symbols) == Role::EmptyRow) => Err(grid_error),
        _ => Err(foreign::loose(&content).map_or(grid_error, |looks_like| BoardError::Foreign { looks_like })),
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
pub fn is_whole_board(line: &str, options: &ReadOptions) -> bool {
    read_list_or_fen(line, options).is_some() || json::is_whole_board(line)
}

/// A comment, Markdown's fence, a blank line, or a spreadsheet's empty row.
pub fn is_filler(line: &str) -> bool {
    let line = line.trim_start();
    ["#", "%", "$", "//", "```"].iter().any(|mark| line.starts_with(mark))
        || line.chars().all(|character| character.is_whitespace() || matches!(character, ',' | ';'))
}
