//! Reading a store without its owner's lock, whether or not its owner is running. Nothing in its folder is made or changed.

use std::{
    fs::File,
    io::ErrorKind,
    iter,
    path::{Path, PathBuf},
    sync::Arc,
};

use nqueens_solver::Sums;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, config::DbConfig};

use super::{
    database::Database,
    error::{Fault, StoreError},
    files::{self, BUSY_TIMEOUT, DATABASE_FILE, FORMAT, LOCK_FILE},
    format1, format2, readers, rows,
};
use crate::{
    ledger::{self, Archive, Roster, Standing, Support, Terms, for_each_unit},
    records::{BLOCK_UNITS, Efforts, JobRecord, Vote},
};

/// An exported batch stays under 2.5 MiB, even with the longest names.
const BLOCKS_PER_BATCH: usize = 32;
/// Windows lets nobody else read a locked file.
const ERROR_LOCK_VIOLATION: i32 = 33;

/// A store of any format, as it was when it was opened.
pub(crate) struct Snapshot {
    dir: PathBuf,
    database: Database,
    _reading: Option<File>,
    pub roster: Arc<Roster>,
    /// Oldest first.
    pub jobs: Vec<(JobRecord, Efforts)>,
}

impl Snapshot {
    /// Never makes a store where there is none.
    pub(crate) fn open(dir: &Path) -> Result<Self, StoreError> {
        Self::of_file(dir, DATABASE_FILE).map_err(|fault| fault.at(dir))
    }

    pub(super) fn of_file(dir: &Path, name: &str) -> Result<Self, Fault> {
        let _reading = readers::join(dir);
        // Read before the snapshot is taken, so that a live writer cannot put it ahead.
        let commits_seen = if name == DATABASE_FILE { commits_seen(dir)? } else { 0 };
        let connection = connect(dir, name)?;
        connection.execute_batch("BEGIN")?;
        let format = rows::format(&connection)?;
        rows::check_commits(rows::number(&connection, "SELECT commits FROM totals")? as u64, commits_seen)?;
        let database = Database::new(connection);
        let (contents, database) = match format {
            FORMAT => (database.contents()?, database),
            2 => (format2::contents(&database)?, database),
            // Damage to one job shows when its units are read.
            _ => (format1::contents(&database)?.0, database.decoding_with(format1::decode_entry)),
        };
        Ok(Self {
            dir: dir.to_owned(),
            database,
            _reading,
            roster: Arc::new(Roster::new(contents.workers, contents.bars)),
            jobs: contents.jobs,
        })
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn database(&self) -> &Database {
        &self.database
    }

    /// What `describe` makes of a job's finished units, in batches, rising. The end is reached only if they add up to
    /// what the job states.
    pub(crate) fn units<T, F>(
        &self,
        job: &JobRecord,
        describe: F,
    ) -> impl Iterator<Item = Result<Vec<T>, Fault>> + use<T, F>
    where
        F: Fn(u64, Vote, Support, &Roster) -> T,
    {
        let (database, roster, job, terms) =
            (self.database.clone(), Arc::clone(&self.roster), job.clone(), Terms::of(job, &self.roster));
        let (mut from, mut units, mut sums) = (Some(0), 0, Sums::default());
        let mut next_batch = move || {
            let mismatch = || Fault::from(ledger::mismatch(job.id()));
            let Some(first) = from.take() else { return Ok(None) };
            let blocks = database.blocks(job.id(), first, BLOCKS_PER_BATCH)?;
            let Some(next) = blocks.last().map(|(last, _)| last + 1) else {
                return if (units, sums) == (job.tally.units, job.tally.sums) { Ok(None) } else { Err(mismatch()) };
            };
            let (mut batch, mut is_sound) = (Vec::with_capacity(blocks.len() * BLOCK_UNITS as usize), true);
            for (_, block) in blocks {
                for_each_unit(block, |unit, entries| {
                    if let Standing { counted: Some(vote), support, .. } = Standing::of(entries, &terms, &roster) {
                        is_sound &= job.has_unit(unit) && sums.add(job.plan.part(unit), vote.subtotal).is_ok();
                        batch.push(describe(unit, vote, support, &roster));
                    }
                });
            }
            units += batch.len() as u64;
            from = is_sound.then_some(next);
            if is_sound { Ok(Some(batch)) } else { Err(mismatch()) }
        };
        iter::from_fn(move || next_batch().transpose()).filter(|batch| !batch.as_ref().is_ok_and(Vec::is_empty))
    }
}

fn commits_seen(dir: &Path) -> Result<u64, Fault> {
    match File::open(dir.join(LOCK_FILE)).and_then(|lock| files::commits_seen(&lock)) {
        // A backup has no lock file.
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(0),
        Err(error) if cfg!(windows) && error.raw_os_error() == Some(ERROR_LOCK_VIOLATION) => Ok(0),
        commits => Ok(commits?),
    }
}

/// SQLite makes a missing log and index even for a reader. That takes write access, and if another user reads, it
/// leaves files that the coordinator may not open. So it is told to do without whichever is missing.
fn connect(dir: &Path, name: &str) -> Result<Connection, Fault> {
    let path = dir.join(name);
    if !path.try_exists()? {
        return Err(Fault::Missing);
    }
    let has = |suffix| dir.join(format!("{name}-{suffix}")).try_exists();
    let (has_log, has_index) = (has("wal")?, has("shm")?);
    let query = match (has_log, has_index) {
        (false, _) => "?immutable=1",
        (true, false) if cfg!(unix) => "?vfs=unix-none",
        _ => "",
    };
    let uri = format!("file:{}{query}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    // SQLite's own message would quote the URI. Opening the file to ask why would drop this process's locks on it.
    let connection = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)
        .map_err(|_| Fault::Unusable(format!("{name} cannot be opened: check that this user may read it")))?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    if has_log && !has_index && cfg!(unix) {
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(connection)
}
