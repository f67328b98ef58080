//! Reads an audit file a line at a time.

use std::io::{Read, Seek};

use anyhow::{Context, bail, ensure};
use nqueens_solver::Plan;
use serde::Deserialize;

use crate::format::{FORMAT, Header, UnitLine, VERSION};
use crate::lines::lines;
use crate::plan_file;

/// An audit file with a header that can be read.
pub struct AuditFile<F> {
    file: F,
    header_line: u64,
    pub header: Header,
}

/// A line other than the file's header.
pub(crate) enum Line<'a> {
    Unit(UnitLine<'a>),
    /// That of another file, which was joined on.
    Header(Box<Header>),
    /// Another program's, such as a message from `srun`. Ours are JSON objects.
    Foreign,
    /// With the reason.
    Damaged(String),
}

/// What marks a header, whatever its version.
#[derive(Deserialize)]
struct Mark {
    format: String,
    version: serde_json::Value,
}

impl<F: Read + Seek> AuditFile<F> {
    /// Finds the header. It need not be first, so that a file may be sorted or shuffled whole.
    pub fn open(mut file: F) -> anyhow::Result<AuditFile<F>> {
        let (header_line, header) = find_header(&mut file)?;
        Ok(AuditFile { file, header_line, header })
    }

    /// As [`Self::open`], with `None` for a file whose writer was killed before the end of the header.
    pub fn open_unless_empty(mut file: F) -> anyhow::Result<Option<AuditFile<F>>> {
        let is_empty = {
            let start = format!("{{\"format\":\"{FORMAT}\"");
            let is_cut_header = |line: &str| {
                (line.starts_with(&start) || start.starts_with(line))
                    && serde_json::from_str::<Mark>(line).is_err_and(|error| error.is_eof())
            };
            let mut lines = lines(&mut file)?;
            lines.next()?.is_none_or(|(_, line)| is_cut_header(line)) && lines.next()?.is_none()
        };
        if is_empty { Ok(None) } else { AuditFile::open(file).map(Some) }
    }

    pub fn plan(&self) -> anyhow::Result<Plan> {
        Plan::from_spec(&self.header.plan).context("its plan cannot be rebuilt")
    }

    /// Calls `visit` with each line that reads as a unit.
    pub fn units(&mut self, mut visit: impl FnMut(UnitLine)) -> anyhow::Result<()> {
        self.lines(|_, line| {
            if let Line::Unit(line) = line {
                visit(line);
            }
        })
    }

    pub(crate) fn lines(&mut self, mut visit: impl FnMut(u64, Line)) -> anyhow::Result<()> {
        let mut lines = lines(&mut self.file)?;
        while let Some((number, line)) = lines.next()? {
            match serde_json::from_str(line) {
                _ if number == self.header_line => {}
                Ok(unit) => visit(number, Line::Unit(unit)),
                Err(_) if !line.trim_start().starts_with('{') => visit(number, Line::Foreign),
                Err(error) => match header(number, line) {
                    Ok(Some(header)) => visit(number, Line::Header(Box::new(header))),
                    _ => visit(number, Line::Damaged(format!("line {number} is not a unit: {}", cause(&error)))),
                },
            }
        }
        Ok(())
    }
}

fn find_header(file: &mut (impl Read + Seek)) -> anyhow::Result<(u64, Header)> {
    let mut lines = lines(file)?;
    let mut first_error = None;
    while let Some((number, line)) = lines.next()? {
        if let Some(header) = header(number, line)? {
            return Ok((number, header));
        }
        if first_error.is_none()
            && let Err(error) = serde_json::from_str::<Mark>(line)
            && !error.is_data()
        {
            first_error = Some(format!("; line {number} is not one JSON object ({})", cause(&error)));
        }
    }
    bail!(
        "it is not an audit file: no line is a header with \"format\":\"{FORMAT}\"{}",
        first_error.unwrap_or_default()
    )
}

fn header(number: u64, line: &str) -> anyhow::Result<Option<Header>> {
    let Ok(mark) = serde_json::from_str::<Mark>(line) else { return Ok(None) };
    ensure!(mark.format != plan_file::FORMAT, "it is a plan file, not an audit file");
    if mark.format != FORMAT {
        return Ok(None);
    }
    plan_file::check_version(&mark.version, VERSION)?;
    let header = serde_json::from_str(line).map_err(|error| anyhow::Error::msg(cause(&error)));
    header.with_context(|| format!("the header on line {number} is not valid"))
}

/// The parser sees one line at a time, so the line number in its message is of no use.
fn cause(error: &serde_json::Error) -> String {
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    cause.chars().take(200).collect()
}
