//! An open database of any format, and what it holds in today's.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use nqueens_proto::work::JobId;
use rusqlite::Connection;

use super::{
    block::{self, Decoder},
    error::Fault,
    format3::{BarRow, DisputeRow, EffortsRow, JobRow, WorkerRow},
    rows,
};
use crate::{
    ledger::{Archive, Unreadable},
    records::{Block, Change, Contents, Efforts, JobRecord},
};

/// A connection that the store shares with the ledger, which reads the entries that it needs.
#[derive(Clone)]
pub(crate) struct Database {
    connection: Arc<Mutex<Connection>>,
    decoder: Decoder,
}

impl Database {
    pub(super) fn new(connection: Connection) -> Self {
        Self { connection: Arc::new(Mutex::new(connection)), decoder: block::decode_entry }
    }

    pub(super) fn decoding_with(&self, decoder: Decoder) -> Self {
        Self { decoder, ..self.clone() }
    }

    pub(super) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of a database in today's format.
    pub(super) fn contents(&self) -> Result<Contents, Fault> {
        fn values<Row: Into<T>, T>(rows: Vec<(i64, Row)>) -> Vec<T> {
            rows.into_iter().map(|(_, row)| row.into()).collect()
        }
        let connection = self.connection();
        let mut efforts: BTreeMap<i64, EffortsRow> = rows::records(&connection, "efforts")?.into_iter().collect();
        let mut jobs: Vec<JobRecord> = values(rows::records::<JobRow>(&connection, "jobs")?);
        jobs.sort_by_key(|job| job.number);
        let with_efforts = |job: JobRecord| {
            let efforts = efforts.remove(&(job.id as i64)).map(Efforts::from);
            (job, efforts.unwrap_or_default())
        };
        Ok(Contents {
            jobs: jobs.into_iter().map(with_efforts).collect(),
            workers: values(rows::records::<WorkerRow>(&connection, "workers")?),
            bars: values(rows::records::<BarRow>(&connection, "bars")?),
            disputes: values(rows::records::<DisputeRow>(&connection, "disputes")?),
        })
    }

    /// Runs `change` as one transaction, and undoes it if it fails.
    pub(super) fn transaction<T>(&self, change: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        self.connection().execute_batch("BEGIN IMMEDIATE")?;
        let outcome = change().and_then(|value| Ok(self.connection().execute_batch("COMMIT").map(|()| value)?));
        // SQLite may have rolled back already, and the error that matters is the first one.
        outcome.inspect_err(|_| drop(self.connection().execute_batch("ROLLBACK")))
    }

    pub(super) fn apply(&self, change: &Change) -> Result<(), Fault> {
        let connection = &*self.connection();
        match change {
            Change::Job(job) => rows::put_record(connection, "jobs", job.id as i64, &JobRow::from((**job).clone())),
            Change::Efforts(job, efforts) => {
                rows::put_record(connection, "efforts", job.0 as i64, &EffortsRow::from(efforts.clone()))
            }
            Change::Worker(worker) => {
                rows::put_record(connection, "workers", worker.key.0.into(), &WorkerRow::from(worker.clone()))
            }
            Change::Bar(bar) => rows::put_record(connection, "bars", bar.key.0.into(), &BarRow::from(bar.clone())),
            Change::Entries(job, index, entries) => rows::append_to_block(connection, *job, *index, entries),
            Change::Dispute(dispute) => {
                rows::put_record(connection, "disputes", dispute.number as i64, &DisputeRow::from((**dispute).clone()))
            }
            Change::Settled(number) => rows::delete_record(connection, "disputes", *number as i64),
            Change::Delete(job) => {
                connection.execute("DELETE FROM blocks WHERE job = ?1", [job.0 as i64])?;
                rows::delete_record(connection, "jobs", job.0 as i64)?;
                rows::delete_record(connection, "efforts", job.0 as i64)?;
                // Each step gives one page back to the file system.
                let mut vacuum = connection.prepare("PRAGMA incremental_vacuum")?;
                let mut steps = vacuum.query([])?;
                while steps.next()?.is_some() {}
                Ok(())
            }
        }
    }
}

impl Archive for Database {
    fn blocks(&self, job: JobId, from: u64, limit: usize) -> Result<Vec<(u64, Block)>, Unreadable> {
        Ok(rows::blocks(&self.connection(), job, from, limit, self.decoder)?)
    }
}
