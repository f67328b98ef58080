//! A big fleet of mixed speed, which keeps losing machines, on units that cost what those of the N=30 plan do.

use std::{sync::Arc, time::Duration};

use nqueens_solver::{Plan, PlanOptions, Problem};
use rand::prelude::*;

use super::{
    process::Spec,
    workload::{Workload, ms, plan_of, secs},
    world::World,
};
use crate::records::State;

/// The mean time of a unit of the N=30 plan in `checkerboard/1`, on the Zen 3 machine in the docs.
const MEAN_UNIT_SECONDS: f64 = 25.0;
const THREADS: usize = 16;
const LOST_EACH_HOUR: f64 = 0.05;
/// From a machine's loss to the start of its replacement.
const REPLACEMENT_MINUTES: usize = 2;

/// The plan's first units, which are a fair sample of it, with a real time that is within a factor of 2 of its cost.
fn sample_of_n30(units: u64) -> Arc<Workload> {
    let problem = Problem::new(30).unwrap();
    let mut options = PlanOptions::default();
    options.scheme = Some("checkerboard/1".to_owned());
    let real = Plan::new(&problem, &options).unwrap();
    let seconds_per_cost = MEAN_UNIT_SECONDS * real.units() as f64 / real.total_cost() as f64;
    println!("sampled from the {} units of {}", real.units(), real.spec().scheme());
    let duration = move |unit| {
        let surprise = SmallRng::seed_from_u64(unit).random_range(0.5..1.5);
        Duration::from_secs_f64(real.cost(unit % real.units()) as f64 * seconds_per_cost * surprise)
    };
    Arc::new(Workload {
        plan: plan_of(&problem, units),
        subtotal: Box::new(u128::from),
        duration: Box::new(duration),
        has_two_engines: false,
    })
}

/// Returns the share of the fleet's time, from the submission to the answer, that went into the total.
fn usefully_busy(cores: usize, hours: f64) -> f64 {
    let workload = sample_of_n30((cores as f64 * hours * 3600.0 / MEAN_UNIT_SECONDS) as u64);
    let mut world = World::new(1, secs(30));
    (world.checks_invariants, world.oracle, world.network.latency) = (false, None, ms(20));
    let start = |world: &mut World| {
        let speed = 2f64.powf(world.rng.random_range(-1.0..1.0));
        world.start_worker(Spec { speed, ..Spec::honest(world.processes.len(), THREADS) });
    };
    (0..cores / THREADS).for_each(|_| start(&mut world));
    let id = world.submit(&workload, 0, 2.0);

    let mut losses: Vec<usize> = Vec::new();
    while !world.run_until(secs(60), |world| !world.is_open(id)) {
        let mut lost = 0;
        for index in 0..world.processes.len() {
            if world.processes[index].is_alive && world.rng.random_bool(LOST_EACH_HOUR / 60.0) {
                world.processes[index].cut_until = Duration::MAX;
                world.kill_worker(index);
                lost += 1;
            }
        }
        losses.push(lost);
        let replacements = losses.iter().nth_back(REPLACEMENT_MINUTES).copied().unwrap_or(0);
        (0..replacements).for_each(|_| start(&mut world));
    }

    let job = world.job(id);
    assert!(matches!(job.state, State::Succeeded { solutions, .. } if solutions == workload.total()), "{job:?}");
    let (times, traffic, fleet) = (job.times, world.traffic, job.times.wall * cores as f64);
    let [useful, recheck, duplicate] = [times.useful, times.recheck, times.duplicate].map(|part| 100.0 * part / fleet);
    let [units, reports, commits, bytes] =
        [job.units_total, traffic.reports, traffic.commits, traffic.bytes].map(|count| count as f64 / times.wall);
    println!(
        "{} units in {:.2} h, {} machines lost",
        job.units_total,
        times.wall / 3600.0,
        losses.iter().sum::<usize>()
    );
    println!(
        "useful {useful:.2}%, rechecks {recheck:.2}%, duplicated or lost {duplicate:.2}%, the rest idle or absent"
    );
    println!("each second: {units:.0} units, {reports:.0} reports, {commits:.0} commits, {:.0} kB", bytes / 1000.0);
    useful / 100.0
}

#[test]
fn a_small_fleet_stays_usefully_busy() {
    assert!(usefully_busy(32, 3.0) > 0.93);
}

#[test]
#[ignore = "takes minutes: run it with --release"]
fn ten_thousand_cores_stay_usefully_busy() {
    assert!(usefully_busy(10_000, 4.0) > 0.95);
}
