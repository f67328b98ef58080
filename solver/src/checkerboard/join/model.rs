//! What a class of cells costs. It steers choices and progress bars, and has no bearing on any subtotal.

use super::{
    lattice::{Lattice, Placement, Row},
    scalar_side::MAX_TAIL,
};
use crate::checkerboard::board::{Class, Colour, Half, HalfSet};
use crate::{bits::ones, position::Position, shuffle::mix};

/// Nanoseconds of the AVX-512 kernel on a 2.6 GHz Ice Lake core.
mod nanoseconds {
    /// Testing a vector against a tail of up to four queens, or against a longer one.
    pub(super) const SHORT_TEST: f64 = 0.75;
    pub(super) const LONG_TEST: f64 = 0.95;
    /// Adding to the table, for each group of a tail.
    pub(super) const GROUP: f64 = 2.0;
    /// Slicing a vector and building its tables.
    pub(super) const PACK: f64 = 500.0;
    pub(super) const FILTER_ONE: f64 = 0.25;
    /// Moving one plane of one board in a search.
    pub(super) const PLANE: f64 = 0.055;
    pub(super) const TALLY_ONE: f64 = 0.75;
    pub(super) const LIST_ONE: f64 = 9.0;
    /// Setting up one block of one set of rows.
    pub(super) const BLOCK: f64 = 500.0;
    /// Clearing and multiplying a cell of both tables.
    pub(super) const CELL: f64 = 0.25;
    /// Clearing a search's counter, and moving it to a cell.
    pub(super) const COUNTER: f64 = 0.02;
    pub(super) const COUNTER_TO_CELL: f64 = 0.3;
}

const LANES: f64 = 32.0;

/// How to count one colour's pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Test them all, after filtering by this many queens of the scalar side.
    Join { fixed: usize },
    /// Backtrack to the compatible ones.
    Search,
}

pub struct Model {
    colours: [ColourModel; 2],
    /// The share of the cells whose moments allow a solution.
    viable: f64,
}

/// Averages for one set of rows. The lists are by the number of queens on the scalar side.
struct ColourModel {
    /// The scalar side's placements.
    scalar: Vec<f64>,
    /// Their compatible pairs with the vector side's placements of one set of columns.
    pairs: Vec<f64>,
    /// Those of the pairs that a search makes: one queen earlier, every row had a candidate.
    searched: Vec<f64>,
    /// The scalar side's sets of columns, and its columns.
    column_sets: f64,
    width: usize,
}

fn pick(sets: &[HalfSet], seed: u64) -> &HalfSet {
    &sets[(mix(seed) % sets.len() as u64) as usize]
}

fn binomial(n: usize, k: usize) -> f64 {
    (0..k).map(|taken| n.saturating_sub(taken) as f64 / (taken + 1) as f64).product()
}

/// Knuth's estimate: a random way down `rows`, with the number of placements that each step stands for.
fn random_path(rows: &[Row], start: (Placement, f64), mut random: u64) -> impl Iterator<Item = (Placement, f64)> {
    let mut rows = rows.iter();
    std::iter::successors(Some(start), move |&(placed, weight)| {
        let row = rows.next()?;
        let free = row.free(placed);
        random = mix(random);
        let column = ones(free.into()).nth((((random >> 32) * u64::from(free.count_ones())) >> 32) as usize)?;
        Some((row.place(placed, column), weight * f64::from(free.count_ones())))
    })
}

impl Model {
    pub fn sample(board: &Position, class: &Class) -> Self {
        const CELLS: u64 = 256;
        let lists = [&class.even_rows, &class.odd_rows, &class.even_columns, &class.odd_columns];
        let moment = |cell: u64| (0..).zip(lists).map(|(half, sets)| pick(sets, 4 * cell + half).moment).sum();
        let viable = (0..CELLS).filter(|&cell| class.moments.contains(&moment(cell))).count();
        let colours = Colour::BOTH.map(|colour| ColourModel::sample(board, class, colour));
        Self { colours, viable: (viable + 1) as f64 / (CELLS + 1) as f64 }
    }

    pub fn strategy(&self, colour: Colour, slots: usize) -> Strategy {
        self.colours[colour as usize].best(slots).0
    }

    /// The same on the transposed board. Its many slots serve a join better than a search.
    pub fn strategy_across(&self, colour: Colour, slots: usize) -> Strategy {
        self.colours[colour as usize].best_with(slots, 1.5).0
    }

    /// The placements of one scalar side.
    pub fn scalar_placements(&self, colour: Colour, slots: usize) -> f64 {
        self.colours[colour as usize].placements(slots)
    }

    /// The placements of both vector sides, for one lane.
    pub fn lane_placements(&self) -> f64 {
        self.colours.iter().map(|colour| colour.pairs[0]).sum()
    }

    /// The time for one set of rows.
    pub fn seconds(&self, lanes: usize, slots: usize) -> f64 {
        let block: f64 = self.colours.iter().map(|colour| colour.best(slots).1).sum();
        (lanes as f64 / LANES + 0.3)
            * (block + nanoseconds::BLOCK + LANES * slots as f64 * nanoseconds::CELL)
            * self.viable.sqrt()
            * 1e-9
    }

    /// The time for all cells of the class with these even rows.
    pub fn seconds_with(&self, class: &Class, even_rows: &HalfSet) -> f64 {
        let [odd_rows, even_columns, odd_columns] = class.partners(even_rows).map(<[_]>::len);
        odd_rows as f64 * self.seconds(even_columns, odd_columns)
    }

    /// The time to list the lattices of one set of rows. The sets of a tile share it.
    pub fn listing_seconds(&self, lanes: usize, slots: usize) -> f64 {
        let joined = self.colours.iter().filter(|colour| colour.best(slots).0 != Strategy::Search);
        let scalar: f64 = joined.map(|colour| colour.placements(slots)).sum();
        (2.0 * scalar + self.lane_placements() * lanes as f64) * nanoseconds::LIST_ONE * 1e-9
    }
}

impl ColourModel {
    fn sample(board: &Position, class: &Class, colour: Colour) -> Self {
        let (row_sets, paths) = (2 * u64::from(board.n).max(1), u64::from(board.n).max(1));
        let rows_of = |lattice: Lattice, seed: u64| {
            let sets = if lattice.row_half() == Half::EVEN_ROWS { &class.even_rows } else { &class.odd_rows };
            lattice.rows(board, pick(sets, seed))
        };
        let sizes = rows_of(Lattice::scalar_side(colour), 0).len() + 1;
        let mut model = Self {
            scalar: vec![0.0; sizes],
            pairs: vec![0.0; sizes],
            searched: vec![0.0; sizes],
            column_sets: class.odd_columns.len() as f64,
            width: Half::ODD_COLUMNS.lines(board.n) as usize,
        };
        let lane_sets: f64 = class.even_columns.iter().map(|set| f64::from(set.mirror_factor)).sum();
        let start = (Placement::default(), 1.0 / (row_sets * paths) as f64);
        for row_set in 0..row_sets {
            let scalar = rows_of(Lattice::scalar_side(colour), 2 * row_set);
            let vector = rows_of(Lattice::vector_side(colour), 2 * row_set + 1);
            for seed in (0..paths).map(|path| (row_set * paths + path) << 2) {
                for (size, (_, weight)) in random_path(&scalar, start, seed).enumerate() {
                    model.scalar[size] += weight;
                }
                let Some((placed, weight)) = random_path(&vector, start, seed + 1).nth(vector.len()) else { continue };
                let mut is_searched = true;
                let around = (Placement { columns: 0, ..placed }, weight / lane_sets);
                for (size, (placed, weight)) in random_path(&scalar, around, seed + 2).enumerate() {
                    model.pairs[size] += weight;
                    model.searched[size] += if is_searched { weight } else { 0.0 };
                    is_searched &= scalar[size..].iter().all(|row| row.free(placed) != 0);
                }
            }
        }
        model
    }

    fn queens(&self) -> usize {
        self.scalar.len() - 1
    }

    fn placements(&self, slots: usize) -> f64 {
        self.scalar[self.queens()] * slots as f64 / self.column_sets
    }

    /// The fastest strategy, and its nanoseconds for one block.
    fn best(&self, slots: usize) -> (Strategy, f64) {
        self.best_with(slots, 1.0)
    }

    fn best_with(&self, slots: usize, search_handicap: f64) -> (Strategy, f64) {
        let queens = self.queens();
        let joins = (queens.saturating_sub(MAX_TAIL)..=queens.saturating_sub(3))
            .map(|fixed| (Strategy::Join { fixed }, self.join(fixed, slots)));
        let search = (queens > 0).then(|| (Strategy::Search, self.search() * search_handicap));
        joins.chain(search).min_by(|a, b| a.1.total_cmp(&b.1)).expect("a join is always possible")
    }

    fn join(&self, fixed: usize, slots: usize) -> f64 {
        let (tail, prefixes, placements) = (self.queens() - fixed, self.scalar[fixed], self.placements(slots));
        let lane = |size: usize| self.pairs[size] / self.scalar[size].max(1.0);
        // The fullest lane sets the number of vectors, and each filter makes the lanes less even.
        let vectors = ((lane(fixed) * (1.1 + 0.2 * fixed as f64) + lane(fixed).sqrt() + 8.0) / 16.0).max(1.0);
        let test = if tail <= 4 { nanoseconds::SHORT_TEST } else { nanoseconds::LONG_TEST };
        let groups = placements.min(prefixes * binomial(self.width.saturating_sub(fixed), tail));
        let filtered: f64 = (1..=fixed).map(|size| self.scalar[size] * lane(size - 1)).sum();
        placements * (vectors + 0.5) * test
            + groups * (vectors / 4.0).ceil() * nanoseconds::GROUP
            + prefixes * vectors * nanoseconds::PACK
            + filtered * LANES * nanoseconds::FILTER_ONE
    }

    fn search(&self) -> f64 {
        let queens = self.queens();
        let planes: f64 =
            self.searched.iter().enumerate().map(|(size, boards)| boards * (queens - size + 2) as f64).sum();
        let counters =
            f64::from(1 << self.width) * nanoseconds::COUNTER + self.column_sets * nanoseconds::COUNTER_TO_CELL;
        LANES * (planes * nanoseconds::PLANE + self.pairs[queens] * nanoseconds::TALLY_ONE + counters)
    }
}
