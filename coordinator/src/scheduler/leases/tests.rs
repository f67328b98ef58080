use nqueens_trust::Speaker;

use super::*;
use crate::simulation::secs;

const JOB: JobId = JobId(1);
const UNIT: UnitId = UnitId { job: JOB, unit: 7 };
const ANN: WorkerKey = WorkerKey(1);
const BOB: WorkerKey = WorkerKey(2);

fn lease(worker: WorkerKey) -> Lease {
    Lease { worker, granted: secs(10), started: None, charged: 2.0, engine: None }
}

/// Both workers hold the unit.
fn leases() -> Leases {
    let mut leases = Leases::default();
    leases.open(JOB, Needs::default(), |_| unreachable!("there is no old queue"));
    for worker in [ANN, BOB] {
        leases.grant(UNIT, Need::Count, lease(worker));
    }
    leases
}

#[test]
fn a_unit_waits_again_only_when_its_last_lease_ends() {
    let mut leases = leases();
    assert_eq!(leases.check(), [(ANN, UNIT), (BOB, UNIT)].into());
    assert!(leases.end(UNIT, ANN).is_some() && leases.end(UNIT, ANN).is_none());
    assert_eq!((leases.check(), leases.queue(JOB).backlog(1)), ([(BOB, UNIT)].into(), 0));
    leases.end(UNIT, BOB);
    assert_eq!((leases.check(), leases.queue(JOB).backlog(1)), ([].into(), 1));
}

#[test]
fn leases_outlast_a_new_queue_even_for_a_unit_that_needs_nothing() {
    let mut leases = leases();
    leases.open(JOB, Needs::default(), |_| Need::Nothing);
    assert_eq!(leases.check(), [(ANN, UNIT), (BOB, UNIT)].into());
    [ANN, BOB].into_iter().for_each(|worker| assert!(leases.end(UNIT, worker).is_some()));
    assert_eq!((leases.claimed(JOB), leases.queue(JOB).backlog(0)), (vec![], 0));
}

#[test]
fn a_long_unit_is_charged_once_for_the_time_that_the_coordinator_saw() {
    let (mut leases, held) = (leases(), HeldUnit { id: UNIT, running_for: Some(secs(1000)) });
    let unpaid = [11, 15, 15].map(|now| leases.renew(ANN, &held, secs(now)));
    assert_eq!(unpaid, [Some(0.0), Some(3.0), Some(0.0)]);
    assert_eq!(leases.renew(WorkerKey(3), &held, secs(15)), None);
}

#[test]
fn a_unit_is_blamed_for_five_losses_in_a_row_unless_one_comes_back() {
    let (mut leases, identity) = (leases(), Speaker { worker: "ann", machine: "m" }.into());
    let lose = |leases: &mut Leases, process| {
        let (granted, vanished) = (secs(process), secs(process + 1));
        leases.add_loss(UNIT, Loss { process, identity, granted, vanished, was_fair_trial: true })
    };
    assert_eq!([1, 2, 3, 4].map(|process| lose(&mut leases, process)), [false; 4]);
    leases.forgive(2);
    assert_eq!([5, 6].map(|process| lose(&mut leases, process)), [false, true]);
}
