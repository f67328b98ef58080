//! Estimating a plan's running time from a timed sample of its units.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nqueens_solver::{Counter, Engine, Kernel, Plan, PlanOptions, Problem};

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
        timings.push(time_small_board(plan, kernel)?);
    }
    let share_sampled = units_sampled as f64 / plan.units() as f64;
    Ok(Estimate {
        core_seconds: seconds_per_cost(&timings, share_sampled).scaled(plan.total_cost() as f64),
        units_sampled: units_sampled as u64,
        is_thin: units_sampled < THIN_BELOW && share_sampled < 0.5,
    })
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
    // Units are numbered in a shuffled order, so any run of them is a fair sample.
    let (first, taken, stop) = (rand::random_range(0..plan.units()), AtomicU64::new(0), AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let spawned = (0..plan.units().min(threads.get() as u64)).try_for_each(|_| {
            let (mut counter, sender, taken, stop) = (Counter::new(kernel)?, sender.clone(), &taken, &stop);
            thread::Builder::new().spawn_scoped(scope, move || {
                let turns = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
                for unit in turns.take_while(|&turn| turn < plan.units()).map(|turn| (first + turn) % plan.units()) {
                    let engine = engine.filter(|engine| plan.engines(unit).contains(engine));
                    let engine = engine.unwrap_or(counter.engine(plan, unit));
                    let Ok(time) = counter.time_with(plan, unit, engine, budget / 30, stop) else { break };
                    let timing = Timing { cost: plan.cost(unit) as f64, seconds: time.as_secs_f64() };
                    if sender.send(timing).is_err() || stop.load(Ordering::Relaxed) {
                        break;
                    }
                }
            })?;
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
fn time_small_board(plan: &Plan, kernel: Kernel) -> anyhow::Result<Timing> {
    let mut options = PlanOptions::default();
    options.method = Some(plan.method());
    let (small, mut counter) = (Plan::new(&Problem::new(15)?, &options)?, Counter::new(kernel)?);
    let started = Instant::now();
    for unit in 0..small.units() {
        counter.count(&small, unit, &AtomicBool::new(false))?;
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
