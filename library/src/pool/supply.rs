//! The life of a solver thread: it takes tasks from a [`Supply`], and runs each on its counter.

use std::panic::{self, AssertUnwindSafe};

use nqueens_solver::{CountError, Counter, Kernel};

/// Where solver threads get their tasks, and leave the outcomes.
pub trait Supply: Sync {
    /// What a thread takes.
    type Task;
    /// What it makes of that.
    type Output;

    /// Blocks until there is a task, and calls `on_idle` if that takes long. `None` ends the thread.
    fn next(&self, on_idle: impl FnMut()) -> Option<Self::Task>;
    /// Does the work. A panic here fails only the task.
    fn run(&self, task: &Self::Task, counter: &mut Counter) -> Result<Self::Output, Unfinished>;
    /// Takes every task back, however it ended.
    fn finish(&self, task: Self::Task, outcome: Result<Self::Output, Unfinished>);
}

/// Why a task has no output.
#[derive(Debug)]
pub enum Unfinished {
    /// Its flag was set.
    Stopped,
    /// With the reason.
    Failed(String),
}

impl From<CountError> for Unfinished {
    fn from(error: CountError) -> Self {
        if error == CountError::Stopped { Self::Stopped } else { Self::Failed(error.to_string()) }
    }
}

pub(super) fn serve(kernel: Kernel, supply: &impl Supply) {
    // A counter holds scratch memory, which an idle thread gives back.
    let mut spare: Option<Counter> = None;
    while let Some(task) = supply.next(|| spare = None) {
        let attempt = panic::catch_unwind(AssertUnwindSafe(|| {
            // Taken out, so that a counter that panics is never used again.
            let mut counter =
                spare.take().unwrap_or_else(|| Counter::new(kernel).expect("a pool has a kernel that this CPU has"));
            let outcome = supply.run(&task, &mut counter);
            spare = Some(counter);
            outcome
        }));
        supply.finish(task, attempt.unwrap_or_else(|_| Err(Unfinished::Failed("the solver panicked".to_owned()))));
    }
}
