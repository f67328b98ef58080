//! Results on stdout and remarks on stderr. Unlike `println!`, nothing here panics when a stream is closed.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use serde::Serialize;

use crate::table::{self, Fit};
use crate::text::printable;

/// Whoever read stdout has gone. The command ends quietly.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub(crate) struct ClosedPipe;

/// The error for a failed write to stdout.
pub(crate) fn write_error(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    }
}

pub(crate) fn line(text: impl Display) -> anyhow::Result<()> {
    writeln!(io::stdout(), "{text}").map_err(write_error)
}

/// Prints a line that may hold a user's or a server's words.
pub(crate) fn text(text: impl Display) -> anyhow::Result<()> {
    line(printable(&text.to_string()))
}

/// Prints a value as one line of JSON.
pub(crate) fn json(value: &impl Serialize) -> anyhow::Result<()> {
    line(serde_json::to_string(value)?)
}

/// Prints rows in aligned columns.
pub(crate) fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> anyhow::Result<()> {
    table::lines(rows, [Fit::Whole; COLUMNS], None).into_iter().try_for_each(line)
}

/// Prints rows under headings. On a terminal they fit its width.
pub(crate) fn list<const COLUMNS: usize>(
    columns: [(&str, Fit); COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> anyhow::Result<()> {
    let rows = [columns.map(|(heading, _)| heading.to_owned())].into_iter().chain(rows);
    table::lines(rows, columns.map(|(_, fit)| fit), terminal_width()).into_iter().try_for_each(line)
}

/// `None` if stdout is no terminal.
pub(crate) fn terminal_width() -> Option<u16> {
    // A serial line, or a container's terminal, may not know its size.
    let width = || terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| width.0);
    io::stdout().is_terminal().then(width)
}

pub(crate) fn note(text: impl Display) {
    // With stderr gone, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

pub(crate) fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// A cell is never blank, so that a script can split its row.
pub(crate) fn or_dash(cell: &str) -> String {
    if cell.is_empty() { "-" } else { cell }.to_owned()
}

/// Such as `1 unit` or `2 units`.
pub(crate) fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A time in its two largest units, such as `3m 20s`. The number may be no duration at all.
pub(crate) fn seconds(seconds: f64) -> String {
    let Ok(exact) = Duration::try_from_secs_f64(seconds) else { return "unknown".to_owned() };
    let millis = if exact.as_secs() < 10 { exact.subsec_millis() } else { 0 };
    let shown = Duration::from_secs(exact.as_secs()) + Duration::from_millis(millis.into());
    humantime::format_duration(shown).to_string().split(' ').take(2).collect::<Vec<_>>().join(" ")
}
