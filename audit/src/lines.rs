//! A file's lines, in constant memory.

use std::io::{self, BufRead, BufReader, Read, Seek};

use anyhow::ensure;
use nqueens_lib::text;

/// A merged header that lists a million shards fits.
const MAX_LINE_BYTES: u64 = 64 << 20;

pub(crate) struct Lines<R> {
    source: R,
    line: String,
    number: u64,
}

/// The lines from the start of the file.
pub(crate) fn lines(file: &mut (impl Read + Seek)) -> io::Result<Lines<impl BufRead>> {
    file.rewind()?;
    Ok(Lines { source: BufReader::new(text::decode(file)), line: String::new(), number: 0 })
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank, and its number.
    pub(crate) fn next(&mut self) -> anyhow::Result<Option<(u64, &str)>> {
        loop {
            self.line.clear();
            self.number += 1;
            let length = self.source.by_ref().take(MAX_LINE_BYTES).read_line(&mut self.line)?;
            ensure!((length as u64) < MAX_LINE_BYTES, "line {} is too long: the most is 64 MiB", self.number);
            if length == 0 {
                return Ok(None);
            }
            if !trimmed(&self.line).is_empty() {
                return Ok(Some((self.number, trimmed(&self.line))));
            }
        }
    }
}

/// Joining files leaves their byte-order marks at the starts of lines, and a node that dies may leave zeros at the end.
fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_end_matches(|end: char| end.is_whitespace() || end == '\0')
}
