//! Jobs and their votes, in one SQLite file.
//!
//! SQLite makes a commit atomic and durable, but it does not notice a flipped bit, and it takes a damaged log for a
//! shorter one. So every row has a checksum, every job states what its votes add up to, `totals` states how many records
//! each table has, and the lock file states how many commits there have been.

mod backup;
mod block;
mod database;
mod error;
mod files;
mod folder;
mod format1;
mod format2;
mod format3;
mod migration;
mod readers;
mod rows;
mod snapshot;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use nqueens_solver::SCHEMES;
use rusqlite::{Connection, config::DbConfig};
use tracing::{info, warn};

pub use self::error::StoreError;
pub(crate) use self::{
    backup::{back_up, back_up_as_tar},
    error::Fault,
    snapshot::Snapshot,
};
use self::{
    database::Database,
    files::{APPLICATION_ID, BUSY_TIMEOUT, DATABASE_FILE, FORMAT, INDEX_FILE, LOG_FILE},
    folder::Folder,
};
use crate::{
    ledger::{Archive, Unreadable},
    records::{Change, Contents},
};

/// On a shared disk, a log of this size is due for a checkpoint. Each reader reads all of it.
const LONG_LOG_BYTES: u64 = 1 << 20;

/// What a store may be on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Disk {
    /// SQLite keeps track of readers, in shared memory.
    Local,
    /// A network file system, which shares no memory between hosts. SQLite locks exclusively, and [`readers`] does the rest.
    Shared,
}

/// The one writer of a folder.
pub(crate) struct Store {
    dir: PathBuf,
    disk: Disk,
    database: Database,
    /// Held while the database closes, which is a checkpoint.
    no_readers: Option<File>,
    /// After the database, so that the lock outlasts it.
    folder: Folder,
}

impl Store {
    /// Makes the folder and the store if there are none, migrates an old one, and checks what is there.
    ///
    /// `restore` takes the contents, and checks the subtotals that it reads. What it returns must be dropped first.
    pub(crate) fn open<T>(
        dir: &Path,
        disk: Disk,
        restore: impl FnOnce(Contents, Arc<dyn Archive>) -> Result<T, Unreadable>,
    ) -> Result<(T, Self), StoreError> {
        let open = || {
            let mut store = Self::lock_and_check(dir, disk)?;
            let format = rows::format(&store.database.connection())?;
            if format < FORMAT {
                store.prepare_for_writing()?;
                migration::migrate(&store.database, format)?;
                info!(state = %dir.display(), format = FORMAT, "store migrated");
            }
            let contents = store.database.contents()?;
            let mut open_jobs = contents.jobs.iter().filter(|(job, _)| job.state.is_open());
            if let Some((job, _)) = open_jobs.find(|(job, _)| !SCHEMES.contains(&job.plan.spec.scheme())) {
                return Err(rows::from_later_release(&job.plan.spec.scheme()));
            }
            let restored = restore(contents, Arc::new(store.database.clone()))?;
            store.prepare_for_writing()?;
            store.database.connection().set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
            store.folder.adopt_files();
            Ok((restored, store))
        };
        open().map_err(|fault: Fault| fault.at(dir))
    }

    fn lock_and_check(dir: &Path, disk: Disk) -> Result<Self, Fault> {
        let folder = Folder::lock(dir)?;
        let commits_seen = folder.commits_seen()?;
        // Checked first, because SQLite would start an empty file afresh and delete its log.
        if !dir.join(DATABASE_FILE).metadata().is_ok_and(|file| file.len() > 0) {
            rows::check_commits(0, commits_seen)?;
        }
        let connection = connect(&folder, disk)?;
        // A store that turns out to be damaged is left as it was found.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let is_zero = |query| rows::number(&connection, query).map(|number| number == 0);
        if commits_seen == 0 && is_zero("PRAGMA user_version")? && is_zero("SELECT count(*) FROM sqlite_schema")? {
            create(&connection)?;
        }
        rows::format(&connection)?;
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Fault::Damaged(verdict.replace('\n', " ")));
        }
        rows::check_commits(rows::number(&connection, "SELECT commits FROM totals")? as u64, commits_seen)?;
        Ok(Self { dir: dir.to_owned(), disk, database: Database::new(connection), no_readers: None, folder })
    }

    /// The read at the end makes the log's files, by which readers know that the store is in use.
    fn prepare_for_writing(&self) -> Result<(), Fault> {
        let connection = self.database.connection();
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA journal_size_limit = 16777216;",
        )?;
        rows::number(&connection, "SELECT commits FROM totals").map(drop)
    }

    /// When this returns, the changes survive a power cut. After an error, the store must not be used again.
    pub(crate) fn commit(&mut self, changes: &[Change]) -> Result<(), StoreError> {
        self.try_commit(changes).map_err(|fault| fault.at(&self.dir))
    }

    fn try_commit(&mut self, changes: &[Change]) -> Result<(), Fault> {
        let commits: u64 = self.database.transaction(|| {
            changes.iter().try_for_each(|change| self.database.apply(change))?;
            let count = "UPDATE totals SET commits = commits + 1 RETURNING commits";
            Ok(self.database.connection().prepare_cached(count)?.query_row([], |row| row.get(0))?)
        })?;
        self.folder.note_commits(commits)?;
        let dir = self.folder.path();
        if self.disk == Disk::Shared
            && dir.join(LOG_FILE).metadata().is_ok_and(|log| log.len() >= LONG_LOG_BYTES)
            && let Some(_no_readers) = readers::exclude(dir)
        {
            // Any other kind leaves the next commit to overwrite the log, when readers may be back.
            rows::number(&self.database.connection(), "PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        Ok(())
    }

    /// Stores everything again if any of the files has been removed, as by a purge of scratch space. They are still open,
    /// so nothing is lost yet.
    pub(crate) fn keep_in_place(&mut self) -> Result<(), StoreError> {
        const ATTEMPTS: usize = 3;
        if self.folder.is_intact() {
            return Ok(());
        }
        let mut outcome = self.store_again();
        for _ in 1..ATTEMPTS {
            // The purge may still be at work.
            outcome = outcome.or_else(|_| {
                thread::sleep(Duration::from_secs(1));
                self.store_again()
            });
        }
        outcome.map_err(|fault| Fault::Removed(Box::new(fault)).at(&self.dir))?;
        warn!(state = %self.dir.display(), "the store's files were removed, and have been written again");
        Ok(())
    }

    fn store_again(&mut self) -> Result<(), Fault> {
        // On closing, it would delete whatever log is in the folder by then.
        self.database.connection().set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        self.folder.reclaim()?;
        backup::write_partial(&self.database.connection(), self.folder.path())?;
        // A log that outlived its database would be played into the next one.
        [LOG_FILE, INDEX_FILE].into_iter().try_for_each(|name| self.folder.remove(name))?;
        backup::complete_partial(self.folder.path())?;
        *self.database.connection() = connect(&self.folder, self.disk)?;
        self.prepare_for_writing()?;
        self.folder.adopt_files();
        Ok(())
    }

    pub(crate) fn damaged(&self, damage: Unreadable) -> StoreError {
        Fault::from(damage).at(&self.dir)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.disk == Disk::Shared {
            self.no_readers = readers::exclude(self.folder.path());
            if self.no_readers.is_none() {
                // The log stays, as after a crash.
                let _ = self.database.connection().set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
            }
        }
    }
}

fn connect(folder: &Folder, disk: Disk) -> Result<Connection, Fault> {
    let connection = Connection::open(folder.path().join(DATABASE_FILE))?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    if disk == Disk::Shared {
        // Readers would use an index that a coordinator left behind.
        folder.remove(INDEX_FILE)?;
        readers::create_lock(folder.path())?;
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA wal_autocheckpoint = 0")?;
    }
    Ok(connection)
}

fn create(connection: &Connection) -> Result<(), Fault> {
    connection.execute_batch(&format!(
        "PRAGMA auto_vacuum = INCREMENTAL; BEGIN;
         PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};
         CREATE TABLE totals (commits INTEGER NOT NULL); INSERT INTO totals VALUES (0);
         CREATE TABLE blocks (
             job INTEGER NOT NULL, block INTEGER NOT NULL, entries BLOB NOT NULL, checksum INTEGER NOT NULL,
             UNIQUE (job, block)
         );"
    ))?;
    for table in ["jobs", "workers", "bars", "disputes", "efforts"] {
        rows::create_table(connection, table)?;
    }
    Ok(connection.execute_batch("COMMIT")?)
}
