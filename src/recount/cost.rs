//! What a recount will cost, known within seconds however long it is.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nqueens_audit::UnitSet;
use nqueens_solver::{Counter, Engine, Kernel, split_mix};

use super::source::{Source, Task};

/// Beyond so many pieces, a sample of them is priced. A peer's piece has to be planned first, which is slow.
const MOST_UNITS_PRICED: u64 = 100_000;
const MOST_PEER_PIECES_PRICED: u64 = 32;
/// For each engine, up to so many tasks are timed, each in part, until the budget is spent.
const MOST_TIMED: usize = 32;
const EFFORT: Duration = Duration::from_millis(100);
const BUDGET: Duration = Duration::from_millis(1500);
const DEADLINE: Duration = Duration::from_secs(4);

pub struct Cost {
    pub core_seconds: f64,
    /// How many threads it can keep busy.
    pub tasks: u64,
    /// That of the longest task, which threads cannot share.
    longest_seconds: f64,
    seconds_per_cost: BTreeMap<Engine, f64>,
}

#[derive(Default)]
struct Load<'a> {
    cost: f64,
    tasks: u64,
    dearest: u64,
    to_time: Vec<Task<'a>>,
}

impl Cost {
    pub fn estimate(source: &Source, pieces: &UnitSet, kernel: Kernel) -> anyhow::Result<Cost> {
        let most = if matches!(source, Source::Units { .. }) { MOST_UNITS_PRICED } else { MOST_PEER_PIECES_PRICED };
        let priced = nqueens_audit::sample(pieces, most, 0);
        let scale = pieces.len() as f64 / priced.len().max(1) as f64;
        let (mut loads, mut tasks) = (BTreeMap::<Engine, Load>::new(), 0.0);
        for piece in &priced {
            for task in source.tasks(piece)? {
                let load = loads.entry(task.engine()).or_default();
                (load.cost, tasks) = (load.cost + task.cost() as f64 * scale, tasks + scale);
                load.dearest = load.dearest.max(task.cost());
                // A reservoir, since a peer's pieces have their tasks in an order that is far from random.
                let place = (split_mix(load.tasks) % (load.tasks + 1)) as usize;
                load.tasks += 1;
                load.to_time.push(task);
                let last = load.to_time.len() - 1;
                load.to_time.swap(place.min(last), last);
                load.to_time.truncate(MOST_TIMED);
            }
        }
        let mut cost =
            Cost { core_seconds: 0.0, tasks: tasks as u64, longest_seconds: 0.0, seconds_per_cost: BTreeMap::new() };
        for (engine, load) in loads {
            let rate = measured_rate(&load.to_time, kernel)?.unwrap_or_else(|| {
                // The first task outlasted the deadline, whatever its cost says.
                let first = &load.to_time[0];
                first.usual_rate(kernel).max(DEADLINE.as_secs_f64() / first.cost().max(1) as f64)
            });
            cost.core_seconds += load.cost * rate;
            cost.longest_seconds = cost.longest_seconds.max(load.dearest as f64 * rate);
            cost.seconds_per_cost.insert(engine, rate);
        }
        Ok(cost)
    }

    pub fn wall_seconds(&self, threads: u64) -> f64 {
        (self.core_seconds / threads as f64).max(self.longest_seconds)
    }

    pub fn seconds(&self, task: &Task) -> f64 {
        task.cost() as f64 * self.seconds_per_cost.get(&task.engine()).unwrap_or(&0.0)
    }

    pub fn engines(&self) -> impl Iterator<Item = Engine> {
        self.seconds_per_cost.keys().copied()
    }
}

/// `None` if even a part of one task is too long to wait for.
fn measured_rate(tasks: &[Task], kernel: Kernel) -> anyhow::Result<Option<f64>> {
    let (mut counter, started, stop) = (Counter::new(kernel)?, Instant::now(), &AtomicBool::new(false));
    let (mut seconds, mut cost) = (0.0, 0.0);
    thread::scope(|scope| {
        let (_timing, ended) = mpsc::channel::<()>();
        thread::Builder::new()
            .spawn_scoped(scope, move || {
                let _ = ended.recv_timeout(DEADLINE);
                stop.store(true, Ordering::Relaxed);
            })
            .map_err(nqueens_lib::PoolError::Spawn)?;
        for task in tasks.iter().take_while(|_| started.elapsed() < BUDGET) {
            let Some(time) = task.time(&mut counter, EFFORT, stop) else { break };
            (seconds, cost) = (seconds + time.as_secs_f64(), cost + task.cost().max(1) as f64);
        }
        Ok((cost > 0.0).then(|| seconds / cost))
    })
}
