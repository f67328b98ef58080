//! A unit's cells as this engine sees them: twins together, on the board that it grows its lists on.
//!
//! A folded board of N is drawn as one of N + 1, with line -1 as its first. The second of two twins is reflected, so it
//! lies on the first, but for the last odd line, which is at the other end:
//!
//! ```text
//!     line             -1  1  3  5  7
//!     first twin        .  W  b  b  W         White has two sets of odd lines here, and Black one.
//!     second twin       W  W  b  b  .         The cells sum to (White + White') * Black.
//! ```
//!
//! So twins share a counter. Each colour adds up its factors over the one or two sets that it has, and the two sums are
//! multiplied once. An unfolded board is the case in which no set has a twin.

use std::{collections::HashMap, ops::Range};

use super::lattice::Lattice;
use crate::{
    Square,
    bits::reversed,
    checkerboard::board::{Class, Colour, Half, HalfSet, Layout, Unit, up_to},
};

/// One or both of two twins, whose cells have the same weights.
#[derive(Clone, Copy)]
pub(super) struct Twins {
    sets: [Option<HalfSet>; 2],
    /// A number that is close for those that agree on the central lines.
    pub centre_first: u16,
}

impl Twins {
    /// Either one, for what they have in common.
    pub(super) fn either(&self) -> &HalfSet {
        self.sets.iter().flatten().next().expect("there is a twin")
    }
}

/// The lines of one colour's queens in one half, as a [`Lattice`] numbers them.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub lines: u16,
    /// Of its twins, in their list.
    pub place: usize,
    /// A bit for each twin that has these lines. Even and odd lines make a cell only of twins on the same side.
    pub sides: u8,
    /// The least and the greatest moment of the twins' half-sets.
    pub moments: [u32; 2],
}

/// The cells of one set of even rows and its twin.
pub(super) struct Slab<'a> {
    pub layout: &'a Layout,
    pub class: &'a Class,
    pub even_rows: Twins,
    /// Those that tie with the even rows come last.
    pub odd_rows: Vec<Twins>,
    /// The even ones and the odd ones, in centre-first order.
    pub columns: [Vec<Twins>; 2],
}

impl<'a> Slab<'a> {
    pub(super) fn all_of(unit: Unit<'a>) -> impl Iterator<Item = Self> {
        let Unit { tile, twin_columns } = unit;
        let slabs = tile.even_rows.chunk_by(|a, b| a.prospect.top == b.prospect.top).map(move |even_rows| {
            let (layout, rank) = (tile.layout, even_rows[0].prospect.top);
            let pair =
                |parity, sides: [&[HalfSet]; 2]| pair_up(layout, parity, sides.map(|sets| up_to(rank, sets)), rank);
            let mut odd_rows = pair(1, [tile.odd_rows, if even_rows.len() > 1 { tile.odd_rows } else { &[] }]);
            odd_rows.sort_by_key(|twins| twins.either().prospect.top == rank);
            Self {
                layout,
                class: tile.class,
                even_rows: Twins { sets: [Some(even_rows[0]), even_rows.get(1).copied()], centre_first: 0 },
                odd_rows,
                columns: [pair(0, [tile.even_columns, twin_columns[0]]), pair(1, [tile.odd_columns, twin_columns[1]])],
            }
        });
        slabs.filter(|slab| slab.counters() > 0)
    }

    /// For each colour.
    pub(super) fn counters(&self) -> u64 {
        [&self.odd_rows, &self.columns[0], &self.columns[1]].iter().map(|twins| twins.len() as u64).product()
    }

    /// The slots of the odd rows that tie with the even ones.
    pub(super) fn tied_slots(&self) -> Range<usize> {
        let rank = self.even_rows.either().prospect.top;
        self.odd_rows.partition_point(|twins| twins.either().prospect.top < rank)..self.odd_rows.len()
    }

    /// A colour's squares in the even rows, or in the odd ones.
    pub(super) fn lattice(&self, colour: Colour, row_parity: u32) -> Lattice {
        let extra = u32::from(self.layout.ranking.fold.is_some());
        let (board, column_parity) = (&self.layout.board, row_parity ^ colour as u32);
        // A board that is folded has none, so its lines need no shift.
        let blocked_rows = std::array::from_fn(|index| {
            let column = 2 * index as u32 + column_parity;
            let rows = (row_parity..board.n).step_by(2).filter(|_| column < board.n);
            rows.filter(|&row| !board.allows(Square { row, column })).map(|row| 1 << (row / 2)).sum()
        });
        Lattice {
            n: board.n + extra,
            row_parity: row_parity ^ extra,
            column_parity: column_parity ^ extra,
            blocked_rows,
        }
    }

    pub(super) fn lines(&self, colour: Colour, parity: u32, twins: &[Twins]) -> Vec<Lines> {
        let (n, mut all) = (self.layout.board.n, Vec::<Lines>::new());
        let extra = parity * u32::from(self.layout.ranking.fold.is_some());
        for (place, twins) in twins.iter().enumerate() {
            let moments = twins.sets.map(|set| set.as_ref().unwrap_or(twins.either()).moment);
            let moments = [moments[0].min(moments[1]), moments[0].max(moments[1])];
            for (side, set) in twins.sets.iter().enumerate().filter_map(|(side, set)| Some((side, set.as_ref()?))) {
                let lines = colour.lines(Half { columns: false, parity }, set.lines, n) << extra;
                let lines = if side == 0 { lines } else { reversed(lines.into(), n / 2 + extra) as u16 };
                match all.last_mut() {
                    Some(shared) if (shared.place, shared.lines) == (place, lines) => shared.sides |= 1 << side,
                    _ => all.push(Lines { lines, place, sides: 1 << side, moments }),
                }
            }
        }
        all
    }
}

/// Joins each set of the second side to its twin of the first, unless only one of them ties with `rank`.
fn pair_up(layout: &Layout, parity: u32, [first, second]: [&[HalfSet]; 2], rank: u32) -> Vec<Twins> {
    let mut all: Vec<Twins> =
        first.iter().map(|&set| Twins { sets: [Some(set), None], centre_first: set.centre_first }).collect();
    if let Some(fold) = &layout.ranking.fold {
        all.iter_mut().for_each(|twins| twins.centre_first = fold.centre_first(parity, twins.either().lines));
        let places: HashMap<_, _> = first.iter().map(|set| (set.lines, set.prospect.ties(rank))).zip(0..).collect();
        for &set in second {
            let twin = fold.twin(parity, set.lines);
            match places.get(&(twin, set.prospect.ties(rank))) {
                Some(&place) => all[place as usize].sets[1] = Some(set),
                None => all.push(Twins { sets: [None, Some(set)], centre_first: fold.centre_first(parity, twin) }),
            }
        }
    }
    all.sort_by_key(|twins| twins.centre_first);
    all
}
