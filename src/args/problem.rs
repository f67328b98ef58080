//! The board to count.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::Arg;
use nqueens_lib::board::{self, Board, ReadOptions, Symbols};
use nqueens_solver::{MAX_N, Problem, ProblemError, Square};

use super::values;
use crate::exit::OrBadInput;
use crate::{output, text};

#[derive(clap::Args)]
pub(crate) struct ProblemArgs {
    /// The size of the board, 0 to 32
    #[arg(value_name = "N", value_parser = values::board_size, allow_negative_numbers = true)]
    pub n: Option<u32>,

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

    /// Keep queens off a square. May repeat
    #[arg(long, value_name = "SQUARE", value_delimiter = ',', help_heading = "Board")]
    block: Vec<String>,
}

/// For a command that takes larger boards than can be counted.
pub(crate) fn sizes_up_to(most: u32) -> impl FnOnce(Arg) -> Arg {
    move |n| {
        n.value_parser(move |text: &str| values::size_up_to(most, text))
            .help(format!("The size of the board, 0 to {most}"))
    }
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

impl FilterArgs {
    pub(crate) fn apply(&self, mut problem: Problem) -> Result<Problem, ProblemError> {
        if let Some(mask) = self.white_rows {
            problem = problem.with_white_rows(mask)?;
        }
        if self.distinct { problem.with_distinct() } else { Ok(problem) }
    }
}

impl ProblemArgs {
    /// Builds the problem, and warns if it plainly has no solution.
    pub(crate) fn filtered(&self, filter: &FilterArgs) -> anyhow::Result<Problem> {
        let problem = filter.apply(self.build().or_bad_input()?).or_bad_input()?;
        nqueens_lib::warnings(&problem).into_iter().for_each(output::warn);
        Ok(problem)
    }

    /// Whether N is all that is given.
    pub(crate) fn is_bare(&self) -> bool {
        self.board.is_none() && self.symbols.is_none() && self.queen.is_empty() && self.block.is_empty()
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.n = self.n;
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
        let mut problem = board.problem().clone();
        let n = problem.n();
        for name in &self.block {
            problem = problem.with_blocked(Square::parse(name.trim(), n)?)?;
        }
        for name in &self.queen {
            problem = problem.with_queen(Square::parse(name.trim(), n)?)?;
        }
        Ok(problem)
    }

    fn build(&self) -> anyhow::Result<Problem> {
        let board = match (&self.board, self.n) {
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
