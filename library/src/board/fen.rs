//! Forsyth-Edwards Notation, of any size: `2Q5/8/8/1Q6/8/8/8/8`. A number stands for that many free squares.

use nqueens_solver::MAX_N;

use super::symbols::{Cell, Symbols};
use super::{doubts, error::BoardError, reading::Board, words};

/// The field with the ranks, if the line is FEN. It may be in a PGN tag, or in python-chess's `Board('…')`.
pub(super) fn placement<'a>(line: &'a str, symbols: &Symbols) -> Option<&'a str> {
    let is_label = |word: &&str| word.trim_end_matches(':').eq_ignore_ascii_case("fen") || word.ends_with("Board");
    let mut fields = words::items(line).skip_while(is_label);
    let placement = fields.next()?;
    let is_known = |character: char| "/0123456789kKrRbBnNpP".contains(character) || symbols.cell(character).is_some();
    // The fields that follow say whose move it is and the like, which mean nothing here.
    (placement.contains('/') && placement.chars().all(is_known) && fields.all(|field| !field.contains('/')))
        .then_some(placement)
}

pub(super) fn read(line: &str, symbols: &Symbols) -> Result<Board, BoardError> {
    let placement = placement(line, symbols).ok_or(BoardError::NoRows)?;
    let ranks: Vec<&str> = placement.trim_end_matches('/').split('/').collect();
    // Beside other numbers, the 1 of `queen=1` is a number too: a batch may mix FEN with grids of digits.
    let has_runs = placement.chars().any(|character| character.is_ascii_digit() && symbols.cell(character).is_none());
    let cell = |character: char| symbols.cell(character).filter(|_| !(has_runs && character.is_ascii_digit()));
    let row = |(index, rank): (usize, &&str)| {
        let reason = |fault| format!("rank {} {fault}", ranks.len() - index);
        cells(rank, ranks.len(), cell).map_err(|fault| BoardError::Malformed { format: "FEN", reason: reason(fault) })
    };
    doubts::board(&ranks.iter().enumerate().map(row).collect::<Result<Vec<_>, _>>()?, symbols)
}

fn cells(rank: &str, n: usize, cell: impl Fn(char) -> Option<Cell>) -> Result<Vec<Cell>, String> {
    let mut cells = Vec::new();
    let mut run = 0;
    for character in rank.chars() {
        match (cell(character), character.to_digit(10)) {
            (Some(cell), _) => {
                cells.extend(std::iter::repeat_n(Cell::Empty, std::mem::take(&mut run)));
                cells.push(cell);
            }
            (None, Some(digit)) => run = 10 * run + digit as usize,
            (None, None) => return Err(format!("has the piece {character:?}, and only queens can be given")),
        }
        if run + cells.len() > MAX_N as usize {
            return Err(format!("has more than {MAX_N} squares, and N is at most {MAX_N}"));
        }
    }
    cells.extend(std::iter::repeat_n(Cell::Empty, run));
    if cells.len() == n { Ok(cells) } else { Err(format!("has {} squares, and there are {n} ranks", cells.len())) }
}
