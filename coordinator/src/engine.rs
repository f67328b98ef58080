//! The thread that owns the scheduler and the store.
//!
//! It takes all the calls that are waiting, commits what they changed, and only then lets their answers out. So nothing
//! is acknowledged or shown before it is durable, and the busier it is, the more calls share one sync of the disk.

use std::{
    io,
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use nqueens_proto::{v1, work::JobId};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::sync::oneshot;
use tonic::Status;
use tracing::info;

use crate::{
    Config, arbiter,
    board::Board,
    job_log,
    links::Links,
    records::State,
    scheduler::{Arbitration, Scheduler, TICK},
    store::{Contents, Store, StoreError},
};

/// Calls are gathered for at most this long, so that the first is not kept waiting by the rest.
const LONGEST_BATCH: Duration = Duration::from_millis(20);

type Answer = Box<dyn FnOnce()>;
type Call = Box<dyn FnOnce(&mut Scheduler, Duration) -> Answer + Send>;

enum Command {
    Call(Call),
    Stop,
}

/// The engine has stopped, or is about to.
pub(crate) struct Stopping;

impl From<Stopping> for Status {
    fn from(_: Stopping) -> Self {
        Self::unavailable("the coordinator is stopping")
    }
}

/// The handle on the engine's thread.
#[derive(Clone)]
pub(crate) struct Engine {
    /// Every caller waits for its answer, which bounds this channel.
    commands: mpsc::Sender<Command>,
    pub board: Arc<Board>,
    pub links: Arc<Links>,
    pub store_latency: Histogram,
}

impl Engine {
    /// The receiver tells how the thread ended. If the store fails it ends by itself.
    pub fn start(
        config: &Config,
        store: Store,
        contents: Contents,
    ) -> io::Result<(Self, oneshot::Receiver<Result<(), StoreError>>)> {
        let (commands, inbox) = mpsc::channel();
        let store_latency = Histogram::new(exponential_buckets(0.000_25, 2.0, 16));
        let engine = Self { commands, board: Arc::default(), links: Arc::default(), store_latency };
        let (arbiter, arbitrations) = mpsc::channel();
        arbiter::spawn(engine.clone(), arbitrations)?;

        let mut scheduler = Scheduler::new(config.lease_timeout, since_1970(), contents.workers, contents.jobs);
        for id in scheduler.take_outbox().refreshed {
            if let Some((_, job)) = post(&scheduler, &engine.board, id).filter(|(_, job)| !job.state().has_ended()) {
                info!(job = %id, n = job.n, units_done = job.units_done, units_total = job.units_total, "job restored");
            }
        }
        let progress_interval = config.progress_interval;
        let core =
            Core { scheduler, store, engine: engine.clone(), arbiter, origin: Instant::now(), progress_interval };
        let (report, ending) = oneshot::channel();
        thread::Builder::new().name("engine".to_owned()).spawn(move || drop(report.send(core.run(&inbox))))?;
        Ok((engine, ending))
    }

    /// Runs `call` on the scheduler, with the time. Returns once all that has happened so far is durable.
    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Scheduler, Duration) -> T + Send + 'static,
    ) -> Result<T, Stopping> {
        let (sender, answer) = oneshot::channel();
        let call: Call = Box::new(move |scheduler, now| {
            let value = call(scheduler, now);
            Box::new(move || drop(sender.send(value)))
        });
        self.commands.send(Command::Call(call)).map_err(|_| Stopping)?;
        answer.await.map_err(|_| Stopping)
    }

    /// A call that nobody waits for. A stopped engine has no need of it.
    pub fn tell(&self, event: impl FnOnce(&mut Scheduler, Duration) + Send + 'static) {
        let _ = self.commands.send(Command::Call(Box::new(move |scheduler, now| {
            event(scheduler, now);
            Box::new(|| ())
        })));
    }

    pub fn stop(&self) {
        let _ = self.commands.send(Command::Stop);
    }
}

struct Core {
    scheduler: Scheduler,
    store: Store,
    engine: Engine,
    arbiter: mpsc::Sender<Arbitration>,
    origin: Instant,
    progress_interval: Duration,
}

impl Core {
    fn run(mut self, inbox: &mpsc::Receiver<Command>) -> Result<(), StoreError> {
        let (mut next_tick, mut next_progress) = (Duration::ZERO, self.progress_interval);
        loop {
            let first = inbox.recv_timeout(next_tick.min(next_progress).saturating_sub(self.origin.elapsed())).ok();
            let (mut answers, mut is_stopping) = (Vec::new(), false);
            let started = self.origin.elapsed();
            let mut now = started;
            for command in first.into_iter().chain(inbox.try_iter()) {
                match command {
                    Command::Call(call) => answers.push(call(&mut self.scheduler, now)),
                    Command::Stop => is_stopping = true,
                }
                now = self.origin.elapsed();
                if now - started > LONGEST_BATCH {
                    break;
                }
            }
            if now >= next_tick.min(next_progress) {
                self.scheduler.tick(now);
                next_tick = now + TICK;
            }
            if is_stopping {
                self.scheduler.checkpoint(now);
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
        let outbox = self.scheduler.take_outbox();
        if !outbox.changes.is_empty() {
            let started = Instant::now();
            self.store.commit(&outbox.changes)?;
            self.engine.store_latency.observe(started.elapsed().as_secs_f64());
        }
        for id in outbox.refreshed {
            if let Some((old, new)) = post(&self.scheduler, &self.engine.board, id) {
                job_log::change(old.as_deref(), &new);
            } else {
                self.engine.board.remove(id);
                info!(job = %id, "job deleted");
            }
        }
        self.engine.links.close(outbox.lost);
        answers.into_iter().for_each(|answer| answer());
        self.engine.links.nudge(outbox.nudges);
        for arbitration in outbox.arbitrations {
            self.arbiter.send(arbitration).expect("the arbiter outlives the engine");
        }
        Ok(())
    }

    fn log_progress(&self) {
        let mut running: Vec<_> = self.scheduler.records().filter(|record| record.state == State::Running).collect();
        running.sort_by_key(|record| record.number);
        running
            .iter()
            .filter_map(|record| self.scheduler.job_view(record.id()))
            .for_each(|job| job_log::progress(&job));
    }
}

/// Returns the job's last view and its new one.
fn post(scheduler: &Scheduler, board: &Board, id: JobId) -> Option<(Option<Arc<v1::Job>>, Arc<v1::Job>)> {
    let view = Arc::new(scheduler.job_view(id)?);
    Some((board.post(id, scheduler.record(id)?.number, Arc::clone(&view)), view))
}

pub(crate) fn since_1970() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
