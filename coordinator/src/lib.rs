//! The nqueens coordinator: it hands a job's units to workers, checks and stores their subtotals, and adds them up.
//!
//! [`run`] is the daemon. [`LocalJob`] keeps a count on one machine in the same store, and [`StoreReader`] reads one.

mod arbiter;
mod board;
mod config;
mod engine;
mod estimate;
mod job_log;
mod limits;
mod links;
mod local;
mod monitor;
mod records;
mod scheduler;
mod service;
#[cfg(test)]
mod simulation;
mod store;
mod units;
mod web;

use std::{pin::pin, sync::Arc, time::Duration};

pub use config::{Config, CoordinatorError, ServerTls};
pub use local::LocalJob;
pub use store::{StoreError, StoreReader};
use tokio::{net::TcpListener, task::spawn_blocking, time::timeout};
use tokio_util::sync::CancellationToken;
use tracing::{field::display, info};

use crate::{engine::Engine, monitor::Monitor, service::Gate, store::Store};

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
    let state = config.state.clone();
    let (store, contents) = tokio::select! {
        opened = spawn_blocking(move || Store::open(&state)) => opened.map_err(system_failure)??,
        () = &mut shutdown => return Ok(()),
    };
    let (engine, mut engine_ending) = Engine::start(&config, store, contents)?;
    let _stop_engine = StopOnDrop(&engine);
    let gate = Arc::new(Gate { client: config.client_token.clone(), worker: config.worker_token.clone() });
    let stopping = CancellationToken::new();
    let _stop_tasks = stopping.drop_guard_ref();

    let grpc = async { service::serve(server, grpc, &config, &engine, &gate, &stopping).await.map_err(system_failure) };
    let http = async {
        let Some(listener) = http else { return Ok(()) };
        let monitor = Monitor { engine: engine.clone(), gate: Arc::clone(&gate) };
        web::serve(listener, monitor, stopping.clone()).await.map_err(system_failure)
    };
    let mut servers = pin!(async { tokio::try_join!(grpc, http).map(drop) });
    let (state, tls) = (display(config.state.display()), config.tls.is_some());
    info!(%address, http = http_address.map(display), state, tls, "listening");

    tokio::select! {
        () = shutdown => {}
        failure = &mut servers => return failure,
        failure = &mut engine_ending => return Ok(failure.map_err(|_| system_failure("the engine panicked"))??),
    }
    stopping.cancel();
    // Whoever is still connected after this is cut off, and loses nothing by it.
    let _ = timeout(FAREWELL, servers).await;
    engine.stop();
    engine_ending.await.map_err(|_| system_failure("the engine panicked"))??;
    info!("coordinator stopped");
    Ok(())
}

fn system_failure(cause: impl ToString) -> CoordinatorError {
    CoordinatorError::System(cause.to_string())
}

struct StopOnDrop<'a>(&'a Engine);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}
