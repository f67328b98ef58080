//! Bringing a store of an older format up to today's.

use super::{database::Database, error::Fault, files::FORMAT, format1, format2};
use crate::records::{Change, Contents};

/// Rewrites the store in one transaction, so a crash leaves it in one format or the other.
pub(super) fn migrate(database: &Database, format: i64) -> Result<(), Fault> {
    database.transaction(|| {
        let Contents { workers, bars, disputes, jobs } =
            if format == 1 { format1::convert(database) } else { format2::contents(database) }?;
        for (job, efforts) in jobs {
            database.apply(&Change::Efforts(job.id(), efforts))?;
            database.apply(&Change::Job(Box::new(job)))?;
        }
        let disputes = disputes.into_iter().map(|dispute| Change::Dispute(Box::new(dispute)));
        let mut rest = workers.into_iter().map(Change::Worker).chain(bars.into_iter().map(Change::Bar)).chain(disputes);
        rest.try_for_each(|change| database.apply(&change))?;
        Ok(database.connection().execute_batch(&format!("PRAGMA user_version = {FORMAT}"))?)
    })
}
