//! Audit files as commands take and give them. `nqueens_audit` has the format.

mod export;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
pub use export::{Export, from_store, unit_result};
use nqueens_audit::{Header, Merge, Merged, UnitLine};

use crate::exit::OrBadInput;
use crate::{output, text};

/// Opens a file, or standard input for `-`. It is read more than once, so a pipe is first copied to a temporary file.
pub fn open(path: &Path) -> anyhow::Result<File> {
    let spool = |source: &mut dyn io::Read| {
        let mut copy = tempfile::tempfile()?;
        io::copy(source, &mut copy).map(|_| copy)
    };
    let copy = if text::is_stdin(path) {
        spool(&mut io::stdin())
    } else {
        let mut file = File::open(path)?;
        if file.rewind().is_ok() {
            return Ok(file);
        }
        spool(&mut file)
    };
    copy.context("cannot copy it to a temporary file")
}

/// Merges files and prints the warnings. `verb` says what for, in errors.
pub fn merge(paths: &[PathBuf], verb: &str) -> anyhow::Result<Merged> {
    let mut merge = Merge::default();
    for path in paths {
        let name = text::input_name(path);
        let added = open(path).and_then(|file| merge.add(&name, file));
        added.with_context(|| format!("cannot {verb} {name}")).or_bad_input()?;
    }
    let merged = merge.finish()?;
    merged.verdict.warnings.iter().for_each(output::warn);
    Ok(merged)
}

/// An audit file on its way to stdout.
pub struct Writer(BufWriter<io::StdoutLock<'static>>);

impl Writer {
    pub fn start(header: &Header) -> anyhow::Result<Writer> {
        let mut out = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
        nqueens_audit::write_line(&mut out, header).map_err(output::write_error)?;
        Ok(Writer(out))
    }

    pub fn unit(&mut self, line: &UnitLine) -> anyhow::Result<()> {
        nqueens_audit::write_line(&mut self.0, line).map_err(output::write_error)
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.0.flush().map_err(output::write_error)
    }
}

pub fn print<'a>(header: &Header, lines: impl IntoIterator<Item = UnitLine<'a>>) -> anyhow::Result<()> {
    let mut writer = Writer::start(header)?;
    lines.into_iter().try_for_each(|line| writer.unit(&line))?;
    writer.finish()
}
