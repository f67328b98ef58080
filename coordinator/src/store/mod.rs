//! Jobs and their subtotals, in one SQLite file.
//!
//! SQLite makes a commit atomic and durable, but it does not notice a flipped bit, and it takes a damaged log for a
//! shorter one. So every row has a checksum, every job states what its entries add up to, `totals` states how many jobs
//! and workers there are, and the lock file states how many commits there have been.

mod block;
mod error;
mod read;
mod reader;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, btree_map},
    fs::{self, File, TryLockError},
    io::{Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use nqueens_proto::work::JobId;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, config::DbConfig, params};
use serde::Serialize;

use self::block::Block;
pub(crate) use self::{error::Fault, read::Contents};
pub use self::{error::StoreError, reader::StoreReader};
use crate::records::{Change, Entry};

/// The version of the tables, the blocks and the records. `fixtures/` has a store of every version ever released.
const FORMAT: i64 = 1;
/// "NQUE", in the SQLite header.
const APPLICATION_ID: i64 = 0x4e51_5545;
const DATABASE_FILE: &str = "nqueens.db";
const LOCK_FILE: &str = "nqueens.lock";
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

const SCHEMA: &str = "
    CREATE TABLE totals (commits INTEGER NOT NULL, jobs INTEGER NOT NULL, workers INTEGER NOT NULL);
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, record TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE workers (id INTEGER PRIMARY KEY, record TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE blocks (
        job INTEGER NOT NULL, block INTEGER NOT NULL, entries BLOB NOT NULL, checksum INTEGER NOT NULL,
        UNIQUE (job, block)
    );
    INSERT INTO totals VALUES (0, 0, 0);
";

/// The one writer of a folder.
pub(crate) struct Store {
    dir: PathBuf,
    connection: Connection,
    /// After the connection, so that the lock outlasts it.
    lock: File,
}

impl Store {
    /// Makes the folder and the store if there are none, and checks what is there.
    pub fn open(dir: &Path) -> Result<(Self, Contents), StoreError> {
        Self::try_open(dir).map_err(|fault| fault.at(dir))
    }

    fn try_open(dir: &Path) -> Result<(Self, Contents), Fault> {
        if dir.exists() && !dir.is_dir() {
            return Err(Fault::Unusable("that is a file, and a store is a folder".to_owned()));
        }
        fs::create_dir_all(dir)?;
        let lock = File::options().create(true).truncate(false).write(true).open(dir.join(LOCK_FILE))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Fault::Locked,
            TryLockError::Error(error) => error.into(),
        })?;

        let commits_seen = read::commits_seen(dir);
        let path = dir.join(DATABASE_FILE);
        // Checked first, because SQLite would start an empty file afresh and delete its log.
        if commits_seen > 0 && !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(read::rolled_back(0, commits_seen));
        }
        let connection = Connection::open(path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // A store that turns out to be damaged is left as it was found.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if commits_seen == 0 && read::is_blank(&connection)? {
            connection.execute_batch(&format!(
                "PRAGMA auto_vacuum = INCREMENTAL; BEGIN; PRAGMA application_id = {APPLICATION_ID};
                 PRAGMA user_version = {FORMAT}; {SCHEMA} COMMIT;"
            ))?;
        }
        read::check_format(&connection)?;
        read::check_pages(&connection)?;
        let contents = read::contents(&connection, commits_seen)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA journal_size_limit = 16777216;",
        )?;
        Ok((Self { dir: dir.to_owned(), connection, lock }, contents))
    }

    /// When this returns, the changes survive a power cut. After an error, the store must not be used again.
    pub fn commit(&mut self, changes: &[Change]) -> Result<(), StoreError> {
        self.try_commit(changes).map_err(|fault| fault.at(&self.dir))
    }

    fn try_commit(&mut self, changes: &[Change]) -> Result<(), Fault> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut batch = Batch { transaction, blocks: BTreeMap::new() };
        changes.iter().try_for_each(|change| batch.apply(change))?;
        let commits = batch.commit()?;
        // Not synced: a count that lags behind the database only notices less.
        self.lock.rewind()?;
        self.lock.write_all(format!("{commits:020}\n").as_bytes())?;
        Ok(())
    }
}

/// One transaction. A block is written once, however many of its entries change.
struct Batch<'a> {
    transaction: Transaction<'a>,
    blocks: BTreeMap<(JobId, u64), Block>,
}

impl Batch<'_> {
    /// Bounds the memory that taking back a prolific worker's units needs.
    const MOST_BLOCKS: usize = 2048;

    fn apply(&mut self, change: &Change) -> Result<(), Fault> {
        match change {
            Change::Job(job) => self.put_record("jobs", job.id as i64, job),
            Change::Worker(worker) => self.put_record("workers", worker.key.0.into(), worker),
            Change::Entry(id, entry) => self.set_entry(id.job, id.unit, Some(*entry)),
            Change::Retract(job, units) => units.iter().try_for_each(|unit| self.set_entry(*job, unit, None)),
            Change::Delete(job) => self.delete(*job),
        }
    }

    fn put_record(&self, table: &str, id: i64, record: &impl Serialize) -> Result<(), Fault> {
        let json = serde_json::to_string(record).expect("a record is plain data");
        let row = params![id, json, checksum(id, 0, json.as_bytes())];
        let update = format!("UPDATE {table} SET record = ?2, checksum = ?3 WHERE id = ?1");
        if self.transaction.prepare_cached(&update)?.execute(row)? == 0 {
            self.transaction.execute(&format!("INSERT INTO {table} VALUES (?1, ?2, ?3)"), row)?;
            self.transaction.execute(&format!("UPDATE totals SET {table} = {table} + 1"), [])?;
        }
        Ok(())
    }

    fn set_entry(&mut self, job: JobId, unit: u64, entry: Option<Entry>) -> Result<(), Fault> {
        if self.blocks.len() >= Self::MOST_BLOCKS {
            self.write_blocks()?;
        }
        let index = unit / block::UNITS;
        let block = match self.blocks.entry((job, index)) {
            btree_map::Entry::Occupied(block) => block.into_mut(),
            btree_map::Entry::Vacant(place) => {
                let select = "SELECT block, entries, checksum FROM blocks WHERE job = ?1 AND block = ?2";
                let mut select = self.transaction.prepare_cached(select)?;
                let stored =
                    select.query_row(params![job.0 as i64, index], |row| Ok(read::block(job, row))).optional()?;
                place.insert(stored.transpose()?.unwrap_or_default())
            }
        };
        block.set(unit, entry);
        Ok(())
    }

    fn write_blocks(&mut self) -> Result<(), Fault> {
        let mut upsert = self.transaction.prepare_cached(
            "INSERT INTO blocks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET entries = ?3, checksum = ?4",
        )?;
        for ((job, index), block) in std::mem::take(&mut self.blocks) {
            let (job, bytes) = (job.0 as i64, block.encode());
            upsert.execute(params![job, index, bytes, checksum(job, index, &bytes)])?;
        }
        Ok(())
    }

    fn delete(&mut self, job: JobId) -> Result<(), Fault> {
        self.blocks.retain(|&(owner, _), _| owner != job);
        self.transaction.execute("DELETE FROM blocks WHERE job = ?1", [job.0 as i64])?;
        let deleted = self.transaction.execute("DELETE FROM jobs WHERE id = ?1", [job.0 as i64])?;
        self.transaction.execute("UPDATE totals SET jobs = jobs - ?1", [deleted])?;
        // Each step gives one page back to the file system.
        let mut vacuum = self.transaction.prepare("PRAGMA incremental_vacuum")?;
        let mut steps = vacuum.query([])?;
        while steps.next()?.is_some() {}
        Ok(())
    }

    /// Returns the number of commits so far.
    fn commit(mut self) -> Result<u64, Fault> {
        self.write_blocks()?;
        let count = "UPDATE totals SET commits = commits + 1 RETURNING commits";
        let commits = self.transaction.prepare_cached(count)?.query_row([], |row| row.get(0))?;
        self.transaction.commit()?;
        Ok(commits)
    }
}

/// Covers the row's key too, so that a row cannot pass for another.
fn checksum(id: i64, index: u64, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&id.to_le_bytes());
    hasher.update(&index.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize()
}
