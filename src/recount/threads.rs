//! A recount on this machine.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::ensure;
use nqueens_audit::UnitSet;
use nqueens_lib::Pool;
use nqueens_solver::{Counter, Engine, Kernel};

use super::comparison::Comparison;
use super::cost::Cost;
use super::source::Source;
use crate::output;
use crate::progress::Progress;
use crate::task::Task;

const REFRESH: Duration = Duration::from_millis(200);
/// Where there is no terminal for a bar, as in a batch job's log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// A task, and the piece that it is a share of.
struct Share<'a> {
    piece: u64,
    tasks_of_piece: usize,
    task: Task<'a>,
}

/// A finished share.
struct Done {
    piece: u64,
    tasks_of_piece: usize,
    count: u128,
    engine: Engine,
    seconds_expected: f64,
}

pub(crate) fn on_threads(
    source: &Source,
    pieces: &UnitSet,
    cost: &Cost,
    kernel: Kernel,
    threads: NonZeroUsize,
) -> anyhow::Result<Comparison> {
    // A piece that cannot be cut into tasks ends the list.
    let mut refusal = None;
    let shares = pieces.iter().map_while(|piece| shares(source, piece).map_err(|error| refusal = Some(error)).ok());
    let recount = |&Share { piece, tasks_of_piece, ref task }: &Share, counter: &mut Counter, stop: &AtomicBool| {
        let count = task.count(counter, stop)?;
        Ok(Done { piece, tasks_of_piece, count, engine: task.engine(), seconds_expected: cost.seconds(task) })
    };

    let (mut comparison, mut meter) = (Comparison::default(), Meter::start(cost, threads, pieces.len(), source.noun()));
    // The tasks done, and their sum, of each piece that is under way.
    let mut begun = HashMap::<u64, (usize, u128)>::new();
    Pool::new(kernel, threads)?.run(shares.flatten(), recount, REFRESH, |batch| {
        for Done { piece, tasks_of_piece, count, engine, seconds_expected } in batch {
            let (tasks, sum) = begun.remove(&piece).map_or((1, count), |(tasks, sum)| (tasks + 1, sum + count));
            if tasks < tasks_of_piece {
                begun.insert(piece, (tasks, sum));
            } else if let Some(fault) = comparison.add(source, piece, sum, engine.name()) {
                meter.progress.warn(fault);
            }
            meter.seconds_done += seconds_expected;
            meter.last_done = meter.started.elapsed();
        }
        meter.show(&comparison);
        anyhow::Ok(())
    })?;
    refusal.map_or(Ok(()), Err)?;
    ensure!(comparison.pieces() == meter.pieces, "only {} of {} were recounted", comparison.pieces(), meter.pieces);
    Ok(comparison)
}

fn shares(source: &Source, piece: u64) -> anyhow::Result<impl Iterator<Item = (u64, Share<'_>)>> {
    let tasks = source.tasks(piece)?;
    let tasks_of_piece = tasks.len();
    Ok(tasks.into_iter().map(move |task| (piece, Share { piece, tasks_of_piece, task })))
}

/// Progress by the expected time of the tasks that are done, since pieces differ a thousandfold.
struct Meter {
    progress: Progress,
    started: Instant,
    last_done: Duration,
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
