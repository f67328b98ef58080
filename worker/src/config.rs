//! A worker's settings, and the ways in which it can fail.

use std::{num::NonZeroUsize, process, time::Duration};

use nqueens_lib::{PoolError, default_threads};
use nqueens_proto::Remote;
use nqueens_solver::{Kernel, SelfTestError};

/// A worker's settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    pub remote: Remote,
    /// Shown in logs and audit files. By default, the host's name and the process id.
    pub name: String,
    /// What would be at fault if a subtotal were wrong. By default, the host's name.
    ///
    /// The workers of one machine have one voice in a disagreement, and a bar covers them all.
    pub machine: String,
    /// What audit files call this program. By default, the version.
    pub build: String,
    pub threads: NonZeroUsize,
    pub kernel: Kernel,
    /// Stop after this long without a unit, whether or not the coordinator can be reached.
    pub idle_timeout: Option<Duration>,
    /// Stop this long after starting.
    pub max_runtime: Option<Duration>,
    /// How often a busy worker logs its progress.
    pub progress_interval: Duration,
}

impl Config {
    /// Every allowed CPU, the best kernel, and no time limits.
    pub fn new(remote: Remote) -> Self {
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        Self {
            remote,
            name: format!("{host}-{}", process::id()),
            machine: host,
            build: env!("CARGO_PKG_VERSION").to_owned(),
            threads: default_threads(),
            kernel: Kernel::best(),
            idle_timeout: None,
            max_runtime: None,
            progress_interval: Duration::from_secs(30),
        }
    }
}

/// Why a worker could not start or carry on. An outage is no error: the worker waits for it to end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorkerError {
    #[error("{0}")]
    Name(String),
    #[error(transparent)]
    Pool(#[from] PoolError),
    #[error(transparent)]
    SelfTest(#[from] SelfTestError),
    #[error("the coordinator at {url} refused this worker: {reason}")]
    Refused { url: String, reason: String },
}

impl WorkerError {
    /// Whether the settings are at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Name(_) | Self::Pool(PoolError::Kernel(_) | PoolError::TooManyThreads(_)))
    }
}
