//! What is to be counted.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    MAX_N, Solutions, Square,
    bits::{EVEN, low_bits},
    position::Position,
    symmetry::Symmetry,
};

/// A board, and the question asked of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Fields", into = "Fields")]
pub struct Problem(Fields);

/// The stored form of a problem.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Fields {
    n: u32,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    queens: BTreeSet<Square>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    blocked: BTreeSet<Square>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    white_rows: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    distinct: bool,
}

/// Why a problem cannot be posed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ProblemError {
    #[error("N = {n} is too large: N must be 0 to {MAX_N}")]
    TooLarge { n: u32 },
    #[error("{name:?} is not a square: write a file and a rank, such as b4")]
    NotASquare { name: String },
    #[error("{name:?} is not a straight line: its ends must share a rank, a file or a diagonal, as in a1-h8")]
    NotALine { name: String },
    #[error("square {square} is off the board: {}", extent(*n))]
    OffBoard { square: String, n: u32 },
    #[error("square {square} is blocked, so it cannot hold a queen")]
    QueenOnBlocked { square: String },
    #[error("the white rows {mask:x} have bits beyond N = {n}: the mask can be at most {:x}", low_bits(*n))]
    WhiteRowsBeyondBoard { mask: u64, n: u32 },
    #[error("distinct solutions need a board that turning and mirroring leave as it is, and {what}")]
    DistinctNeedsSymmetry { what: String },
}

fn extent(n: u32) -> String {
    match n {
        0 => "a board with N = 0 has no squares".to_owned(),
        _ => format!("with N = {n} squares run from a1 to {}", Square { row: 0, column: n - 1 }.name(n)),
    }
}

impl Square {
    /// Reads a chess name such as `b4` on a board of `n` rows. `a1` is bottom left, and `aa` follows `z`.
    pub fn parse(name: &str, n: u32) -> Result<Self, ProblemError> {
        let trimmed = name.trim();
        let (file, rank) = trimmed.split_at(trimmed.bytes().take_while(u8::is_ascii_alphabetic).count());
        if file.is_empty() || rank.is_empty() || !rank.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(ProblemError::NotASquare { name: name.to_owned() });
        }
        let file = file.bytes().try_fold(0u32, |file, letter| {
            file.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_lowercase() - b'a') + 1)
        });
        match (file, rank.parse::<u32>()) {
            (Some(file), Ok(rank)) if file <= n && (1..=n).contains(&rank) => {
                Ok(Self { row: n - rank, column: file - 1 })
            }
            _ => Err(ProblemError::OffBoard { square: trimmed.to_owned(), n }),
        }
    }

    /// Whether a board of `n` rows can have this square as a given queen or as blocked.
    #[doc(hidden)]
    pub fn check_mark(self, n: u32, is_both: bool) -> Result<(), ProblemError> {
        if self.row >= n || self.column >= n {
            return Err(ProblemError::OffBoard { square: self.name(n), n });
        }
        if is_both { Err(ProblemError::QueenOnBlocked { square: self.name(n) }) } else { Ok(()) }
    }

    /// The ends of a straight line such as `a1-h8`, of one square, or of the two main ones for `diagonals`.
    pub fn parse_lines(name: &str, n: u32) -> Result<Vec<[Self; 2]>, ProblemError> {
        if name.trim().eq_ignore_ascii_case("diagonals") {
            return Ok(main_diagonals(n));
        }
        let (first, last) = name.split_once('-').filter(|(first, _)| !first.is_empty()).unwrap_or((name, name));
        let ends = [Self::parse(first, n)?, Self::parse(last, n)?];
        Self::check_line(ends, n).map(|()| vec![ends])
    }

    /// Whether these are the ends of a straight line on a board of `n` rows.
    #[doc(hidden)]
    pub fn check_line([first, last]: [Self; 2], n: u32) -> Result<(), ProblemError> {
        first.check_mark(n, false).and(last.check_mark(n, false))?;
        if first != last && !first.attacks(last) {
            return Err(ProblemError::NotALine { name: format!("{}-{}", first.name(n), last.name(n)) });
        }
        Ok(())
    }

    /// The squares of a straight line, with both its ends.
    #[doc(hidden)]
    pub fn line([first, last]: [Self; 2]) -> impl Iterator<Item = Self> {
        let towards =
            |from: u32, to: u32, steps: u32| if from < to { to.min(from + steps) } else { from - steps.min(from - to) };
        let steps = 0..=first.row.abs_diff(last.row).max(first.column.abs_diff(last.column));
        steps.map(move |steps| Self {
            row: towards(first.row, last.row, steps),
            column: towards(first.column, last.column, steps),
        })
    }
}

/// Their ends.
fn main_diagonals(n: u32) -> Vec<[Square; 2]> {
    let Some(last) = n.checked_sub(1) else { return Vec::new() };
    [0, last].map(|column| [Square { row: 0, column }, Square { row: last, column: last - column }]).to_vec()
}

impl Problem {
    /// All solutions of the empty board with `n` rows.
    pub fn new(n: u32) -> Result<Self, ProblemError> {
        if n > MAX_N {
            return Err(ProblemError::TooLarge { n });
        }
        Ok(Self(Fields { n, ..Fields::default() }))
    }

    /// Only solutions with a queen on `square`. Given queens that attack each other leave none.
    pub fn with_queen(mut self, square: Square) -> Result<Self, ProblemError> {
        self.0.queens.insert(square);
        self.checked_at(square)
    }

    /// Only solutions without a queen on `square`. A blocked square does not shield others from attack.
    pub fn with_blocked(mut self, square: Square) -> Result<Self, ProblemError> {
        self.0.blocked.insert(square);
        self.checked_at(square)
    }

    /// Only solutions whose queens on white squares (row + column even) stand in exactly these rows: bit r is row r.
    pub fn with_white_rows(mut self, mask: u64) -> Result<Self, ProblemError> {
        let n = self.n();
        if mask >> n != 0 {
            return Err(ProblemError::WhiteRowsBeyondBoard { mask, n });
        }
        self.0.white_rows = Some(mask as u32);
        self.checked()
    }

    /// Keeps queens off a straight line, with both its ends.
    pub fn with_blocked_line(self, ends: [Square; 2]) -> Result<Self, ProblemError> {
        Square::check_line(ends, self.n())?;
        Square::line(ends).try_fold(self, Self::with_blocked)
    }

    /// Count solutions that turn or mirror into each other once.
    ///
    /// The board may have only blocked squares that all eight symmetries map onto each other. Block them first.
    pub fn with_distinct(mut self) -> Result<Self, ProblemError> {
        self.0.distinct = true;
        self.checked()
    }

    fn checked_at(self, square: Square) -> Result<Self, ProblemError> {
        square.check_mark(self.n(), self.0.queens.contains(&square) && self.0.blocked.contains(&square))?;
        self.checked()
    }

    fn checked(self) -> Result<Self, ProblemError> {
        match self.is_distinct().then(|| self.asymmetry()).flatten() {
            Some(what) => Err(ProblemError::DistinctNeedsSymmetry { what }),
            None => Ok(self),
        }
    }

    /// What keeps the board from having all eight symmetries, in words.
    pub(crate) fn asymmetry(&self) -> Option<String> {
        let Fields { n, queens, blocked, white_rows, .. } = &self.0;
        if !queens.is_empty() || white_rows.is_some() {
            return Some("this one has given queens or white rows".to_owned());
        }
        let mut images =
            blocked.iter().flat_map(|&square| Symmetry::all().map(move |it| (square, it.apply(square, *n))));
        let (square, image) = images.find(|(_, image)| !blocked.contains(image))?;
        Some(format!("on this one {} is blocked, but its image {} is not", square.name(*n), image.name(*n)))
    }

    /// The number of rows, columns and queens.
    pub fn n(&self) -> u32 {
        self.0.n
    }

    /// The given queens, from the top left.
    pub fn queens(&self) -> Vec<Square> {
        self.0.queens.iter().copied().collect()
    }

    /// The blocked squares, from the top left.
    pub fn blocked(&self) -> Vec<Square> {
        self.0.blocked.iter().copied().collect()
    }

    /// The mask given to [`Self::with_white_rows`].
    pub fn white_rows(&self) -> Option<u32> {
        self.0.white_rows
    }

    /// Whether distinct solutions are asked for.
    pub fn is_distinct(&self) -> bool {
        self.0.distinct
    }

    /// Every solution of the board, in lexicographic order and in constant memory.
    /// [`Self::with_distinct`] has no bearing on them: see [`Solution::is_first_of_its_class`](crate::Solution).
    ///
    /// ```
    /// let first = nqueens_solver::Problem::new(4)?.solutions().next().unwrap();
    /// assert_eq!(first.columns(), [1, 3, 0, 2]);
    /// # Ok::<(), nqueens_solver::ProblemError>(())
    /// ```
    pub fn solutions(&self) -> Solutions {
        Solutions::new(self.position())
    }

    pub(crate) fn is_empty_board(&self) -> bool {
        self.0.queens.is_empty() && self.0.blocked.is_empty() && self.0.white_rows.is_none()
    }

    /// Whether just the two main diagonals are blocked.
    pub(crate) fn lacks_main_diagonals(&self) -> bool {
        let Fields { n, queens, blocked, white_rows, .. } = &self.0;
        queens.is_empty()
            && white_rows.is_none()
            && blocked.len() as u32 == 2 * n - n % 2
            && *blocked == main_diagonals(*n).into_iter().flat_map(Square::line).collect()
    }

    /// Every condition, as the squares that it leaves. A given queen is the only candidate of its row.
    pub(crate) fn position(&self) -> Position {
        let Fields { n, queens, blocked, white_rows, .. } = &self.0;
        Position::with_candidates(*n, |square| {
            let is_white = (EVEN << (square.row % 2)) >> square.column & 1 == 1;
            white_rows.is_none_or(|rows| (rows >> square.row & 1 == 1) == is_white)
                && !blocked.contains(&square)
                && !queens.iter().any(|queen| queen.attacks(square))
        })
    }
}

/// For the other crates of the workspace.
#[doc(hidden)]
impl Problem {
    /// The same board, with all its solutions.
    #[must_use]
    pub fn without_distinct(&self) -> Self {
        Self(Fields { distinct: false, ..self.0.clone() })
    }

    /// The first two given queens that attack each other.
    pub fn attacking_pair(&self) -> Option<(Square, Square)> {
        let queens = &self.0.queens;
        queens.iter().find_map(|&first| Some((first, *queens.iter().find(|&&second| first.attacks(second))?)))
    }

    /// The squares where a queen may stand, in classes that the board's symmetries map onto each other.
    /// Equally many solutions go through each square of a class.
    pub fn square_classes(&self) -> Vec<Vec<Square>> {
        let (n, board) = (self.n(), self.position());
        let symmetries = Symmetry::of(&board);
        let class_of = |square| symmetries.iter().map(|symmetry| symmetry.apply(square, n)).collect::<BTreeSet<_>>();
        let classes: BTreeSet<_> = (0..n).flat_map(|row| board.squares_in(row)).map(class_of).collect();
        classes.into_iter().map(Vec::from_iter).collect()
    }

    /// Whether swapping left and right leaves the same squares for queens.
    pub fn is_own_mirror_image(&self) -> bool {
        Symmetry::of(&self.position()).contains(&Symmetry::MIRROR)
    }
}

impl TryFrom<Fields> for Problem {
    type Error = ProblemError;

    fn try_from(fields: Fields) -> Result<Self, ProblemError> {
        let mut problem = Self::new(fields.n)?;
        problem = fields.queens.into_iter().try_fold(problem, Self::with_queen)?;
        problem = fields.blocked.into_iter().try_fold(problem, Self::with_blocked)?;
        if let Some(mask) = fields.white_rows {
            problem = problem.with_white_rows(mask.into())?;
        }
        if fields.distinct { problem.with_distinct() } else { Ok(problem) }
    }
}

impl From<Problem> for Fields {
    fn from(problem: Problem) -> Self {
        problem.0
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "N={}", self.n())?;
        for (count, noun, state) in
            [(self.0.queens.len(), "queen", "given"), (self.0.blocked.len(), "square", "blocked")]
        {
            if count > 0 {
                write!(f, ", {count} {noun}{} {state}", if count == 1 { "" } else { "s" })?;
            }
        }
        if let Some(mask) = self.white_rows() {
            write!(f, ", white rows {mask:x}")?;
        }
        if self.is_distinct() { f.write_str(", distinct") } else { Ok(()) }
    }
}
