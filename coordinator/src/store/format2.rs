//! Reading a store of format 2.
//!
//! Its rows and its blocks are today's, less some fields. It gave a worker's name for a machine that was not known,
//! forgot a bar that was lifted and when an imported count began, and kept warnings as words.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use nqueens_trust::Notice;
use serde::Deserialize;

use super::{database::Database, error::Fault, rows};
use crate::{
    ledger::{Ledger, Roster},
    records::{Bar, Contents, Imports},
};

#[derive(Deserialize)]
struct OldJob {
    id: u64,
    remarks: Vec<String>,
}

/// What the store holds, in today's records.
pub(super) fn contents(database: &Database) -> Result<Contents, Fault> {
    let mut contents = database.contents()?;
    let Contents { workers, bars, jobs, .. } = &mut contents;
    workers.iter_mut().filter(|worker| worker.machine == worker.name).for_each(|worker| worker.machine.clear());
    for worker in workers.iter() {
        if let Some(label) = worker.barred_as.as_ref().filter(|_| !bars.iter().any(|bar| bar.covers(worker.speaker())))
        {
            // Nobody knows when it was lifted, but it was before now.
            let lifted_at = SystemTime::now().duration_since(UNIX_EPOCH).ok();
            bars.push(Bar { lifted_at, ..Bar::new(worker.key, worker.speaker(), label != worker.speaker().label()) });
        }
    }

    let old_jobs = rows::records::<OldJob>(&database.connection(), "jobs")?;
    let remarks: BTreeMap<_, _> = old_jobs.into_iter().map(|(_, job)| (job.id, job.remarks)).collect();
    let mut ledger = Ledger::new(Roster::new(workers.clone(), bars.clone()), Vec::new(), Arc::new(database.clone()), 0);
    for (job, efforts) in jobs {
        job.notices = remarks[&job.id].iter().map(|remark| Notice::from_prose(remark)).collect();
        let is_imported = |&key| ledger.roster().worker(key).is_some_and(|worker| worker.id == 0);
        job.imports = efforts.keys().any(is_imported).then(Imports::default);
        let is_unplaced = |&key| ledger.roster().speaker(key).known_machine().is_none();
        if job.tally.confirmed > 0 && efforts.keys().any(is_unplaced) {
            // Its figures may rest on a name that passed for a machine. Damage shows when its units are read.
            if let Ok(Some(review)) = ledger.review(job, u64::MAX) {
                job.tally = review.account.tally();
                review.account.credit(efforts);
            }
        }
    }
    Ok(contents)
}
