//! The thread that owns the scheduler and the store.
//!
//! It takes all the calls that are waiting, commits what they changed, and only then lets their answers out. So nothing
//! is acknowledged or shown before it is durable, and the busier it is, the more calls share one sync of the disk.
//! Workers' calls queue apart, so that a flood of reports keeps no user waiting.

mod job_log;
mod job_views;
mod links;
mod tasks;

use std::{
    collections::VecDeque,
    io,
    path::Path,
    sync::{Arc, mpsc},
    task::Poll,
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use nqueens_solver::Plan;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::sync::oneshot;
use tracing::{info, warn};

pub(crate) use self::links::Link;
use self::{job_views::JobViews, links::Links};
use crate::{
    scheduler::{Outbox, Scheduler, Settings, TICK},
    store::{Disk, Store, StoreError},
};

/// Calls of each kind are gathered for at most this long, so that the first is not kept waiting by the rest.
const LONGEST_BATCH: Duration = Duration::from_millis(20);

/// A job is read again so many units at a time, which takes about as long as a batch.
const SLICE_UNITS: u64 = 50_000;
/// How soon a pending call is made again.
const POLL: Duration = Duration::from_millis(2);

type Answer = Box<dyn FnOnce()>;
type Call = Box<dyn FnOnce(&mut Scheduler, Duration) -> Answer + Send>;

enum Command {
    Call(Call),
    WorkerCall(Call),
    Stop,
}

/// The driver has stopped, or is about to.
pub(crate) struct Stopping;

/// A scheduler, and the store that it reads and that takes its changes.
pub(crate) struct Restored {
    pub scheduler: Scheduler,
    store: Store,
}

impl Restored {
    pub(crate) fn open(dir: &Path, lease_timeout: Duration) -> Result<Self, StoreError> {
        Self::open_on(Disk::Local, dir, lease_timeout)
    }

    /// For a count on this machine, which leases nothing, and may be a batch job on a network file system.
    pub(crate) fn open_for_count(dir: &Path) -> Result<Self, StoreError> {
        // Elsewhere, readers cannot get past an exclusive lock.
        Self::open_on(if cfg!(unix) { Disk::Shared } else { Disk::Local }, dir, Duration::MAX)
    }

    fn open_on(disk: Disk, dir: &Path, lease_timeout: Duration) -> Result<Self, StoreError> {
        let (scheduler, store) = Store::open(dir, disk, |contents, archive| {
            let epoch = UNIX_EPOCH.elapsed().unwrap_or_default();
            let settings = Settings { lease_timeout, epoch, seed: rand::random(), slice_units: SLICE_UNITS };
            Scheduler::new(settings, contents, archive)
        })?;
        Ok(Self { scheduler, store })
    }

    /// Makes the scheduler's changes durable, and returns its outbox.
    pub(crate) fn commit(&mut self) -> Result<Outbox, StoreError> {
        let mut outbox = self.scheduler.take_outbox();
        if let Some(damage) = outbox.damage.take() {
            return Err(self.store.damaged(damage));
        }
        if !outbox.changes.is_empty() {
            self.store.commit(&outbox.changes)?;
        }
        self.store.keep_in_place()?;
        Ok(outbox)
    }
}

/// The handle on the driver's thread.
#[derive(Clone)]
pub(crate) struct Driver {
    /// Every caller waits for its answer, which bounds this channel.
    commands: mpsc::Sender<Command>,
    as_command: fn(Call) -> Command,
    pub jobs: Arc<JobViews>,
    pub links: Arc<Links>,
    pub store_latency: Histogram,
}

impl Driver {
    /// The receiver tells how the thread ended. If the store fails it ends by itself.
    pub(crate) fn start(
        state: Restored,
        progress_interval: Duration,
    ) -> io::Result<(Self, oneshot::Receiver<Result<(), StoreError>>)> {
        let (commands, inbox) = mpsc::channel();
        let store_latency = Histogram::new(exponential_buckets(0.000_25, 2.0, 16));
        let (jobs, links) = Default::default();
        let driver = Self { commands, as_command: Command::Call, jobs, links, store_latency };
        let scheduler = state.scheduler.view();
        for view in scheduler.records().filter_map(|record| scheduler.job(record.id())) {
            job_log::restored(&view);
            driver.jobs.post(Arc::new(view));
        }
        let core = Core { state, driver: driver.clone(), origin: Instant::now(), progress_interval };
        let (report, ending) = oneshot::channel();
        thread::Builder::new().name("driver".to_owned()).spawn(move || drop(report.send(core.run(&inbox))))?;
        Ok((driver, ending))
    }

    /// A handle whose calls keep their own order, but give way to those of other handles.
    pub(crate) fn for_workers(self) -> Self {
        Self { as_command: Command::WorkerCall, ..self }
    }

    /// Runs `call` on the scheduler, with the time. Returns once all that has happened so far is durable.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler, Duration) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        let (sender, answer) = oneshot::channel();
        let call: Call = Box::new(move |scheduler, now| {
            let value = call(scheduler, now);
            Box::new(move || drop(sender.send(value)))
        });
        self.commands.send((self.as_command)(call)).map_err(|_| Stopping)?;
        answer.await.map_err(|_| Stopping)
    }

    /// Makes the call until it is ready. A caller that gives up does not leave it half done.
    pub(crate) async fn poll<T: Send + 'static>(
        &self,
        call: impl Fn(&mut Scheduler, Duration) -> Poll<T> + Clone + Send + 'static,
    ) -> Result<T, Stopping> {
        let driver = self.clone();
        let calls = async move {
            loop {
                if let Poll::Ready(value) = driver.call(call.clone()).await? {
                    return Ok(value);
                }
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::spawn(calls).await.map_err(|_| Stopping)?
    }

    /// A call that nobody waits for. A stopped driver has no need of it.
    pub(crate) fn tell(&self, event: impl FnOnce(&mut Scheduler, Duration) + Send + 'static) {
        let _ = self.commands.send((self.as_command)(Box::new(move |scheduler, now| {
            event(scheduler, now);
            Box::new(|| ())
        })));
    }

    pub(crate) fn stop(&self) {
        let _ = self.commands.send(Command::Stop);
    }
}

struct Core {
    state: Restored,
    driver: Driver,
    origin: Instant,
    progress_interval: Duration,
}

impl Core {
    fn run(mut self, inbox: &mpsc::Receiver<Command>) -> Result<(), StoreError> {
        let (mut next_tick, mut next_progress) = (Duration::ZERO, self.progress_interval);
        let (mut is_behind, mut worker_calls) = (false, VecDeque::new());
        loop {
            let wake =
                if is_behind || !worker_calls.is_empty() { Duration::ZERO } else { next_tick.min(next_progress) };
            let first = inbox.recv_timeout(wake.saturating_sub(self.origin.elapsed())).ok();
            let (mut answers, mut is_stopping) = (Vec::new(), false);
            let started = self.origin.elapsed();
            let mut now = started;
            for command in first.into_iter().chain(inbox.try_iter()) {
                match command {
                    Command::Call(call) => answers.push(call(&mut self.state.scheduler, now)),
                    Command::WorkerCall(call) => worker_calls.push_back(call),
                    Command::Stop => is_stopping = true,
                }
                now = self.origin.elapsed();
                if now - started > LONGEST_BATCH {
                    break;
                }
            }
            let workers_until = now + LONGEST_BATCH;
            while let Some(call) = (now <= workers_until).then(|| worker_calls.pop_front()).flatten() {
                answers.push(call(&mut self.state.scheduler, now));
                now = self.origin.elapsed();
            }
            if now >= next_tick.min(next_progress) {
                self.state.scheduler.tick(now);
                next_tick = now + TICK;
            }
            is_behind = self.state.scheduler.catch_up(now);
            if is_stopping {
                self.state.scheduler.checkpoint(now);
            }
            self.flush(answers)?;
            if is_stopping {
                return Ok(());
            }
            if now >= next_progress {
                self.log_progress();
                next_progress = (next_progress + self.progress_interval).max(now + self.progress_interval / 2);
            }
        }
    }

    fn flush(&mut self, answers: Vec<Answer>) -> Result<(), StoreError> {
        let started = Instant::now();
        let outbox = self.state.commit()?;
        if !outbox.changes.is_empty() {
            self.driver.store_latency.observe(started.elapsed().as_secs_f64());
        }
        for id in outbox.refreshed {
            if let Some(view) = self.state.scheduler.view().job(id).map(Arc::new) {
                job_log::change(self.driver.jobs.post(Arc::clone(&view)).as_deref(), &view);
            } else {
                self.driver.jobs.remove(id);
                info!(job = %id, "job deleted");
            }
        }
        self.driver.links.close(outbox.lost);
        answers.into_iter().for_each(|answer| answer());
        self.driver.links.nudge(outbox.nudges);

        for arbitration in outbox.arbitrations.into_iter().map(Arc::new) {
            let (driver, request) = (self.driver.clone(), Arc::clone(&arbitration));
            tasks::spawn(
                "arbiter",
                move || tasks::recount(&request),
                move |outcome| {
                    let arbitration = Arc::clone(&arbitration);
                    driver.tell(move |scheduler, now| scheduler.on_arbitrated(&arbitration, outcome, now));
                },
            );
        }
        for (id, spec) in outbox.plans {
            let driver = self.driver.clone();
            tasks::spawn(
                "planner",
                move || Plan::from_spec(&spec).map_err(|error| error.to_string()),
                move |plan| {
                    let plan = plan.inspect_err(|cause| warn!(job = %id, cause, "cannot build a job's plan")).ok();
                    driver.tell(move |scheduler, _| scheduler.on_plan_built(id, plan));
                },
            );
        }
        Ok(())
    }

    fn log_progress(&self) {
        job_log::progress(self.driver.jobs.list(0, usize::MAX).into_iter().map(|(_, view)| view).collect());
    }
}
