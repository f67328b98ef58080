//! Audit files as commands take and give them. `nqueens_audit` has the format.

mod growing;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
pub(crate) use growing::GrowingFile;
use nqueens_audit::{Header, Merge, Merged, Votes};
use nqueens_client::Client;
use nqueens_coordinator::{StoreReader, files::Export};

use crate::exit::OrBadInput;
use crate::{output, text};

/// Opens a file, or standard input for `-`. It is read more than once, so a pipe is first copied to a temporary file.
pub(crate) fn open(path: &Path) -> anyhow::Result<File> {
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
pub(crate) fn merge(paths: &[PathBuf], verb: &str) -> anyhow::Result<Merged> {
    let mut merge = Merge::default();
    for path in paths {
        let name = text::input_name(path);
        let added = open(path).and_then(|file| merge.add(&name, file));
        added.with_context(|| format!("cannot {verb} {name}")).or_bad_input()?;
    }
    let merged = merge.finish()?;
    merged.verdict.notices.iter().for_each(output::warn);
    Ok(merged)
}

pub(crate) fn print(header: &Header, votes: &Votes) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    nqueens_audit::write_line(&mut out, header)
        .and_then(|()| votes.lines().try_for_each(|line| nqueens_audit::write_line(&mut out, &line)))
        .and_then(|()| out.flush())
        .map_err(output::write_error)
}

/// Prints the audit file of a stored job.
pub(crate) fn from_store(folder: &Path, id: &str) -> anyhow::Result<()> {
    let mut export = Export::default();
    StoreReader::open(folder)?.export(id)?.try_for_each(|message| export.add(message?))?;
    let (header, votes) = export.finish()?;
    print(&header, &votes)
}

/// A job as an audit file, as of one moment.
pub(crate) async fn from_coordinator(client: &Client, id: String) -> anyhow::Result<(Header, Votes)> {
    let mut export = Export::default();
    client.export(id, |message| export.add(message)).await?;
    export.finish()
}
