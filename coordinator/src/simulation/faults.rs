//! A storm of random faults, then a calm, then an audit of the disk.
//!
//! `NQUEENS_SEEDS=FIRST..END` runs other seeds than the usual ones.

use std::{
    env,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
};

use nqueens_proto::work::JobId;
use nqueens_solver::Problem;
use rand::prelude::*;

use super::{
    Workload,
    machine::Spec,
    ms, secs,
    world::{Network, World},
};
use crate::records::{Recheck, State, Tally, WorkerKey};

static WORKLOADS: LazyLock<[Arc<Workload>; 5]> = LazyLock::new(|| {
    [
        Workload::unpublished(1, secs(3)),
        Workload::unpublished(6, secs(5)),
        Workload::unpublished(25, ms(900)),
        Workload::unpublished(60, ms(150)),
        Workload::counted(&Problem::new(9).unwrap().with_distinct().unwrap(), 20, ms(500)),
    ]
});

/// How often the things happened that the storm is meant to cause.
#[derive(Debug, Default)]
struct Tale {
    jobs_exact: u64,
    jobs_exact_despite_lies: u64,
    /// A lie in a unit that was not rechecked, and is marked so.
    jobs_with_unchecked_lies: u64,
    jobs_failed_by_oeis: u64,
    coordinator_crashes: u64,
    workers_barred: u64,
    units_settled_by_coordinator: u64,
}

fn random_spec(world: &mut World, has_liars: bool) -> Spec {
    let lies = if has_liars { *[0.0, 0.0, 0.2, 1.0].choose(&mut world.rng).unwrap() } else { 0.0 };
    let speed = *[0.1, 0.7, 1.0, 1.0, 3.0].choose(&mut world.rng).unwrap();
    Spec { name: format!("w{}", world.machines.len()), threads: world.rng.random_range(1..4), speed, lies }
}

fn submit_random(world: &mut World) -> JobId {
    let workload = WORKLOADS.choose(&mut world.rng).unwrap();
    let (priority, recheck) =
        (world.rng.random_range(0..2), *[0.0, 2.0, 30.0, 100.0, 100.0].choose(&mut world.rng).unwrap());
    world.submit(workload, priority, recheck)
}

fn storm(world: &mut World, tale: &mut Tale) {
    let has_liars = world.rng.random();
    let mishaps = *[0.0, 0.02, 0.1].choose(&mut world.rng).unwrap();
    world.network = Network { latency: ms(world.rng.random_range(1..80)), mishaps };
    for _ in 0..world.rng.random_range(1..5) {
        let spec = random_spec(world, has_liars);
        world.start_worker(spec);
    }
    let mut jobs = vec![submit_random(world)];
    for _ in 0..world.rng.random_range(3..16) {
        let pause = ms(world.rng.random_range(0..2000));
        world.run_for(pause);
        let (index, job) = (world.rng.random_range(0..world.machines.len()), *jobs.choose(&mut world.rng).unwrap());
        let until = world.now + ms(world.rng.random_range(100..10_000));
        match world.rng.random_range(0..12) {
            0 => {
                world.kill_worker(index);
                world.start_worker(world.machines[index].spec.clone());
            }
            1 => world.stop_worker(index),
            2 => world.machines[index].frozen_until = until,
            3 => world.machines[index].cut_until = until,
            4 => world.machines.iter_mut().for_each(|machine| machine.cut_until = until),
            5 | 6 => {
                world.kill_coordinator();
                world.run_for(pause);
                world.start_coordinator();
                tale.coordinator_crashes += 1;
            }
            7 | 8 => {
                let spec = random_spec(world, has_liars);
                world.start_worker(spec);
            }
            9 if jobs.len() < 3 => jobs.push(submit_random(world)),
            10 => drop(world.call(|scheduler, now| scheduler.pause(job, now))),
            _ => drop(world.call(|scheduler, now| scheduler.resume(job, now))),
        }
    }
}

/// With a sound network and one honest worker, every job must end by itself.
fn calm(world: &mut World) {
    world.network.mishaps = 0.0;
    world.start_worker(Spec::honest("rescuer", 2));
    let jobs: Vec<JobId> = world.workloads.keys().copied().collect();
    for &job in &jobs {
        world.call(|scheduler, now| scheduler.resume(job, now));
    }
    for job in jobs {
        world.finish(job, secs(3000));
    }
}

fn audit(world: &World, tale: &mut Tale) {
    let is_liar =
        |key| key != WorkerKey::COORDINATOR && world.machines[world.disk.workers[&key].id as usize - 1].spec.lies > 0.0;
    for worker in world.disk.workers.values().filter(|worker| worker.barred) {
        assert!(is_liar(worker.key), "honest {} is barred", worker.name);
        tale.workers_barred += 1;
    }
    for (&id, job) in &world.disk.jobs {
        let workload = &world.workloads[&id];
        let (mut tally, mut lies) = (Tally::default(), 0);
        for (unit, entry) in world.disk.entries_of(id) {
            tally.add(workload.plan.part(unit), &entry).unwrap();
            assert!(!matches!(entry.recheck, Recheck::Disputed(_)), "unit {unit} is still disputed");
            tale.units_settled_by_coordinator += u64::from(entry.votes().any(|v| v.worker == WorkerKey::COORDINATOR));
            if entry.vote.subtotal != (workload.subtotal)(unit) {
                lies += 1;
                assert!(is_liar(entry.vote.worker) && entry.votes().count() == 1, "wrong unit {unit} is confirmed");
                let is_owned_up =
                    matches!(job.state, State::Failed { .. }) || job.warnings.iter().any(|w| w.contains("barred"));
                assert!(!world.disk.workers[&entry.vote.worker].barred || is_owned_up, "a barred worker's lie stands");
                assert!(
                    job.recheck_percent < 100.0 || entry.recheck == Recheck::Due,
                    "a recheck was skipped in silence"
                );
            }
        }
        assert_eq!(tally, job.tally, "the total is not the sum of the units");
        assert_eq!((tally.units, job.cost_done), (job.units_total, job.cost_total));
        match &job.state {
            State::Succeeded { .. } if lies > 0 => tale.jobs_with_unchecked_lies += 1,
            State::Failed { .. } if lies > 0 => tale.jobs_failed_by_oeis += 1,
            State::Succeeded { solutions, .. } => {
                assert_eq!(*solutions, if workload.plan.problem().is_distinct() { 46 } else { workload.total() });
                tale.jobs_exact += 1;
                tale.jobs_exact_despite_lies += u64::from(job.disagreements > 0);
            }
            state => panic!("job {id} ended as {state:?}"),
        }
    }
}

fn run(seed: u64, plant_double_count: bool, tale: &mut Tale) -> Result<(), String> {
    let mut world = World::new(seed, secs(1 + seed % 3 * 3));
    // The plant must be found by the audit, from the outside, and not by the scheduler's knowledge of itself.
    (world.plant_double_count, world.checks_invariants) = (plant_double_count, !plant_double_count);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        storm(&mut world, tale);
        calm(&mut world);
        audit(&world, tale);
    }));
    outcome.map_err(|panic| panic.downcast_ref::<String>().cloned().unwrap_or_default())
}

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("NQUEENS_SEEDS") else { return 0..300 };
    let (first, end) = range.split_once("..").expect("NQUEENS_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_storm_changes_a_total_unnoticed() {
    let mut tale = Tale::default();
    for seed in seeds() {
        assert!(run(seed, false, &mut tale).is_ok(), "seed {seed} fails");
    }
    println!("{tale:#?}");
    if seeds().count() >= 300 {
        assert!(tale.jobs_exact_despite_lies > 0 && tale.units_settled_by_coordinator > 0, "the storm is too mild");
    }
}

#[test]
fn a_planted_double_count_is_caught() {
    let mut failures = (0..100).filter_map(|seed| run(seed, true, &mut Tale::default()).err());
    assert!(failures.next().is_some_and(|failure| failure.contains("the total is not the sum of the units")));
}
