//! Counting on this machine, for `count` and `verify`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, panic, thread};

use nqueens_proto::v1;
use nqueens_solver::{Answer, Check, Plan};
use nqueens_worker::{Counted, Pool};

const BATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Counts units, and hands the finished ones to `on_batch` at a steady interval and at the end.
///
/// `on_batch` runs on the calling thread, so solver threads never wait for a disk or a terminal. Its error stops them.
pub fn count_units(
    pool: &mut Pool,
    plan: &Plan,
    units: impl Iterator<Item = u64> + Send,
    mut on_batch: impl FnMut(Vec<Counted>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let stop = AtomicBool::new(false);
    let finished = Mutex::new(Vec::new());
    let finished = || finished.lock().unwrap_or_else(PoisonError::into_inner);
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let counting = thread::Builder::new().spawn_scoped(scope, || {
            let _running = running;
            pool.count(plan, units, &stop, |counted| finished().push(counted))
        })?;
        loop {
            let is_last = ended.recv_timeout(BATCH_INTERVAL) == Err(mpsc::RecvTimeoutError::Disconnected);
            let batch = mem::take(&mut *finished());
            on_batch(batch).inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
            if is_last {
                return Ok(counting.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
            }
        }
    })
}

/// How an answer compares with what is known, in the API's terms.
pub fn check(answer: &Answer) -> v1::Check {
    match answer.check {
        Check::MatchesOeis => v1::Check::MatchesOeis,
        Check::MatchesClaim => v1::Check::MatchesClaim,
        Check::DiffersFromClaim { .. } => v1::Check::DiffersFromClaim,
        _ => v1::Check::Unknown,
    }
}

pub fn claim_warning(answer: &Answer) -> Option<String> {
    let Check::DiffersFromClaim { claimed } = answer.check else { return None };
    Some(format!(
        "THIS COUNT DIFFERS FROM THE PUBLISHED CLAIM of {claimed}, which nobody has confirmed; one of the two is wrong"
    ))
}
