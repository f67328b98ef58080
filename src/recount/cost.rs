//! What a recount will cost, known within seconds however long it is.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use nqueens_audit::UnitSet;
use nqueens_solver::{Engine, Kernel, split_mix};

use super::source::Source;
use crate::sampling::Sampler;
use crate::task::Task;

/// Beyond so many pieces, a sample of them is priced. A peer's piece has to be planned first, which is slow.
const MOST_UNITS_PRICED: u64 = 100_000;
const MOST_PEER_PIECES_PRICED: u64 = 32;
/// For each engine, up to so many tasks are timed, each in part, until the budget is spent.
const MOST_TIMED: usize = 32;
const EFFORT: Duration = Duration::from_millis(100);
const BUDGET: Duration = Duration::from_millis(1500);
const DEADLINE: Duration = Duration::from_secs(4);

pub(crate) struct Cost {
    pub core_seconds: f64,
    /// How many threads it can keep busy.
    pub tasks: u64,
    /// That of the longest task, which threads cannot share.
    longest_seconds: f64,
    seconds_per_cost: BTreeMap<Engine, f64>,
}

/// The priced tasks of one engine.
#[derive(Default)]
struct Load<'a> {
    cost: f64,
    tasks: u64,
    dearest: u64,
    /// With their pieces.
    to_time: Vec<(u64, Task<'a>)>,
}

impl<'a> Load<'a> {
    fn add(&mut self, piece: u64, task: Task<'a>) {
        self.cost += task.cost() as f64;
        self.dearest = self.dearest.max(task.cost());
        // A reservoir, since a peer's pieces have their tasks in an order that is far from random.
        let place = (split_mix(self.tasks) % (self.tasks + 1)) as usize;
        self.tasks += 1;
        self.to_time.push((piece, task));
        let last = self.to_time.len() - 1;
        self.to_time.swap(place.min(last), last);
        self.to_time.truncate(MOST_TIMED);
    }

    fn seconds_per_cost(self, kernel: Kernel) -> anyhow::Result<f64> {
        let sampler =
            Sampler { kernel, threads: NonZeroUsize::MIN, effort: EFFORT, budget: BUDGET, deadline: DEADLINE };
        let first_cost = self.to_time[0].1.cost() as f64;
        let rate = sampler.rate(self.to_time.into_iter(), self.tasks)?;
        // With none timed, the first task outlasted the deadline, whatever its cost says.
        let least = if rate.tasks_timed == 0 { DEADLINE.as_secs_f64() / first_cost } else { 0.0 };
        Ok(rate.seconds_per_cost.middle.max(least))
    }
}

impl Cost {
    pub(crate) fn estimate(source: &Source, pieces: &UnitSet, kernel: Kernel) -> anyhow::Result<Cost> {
        let most = if matches!(source, Source::Units { .. }) { MOST_UNITS_PRICED } else { MOST_PEER_PIECES_PRICED };
        let priced = nqueens_audit::sample(pieces, most, 0);
        let scale = pieces.len() as f64 / priced.len().max(1) as f64;
        let mut loads = BTreeMap::<Engine, Load>::new();
        for piece in &priced {
            source.tasks(piece)?.into_iter().for_each(|task| loads.entry(task.engine()).or_default().add(piece, task));
        }
        let tasks = (loads.values().map(|load| load.tasks).sum::<u64>() as f64 * scale) as u64;
        let mut cost = Cost { core_seconds: 0.0, tasks, longest_seconds: 0.0, seconds_per_cost: BTreeMap::new() };
        for (engine, load) in loads {
            let (whole, dearest) = (load.cost * scale, load.dearest as f64);
            let rate = load.seconds_per_cost(kernel)?;
            cost.core_seconds += whole * rate;
            cost.longest_seconds = cost.longest_seconds.max(dearest * rate);
            cost.seconds_per_cost.insert(engine, rate);
        }
        Ok(cost)
    }

    pub(crate) fn wall_seconds(&self, threads: u64) -> f64 {
        (self.core_seconds / threads as f64).max(self.longest_seconds)
    }

    pub(crate) fn seconds(&self, task: &Task) -> f64 {
        task.cost() as f64 * self.seconds_per_cost.get(&task.engine()).unwrap_or(&0.0)
    }

    pub(crate) fn engines(&self) -> impl Iterator<Item = Engine> {
        self.seconds_per_cost.keys().copied()
    }
}
