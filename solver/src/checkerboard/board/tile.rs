//! The cells of one unit.

use std::borrow::Cow;

use super::layout::{Class, HalfSet, Layout};

/// Those of these cells that count. Each list ascends by prospect.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a> {
    pub layout: &'a Layout,
    pub class: &'a Class,
    pub even_rows: &'a [HalfSet],
    pub odd_rows: &'a [HalfSet],
    pub even_columns: &'a [HalfSet],
    pub odd_columns: &'a [HalfSet],
}

impl Tile<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        [self.even_rows, self.odd_rows, self.even_columns, self.odd_columns].iter().any(|sets| sets.is_empty())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Unit<'a> {
    pub tile: Tile<'a>,
    /// On a folded board, the even and the odd columns of a second tile with the same rows. They are mostly twins of
    /// the first one's. Otherwise there are none.
    pub twin_columns: [&'a [HalfSet]; 2],
}

impl<'a> Unit<'a> {
    /// Its cells, for the engines that know nothing of the fold.
    pub(crate) fn tiles(self) -> impl Iterator<Item = Tile<'a>> {
        let [even_columns, odd_columns] = self.twin_columns;
        [self.tile, Tile { even_columns, odd_columns, ..self.tile }].into_iter().filter(|tile| !tile.is_empty())
    }
}

/// A unit that may own its columns, as they need not be neighbours in the layout.
pub(crate) struct Selection<'a> {
    /// Its place in [`Layout::classes`].
    pub class: usize,
    pub even_rows: &'a [HalfSet],
    pub odd_rows: &'a [HalfSet],
    pub even_columns: Cow<'a, [HalfSet]>,
    pub odd_columns: Cow<'a, [HalfSet]>,
    pub twin_columns: [Vec<HalfSet>; 2],
}

impl Selection<'_> {
    pub(crate) fn unit<'a>(&'a self, layout: &'a Layout) -> Unit<'a> {
        let Self { class, even_rows, odd_rows, even_columns, odd_columns, twin_columns } = self;
        let tile = Tile { layout, class: &layout.classes[*class], even_rows, odd_rows, even_columns, odd_columns };
        Unit { tile, twin_columns: twin_columns.each_ref().map(Vec::as_slice) }
    }
}

#[cfg(test)]
impl<'a> Tile<'a> {
    /// A few neighbouring sets of each half, among those that count together.
    pub(crate) fn random(layout: &'a Layout, class: usize, sizes: [usize; 4], random: &mut impl rand::Rng) -> Self {
        let mut some = |sets: &'a [HalfSet], size: usize| {
            let size = size.min(sets.len());
            &sets[random.random_range(0..=sets.len() - size)..][..size]
        };
        let class = &layout.classes[class];
        let even_rows = some(&class.even_rows, sizes[0]);
        let [odd_rows, even_columns, odd_columns] = class.partners(&even_rows[even_rows.len() - 1]);
        Self {
            layout,
            class,
            even_rows,
            odd_rows: some(odd_rows, sizes[1]),
            even_columns: some(even_columns, sizes[2]),
            odd_columns: some(odd_columns, sizes[3]),
        }
    }
}
