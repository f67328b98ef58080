//! What must hold between any two events. Tests call this after every step.

use std::collections::BTreeSet;

use nqueens_proto::work::UnitId;
use nqueens_solver::Sums;

use super::{Job, Scheduler};
use crate::records::{Recheck, Tally};

impl Scheduler {
    pub fn check_invariants(&self) {
        assert_eq!(self.total_threads, self.present.values().map(|presence| presence.hello.threads).sum::<usize>());
        assert!(self.present.keys().all(|key| !self.roster.barred.contains(key)), "a barred worker is present");
        assert!(self.closed.values().all(|record| !record.state.is_open()));

        let mut leases = 0;
        for (&id, job) in &self.jobs {
            check_book(job);
            assert!(job.book.contributions.keys().all(|key| !self.roster.barred.contains(key)), "a barred vote stands");
            for (&unit, flight) in &job.book.flights {
                for lease in &flight.leases {
                    assert!(job.is_running(), "a job that is not running has a lease");
                    assert!(self.present[&lease.worker].held.contains(&UnitId { job: id, unit }));
                    assert!(flight.votes().all(|vote| vote.worker != lease.worker), "a worker rechecks itself");
                    leases += 1;
                }
            }
        }
        assert_eq!(leases, self.present.values().map(|presence| presence.held.len()).sum::<usize>());
    }
}

fn check_book(Job { record, book, .. }: &Job) {
    let done = book.contributions.values().flat_map(|contribution| contribution.units.iter());
    let open = book.flights.iter().filter(|(_, flight)| flight.entry.is_none()).map(|(&unit, _)| unit);
    let mut units: Vec<u64> = done.clone().chain(open).chain(book.todo.ranges().flatten()).collect();
    units.sort_unstable();
    assert!(units.into_iter().eq(0..record.units_total), "a unit is lost, or in two places");

    let mut rest = record.tally;
    book.contributions.values().for_each(|contribution| rest.remove(&contribution.tally));
    assert_eq!(rest, Tally { sums: Sums::default(), units: 0, confirmed: 0, unconfirmed: 0 }, "the total is off");
    assert_eq!(record.tally.units, done.count() as u64);

    let flights_that = |test: fn(&super::book::Flight) -> bool| -> BTreeSet<u64> {
        book.flights.iter().filter(|(_, flight)| test(flight)).map(|(&unit, _)| unit).collect()
    };
    assert_eq!(book.retry, flights_that(|flight| flight.leases.is_empty()));
    let disputed = flights_that(|flight| flight.entry.is_some_and(|entry| entry.recheck != Recheck::Due));
    assert!(book.disputes.keys().eq(&disputed));
    assert_eq!(record.tally.unconfirmed as usize, book.due.len() + flights_that(|flight| flight.entry.is_some()).len());
}
