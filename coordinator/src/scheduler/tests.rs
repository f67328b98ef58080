//! The scheduler alone, with workers that need not follow the protocol. Whole clusters are in `simulation`.

use nqueens_proto::{
    v1,
    work::{FailedUnit, HeldUnit, Hello, Orders, Report, Subtotal},
};
use nqueens_solver::{Problem, SCHEMES};
use rand::prelude::*;

use super::*;
use crate::{
    limits::MAX_OPEN_JOBS,
    simulation::{Workload, ms, plan_of, secs},
};

const NOW: Duration = Duration::ZERO;
const JOB: JobId = JobId(1);

fn submission(id: u64, plan: &Plan) -> Submission {
    Submission { id: JobId(id), plan: plan.clone(), priority: 0, request_id: String::new(), recheck_percent: 0.0 }
}

fn hello(id: u64) -> Hello {
    let schemes = SCHEMES.iter().map(ToString::to_string).collect();
    Hello {
        id,
        name: format!("w{id}"),
        threads: 2,
        kernel: "plain".into(),
        version: "0".into(),
        schemes,
        machine: format!("w{id}"),
        engines: Vec::new(),
    }
}

/// One job of `units` units on the empty board of size `n`, and worker 1.
fn scheduler(n: u32, units: u64) -> Scheduler {
    let mut scheduler = Scheduler::new(secs(5), NOW, Vec::new(), Vec::new());
    scheduler.submit(submission(JOB.0, &plan_of(&Problem::new(n).unwrap(), units)), NOW).unwrap();
    scheduler.on_hello(hello(1), NOW).unwrap();
    scheduler
}

fn deliver(scheduler: &mut Scheduler, worker: u64, sequence: u64, unit: u64, solutions: u128) -> Orders {
    let subtotals = vec![Subtotal { id: UnitId { job: JOB, unit }, solutions, elapsed: ms(1), engine: None }];
    scheduler.on_report(worker, Report { sequence, subtotals, ..Report::default() }, NOW).unwrap().unwrap()
}

#[test]
fn invariants_hold_under_arbitrary_events() {
    let workload = Workload::unpublished(12, ms(1));
    for seed in 0..100 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut scheduler = Scheduler::new(secs(2), NOW, Vec::new(), Vec::new());
        let mut now = NOW;
        for step in 1..300 {
            now += ms(rng.random_range(0..150));
            let (job, worker) = (JobId(rng.random_range(0..2)), rng.random_range(1..5) + step / 60);
            let mut units = |most| -> Vec<UnitId> {
                (0..rng.random_range(0..=most)).map(|_| UnitId { job, unit: rng.random_range(0..13) }).collect()
            };
            let (counted, held, failed) = (units(2), units(4), units(1));
            let mut subtotal = |id: UnitId| {
                let lie = if rng.random_bool(0.08) { rng.random_range(1..3) } else { 0 };
                Subtotal { id, solutions: (workload.subtotal)(id.unit % 12) + lie, elapsed: ms(50), engine: None }
            };
            let subtotals: Vec<Subtotal> = counted.into_iter().map(&mut subtotal).collect();
            match rng.random_range(0..40) {
                0..2 if scheduler.record(job).is_none() => {
                    let recheck_percent = rng.random_range(0..3) as f64 * 50.0;
                    scheduler.submit(Submission { recheck_percent, ..submission(job.0, &workload.plan) }, now).unwrap();
                }
                2 => drop(scheduler.pause(job, now)),
                3..6 => drop(scheduler.resume(job, now)),
                6 if rng.random_bool(0.2) => drop(scheduler.cancel(job, now)),
                7 => drop(scheduler.delete(job)),
                8 => scheduler.on_disconnected(worker, now),
                9..13 => scheduler.tick(now),
                13..19 => drop(scheduler.on_hello(hello(worker), now)),
                19 | 20 => {
                    for Arbitration { id, .. } in scheduler.take_outbox().arbitrations {
                        scheduler.on_arbitrated(id, Ok(((workload.subtotal)(id.unit), ms(1))), now);
                    }
                }
                _ => {
                    let failed = failed.into_iter().filter(|_| rng.random_bool(0.03));
                    let report = Report {
                        sequence: step,
                        subtotals,
                        failed: failed.map(|id| FailedUnit { id, reason: String::new() }).collect(),
                        held: held
                            .into_iter()
                            .map(|id| HeldUnit { id, running_for: rng.random::<bool>().then(|| ms(9)) })
                            .collect(),
                        leaving: rng.random_bool(0.03),
                        ..Report::default()
                    };
                    drop(scheduler.on_report(worker, report, now));
                }
            }
            scheduler.check_invariants();
            if let Some(job) = scheduler.jobs.get(&job) {
                let mapped: u64 = scheduler.unit_map(job.record.id()).iter().map(|cell| cell.done).sum();
                assert_eq!(mapped, job.record.tally.units);
            }
        }
    }
}

#[test]
fn a_total_that_contradicts_oeis_fails_the_job() {
    let mut scheduler = scheduler(8, 1);
    deliver(&mut scheduler, 1, 1, 0, 91);
    let job = scheduler.job_view(JOB).unwrap();
    assert_eq!((job.state(), job.solutions.as_str()), (v1::JobState::Failed, ""));
    assert!(job.error.contains("91") && job.error.contains("92"), "{}", job.error);
}

#[test]
fn a_total_that_differs_from_a_claim_succeeds_with_a_warning() {
    let mut scheduler = scheduler(29, 1);
    deliver(&mut scheduler, 1, 1, 0, 1 << 70);
    let job = scheduler.job_view(JOB).unwrap();
    assert_eq!((job.check(), job.solutions), (v1::Check::DiffersFromClaim, (1u128 << 70).to_string()));
    assert!(job.warnings[0].contains("DIFFERS"));
}

#[test]
fn impossible_subtotals_are_refused() {
    let mut scheduler = scheduler(8, 4);
    assert!(deliver(&mut scheduler, 1, 1, 4, 1).refused[0].reason.contains("only 4 units"));
    assert!(deliver(&mut scheduler, 1, 2, 0, 182 << 32).refused[0].reason.contains("no unit has"));
    assert_eq!(scheduler.record(JOB).unwrap().tally.units, 0);
    assert!(matches!(scheduler.on_hello(hello(1), NOW), Err(Refusal::Barred(_))));
}

#[test]
fn a_late_copy_is_compared() {
    let mut scheduler = scheduler(8, 2);
    scheduler.on_hello(hello(2), NOW).unwrap();
    for worker in [1, 2] {
        let orders = scheduler.on_report(worker, Report { sequence: 1, ..Report::default() }, NOW).unwrap().unwrap();
        assert_eq!(orders.leases.len(), 2);
    }
    deliver(&mut scheduler, 1, 2, 0, 40);
    deliver(&mut scheduler, 2, 2, 0, 48);
    assert_eq!(scheduler.record(JOB).unwrap().disagreements, 1);
    assert_eq!(scheduler.take_outbox().arbitrations.len(), 1);
}

#[test]
fn a_worker_that_answers_in_no_time_does_not_outrun_its_recheck() {
    let mut scheduler = Scheduler::new(secs(600), NOW, Vec::new(), Vec::new());
    let plan = plan_of(&Problem::new(28).unwrap(), 2);
    scheduler.submit(Submission { recheck_percent: 50.0, ..submission(JOB.0, &plan) }, NOW).unwrap();
    [1, 2].into_iter().for_each(|worker| scheduler.on_hello(hello(worker), NOW).unwrap());
    (0..2).for_each(|unit| drop(deliver(&mut scheduler, 1, unit + 1, unit, 0)));
    (1..100).for_each(|second| scheduler.tick(secs(second)));
    assert_eq!(scheduler.record(JOB).unwrap().state, State::Running);
}

#[test]
fn a_worker_gets_only_schemes_that_it_knows() {
    let mut scheduler = scheduler(8, 4);
    scheduler.on_hello(Hello { schemes: vec!["other/9".into()], ..hello(2) }, NOW).unwrap();
    let orders = scheduler.on_report(2, Report { sequence: 1, ..Report::default() }, NOW).unwrap().unwrap();
    assert_eq!(orders.leases, []);
}

#[test]
fn a_job_fails_only_when_no_worker_can_count_it() {
    let mut scheduler = scheduler(8, 4);
    scheduler.on_hello(hello(2), NOW).unwrap();
    for (worker, state) in [(1, v1::JobState::Running), (2, v1::JobState::Failed)] {
        let failed = vec![FailedUnit { id: UnitId { job: JOB, unit: 0 }, reason: "out of memory".into() }];
        scheduler.on_report(worker, Report { sequence: 1, failed, ..Report::default() }, NOW).unwrap();
        assert_eq!(scheduler.job_view(JOB).unwrap().state(), state);
    }
    assert!(scheduler.job_view(JOB).unwrap().error.contains("out of memory"));
}

#[test]
fn a_coordinator_that_stood_still_loses_no_workers() {
    let mut scheduler = scheduler(8, 4);
    scheduler.tick(secs(600));
    assert_eq!(scheduler.counters().workers_lost, 0);
    (601..606).for_each(|second| scheduler.tick(secs(second)));
    assert_eq!(scheduler.counters().workers_lost, 1);
}

#[test]
fn unfinished_jobs_are_limited() {
    let (mut scheduler, plan) = (scheduler(8, 1), plan_of(&Problem::new(8).unwrap(), 1));
    (2..=MAX_OPEN_JOBS as u64).for_each(|id| assert!(scheduler.submit(submission(id, &plan), NOW).is_ok()));
    assert_eq!(scheduler.submit(submission(0, &plan), NOW), Err(JobError::TooMany));
    scheduler.cancel(JOB, NOW).unwrap();
    assert!(scheduler.submit(submission(0, &plan), NOW).is_ok());
}
