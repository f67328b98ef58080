//! The nqueens worker: solver threads, and the connection that keeps them supplied with units.
//!
//! [`run`] works for a coordinator.

mod config;
mod connection;
mod progress;
#[doc(hidden)]
pub mod session;
mod shared_session;

use std::{future, sync::Arc, time::Duration};

pub use config::{Config, WorkerError};
use nqueens_lib::{MAX_THREADS, Pool, PoolError};
use nqueens_proto::work::{self, Hello};
use nqueens_solver::{Counter, Engine, SCHEMES};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::{progress::Usage, shared_session::SharedSession};

const _: () = assert!(MAX_THREADS <= work::MAX_THREADS, "a coordinator would refuse the largest worker");

/// How long a stopping worker tries to hand its units back.
const FAREWELL: Duration = Duration::from_secs(1);

/// Works for a coordinator until `shutdown` completes or a limit in `config` is reached, and rides out outages.
///
/// Before it returns, it delivers what it has finished and hands back the rest.
pub async fn run(config: Config, shutdown: impl Future<Output = ()>) -> Result<(), WorkerError> {
    for (what, name) in [("the worker's name", &config.name), ("the machine's name", &config.machine)] {
        work::check_name(what, name).map_err(|cause| WorkerError::Name(cause.to_string()))?;
    }
    let pool = Pool::new(config.kernel, config.threads)?;
    Counter::new(config.kernel).map_err(PoolError::from)?.self_test()?;

    let hello = Hello {
        id: rand::random_range(1..=u64::MAX),
        name: config.name.clone(),
        threads: config.threads.get(),
        kernel: config.kernel.to_string(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        build: config.build.clone(),
        cpu: nqueens_lib::cpu_model(),
        schemes: SCHEMES.iter().map(|&scheme| scheme.to_owned()).collect(),
        machine: config.machine.clone(),
        engines: Engine::ALL.to_vec(),
    };
    let shared = Arc::new(SharedSession::new(hello.threads, config.kernel));
    let _stop_threads = LeaveOnDrop(&shared);
    let start = Usage::now(&shared);
    pool.spawn(&shared)?;
    info!(worker = hello.name, machine = hello.machine, threads = hello.threads, kernel = %hello.kernel, coordinator = %config.remote, "worker started");

    let leaving = CancellationToken::new();
    let mut connection = std::pin::pin!(connection::maintain(&config.remote, &hello, &shared, &leaving));
    let reason = tokio::select! {
        refusal = &mut connection => {
            log_stop(&shared, start, "refused by the coordinator");
            return refusal;
        }
        never = progress::log(&shared, config.progress_interval) => match never {},
        never = progress::watch_cpu(&shared, hello.threads) => match never {},
        () = shutdown => "asked to stop",
        () = when_set(config.max_runtime, sleep) => "maximum runtime reached",
        () = when_set(config.idle_timeout, |limit| idle_for(&shared, limit)) => "idle timeout reached",
    };
    shared.update(|session, _| session.leave());
    leaving.cancel();
    // Whatever goes wrong now, the coordinator requeues the units when their leases expire.
    let _ = timeout(FAREWELL, connection).await;
    log_stop(&shared, start, reason);
    Ok(())
}

fn log_stop(shared: &SharedSession, start: Usage, reason: &str) {
    let total = Usage::now(shared).since(start);
    let (units, cpu_percent) = (total.units, total.cpu_percent());
    let (core_seconds, wall_seconds) = (total.core_seconds(), total.wall_seconds());
    match shared.update(|session, _| session.undelivered()) {
        0 => info!(reason, units, core_seconds, wall_seconds, cpu_percent, "worker stopped"),
        undelivered => warn!(
            reason,
            undelivered,
            units,
            core_seconds,
            wall_seconds,
            cpu_percent,
            "worker stopped; its undelivered units will be counted again"
        ),
    }
}

struct LeaveOnDrop<'a>(&'a SharedSession);

impl Drop for LeaveOnDrop<'_> {
    fn drop(&mut self) {
        self.0.update(|session, _| session.leave());
    }
}

async fn when_set<F: Future<Output = ()>>(limit: Option<Duration>, wait: impl FnOnce(Duration) -> F) {
    match limit {
        Some(limit) => wait(limit).await,
        None => future::pending().await,
    }
}

async fn idle_for(shared: &SharedSession, limit: Duration) {
    loop {
        let idle = shared.update(|session, now| session.idle_time(now));
        if idle >= limit {
            return;
        }
        sleep(limit - idle).await;
    }
}
