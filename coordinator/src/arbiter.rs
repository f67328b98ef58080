//! The coordinator's own counting, for disputes that no third worker settles.

use std::{
    io,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use nqueens_solver::{Counter, Kernel};
use tracing::info;

use crate::{engine::Engine, scheduler::Arbitration};

const STACK_BYTES: usize = 8 << 20;

/// Starts a thread that counts one unit at a time, and ends with the channel.
pub(crate) fn spawn(engine: Engine, requests: mpsc::Receiver<Arbitration>) -> io::Result<()> {
    let arbitrate = move || {
        for request in requests {
            let (id, outcome) = (request.id, count(&request));
            engine.tell(move |scheduler, now| scheduler.on_arbitrated(id, outcome, now));
        }
    };
    thread::Builder::new().name("arbiter".to_owned()).stack_size(STACK_BYTES).spawn(arbitrate).map(drop)
}

fn count(Arbitration { id, plan, stop }: &Arbitration) -> Result<(u128, Duration), String> {
    info!(job = %id.job, unit = id.unit, "the coordinator counts a disputed unit");
    let mut counter = Counter::new(Kernel::best()).map_err(|error| error.to_string())?;
    counter.self_test().map_err(|error| error.to_string())?;
    let started = Instant::now();
    let subtotal = counter.count(plan, id.unit, stop).map_err(|error| error.to_string())?;
    Ok((subtotal, started.elapsed()))
}
