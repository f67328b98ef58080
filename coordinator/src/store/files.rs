//! What a store's folder holds.

use std::{
    fs::File,
    io::{self, Read},
    time::Duration,
};

/// The version of the tables, the blocks and the records. `fixtures/` has a store of every version ever released.
pub(super) const FORMAT: i64 = 3;
/// "NQUE", in the SQLite header.
pub(super) const APPLICATION_ID: i64 = 0x4e51_5545;
pub(super) const DATABASE_FILE: &str = "nqueens.db";
/// It also states how many commits there have been.
pub(super) const LOCK_FILE: &str = "nqueens.lock";
/// SQLite's log, and its index of that in shared memory.
pub(super) const LOG_FILE: &str = "nqueens.db-wal";
pub(super) const INDEX_FILE: &str = "nqueens.db-shm";
/// Empty, and there only to be locked.
pub(super) const READERS_FILE: &str = "nqueens.readers";
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// What an open lock file says. A count that was torn by a crash only notices less.
pub(super) fn commits_seen(mut lock: &File) -> io::Result<u64> {
    let mut text = Vec::new();
    lock.read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).trim().parse().unwrap_or(0))
}
