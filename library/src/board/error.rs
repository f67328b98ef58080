//! Why a file is not a board. Lines and columns count from 1, as editors do.

use nqueens_solver::MAX_N;

const LEGEND: &str = "write Q for a queen, . for a free square and x for a blocked one";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BoardError {
    #[error("it holds no board; {LEGEND}, one row a line")]
    NoRows,
    #[error("it is not a text file; save the board as plain text or CSV")]
    Binary,
    #[error("line {line}, column {column}: unknown character {character:?}; {LEGEND}")]
    UnknownCharacter { line: usize, column: usize, character: char },
    #[error(
        "line {line}, column {column}: the digit {digit:?} is ambiguous: in a grid of 0 and 1, either could mean a \
         queen, a free square or a blocked one; {LEGEND}"
    )]
    Digit { line: usize, column: usize, digit: char },
    #[error("line {line}, column {column}: ragged row: it has {found} squares, and the other rows have {expected}")]
    Ragged { line: usize, column: usize, found: usize, expected: usize },
    #[error(
        "the board is not square: it is {width} squares wide and {rows} high (lines {first_line} to {last_line}){hint}"
    )]
    NotSquare { rows: usize, width: usize, first_line: usize, last_line: usize, hint: String },
    #[error("it has more than {MAX_N} rows; N is at most {MAX_N}, and a file holds one board")]
    TooManyRows,
    #[error(
        "it is ambiguous whether the empty cells around the grid are free squares (N={outer}) or padding \
         (N={inner}); write . in them or delete them"
    )]
    Padding { outer: usize, inner: usize },
    #[error("line {line} gives N={stated}, but the rows give N={rows}")]
    SizeDiffers { line: usize, stated: u64, rows: usize },
    #[error("line {line} labels {labels} columns, but the rows give N={rows}")]
    FileLabelsDiffer { line: usize, labels: usize, rows: usize },
    #[error("line {line}: expected the rank label {expected}; is a row missing, repeated or out of order?")]
    RankLabel { line: usize, expected: u64 },
    #[error("line {line}: the grid goes on after labels or a size; a file holds one board")]
    SecondBoard { line: usize },
}

impl BoardError {
    pub(super) fn unexpected(line: usize, column: usize, character: char) -> BoardError {
        match character {
            '0' | '1' => BoardError::Digit { line, column, digit: character },
            _ => BoardError::UnknownCharacter { line, column, character },
        }
    }
}
