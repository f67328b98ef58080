//! Rows in aligned columns, whole for a pipe and cut down to size for a terminal.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};

use crate::text::printable;

const GAP: u16 = 2;
/// Spare columns give way before a wrapping one gets narrower than this.
const READABLE_WIDTH: u16 = 20;
/// Below this it would be a letter a line, which is worse than a table that is too wide.
const NARROWEST_WIDTH: u16 = 8;

/// What becomes of a column when a terminal is too narrow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It stays as it is. A count that is broken over two lines would be misread.
    Whole,
    Wrap,
    /// It is left out, those on the left first.
    Spare,
}

/// The lines of a table, within `width` if there is one and the columns allow it.
pub fn lines<const COLUMNS: usize>(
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
        // The last gap is trimmed off.
        shrink(&mut table, &fits, width.saturating_add(GAP));
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

fn shrink(table: &mut Table, fits: &[Fit], width: u16) {
    let need = |(fit, content): (&Fit, u16)| {
        usize::from(if *fit == Fit::Wrap { content.min(READABLE_WIDTH) } else { content }) + usize::from(GAP)
    };
    let needs: Vec<usize> = fits.iter().zip(table.column_max_content_widths()).map(need).collect();
    let mut excess = needs.iter().sum::<usize>().saturating_sub(width.into());
    for ((column, fit), need) in table.column_iter_mut().zip(fits).zip(needs) {
        if *fit == Fit::Spare && excess > 0 {
            excess = excess.saturating_sub(need);
            column.set_constraint(ColumnConstraint::Hidden);
        } else if *fit != Fit::Wrap {
            column.set_constraint(ColumnConstraint::ContentWidth);
        } else {
            let narrowest = need.min((NARROWEST_WIDTH + GAP).into()) as u16;
            column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(narrowest)));
        }
    }
    table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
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
        assert_eq!(sample(Some(72)), sample(None));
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
        for width in 30..72 {
            let lines = sample(Some(width));
            assert!(lines.iter().all(|line| line.len() <= width.into()), "{width}: {lines:#?}");
            assert!(lines.iter().any(|line| line.ends_with(COUNT)), "{width}: {lines:#?}");
            assert_eq!(lines[0].contains("HOW"), width >= 54, "{width}: {lines:#?}");
        }
    }
}
