//! A recount on this machine.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use nqueens_audit::UnitSet;
use nqueens_solver::{Counter, Engine, Kernel};

use super::{Comparison, Cost, Source};
use crate::output;
use crate::progress::Progress;

const STACK_BYTES: usize = 8 << 20;
const REFRESH: Duration = Duration::from_millis(200);
/// Where there is no terminal for a bar, as in a batch job's log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// A finished task.
struct Done {
    piece: u64,
    tasks_of_piece: usize,
    count: u128,
    engine: Engine,
    seconds_expected: f64,
}

pub fn on_threads(
    source: &Source,
    pieces: &UnitSet,
    cost: &Cost,
    kernel: Kernel,
    threads: NonZeroUsize,
) -> anyhow::Result<Comparison> {
    let tasks = Mutex::new(pieces.iter().flat_map(|piece| match source.tasks(piece) {
        Ok(tasks) => {
            let count = tasks.len();
            tasks.into_iter().map(|task| Ok((piece, count, task))).collect()
        }
        Err(error) => vec![Err(error)],
    }));
    let stop = AtomicBool::new(false);
    let (sender, receiver) = mpsc::sync_channel(4096);
    thread::scope(|scope| {
        let spawned = (0..threads.get()).try_for_each(|_| {
            let (mut counter, sender, tasks, stop) = (Counter::new(kernel)?, sender.clone(), &tasks, &stop);
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || {
                    // The lock is poisoned only by a panic, which the scope passes on.
                    for next in std::iter::from_fn(|| tasks.lock().ok()?.next()) {
                        let done = next.and_then(|(piece, tasks_of_piece, task)| {
                            let (count, engine) = (task.count(&mut counter, stop)?, task.engine());
                            Ok(Done { piece, tasks_of_piece, count, engine, seconds_expected: cost.seconds(&task) })
                        });
                        if sender.send(done).is_err() {
                            break;
                        }
                    }
                })
                .map_err(nqueens_lib::PoolError::Spawn)?;
            anyhow::Ok(())
        });
        drop(sender);
        let meter = Meter::start(cost, threads, pieces.len(), source.noun());
        let comparison = spawned.and_then(|()| compare(source, receiver, meter));
        stop.store(true, Ordering::Relaxed);
        comparison
    })
}

fn compare(
    source: &Source,
    done: mpsc::Receiver<anyhow::Result<Done>>,
    mut meter: Meter,
) -> anyhow::Result<Comparison> {
    let mut comparison = Comparison::default();
    // The tasks done, and their sum, of each piece that is under way.
    let mut begun = HashMap::<u64, (usize, u128)>::new();
    loop {
        match done.recv_timeout(REFRESH) {
            Ok(done) => {
                let Done { piece, tasks_of_piece, count, engine, seconds_expected } = done?;
                let (tasks, sum) = begun.remove(&piece).map_or((1, count), |(tasks, sum)| (tasks + 1, sum + count));
                if tasks < tasks_of_piece {
                    begun.insert(piece, (tasks, sum));
                } else if let Some(fault) = comparison.add(source, piece, sum, engine.name()) {
                    meter.progress.warn(fault);
                }
                meter.seconds_done += seconds_expected;
                meter.last_done = meter.started.elapsed();
            }
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
        meter.show(&comparison);
    }
    ensure!(comparison.pieces() == meter.pieces, "only {} of {} were recounted", comparison.pieces(), meter.pieces);
    Ok(comparison)
}

/// Progress by the expected time of the tasks that are done, since pieces differ a thousandfold.
struct Meter {
    progress: Progress,
    started: Instant,
    last_done: Duration,
    next_shown: Duration,
    next_logged: Duration,
    seconds_done: f64,
    core_seconds: f64,
    threads: f64,
    pieces: u64,
    noun: &'static str,
}

impl Meter {
    fn start(cost: &Cost, threads: NonZeroUsize, pieces: u64, noun: &'static str) -> Meter {
        Meter {
            progress: Progress::start(0.0),
            started: Instant::now(),
            last_done: Duration::ZERO,
            next_shown: Duration::ZERO,
            next_logged: if io::stderr().is_terminal() { Duration::MAX } else { LOG_INTERVAL },
            seconds_done: 0.0,
            core_seconds: cost.core_seconds,
            threads: cost.tasks.clamp(1, threads.get() as u64) as f64,
            pieces,
            noun,
        }
    }

    fn show(&mut self, comparison: &Comparison) {
        let elapsed = self.started.elapsed();
        if elapsed < self.next_shown {
            return;
        }
        self.next_shown = elapsed + REFRESH / 2;
        let share = (self.seconds_done / self.core_seconds).min(1.0);
        // The estimate gives way to the speed so far, as more is done.
        let pace = (1.0 - share) * self.core_seconds / self.threads + self.last_done.as_secs_f64();
        let whole = self.last_done.as_secs_f64() + (1.0 - share) * pace;
        let (done, wrong, left) = (comparison.pieces(), comparison.wrong.count(), whole - elapsed.as_secs_f64());
        let detail = format!("{done}/{} {}s, {wrong} wrong, ETA {}", self.pieces, self.noun, output::seconds(left));
        if elapsed >= self.next_logged {
            self.next_logged = elapsed + LOG_INTERVAL;
            output::note(format_args!("{:.1}%, {detail}", share * 100.0));
        }
        self.progress.show(share, detail);
    }
}
