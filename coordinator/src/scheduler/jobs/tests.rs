use nqueens_solver::Problem;

use super::{costs::Costs, *};
use crate::{records::Outline, simulation::plan_of};

const NOW: Duration = Duration::ZERO;
const JOB: JobId = JobId(1);

fn plan() -> Plan {
    plan_of(&Problem::new(8).unwrap(), 4)
}

fn record(id: JobId) -> JobRecord {
    JobRecord::new(id, Outline::of(&plan()))
}

fn jobs_with(state: State) -> Jobs {
    Jobs::new(NOW, vec![(JobRecord { state, ..record(JOB) }, Efforts::new())])
}

/// The records that would be stored now.
fn saved(jobs: &mut Jobs) -> Vec<JobRecord> {
    let mut changes = Vec::new();
    jobs.take_changes(&mut changes);
    changes
        .into_iter()
        .filter_map(|change| if let Change::Job(record) = change { Some(*record) } else { None })
        .collect()
}

#[test]
fn each_state_allows_only_its_own_commands() {
    use Command::{Cancel, Delete, Import, Pause, Recheck, Resume};
    for (state, expected) in [
        (State::Running, &[Pause, Resume, Cancel, Recheck, Import][..]),
        (State::Paused, &[Pause, Resume, Cancel, Recheck, Import]),
        (State::Halted { reason: String::new() }, &[Resume, Cancel, Recheck, Import, Delete]),
        (State::ShardCounted, &[Recheck, Import, Delete]),
        (State::Failed { reason: String::new() }, &[Recheck, Import, Delete]),
        (State::Cancelled, &[Cancel, Delete]),
    ] {
        let (jobs, mut allowed) = (jobs_with(state.clone()), vec![Pause, Resume, Cancel, Recheck, Import, Delete]);
        allowed.retain(|&command| jobs.allow(JOB, command).is_ok());
        assert_eq!(allowed, expected, "{state:?}");
    }
}

#[test]
fn a_change_is_stored_once_without_being_asked_for() {
    type Edit = fn(&mut Jobs);
    let changes: [(State, Edit); 4] = [
        (State::Paused, |jobs| jobs.resume(JOB, NOW)),
        (State::Running, |jobs| jobs.get_mut(JOB).unwrap().raise_rechecks(50.0, NOW)),
        (State::ShardCounted, |jobs| jobs.reopen(JOB, NOW)),
        (State::ShardCounted, |jobs| jobs.amend_closed(JOB, |record, _| record.disagreements += 1)),
    ];
    for (state, change) in changes {
        let mut jobs = jobs_with(state);
        assert_eq!(saved(&mut jobs), []);
        change(&mut jobs);
        assert_eq!(saved(&mut jobs), [jobs.record(JOB).unwrap().clone()]);
        assert_eq!(saved(&mut jobs), []);
    }
}

#[test]
fn a_deleted_jobs_id_is_free_only_once_the_deletion_is_stored() {
    let mut jobs = jobs_with(State::Cancelled);
    jobs.delete(JOB);
    assert_eq!(jobs.submit(record(JOB), plan(), NOW), Ok(JobId(2)));
    assert_eq!(jobs.take_changes(&mut Vec::new()), [JOB, JobId(2)].into());
    assert_eq!(jobs.submit(record(JOB), plan(), NOW), Ok(JOB));
}

#[test]
fn unfinished_jobs_are_limited_and_few_of_them_hold_a_plan() {
    let (mut jobs, plan, record) = (jobs_with(State::ShardCounted), plan(), record(JOB));
    let mut submit = |id| jobs.submit(JobRecord { id, ..record.clone() }, plan.clone(), NOW);
    (0..MAX_OPEN_JOBS as u64).for_each(|id| assert!(submit(10 + id).is_ok()));
    assert_eq!(submit(0), Err(JobError::TooMany));
    assert_eq!(jobs.allow(JOB, Command::Recheck), Err(JobError::TooMany));
    assert_eq!(jobs.open().filter(|job| job.costs().holds_a_plan()).count(), MOST_PLANS);

    let (last, later) = (JobId(9 + MAX_OPEN_JOBS as u64), Duration::from_secs(3600));
    assert_eq!(jobs.tend_plans(|id| id == last, NOW), None);
    assert_eq!(jobs.tend_plans(|id| id == last, later), Some((last, plan.spec().clone())));
    assert_eq!(jobs.tend_plans(|_| true, later), None, "plans are built one at a time");
}

#[test]
fn progress_keeps_its_share_when_a_release_changes_the_costs() {
    let plan = plan_of(&Problem::new(20).unwrap(), 100);
    let mut job = JobRecord::new(JOB, Outline { cost: plan.total_cost() * 7, ..Outline::of(&plan) });
    job.cost_done = job.cost_total / 4;
    Costs::of(plan.clone(), &mut job);
    assert_eq!((job.cost_done, job.cost_total), (plan.total_cost() / 4, plan.total_cost()));
}
