//! Where the solver threads and the connection meet: the session, behind a lock that is never held for long.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use nqueens_lib::{Counted, Supply, Unfinished};
use nqueens_solver::{Counter, Kernel};
use tokio::sync::Notify;
use tracing::{debug, error};

use crate::session::{Outcome, Session, Task};

/// A thread without a unit keeps its scratch memory for this long.
const KEEP_WARM: Duration = Duration::from_secs(2);

pub(crate) struct SharedSession {
    session: Mutex<Session>,
    kernel: Kernel,
    origin: Instant,
    /// Wakes solver threads.
    supplied: Condvar,
    /// Wakes the connection, when the session's deadline has come nearer.
    pub(crate) attention: Notify,
}

impl SharedSession {
    pub(crate) fn new(threads: usize, kernel: Kernel) -> Self {
        let session = Mutex::new(Session::new(threads, Duration::ZERO));
        Self { session, kernel, origin: Instant::now(), supplied: Condvar::new(), attention: Notify::new() }
    }

    /// Runs `change` on the session, with the time, and wakes the threads if that gives them something to do.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Session, Duration) -> T) -> T {
        let mut session = self.lock();
        let value = change(&mut session, self.origin.elapsed());
        if session.can_start() || session.is_leaving() {
            self.supplied.notify_all();
        }
        value
    }

    fn lock(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Supply for SharedSession {
    type Task = Task;
    type Output = Counted;

    fn next(&self, mut on_idle: impl FnMut()) -> Option<Task> {
        let must_wait = |session: &mut Session| !session.can_start() && !session.is_leaving();
        let (mut session, wait) =
            self.supplied.wait_timeout_while(self.lock(), KEEP_WARM, must_wait).unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            drop(session);
            on_idle();
            session = self.supplied.wait_while(self.lock(), must_wait).unwrap_or_else(PoisonError::into_inner);
        }
        let before = session.deadline();
        let task = session.start(self.origin.elapsed());
        if session.deadline() < before {
            self.attention.notify_one();
        }
        task
    }

    fn run(&self, task: &Task, counter: &mut Counter) -> Result<Counted, Unfinished> {
        let (plan, unit) = (task.plan().map_err(Unfinished::Failed)?, task.id.unit);
        Ok(Counted::by(counter, plan, unit, plan.engine_for(unit, self.kernel, task.engine), &task.stop)?)
    }

    fn finish(&self, task: Task, outcome: Result<Counted, Unfinished>) {
        let outcome = match outcome {
            Ok(Counted { subtotal, elapsed, cpu_time, engine, .. }) => {
                Outcome::Counted { solutions: subtotal, elapsed, cpu_time, engine: Some(engine) }
            }
            Err(Unfinished::Stopped) => Outcome::Stopped,
            Err(Unfinished::Failed(reason)) => Outcome::Failed(reason),
        };
        let (job, unit) = (task.id.job, task.id.unit);
        match &outcome {
            Outcome::Failed(reason) => error!(%job, unit, reason, "cannot count a unit"),
            outcome => debug!(%job, unit, ?outcome, "unit ended"),
        }
        let mut session = self.lock();
        let before = session.deadline();
        session.finish(&task, outcome, self.origin.elapsed());
        if session.deadline() < before {
            self.attention.notify_one();
        }
    }
}
