//! What a recount will cost, known within seconds however long it is.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nqueens_audit::UnitSet;
use nqueens_solver::{Counter, Engine, Kernel, Plan, PlanOptions, Problem};

use super::source::{Source, Task};

/// Beyond so many pieces, a sample of them is priced. A peer's piece has to be planned first, which is slow.
const MOST_UNITS_PRICED: u64 = 100_000;
const MOST_PEER_PIECES_PRICED: u64 = 32;
/// For each engine, up to so many units are timed, each in part, until the budget is spent.
const MOST_TIMED: usize = 8;
const EFFORT: Duration = Duration::from_millis(200);
const BUDGET: Duration = Duration::from_millis(1500);
const DEADLINE: Duration = Duration::from_secs(4);
/// A recount that looks shorter than this is not worth timing.
const TRIFLE_SECONDS: f64 = 0.5;

pub struct Cost {
    pub core_seconds: f64,
    /// How many threads it can keep busy.
    pub tasks: u64,
    seconds_per_cost: BTreeMap<Engine, f64>,
}

#[derive(Default)]
struct Load {
    cost: f64,
    to_time: Vec<(Plan, u64)>,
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
                if let Task::Unit { plan, unit, .. } = task
                    && load.to_time.len() < MOST_TIMED
                {
                    load.to_time.push((plan, unit));
                }
            }
        }
        let mut cost = Cost { core_seconds: 0.0, tasks: tasks as u64, seconds_per_cost: BTreeMap::new() };
        for (engine, mut load) in loads {
            let mut rate = usual_rate(engine, kernel);
            if load.cost * rate > TRIFLE_SECONDS {
                if let Source::Chunks { n, .. } = source {
                    load.to_time = units_like_batches(*n)?;
                }
                rate = measured_rate(&load.to_time, engine, kernel)?.unwrap_or(rate);
            }
            cost.core_seconds += load.cost * rate;
            cost.seconds_per_cost.insert(engine, rate);
        }
        Ok(cost)
    }

    pub fn seconds(&self, task: &Task) -> f64 {
        task.cost() as f64 * self.seconds_per_cost.get(&task.engine()).unwrap_or(&0.0)
    }

    pub fn engines(&self) -> impl Iterator<Item = Engine> {
        self.seconds_per_cost.keys().copied()
    }
}

/// Seconds for each unit of cost, on an ordinary server.
fn usual_rate(engine: Engine, kernel: Kernel) -> f64 {
    1e-6 * match (engine, kernel) {
        (Engine::Plain, _) => 120.0,
        (_, Kernel::Avx512) => 1.0,
        (_, Kernel::Avx2) => 2.0,
        (_, Kernel::Portable | Kernel::Plain) => 6.0,
    }
}

/// `None` if even a part of one unit is too long to wait for.
fn measured_rate(units: &[(Plan, u64)], engine: Engine, kernel: Kernel) -> anyhow::Result<Option<f64>> {
    let (mut counter, started, stop) = (Counter::new(kernel)?, Instant::now(), &AtomicBool::new(false));
    let (mut seconds, mut cost) = (0.0, 0.0);
    thread::scope(|scope| {
        let (_timing, ended) = mpsc::channel::<()>();
        thread::Builder::new().spawn_scoped(scope, move || {
            let _ = ended.recv_timeout(DEADLINE);
            stop.store(true, Ordering::Relaxed);
        })?;
        for (plan, unit) in units.iter().take_while(|_| started.elapsed() < BUDGET) {
            // `plain` can only be timed on a whole unit, which may take an hour. So the fastest engine stands in.
            let timed = if engine == Engine::Plain { plan.engines(*unit)[0] } else { engine };
            let Ok(time) = counter.time_with(plan, *unit, timed, EFFORT, stop) else { break };
            // The usual rates are the join's, which is about this much slower than the cores on big boards.
            let lead =
                if (engine, timed) == (Engine::Plain, Engine::Cores) && plan.problem().n() >= 24 { 2.5 } else { 1.0 };
            seconds += lead * time.as_secs_f64() * usual_rate(engine, kernel) / usual_rate(timed, kernel);
            cost += plan.cost(*unit) as f64;
        }
        Ok((cost > 0.0).then(|| seconds / cost))
    })
}

/// A batch cannot be timed in part, but the same model prices the units of `checkerboard/1`.
fn units_like_batches(n: u32) -> anyhow::Result<Vec<(Plan, u64)>> {
    let mut options = PlanOptions::default();
    options.scheme = Some("checkerboard/1".to_owned());
    let plan = Plan::new(&Problem::new(n)?, &options)?;
    Ok((0..plan.units()).take(MOST_TIMED).map(|unit| (plan.clone(), unit)).collect())
}
