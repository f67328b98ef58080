//! The cells of a board that count, in order.

use super::{
    fold::Fold,
    half::Half,
    ranking::{Prospect, Ranking},
};
use crate::{
    Square,
    bits::{low_bits, off_centre, ones},
    position::Position,
    symmetry::Symmetry,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    White = 0,
    Black = 1,
}

impl Colour {
    /// In the order of arrays that are indexed by colour.
    pub const BOTH: [Self; 2] = [Self::White, Self::Black];

    /// The lines of this colour's queens, given those of the white ones.
    pub fn lines(self, half: Half, white: u16, n: u32) -> u16 {
        if self == Self::White { white } else { half.complement(white, n) }
    }
}

/// A set of even or odd rows or columns that may hold the white queens.
#[derive(Clone, Copy)]
pub struct HalfSet {
    /// Bit i stands for line 2i or 2i + 1.
    pub lines: u16,
    pub prospect: Prospect,
    /// The same lines, with the most central one as the highest bit.
    pub centre_first: u16,
    /// The sum of its lines' squared distances from the centre; see [`Class::moments`].
    pub moment: u32,
    /// For even columns, [`Ranking::mirror_factor`]. Otherwise 1.
    pub mirror_factor: u8,
}

/// The cells with one number of white queens. Each list ascends by prospect, so the sets that count with given even
/// rows are its first few.
pub struct Class {
    /// The white queens in odd rows. As many stand in odd columns, and on an odd board one more in even ones.
    pub odd_queens: u32,
    pub even_rows: Vec<HalfSet>,
    pub odd_rows: Vec<HalfSet>,
    pub even_columns: Vec<HalfSet>,
    pub odd_columns: Vec<HalfSet>,
    /// A cell is empty unless the moments of its four half-sets add up to a value in this range.
    ///
    /// Measured from the centre, (r + c)² + (r - c)² = 2r² + 2c². So the rows and columns of one colour's queens fix
    /// the moment of their diagonals, and many different diagonals cannot all be close to the centre.
    pub moments: std::ops::RangeInclusive<u32>,
}

pub struct Layout {
    pub board: Position,
    pub ranking: Ranking,
    pub classes: Vec<Class>,
}

/// The sets of a list that count with even rows of `rank`.
pub(crate) fn up_to(rank: u32, sets: &[HalfSet]) -> &[HalfSet] {
    &sets[..sets.partition_point(|set| set.prospect.top <= rank)]
}

/// The least and the greatest moment in a list that is not empty.
pub(crate) fn moment_bounds(sets: &[HalfSet]) -> (u32, u32) {
    sets.iter().fold((u32::MAX, 0), |(least, greatest), set| (least.min(set.moment), greatest.max(set.moment)))
}

impl Class {
    /// Whether some cell with a moment from `least` to `greatest` can hold a solution.
    pub fn admits(&self, least: u32, greatest: u32) -> bool {
        greatest >= *self.moments.start() && least <= *self.moments.end()
    }

    /// The best proportion of even to odd columns for shared cores. A crowded colour costs the most, so the columns that
    /// its families cover should be many: the odd ones for White. This is part of `checkerboard/2`.
    pub fn aspect(&self, n: u32) -> [u64; 2] {
        let white = 2 * self.odd_queens + n % 2;
        [(n - white).saturating_sub(white), white.saturating_sub(n - white)].map(|excess| 1 << (excess / 2))
    }

    fn lists(&self) -> [&[HalfSet]; 4] {
        [&self.even_rows, &self.odd_rows, &self.even_columns, &self.odd_columns]
    }

    fn has_solutions_in_reach(&self) -> bool {
        let bounds = self.lists().map(moment_bounds);
        self.lists().iter().all(|list| !list.is_empty())
            && self.admits(bounds.iter().map(|bound| bound.0).sum(), bounds.iter().map(|bound| bound.1).sum())
    }

    /// The odd rows, even columns and odd columns that count with these even rows.
    pub fn partners(&self, even_rows: &HalfSet) -> [&[HalfSet]; 3] {
        [&self.odd_rows, &self.even_columns, &self.odd_columns].map(|list| up_to(even_rows.prospect.top, list))
    }
}

impl Layout {
    pub fn new(board: &Position) -> Self {
        Self::ranked(board, Ranking::new(board.n, Symmetry::of(board), None))
    }

    /// The board is empty, and its size even.
    pub fn folded(board: &Position) -> Self {
        Self::ranked(board, Ranking::new(board.n, Symmetry::of(board), Some(Fold::new(board.n))))
    }

    /// Those of `all` that are twins of `sets`. An unfolded board has none.
    pub fn twins(&self, parity: u32, sets: &[HalfSet], all: &[HalfSet]) -> Vec<HalfSet> {
        let Some(fold) = &self.ranking.fold else { return Vec::new() };
        all.iter().filter(|twin| sets.iter().any(|set| fold.twin(parity, set.lines) == twin.lines)).copied().collect()
    }

    pub fn ranked(board: &Position, ranking: Ranking) -> Self {
        let n = board.n;
        let [mut even_rows, mut odd_rows, mut even_columns, mut odd_columns] =
            [Half::EVEN_ROWS, Half::ODD_ROWS, Half::EVEN_COLUMNS, Half::ODD_COLUMNS]
                .map(|half| sets_by_size(board, &ranking, half));
        let whole_board: u32 = (0..n).map(|line| 2 * off_centre(line, n).pow(2)).sum();
        let least_moment = |queens: u32| 4 * (queens.pow(3) - queens) / 3;

        let mut classes = Vec::new();
        for odd_queens in 0..=n / 2 {
            let (odd, even) = (odd_queens as usize, (odd_queens + n % 2) as usize);
            let white_queens = (odd + even) as u32;
            let Some(most_moment) = whole_board.checked_sub(least_moment(n - white_queens)) else { continue };
            let mut class = Class {
                odd_queens,
                even_rows: std::mem::take(&mut even_rows[even]),
                odd_rows: std::mem::take(&mut odd_rows[odd]),
                even_columns: std::mem::take(&mut even_columns[even]),
                odd_columns: std::mem::take(&mut odd_columns[odd]),
                moments: least_moment(white_queens)..=most_moment,
            };
            class.even_rows.retain(|set| set.prospect.top == ranking.rank(set.lines));
            class.even_columns.retain(|set| set.mirror_factor > 0);
            if class.has_solutions_in_reach() {
                classes.push(class);
            }
        }
        Self { board: *board, ranking, classes }
    }
}

/// The sets of one half that leave each line a square of its colour, by their number of lines.
fn sets_by_size(board: &Position, ranking: &Ranking, half: Half) -> Vec<Vec<HalfSet>> {
    let n = board.n;
    let lines_with = |colour: Colour| {
        let has_square = |line: u32| {
            let squares = (0..n).filter(|along| (line + along) % 2 == colour as u32);
            squares
                .map(|along| {
                    if half.columns { Square { row: along, column: line } } else { Square { row: line, column: along } }
                })
                .any(|square| board.allows(square))
        };
        (0..half.lines(n)).filter(|line| has_square(2 * line + half.parity)).fold(0, |set, line| set | 1 << line)
    };
    let (white, black, all): (u32, u32, u32) =
        (lines_with(Colour::White), lines_with(Colour::Black), low_bits(half.lines(n)));

    let centre_first = half.centre_first(n);
    let mut by_size = vec![Vec::new(); half.lines(n) as usize + 1];
    for set in (0..=all).filter(|set| set & !white == 0 && all & !set & !black == 0) {
        let moment = ones(set).map(|line| off_centre(2 * line + half.parity, n).pow(2)).sum();
        let lines = set as u16;
        let mirror_factor = if half == Half::EVEN_COLUMNS { ranking.mirror_factor(lines) } else { 1 };
        by_size[set.count_ones() as usize].push(HalfSet {
            lines,
            prospect: ranking.prospect(half, lines),
            centre_first: centre_first[usize::from(lines)],
            moment,
            mirror_factor,
        });
    }
    for sets in &mut by_size {
        sets.sort_unstable_by_key(|set| (set.prospect.top, ranking.centre_first(set.lines)));
    }
    by_size
}

/// Of the `places` in a list that ascends by `centre_first`, the one whose neighbours differ in the most central line.
pub(crate) fn seam<T>(sets: &[T], places: std::ops::RangeInclusive<usize>, centre_first: impl Fn(&T) -> u16) -> usize {
    let around = &sets[places.start() - 1..=*places.end()];
    let Some(line) = (centre_first(&around[0]) ^ centre_first(&around[around.len() - 1])).checked_ilog2() else {
        return *places.start();
    };
    places.start() - 1 + around.partition_point(|set| centre_first(set) >> line & 1 == 0)
}
