//! Why a file is not a board. Lines and columns count from 1, as editors do.

use nqueens_solver::{MAX_N, ProblemError};

use super::reading::MAX_FILE_BYTES;

const LEGEND: &str = "write Q for a queen, . for a free square and x for a blocked one";
const SYMBOLS: &str = "or say what the characters mean, as in --symbols";
const FORMATS: &str = "a board is a grid of Q, . and x, a CSPLib instance, FEN, a list of squares such as b4 d5, \
                       a line of columns such as 1 3 0 2, or a list of rows in JSON or NumPy";

/// Why a text is not a board.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum BoardError {
    #[error("it holds no board; {FORMATS}")]
    NoRows,
    #[error(
        "it looks like a list of coordinates, which could count from 0 or from 1, and be queens or blocked squares; \
         {FORMATS}"
    )]
    Coordinates,
    #[error("it looks like {format}, but {reason}")]
    Malformed { format: &'static str, reason: String },
    #[error("it is ambiguous: {cause}; {remedy}")]
    Ambiguous { cause: String, remedy: String },
    #[error("it is a list of squares, which does not tell N; give N too, or put N=8 or the like before the list")]
    SizeMissing,
    #[error("it has N={found}, but N={given} was given; leave N out, or make them agree")]
    OtherSize { found: u32, given: u32 },
    #[error("another board starts on line {line}; a file holds one board, except for count --batch")]
    SeveralBoards { line: usize },
    #[error("line {board_line} is a whole board, but line {line} is no part of it; start a comment with #")]
    StrayText { board_line: usize, line: usize },
    #[error("the line {excerpt} is neither an N from 0 to {MAX_N} nor a board; {FORMATS}")]
    StrayLine { excerpt: String },
    #[error("it is far too large for a board: more than {} KiB", MAX_FILE_BYTES / 1024)]
    TooLarge,
    #[error(transparent)]
    Problem(#[from] ProblemError),
    #[error("line {line}, column {column}: unknown character {character:?}; {LEGEND}, {SYMBOLS} free=o")]
    UnknownCharacter { line: usize, column: usize, character: char },
    #[error(
        "line {line}, column {column}: the digit {digit:?} is ambiguous: in a grid of 0 and 1, or of False and True, \
         either could mean a queen, a free square or a blocked one; {LEGEND}, {SYMBOLS} queen=1,free=0"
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
    SizeDiffers { line: usize, stated: i64, rows: usize },
    #[error("line {line} labels {labels} columns, but the rows give N={rows}")]
    FileLabelsDiffer { line: usize, labels: usize, rows: usize },
    #[error("line {line}: expected the rank label {expected}; is a row missing, repeated or out of order?")]
    RankLabel { line: usize, expected: usize },
    #[error("line {line}: the grid goes on after labels or a size; a file holds one board")]
    SecondBoard { line: usize },
}
