//! Reading a store. Nothing is returned that has not been checked.

use std::{collections::HashMap, fs, path::Path};

use nqueens_proto::work::JobId;
use nqueens_solver::{Plan, PlanSpec};
use rusqlite::{Connection, Row, params};
use serde::de::DeserializeOwned;

use super::{APPLICATION_ID, DATABASE_FILE, FORMAT, Fault, LOCK_FILE, block::Block, checksum};
use crate::{
    estimate::Sample,
    records::{Entry, JobRecord, Tally, WorkerRecord},
    scheduler::Book,
};

/// An exported batch stays under 2 MiB, even with the longest names.
const ENTRIES_PER_BATCH: usize = 4096;

/// What a scheduler starts from.
#[derive(Default)]
pub(crate) struct Contents {
    pub workers: Vec<WorkerRecord>,
    /// An open job has its book.
    pub jobs: Vec<(JobRecord, Option<Book>)>,
}

/// What the lock file says, or 0.
pub(super) fn commits_seen(dir: &Path) -> u64 {
    fs::read_to_string(dir.join(LOCK_FILE)).ok().and_then(|text| text.trim().parse().ok()).unwrap_or(0)
}

pub(super) fn rolled_back(commits: u64, commits_seen: u64) -> Fault {
    Fault::Damaged(format!(
        "{DATABASE_FILE} holds {commits} of the {commits_seen} commits made to it, so jobs may be missing \
         (to go on with what is left, delete {LOCK_FILE})"
    ))
}

fn number(connection: &Connection, query: &str) -> Result<i64, Fault> {
    Ok(connection.query_row(query, [], |row| row.get(0))?)
}

pub(super) fn is_blank(connection: &Connection) -> Result<bool, Fault> {
    Ok(number(connection, "PRAGMA user_version")? == 0
        && number(connection, "SELECT count(*) FROM sqlite_schema")? == 0)
}

pub(super) fn check_format(connection: &Connection) -> Result<(), Fault> {
    match (number(connection, "PRAGMA application_id")?, number(connection, "PRAGMA user_version")?) {
        (APPLICATION_ID, FORMAT) => Ok(()),
        (APPLICATION_ID, format) if format > FORMAT => Err(Fault::Newer(format)),
        _ => Err(Fault::Damaged(format!("{DATABASE_FILE} is not an nqueens database"))),
    }
}

pub(super) fn check_pages(connection: &Connection) -> Result<(), Fault> {
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Fault::Damaged(verdict.replace('\n', " "))) }
}

/// The jobs, oldest first, and the workers.
pub(super) fn records(
    connection: &Connection,
    commits_seen: u64,
) -> Result<(Vec<JobRecord>, Vec<WorkerRecord>), Fault> {
    let commits = number(connection, "SELECT commits FROM totals")? as u64;
    if commits < commits_seen {
        return Err(rolled_back(commits, commits_seen));
    }
    let mut jobs: Vec<JobRecord> = table(connection, "jobs")?;
    jobs.sort_by_key(|job| job.number);
    Ok((jobs, table(connection, "workers")?))
}

fn table<T: DeserializeOwned>(connection: &Connection, name: &str) -> Result<Vec<T>, Fault> {
    let mut select = connection.prepare(&format!("SELECT id, record, checksum FROM {name}"))?;
    let rows = select.query_and_then([], |row| {
        let (id, json): (i64, String) = (row.get(0)?, row.get(1)?);
        if checksum(id, 0, json.as_bytes()) != row.get::<_, u32>(2)? {
            return Err(Fault::Damaged(format!("one of its {name} fails its checksum")));
        }
        serde_json::from_str(&json).map_err(|error| from_later_release(&error))
    })?;
    let records = rows.collect::<Result<Vec<T>, Fault>>()?;
    let expected = number(connection, &format!("SELECT {name} FROM totals"))?;
    if records.len() as i64 != expected {
        return Err(Fault::Damaged(format!("it has {} {name} and should have {expected}", records.len())));
    }
    Ok(records)
}

/// A row that passes its checksum is as it was written, so what wrote it knew more than this release does.
fn from_later_release(cause: &impl std::fmt::Display) -> Fault {
    Fault::Unusable(format!("it holds a job that needs a newer nqueens ({cause})"))
}

pub(super) fn plan(job: &JobRecord) -> Result<Plan, Fault> {
    let plan = Plan::from_spec(&job.plan).map_err(|error| from_later_release(&error))?;
    if plan.units() != job.units_total {
        return Err(Fault::Damaged(format!("job {} does not have its plan's number of units", job.id())));
    }
    Ok(plan)
}

pub(super) fn contents(connection: &Connection, commits_seen: u64) -> Result<Contents, Fault> {
    let (records, workers) = records(connection, commits_seen)?;
    let mut plans: HashMap<PlanSpec, Plan> = HashMap::new();
    let mut jobs = Vec::new();
    for mut record in records {
        let mut book = None;
        if record.state.is_open() {
            let plan = plans.get(&record.plan).cloned().map_or_else(|| plan(&record), Ok)?;
            plans.insert(record.plan.clone(), plan.clone());
            book = Some(restore(connection, &mut record, plan)?);
        }
        jobs.push((record, book));
    }
    Ok(Contents { workers, jobs })
}

fn restore(connection: &Connection, record: &mut JobRecord, plan: Plan) -> Result<Book, Fault> {
    // Costs are estimates, which another release may make differently.
    let has_new_costs = record.cost_total != plan.total_cost();
    if has_new_costs {
        (record.cost_total, record.cost_done, record.sample) = (plan.total_cost(), 0, Sample::default());
    }
    let mut book = Book::new(plan.clone());
    let mut entries = Entries::new(record, plan.clone());
    while let Some(batch) = entries.next_batch(connection)? {
        for (unit, entry) in batch {
            book.restore(unit, entry).map_err(|overflow| Fault::Damaged(overflow.to_string()))?;
            if has_new_costs {
                record.cost_done += u128::from(plan.cost(unit));
                record.sample.add(plan.cost(unit), entry.vote.subtotal);
            }
        }
    }
    Ok(book)
}

/// A row of `SELECT block, entries, checksum`.
pub(super) fn block(job: JobId, row: &Row<'_>) -> Result<Block, Fault> {
    let (index, bytes): (u64, Vec<u8>) = (row.get(0)?, row.get(1)?);
    if checksum(job.0 as i64, index, &bytes) != row.get::<_, u32>(2)? {
        return Err(Fault::Damaged(format!("block {index} of job {job} fails its checksum")));
    }
    Block::decode(index, &bytes)
}

/// A job's entries in the order of their units. The end is reached only if they add up to what the job states.
pub(super) struct Entries {
    job: JobId,
    plan: Plan,
    expected: Tally,
    seen: Tally,
    next_unit: u64,
    next_block: u64,
}

impl Entries {
    pub fn new(record: &JobRecord, plan: Plan) -> Self {
        Self { job: record.id(), plan, expected: record.tally, seen: Tally::default(), next_unit: 0, next_block: 0 }
    }

    pub fn next_batch(&mut self, connection: &Connection) -> Result<Option<Vec<(u64, Entry)>>, Fault> {
        let job = self.job;
        let mismatch = || Fault::Damaged(format!("the subtotals of job {job} do not add up to its total"));
        let mut select = connection.prepare_cached(
            "SELECT block, entries, checksum FROM blocks WHERE job = ?1 AND block >= ?2 ORDER BY block",
        )?;
        let mut rows = select.query(params![job.0 as i64, self.next_block])?;
        let mut batch = Vec::new();
        while batch.len() < ENTRIES_PER_BATCH
            && let Some(row) = rows.next()?
        {
            batch.extend_from_slice(block(job, row)?.entries());
            self.next_block = row.get::<_, u64>(0)? + 1;
        }
        for (unit, entry) in &batch {
            if !(self.next_unit..self.plan.units()).contains(unit) {
                return Err(mismatch());
            }
            self.next_unit = unit + 1;
            self.seen.add(self.plan.part(*unit), entry).map_err(|_| mismatch())?;
        }
        if batch.is_empty() && self.seen != self.expected {
            return Err(mismatch());
        }
        Ok((!batch.is_empty()).then_some(batch))
    }
}
