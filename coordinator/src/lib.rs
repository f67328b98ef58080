//! The nqueens coordinator: it hands a job's units to workers, checks and stores their subtotals, and adds them up.
//!
//! [`run`] is the daemon. [`LocalJob`] keeps a count on one machine in the same store, and [`StoreReader`] reads one.
//!
//! Each line imports only those below it:
//!
//! ```text
//! web  service  local     HTTP, gRPC and local counts. All protobuf is here
//! driver                  the thread that owns the scheduler and the store
//! store                   rows in, records out
//! scheduler               who counts what next
//! ledger                  what has been said of each unit, and what follows from it
//! records                 ids, votes and changes
//! ```

mod config;
mod driver;
#[doc(hidden)]
pub mod files;
mod ledger;
mod limits;
mod local;
mod plant;
mod records;
mod scheduler;
mod service;
#[cfg(test)]
mod simulation;
mod store;
mod web;

use std::{future::pending, pin::pin, sync::Arc, time::Duration};

pub use config::{Config, CoordinatorError, ServerTls};
pub use local::{LocalJob, LocalOptions, LocalStore};
pub use records::RecheckShare;
pub use service::StoreReader;
pub use store::StoreError;
use tokio::{net::TcpListener, task::spawn_blocking, time::timeout};
use tokio_util::sync::CancellationToken;
use tracing::{field::display, info};

use crate::{
    config::is_loopback,
    driver::{Driver, Restored},
    service::{Gate, Port, Tls},
    web::Monitor,
};

/// How long a stopping coordinator waits for its callers to hang up.
const FAREWELL: Duration = Duration::from_millis(500);

/// Serves gRPC on `grpc`, and the status page and metrics on `http`, until `shutdown` completes or the store fails.
pub async fn run(
    config: Config,
    grpc: TcpListener,
    http: Option<TcpListener>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), CoordinatorError> {
    run_with_probes(config, grpc, http, None, shutdown).await
}

/// As [`run`], and serves health checks alone on `probes`. That port has no TLS, so no expired certificate fails a probe.
pub async fn run_with_probes(
    config: Config,
    grpc: TcpListener,
    http: Option<TcpListener>,
    probes: Option<TcpListener>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), CoordinatorError> {
    let (address, http_address) = (grpc.local_addr()?, http.as_ref().map(TcpListener::local_addr).transpose()?);
    config.check(address, http_address).map_err(CoordinatorError::Config)?;
    let probe_address = probes.as_ref().map(TcpListener::local_addr).transpose()?;
    let tls = config.tls.as_ref().map(Tls::new).transpose().map_err(CoordinatorError::Config)?;
    let port = |listener, tls| Port { listener, tls, subnet_only: config.subnet_only };
    let grpc = port(grpc, tls.clone());
    // The status port takes the client token too, which must not cross a network in the clear.
    let http = http.map(|listener| port(listener, tls.clone().filter(|_| !http_address.iter().any(is_loopback))));
    let probes = probes.map(|listener| port(listener, None));

    let mut shutdown = pin!(shutdown);
    let (state, lease_timeout) = (config.state.clone(), config.lease_timeout);
    let restored = tokio::select! {
        opened = spawn_blocking(move || Restored::open(&state, lease_timeout)) => opened.map_err(system_failure)??,
        () = &mut shutdown => return Ok(()),
    };
    let (driver, mut driver_ending) = Driver::start(restored, config.progress_interval)?;
    let _stop_driver = StopOnDrop(&driver);
    let gate = Arc::new(Gate { client: config.client_token.clone(), worker: config.worker_token.clone() });
    let stopping = CancellationToken::new();
    let _stop_tasks = stopping.drop_guard_ref();

    let grpc = async { service::serve(grpc, probes, &config, &driver, &gate, &stopping).await.map_err(system_failure) };
    let http = async {
        let Some(port) = http else { return Ok(()) };
        let monitor = Monitor { driver: driver.clone(), gate: Arc::clone(&gate) };
        web::serve(port, monitor, stopping.clone()).await.map_err(system_failure)
    };
    let mut servers = pin!(async { tokio::try_join!(grpc, http).map(drop) });
    let renewals = async {
        match (&tls, &config.tls, &config.reload_tls) {
            (Some(tls), Some(first), Some(reload)) => tls.follow(first, reload).await,
            _ => pending().await,
        }
    };
    let (http, probes) = (http_address.map(display), probe_address.map(display));
    info!(%address, http, probes, state = %config.state.display(), tls = tls.is_some(), "listening");

    tokio::select! {
        () = shutdown => {}
        never = renewals => match never {},
        failure = &mut servers => return failure,
        failure = &mut driver_ending => return Ok(failure.map_err(|_| system_failure("the driver panicked"))??),
    }
    stopping.cancel();
    // Whoever is still connected after this is cut off, and loses nothing by it.
    let _ = timeout(FAREWELL, servers).await;
    driver.stop();
    driver_ending.await.map_err(|_| system_failure("the driver panicked"))??;
    info!("coordinator stopped");
    Ok(())
}

fn system_failure(cause: impl ToString) -> CoordinatorError {
    CoordinatorError::System(cause.to_string())
}

struct StopOnDrop<'a>(&'a Driver);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}
