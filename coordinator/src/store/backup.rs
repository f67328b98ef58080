//! Copies of a store as of one moment, in which every subtotal has been checked.

use std::{
    fs::{self, File},
    io::Write,
    path::{self, Path},
};

use rusqlite::Connection;

use super::{
    error::{Fault, StoreError},
    files::DATABASE_FILE,
    snapshot::Snapshot,
};

const PARTIAL_FILE: &str = "nqueens.db.partial";

pub(crate) fn back_up(dir: &Path, to_dir: &Path) -> Result<(), StoreError> {
    let source = Snapshot::open(dir)?;
    let (partial, complete) = (to_dir.join(PARTIAL_FILE), to_dir.join(DATABASE_FILE));
    if complete.exists() {
        return Err(Fault::Exists.at(to_dir));
    }
    let copy = || -> Result<(), Fault> {
        source.database().connection().execute_batch("COMMIT")?;
        write_partial(&source.database().connection(), to_dir)?;
        check(&Snapshot::of_file(to_dir, PARTIAL_FILE)?)?;
        complete_partial(to_dir)
    };
    copy().map_err(|fault| {
        // The error that matters is the first one.
        let _ = fs::remove_file(&partial);
        if matches!(fault, Fault::Damaged(_)) { fault.at(dir) } else { fault.at(to_dir) }
    })
}

/// Copies a database into a folder, under a name that no store has.
pub(super) fn write_partial(source: &Connection, dir: &Path) -> Result<(), Fault> {
    // An absolute path cannot be taken for a URI.
    let partial = path::absolute(dir.join(PARTIAL_FILE))?;
    fs::create_dir_all(dir)?;
    File::create(&partial)?;
    let name = partial.to_str().ok_or_else(|| Fault::Unusable("its path is not UTF-8".to_owned()))?;
    source.execute("VACUUM INTO ?1", [name])?;
    Ok(())
}

/// Makes that copy the folder's store, durably.
pub(super) fn complete_partial(dir: &Path) -> Result<(), Fault> {
    let partial = dir.join(PARTIAL_FILE);
    File::options().write(true).open(&partial)?.sync_all()?;
    fs::rename(&partial, dir.join(DATABASE_FILE))?;
    // The new name, and the folder's own, are durable only once their folders are synced.
    if cfg!(unix) {
        File::open(dir)?.sync_all()?;
        // The folder above may be closed to this user, and is then not one that was just made.
        if let Some(Ok(above)) = path::absolute(dir)?.parent().map(File::open) {
            above.sync_all()?;
        }
    }
    Ok(())
}

fn check(copy: &Snapshot) -> Result<(), Fault> {
    copy.jobs.iter().flat_map(|(job, _)| copy.units(job, |_, _, _, _| ())).try_for_each(|batch| batch.map(drop))
}

/// The copy is made and checked in a temporary folder first. In an image that has none, the store's own serves.
pub(crate) fn back_up_as_tar(dir: &Path, out: impl Write) -> Result<(), StoreError> {
    let scratch = tempfile::tempdir().or_else(|_| tempfile::tempdir_in(dir));
    let scratch = scratch
        .map_err(|error| Fault::Unusable(format!("set TMPDIR to a folder with room for a copy: {error}")).at(dir))?;
    back_up(dir, scratch.path())?;
    let mut archive = tar::Builder::new(out);
    let written = archive.append_path_with_name(scratch.path().join(DATABASE_FILE), DATABASE_FILE);
    let written = written.and_then(|()| archive.into_inner()?.flush());
    written.map_err(|error| Fault::Undelivered(error.to_string()).at(dir))
}
