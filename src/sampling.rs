//! Estimating a running time from a timed sample of the tasks.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use nqueens_lib::{Pool, PoolError};
use nqueens_solver::{Counter, Engine, Kernel, Part, Plan};

use crate::task::Task;

/// How much the same work's time varies between runs on a shared machine, as a standard deviation. No sample shows it.
const MACHINE_NOISE: f64 = 0.07;
/// With fewer units than this, their spread says little, and the interval is at least this factor each way.
const FEWEST_FOR_SPREAD: usize = 5;
const FACTOR_WITHOUT_SPREAD: f64 = 3.0;
const THIN_BELOW: u64 = 30;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub low: f64,
    pub middle: f64,
    pub high: f64,
}

impl Interval {
    pub(crate) fn scaled(self, factor: f64) -> Interval {
        Interval { low: self.low * factor, middle: self.middle * factor, high: self.high * factor }
    }
}

/// How much timing to do, and with what.
pub(crate) struct Sampler {
    pub kernel: Kernel,
    pub threads: NonZeroUsize,
    /// About the time for each task. A longer task is timed in part.
    pub effort: Duration,
    /// No task starts after this long.
    pub budget: Duration,
    /// Those that still run after this long are left out.
    pub deadline: Duration,
}

pub(crate) struct Rate {
    pub seconds_per_cost: Interval,
    /// With none, the rate is an ordinary server's, and its bounds are no 95% interval.
    pub tasks_timed: u64,
}

#[derive(Clone, Copy)]
struct Timing {
    cost: f64,
    seconds: f64,
}

impl Sampler {
    /// The rate of `population` tasks, from some of them: at least one, in a fair order, each with its unit.
    pub(crate) fn rate<'a>(
        &self,
        tasks: impl Iterator<Item = (u64, Task<'a>)> + Send,
        population: u64,
    ) -> Result<Rate, PoolError> {
        let mut tasks = tasks.peekable();
        let (_, first) = tasks.peek().expect("there is a task");
        let guess = Timing { cost: 1.0, seconds: first.usual_rate(self.kernel) };
        let mut timings = self.time(tasks)?;
        let tasks_timed = timings.len() as u64;
        if timings.is_empty() {
            timings.push(guess);
        }
        Ok(Rate { seconds_per_cost: seconds_per_cost(&timings, tasks_timed as f64 / population as f64), tasks_timed })
    }

    fn time<'a>(&self, tasks: impl Iterator<Item = (u64, Task<'a>)> + Send) -> Result<Vec<Timing>, PoolError> {
        let (started, mut timings) = (Instant::now(), Vec::new());
        let tasks = tasks.take_while(|_| started.elapsed() < self.budget);
        let time = |task: &Task, counter: &mut Counter, stop: &AtomicBool| {
            Ok(Timing { cost: task.cost() as f64, seconds: task.time(counter, self.effort, stop)?.as_secs_f64() })
        };
        let ending = Pool::new(self.kernel, self.threads)?.run(tasks, time, self.deadline, |batch| {
            timings.extend(batch);
            if started.elapsed() < self.deadline { Ok(()) } else { Err(PoolError::Stopped) }
        });
        match ending {
            Ok(()) | Err(PoolError::Stopped) => Ok(timings),
            Err(error) => Err(error),
        }
    }
}

/// Of a plan, or a shard of it.
pub(crate) struct Estimate {
    pub core_seconds: Interval,
    /// With none, `core_seconds` is a guess.
    pub units_sampled: u64,
    pub is_thin: bool,
}

/// `engine` counts the units that it can, and `None` leaves the choice to the kernel. There must be a unit.
pub(crate) fn estimate(
    plan: &Plan,
    units: Range<u64>,
    kernel: Kernel,
    engine: Option<Engine>,
    threads: NonZeroUsize,
    budget: Duration,
) -> anyhow::Result<Estimate> {
    let budget = budget.mul_f64(0.95);
    let sampler = Sampler { kernel, threads, effort: effort_for(budget), budget, deadline: budget };
    let task = |unit| (unit, Task::Unit { plan: plan.clone(), unit, engine: plan.engine_for(unit, kernel, engine) });
    let count = units.end - units.start;
    let Rate { seconds_per_cost, tasks_timed } = sampler.rate(fair_order(plan, units.clone()).map(task), count)?;
    Ok(Estimate {
        core_seconds: seconds_per_cost.scaled(cost_of(plan, units)),
        units_sampled: tasks_timed,
        is_thin: tasks_timed < THIN_BELOW && 2 * tasks_timed < count,
    })
}

/// Units are shuffled, so the first of a long run stand for the rest.
pub(crate) fn cost_of(plan: &Plan, units: Range<u64>) -> f64 {
    const MOST_PRICED: u64 = 100_000;
    let count = units.end - units.start;
    if count == plan.units() {
        return plan.total_cost() as f64;
    }
    let cost: f64 = units.take(MOST_PRICED as usize).map(|unit| plan.cost(unit) as f64).sum();
    cost * count as f64 / count.clamp(1, MOST_PRICED) as f64
}

/// Units are numbered in a shuffled order, so any run of them is a fair sample. But those of the symmetric solutions come
/// last, and are far too cheap to speak for the others.
fn fair_order(plan: &Plan, Range { start, end }: Range<u64>) -> impl Iterator<Item = u64> + use<> {
    let of_total = units_of_total(plan).clamp(start + 1, end);
    let first = rand::random_range(start..of_total);
    (first..of_total).chain(start..first).chain(of_total..end)
}

/// The time for each unit. It grows only as the root of the budget, so a larger budget times more units and more of each.
fn effort_for(budget: Duration) -> Duration {
    Duration::from_secs_f64(budget.as_secs_f64().sqrt() / 40.0).min(budget / 30)
}

/// The units of [`Part::Total`], which are the plan's first.
fn units_of_total(plan: &Plan) -> u64 {
    let (mut last, mut beyond) = (0, plan.units());
    while beyond - last > 1 {
        let middle = last.midpoint(beyond);
        *(if plan.part(middle) == Part::Total { &mut last } else { &mut beyond }) = middle;
    }
    beyond
}

/// The ratio estimator, with a Student interval on the logarithmic scale, as times are skewed upwards.
fn seconds_per_cost(timings: &[Timing], share_sampled: f64) -> Interval {
    let seconds = timings.iter().map(|timing| timing.seconds).sum::<f64>().max(1e-9);
    let middle = seconds / timings.iter().map(|timing| timing.cost).sum::<f64>();
    let freedom = (timings.len() as f64 - 1.0).max(1.0);
    let squares: f64 = timings.iter().map(|timing| (timing.seconds - middle * timing.cost).powi(2)).sum();
    let sampling_error = (squares * timings.len() as f64 / freedom * (1.0 - share_sampled)).sqrt() / seconds;
    // Within 1% of Student's 97.5% quantile from four degrees of freedom up.
    let student = 1.96 + 2.4 / freedom + 3.3 / freedom.powi(2);
    let mut factor = (student * sampling_error).hypot(1.96 * MACHINE_NOISE).exp();
    if timings.len() < FEWEST_FOR_SPREAD && share_sampled < 1.0 {
        factor = factor.max(FACTOR_WITHOUT_SPREAD);
    }
    Interval { low: middle / factor, middle, high: middle * factor }
}

#[cfg(test)]
mod tests {
    use nqueens_solver::{PlanOptions, Problem};
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn a_larger_budget_times_more_units_and_more_of_each() {
        let budgets = [0.1, 1.0, 10.0, 70.0, 3600.0].map(Duration::from_secs_f64);
        let efforts = budgets.map(effort_for);
        assert!(efforts.is_sorted_by(|less, more| less < more));
        let units: Vec<f64> =
            budgets.iter().zip(efforts).map(|(budget, effort)| budget.div_duration_f64(effort)).collect();
        assert!(units.is_sorted_by(|fewer, more| fewer < more) && units[2] > 100.0, "{units:?}");
    }

    #[test]
    fn the_symmetric_units_are_told_from_the_others() {
        for n in [8, 17, 22] {
            let plan = |problem: &Problem| Plan::new(problem, &PlanOptions::default()).unwrap();
            let (all, distinct) = (Problem::new(n).unwrap(), Problem::new(n).unwrap().with_distinct().unwrap());
            assert_eq!([&all, &distinct].map(|problem| units_of_total(&plan(problem))), [plan(&all).units(); 2]);
        }
    }

    #[test]
    fn the_interval_covers_the_truth_about_nineteen_times_in_twenty() {
        let mut random = StdRng::seed_from_u64(1);
        for units in [8, 30, 300] {
            let covered = (0..1000).filter(|_| {
                // A skewed spread of times with a mean of one second per cost, on a machine with its usual noise.
                let noise = (0..12).map(|_| random.random::<f64>() - 0.5).sum::<f64>() * MACHINE_NOISE;
                let timing = |_| {
                    let cost = random.random_range(1.0..3.0);
                    Timing { cost, seconds: cost * (0.25 + 2.25 * random.random::<f64>().powi(2)) * noise.exp() }
                };
                let interval = seconds_per_cost(&(0..units).map(timing).collect::<Vec<_>>(), 0.0);
                (interval.low..interval.high).contains(&1.0)
            });
            let covered = covered.count();
            assert!((920..=985).contains(&covered), "{covered} of 1000 with {units} units");
        }
    }
}
