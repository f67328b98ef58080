//! A family's members, arranged for the sweep.

use super::{
    cover::{Family, Member},
    lattice::{Column, Lattice},
};
use crate::{
    bits::ones,
    simd::{Wordwise, wordwise::MOST_COUNTERS},
};

pub(super) struct Ending {
    /// Four for each quartet: its members' places among the block's sets.
    pub sets: Vec<Option<usize>>,
    pub last_columns: Vec<Column>,
    pub quartets: Vec<Quartet>,
}

/// Up to four members, which are swept together. The first two have the same first column, and so have the other two.
/// That saves a quarter of the loads.
pub(super) struct Quartet {
    /// Each one's two last columns, as their offsets in a row of squares.
    pub columns: Vec<[u16; 2]>,
    /// For each distance between two rows.
    pub allowed: [Allowed; 16],
}

/// By counter: all ones, unless the member's last two queens would attack each other.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Allowed(pub [u16; MOST_COUNTERS]);

impl Ending {
    /// A row of squares has the last columns side by side, `column_stride` apart.
    pub(super) fn new<W: Wordwise>(lattice: Lattice, family: &Family, lanes: usize, column_stride: usize) -> Self {
        let used =
            family.members.iter().flat_map(|member| member.last_columns).fold(0, |set, column| set | 1 << column);
        let offset = |column: u32| (column_stride * ones(used).take_while(|&other| other < column).count()) as u16;
        let (mut sets, mut quartets) = (Vec::new(), Vec::new());
        for members in into_quartets(family.members.clone()) {
            let mut allowed = [Allowed([u16::MAX; MOST_COUNTERS]); 16];
            for (index, member) in members.iter().enumerate() {
                let distance = member.last_columns[0].abs_diff(member.last_columns[1]) as usize;
                for counter in 0..W::counters(lanes) {
                    allowed[distance].0[W::counter_place(lanes, index, counter)] = 0;
                }
            }
            sets.resize(4 * quartets.len(), None);
            sets.extend(members.iter().map(|member| Some(member.set)));
            quartets.push(Quartet {
                columns: members.iter().map(|member| member.last_columns.map(offset)).collect(),
                allowed,
            });
        }
        Self { sets, last_columns: ones(used).map(|index| lattice.column(index)).collect(), quartets }
    }
}

/// Pairs up members that share a last column, those with the fewest such partners first.
fn into_quartets(mut open: Vec<Member>) -> Vec<Vec<Member>> {
    let shared = |a: &Member, b: &Member| a.last_columns.into_iter().find(|column| b.last_columns.contains(column));
    let take_loneliest = |open: &mut Vec<Member>, partner: Option<&Member>| {
        let suitable = (0..open.len()).filter(|&at| partner.is_none_or(|partner| shared(partner, &open[at]).is_some()));
        let loneliest = suitable.min_by_key(|&at| open.iter().filter_map(|other| shared(&open[at], other)).count())?;
        Some(open.swap_remove(loneliest))
    };
    let (mut paired, mut single) = (Vec::new(), Vec::new());
    while let Some(first) = take_loneliest(&mut open, None) {
        let Some(second) = take_loneliest(&mut open, Some(&first)) else {
            single.push(first);
            continue;
        };
        let column = shared(&first, &second);
        paired.extend([first, second].map(|mut member| {
            member.last_columns.sort_by_key(|&own| Some(own) != column);
            member
        }));
    }
    paired.extend(single.pop());
    paired.chunks(4).chain(single.chunks(1)).map(<[_]>::to_vec).collect()
}
