//! Counts of many boards, a line for each.

use crate::output;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// N and the count, with a tab between them. In a batch the source comes first
    Text,
    /// With a header: n,solutions. In a batch: source,n,solutions,error,warnings
    Csv,
    /// JSON Lines
    #[value(alias = "jsonl")]
    Json,
    /// An OEIS b-file: N, a space and the count
    Bfile,
}

/// Prints the counts of a range of sizes, or a single count.
pub(crate) struct Lines {
    /// `None` for a count alone.
    format: Option<Format>,
    has_started: bool,
}

impl Lines {
    pub(crate) fn new(format: Option<Format>, json: bool, is_range: bool) -> Self {
        Self {
            format: format.or(json.then_some(Format::Json)).or(is_range.then_some(Format::Text)),
            has_started: false,
        }
    }

    /// If so, the caller prints its own report.
    pub(crate) fn is_json(&self) -> bool {
        self.format == Some(Format::Json)
    }

    pub(crate) fn print(&mut self, n: u32, count: impl std::fmt::Display) -> anyhow::Result<()> {
        let is_first = !std::mem::replace(&mut self.has_started, true);
        match self.format {
            Some(Format::Text) => output::line(format_args!("N={n}\t{count}")),
            Some(Format::Csv) if is_first => output::line(format_args!("n,solutions\n{n},{count}")),
            Some(Format::Csv) => output::line(format_args!("{n},{count}")),
            Some(Format::Bfile) => output::line(format_args!("{n} {count}")),
            Some(Format::Json) | None => output::line(count),
        }
    }
}
