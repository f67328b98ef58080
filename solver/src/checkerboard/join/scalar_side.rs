//! The scalar side of a join, compiled into lists of table look-ups.
//!
//! Its first few queens are a *prefix*, by which the vector side is filtered. The rest, four or six with padding, are
//! taken two at a time. For each such pair of squares the join keeps a table entry: the placements of the vector side
//! that leave both free. So a placement here is two or three entries, and a *tail* is all placements of one prefix.

use std::{
    ops::Range,
    sync::{Arc, OnceLock, atomic::AtomicBool},
};

use super::{
    lattice::{Placement, Row, Wanted},
    limits::Sample,
};
use crate::{bits::ones, stop::Stopped};

/// The most queens after the prefix.
pub(super) const MAX_TAIL: usize = 6;
/// Squares of a tail are numbered 16 * row + column. This one is attacked by nothing, and pads short tails.
pub(super) const NO_SQUARE: u8 = 16 * MAX_TAIL as u8;
pub(super) const MAX_ENTRIES: usize = MAX_TAIL / 2 * 256;

/// The placements of one tail that have the same columns.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub slot: u16,
    /// At most 6! = 720.
    pub len: u16,
}

pub(crate) struct Tail {
    /// [`Placement::history`] of the prefix.
    pub prefix: u64,
    /// For each row after the prefix, the columns that it leaves.
    pub free: [u16; MAX_TAIL],
    pub entries: Range<usize>,
    pub groups: Range<usize>,
    pub look_ups: Range<usize>,
}

/// Consecutive tails.
#[derive(Default)]
pub(crate) struct Batch {
    pub tails: Vec<Tail>,
    pub entries: Vec<[u8; 2]>,
    pub groups: Vec<Group>,
    /// Entry numbers times [`Recipe::entry_stride`], group by group.
    pub look_ups: Vec<u16>,
}

/// Where units with the same rows leave a compiled side for each other, with the entry stride that it is for.
pub(crate) type Shelf = OnceLock<(u16, Arc<Batch>)>;

/// How to compile the scalar sides of one colour.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub wanted: &'a Wanted,
    /// The queens in a prefix.
    pub fixed: usize,
    /// Slots below this are wanted by every join. The groups of the others come last, in order, to be cut off.
    pub always_wanted: usize,
    pub entry_stride: u16,
    /// Whether to compile a side once and keep it. Otherwise it is compiled batch by batch, each time it is used.
    pub is_stored: bool,
    pub batch_placements: usize,
    pub sample: Sample,
    pub shelf: Option<&'a Shelf>,
}

pub(super) struct ScalarSide<'a> {
    recipe: Recipe<'a>,
    rows: Vec<Row>,
    stored: Option<Arc<Batch>>,
}

impl<'a> ScalarSide<'a> {
    pub(super) fn compile(rows: Vec<Row>, recipe: Recipe<'a>, stop: &AtomicBool) -> Result<Self, Stopped> {
        let shelved = recipe.shelf.and_then(Shelf::get).filter(|(stride, _)| *stride == recipe.entry_stride);
        let mut side = Self { recipe, rows, stored: shelved.map(|(_, batch)| Arc::clone(batch)) };
        if recipe.is_stored && side.stored.is_none() {
            let batch = Arc::new(side.stream(usize::MAX, stop, &mut |_| Ok(()))?);
            if let Some(shelf) = recipe.shelf {
                shelf.get_or_init(|| (recipe.entry_stride, Arc::clone(&batch)));
            }
            side.stored = Some(batch);
        }
        Ok(side)
    }

    pub(super) fn prefix_rows(&self) -> &[Row] {
        &self.rows[..self.recipe.fixed]
    }

    pub(super) fn tail_rows(&self) -> &[Row] {
        &self.rows[self.recipe.fixed..]
    }

    /// Look-ups for each placement.
    pub(super) fn pairs(&self) -> usize {
        self.tail_rows().len().div_ceil(2).max(2)
    }

    pub(super) fn bytes(&self) -> usize {
        self.stored.as_ref().map_or(0, |batch| {
            size_of_val(&batch.tails[..]) + 2 * batch.entries.len() + 4 * batch.groups.len() + 2 * batch.look_ups.len()
        })
    }

    pub(super) fn for_each_batch(
        &self,
        stop: &AtomicBool,
        visit: &mut dyn FnMut(&Batch) -> Result<(), Stopped>,
    ) -> Result<(), Stopped> {
        match &self.stored {
            Some(batch) => visit(batch),
            None => self.stream(self.pairs() * self.recipe.batch_placements, stop, visit).and_then(|rest| visit(&rest)),
        }
    }

    /// Passes on a batch whenever it has `look_ups`, and returns the rest.
    fn stream(
        &self,
        look_ups: usize,
        stop: &AtomicBool,
        visit: &mut dyn FnMut(&Batch) -> Result<(), Stopped>,
    ) -> Result<Batch, Stopped> {
        let mut compiler = Compiler {
            side: self,
            batch: Batch::default(),
            found: Vec::new(),
            counts: vec![0; self.recipe.wanted.sets().len()],
            order: Vec::new(),
        };
        // Neighbouring prefixes share most of their filtering, so a fair sample of the time takes them in runs.
        let (mut prefixes, run_bits) = (0, 2 * self.recipe.fixed.saturating_sub(1));
        self.recipe.wanted.extend(Placement::default(), self.prefix_rows(), stop, &mut |prefix| {
            let run = 1 + (prefixes >> run_bits);
            prefixes += 1;
            if self.recipe.sample.takes(run) {
                match self.pairs() {
                    2 => compiler.add_tail::<2>(prefix, stop)?,
                    _ => compiler.add_tail::<3>(prefix, stop)?,
                }
            }
            if compiler.batch.look_ups.len() >= look_ups {
                visit(&std::mem::take(&mut compiler.batch))?;
            }
            Ok(())
        })?;
        Ok(compiler.batch)
    }
}

struct Compiler<'a> {
    side: &'a ScalarSide<'a>,
    batch: Batch,
    /// The slot and the history of each placement of the tail.
    found: Vec<(u16, u32)>,
    /// By slot: its placements, and then where its next one goes. Zero between tails.
    counts: Vec<u32>,
    order: Vec<u64>,
}

impl Compiler<'_> {
    fn add_tail<const PAIRS: usize>(&mut self, prefix: Placement, stop: &AtomicBool) -> Result<(), Stopped> {
        let Self { side, batch, found, counts, order } = self;
        let (rows, wanted) = (side.tail_rows(), side.recipe.wanted);
        found.clear();
        wanted.extend(Placement { history: 0, ..prefix }, rows, stop, &mut |placement| {
            found.push((wanted.slot(placement.columns) as u16, placement.history as u32));
            Ok(())
        })?;
        if found.is_empty() {
            return Ok(());
        }
        let (entries, groups, look_ups) = (batch.entries.len(), batch.groups.len(), batch.look_ups.len());
        let entry_of = number_pairs::<PAIRS>(rows, prefix, side.recipe.entry_stride, &mut batch.entries);

        // Groups of equal length go together, so that the CPU predicts where each one ends.
        order.clear();
        order.resize(counts.len().min(found.len()) + 1, 0);
        let mut distinct = 0;
        for &(slot, _) in found.iter() {
            order[distinct] = slot.into();
            distinct += usize::from(counts[usize::from(slot)] == 0);
            counts[usize::from(slot)] += 1;
        }
        order.truncate(distinct);
        for key in order.iter_mut() {
            *key |= (*key + 1).max(side.recipe.always_wanted as u64) << 32 | u64::from(counts[*key as usize]) << 16;
        }
        order.sort_unstable();
        let mut placed = 0;
        for group in order.iter().map(|&key| Group { slot: key as u16, len: (key >> 16) as u16 }) {
            batch.groups.push(group);
            counts[usize::from(group.slot)] = placed;
            placed += u32::from(group.len);
        }

        batch.look_ups.resize(look_ups + PAIRS * found.len(), 0);
        let sorted = batch.look_ups[look_ups..].as_chunks_mut::<PAIRS>().0;
        for &(slot, history) in found.iter() {
            let next = &mut counts[usize::from(slot)];
            sorted[*next as usize] =
                std::array::from_fn(|pair| entry_of[pair][usize::from((history >> (8 * pair)) as u8)]);
            *next += 1;
        }
        order.iter().for_each(|&key| counts[usize::from(key as u16)] = 0);
        batch.tails.push(Tail {
            prefix: prefix.history,
            free: std::array::from_fn(|row| rows.get(row).map_or(0, |row| row.free(prefix))),
            entries: entries..batch.entries.len(),
            groups: groups..batch.groups.len(),
            look_ups: look_ups..batch.look_ups.len(),
        });
        Ok(())
    }
}

/// Appends the pairs of squares that a tail can use. Returns their look-ups, by each byte of a placement's history.
fn number_pairs<const PAIRS: usize>(
    rows: &[Row],
    prefix: Placement,
    stride: u16,
    entries: &mut Vec<[u8; 2]>,
) -> [[u16; 256]; PAIRS] {
    let (first, mut entry_of) = (entries.len(), [[0; 256]; PAIRS]);
    // The history ends with the last row, so rows pair up from the end.
    let from_end = |place: usize| rows.len().checked_sub(place + 1);
    let columns = |row: Option<usize>, placed| ones(row.map_or(1, |row| rows[row].free(placed).into()));
    let square = |row: Option<usize>, column: u32| row.map_or(NO_SQUARE, |row| 16 * row as u8 + column as u8);
    for (pair, entry_of) in entry_of.iter_mut().enumerate() {
        let (earlier, later) = (from_end(2 * pair + 1), from_end(2 * pair));
        for high in columns(earlier, prefix) {
            for low in columns(later, earlier.map_or(prefix, |row| rows[row].place(prefix, high))) {
                entry_of[(16 * high + low) as usize] = (entries.len() - first) as u16 * stride;
                entries.push([square(earlier, high), square(later, low)]);
            }
        }
    }
    entry_of
}
