//! The folded board, for even N.
//!
//! The reflection r -> N - 2 - r keeps every square's colour and swaps the two families of diagonals, so it changes no
//! factor. It reverses the even rows. It reverses the odd rows too, but for the last, which goes to row -1:
//!
//! ```text
//!     row  -1  0  1  2  3  4  5  6  7        N = 8
//!              e  o  e  o  e  o  e  O        A cell's rows...
//!           O  e  o  e  o  e  o  e           ...reflected
//! ```
//!
//! Two sets of lines are *twins* if the one is the other reflected, with the last odd line left where it is. Cells
//! whose even rows and odd rows are both twins have the same factor for the colour that lacks the last row. The same
//! holds for columns.

use super::half::Half;
use crate::bits::{low_bits, off_centre, ones, reversed};

pub struct Fold {
    /// Of each half: N / 2.
    lines: u32,
    /// By parity and by the lines that the reflection keeps on the board.
    centre_first: [Vec<u16>; 2],
}

impl Fold {
    pub fn new(n: u32) -> Self {
        // The odd lines of a board of 2m + 1 are m lines about its centre.
        Self { lines: n / 2, centre_first: [n + 1, n.saturating_sub(1)].map(|n| Half::ODD_ROWS.centre_first(n)) }
    }

    /// How many lines of a half change places.
    fn moving(&self, parity: u32) -> u32 {
        self.lines.saturating_sub(parity)
    }

    pub fn twin(&self, parity: u32, set: u16) -> u16 {
        let moving = self.moving(parity);
        reversed(set.into(), moving) as u16 | set & !low_bits(moving) as u16
    }

    /// A number that is close for sets that agree on the lines nearest to the fold.
    pub fn centre_first(&self, parity: u32, set: u16) -> u16 {
        self.centre_first[parity as usize][usize::from(set & low_bits(self.moving(parity)) as u16)]
    }

    /// Orders the sets of even lines. Only twins are level, so they count with the same partners. Going by moment keeps
    /// most twins of odd lines close too, so that both count or neither does.
    pub fn key(&self, set: u16) -> u32 {
        let moment: u32 = ones(set.into()).map(|line| off_centre(line, self.lines).pow(2)).sum();
        moment << 16 | u32::from(set.max(self.twin(0, set)))
    }

    pub fn moment_of_key(key: u32) -> u32 {
        key >> 16
    }
}
