//! What must hold between any two events. Tests call this after every step.

use nqueens_proto::work::UnitId;

use super::state::Scheduler;

impl Scheduler {
    /// Works every index out again from the entries, and compares.
    pub fn check_invariants(&self) {
        assert_eq!(self.fleet.threads(), self.fleet.workers().map(|worker| worker.hello.threads).sum::<usize>());
        assert!(
            self.fleet.workers().all(|worker| self.ledger.roster().barred_as(worker.key).is_none()),
            "a barred worker is here"
        );
        assert!(self.closed.values().all(|(record, _)| !record.state.is_open()));

        let mut leases = 0;
        for (&id, job) in &self.jobs {
            job.queue.check(&job.record.scope, self.ledger.check_account(id));
            let account = self.ledger.account(id);
            assert_eq!((job.record.tally, &job.record.retracted), (account.tally(), &account.terms().retracted));
            assert_eq!(self.unit_map(id).iter().map(|cell| cell.done).sum::<u64>(), job.record.tally.units);
            for (unit, claim) in job.queue.claims() {
                for lease in &claim.leases {
                    let worker = self.fleet.get(lease.worker).expect("a lease's worker is here");
                    assert!(job.is_running(), "a job that is not running has a lease");
                    assert!(worker.held.contains(&UnitId { job: id, unit }));
                    leases += 1;
                }
            }
        }
        assert_eq!(leases, self.fleet.workers().map(|worker| worker.held.len()).sum::<usize>());
    }
}
