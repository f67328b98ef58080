//! Counting on this machine.

pub mod shard;
pub mod stored;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, panic, thread};

use anyhow::ensure;
use nqueens_lib::{Counted, Pool, PoolError};
use nqueens_proto::v1;
use nqueens_solver::{Answer, Check, Kernel, Plan, Sums};

use crate::progress::Progress;

const BATCH_INTERVAL: Duration = Duration::from_millis(200);

/// A plan, and the means to count it.
pub struct Count<'a> {
    pub plan: &'a Plan,
    pub pool: Pool,
    pub kernel: Kernel,
    pub threads: usize,
    pub machine: String,
    /// Fails once the time that the user allows is up.
    pub in_time: &'a dyn Fn() -> anyhow::Result<()>,
}

impl Count<'_> {
    /// Counts the whole plan, and keeps only the sums.
    pub fn sums(&self) -> anyhow::Result<Sums> {
        let plan = self.plan;
        let (mut sums, mut units_done, mut cost_done) = (Sums::default(), 0, 0);
        let total_cost = plan.total_cost() as f64;
        let mut progress = Progress::start(0.0);
        self.units(0..plan.units(), |batch| {
            for counted in batch {
                sums.add(plan.part(counted.unit), counted.subtotal)?;
                units_done += 1;
                cost_done += u128::from(plan.cost(counted.unit));
            }
            progress.advance(cost_done as f64 / total_cost, units_done, plan.units());
            Ok(())
        })?;
        ensure!(units_done == plan.units(), "{units_done} units were counted, and the plan has {}", plan.units());
        Ok(sums)
    }

    /// Counts units, and hands the finished ones to `on_batch` at a steady interval and at the end.
    ///
    /// `on_batch` runs on the calling thread, so solver threads never wait for a disk or a terminal. Its error stops them.
    fn units(
        &self,
        units: impl Iterator<Item = u64> + Send,
        mut on_batch: impl FnMut(Vec<Counted>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Count { plan, pool, in_time, .. } = *self;
        let stop = AtomicBool::new(false);
        let finished = Mutex::new(Vec::new());
        let finished = || finished.lock().unwrap_or_else(PoisonError::into_inner);
        let (running, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let counting = thread::Builder::new()
                .spawn_scoped(scope, || {
                    let _running = running;
                    pool.count(plan, units, &stop, |counted| finished().push(counted))
                })
                .map_err(PoolError::Spawn)?;
            loop {
                let is_last = ended.recv_timeout(BATCH_INTERVAL) == Err(mpsc::RecvTimeoutError::Disconnected);
                let batch = mem::take(&mut *finished());
                on_batch(batch)
                    .and_then(|()| if is_last { Ok(()) } else { in_time() })
                    .inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
                if is_last {
                    return Ok(counting.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
                }
            }
        })
    }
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
