use super::*;
use crate::simulation::{Workload, hello, ms, secs};

const JOB: JobId = JobId(1);

fn job() -> JobRecord {
    Workload::unpublished(1, ms(1)).job(JOB)
}

/// Workers 1 to 4, of two threads. The first and the last share a machine.
fn fleet() -> Fleet {
    let mut fleet = Fleet::new(secs(30));
    for (id, hello) in (1..=4).map(|id| (id, hello(id.into()))) {
        fleet.join(WorkerKey(id), Speaker { worker: &hello.name, machine: &hello.machine }.into(), hello, secs(0));
    }
    fleet
}

#[test]
fn threads_follow_the_workers_and_only_a_lost_one_is_hung_up_on() {
    let mut fleet = fleet();
    assert_eq!((fleet.threads(), fleet.threads_beside(WorkerKey(1))), (8, 4));
    fleet.remove(WorkerKey(4), Exit::Left, secs(0));
    fleet.remove(WorkerKey(3), Exit::FellSilent, secs(0));
    assert_eq!((fleet.threads(), fleet.threads_beside(WorkerKey(1)), fleet.take_messages().1), (4, 2, vec![3]));
}

#[test]
fn a_closed_connection_expires_soon_unless_another_opens() {
    let mut fleet = fleet();
    [1, 2].into_iter().for_each(|id| fleet.disconnect(WorkerKey(id), secs(5)));
    assert!(fleet.reconnect(WorkerKey(2), secs(6)));
    assert_eq!([6, 7].map(|now| fleet.expired(secs(now))), [vec![], vec![WorkerKey(1)]]);
    fleet.excuse(secs(100));
    assert_eq!(fleet.expired(secs(100)), []);
}

#[test]
fn a_worker_that_went_is_expected_back_for_a_moment_unless_it_is_barred() {
    let (mut fleet, job) = (fleet(), job());
    fleet.remove(WorkerKey(1), Exit::Left, secs(0));
    fleet.remove(WorkerKey(2), Exit::Barred, secs(0));
    [3, 4].into_iter().for_each(|id| assert!(fleet.note_failure(WorkerKey(id), JOB).is_some()));
    assert!(fleet.returning(&job, secs(5)).map(|worker| worker.key).eq([WorkerKey(1)]));
    assert_eq!([secs(5), RETURN_GRACE].map(|now| fleet.have_all_failed(&job, now)), [false, true]);
}

#[test]
fn idle_workers_are_nudged_in_turn_if_they_can_count_the_job() {
    let mut fleet = fleet();
    [(4, 0), (3, 2), (2, 1), (1, 0)].into_iter().for_each(|(id, held)| fleet.note_hunger(WorkerKey(id), held));
    fleet.note_failure(WorkerKey(4), JOB);
    for (wanted, nudged) in [(1, &[2][..]), (5, &[1]), (5, &[])] {
        fleet.nudge_hungry(&job(), wanted);
        assert!(fleet.take_messages().0.iter().eq(nudged));
    }
}

#[test]
fn no_more_time_is_believed_than_its_threads_had() {
    let (mut fleet, key) = (fleet(), WorkerKey(1));
    fleet.accrue(key, 0, secs(100));
    fleet.accrue(key, 5, secs(103));
    assert_eq!([4.0, 4.0, 4.0].map(|seconds| fleet.note_unit(key, seconds, None)), [4.0, 2.0, 0.0]);
}
