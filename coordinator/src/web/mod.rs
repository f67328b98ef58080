//! The read-only HTTP port: the status page at `/`, and Prometheus metrics at `/metrics`.

mod history;
mod metrics;
mod monitor;
mod routes;
mod status;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior};
use tokio_stream::StreamExt;
use tokio_util::sync::CancellationToken;

use self::history::History;
pub(crate) use self::monitor::Monitor;
use crate::service::{Port, Seats};

/// Further connections are closed at once, so that this port cannot use up the file descriptors that workers need.
const MAX_CONNECTIONS: usize = 256;
/// A connection carries one request, and has this long to send it and to read the answer.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(15);

/// Serves until `shutdown`, which also ends the open connections.
pub(crate) async fn serve(port: Port, monitor: Monitor, shutdown: CancellationToken) -> std::io::Result<()> {
    let history = Arc::new(Mutex::new(History::default()));
    let router = routes::router(monitor.clone(), Arc::clone(&history));
    tokio::select! {
        () = answer(port, router, shutdown.clone()) => {}
        () = record_history(&monitor, &history) => {}
        () = shutdown.cancelled() => {}
    }
    Ok(())
}

async fn answer(port: Port, router: Router, shutdown: CancellationToken) {
    let seats = Seats::new(MAX_CONNECTIONS, "connections to the status port");
    let (mut sockets, mut connections) = (port.connections("http/1.1", seats, shutdown), JoinSet::new());
    while let Some(socket) = sockets.next().await {
        while connections.try_join_next().is_some() {}
        let service = TowerToHyperService::new(router.clone());
        let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        connections.spawn(tokio::time::timeout(CONNECTION_TIMEOUT, connection));
    }
}

/// Samples whether or not anyone is looking, so that a page that has just been opened has a chart to show.
async fn record_history(monitor: &Monitor, history: &Mutex<History>) {
    let started = Instant::now();
    let mut ticks = tokio::time::interval(history::SAMPLE_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Some(snapshot) = monitor.snapshot().await {
            let mut history = history.lock().expect("recording a sample does not panic");
            history.record(started.elapsed(), snapshot.counters.units_done + snapshot.counters.rechecks);
        }
    }
}
