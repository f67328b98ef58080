//! A store's jobs and subtotals as the API's messages, for the `ExportJob` RPC and for reading with no coordinator.

use std::{io::Write, iter, path::Path};

use nqueens_proto::{v1, work::engine_name};

use super::wire;
use crate::{
    files::work_message,
    ledger::{Roster, Support},
    records::{Efforts, JobRecord, Vote},
    scheduler::JobView,
    store::{self, Fault, Snapshot, StoreError},
};

/// A store as it was when it was opened. It takes no lock and writes nothing, so it works beside a running coordinator
/// or count, and on a folder that is read-only.
pub struct StoreReader(Snapshot);

impl StoreReader {
    /// Never makes a store where there is none.
    pub fn open(dir: &Path) -> Result<Self, StoreError> {
        Snapshot::open(dir).map(Self)
    }

    /// Oldest first.
    pub fn jobs(&self) -> Vec<v1::Job> {
        self.0.jobs.iter().map(|job| self.describe(job)).collect()
    }

    fn describe(&self, (record, efforts): &(JobRecord, Efforts)) -> v1::Job {
        wire::job(&JobView::at_rest(record.clone(), efforts, &self.0.roster))
    }

    /// The messages that the `ExportJob` RPC sends. Damage shows as an error, after which nothing follows.
    pub fn export(
        self,
        id: &str,
    ) -> Result<impl Iterator<Item = Result<v1::ExportJobResponse, StoreError>> + use<>, StoreError> {
        let job = self.0.jobs.iter().find(|(job, _)| job.id().to_string() == id);
        let job = job.ok_or_else(|| Fault::NoSuchJob(id.chars().take(40).collect()).at(self.0.dir()))?;
        let (plan, imported) = (job.0.plan.json(), job.0.imports.clone().map(|imports| work_message(imports.work)));
        let header = v1::ExportJobResponse { job: Some(self.describe(job)), plan, units: Vec::new(), imported };
        let batches = self.0.units(&job.0, unit_result).map(move |batch| {
            let units = batch.map_err(|fault| fault.at(self.0.dir()))?;
            Ok(v1::ExportJobResponse { units, ..v1::ExportJobResponse::default() })
        });
        Ok(iter::once(Ok(header)).chain(batches))
    }

    /// Copies the store in `dir` as of one moment to the folder `to_dir`, and checks every subtotal of the copy.
    pub fn backup(dir: &Path, to_dir: &Path) -> Result<(), StoreError> {
        store::back_up(dir, to_dir)
    }

    /// As [`Self::backup`], but writes the copy as a tar archive of the folder's files.
    pub fn backup_to(dir: &Path, out: impl Write) -> Result<(), StoreError> {
        store::back_up_as_tar(dir, out)
    }
}

pub(crate) fn unit_result(unit: u64, counted: Vote, support: Support, roster: &Roster) -> v1::UnitResult {
    let who = |vote: Vote| {
        let speaker = roster.speaker(vote.worker);
        (speaker.worker.to_owned(), speaker.machine.to_owned(), engine_name(vote.engine))
    };
    let (worker, machine, engine) = who(counted);
    let (confirmed_by, confirmed_by_machine, confirmed_by_engine) =
        if let Support::Confirmed(second, _) = support { who(second) } else { Default::default() };
    let (solutions, disputed) = (counted.subtotal.to_string(), matches!(support, Support::Disputed(_)));
    v1::UnitResult {
        unit,
        solutions,
        worker,
        confirmed_by,
        machine,
        engine,
        confirmed_by_machine,
        confirmed_by_engine,
        disputed,
    }
}
