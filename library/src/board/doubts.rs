//! From drawn cells to a board, with a doubt where its blocked squares look like something else.
//!
//! `X`, `#` and `*` mean blocked here. Elsewhere they are a queen, a free square or a dark one, and each of those
//! leaves a pattern that real blocked squares seldom make.

use std::collections::{BTreeMap, BTreeSet};

use nqueens_solver::{Problem, Square};

use super::symbols::{Cell, Symbols};
use super::{error::BoardError, reading::Board};

/// Keeps the search for one solution to about a millisecond.
const MAX_STEPS: u32 = 100_000;

/// `rows` are a square, with the top row first.
pub(super) fn board(rows: &[Vec<Cell>], symbols: &Symbols) -> Result<Board, BoardError> {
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
                Cell::Free(_) | Cell::Empty => problem,
            };
        }
    }
    if by_character.is_empty() || is_our_own(rows) || queens_decide_the_count(&problem) {
        return Ok(problem.into());
    }
    let together: Option<(String, Vec<Square>)> = (by_character.len() > 1)
        .then(|| (by_character.keys().cloned().collect(), by_character.values().flatten().copied().collect()));
    let doubt = by_character.into_iter().chain(together).find_map(|(characters, squares)| {
        let (cause, meanings) = other_reading(rows, &characters, &squares)?;
        let (theirs, ours) = (symbols.flag_with(&meanings), symbols.flag_with(&format!("blocked={characters}")));
        Some(BoardError::Ambiguous {
            cause: format!("the squares with '{characters}' {cause}"),
            remedy: format!("if so, pass {theirs}, and if they are blocked, {ours}"),
        })
    });
    doubt.map_or(Ok(problem.into()), Err)
}

/// Whatever [`super::draw`] writes must read back.
fn is_our_own(rows: &[Vec<Cell>]) -> bool {
    rows.iter().flatten().all(|cell| matches!(cell, Cell::Queen | Cell::Free(Some('.')) | Cell::Blocked(Some('x'))))
}

/// Whether the count is the same whatever the other squares are.
fn queens_decide_the_count(problem: &Problem) -> bool {
    matches!(problem.n(), 2 | 3) || problem.queens().len() == problem.n() as usize || problem.attacking_pair().is_some()
}

/// What else these squares may be, and the `--symbols` that say so.
fn other_reading(rows: &[Vec<Cell>], characters: &str, squares: &[Square]) -> Option<(String, String)> {
    let cells = || rows.iter().flatten();
    let free_marks: BTreeSet<char> =
        cells().filter_map(|cell| if let Cell::Free(mark) = cell { *mark } else { None }).collect();
    let free_marks = String::from_iter(free_marks);
    let free = cells().filter(|cell| cell.is_free()).count();
    let are_most = squares.len() > free;
    let as_free = |pattern: &str| (format!("{pattern}, so they may be free"), format!("free={characters}"));
    let as_swapped = |pattern: &str| {
        let (cause, meanings) = as_free(pattern);
        (format!("{cause}, and those with '{free_marks}' blocked"), format!("{meanings},blocked={free_marks}"))
    };

    if squares.len() == rows.len() && !cells().any(|cell| *cell == Cell::Queen) && may_hold_a_solution(rows, squares) {
        Some(("form a solution, so they may be queens".to_owned(), format!("queen={characters}")))
    } else if free == 0 {
        Some(as_free("leave no square open"))
    } else if shade_one_colour(rows, squares) {
        Some(as_free("make a checkerboard"))
    } else if characters == "*" && !free_marks.is_empty() {
        // Puzzle sites use stars and dots both ways round, in files that are otherwise alike.
        (are_most || may_hold_a_solution(rows, squares)).then(|| as_swapped("are many"))
    } else if fill_a_line(rows.len(), squares) {
        let pattern = "fill a whole row or column";
        Some(if are_most && !free_marks.is_empty() { as_swapped(pattern) } else { as_free(pattern) })
    } else {
        None
    }
}

/// False only if no solution stands on these squares and those of the given queens.
fn may_hold_a_solution(rows: &[Vec<Cell>], squares: &[Square]) -> bool {
    fn search(open: &[u32], columns: u32, left: u32, right: u32, steps: &mut u32) -> bool {
        let Some((row, below)) = open.split_first() else { return true };
        let mut candidates = row & !(columns | left | right);
        while candidates != 0 {
            let queen = 1 << candidates.trailing_zeros();
            candidates ^= queen;
            *steps += 1;
            if *steps > MAX_STEPS || search(below, columns | queen, (left | queen) << 1, (right | queen) >> 1, steps) {
                return true;
            }
        }
        false
    }
    let queens = |cells: &Vec<Cell>| (0..).zip(cells).map(|(at, cell)| u32::from(*cell == Cell::Queen) << at).sum();
    let mut open: Vec<u32> = rows.iter().map(queens).collect();
    for square in squares {
        open[square.row as usize] |= 1 << square.column;
    }
    !open.contains(&0) && search(&open, 0, 0, 0, &mut 0)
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
    let shows_free =
        |(row, cells): (usize, &Vec<Cell>)| cells.iter().skip((row + shaded) % 2).step_by(2).any(Cell::is_free);
    squares.iter().all(|square| colour(square) == shaded) && !rows.iter().enumerate().any(shows_free)
}
