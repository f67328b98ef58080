//! Rows in aligned columns, whole for a pipe and cut down to size for a terminal.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};

use crate::text::printable;

const GAP: u16 = 2;
/// A terminal narrower than this has no room for every column.
const WIDE: u16 = 120;
/// Below this a column would have a letter a line, which is worse than a table that is too wide.
const NARROWEST_WIDTH: u16 = 8;

/// What becomes of a column on a terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// It stays as it is. A count that is broken over two lines would be misread.
    Whole,
    Wrap,
    /// It is left out if the terminal [is narrow](is_narrow).
    Spare,
}

pub(crate) fn is_narrow(width: u16) -> bool {
    width < WIDE
}

/// The lines of a table, within `width` if there is one and the columns allow it.
pub(crate) fn lines<const COLUMNS: usize>(
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
    fits: [Fit; COLUMNS],
    width: Option<u16>,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    if table.is_empty() {
        return Vec::new();
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, GAP));
    }
    if let Some(width) = width {
        table.set_constraints(fits.map(|fit| match fit {
            Fit::Wrap => ColumnConstraint::LowerBoundary(Width::Fixed(NARROWEST_WIDTH + GAP)),
            Fit::Spare if is_narrow(width) => ColumnConstraint::Hidden,
            Fit::Spare | Fit::Whole => ColumnConstraint::ContentWidth,
        }));
        // The last gap is trimmed off.
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width.saturating_add(GAP));
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: &str = "234907967154122528";

    fn sample(width: Option<u16>) -> Vec<String> {
        let rows = [["WHAT", "HOW", "COUNT"], ["a problem with a very long description", "checkerboard", COUNT]];
        lines(rows.map(|row| row.map(String::from)), [Fit::Wrap, Fit::Spare, Fit::Whole], width)
    }

    #[test]
    fn a_pipe_gets_every_column_and_a_line_for_each_row() {
        let row = format!("a problem with a very long description  checkerboard  {COUNT}");
        assert_eq!(sample(None), [format!("{:40}{:14}COUNT", "WHAT", "HOW"), row]);
        assert_eq!(sample(Some(WIDE)), sample(None));
    }

    #[test]
    fn words_stay_readable_where_nothing_fits() {
        for width in 1..30 {
            let lines = sample(Some(width));
            assert!(lines[0].starts_with("WHAT") && lines.iter().any(|line| line.contains("problem")), "{lines:#?}");
        }
    }

    #[test]
    fn a_narrow_terminal_loses_spare_columns_and_never_a_digit() {
        for width in 30..=WIDE {
            let lines = sample(Some(width));
            assert!(lines.iter().all(|line| line.len() <= width.into()), "{width}: {lines:#?}");
            assert!(lines.iter().any(|line| line.ends_with(COUNT)), "{width}: {lines:#?}");
            assert_eq!(lines[0].contains("HOW"), width == WIDE, "{width}: {lines:#?}");
        }
    }
}
