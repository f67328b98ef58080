//! What a pool refuses, and how it fails.

use std::io;

use nqueens_solver::UnsupportedKernel;

/// The most threads that a [`Pool`](crate::Pool) may have.
pub const MAX_THREADS: usize = 4096;

/// Why units were not counted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum PoolError {
    #[error(transparent)]
    Kernel(#[from] UnsupportedKernel),
    #[error("{0} threads are too many: the most is {MAX_THREADS}")]
    TooManyThreads(usize),
    #[error("cannot start a thread: {0}; raise the limit on processes (`ulimit -u`), or use fewer threads")]
    Spawn(io::Error),
    #[error("cannot count unit {unit}: {reason}")]
    Failed { unit: u64, reason: String },
    #[error("stopped before every unit was counted")]
    Stopped,
}
