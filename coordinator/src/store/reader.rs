//! Exports and backups, which read a store while its owner goes on writing.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    iter,
    path::{Path, PathBuf},
};

use nqueens_proto::v1;
use rusqlite::{Connection, OpenFlags};

use super::{
    BUSY_TIMEOUT, DATABASE_FILE, Fault, StoreError,
    read::{self, Entries},
};
use crate::{
    records::{Entry, JobRecord, Recheck, WorkerKey},
    scheduler::describe,
};

/// A store as it was when it was opened. It takes no lock, so it works beside a running coordinator or count.
pub struct StoreReader {
    dir: PathBuf,
    connection: Connection,
    jobs: Vec<JobRecord>,
    names: BTreeMap<WorkerKey, String>,
}

impl StoreReader {
    /// Never makes a store where there is none.
    pub fn open(dir: &Path) -> Result<Self, StoreError> {
        let open = || {
            // Read before the snapshot is taken, so that a live writer cannot put it ahead.
            let commits_seen = read::commits_seen(dir);
            let connection = connect(dir)?;
            connection.execute_batch("BEGIN")?;
            let (jobs, workers) = read::records(&connection, commits_seen)?;
            let names = workers.into_iter().map(|worker| (worker.key, worker.name));
            let names = names.chain([(WorkerKey::COORDINATOR, "coordinator".to_owned())]).collect();
            Ok(Self { dir: dir.to_owned(), connection, jobs, names })
        };
        open().map_err(|fault: Fault| fault.at(dir))
    }

    /// Oldest first.
    pub fn jobs(&self) -> Vec<v1::Job> {
        self.jobs.iter().map(describe).collect()
    }

    /// The messages that the `ExportJob` RPC sends. Damage shows as an error, after which nothing follows.
    pub fn export(
        self,
        id: &str,
    ) -> Result<impl Iterator<Item = Result<v1::ExportJobResponse, StoreError>> + use<>, StoreError> {
        let job = self.jobs.iter().find(|job| job.id().to_string() == id);
        let job = job.ok_or_else(|| Fault::NoSuchJob(id.chars().take(40).collect()).at(&self.dir))?;
        let header = v1::ExportJobResponse { job: Some(describe(job)), plan: job.plan_json(), units: Vec::new() };
        let mut entries = Some(Entries::new(job, read::plan(job).map_err(|fault| fault.at(&self.dir))?));
        let batches = iter::from_fn(move || {
            let batch = entries.as_mut()?.next_batch(&self.connection);
            let batch = batch.inspect_err(|_| entries = None).map_err(|fault| fault.at(&self.dir)).transpose()?;
            Some(batch.map(|batch| v1::ExportJobResponse {
                units: batch.into_iter().map(|(unit, entry)| self.unit_result(unit, entry)).collect(),
                ..v1::ExportJobResponse::default()
            }))
        });
        Ok(iter::once(Ok(header)).chain(batches))
    }

    fn unit_result(&self, unit: u64, Entry { vote, recheck }: Entry) -> v1::UnitResult {
        let name = |worker| self.names.get(&worker).cloned().unwrap_or_default();
        let confirmed_by = if let Recheck::Confirmed(worker) = recheck { name(worker) } else { String::new() };
        v1::UnitResult {
            unit,
            solutions: vote.subtotal.to_string(),
            worker: name(vote.worker),
            confirmed_by,
            ..v1::UnitResult::default()
        }
    }

    /// Copies the store in `dir` as of one moment to the folder `to_dir`, and checks every subtotal of the copy.
    pub fn backup(dir: &Path, to_dir: &Path) -> Result<(), StoreError> {
        let source = Self::open(dir)?.connection;
        let (partial, complete) = (to_dir.join("nqueens.db.partial"), to_dir.join(DATABASE_FILE));
        if complete.exists() {
            return Err(Fault::Exists.at(to_dir));
        }
        let copy = || -> Result<(), Fault> {
            fs::create_dir_all(to_dir)?;
            File::create(&partial)?;
            let name = partial.to_str().ok_or_else(|| Fault::Unusable("its path is not UTF-8".to_owned()))?;
            source.execute_batch("COMMIT")?;
            source.execute("VACUUM INTO ?1", [name])?;
            check_everything(&Connection::open(&partial)?)?;
            File::options().write(true).open(&partial)?.sync_all()?;
            Ok(fs::rename(&partial, &complete)?)
        };
        copy().map_err(|fault| {
            // The error that matters is the first one.
            let _ = fs::remove_file(&partial);
            if matches!(fault, Fault::Damaged(_)) { fault.at(dir) } else { fault.at(to_dir) }
        })
    }
}

fn connect(dir: &Path) -> Result<Connection, Fault> {
    let path = dir.join(DATABASE_FILE);
    if !path.try_exists()? {
        return Err(Fault::Missing);
    }
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    read::check_format(&connection)?;
    Ok(connection)
}

fn check_everything(connection: &Connection) -> Result<(), Fault> {
    for job in read::records(connection, 0)?.0 {
        let mut entries = Entries::new(&job, read::plan(&job)?);
        while entries.next_batch(connection)?.is_some() {}
    }
    Ok(())
}
