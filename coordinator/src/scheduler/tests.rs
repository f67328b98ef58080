//! The scheduler alone, with workers that need not follow the protocol. Whole clusters are in `simulation`.

use nqueens_proto::work::{FailedUnit, HeldUnit, Hello, Subtotal, UnitId};
use nqueens_solver::{Engine, Plan, Problem};
use nqueens_trust::Code;
use rand::prelude::*;

use super::*;
use crate::{
    records::{Imports, JobRecord, Outline, State, Verdict, Vote, WorkerRecord},
    simulation::{Disk, Workload, hello, ms, plan_of, secs},
};

const NOW: Duration = Duration::ZERO;
const JOB: JobId = JobId(1);

const DONE: Outcome = Poll::Ready(Ok(()));

fn settings(lease_timeout: Duration) -> Settings {
    Settings { lease_timeout, epoch: NOW, seed: 1, slice_units: u64::MAX }
}

fn empty(settings: Settings) -> Scheduler {
    Scheduler::new(settings, Contents::default(), Arc::new(Disk::default())).unwrap()
}

fn restarted(mut scheduler: Scheduler, settings: Settings, disk: &Disk) -> Scheduler {
    disk.lock().commit(&scheduler.take_outbox().changes);
    let contents = disk.lock().contents();
    Scheduler::new(settings, contents, Arc::new(disk.clone())).unwrap()
}

fn submit(scheduler: &mut Scheduler, id: u64, plan: &Plan, recheck_percent: f64) -> Result<JobId, JobError> {
    let record = JobRecord { recheck_percent, ..JobRecord::new(JobId(id), Outline::of(plan)) };
    scheduler.submit(record, plan.clone(), NOW)
}

/// One job of `units` units on the empty board of size `n`, and worker 1. Nothing is ever committed.
fn scheduler(n: u32, units: u64) -> Scheduler {
    let mut scheduler = empty(settings(secs(5)));
    submit(&mut scheduler, JOB.0, &plan_of(&Problem::new(n).unwrap(), units), 0.0).unwrap();
    scheduler.on_hello(hello(1), NOW).unwrap();
    scheduler
}

fn report(scheduler: &mut Scheduler, worker: u64, report: Report) -> Orders {
    let last = scheduler.dispatch.fleet.workers().find(|other| other.hello.id == worker).unwrap().last_sequence;
    scheduler.on_report(worker, &Report { sequence: last + 1, ..report }, NOW).unwrap().unwrap()
}

fn deliver(scheduler: &mut Scheduler, worker: u64, unit: u64, solutions: u128) -> Orders {
    let subtotals =
        vec![Subtotal { id: UnitId { job: JOB, unit }, solutions, elapsed: ms(1), cpu_time: None, engine: None }];
    report(scheduler, worker, Report { subtotals, ..Report::default() })
}

fn record(scheduler: &Scheduler) -> &JobRecord {
    scheduler.view().record(JOB).unwrap()
}

fn state(scheduler: &Scheduler) -> &State {
    &record(scheduler).state
}

fn imported(unit: u64, subtotal: u128, machines: &[&str]) -> ImportedUnit {
    let witness =
        |&machine: &&str| Witness { name: format!("on {machine}"), machine: machine.to_owned(), engine: None };
    ImportedUnit { unit, subtotal, witnesses: machines.iter().map(witness).collect() }
}

fn file(plan: &Plan, units: Vec<ImportedUnit>) -> Import {
    Import { plan: plan.spec().clone(), origin: Imports::default(), units_in_file: 0, units }
}

fn enter(scheduler: &mut Scheduler, import: Import) -> Result<Vec<Imported>, JobError> {
    let Poll::Ready(outcomes) = scheduler.import(JOB, &import, NOW) else { panic!("the job is behind") };
    outcomes
}

fn codes(scheduler: &Scheduler) -> Vec<Code> {
    scheduler.view().job(JOB).unwrap().notices().into_iter().map(|notice| notice.code).collect()
}

#[test]
fn invariants_hold_under_arbitrary_events() {
    let workload = Workload::unpublished(12, ms(1)).with_two_engines();
    for seed in 0..100 {
        let (mut rng, disk) = (SmallRng::seed_from_u64(seed), Disk::default());
        let settings = Settings { slice_units: 1 + seed % 16, ..settings(secs(2)) };
        let mut scheduler = Scheduler::new(settings, Contents::default(), Arc::new(disk.clone())).unwrap();
        let (mut now, mut arbitrations) = (NOW, Vec::new());
        for step in 1..300 {
            now += ms(rng.random_range(0..150));
            let (job, worker) = (JobId(rng.random_range(0..2)), rng.random_range(1..5) + step / 60);
            let mut units = |most| -> Vec<UnitId> {
                (0..rng.random_range(0..=most)).map(|_| UnitId { job, unit: rng.random_range(0..13) }).collect()
            };
            let (counted, held, failed) = (units(2), units(4), units(1));
            let mut subtotal = |id: UnitId| {
                let lie = if rng.random_bool(0.08) { rng.random_range(1..3) } else { 0 };
                let engine =
                    *[None, Some(Engine::Cores), Some(Engine::Join), Some(Engine::Prefix)].choose(&mut rng).unwrap();
                Subtotal {
                    id,
                    solutions: (workload.subtotal)(id.unit % 12) + lie,
                    elapsed: ms(50),
                    engine,
                    cpu_time: None,
                }
            };
            let subtotals: Vec<Subtotal> = counted.into_iter().map(&mut subtotal).collect();
            let (percent, machine) = (rng.random_range(0..3) as f64 * 50.0, hello(worker).machine);
            match rng.random_range(0..51) {
                0..2 if scheduler.view().record(job).is_none() => {
                    let mut record = JobRecord { recheck_percent: percent, ..workload.job(job) };
                    record.restrict(&[0..5, rng.random_range(5..8)..12], &workload.plan).unwrap();
                    scheduler.submit(record, workload.plan.clone(), now).unwrap();
                }
                2 => drop(scheduler.pause(job, now)),
                3..6 => drop(scheduler.resume(job, now)),
                6 if rng.random_bool(0.2) => drop(scheduler.cancel(job, now)),
                7 => drop(scheduler.delete(job, now)),
                8 => scheduler.on_disconnected(worker, now),
                9..13 => scheduler.tick(now),
                13..19 => drop(scheduler.on_hello(hello(worker), now)),
                19..22 => {
                    let outbox = scheduler.take_outbox();
                    assert_eq!(outbox.damage, None);
                    disk.lock().commit(&outbox.changes);
                    for request in mem::replace(&mut arbitrations, outbox.arbitrations) {
                        let counts = vec![(Engine::Cores, (workload.subtotal)(request.id.unit))];
                        scheduler.on_arbitrated(&request, Ok((counts, ms(1))), now);
                    }
                }
                22 => drop(scheduler.recheck(job, percent, now)),
                23 if rng.random_bool(0.3) => scheduler.bar(&machine, now),
                24..27 => drop(scheduler.unbar(&machine, now)),
                27 => {
                    let units = subtotals.iter().map(|it| imported(it.id.unit, it.solutions, &[&machine])).collect();
                    drop(scheduler.import(job, &file(&workload.plan, units), now));
                }
                28..31 => drop(scheduler.catch_up(now)),
                _ => {
                    let failed = failed.into_iter().filter(|_| rng.random_bool(0.03));
                    let failed = failed.map(|id| FailedUnit { id, reason: String::new() }).collect();
                    let held =
                        held.into_iter().map(|id| HeldUnit { id, running_for: rng.random::<bool>().then(|| ms(9)) });
                    let (held, leaving) = (held.collect(), rng.random_bool(0.03));
                    let report = Report { sequence: step, subtotals, failed, held, leaving, ..Report::default() };
                    drop(scheduler.on_report(worker, &report, now));
                }
            }
            scheduler.check_invariants();
        }
    }
}

#[test]
fn a_total_that_contradicts_oeis_fails_the_job() {
    let mut scheduler = scheduler(8, 1);
    deliver(&mut scheduler, 1, 0, 100);
    assert!(matches!(state(&scheduler), State::Failed { reason } if reason.contains("100") && reason.contains("92")));
}

#[test]
fn a_total_that_differs_from_a_claim_succeeds_only_once_it_is_all_rechecked() {
    let (mut scheduler, total) = (scheduler(29, 2), 28_898_919_943_828_158_328 + 8);
    [total, 0].into_iter().zip(0..).for_each(|(subtotal, unit)| drop(deliver(&mut scheduler, 1, unit, subtotal)));
    scheduler.catch_up(NOW);
    scheduler.tick(NOW);
    assert!(scheduler.view().job(JOB).unwrap().waiting_for().unwrap().contains("differs from the published claim"));
    scheduler.on_hello(hello(2), NOW).unwrap();
    deliver(&mut scheduler, 2, 0, total);
    assert_eq!(*state(&scheduler), State::Running);
    deliver(&mut scheduler, 2, 1, 0);
    assert_eq!(*state(&scheduler), State::Succeeded { solutions: total, verdict: Verdict::DiffersFromClaim });
    assert_eq!(codes(&scheduler), [Code::DIFFERS_FROM_CLAIM]);
}

#[test]
fn a_sum_that_overflows_fails_the_job() {
    let mut scheduler = scheduler(32, 1400);
    let limit = record(&scheduler).plan.subtotal_limit();
    (0..1400).for_each(|unit| drop(deliver(&mut scheduler, 1, unit, limit)));
    assert!(matches!(state(&scheduler), State::Failed { reason } if reason.contains("out of range")));
}

#[test]
fn impossible_subtotals_are_refused() {
    let mut scheduler = scheduler(8, 4);
    assert!(deliver(&mut scheduler, 1, 4, 1).refused[0].reason.contains("only 4 units"));
    assert!(deliver(&mut scheduler, 1, 0, 182 << 32).refused[0].reason.contains("no unit has"));
    assert_eq!(record(&scheduler).tally.units, 0);
    assert!(matches!(scheduler.on_hello(hello(4), NOW), Err(Refusal::Barred { .. })));
}

#[test]
fn a_late_copy_is_compared_even_after_the_job_has_ended() {
    for units in [1, 2] {
        let mut scheduler = scheduler(8, units);
        scheduler.on_hello(hello(2), NOW).unwrap();
        deliver(&mut scheduler, 1, 0, 92);
        deliver(&mut scheduler, 2, 0, 48);
        assert_eq!((record(&scheduler).disagreements, state(&scheduler).has_ended()), (1, units == 1));
        assert_eq!(scheduler.take_outbox().arbitrations.len(), 1);
    }
}

#[test]
fn a_late_vote_is_a_doubt_that_outlasts_a_recheck_and_bars_the_confirmer_too() {
    let (mut scheduler, workload) = (empty(settings(secs(5))), Workload::unpublished(1, ms(1)));
    let (plan, truth) = (&workload.plan, workload.total());
    submit(&mut scheduler, JOB.0, plan, 0.0).unwrap();
    for (subtotal, machines) in [(truth + 1, &["a", "b"][..]), (truth, &["c"])] {
        enter(&mut scheduler, file(plan, vec![imported(0, subtotal, machines)])).unwrap();
    }
    assert!(state(&scheduler).has_succeeded() && codes(&scheduler) == [Code::DISPUTED]);
    assert_eq!(crate::service::wire::job(&scheduler.view().job(JOB).unwrap()).solutions, "");
    let arbitration = scheduler.disputes.take_arbitrations().pop().unwrap();
    assert_eq!(scheduler.recheck(JOB, 0.0, NOW), DONE);
    scheduler.tick(secs(1));
    assert_eq!(*state(&scheduler), State::Running);
    scheduler.on_arbitrated(&arbitration, Ok((vec![(Engine::Prefix, truth)], ms(1))), secs(1));
    assert!(scheduler.view().ledger().roster().bars().map(|bar| bar.label()).eq(["a", "b"]));
    assert!(matches!(*state(&scheduler), State::Succeeded { solutions, .. } if solutions == truth));
}

#[test]
fn a_job_that_names_an_engine_is_counted_by_no_other() {
    let (mut scheduler, plan) = (empty(settings(secs(5))), plan_of(&Problem::new(8).unwrap(), 4));
    let job = JobRecord { engine: Some(Engine::Plain), ..JobRecord::new(JOB, Outline::of(&plan)) };
    scheduler.submit(job, plan, NOW).unwrap();
    scheduler.on_hello(Hello { engines: Vec::new(), ..hello(1) }, NOW).unwrap();
    assert_eq!(report(&mut scheduler, 1, Report::default()).leases, []);
    scheduler.tick(NOW);
    assert_eq!(
        scheduler.view().job(JOB).unwrap().waiting_for().unwrap(),
        "a worker that knows prefix/1 and the plain engine"
    );

    scheduler.on_hello(hello(2), NOW).unwrap();
    let unit = report(&mut scheduler, 2, Report::default()).leases[0].id.unit;
    assert_eq!(deliver(&mut scheduler, 2, unit, 8).refused.len(), 1);
    assert!(matches!(state(&scheduler), State::Halted { reason } if reason.contains("did not use the plain engine")));
    assert_eq!(record(&scheduler).tally.units, 0);
}

#[test]
fn a_stored_vote_with_no_machine_is_no_evidence_until_its_worker_is_placed() {
    for (name, other_machine, figures) in
        [("w1", 2, [0, 0]), ("m1-4242", 2, [0, 0]), ("m1-4242", 4, [1, 0]), ("who", 2, [1, 1])]
    {
        let mut scheduler = empty(settings(secs(5)));
        submit(&mut scheduler, JOB.0, &plan_of(&Problem::new(8).unwrap(), 2), 100.0).unwrap();
        let worker = scheduler.enrol_local(WorkerRecord { id: 9, name: name.into(), ..WorkerRecord::default() });
        scheduler.enter_vote(
            UnitId { job: JOB, unit: 0 },
            Vote { worker, subtotal: 8, engine: None },
            Timing::default(),
            NOW,
        );
        [1, other_machine].into_iter().for_each(|worker| scheduler.on_hello(hello(worker), NOW).unwrap());
        deliver(&mut scheduler, other_machine, 0, 8);
        let weaker = |scheduler: &Scheduler| {
            let tally = record(scheduler).tally;
            [tally.confirmed_on_same_machine, tally.confirmed_on_unknown_machine]
        };
        assert_eq!(weaker(&scheduler), [1, 1]);
        scheduler.tick(NOW);
        assert_eq!(weaker(&scheduler), figures, "{name}");
        scheduler.check_invariants();
    }
}

#[test]
fn core_time_is_cpu_time() {
    let mut scheduler = scheduler(8, 4);
    let id = report(&mut scheduler, 1, Report::default()).leases[0].id;
    let subtotals = vec![Subtotal { id, solutions: 8, elapsed: secs(3), cpu_time: Some(secs(1)), engine: None }];
    scheduler.on_report(1, &Report { sequence: 2, subtotals, ..Report::default() }, secs(3)).unwrap();
    let useful = record(&scheduler).times.useful;
    // It falls silent with its new units.
    let before = record(&scheduler).times.core();
    (4..20).for_each(|second| scheduler.tick(secs(second)));
    assert_eq!((useful, scheduler.view().counters().workers_lost, record(&scheduler).times.core()), (1.0, 1, before));
}

#[test]
fn a_worker_that_answers_in_no_time_does_not_outrun_its_recheck() {
    let mut scheduler = empty(settings(secs(600)));
    submit(&mut scheduler, JOB.0, &plan_of(&Problem::new(28).unwrap(), 2), 50.0).unwrap();
    [1, 2].into_iter().for_each(|worker| scheduler.on_hello(hello(worker), NOW).unwrap());
    (0..2).for_each(|unit| drop(deliver(&mut scheduler, 1, unit, 0)));
    (1..100).for_each(|second| scheduler.tick(secs(second)));
    assert_eq!(*state(&scheduler), State::Running);
}

#[test]
fn the_share_is_met_exactly_by_other_units_each_time() {
    let plan = plan_of(&Problem::new(30).unwrap(), 1000);
    let chosen = [1, 2].map(|seed| {
        let mut scheduler = empty(Settings { seed, ..settings(secs(5)) });
        submit(&mut scheduler, JOB.0, &plan, 10.0).unwrap();
        assert_eq!(scheduler.pause(JOB, NOW), DONE);
        enter(&mut scheduler, file(&plan, (0..1000).map(|unit| imported(unit, 8, &["far"])).collect())).unwrap();
        let needs = scheduler.view().ledger().check_account(JOB).into_iter();
        let chosen: Vec<u64> =
            needs.filter(|(_, need)| *need != crate::ledger::Need::Nothing).map(|(unit, _)| unit).collect();
        assert_eq!((chosen.len(), chosen[0]), (101, 0));
        assert!((30..70).contains(&chosen.partition_point(|&unit| unit < 500)));
        assert_eq!(scheduler.recheck(JOB, 50.0, NOW), DONE);
        assert_eq!(record(&scheduler).tally.unconfirmed, 500);
        chosen
    });
    assert_ne!(chosen[0], chosen[1]);
}

#[test]
fn imported_votes_are_compared_barred_and_not_brought_back() {
    use Imported::{Added, Barred, Confirmed, Disputed, Ignored};
    let (mut scheduler, plan) = (scheduler(8, 4), plan_of(&Problem::new(8).unwrap(), 4));
    let import = |scheduler: &mut Scheduler, units| enter(scheduler, file(&plan, units));
    let units = || vec![imported(0, 8, &["a"]), imported(1, 8, &["a", "b"])];
    assert_eq!(import(&mut scheduler, units()), Ok(vec![Added, Added]));
    assert_eq!(import(&mut scheduler, units()), Ok(vec![Ignored, Ignored]));
    assert_eq!(
        import(&mut scheduler, vec![imported(0, 8, &["c"]), imported(1, 9, &["d"])]),
        Ok(vec![Confirmed, Disputed])
    );
    assert!(matches!(
        import(&mut scheduler, vec![imported(2, 8, &["a"]), imported(4, 8, &["a"])]),
        Err(JobError::Invalid(_))
    ));
    assert!(matches!(enter(&mut scheduler, file(&plan_of(plan.problem(), 5), units())), Err(JobError::Invalid(_))));

    for (machine, units_redone) in [("a", 0), ("c", 1)] {
        scheduler.bar(machine, NOW);
        assert_eq!(scheduler.view().units_redone(), units_redone);
    }
    assert_eq!(import(&mut scheduler, units()), Ok(vec![Barred, Ignored]));
    assert!(scheduler.unbar("a", secs(5)));
    for (began, outcome) in [(None, Barred), (Some(secs(4)), Barred), (Some(secs(6)), Added)] {
        let import =
            Import { origin: Imports { began, ..Imports::default() }, ..file(&plan, vec![imported(2, 8, &["a"])]) };
        assert_eq!(enter(&mut scheduler, import), Ok(vec![outcome]));
    }
    scheduler.check_invariants();
}

#[test]
fn a_job_remembers_when_its_files_began_and_a_cut_until_all_is_confirmed() {
    let (mut scheduler, plan) =
        (empty(Settings { epoch: secs(50), ..settings(secs(5)) }), plan_of(&Problem::new(8).unwrap(), 1));
    submit(&mut scheduler, JOB.0, &plan, 0.0).unwrap();
    assert_eq!(scheduler.pause(JOB, NOW), DONE);
    for (machine, began, started_at, notices) in [
        ("a", Some(secs(7)), Some(secs(7)), vec![Code::CUT_SHORT]),
        ("a", None, Some(secs(7)), vec![Code::CUT_SHORT]),
        ("b", None, None, vec![]),
    ] {
        let origin = Imports { began, is_cut_short: machine == "a", ..Imports::default() };
        enter(&mut scheduler, Import { origin, ..file(&plan, vec![imported(0, 92, &[machine])]) }).unwrap();
        assert_eq!((record(&scheduler).started_at(), codes(&scheduler)), (started_at, notices));
    }
}

#[test]
fn a_worker_gets_only_schemes_that_it_knows() {
    let mut scheduler = scheduler(8, 4);
    scheduler.on_hello(Hello { schemes: vec!["other/9".into()], ..hello(2) }, NOW).unwrap();
    assert_eq!(report(&mut scheduler, 2, Report::default()).leases, []);
}

#[test]
fn a_job_fails_only_when_no_worker_can_count_it_and_can_then_be_cancelled() {
    let mut scheduler = scheduler(8, 4);
    scheduler.on_hello(hello(2), NOW).unwrap();
    for worker in [1, 2] {
        assert_eq!(*state(&scheduler), State::Running);
        let failed = vec![FailedUnit { id: UnitId { job: JOB, unit: 0 }, reason: "out of memory".into() }];
        report(&mut scheduler, worker, Report { failed, ..Report::default() });
    }
    assert!(matches!(state(&scheduler), State::Halted { reason } if reason.contains("out of memory")));

    // A worker that could count it has only just left.
    assert_eq!(scheduler.resume(JOB, NOW), DONE);
    report(&mut scheduler, 1, Report { leaving: true, ..Report::default() });
    let failed = vec![FailedUnit { id: UnitId { job: JOB, unit: 0 }, reason: "out of memory".into() }];
    report(&mut scheduler, 2, Report { failed, ..Report::default() });
    assert_eq!(*state(&scheduler), State::Running);
    scheduler.dispatch.fleet.excuse(secs(100));
    (1..8).for_each(|second| scheduler.tick(secs(second)));
    assert!(matches!(state(&scheduler), State::Halted { .. }));
    assert_eq!(scheduler.cancel(JOB, secs(8)), DONE);
    assert_eq!(*state(&scheduler), State::Cancelled);
}

#[test]
fn cancelling_further_rechecks_keeps_the_count() {
    let mut scheduler = scheduler(8, 1);
    deliver(&mut scheduler, 1, 0, 92);
    assert_eq!(scheduler.recheck(JOB, 100.0, NOW), DONE);
    assert_eq!(*state(&scheduler), State::Running);
    assert_eq!(scheduler.cancel(JOB, NOW), DONE);
    assert!(matches!(state(&scheduler), State::Succeeded { solutions: 92, .. }));

    scheduler.bar("m1", NOW);
    assert_eq!(scheduler.recheck(JOB, 0.0, NOW), DONE);
    assert_eq!(scheduler.cancel(JOB, NOW), DONE);
    assert_eq!(*state(&scheduler), State::Cancelled);
    assert_eq!(scheduler.recheck(JOB, 0.0, NOW), DONE);
}

#[test]
fn a_coordinator_that_stood_still_loses_no_workers() {
    let mut scheduler = scheduler(8, 4);
    scheduler.tick(secs(600));
    assert_eq!(scheduler.view().counters().workers_lost, 0);
    (601..606).for_each(|second| scheduler.tick(secs(second)));
    assert_eq!(scheduler.view().counters().workers_lost, 1);
}

#[test]
fn a_big_job_is_read_in_slices_and_gives_no_count_meanwhile() {
    let (plan, settings) =
        (plan_of(&Problem::new(31).unwrap(), 1000), Settings { slice_units: 100, ..settings(secs(5)) });
    let (disk, mut slices) = (Disk::default(), 1);
    let mut scheduler = Scheduler::new(settings, Contents::default(), Arc::new(disk.clone())).unwrap();
    submit(&mut scheduler, JOB.0, &plan, 0.0).unwrap();
    let units = (0..1000).map(|unit| imported(unit, 8, if unit == 999 { &["bad"] } else { &["good"] }));
    enter(&mut scheduler, file(&plan, units.collect())).unwrap();
    scheduler.bar("bad", NOW);
    assert_eq!((codes(&scheduler), scheduler.view().jobs_in_doubt("bad")), (vec![Code::BARRED_MACHINE], None));

    // The coordinator dies in the middle of the review.
    let mut scheduler = restarted(scheduler, settings, &disk);
    while scheduler.catch_up(NOW) {
        slices += 1;
    }
    assert_eq!((slices, record(&scheduler).doubt.units), (10, 1));

    // Two callers ask at once, for different shares.
    let calls = [30.0, 50.0].into_iter().cycle().take_while(|&share| scheduler.recheck(JOB, share, NOW).is_pending());
    assert_eq!(calls.take(100).count(), 10);
    assert!(
        scheduler.cancel(JOB, NOW).is_pending() && scheduler.import(JOB, &file(&plan, Vec::new()), NOW).is_pending()
    );
    while scheduler.catch_up(NOW) {}
    assert_eq!((record(&scheduler).tally.units, record(&scheduler).tally.unconfirmed), (999, 500));

    // An export of the open job must not pass for sound either.
    scheduler.bar("good", NOW);
    assert_eq!((codes(&scheduler), record(&scheduler).tally.units), (vec![Code::BARRED_MACHINE], 999));
    while scheduler.catch_up(NOW) {}
    assert_eq!((codes(&scheduler), record(&scheduler).tally.units), (vec![], 0));
    scheduler.check_invariants();
}

#[test]
fn finished_units_get_their_part_of_a_raised_share_despite_a_restart() {
    let (plan, disk) = (plan_of(&Problem::new(31).unwrap(), 1000), Disk::default());
    let settings = Settings { slice_units: 100, ..settings(secs(5)) };
    let mut scheduler = Scheduler::new(settings, Contents::default(), Arc::new(disk.clone())).unwrap();
    submit(&mut scheduler, JOB.0, &plan, 0.0).unwrap();
    enter(&mut scheduler, file(&plan, (0..500).map(|unit| imported(unit, 8, &["far"])).collect())).unwrap();
    assert_eq!((scheduler.recheck(JOB, 50.0, NOW), record(&scheduler).tally.unconfirmed), (DONE, 0));
    assert_eq!(record(&restarted(scheduler, settings, &disk)).tally.unconfirmed, 250);
}
