//! Why a user's command on a job is not carried out.

use nqueens_proto::work::JobId;

use crate::{ledger::Unreadable, limits::MAX_OPEN_JOBS};

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum JobError {
    #[error("there is no job {0}")]
    NotFound(JobId),
    #[error("job {id} cannot be {action}: it {state}")]
    WrongState { id: JobId, action: &'static str, state: &'static str },
    #[error("there are already {MAX_OPEN_JOBS} unfinished jobs, which is the limit: wait for some, or cancel them")]
    TooMany,
    #[error("the request_id was already used for job {0}, which has {1}")]
    RequestIdTaken(JobId, &'static str),
    #[error("{0}")]
    Invalid(String),
    #[error("the store is damaged: {0}")]
    Damaged(#[from] Unreadable),
}
