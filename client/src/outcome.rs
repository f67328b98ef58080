//! What an ended job has to give.

use anyhow::bail;
use nqueens_proto::v1::{Job, JobState, Notice};
use nqueens_trust::Code;

/// Whether the notice is of a barred machine or an unsettled dispute, with which a count is no answer.
fn is_doubt(notice: &Notice) -> bool {
    [Code::BARRED_MACHINE, Code::DISPUTED].iter().any(|code| code.0 == notice.code)
}

/// Why the job's count must not be used, and what mends it.
pub fn doubt(job: &Job) -> Option<String> {
    let doubts: Vec<_> = job.notices.iter().filter(|it| is_doubt(it)).map(|it| it.message.as_str()).collect();
    (!doubts.is_empty()).then(|| format!("job {}: {}", job.id, doubts.join("; ")))
}

/// Its notices, but for those that [`count`] fails with.
pub fn warnings(job: &Job) -> impl Iterator<Item = &str> {
    job.notices.iter().filter(|it| job.state() != JobState::Succeeded || !is_doubt(it)).map(|it| it.message.as_str())
}

/// In decimal. `None` for a part of a plan, which has no total.
pub fn count(job: &Job) -> anyhow::Result<Option<&str>> {
    match (job.state(), doubt(job)) {
        (JobState::Succeeded, None) => Ok(Some(job.solutions.as_str()).filter(|count| !count.is_empty())),
        (JobState::Succeeded, Some(doubt)) => bail!(doubt),
        (JobState::Cancelled, _) => bail!("job {} was cancelled", job.id),
        _ => bail!("job {} failed: {}", job.id, job.error),
    }
}
