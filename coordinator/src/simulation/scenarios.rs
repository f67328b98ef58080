//! One promise of speed or fairness each, on the virtual clock, where times can be asserted exactly.

use super::{
    process::Spec,
    workload::{Workload, ms, secs},
    world::{World, assert_exact},
};

#[test]
fn two_workers_lose_little_to_the_start_the_tail_and_the_rechecks() {
    let (mut world, workload) = (World::cluster(2, 1), Workload::unpublished(2000, ms(5)));
    world.checks_invariants = false;
    let id = world.submit(&workload, 0, 2.0);
    let job = world.finish(id, secs(60));
    assert_exact(&job, &workload);
    assert!(job.times.wall < 5.0 * 1.03, "{:?}", job.times);
    assert!((40..=46).contains(&job.tally.confirmed) && world.view(id).notices().is_empty(), "{job:?}");
    assert!(job.times.core() <= job.times.offered && (job.times.offered - 2.0 * job.times.wall).abs() < 0.05);
}

#[test]
fn a_small_job_does_not_wait_for_long_units() {
    let (huge, small) = (Workload::unpublished(50, secs(600)), Workload::unpublished(100, ms(5)));
    for (huge_jobs, head_start, threads) in [(1, 0, 1), (1, 20, 1), (1, 5000, 1), (2, 20, 1), (2, 5000, 1), (2, 20, 4)]
    {
        let mut world = World::cluster(1, threads);
        for _ in 0..huge_jobs {
            world.submit(&huge, 0, 2.0);
            world.run_for(ms(head_start));
        }
        let id = world.submit(&small, 0, 2.0);
        assert_exact(&world.finish(id, secs(6)), &small);
    }

    let mut world = World::cluster(0, 0);
    let id = world.submit(&small, 0, 2.0);
    world.submit(&huge, 0, 2.0);
    world.start_worker(Spec::honest("late", 1));
    assert_exact(&world.finish(id, secs(6)), &small);
}

#[test]
fn jobs_of_one_priority_share_core_time_and_a_lower_one_waits() {
    let mut world = World::cluster(2, 2);
    world.checks_invariants = false;
    let coarse = world.submit(&Workload::unpublished(500, secs(1)), 0, 0.0);
    let fine = world.submit(&Workload::unpublished(5000, ms(50)), 0, 0.0);
    let low = world.submit(&Workload::unpublished(100, ms(50)), -1, 0.0);
    world.run_for(secs(40));
    let core = |id| world.job(id).times.core();
    assert!((core(coarse) / core(fine) - 1.0).abs() < 0.15, "{} and {}", core(coarse), core(fine));
    assert_eq!(core(low), 0.0);
}

#[test]
fn a_slow_or_frozen_machine_does_not_hold_up_the_end() {
    let (mut world, workload) = (World::cluster(2, 1), Workload::unpublished(100, ms(100)));
    world.start_worker(Spec { speed: 0.001, ..Spec::honest("slow", 2) });
    let id = world.submit(&workload, 0, 10.0);
    world.run_for(secs(1));
    world.processes[0].frozen_until = secs(1000);
    assert_exact(&world.finish(id, secs(14)), &workload);
}

#[test]
fn a_slow_machine_does_not_hold_up_a_job_while_another_keeps_the_rest_busy() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(30, ms(100)));
    world.start_worker(Spec { speed: 0.001, ..Spec::honest("slow", 1) });
    let id = world.submit(&workload, 0, 0.0);
    world.run_for(secs(1));
    world.submit(&Workload::unpublished(500, secs(1)), 0, 0.0);
    assert_exact(&world.finish(id, secs(20)), &workload);
}

#[test]
fn a_unit_may_outlast_many_leases_and_a_coordinator() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(1, secs(1000)));
    let id = world.submit(&workload, 0, 2.0);
    world.run_for(secs(100));
    world.kill_coordinator();
    world.run_for(secs(50));
    world.start_coordinator();
    assert_exact(&world.finish(id, secs(51)), &workload);
}

#[test]
fn partitions_are_not_blamed_on_units() {
    let (mut world, workload) = (World::cluster(6, 1), Workload::unpublished(1, secs(10_000)));
    let id = world.submit(&workload, 0, 0.0);
    for round in 0..24 {
        world.processes[round % 6].cut_until = world.now + secs(40);
        world.run_for(secs(70));
    }
    assert_exact(&world.finish(id, secs(2100)), &workload);
}

#[test]
fn the_eta_follows_a_restart_and_a_change_of_workers() {
    let (mut world, workload) = (World::cluster(2, 1), Workload::unpublished(3000, ms(100)));
    world.checks_invariants = false;
    let id = world.submit(&workload, 0, 2.0);
    world.run_for(secs(15));
    let steady = world.view(id).activity.unwrap().eta_seconds.unwrap();
    assert!((steady / (153.0 - 15.0) - 1.0).abs() < 0.05, "{steady}");

    world.kill_coordinator();
    world.start_coordinator();
    world.start_worker(Spec { speed: 2.0, ..Spec::honest("fast", 2) });
    world.run_for(secs(5));
    let (asked, eta) = (world.now, world.view(id).activity.unwrap().eta_seconds.unwrap());
    world.finish(id, secs(200));
    assert!((eta / (world.now - asked).as_secs_f64() - 1.0).abs() < 0.1, "{eta}");
}

#[test]
fn a_job_that_is_not_moving_says_why_and_has_no_eta() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(500, secs(1)));
    let waits = |world: &mut World, id| {
        world.run_for(secs(15));
        let view = world.view(id);
        assert_eq!(view.waiting_for().is_none(), view.activity.unwrap().eta_seconds.is_some());
        view.waiting_for().unwrap_or_default()
    };
    let low = world.submit(&workload, 0, 0.0);
    assert_eq!(waits(&mut world, low), "workers");
    let worker = world.start_worker(Spec::honest("only", 1));
    assert_eq!(waits(&mut world, low), "");
    let high = world.submit(&workload, 1, 0.0);
    assert_eq!(waits(&mut world, low), "jobs of higher priority");
    world.processes[worker].frozen_until = secs(1000);
    assert_eq!(waits(&mut world, high), "workers that have gone silent");
}

#[test]
fn jobs_whose_units_only_wait_for_a_thread_are_not_moving() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(50, secs(600)));
    let jobs = Vec::from_iter((0..10).map(|_| world.submit(&workload, 0, 0.0)));
    world.run_for(secs(60));
    assert_eq!(jobs.iter().filter(|&&id| world.view(id).waiting_for().is_none()).count(), 1);
}

#[test]
fn a_finished_job_credits_the_machines_that_have_gone() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(400, ms(100)));
    let id = world.submit(&workload, 0, 0.0);
    world.start_worker(Spec { lifespan: 100, ..Spec::honest("early", 1) });
    world.run_for(secs(20));
    world.kill_coordinator();
    world.start_coordinator();
    world.start_workers(["a", "b"].map(|name| Spec { speed: 2.0, ..Spec::honest(name, 2).on("big") }));
    world.finish(id, secs(60));
    let [big, early] = &world.view(id).machines[..] else { panic!("there were two machines") };
    assert_eq!((&*big.machine, big.units, &*early.machine, early.share_percent), ("big", 300, "host-early", 25.0));
    assert!((big.units_per_second / 80.0 - 1.0).abs() < 0.1 && (early.units_per_second / 10.0 - 1.0).abs() < 0.1);
}

#[test]
fn the_estimate_of_a_distinct_count_leaves_the_symmetric_units_out() {
    let problem = nqueens_solver::Problem::new(16).unwrap().with_distinct().unwrap();
    let plan = super::workload::plan_of(&problem, 200);
    let (subtotal, duration) = (Box::new(|_| 800), Box::new(|_| ms(100)));
    let workload = std::sync::Arc::new(Workload { plan, subtotal, duration, has_two_engines: false });
    let mut world = World::cluster(1, 1);
    let id = world.submit(&workload, 0, 0.0);
    world.run_for(secs(10));
    assert!(world.job(id).plan.turn_cost > 0);
    assert!(world.view(id).estimate().unwrap().solutions.abs_diff(200 * 800 / 8) <= 1);
}
