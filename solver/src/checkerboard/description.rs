//! A unit's tiles, written out for `plan --describe`. `docs/methods.md` defines each field.

use serde::Serialize;

use super::{
    Tiling,
    board::{HalfSet, Tile},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TileDescription {
    #[serde(flatten)]
    sets: ByHalf<u16>,
    tops: ByHalf<u32>,
    ties: ByHalf<u8>,
    mirror_factors: Vec<u8>,
    symmetries: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ByHalf<T> {
    even_rows: Vec<T>,
    odd_rows: Vec<T>,
    even_columns: Vec<T>,
    odd_columns: Vec<T>,
}

impl<T> ByHalf<T> {
    fn of(tile: &Tile, value: impl Fn(&HalfSet) -> T) -> Self {
        let [even_rows, odd_rows, even_columns, odd_columns] =
            [tile.even_rows, tile.odd_rows, tile.even_columns, tile.odd_columns]
                .map(|sets| sets.iter().map(&value).collect());
        Self { even_rows, odd_rows, even_columns, odd_columns }
    }
}

pub(crate) fn describe(tiling: &Tiling, index: u64) -> Vec<TileDescription> {
    let Some(selection) = tiling.selection(index) else { return Vec::new() };
    let describe = |tile: Tile| TileDescription {
        sets: ByHalf::of(&tile, |set| set.lines),
        tops: ByHalf::of(&tile, |set| set.prospect.top),
        ties: ByHalf::of(&tile, |set| set.prospect.reached_by),
        mirror_factors: tile.even_columns.iter().map(|set| set.mirror_factor).collect(),
        symmetries: tile.layout.ranking.weight(1, false),
    };
    selection.unit(&tiling.survey.layout).tiles().map(describe).collect()
}
