//! How many callers there may be at once, and how long they may be silent.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::Status;
use tracing::warn;

use crate::limits::{MAX_CONNECTIONS, MAX_WORKERS};

/// A connection that goes silent is closed after this interval and the timeout.
pub(super) const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(20);
pub(super) const KEEPALIVE_TIMEOUT: Duration = Duration::from_secs(40);
/// The same for one that never begins to speak HTTP/2, and so gets no pings.
pub(super) const LONGEST_SILENCE: Duration = KEEPALIVE_INTERVAL.saturating_add(KEEPALIVE_TIMEOUT);
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Kept back for the store, the exports and the status page.
const RESERVED_FILES: u64 = 384;
/// Fewer connections than this are worth a warning before any is refused.
const FEW_CONNECTIONS: usize = 512;

/// A limit on how many of something there are at once.
#[derive(Clone)]
pub(crate) struct Seats {
    free: Arc<Semaphore>,
    refusal: String,
}

impl Seats {
    pub(crate) fn new(limit: usize, what: &str) -> Self {
        Self {
            free: Arc::new(Semaphore::new(limit)),
            refusal: format!("there are already {limit} {what}, which is the limit"),
        }
    }

    pub(crate) fn take(&self) -> Result<OwnedSemaphorePermit, Status> {
        Arc::clone(&self.free).try_acquire_owned().map_err(|_| Status::resource_exhausted(&self.refusal))
    }
}

/// What the process's limit on open files allows.
#[derive(Clone, Copy)]
pub(super) struct ConnectionLimit {
    files: u64,
    connections: usize,
}

impl ConnectionLimit {
    /// Raises the soft limit as far as the hard one allows.
    pub(super) fn raise() -> Self {
        let wanted = MAX_CONNECTIONS as u64 + RESERVED_FILES;
        let files = rlimit::increase_nofile_limit(wanted).unwrap_or(wanted).min(wanted);
        let limit = Self { files, connections: files.saturating_sub(RESERVED_FILES).max(files / 2) as usize };
        if limit.connections < FEW_CONNECTIONS {
            warn!(connections = limit.connections, "few connections are possible{}", limit.cause());
        }
        limit
    }

    pub(super) fn connections(self) -> Seats {
        self.seats(self.connections, "connections")
    }

    /// Workers get four fifths, so that clients can always get in.
    pub(super) fn workers(self) -> Seats {
        self.seats(MAX_WORKERS.min(self.connections * 4 / 5), "workers")
    }

    fn seats(self, limit: usize, what: &str) -> Seats {
        let mut seats = Seats::new(limit, what);
        if self.connections < MAX_CONNECTIONS {
            seats.refusal += &self.cause();
        }
        seats
    }

    fn cause(self) -> String {
        format!(
            ", because the coordinator may open only {} files: raise its hard limit (ulimit -Hn, or LimitNOFILE in systemd)",
            self.files
        )
    }
}
