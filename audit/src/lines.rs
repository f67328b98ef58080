//! A file's lines, in constant memory.

use std::io::{self, BufRead, BufReader, Read, Seek};

use anyhow::ensure;
use nqueens_lib::text;

/// A merged header that lists a hundred thousand shards takes under half of this.
const MAX_LINE_BYTES: u64 = 16 << 20;

pub struct Lines<R> {
    source: R,
    line: String,
    number: u64,
}

/// The lines from the start of the file.
pub fn lines(file: &mut (impl Read + Seek)) -> io::Result<Lines<impl BufRead>> {
    file.rewind()?;
    Ok(Lines { source: text::decode(BufReader::with_capacity(64 << 10, file))?, line: String::new(), number: 0 })
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank, and its number.
    pub fn next(&mut self) -> anyhow::Result<Option<(u64, &str)>> {
        loop {
            self.line.clear();
            self.number += 1;
            let length = self.source.by_ref().take(MAX_LINE_BYTES).read_line(&mut self.line)?;
            ensure!((length as u64) < MAX_LINE_BYTES, "line {} is far too long", self.number);
            if length == 0 {
                return Ok(None);
            }
            // Joining files leaves their byte-order marks at the starts of lines.
            if !self.line.trim_start_matches('\u{feff}').trim().is_empty() {
                return Ok(Some((self.number, self.line.trim_start_matches('\u{feff}').trim_end())));
            }
        }
    }
}
