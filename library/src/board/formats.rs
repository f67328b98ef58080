//! Tells the format of a board from the kinds of its lines, and has it read once.
//!
//! A grid may have any title, so rows decide: only a text without them is in another format.

use nqueens_solver::Problem;

use super::line::{Kind, Line};
use super::reading::{Board, ReadOptions};
use super::{error::BoardError, fen, grid, instance, lists, literal, pairs, row::Row, value, words};

pub(super) fn read(lines: &[Line], options: &ReadOptions) -> Result<Board, BoardError> {
    let board = read_any_size(lines, options)?;
    match options.n {
        Some(given) if given != board.problem.n() => Err(BoardError::OtherSize { found: board.problem.n(), given }),
        _ => Ok(board),
    }
}

fn read_any_size(lines: &[Line], options: &ReadOptions) -> Result<Board, BoardError> {
    // Rows inside brackets belong to a value, and between statements a banner is no row.
    let is_open = |line: &&Line| matches!(line.kind, Kind::Literal | Kind::Statement) && value::depth(&line.text) > 0;
    let rows_outside = || lines.iter().take_while(|line| !is_open(line)).filter_map(Line::row);
    // `n = 8` may also head a list or a grid, but those have no block comments.
    let has_block_comment = lines.iter().any(|line| line.text.starts_with("/*"));
    let is_statement = |line: &Line| {
        (has_block_comment || matches!(line.kind, Kind::Statement))
            && instance::first_name(&line.text).is_some_and(|name| name != "language")
    };
    if lines.iter().any(is_statement) && rows_outside().all(Row::may_be_ornament) {
        return literal::read_statements(lines, options);
    }
    if rows_outside().any(Row::has_marks) {
        return grid::read(lines, options);
    }

    let content: Vec<(usize, &Line)> = (1..).zip(lines).filter(|(_, line)| !line.is_filler()).collect();
    let text = content.iter().map(|(_, line)| line.text.as_str()).collect::<Vec<_>>().join("\n");
    if let Some((stated, names)) = lists::squares(&text) {
        return lists::board_of_squares(&names, stated.or(options.n));
    }
    if let Some(refusal) = pairs::refusal(&text).filter(|_| content.iter().all(|(_, line)| !line.has_cells())) {
        return Err(refusal);
    }
    let has_rows = lines.iter().any(|line| line.row().is_some());
    let kinds: Vec<&Kind> = content.iter().map(|(_, line)| &line.kind).collect();
    match kinds[..] {
        // The one solution of N=0 has no columns. Without that N, an empty file is far more often an accident.
        [] if options.n == Some(0) && !has_rows => lists::board_of_columns(&[]),
        [Kind::Literal, ..] => literal::read(lines, options),
        [Kind::Fen] => fen::read(&text, &options.symbols),
        [Kind::Columns] => lists::board_of_line(&text, options.n),
        [Kind::FileLabels { .. }] if !has_rows && lists::are_columns(&text) => lists::board_of_line(&text, options.n),
        [Kind::Size(0)] if words::numbers(&text).is_some() => lists::board_of_columns(&[0]),
        [&Kind::Size(n @ 0..)] if !has_rows && words::numbers(&text).is_none() => Ok(Problem::new(n as u32)?.into()),
        _ => stray_boards(&content, options).map_or_else(|| grid::read(lines, options), Err),
    }
}

/// Why these lines are no board together, if some are boards by themselves.
fn stray_boards(content: &[(usize, &Line)], options: &ReadOptions) -> Option<BoardError> {
    let are_sizes = content.iter().all(|(_, line)| matches!(line.kind, Kind::Size(_)));
    let is_board = |line: &Line| match line.kind {
        Kind::Squares | Kind::Fen | Kind::Literal => true,
        Kind::Columns => !matches!(lists::board_of_line(&line.text, options.n), Err(BoardError::Malformed { .. })),
        _ => are_sizes,
    };
    let (boards, others): (Vec<_>, Vec<_>) = content.iter().copied().partition(|(_, line)| is_board(line));
    match (&boards[..], &others[..]) {
        (&[_, (line, _), ..], _) => Some(BoardError::SeveralBoards { line }),
        (&[(board_line, _)], &[(line, _), ..]) => Some(BoardError::StrayText { board_line, line }),
        _ => None,
    }
}
