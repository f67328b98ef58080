//! The board to count.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use clap::Arg;
use nqueens_lib::Puzzle;
use nqueens_lib::board::{self, Board, ReadOptions, Symbols};
use nqueens_solver::{MAX_N, Plan, PlanOptions, Problem, ProblemError, Square};

use super::values;
use crate::exit::{OrBadInput, bad_input};
use crate::{output, text};

#[derive(Clone, Copy)]
pub(crate) enum Sizes {
    One(u32),
    /// Both are included.
    Range(u32, u32),
}

impl Sizes {
    fn one(most: u32, text: &str) -> Result<Self, String> {
        values::size_up_to(most, text).map(Self::One)
    }

    fn one_or_range(text: &str) -> Result<Self, String> {
        let Some((first, last)) = text.split_once("..") else { return Self::one(MAX_N, text) };
        match (values::board_size(first)?, values::board_size(last.strip_prefix('=').unwrap_or(last))?) {
            (first, last) if first <= last => Ok(Self::Range(first, last)),
            _ => Err("a range must rise, as 1..16 does".to_owned()),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct ProblemArgs {
    /// The size of the board, 0 to 32
    #[arg(id = "n", value_name = "N", value_parser = |text: &str| Sizes::one(MAX_N, text), allow_negative_numbers = true)]
    pub sizes: Option<Sizes>,

    /// Read the board, and N, from a file (- for stdin): a grid of Q for a queen, . free and x blocked; a CSPLib
    /// .param instance; FEN; a list of squares or of columns; or JSON
    #[arg(long, value_name = "FILE", help_heading = "Board")]
    pub board: Option<PathBuf>,

    /// What the file's characters mean, such as queen=X,free=-,blocked=*
    #[arg(long, value_name = "MEANINGS", help_heading = "Board")]
    symbols: Option<Symbols>,

    /// Put a queen on a square such as b4, where a1 is the bottom left. May repeat
    #[arg(long, value_name = "SQUARE", value_delimiter = ',', help_heading = "Board")]
    queen: Vec<String>,

    /// Keep queens off a square, a straight line such as a1-h8, or both main diagonals, by the word diagonals. May repeat
    #[arg(long, value_name = "SQUARES", value_delimiter = ',', help_heading = "Board")]
    block: Vec<String>,
}

/// For a command that takes larger boards than can be counted.
pub(crate) fn sizes_up_to(most: u32) -> impl FnOnce(Arg) -> Arg {
    move |n| {
        n.value_parser(move |text: &str| Sizes::one(most, text)).help(format!("The size of the board, 0 to {most}"))
    }
}

/// For a command that takes a sequence of boards. Apply it with `mut_args`, which keeps the operands in their order.
pub(crate) fn size_or_range(argument: Arg) -> Arg {
    if argument.get_id() != "n" {
        return argument;
    }
    argument
        .value_parser(Sizes::one_or_range)
        .help("The size of the board, 0 to 32, or a range such as 1..16, with both its ends")
}

/// Which of a board's solutions count.
#[derive(clap::Args)]
pub(crate) struct FilterArgs {
    /// Only one of the solutions that turn or mirror into each other. Blocked squares must keep all eight symmetries
    #[arg(long, help_heading = "Board")]
    pub distinct: bool,

    /// Only solutions whose queens on white squares stand in exactly these rows (bit r is row r, from the top)
    #[arg(long, value_name = "HEX", value_parser = values::hex_mask, help_heading = "Board")]
    pub white_rows: Option<u64>,
}

type Mark<B, Where> = fn(B, Where) -> Result<B, ProblemError>;

impl FilterArgs {
    fn checked(&self, problem: Problem) -> anyhow::Result<Problem> {
        let problem = self.apply(problem).or_bad_input()?;
        nqueens_lib::warnings(&problem).into_iter().for_each(output::warn);
        Ok(problem)
    }

    pub(crate) fn apply(&self, mut problem: Problem) -> Result<Problem, ProblemError> {
        if let Some(mask) = self.white_rows {
            problem = problem.with_white_rows(mask)?;
        }
        if self.distinct { problem.with_distinct() } else { Ok(problem) }
    }
}

impl ProblemArgs {
    /// `None` for a range too.
    pub(crate) fn n(&self) -> Option<u32> {
        if let Some(Sizes::One(n)) = self.sizes { Some(n) } else { None }
    }

    pub(crate) fn is_range(&self) -> bool {
        matches!(self.sizes, Some(Sizes::Range(..)))
    }

    /// Builds the problem, and warns if it plainly has no solution.
    pub(crate) fn filtered(&self, filter: &FilterArgs) -> anyhow::Result<Problem> {
        filter.checked(self.build().or_bad_input()?)
    }

    /// As [`Self::filtered`], for each size of a range, if all can be planned. Any other board is a sequence of one.
    pub(crate) fn sequence(&self, filter: &FilterArgs, options: &PlanOptions) -> anyhow::Result<Vec<Problem>> {
        let Some(Sizes::Range(first, last)) = self.sizes else { return Ok(vec![self.filtered(filter)?]) };
        if self.board.is_some() || self.symbols.is_some() {
            return Err(bad_input(anyhow!("a board file has one N, so it cannot go with a range")));
        }
        let problem = |n| {
            let problem = filter.checked(self.marked(&Problem::new(n)?.into()).or_bad_input()?)?;
            Plan::new(&problem, options).map(|_| problem).or_bad_input()
        };
        (first..=last).map(|n| problem(n).with_context(|| format!("N={n}"))).collect()
    }

    /// The board for `find`, which may be larger than a problem can be.
    pub(crate) fn puzzle(&self, filter: &FilterArgs) -> anyhow::Result<Puzzle> {
        let Some(n) = self.n().filter(|&n| n > MAX_N) else {
            return self.filtered(filter).map(|problem| Puzzle::from(&problem));
        };
        if self.board.is_some() || self.symbols.is_some() || filter.white_rows.is_some() {
            return Err(bad_input(anyhow!("above N={MAX_N} a board has only --queen and --block")));
        }
        self.mark(Puzzle::new(n)?, n, Puzzle::with_blocked_line, Puzzle::with_queen).or_bad_input()
    }

    /// Whether N is all that is given.
    pub(crate) fn is_bare(&self) -> bool {
        self.board.is_none() && self.symbols.is_none() && self.queen.is_empty() && self.block.is_empty()
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.n = self.n();
        options.symbols = self.symbols.clone().unwrap_or_default();
        options
    }

    /// The board, with the squares of `--queen` and `--block`.
    pub(crate) fn marked(&self, board: &Board) -> anyhow::Result<Problem> {
        ensure!(
            board.names_squares_as_chess_does() || (self.queen.is_empty() && self.block.is_empty()),
            "the board's labels do not put a1 at the bottom left, so --queen and --block are ambiguous; \
             mark those squares in the file"
        );
        let problem = board.problem();
        Ok(self.mark(problem.clone(), problem.n(), Problem::with_blocked_line, Problem::with_queen)?)
    }

    fn mark<B>(
        &self,
        mut board: B,
        n: u32,
        block: Mark<B, [Square; 2]>,
        place: Mark<B, Square>,
    ) -> Result<B, ProblemError> {
        for name in &self.block {
            board = Square::parse_lines(name, n)?.into_iter().try_fold(board, block)?;
        }
        self.queen.iter().try_fold(board, |board, name| place(board, Square::parse(name, n)?))
    }

    fn build(&self) -> anyhow::Result<Problem> {
        let board = match (&self.board, self.n()) {
            (Some(path), _) => {
                self.read_board(path).with_context(|| format!("cannot use the board in {}", text::input_name(path)))?
            }
            (None, _) if self.symbols.is_some() => {
                bail!("--symbols is for the characters of a file; give --board FILE")
            }
            (None, Some(n)) => Problem::new(n)?.into(),
            (None, None) => bail!("N is missing; give a size from 0 to {MAX_N}, or --board FILE"),
        };
        self.marked(&board)
    }

    fn read_board(&self, path: &Path) -> anyhow::Result<Board> {
        let board = Board::parse_with(&text::read_input(path, board::MAX_FILE_BYTES)?, &self.read_options())?;
        if io::stderr().is_terminal() {
            let problem = board.problem();
            output::note(format_args!("read {} as {problem}:", text::input_name(path)));
            board::draw(problem.n(), problem.queens(), &problem.blocked()).lines().for_each(output::note);
        }
        Ok(board)
    }
}
