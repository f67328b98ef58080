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

use std::{pin::pin, sync::Arc, time::Duration};

pub use config::{Config, CoordinatorError, ServerTls};
pub use local::{LocalJob, LocalOptions};
pub use service::StoreReader;
pub use store::StoreError;
use tokio::{net::TcpListener, task::spawn_blocking, time::timeout};
use tokio_util::sync::CancellationToken;
use tracing::{field::display, info};

use crate::{
    driver::{Driver, Restored},
    service::Gate,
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
    let (address, http_address) = (grpc.local_addr()?, http.as_ref().map(TcpListener::local_addr).transpose()?);
    config.check(address, http_address).map_err(CoordinatorError::Config)?;
    let server = service::server(config.tls.as_ref())?;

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

    let grpc = async { service::serve(server, grpc, &config, &driver, &gate, &stopping).await.map_err(system_failure) };
    let http = async {
        let Some(listener) = http else { return Ok(()) };
        let monitor = Monitor { driver: driver.clone(), gate: Arc::clone(&gate) };
        web::serve(listener, monitor, stopping.clone()).await.map_err(system_failure)
    };
    let mut servers = pin!(async { tokio::try_join!(grpc, http).map(drop) });
    let (state, tls) = (display(config.state.display()), config.tls.is_some());
    info!(%address, http = http_address.map(display), state, tls, "listening");

    tokio::select! {
        () = shutdown => {}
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
