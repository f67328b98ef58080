//! The simulation's own books of who said what. Whatever the coordinator tells a user of a count is checked against them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use nqueens_proto::work::{JobId, Subtotal, UnitId};
use nqueens_solver::{Engine, Part};

use super::{disk::Tables, process::Spec, workload::Workload};
use crate::{
    ledger::{Roster, Standing, Support, Terms, for_each_unit},
    records::{BLOCK_UNITS, Bar, Change, Entry, JobRecord, Vote, WorkerKey},
    scheduler::JobView,
};

/// A subtotal that a coordinator has acknowledged.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Statement {
    process: usize,
    name: String,
    machine: String,
    subtotal: u128,
    engine: Option<Engine>,
    /// Its job had ended, so it is kept only if it differs from the total.
    is_late: bool,
    is_barred: bool,
}

impl Statement {
    pub fn new(process: usize, spec: &Spec, subtotal: &Subtotal, is_late: bool) -> Self {
        let (name, machine) = (spec.name.clone(), spec.stated_machine().to_owned());
        Self {
            process,
            name,
            machine,
            subtotal: subtotal.solutions,
            engine: subtotal.engine,
            is_late,
            is_barred: false,
        }
    }

    fn is_under(&self, bar: &Bar) -> bool {
        if bar.spares_machine {
            self.name == bar.worker
        } else {
            self.machine == bar.machine || self.name == bar.machine
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Oracle {
    said: BTreeMap<UnitId, Vec<Statement>>,
    succeeded: BTreeSet<JobId>,
    pub successes_checked: u64,
}

impl Oracle {
    pub fn on_commit(
        &mut self,
        acknowledged: impl Iterator<Item = (UnitId, Statement)>,
        changes: &[Change],
        disk: &Tables,
        workloads: &BTreeMap<JobId, Arc<Workload>>,
    ) {
        for (id, statement) in acknowledged {
            let mut entries = disk.blocks.get(&(id.job, id.unit / BLOCK_UNITS)).into_iter().flatten();
            let is_it = |vote: Vote| {
                let process = disk.workers.get(&vote.worker).map(|worker| worker.id);
                vote.subtotal == statement.subtotal && process == Some(statement.process as u64 + 1)
            };
            let is_stored =
                entries.any(|&(unit, entry)| unit == id.unit && matches!(entry, Entry::Vote(vote) if is_it(vote)));
            assert!(is_stored || statement.is_late, "{id:?} is acknowledged and not on disk");
            if is_stored {
                self.said.entry(id).or_default().push(statement);
            }
        }
        let mut has_new_bar = false;
        for change in changes {
            if let Change::Bar(bar) = change {
                self.said.values_mut().flatten().for_each(|statement| statement.is_barred |= statement.is_under(bar));
                has_new_bar = true;
            }
        }
        self.succeeded.retain(|id| disk.jobs.get(id).is_some_and(|job| job.state.has_succeeded()));
        for job in disk.jobs.values().filter(|job| job.state.has_succeeded()) {
            let is_new = self.succeeded.insert(job.id());
            if is_new || has_new_bar {
                self.check_success(job, is_new, disk, &workloads[&job.id()]);
                self.successes_checked += 1;
            }
        }
    }

    /// Reads the job as its audit file shows it.
    fn check_success(&self, job: &JobRecord, is_new: bool, disk: &Tables, workload: &Workload) {
        let (roster, terms) = (Roster::new(disk.workers.values().cloned().collect(), Vec::new()), Terms::of(job));
        let mut standings = Vec::new();
        for (_, block) in disk.blocks_from(job.id(), 0) {
            for_each_unit(block, |unit, entries| standings.push((unit, Standing::of(entries, &terms, &roster))));
        }
        assert!(standings.iter().map(|&(unit, _)| unit).eq(job.scope.iter().cloned().flatten()), "a unit is missing");

        let (mut total, mut confirmed, mut on_same_machine, mut cross_checked, mut in_doubt) = (0, 0, 0, 0, 0);
        let (mut counted_by, mut chosen_from) = (BTreeSet::new(), BTreeSet::new());
        for (unit, standing) in standings {
            let said = &self.said[&UnitId { job: job.id(), unit }];
            // The coordinator's own count is right, and is never barred.
            let source = |vote: Vote| {
                if vote.worker == WorkerKey::COORDINATOR {
                    assert_eq!(vote.subtotal, (workload.subtotal)(unit));
                    let name = || "coordinator".to_owned();
                    return Statement {
                        process: usize::MAX,
                        name: name(),
                        machine: name(),
                        subtotal: vote.subtotal,
                        engine: vote.engine,
                        is_late: false,
                        is_barred: false,
                    };
                }
                let worker = &disk.workers[&vote.worker];
                let is_it = |it: &&Statement| {
                    it.process as u64 + 1 == worker.id
                        && it.subtotal == vote.subtotal
                        && it.engine.is_none_or(|_| it.engine == vote.engine)
                };
                let is_barred_now = worker.barred_as.is_some();
                said.iter()
                    .filter(is_it)
                    .max_by_key(|it| it.is_barred == is_barred_now)
                    .expect("nobody said so")
                    .clone()
            };
            let first = source(standing.counted.expect("a unit is open"));
            assert!(!(is_new && first.is_barred), "a barred machine is in the total");
            assert!(
                !is_new
                    || said.iter().all(|other| other.is_barred || other.is_late || other.subtotal == first.subtotal),
                "a unit in the total is disputed"
            );
            total += if workload.plan.part(unit) == Part::Total { first.subtotal } else { 0 };
            counted_by.insert(first.process);
            chosen_from.extend(standing.is_requested.then_some(first.process));

            if let Support::Confirmed(vote, _) = standing.support {
                let second = source(vote);
                assert!(second.subtotal == first.subtotal && second.name != first.name, "a name confirms itself");
                assert!(!second.is_barred, "a barred machine's confirmation stands");
                confirmed += 1;
                on_same_machine += u64::from(second.machine == first.machine);
                cross_checked += u64::from(first.engine.zip(second.engine).is_some_and(|(one, other)| one != other));
            } else {
                // A unit that is still in dispute is warned of as such.
                let vouches = |other: &Statement| !other.is_barred && other.subtotal == first.subtotal;
                let is_coordinators =
                    |vote: &Vote| vote.worker == WorkerKey::COORDINATOR && vote.subtotal == first.subtotal;
                let is_in_dispute = matches!(&standing.support, Support::Disputed(dispute)
                    if said.iter().any(vouches) || dispute.votes().iter().any(is_coordinators));
                in_doubt += u64::from(first.is_barred && !is_in_dispute);
            }
        }

        let (tally, view) = (job.tally, JobView::at_rest(job.clone(), &Default::default(), &roster));
        let is_warned = |words: String| view.warnings().iter().any(|warning| warning.contains(&words));
        assert_eq!(total, tally.sums.total, "the total is not the sum of the units");
        assert_eq!(
            (confirmed, on_same_machine, cross_checked),
            (tally.confirmed, tally.confirmed_on_same_machine, tally.cross_checked),
            "a figure of checking is untrue"
        );
        assert_eq!((in_doubt, in_doubt > 0), (job.doubt.units, is_warned("later barred".into())), "a doubt is hidden");
        let asked = (job.units_total as f64 * job.recheck_percent / 100.0).ceil() as u64;
        assert!(
            (asked..=job.units_total).contains(&(confirmed + tally.unconfirmed)),
            "a recheck is skipped in silence"
        );
        if is_new && job.doubt.disputed_units == 0 {
            let shortfall = format!("{} of the {} units chosen", tally.unconfirmed, confirmed + tally.unconfirmed);
            assert_eq!(tally.unconfirmed > 0, is_warned(shortfall), "a shortfall is not told");
            assert!(!job.requires_rechecks || tally.unconfirmed == 0, "a required recheck is skipped");
            let is_checked = |process: &usize| {
                *process == usize::MAX || chosen_from.contains(process) || self.was_ever_compared(*process)
            };
            assert!(asked == 0 || counted_by.iter().all(is_checked), "a worker goes unchecked");
        }
    }

    fn was_ever_compared(&self, process: usize) -> bool {
        let is_other = |it: &Statement| it.process != process;
        self.said.values().any(|said| said.iter().any(|it| it.process == process) && said.iter().any(is_other))
    }

    /// Whether two machines that nobody has barred still differ on a unit.
    pub fn has_open_disagreement(&self) -> bool {
        self.said
            .values()
            .any(|said| BTreeSet::from_iter(said.iter().filter(|it| !it.is_barred).map(|it| it.subtotal)).len() > 1)
    }

    /// Whether three machines have told the same lie, which is enough to outvote a sound one.
    pub fn has_seen_collusion(&self, workloads: &BTreeMap<JobId, Arc<Workload>>) -> bool {
        self.said.iter().any(|(id, said)| {
            let mut lies = said.iter().filter(|it| it.subtotal != (workloads[&id.job].subtotal)(id.unit));
            lies.any(|lie| {
                BTreeSet::from_iter(said.iter().filter(|it| it.subtotal == lie.subtotal).map(|it| &it.machine)).len()
                    >= 3
            })
        })
    }
}
