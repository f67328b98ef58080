//! One promise each, on the virtual clock, where times can be asserted exactly.

use std::sync::Arc;

use nqueens_proto::{
    v1,
    work::{JobId, UnitId},
};

use super::{Workload, machine::Spec, ms, secs, world::World};
use crate::records::{JobRecord, State, WorkerKey};

fn cluster(workers: usize, threads: usize) -> World {
    let mut world = World::new(0, secs(30));
    for index in 0..workers {
        world.start_worker(Spec::honest(index, threads));
    }
    world.run_for(ms(100));
    world
}

fn liar() -> Spec {
    Spec { lies: 1.0, ..Spec::honest("liar", 1) }
}

fn view(world: &mut World, id: JobId) -> v1::Job {
    world.call(|scheduler, _| scheduler.job_view(id)).flatten().unwrap()
}

fn assert_exact(job: &JobRecord, workload: &Arc<Workload>) {
    assert!(matches!(job.state, State::Succeeded { solutions, .. } if solutions == workload.total()), "{job:?}");
}

fn barred(world: &World) -> Vec<&str> {
    world.disk.workers.values().filter(|worker| worker.barred).map(|worker| worker.name.as_str()).collect()
}

#[test]
fn two_workers_lose_little_to_the_start_the_tail_and_the_rechecks() {
    let (mut world, workload) = (cluster(2, 1), Workload::unpublished(2000, ms(5)));
    world.checks_invariants = false;
    let id = world.submit(&workload, 0, 2.0);
    let job = world.finish(id, secs(60));
    assert_exact(&job, &workload);
    assert!(job.times.wall < 5.0 * 1.03, "{:?}", job.times);
    assert!((40..=42).contains(&job.tally.confirmed) && job.warnings.is_empty());
    let accounted = job.times.core() + view(&mut world, id).times.unwrap().idle_seconds;
    assert!((accounted - 2.0 * job.times.wall).abs() < 0.05);
}

#[test]
fn a_small_job_does_not_wait_for_long_units() {
    let (huge, small) = (Workload::unpublished(50, secs(600)), Workload::unpublished(100, ms(5)));
    for (huge_jobs, head_start, threads) in [(1, 0, 1), (1, 20, 1), (1, 5000, 1), (2, 20, 1), (2, 5000, 1), (2, 20, 4)]
    {
        let mut world = cluster(1, threads);
        for _ in 0..huge_jobs {
            world.submit(&huge, 0, 2.0);
            world.run_for(ms(head_start));
        }
        let id = world.submit(&small, 0, 2.0);
        assert_exact(&world.finish(id, secs(6)), &small);
    }

    let mut world = cluster(0, 0);
    let id = world.submit(&small, 0, 2.0);
    world.submit(&huge, 0, 2.0);
    world.start_worker(Spec::honest("late", 1));
    assert_exact(&world.finish(id, secs(6)), &small);
}

#[test]
fn jobs_of_one_priority_share_core_time_and_a_lower_one_waits() {
    let mut world = cluster(2, 2);
    world.checks_invariants = false;
    let coarse = world.submit(&Workload::unpublished(500, secs(1)), 0, 0.0);
    let fine = world.submit(&Workload::unpublished(5000, ms(50)), 0, 0.0);
    let low = world.submit(&Workload::unpublished(100, ms(50)), -1, 0.0);
    world.run_for(secs(40));
    let core = |id| world.disk.jobs[&id].times.core();
    assert!((core(coarse) / core(fine) - 1.0).abs() < 0.15, "{} and {}", core(coarse), core(fine));
    assert_eq!(core(low), 0.0);
}

#[test]
fn a_slow_or_frozen_machine_does_not_hold_up_the_end() {
    let (mut world, workload) = (cluster(2, 1), Workload::unpublished(100, ms(100)));
    world.start_worker(Spec { speed: 0.001, ..Spec::honest("slow", 2) });
    let id = world.submit(&workload, 0, 10.0);
    world.run_for(secs(1));
    world.machines[0].frozen_until = secs(1000);
    assert_exact(&world.finish(id, secs(14)), &workload);
}

#[test]
fn a_slow_machine_does_not_hold_up_a_job_while_another_keeps_the_rest_busy() {
    let (mut world, workload) = (cluster(1, 1), Workload::unpublished(30, ms(100)));
    world.start_worker(Spec { speed: 0.001, ..Spec::honest("slow", 1) });
    let id = world.submit(&workload, 0, 0.0);
    world.run_for(secs(1));
    world.submit(&Workload::unpublished(500, secs(1)), 0, 0.0);
    assert_exact(&world.finish(id, secs(20)), &workload);
}

#[test]
fn a_unit_may_outlast_many_leases_and_a_coordinator() {
    let (mut world, workload) = (cluster(1, 1), Workload::unpublished(1, secs(1000)));
    let id = world.submit(&workload, 0, 2.0);
    world.run_for(secs(100));
    world.kill_coordinator();
    world.run_for(secs(50));
    world.start_coordinator();
    assert_exact(&world.finish(id, secs(51)), &workload);
}

#[test]
fn a_lone_worker_finishes_and_the_job_says_what_was_not_rechecked() {
    let (mut world, workload) = (cluster(1, 2), Workload::unpublished(20, ms(100)));
    let id = world.submit(&workload, 0, 100.0);
    let job = world.finish(id, secs(2));
    assert_exact(&job, &workload);
    assert!(job.warnings[0].starts_with("20 of the 20 units"));
}

#[test]
fn a_third_worker_or_else_the_coordinator_unmasks_a_liar() {
    for honest in [1, 2] {
        let (mut world, workload) = (cluster(honest, 1), Workload::unpublished(200, ms(50)));
        world.start_worker(liar());
        let id = world.submit(&workload, 0, 2.0);
        assert_exact(&world.finish(id, secs(30)), &workload);
        assert_eq!(barred(&world), ["liar"]);
        let mut votes = world.disk.entries_of(id).flat_map(|(_, entry)| entry.votes());
        assert_eq!(votes.any(|vote| vote.worker == WorkerKey::COORDINATOR), honest == 1);
    }
}

#[test]
fn a_liar_is_held_to_what_it_said_before_it_restarted_and_cannot_come_back() {
    let (mut world, workload) = (cluster(0, 0), Workload::unpublished(200, ms(50)));
    let earlier = world.start_worker(liar());
    let finished = world.submit(&Workload::unpublished(3, ms(5)), 0, 0.0);
    world.finish(finished, secs(1));
    let id = world.submit(&workload, 0, 0.0);
    world.run_for(secs(2));
    world.kill_worker(earlier);
    world.run_for(secs(3));
    world.call(|scheduler, now| scheduler.pause(id, now));

    world.start_worker(liar());
    world.start_worker(Spec::honest("honest", 1));
    world.submit(&workload, 0, 100.0);
    world.run_for(secs(3));
    world.kill_coordinator();
    world.start_coordinator();
    let returned = world.start_worker(liar());
    world.call(|scheduler, now| scheduler.resume(id, now));
    assert_exact(&world.finish(id, secs(60)), &workload);
    assert!(!world.machines[returned].is_alive);
    assert!(world.disk.jobs[&finished].warnings[0].contains("later barred"));
}

#[test]
fn a_unit_that_kills_workers_fails_its_own_job_which_can_be_resumed() {
    let (mut world, workload) = (cluster(2, 2), Workload::unpublished(100, ms(200)));
    let (id, bystander) = (world.submit(&workload, 0, 2.0), world.submit(&workload, 0, 2.0));
    world.poison = Some(UnitId { job: id, unit: 13 });
    for _ in 0..100 {
        world.run_for(secs(1));
        if world.machines.iter().filter(|machine| machine.is_alive).count() < 2 {
            world.start_worker(Spec::honest("restarted", 2));
        }
    }
    let failed = view(&mut world, id);
    assert!(failed.state() == v1::JobState::Failed && failed.error.starts_with("unit 13 keeps killing"), "{failed:?}");
    assert_exact(&world.disk.jobs[&bystander], &workload);

    world.poison = None;
    world.call(|scheduler, now| scheduler.resume(id, now));
    assert_exact(&world.finish(id, secs(30)), &workload);
}

#[test]
fn partitions_are_not_blamed_on_units() {
    let (mut world, workload) = (cluster(6, 1), Workload::unpublished(1, secs(10_000)));
    let id = world.submit(&workload, 0, 0.0);
    for round in 0..24 {
        world.machines[round % 6].cut_until = world.now + secs(40);
        world.run_for(secs(70));
    }
    assert_exact(&world.finish(id, secs(2100)), &workload);
}

#[test]
fn the_eta_follows_a_restart_and_a_change_of_workers() {
    let (mut world, workload) = (cluster(2, 1), Workload::unpublished(3000, ms(100)));
    world.checks_invariants = false;
    let id = world.submit(&workload, 0, 2.0);
    world.run_for(secs(15));
    let steady = view(&mut world, id).eta_seconds.unwrap();
    assert!((steady / (153.0 - 15.0) - 1.0).abs() < 0.05, "{steady}");

    world.kill_coordinator();
    world.start_coordinator();
    world.start_worker(Spec { speed: 2.0, ..Spec::honest("fast", 2) });
    world.run_for(secs(5));
    let (asked, eta) = (world.now, view(&mut world, id).eta_seconds.unwrap());
    world.finish(id, secs(200));
    assert!((eta / (world.now - asked).as_secs_f64() - 1.0).abs() < 0.1, "{eta}");
}
