//! What every format's reader is given, and what it gives back.

use nqueens_solver::Problem;

use super::symbols::Symbols;

/// The most bytes that a board file may have. The most ornate board of N=32 takes a tenth of this.
pub const MAX_FILE_BYTES: usize = 256 * 1024;

/// What the reader is told besides the text. Start from the default.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A list of squares needs N, and it chooses between readings of different sizes. Any format must agree with it.
    pub n: Option<u32>,
    /// What the characters of a drawn board mean.
    pub symbols: Symbols,
}

/// A board that was read from text.
#[derive(Clone, Debug)]
pub struct Board {
    pub(super) problem: Problem,
    pub(super) chess_labels: bool,
}

impl Board {
    /// Its size, queens and blocked squares.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The reasons, plain from the board alone, why it has no solution. Show them to the user.
    pub fn warnings(&self) -> Vec<String> {
        crate::warnings(&self.problem)
    }

    /// False if the file's own labels do not put a1 at the bottom left, so that a name such as b4 has two meanings.
    pub fn names_squares_as_chess_does(&self) -> bool {
        self.chess_labels
    }
}

impl From<Problem> for Board {
    fn from(problem: Problem) -> Board {
        Board { problem, chess_labels: true }
    }
}
