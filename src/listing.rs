//! Solutions as `find` and `solutions` print them.

use std::io::{self, Write};

use anyhow::anyhow;
use nqueens_lib::picture::MAX_DRAWN_N;
use nqueens_lib::{board, picture};
use nqueens_solver::Square;

use crate::exit::bad_input;
use crate::output;

/// A picture is made whole before any of it is printed.
const MOST_IN_A_PICTURE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The queens' columns, from 0, row by row from the top
    Columns,
    /// JSON Lines: {"columns":[1,3,0,2]}
    #[value(alias = "jsonl")]
    Json,
    /// Drawn boards, with a blank line between them
    Board,
    /// One picture, of up to 1,000 solutions
    Svg,
}

#[derive(clap::Args)]
pub(crate) struct FormatArgs {
    /// How each solution is printed
    #[arg(long, default_value = "columns", ignore_case = true)]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

pub(crate) struct Listing {
    format: Format,
    n: u32,
    blocked: Vec<Square>,
    is_first: bool,
    in_picture: Vec<Vec<u32>>,
}

impl FormatArgs {
    pub(crate) fn listing(&self, n: u32, blocked: impl FnOnce() -> Vec<Square>) -> anyhow::Result<Listing> {
        let format = if self.json { Format::Json } else { self.format };
        let is_drawn = matches!(format, Format::Board | Format::Svg);
        if is_drawn && n > MAX_DRAWN_N {
            return Err(bad_input(anyhow!(
                "only boards up to N={MAX_DRAWN_N} are drawn; use --format columns or json"
            )));
        }
        let blocked = if is_drawn { blocked() } else { Vec::new() };
        Ok(Listing { format, n, blocked, is_first: true, in_picture: Vec::new() })
    }
}

impl Listing {
    pub(crate) fn add(&mut self, out: &mut impl Write, columns: impl Iterator<Item = u32>) -> anyhow::Result<()> {
        let gap = if std::mem::take(&mut self.is_first) { "" } else { "\n" };
        match self.format {
            Format::Columns => write_list(out, "", columns, " ", "\n"),
            Format::Json => write_list(out, "{\"columns\":[", columns, ",", "]}\n"),
            Format::Board => {
                let queens = (0..).zip(columns).map(|(row, column)| Square { row, column });
                write!(out, "{gap}{}", board::draw(self.n, queens, &self.blocked))
            }
            Format::Svg if self.in_picture.len() == MOST_IN_A_PICTURE => {
                return Err(bad_input(anyhow!("a picture holds at most {MOST_IN_A_PICTURE} solutions; give --limit")));
            }
            Format::Svg => {
                self.in_picture.push(columns.collect());
                Ok(())
            }
        }
        .map_err(output::write_error)
    }

    pub(crate) fn finish(self, out: &mut impl Write) -> anyhow::Result<()> {
        if !self.in_picture.is_empty() {
            let picture = picture::solutions(self.n, &self.in_picture, &self.blocked);
            writeln!(out, "{picture}").map_err(output::write_error)?;
        }
        out.flush().map_err(output::write_error)
    }
}

fn write_list(
    out: &mut impl Write,
    open: &str,
    columns: impl Iterator<Item = u32>,
    separator: &str,
    close: &str,
) -> io::Result<()> {
    out.write_all(open.as_bytes())?;
    for (row, column) in columns.enumerate() {
        if row > 0 {
            out.write_all(separator.as_bytes())?;
        }
        write!(out, "{column}")?;
    }
    out.write_all(close.as_bytes())
}
