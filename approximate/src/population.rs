//! Sequential Monte Carlo on a board of up to 32 rows.
//!
//! Keep a population of partial boards, and add a row to all of them. If they have too many children, take every k-th
//! from a random start, and let each stand for k. The survivors, times all those ratios, are an unbiased estimate.
//!
//! ```text
//!     boards     A         B     C             A partial board is the open squares of the rows that are left.
//!     children   a a a a   b b   c c c         One in which a row has none is dropped at once.
//!     kept         ^     ^         ^     x 3
//! ```

use rand_pcg::rand_core::RngCore;

/// A row's open squares fit a word.
pub(crate) const MAX_ROWS: usize = 32;
/// Most boards die with about this many rows left, so that is where the population is the largest.
const PEAK_ROWS: usize = 7;
const FEWEST_BOARDS: usize = 20;
/// A child is its parent's place, and a column in these bits.
const COLUMN_BITS: u32 = MAX_ROWS.ilog2();

type Rows = [u32; MAX_ROWS];

/// The rows and columns that lack a queen. The last row is filled first.
pub(crate) struct Remainder {
    /// By row.
    open: Rows,
    /// By a queen's row and column: the squares that it leaves in the earlier rows.
    spared: Vec<[Rows; MAX_ROWS]>,
}

impl Remainder {
    /// Of these lines of a board, which need not be neighbours.
    pub(crate) fn new(rows: &[usize], columns: &[usize], is_open: impl Fn(usize, usize) -> bool) -> Self {
        let mut bits = vec![0u32; columns.iter().max().map_or(0, |last| last + 1)];
        columns.iter().enumerate().for_each(|(place, &column)| bits[column] = 1 << place);
        let bit = |column: usize| bits.get(column).copied().unwrap_or(0);

        let (mut open, mut spared) = ([u32::MAX; MAX_ROWS], vec![[[u32::MAX; MAX_ROWS]; MAX_ROWS]; rows.len()]);
        for (place, &row) in rows.iter().enumerate() {
            open[place] = columns.iter().filter(|&&column| is_open(row, column)).map(|&column| bit(column)).sum();
            for (spared, &column) in spared[place].iter_mut().zip(columns) {
                for (spared, gap) in spared.iter_mut().zip(rows[..place].iter().map(|other| other.abs_diff(row))) {
                    *spared = !(bit(column) | bit(column + gap) | bit(column.wrapping_sub(gap)));
                }
            }
        }
        Self { open, spared }
    }
}

/// An unbiased estimate of a remainder's solutions.
pub(crate) struct Survivors {
    pub count: f64,
    /// No child was left out, so it is the count.
    pub is_exact: bool,
    /// A measure of the time taken that is the same on every machine.
    pub steps: u64,
}

impl Survivors {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            is_exact: self.is_exact && other.is_exact,
            steps: self.steps + other.steps,
        }
    }
}

/// Scratch memory.
#[derive(Default)]
pub(crate) struct Population {
    /// The rows of one board after another.
    boards: Vec<u32>,
    next_boards: Vec<u32>,
    children: Vec<u32>,
}

impl Population {
    /// It keeps about `size` boards at the peak.
    pub(crate) fn run(&mut self, remainder: &Remainder, size: usize, random: &mut impl RngCore) -> Survivors {
        let (mut boards, mut width, mut weight, mut steps) = (1, MAX_ROWS, 1.0, 0);
        room(&mut self.boards, MAX_ROWS).copy_from_slice(&remainder.open);
        for (row, spared) in remainder.spared.iter().enumerate().rev() {
            let mut children = self.list_children(boards, width, row);
            let wanted = (size * PEAK_ROWS.pow(2) / row.max(PEAK_ROWS).pow(2)).max(FEWEST_BOARDS);
            steps += children as u64;
            if children > wanted * 3 / 2 {
                weight *= children as f64 / wanted as f64;
                thin(&mut self.children[..children], wanted, random);
                children = wanted;
            }
            steps += 4 * children as u64;
            // A board has only as many whole vectors as its rows need.
            (boards, width) = match row {
                ..=4 => self.place::<4>(children, width, spared),
                5..=8 => self.place::<8>(children, width, spared),
                9..=12 => self.place::<12>(children, width, spared),
                13..=16 => self.place::<16>(children, width, spared),
                17..=24 => self.place::<24>(children, width, spared),
                _ => self.place::<MAX_ROWS>(children, width, spared),
            };
        }
        Survivors { count: weight * boards as f64, is_exact: weight == 1.0, steps }
    }

    /// Returns how many there are.
    fn list_children(&mut self, boards: usize, width: usize, row: usize) -> usize {
        /// Few rows have more squares left, so this many are tried with no branch.
        const AT_ONCE: usize = 3;
        let (children, mut count) = (room(&mut self.children, boards * (row + 1) + AT_ONCE), 0);
        for (parent, rows) in (0..).zip(self.boards[..boards * width].chunks_exact(width)) {
            let mut open = rows[row];
            while open != 0 {
                let slots: &mut [u32; AT_ONCE] = children[count..].first_chunk_mut().expect("there is room");
                for slot in slots {
                    *slot = parent << COLUMN_BITS | open.trailing_zeros();
                    count += usize::from(open != 0);
                    open &= open.wrapping_sub(1);
                }
            }
        }
        count
    }

    /// Makes the children the population. Returns how many live, and their width.
    fn place<const WIDTH: usize>(
        &mut self,
        children: usize,
        parents_width: usize,
        spared: &[Rows; MAX_ROWS],
    ) -> (usize, usize) {
        let (boards, mut living) = (room(&mut self.next_boards, children * WIDTH).as_chunks_mut::<WIDTH>().0, 0);
        for &child in &self.children[..children] {
            let start = (child >> COLUMN_BITS) as usize * parents_width;
            let parent: &[u32; WIDTH] = self.boards[start..].first_chunk().expect("a parent is no narrower");
            let spared = &spared[child as usize % MAX_ROWS];
            let board: [u32; WIDTH] = std::array::from_fn(|row| parent[row] & spared[row]);
            let is_dead = board.iter().fold(0, |is_dead, &open| is_dead | u32::from(open == 0));
            boards[living] = board;
            living += usize::from(is_dead == 0);
        }
        std::mem::swap(&mut self.boards, &mut self.next_boards);
        (living, WIDTH)
    }
}

/// Moves `wanted` evenly spaced items to the front. Each has the same chance.
pub(crate) fn thin<T: Copy>(items: &mut [T], wanted: usize, random: &mut impl RngCore) {
    const FRACTION_BITS: u32 = 40;
    let step = ((items.len() as u64) << FRACTION_BITS) / wanted as u64;
    let start = ((u128::from(random.next_u64()) * u128::from(step)) >> u64::BITS) as u64;
    for place in 0..wanted {
        items[place] = items[((start + place as u64 * step) >> FRACTION_BITS) as usize];
    }
}

fn room(buffer: &mut Vec<u32>, len: usize) -> &mut [u32] {
    buffer.resize(buffer.len().max(len), 0);
    &mut buffer[..len]
}
