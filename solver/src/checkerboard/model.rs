//! What a class of cells costs. It steers choices and progress bars, and has no bearing on any subtotal.

use super::{
    lattice::{Colour, Lattice, Placement},
    layout::{Class, HalfSet},
    ranking::Half,
    scalar_side::MAX_TAIL,
};
use crate::{bits::ones, position::Position, shuffle::mix};

/// Nanoseconds of the AVX-512 kernel on a 2.6 GHz Ice Lake core.
mod nanoseconds {
    /// Testing a vector against a tail of up to four queens, or against a longer one.
    pub const SHORT_TEST: f64 = 0.68;
    pub const LONG_TEST: f64 = 0.85;
    /// Adding to the table, for each group of a tail.
    pub const GROUP: f64 = 2.0;
    /// Slicing a vector and building its tables.
    pub const PACK: f64 = 260.0;
    pub const FILTER_ONE: f64 = 0.2;
    pub const LIST_ONE: f64 = 8.0;
    /// Setting up one block of one set of rows.
    pub const BLOCK: f64 = 500.0;
}

const LANES: f64 = 32.0;

#[derive(Clone, Default)]
pub struct Model {
    colours: [ColourModel; 2],
    /// The share of the cells whose moments allow a solution.
    pub viable: f64,
}

#[derive(Clone, Default)]
struct ColourModel {
    /// The scalar side's placements with 0, 1, 2, ... queens, for one set of rows.
    scalar: Vec<f64>,
    /// The scalar side's placements for one set of columns.
    scalar_group: f64,
    /// The vector side's placements for one set of columns.
    lane: f64,
    /// The share of those that one more fixed queen leaves.
    survival: f64,
    /// The lattice's columns.
    width: usize,
}

/// Knuth's estimate of a lattice's placements of each size, averaged over sets of rows.
fn placements_by_size(board: &Position, lattice: Lattice, class: &Class) -> Vec<f64> {
    const ROW_SETS: u64 = 16;
    const PATHS: u64 = 24;
    let row_sets = if lattice.row_half() == Half::EVEN_ROWS { &class.even_rows } else { &class.odd_rows };
    let mut by_size = Vec::new();
    for sample in 0..ROW_SETS {
        let rows = lattice.rows(board, pick(row_sets, sample));
        by_size.resize(rows.len() + 1, 0.0);
        by_size[0] = 1.0;
        for path in 0..PATHS {
            let (mut placed, mut width) = (Placement::default(), 1.0 / (ROW_SETS * PATHS) as f64);
            for (size, row) in rows.iter().enumerate() {
                let free = row.free(placed);
                let choice = mix((sample * PATHS + path) * 16 + size as u64).checked_rem(free.count_ones().into());
                let Some(column) = choice.and_then(|choice| ones(free.into()).nth(choice as usize)) else { break };
                (placed, width) = (row.place(placed, column), width * f64::from(free.count_ones()));
                by_size[size + 1] += width;
            }
        }
    }
    by_size
}

fn pick(sets: &[HalfSet], seed: u64) -> &HalfSet {
    &sets[(mix(seed) % sets.len() as u64) as usize]
}

fn binomial(n: usize, k: usize) -> f64 {
    (0..k).map(|taken| n.saturating_sub(taken) as f64 / (taken + 1) as f64).product()
}

impl Model {
    pub fn sample(board: &Position, class: &Class) -> Self {
        let colours = [Colour::White, Colour::Black].map(|colour| {
            let scalar = placements_by_size(board, Lattice::scalar_side(colour), class);
            let vector = placements_by_size(board, Lattice::vector_side(colour), class);
            let width = Half::EVEN_COLUMNS.lines(board.n) as usize;
            // The list of even columns lacks mirror images.
            let column_sets =
                binomial(width, scalar.len() - 1).min(class.even_columns.len() as f64 * f64::from(1 + board.n % 2));
            ColourModel {
                scalar_group: scalar[scalar.len() - 1] / column_sets,
                lane: vector[vector.len() - 1] / class.odd_columns.len() as f64,
                survival: (1.0 - 1.6 / width.max(2) as f64).powi(vector.len() as i32 - 1),
                scalar,
                width,
            }
        });
        const CELLS: u64 = 256;
        let lists = [&class.even_rows, &class.odd_rows, &class.even_columns, &class.odd_columns];
        let moment = |cell: u64| (0..).zip(lists).map(|(half, sets)| pick(sets, 4 * cell + half).moment).sum();
        let viable = (0..CELLS).filter(|&cell| class.moments.contains(&moment(cell))).count();
        Self { colours, viable: (viable + 1) as f64 / (CELLS + 1) as f64 }
    }

    /// How many queens of the scalar side to fix before each repacking.
    pub fn fixed_queens(&self, colour: Colour, even_columns: usize) -> usize {
        self.colours[colour as usize].best(even_columns).0
    }

    /// The placements of one scalar side.
    pub fn scalar_placements(&self, colour: Colour, even_columns: usize) -> f64 {
        self.colours[colour as usize].scalar_group * even_columns as f64
    }

    /// The placements of both vector sides, for one set of odd columns.
    pub fn lane_placements(&self) -> f64 {
        self.colours[0].lane + self.colours[1].lane
    }

    /// The time for one set of rows.
    pub fn seconds(&self, even_columns: usize, odd_columns: usize) -> f64 {
        let block: f64 = self.colours.iter().map(|colour| colour.best(even_columns).1).sum();
        (odd_columns as f64 / LANES).ceil() * (block + nanoseconds::BLOCK) * self.viable.sqrt() * 1e-9
    }

    /// The time to list all four lattices for one set of rows. The sets of a tile share it.
    pub fn listing_seconds(&self, even_columns: usize, odd_columns: usize) -> f64 {
        let scalar =
            self.scalar_placements(Colour::White, even_columns) + self.scalar_placements(Colour::Black, even_columns);
        (scalar + self.lane_placements() * odd_columns as f64) * nanoseconds::LIST_ONE * 1e-9
    }
}

impl ColourModel {
    /// The best number of fixed queens, and the nanoseconds for one block with it.
    fn best(&self, even_columns: usize) -> (usize, f64) {
        let queens = self.scalar.len() - 1;
        let choices = queens.saturating_sub(MAX_TAIL)..=queens.saturating_sub(3);
        let best =
            choices.clone().map(|fixed| (fixed, self.block(fixed, even_columns))).min_by(|a, b| a.1.total_cmp(&b.1));
        let best = best.unwrap_or_default();
        if super::knob(0) > 0 {
            return (queens.saturating_sub(super::knob(0) as usize), best.1);
        }
        best
    }

    fn block(&self, fixed: usize, even_columns: usize) -> f64 {
        let tail = self.scalar.len() - 1 - fixed;
        let (prefixes, placements) = (self.scalar[fixed], self.scalar_group * even_columns as f64);
        let lane = self.lane * self.survival.powi(fixed as i32);
        // The fullest lane sets the number of vectors, and each filter makes the lanes less even.
        let vectors = ((lane * (1.25 + 0.1 * fixed as f64) + lane.sqrt() + 8.0) / 16.0).max(1.0);
        let test = if tail <= 4 { nanoseconds::SHORT_TEST } else { nanoseconds::LONG_TEST };
        let groups = placements.min(prefixes * binomial(self.width - fixed, tail));
        let filtered: f64 = (1..=fixed).map(|size| self.scalar[size] * self.survival.powi(size as i32 - 1)).sum();
        placements * (vectors + 0.5) * test
            + groups * (vectors / 4.0).ceil() * nanoseconds::GROUP
            + prefixes * vectors * nanoseconds::PACK
            + filtered * self.lane * LANES * nanoseconds::FILTER_ONE
    }
}
