//! Estimating a plan's running time from a timed sample of its units.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nqueens_solver::{Counter, Engine, Kernel, Part, Plan, PlanOptions, Problem};

/// How much the same work's time varies between runs on a shared machine, as a standard deviation. No sample shows it.
const MACHINE_NOISE: f64 = 0.07;
/// With fewer units than this, their spread says little, and the interval is at least this factor each way.
const FEWEST_FOR_SPREAD: usize = 5;
const FACTOR_WITHOUT_SPREAD: f64 = 3.0;
const THIN_BELOW: usize = 30;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: f64,
    pub middle: f64,
    pub high: f64,
}

impl Interval {
    pub fn scaled(self, factor: f64) -> Interval {
        Interval { low: self.low * factor, middle: self.middle * factor, high: self.high * factor }
    }
}

pub struct Estimate {
    pub core_seconds: Interval,
    /// With none, `core_seconds` is a guess from a small board, and its bounds are no 95% interval.
    pub units_sampled: u64,
    pub is_thin: bool,
}

#[derive(Clone, Copy)]
struct Timing {
    cost: f64,
    seconds: f64,
}

/// `engine` counts the units that it can, and `None` leaves the choice to the counter.
pub fn estimate(
    plan: &Plan,
    kernel: Kernel,
    engine: Option<Engine>,
    threads: NonZeroUsize,
    budget: Duration,
) -> anyhow::Result<Estimate> {
    let mut timings = sample(plan, kernel, engine, threads, budget.mul_f64(0.95))?;
    let units_sampled = timings.len();
    if timings.is_empty() {
        timings.push(time_small_board(plan, kernel, engine)?);
    }
    let share_sampled = units_sampled as f64 / plan.units() as f64;
    Ok(Estimate {
        core_seconds: seconds_per_cost(&timings, share_sampled).scaled(plan.total_cost() as f64),
        units_sampled: units_sampled as u64,
        is_thin: units_sampled < THIN_BELOW && share_sampled < 0.5,
    })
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

/// Times units on all threads, until the budget or the units run out.
fn sample(
    plan: &Plan,
    kernel: Kernel,
    engine: Option<Engine>,
    threads: NonZeroUsize,
    budget: Duration,
) -> anyhow::Result<Vec<Timing>> {
    let started = Instant::now();
    let effort = effort_for(budget);
    // Units are numbered in a shuffled order, so any run of them is a fair sample. But those of the symmetric solutions
    // come last, and are far too cheap to speak for the others.
    let (units, all) = (units_of_total(plan), plan.units());
    let (first, taken, stop) = (rand::random_range(0..units), AtomicU64::new(0), AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let spawned = (0..plan.units().min(threads.get() as u64)).try_for_each(|_| {
            let (mut counter, sender, taken, stop) = (Counter::new(kernel)?, sender.clone(), &taken, &stop);
            thread::Builder::new()
                .spawn_scoped(scope, move || {
                    let turns = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
                    let unit_of = |turn| if turn < units { (first + turn) % units } else { turn };
                    for unit in turns.take_while(|&turn| turn < all).map(unit_of) {
                        let engine = engine.filter(|engine| plan.engines(unit).contains(engine));
                        let engine = engine.unwrap_or(counter.engine(plan, unit));
                        let Ok(time) = counter.time_with(plan, unit, engine, effort, stop) else { break };
                        let timing = Timing { cost: plan.cost(unit) as f64, seconds: time.as_secs_f64() };
                        if sender.send(timing).is_err() || stop.load(Ordering::Relaxed) {
                            break;
                        }
                    }
                })
                .map_err(nqueens_lib::PoolError::Spawn)?;
            anyhow::Ok(())
        });
        drop(sender);
        let timings = spawned.map(|()| {
            std::iter::from_fn(|| receiver.recv_timeout(budget.checked_sub(started.elapsed())?).ok()).collect()
        });
        stop.store(true, Ordering::Relaxed);
        timings
    })
}

/// When the budget was too short for even one unit: costs are on one scale across plans, if only roughly.
fn time_small_board(plan: &Plan, kernel: Kernel, engine: Option<Engine>) -> anyhow::Result<Timing> {
    let mut options = PlanOptions::default();
    options.scheme = Some(plan.spec().scheme().to_owned());
    let (small, mut counter) = (Plan::new(&Problem::new(16)?, &options)?, Counter::new(kernel)?);
    let started = Instant::now();
    for unit in 0..small.units() {
        counter.count_with(&small, unit, engine.unwrap_or(counter.engine(&small, unit)), &AtomicBool::new(false))?;
    }
    Ok(Timing { cost: small.total_cost() as f64, seconds: started.elapsed().as_secs_f64() })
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
