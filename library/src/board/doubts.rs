//! From drawn cells to a board, with warnings where its blocked squares look like something else.
//!
//! `X`, `#` and `*` mean blocked here. Elsewhere they are a queen, an empty square or a dark one, and each of those
//! leaves a pattern that real blocked squares seldom make.

use std::collections::{BTreeMap, HashSet};

use nqueens_solver::{Problem, Square};

use super::symbols::Cell;
use super::{Board, BoardError};

/// `rows` are a square, with the top row first.
pub fn board(rows: &[Vec<Cell>]) -> Result<Board, BoardError> {
    let mut problem = Problem::new(rows.len() as u32)?;
    let mut by_character: BTreeMap<String, Vec<Square>> = BTreeMap::new();
    for (row, cells) in (0..).zip(rows) {
        for (column, cell) in (0..).zip(cells) {
            let square = Square { row, column };
            if let Cell::Blocked(Some(character)) = cell {
                by_character.entry(character.to_string()).or_default().push(square);
            }
            problem = match cell {
                Cell::Queen => problem.with_queen(square)?,
                Cell::Blocked(_) => problem.with_blocked(square)?,
                Cell::Free | Cell::Empty => problem,
            };
        }
    }
    let mut warnings: Vec<String> =
        by_character.iter().filter_map(|(character, squares)| doubt(rows, character, squares)).collect();
    if warnings.is_empty() && by_character.len() > 1 {
        let (characters, squares): (String, Vec<_>) = by_character.into_iter().unzip();
        warnings.extend(doubt(rows, &characters, &squares.concat()));
    }
    Ok(Board { warnings, ..problem.into() })
}

fn doubt(rows: &[Vec<Cell>], characters: &str, squares: &[Square]) -> Option<String> {
    let (pattern, other_reading, meaning) = if form_a_solution(rows.len(), squares) {
        ("form a solution", "queens", "queen")
    } else if fill_a_line(rows.len(), squares) {
        ("fill a whole row or column", "free squares", "free")
    } else if shade_one_colour(rows, squares) {
        ("make a checkerboard", "the shading of free squares", "free")
    } else {
        return None;
    };
    Some(format!(
        "'{characters}' was read as blocked, but those squares {pattern}; if they are {other_reading}, \
         pass --symbols '{meaning}={characters}', and if they are blocked, --symbols 'blocked={characters}'"
    ))
}

fn form_a_solution(n: usize, squares: &[Square]) -> bool {
    let lines: [fn(&Square) -> u32; 4] = [
        |square| square.row,
        |square| square.column,
        |square| square.row + square.column,
        |square| square.row.wrapping_sub(square.column),
    ];
    squares.len() == n && lines.iter().all(|line| squares.iter().map(line).collect::<HashSet<_>>().len() == n)
}

fn fill_a_line(n: usize, squares: &[Square]) -> bool {
    (0..n as u32).any(|line| {
        squares.iter().filter(|square| square.row == line).count() == n
            || squares.iter().filter(|square| square.column == line).count() == n
    })
}

/// Whether `squares` are of one colour, and whatever else has that colour is hidden under another mark.
fn shade_one_colour(rows: &[Vec<Cell>], squares: &[Square]) -> bool {
    let colour = |square: &Square| (square.row + square.column) as usize % 2;
    let shaded = colour(&squares[0]);
    let is_bare = |cell: &Cell| matches!(cell, Cell::Free | Cell::Empty);
    squares.iter().all(|square| colour(square) == shaded)
        && !rows.iter().enumerate().any(|(row, cells)| cells.iter().skip((row + shaded) % 2).step_by(2).any(is_bare))
}
