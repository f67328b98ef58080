//! What takes too long for the driver's own thread: counting a disputed unit, and building a plan.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
    time::Instant,
};

use nqueens_solver::{Counter, Kernel, Plan};
use tracing::info;

use crate::scheduler::{Arbitration, Recount};

const STACK_BYTES: usize = 8 << 20;

/// Runs `task` on a thread of its own. `on_end` is called exactly once, even if the task panics or cannot start.
pub(super) fn spawn<T>(
    name: &str,
    task: impl FnOnce() -> Result<T, String> + Send + 'static,
    on_end: impl Fn(Result<T, String>) + Send + Sync + 'static,
) {
    let on_end = Arc::new(on_end);
    let from_thread = Arc::clone(&on_end);
    let run = move || {
        from_thread(catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|_| Err("the solver panicked".to_owned())))
    };
    if let Err(error) = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(run) {
        on_end(Err(format!("cannot start a thread: {error}")));
    }
}

pub(super) fn recount(arbitration: &Arbitration) -> Result<Recount, String> {
    let Arbitration { id, plan, stop, .. } = arbitration;
    info!(job = %id.job, unit = id.unit, "the coordinator counts a disputed unit");
    let plan = Plan::from_spec(plan).map_err(|error| error.to_string())?;
    let mut counter = Counter::new(Kernel::best()).map_err(|error| error.to_string())?;
    let (engines, started) = (arbitration.engines(plan.engines(id.unit)), Instant::now());
    let count =
        |engine| Ok((engine, counter.count_with(&plan, id.unit, engine, stop).map_err(|error| error.to_string())?));
    let counts: Vec<_> = engines.into_iter().map(count).collect::<Result<_, String>>()?;
    let elapsed = started.elapsed();
    // Engines that differ have shown their fault already. Otherwise a machine is about to be barred on this one's word.
    if counts.iter().all(|count| count.1 == counts[0].1) {
        counter.self_test().map_err(|error| error.to_string())?;
    }
    Ok((counts, elapsed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_panics_still_ends() {
        let (sender, ending) = std::sync::mpsc::channel::<Result<(), String>>();
        spawn("doomed", || panic!("as the test wants"), move |outcome| sender.send(outcome).unwrap());
        assert_eq!(ending.recv().unwrap(), Err("the solver panicked".to_owned()));
    }
}
