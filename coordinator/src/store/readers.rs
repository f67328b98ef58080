//! How readers keep their view of a store that has no shared memory.
//!
//! SQLite knows nothing of such a reader, which indexes the log for itself. Commits only lengthen the log, and do it no
//! harm. A checkpoint rewrites the database and empties the log. So readers share a lock, and a checkpoint needs it alone.

use std::{fs::File, io, path::Path};

use super::files::READERS_FILE;

/// Puts checkpoints off for as long as the file is open. With no such file or no locks, a reader takes its chance.
pub(super) fn join(dir: &Path) -> Option<File> {
    File::open(dir.join(READERS_FILE)).ok().filter(|file| file.lock_shared().is_ok())
}

/// Keeps new readers waiting for as long as the file is open. `None` if there are readers now.
pub(super) fn exclude(dir: &Path) -> Option<File> {
    File::options().write(true).open(dir.join(READERS_FILE)).ok().filter(|file| file.try_lock().is_ok())
}

pub(super) fn create_lock(dir: &Path) -> io::Result<()> {
    File::options().create(true).append(true).open(dir.join(READERS_FILE)).map(drop)
}
