//! The supply of a known list of tasks. The first that fails stops the others.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use nqueens_solver::{CountError, Counter};

use super::{
    error::PoolError,
    supply::{Supply, Unfinished},
};

pub(super) struct List<'a, I, W, F> {
    work: W,
    stop: &'a AtomicBool,
    state: Mutex<State<I, F>>,
}

struct State<I, F> {
    tasks: I,
    on_done: F,
    error: Option<PoolError>,
}

impl<'a, I, W, F> List<'a, I, W, F> {
    /// Each of the `tasks` comes with the unit that an error will name.
    pub(super) fn new(tasks: I, work: W, stop: &'a AtomicBool, on_done: F) -> Self {
        Self { work, stop, state: Mutex::new(State { tasks, on_done, error: None }) }
    }

    pub(super) fn fail(&self, error: PoolError) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).error.get_or_insert(error);
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(super) fn into_result(self) -> Result<(), PoolError> {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner).error.map_or(Ok(()), Err)
    }
}

impl<T, R, I, W, F> Supply for List<'_, I, W, F>
where
    I: Iterator<Item = (u64, T)> + Send,
    W: Fn(&T, &mut Counter, &AtomicBool) -> Result<R, CountError> + Sync,
    F: FnMut(R) + Send,
{
    type Task = (u64, T);
    type Output = R;

    fn next(&self, _on_idle: impl FnMut()) -> Option<Self::Task> {
        // The lock is poisoned only if the caller's code panicked, and the scope passes that panic on.
        let task = self.state.lock().ok()?.tasks.next()?;
        if self.stop.load(Ordering::Relaxed) {
            self.fail(PoolError::Stopped);
            return None;
        }
        Some(task)
    }

    fn run(&self, (_, task): &Self::Task, counter: &mut Counter) -> Result<R, Unfinished> {
        Ok((self.work)(task, counter, self.stop)?)
    }

    fn finish(&self, (unit, _): Self::Task, outcome: Result<R, Unfinished>) {
        match outcome {
            Ok(output) => {
                if let Ok(mut state) = self.state.lock() {
                    (state.on_done)(output);
                }
            }
            Err(Unfinished::Stopped) => self.fail(PoolError::Stopped),
            Err(Unfinished::Failed(reason)) => self.fail(PoolError::Failed { unit, reason }),
        }
    }
}
