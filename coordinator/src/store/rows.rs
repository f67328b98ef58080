//! Single rows, in and out. Nothing is returned that has not passed its checksum.

use nqueens_proto::work::JobId;
use rusqlite::{Connection, Row, params};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    block::{self, Decoder},
    error::Fault,
    files::{APPLICATION_ID, DATABASE_FILE, FORMAT, LOCK_FILE},
};
use crate::records::Block;

/// Makes a table of JSON records, and its column in `totals`.
pub(super) fn create_table(connection: &Connection, name: &str) -> Result<(), Fault> {
    Ok(connection.execute_batch(&format!(
        "CREATE TABLE {name} (id INTEGER PRIMARY KEY, record TEXT NOT NULL, checksum INTEGER NOT NULL);
         ALTER TABLE totals ADD COLUMN {name} INTEGER NOT NULL DEFAULT 0;"
    ))?)
}

pub(super) fn number(connection: &Connection, query: &str) -> Result<i64, Fault> {
    Ok(connection.query_row(query, [], |row| row.get(0))?)
}

pub(super) fn format(connection: &Connection) -> Result<i64, Fault> {
    match (number(connection, "PRAGMA application_id")?, number(connection, "PRAGMA user_version")?) {
        (APPLICATION_ID, format @ 1..=FORMAT) => Ok(format),
        (APPLICATION_ID, format) if format > FORMAT => Err(Fault::Newer(format)),
        _ => Err(Fault::Damaged(format!("{DATABASE_FILE} is not an nqueens database"))),
    }
}

pub(super) fn check_commits(commits: u64, commits_seen: u64) -> Result<(), Fault> {
    if commits >= commits_seen {
        return Ok(());
    }
    Err(Fault::Damaged(format!(
        "{DATABASE_FILE} holds {commits} of the {commits_seen} commits made to it, so jobs may be missing \
         (to go on with what is left, delete {LOCK_FILE})"
    )))
}

/// Every record of a table, with its id.
pub(super) fn records<T: DeserializeOwned>(connection: &Connection, table: &str) -> Result<Vec<(i64, T)>, Fault> {
    let mut select = connection.prepare(&format!("SELECT id, record, checksum FROM {table}"))?;
    let rows = select.query_and_then([], |row| {
        let (id, json): (i64, String) = (row.get(0)?, row.get(1)?);
        if checksum(id, 0, json.as_bytes()) != row.get::<_, u32>(2)? {
            return Err(Fault::Damaged(format!("one of its {table} fails its checksum")));
        }
        Ok((id, serde_json::from_str(&json).map_err(|error| from_later_release(&error))?))
    })?;
    let records = rows.collect::<Result<Vec<_>, Fault>>()?;
    let expected = number(connection, &format!("SELECT {table} FROM totals"))?;
    if records.len() as i64 != expected {
        return Err(Fault::Damaged(format!("it has {} {table} and should have {expected}", records.len())));
    }
    Ok(records)
}

/// A row that passes its checksum is as it was written, so what wrote it knew more than this release does.
pub(super) fn from_later_release(cause: &impl std::fmt::Display) -> Fault {
    Fault::Unusable(format!("it holds a job that needs a newer nqueens ({cause})"))
}

pub(super) fn put_record(connection: &Connection, table: &str, id: i64, record: &impl Serialize) -> Result<(), Fault> {
    let json = serde_json::to_string(record).expect("a record is plain data");
    let row = params![id, json, checksum(id, 0, json.as_bytes())];
    let update = format!("UPDATE {table} SET record = ?2, checksum = ?3 WHERE id = ?1");
    if connection.prepare_cached(&update)?.execute(row)? == 0 {
        connection.execute(&format!("INSERT INTO {table} VALUES (?1, ?2, ?3)"), row)?;
        connection.execute(&format!("UPDATE totals SET {table} = {table} + 1"), [])?;
    }
    Ok(())
}

pub(super) fn delete_record(connection: &Connection, table: &str, id: i64) -> Result<(), Fault> {
    let deleted = connection.execute(&format!("DELETE FROM {table} WHERE id = ?1"), [id])?;
    connection.execute(&format!("UPDATE totals SET {table} = {table} - ?1"), [deleted])?;
    Ok(())
}

/// The job's first blocks from index `from` on, at most `limit`.
pub(super) fn blocks(
    connection: &Connection,
    job: JobId,
    from: u64,
    limit: usize,
    decoder: Decoder,
) -> Result<Vec<(u64, Block)>, Fault> {
    let select = "SELECT block, entries, checksum FROM blocks WHERE job = ?1 AND block >= ?2 ORDER BY block";
    let decode = |row: &Row<'_>| {
        let (index, bytes) = block_bytes(job, row)?;
        Ok((index, block::decode(index, &bytes, decoder)?))
    };
    connection.prepare_cached(select)?.query_and_then(params![job.0 as i64, from], decode)?.take(limit).collect()
}

pub(super) fn append_to_block(connection: &Connection, job: JobId, index: u64, entries: &Block) -> Result<(), Fault> {
    let mut select =
        connection.prepare_cached("SELECT block, entries, checksum FROM blocks WHERE job = ?1 AND block = ?2")?;
    let stored =
        select.query_and_then(params![job.0 as i64, index], |row| block_bytes(job, row))?.next().transpose()?;
    put_block(connection, job, index, stored.unwrap_or_default().1, entries)
}

/// Replaces a block with `bytes`, followed by `entries`.
pub(super) fn put_block(
    connection: &Connection,
    job: JobId,
    index: u64,
    mut bytes: Vec<u8>,
    entries: &Block,
) -> Result<(), Fault> {
    block::append(&mut bytes, entries);
    let upsert = "INSERT INTO blocks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET entries = ?3, checksum = ?4";
    connection.prepare_cached(upsert)?.execute(params![
        job.0 as i64,
        index,
        bytes,
        checksum(job.0 as i64, index, &bytes)
    ])?;
    Ok(())
}

fn block_bytes(job: JobId, row: &Row<'_>) -> Result<(u64, Vec<u8>), Fault> {
    let (index, bytes): (u64, Vec<u8>) = (row.get(0)?, row.get(1)?);
    if checksum(job.0 as i64, index, &bytes) != row.get::<_, u32>(2)? {
        return Err(Fault::Damaged(format!("block {index} of job {job} fails its checksum")));
    }
    Ok((index, bytes))
}

/// Covers the row's key too, so that a row cannot pass for another.
fn checksum(id: i64, index: u64, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&id.to_le_bytes());
    hasher.update(&index.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize()
}
