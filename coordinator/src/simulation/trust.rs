//! One promise about faulty machines each.

use std::panic::catch_unwind;

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::Engine;

use super::{
    process::{Fault, Spec},
    workload::{Workload, ms, secs},
    world::{World, assert_exact},
};
use crate::{
    plant::{Bug, PLANTED},
    records::{Entry, JobRecord, RecheckShare, State, WorkerKey},
};

/// Wrong on every unit, and in the same way as every other that this makes.
fn liar(name: &str) -> Spec {
    Spec { fault: Fault::Steady { every: 1, excess: 1000 }, ..Spec::honest(name, 1) }
}

fn has_coordinator_voted(world: &World) -> bool {
    let disk = world.disk.lock();
    disk.blocks
        .values()
        .flatten()
        .any(|(_, entry)| matches!(entry, Entry::Vote(vote) if vote.worker == WorkerKey::COORDINATOR))
}

fn is_warned(world: &World, id: JobId, words: &str) -> bool {
    world.view(id).notices().iter().any(|notice| notice.message.contains(words))
}

/// The scenario must pass, and must fail with the bug planted.
fn finds(bug: Bug, scenario: fn()) {
    scenario();
    PLANTED.set(Some(bug));
    assert!(catch_unwind(scenario).is_err(), "{bug:?} goes unnoticed");
}

#[test]
fn a_lone_worker_finishes_and_the_job_says_what_was_not_rechecked() {
    for (units, percent, shortfall) in [(20, 100.0, "20 of the 20 units"), (5, 2.0, "2 of the 2 units")] {
        let (mut world, workload) = (World::cluster(1, 2), Workload::unpublished(units, ms(100)));
        let id = world.submit(&workload, 0, percent);
        assert_exact(&world.finish(id, secs(2)), &workload);
        assert!(is_warned(&world, id, shortfall));
    }
}

#[test]
fn required_rechecks_wait_for_another_name() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(20, ms(10)));
    let id = world.submit_with(&workload, |job| JobRecord { recheck_percent: 100.0, requires_rechecks: true, ..job });
    world.start_worker(Spec::honest(0, 1));
    world.run_for(secs(500));
    assert_eq!(world.view(id).waiting_for().unwrap(), "a second worker to recheck");
    world.start_worker(Spec::honest("sibling", 1).on("host-0"));
    let tally = world.finish(id, secs(5)).tally;
    assert_eq!((tally.confirmed, tally.confirmed_on_same_machine), (20, 20));
    assert!(is_warned(&world, id, "20 of the 20 confirmed units were rechecked only on the machine"));

    world.start_worker(Spec::honest("elsewhere", 1));
    world.run_for(secs(1));
    world.order(|scheduler, now| scheduler.recheck(id, 100.0, now)).unwrap();
    assert_eq!(world.finish(id, secs(5)).tally.confirmed_on_same_machine, 0);
}

#[test]
fn a_recheck_goes_to_another_machine_if_there_is_one() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(100, ms(50)));
    world.start_workers(
        [("a", "big"), ("b", "big"), ("c", "big"), ("d", "small")].map(|(name, on)| Spec::honest(name, 1).on(on)),
    );
    let id = world.submit(&workload, 0, 100.0);
    let tally = world.finish(id, secs(30)).tally;
    assert_eq!((tally.confirmed, tally.confirmed_on_same_machine), (100, 0));
}

#[test]
fn other_machines_or_else_the_coordinator_unmask_a_liar() {
    for honest in [1, 2, 3] {
        let (mut world, workload) = (World::cluster(honest, 1), Workload::unpublished(200, ms(50)));
        world.start_worker(liar("liar"));
        let id = world.submit(&workload, 0, 2.0);
        assert_exact(&world.finish(id, secs(30)), &workload);
        assert_eq!((world.barred(), has_coordinator_voted(&world)), (vec!["host-liar".to_owned()], honest < 3));
    }
}

#[test]
fn two_liars_that_agree_do_not_outvote_an_honest_machine() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(100, ms(50)));
    world.start_workers(["one", "two"].map(liar));
    let id = world.submit(&workload, 0, 100.0);
    assert_exact(&world.finish(id, secs(60)), &workload);
    assert_eq!(world.barred(), ["host-one", "host-two"]);
}

#[test]
fn short_lived_liars_that_confirm_each_other_unravel() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(500, ms(5)));
    world.checks_invariants = false;
    let id = world.submit(&workload, 0, 2.0);
    for name in 0..10 {
        world.start_worker(Spec { lifespan: 45, ..liar(&name.to_string()) });
        world.run_for(secs(1));
    }
    world.start_worker(Spec::honest("honest", 1));
    assert_exact(&world.finish(id, secs(60)), &workload);
    assert_eq!(world.barred().len(), 10);
}

#[test]
fn when_workers_of_one_machine_disagree_only_the_loser_is_barred() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(100, ms(50)));
    world.start_workers([liar("bad"), Spec::honest("good", 1), Spec::honest("fine", 1)].map(|spec| spec.on("host")));
    let id = world.submit(&workload, 0, 2.0);
    assert_exact(&world.finish(id, secs(30)), &workload);
    assert!(world.barred() == ["bad"] && has_coordinator_voted(&world));
}

#[test]
fn a_machine_on_which_no_worker_was_right_is_barred_whole() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(20, ms(50)));
    world.start_workers(["a", "b"].map(|name| Spec { fault: Fault::Flaky(1.0), ..Spec::honest(name, 1).on("host") }));
    world.submit(&workload, 0, 2.0);
    world.run_for(secs(5));
    assert_eq!(world.barred(), ["host"]);
}

#[test]
fn a_worker_that_only_its_own_machine_has_confirmed_is_still_new() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(20, ms(50)));
    world.start_workers(["a", "b"].map(|name| liar(name).on("bad")));
    let first = world.submit(&workload, 0, 100.0);
    world.finish(first, secs(10));
    world.start_workers(["one", "two"].map(|name| Spec { speed: 3.0, ..Spec::honest(name, 1) }));
    world.run_for(secs(1));
    let second = world.submit(&workload, 0, 2.0);
    assert_exact(&world.finish(second, secs(10)), &workload);
}

#[test]
fn a_crash_looping_machine_does_not_keep_rechecks_from_the_only_other() {
    for (recheck_percent, requires_rechecks) in [(2.0, false), (100.0, false), (100.0, true)] {
        let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(40, ms(50)));
        world.start_workers(["a", "b"].map(|name| Spec::honest(name, 1).on("host")));
        let id = world.submit_with(&workload, |job| JobRecord { recheck_percent, requires_rechecks, ..job });
        supervise(&mut world, &[Spec { crashes: true, ..Spec::honest("looping", 4) }], id);
        assert_exact(&world.job(id), &workload);
        assert!(world.job(id).tally.unconfirmed == 0 && world.now < secs(60), "{:?}", world.now);
    }
}

#[test]
fn a_bar_covers_a_machines_past_and_future_and_an_ended_job_is_repaired() {
    let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(200, ms(50)));
    let earlier = world.start_worker(liar("first").on("bad"));
    let (small, paused) = (Workload::unpublished(3, ms(5)), world.submit(&workload, 0, 0.0));
    let finished = world.submit(&small, 1, 0.0);
    world.run_for(secs(2));
    world.kill_worker(earlier);
    world.order(|scheduler, now| scheduler.pause(paused, now)).unwrap();

    world.start_worker(liar("second").on("bad"));
    world.start_worker(Spec::honest("honest", 1));
    world.submit(&workload, 0, 100.0);
    world.run_for(secs(3));
    world.kill_coordinator();
    world.start_coordinator();
    let returned = [liar("third").on("bad"), liar("bad")].map(|spec| world.start_worker(spec));
    world.order(|scheduler, now| scheduler.resume(paused, now)).unwrap();
    assert_exact(&world.finish(paused, secs(60)), &workload);
    assert!(returned.iter().all(|&index| !world.processes[index].is_alive));

    // Lifting the bar lets the machine work again, and does not clear what it said.
    assert_eq!(world.command(|scheduler, now| scheduler.unbar("bad", now)), Some(true));
    assert!(is_warned(&world, finished, "\"bad\", later barred as faulty, for 3 units"));
    let mended = world.start_worker(Spec::honest("first", 1).on("bad"));
    world.order(|scheduler, now| scheduler.recheck(finished, 100.0, now)).unwrap();
    assert_exact(&world.finish(finished, secs(20)), &small);
    assert!(world.processes[mended].is_alive && world.view(finished).notices().is_empty());
}

#[test]
fn a_dispute_outlives_its_job_the_coordinator_and_a_failing_arbiter() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(20, secs(1)));
    world.start_worker(liar("liar"));
    world.arbiter_failures = 4;
    let id = world.submit(&workload, 0, 100.0);
    assert!(world.run_until(secs(60), |world| world.job(id).disagreements > 0));
    world.order(|scheduler, now| scheduler.cancel(id, now)).unwrap();
    world.command(|scheduler, now| scheduler.delete(id, now).unwrap());
    world.kill_coordinator();
    world.start_coordinator();
    assert!(world.run_until(secs(200), |world| world.barred() == ["host-liar"]));
    assert_eq!(world.arbiter_failures, 0);
}

#[test]
fn rechecks_use_the_other_engine_and_a_faulty_one_fails_the_job_without_a_bar() {
    let workload = Workload::unpublished(40, ms(50)).with_two_engines();
    for faulty_engine in [None, Some((Engine::Cores, 39)), Some((Engine::Join, 7))] {
        let mut world = World::cluster(2, 1);
        world.faulty_engine = faulty_engine;
        let id = world.submit(&workload, 0, 100.0);
        let job = world.finish(id, secs(30));
        match faulty_engine {
            None => assert_eq!((job.tally.cross_checked, job.state.has_succeeded()), (40, true)),
            Some(_) => assert!(
                matches!(&job.state, State::Failed { reason } if reason.contains("this build has a bug")),
                "{job:?}"
            ),
        }
        world.run_for(secs(10));
        assert!(world.barred().is_empty() && world.disk.lock().disputes.is_empty());
    }
}

#[test]
fn by_default_one_wrong_unit_is_caught_and_few_rechecks_take_the_slower_engine() {
    let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(300, ms(10)).with_two_engines());
    world.checks_invariants = false;
    let auto = |job| JobRecord { recheck_asked: Some(RecheckShare::Auto), recheck_percent: 100.0, ..job };
    let id = world.submit_with(&workload, auto);
    world.start_worker(Spec::honest("second", 1));
    let tally = world.finish(id, secs(30)).tally;
    // 2% of the units, and each worker's first.
    assert_eq!((tally.confirmed, tally.cross_checked), (300, 8));

    let id = world.submit_with(&workload, auto);
    world.start_worker(Spec { speed: 3.0, fault: Fault::Flaky(0.02), ..Spec::honest("flaky", 1) });
    assert_exact(&world.finish(id, secs(30)), &workload);
    assert_eq!(world.barred(), ["host-flaky"]);
}

#[test]
fn a_worker_that_is_back_within_five_seconds_costs_no_rechecks() {
    finds(Bug::NoTimeToReturn, || {
        for percent in [40.0, 100.0] {
            let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(50, ms(10)));
            let id = world.submit(&workload, 0, percent);
            world.start_worker(Spec::honest("stays", 4));
            world.start_worker(Spec { lifespan: 1, ..Spec::honest("goes", 1) });
            world.run_for(secs(5));
            world.start_worker(Spec::honest("goes", 1));
            assert_eq!(world.finish(id, secs(5)).tally.unconfirmed, 0);
        }
    });
}

/// Restarts each of `specs` half a second after it dies, for a while. Returns the number of deaths.
fn supervise(world: &mut World, specs: &[Spec], job: JobId) -> usize {
    let mut running: Vec<usize> = specs.iter().map(|spec| world.start_worker(spec.clone())).collect();
    let mut deaths = 0;
    for _ in 0..400 {
        if world.run_until(ms(500), |world| world.job(job).state.has_ended()) {
            break;
        }
        for (index, spec) in
            running.iter_mut().zip(specs).filter(|(index, _)| !world.processes[**index].is_alive).collect::<Vec<_>>()
        {
            deaths += 1;
            *index = world.start_worker(Spec { name: format!("{}-{deaths}", spec.name), ..spec.clone() });
        }
    }
    deaths
}

#[test]
fn a_killer_unit_fails_its_own_job_however_fast_workers_restart() {
    finds(Bug::CopiesHideLosses, || {
        for (machines, units) in [(1, 1), (1, 100), (2, 100), (4, 30)] {
            let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(units, ms(20)));
            let (id, bystander) = (world.submit(&workload, 0, 2.0), world.submit(&workload, 0, 2.0));
            world.poison = Some(UnitId { job: id, unit: units / 2 });
            let specs = Vec::from_iter((0..machines).map(|name| Spec::honest(name, 2)));
            let deaths = supervise(&mut world, &specs, id);
            let killer = format!("unit {} keeps killing", units / 2);
            assert!(
                matches!(world.job(id).state, State::Halted { reason } if reason.starts_with(&killer)),
                "{:?}",
                world.job(id)
            );
            assert!(deaths < 25, "{deaths}");

            world.poison = None;
            world.start_worker(Spec::honest("heir", 2));
            assert_exact(&world.finish(bystander, secs(60)), &workload);
            world.order(|scheduler, now| scheduler.resume(id, now)).unwrap();
            assert_exact(&world.finish(id, secs(60)), &workload);
        }
    });
}

#[test]
fn a_crash_looping_machine_does_not_fail_a_job_that_another_can_finish() {
    finds(Bug::AnyLossIsBlamed, || {
        for machine in ["own", "host-0"] {
            let (mut world, workload) = (World::cluster(1, 1), Workload::unpublished(4, secs(30)));
            let id = world.submit(&workload, 0, 2.0);
            let looping = Spec { crashes: true, ..Spec::honest("looping", 4).on(machine) };
            supervise(&mut world, &[looping], id);
            assert_exact(&world.finish(id, secs(200)), &workload);
        }
    });
}

#[test]
fn a_claim_of_endless_time_starves_no_job_and_a_frozen_worker_gains_none() {
    finds(Bug::TimesAreBelieved, || {
        let (mut world, workload) = (World::cluster(0, 0), Workload::unpublished(300, ms(100)));
        let first = world.submit(&workload, 0, 0.0);
        world.start_worker(Spec { inflates_times: true, lifespan: 1, ..Spec::honest("boaster", 1) });
        let second = world.submit(&workload, 0, 0.0);
        world.run_for(secs(1));
        let frozen = world.start_worker(Spec::honest("frozen", 1));
        world.run_for(secs(20));
        let units = [first, second].map(|id| world.job(id).tally.units);
        assert!(units[0].abs_diff(units[1]) < 20, "{units:?}");
        world.processes[frozen].frozen_until = world.now + secs(35);
        world.run_for(secs(40));
        assert!(world.job(first).times.core() + world.job(second).times.core() <= 61.0);
    });
}
