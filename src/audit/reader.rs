//! Reads an audit file a line at a time, in constant memory.

use std::io::{self, BufRead, BufReader, Read, Seek};

use anyhow::{Context, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use super::{FORMAT, Header, UnitLine, VERSION};

/// A header with every square blocked takes under 64 KiB.
const MAX_LINE_BYTES: usize = 1024 * 1024;

/// What marks the header, whatever its version.
#[derive(Deserialize)]
struct Mark {
    format: String,
    version: serde_json::Value,
}

/// Finds the header, and its line. It need not be first, so that a file may be sorted or shuffled whole.
pub fn header(file: &mut (impl Read + Seek)) -> anyhow::Result<(u64, Header)> {
    let mut lines = lines(file)?;
    let mut first_error = None;
    while let Some((number, line)) = lines.next()? {
        let mark = match serde_json::from_slice::<Mark>(line) {
            Ok(mark) if mark.format == FORMAT => mark,
            Err(error) if !error.is_data() && first_error.is_none() => {
                first_error = Some(format!("; line {number} is not one JSON object ({})", cause(&error)));
                continue;
            }
            _ => continue,
        };
        ensure!(
            mark.version == VERSION,
            "it has format version {}, and this release reads version {VERSION}{}",
            mark.version,
            if mark.version.as_u64() > Some(VERSION) { "; use a newer nqueens" } else { "" }
        );
        let header = serde_json::from_slice(line).map_err(|error| anyhow::Error::msg(cause(&error)));
        return Ok((number, header.with_context(|| format!("the header on line {number} is not valid"))?));
    }
    bail!(
        "it is not an audit file: no line is a header with \"format\":\"{FORMAT}\"{}",
        first_error.unwrap_or_default()
    )
}

/// Calls `visit` with the number of every line but the header, and its unit or why it is none.
pub fn units(
    file: &mut (impl Read + Seek),
    header_line: u64,
    mut visit: impl FnMut(u64, Result<UnitLine, String>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut lines = lines(file)?;
    while let Some((number, line)) = lines.next()? {
        if number != header_line {
            visit(number, serde_json::from_slice(line).map_err(|error| cause(&error)))?;
        }
    }
    Ok(())
}

/// The parser sees one line at a time, so the line number in its message is of no use.
fn cause(error: &serde_json::Error) -> String {
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    cause.chars().take(200).collect()
}

struct Lines<R> {
    source: R,
    line: Vec<u8>,
    number: u64,
    after_carriage_return: bool,
}

/// The lines from the start of the file. A byte-order mark is dropped, and UTF-16 (as PowerShell's `>` writes) decoded.
fn lines(file: &mut (impl Read + Seek)) -> io::Result<Lines<impl BufRead>> {
    file.rewind()?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let source = BufReader::with_capacity(64 * 1024, decoded);
    Ok(Lines { source, line: Vec::new(), number: 0, after_carriage_return: false })
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank, and its number.
    fn next(&mut self) -> anyhow::Result<Option<(u64, &[u8])>> {
        loop {
            let ending = self.read_line()?;
            let completes_crlf = self.after_carriage_return && ending == Some(b'\n') && self.line.is_empty();
            self.after_carriage_return = ending == Some(b'\r');
            self.number += u64::from(!completes_crlf);
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some((self.number, &self.line)));
            }
            if ending.is_none() {
                return Ok(None);
            }
        }
    }

    /// Reads up to a CR or an LF, and returns which it was.
    fn read_line(&mut self) -> anyhow::Result<Option<u8>> {
        self.line.clear();
        loop {
            let bytes = self.source.fill_buf()?;
            let end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let (ending, length) = (end.map(|end| bytes[end]), end.unwrap_or(bytes.len()));
            self.line.extend_from_slice(&bytes[..length]);
            self.source.consume(length + usize::from(ending.is_some()));
            ensure!(self.line.len() <= MAX_LINE_BYTES, "line {} is far too long for an audit file", self.number + 1);
            if ending.is_some() || length == 0 {
                return Ok(ending);
            }
        }
    }
}
