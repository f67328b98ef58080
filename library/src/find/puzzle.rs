//! A board of any size, of which one solution is wanted.

use std::collections::{BTreeMap, HashSet};

use nqueens_solver::{Problem, ProblemError, Square};

/// The largest board of which a solution can be found or checked.
pub const MAX_FIND_N: u32 = 10_000_000;

/// Why there is neither a solution nor a proof that there is none.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum FindError {
    #[error("N = {n} is too large: N must be 0 to {MAX_FIND_N}")]
    TooLarge { n: u32 },
    #[error("the search was stopped")]
    Stopped,
}

/// A board with given queens and blocked squares, as a [`Problem`] is, but of up to [`MAX_FIND_N`] rows.
#[derive(Clone, Debug)]
pub struct Puzzle {
    n: u32,
    queens: HashSet<Square>,
    blocked: HashSet<Square>,
    /// A line may have millions of squares, so only its ends are kept, by its [`tracks`].
    blocked_lines: BTreeMap<Track, Vec<[Square; 2]>>,
    /// Its problem shows that it has no solution.
    pub(super) is_hopeless: bool,
}

/// A row, a column or a diagonal: its direction, and its number.
type Track = (usize, u32);

fn tracks(Square { row, column }: Square) -> impl Iterator<Item = Track> {
    [row, column, row + column, row.wrapping_sub(column)].into_iter().enumerate()
}

impl Puzzle {
    /// The empty board.
    pub fn new(n: u32) -> Result<Self, FindError> {
        if n > MAX_FIND_N {
            return Err(FindError::TooLarge { n });
        }
        let (queens, blocked, blocked_lines) = Default::default();
        Ok(Self { n, queens, blocked, blocked_lines, is_hopeless: false })
    }

    /// As [`Problem::with_queen`].
    pub fn with_queen(mut self, square: Square) -> Result<Self, ProblemError> {
        self.queens.insert(square);
        self.checked_at(square)
    }

    /// As [`Problem::with_blocked`].
    pub fn with_blocked(mut self, square: Square) -> Result<Self, ProblemError> {
        self.blocked.insert(square);
        self.checked_at(square)
    }

    /// As [`Problem::with_blocked_line`].
    pub fn with_blocked_line(mut self, [first, last]: [Square; 2]) -> Result<Self, ProblemError> {
        if first == last {
            return self.with_blocked(first);
        }
        Square::check_line([first, last], self.n)?;
        let (track, _) = tracks(first).zip(tracks(last)).find(|(one, other)| one == other).expect("it is straight");
        self.blocked_lines.entry(track).or_default().push([first.min(last), first.max(last)]);
        self.queens().into_iter().try_fold(self, Self::checked_at)
    }

    fn checked_at(self, square: Square) -> Result<Self, ProblemError> {
        square.check_mark(self.n, self.queens.contains(&square) && self.is_blocked(square)).map(|()| self)
    }

    /// The number of rows, columns and queens.
    pub fn n(&self) -> u32 {
        self.n
    }

    /// The given queens, in no order.
    pub fn queens(&self) -> Vec<Square> {
        self.queens.iter().copied().collect()
    }

    /// The blocked squares, from the top left.
    pub fn blocked(&self) -> Vec<Square> {
        let in_lines = self.blocked_lines.values().flatten().copied().flat_map(Square::line);
        let mut blocked = Vec::from_iter(self.blocked.iter().copied().chain(in_lines));
        blocked.sort_unstable();
        blocked.dedup();
        blocked
    }

    pub(super) fn is_blocked(&self, square: Square) -> bool {
        // Along any track, squares stand in their own order.
        let mut lines = tracks(square).filter_map(|track| self.blocked_lines.get(&track)).flatten();
        self.blocked.contains(&square) || lines.any(|&[first, last]| (first..=last).contains(&square))
    }

    pub(super) fn is_empty_board(&self) -> bool {
        self.queens.is_empty() && self.blocked.is_empty() && self.blocked_lines.is_empty()
    }
}

/// White rows block the squares of the other colour.
impl From<&Problem> for Puzzle {
    fn from(problem: &Problem) -> Self {
        let (n, queens) = (problem.n(), problem.queens().into_iter().collect());
        let squares = (0..n).flat_map(|row| (0..n).map(move |column| Square { row, column }));
        let is_of_other_colour =
            |it: &Square| problem.white_rows().is_some_and(|rows| (rows >> it.row) % 2 == (it.row + it.column) % 2);
        let blocked = squares.filter(is_of_other_colour).chain(problem.blocked()).collect();
        Self { n, queens, blocked, blocked_lines: BTreeMap::new(), is_hopeless: !crate::warnings(problem).is_empty() }
    }
}
