//! The simulation's own books of who said what. Whatever the coordinator tells a user of a count is checked against them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use nqueens_audit::{Header, Votes};
use nqueens_proto::work::{JobId, Subtotal, UnitId};
use nqueens_solver::{Engine, Part};
use nqueens_trust::Code;

use super::{disk::Tables, process::Spec, workload::Workload};
use crate::{
    ledger::{Roster, Standing, Support, Terms, for_each_unit},
    records::{BLOCK_UNITS, Bar, Change, Entry, JobRecord, Vote, WorkerKey},
    scheduler::JobView,
    service::wire,
};

/// In place of the process of the coordinator's vote, or of one from a file.
const NO_PROCESS: usize = usize::MAX;

pub(super) type FileId = usize;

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
    pub(super) fn new(process: usize, spec: &Spec, subtotal: &Subtotal, is_late: bool) -> Self {
        let (name, machine) = (spec.name.clone(), spec.machine.clone());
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

    /// The coordinator's own count is right, and is never barred.
    fn of_coordinator(subtotal: u128, engine: Option<Engine>) -> Self {
        let (name, machine) = ("coordinator".to_owned(), "coordinator".to_owned());
        Self { process: NO_PROCESS, name, machine, subtotal, engine, is_late: false, is_barred: false }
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
    /// What had been said in each job that was exported, by then.
    filed: Vec<BTreeMap<u64, Vec<Statement>>>,
    /// What an import may bring with the next commit.
    arriving: Vec<(UnitId, Statement)>,
    succeeded: BTreeSet<JobId>,
    /// Those of them that have not been checked since a bar.
    stale: BTreeSet<JobId>,
    pub successes_checked: u64,
}

impl Oracle {
    pub(super) fn on_export(&mut self, job: JobId) -> FileId {
        let said = self.said.iter().filter(|(id, _)| id.job == job);
        self.filed.push(said.map(|(id, said)| (id.unit, said.clone())).collect());
        self.filed.len() - 1
    }

    pub(super) fn expect_import(&mut self, job: JobId, files: &[FileId], is_late: bool) {
        for (&unit, said) in files.iter().flat_map(|&file| &self.filed[file]) {
            self.arriving.extend(said.iter().map(|it| (UnitId { job, unit }, Statement { is_late, ..it.clone() })));
        }
    }

    /// Checks a merge's total and its claims of checking. Whether every subtotal is one that somebody gave.
    pub(super) fn check_merge(&self, files: &[FileId], header: &Header, votes: &Votes, workload: &Workload) -> bool {
        let (mut total, mut most, mut is_true) = (0, [0; 3], true);
        for line in votes.lines() {
            total += if workload.plan.part(line.unit) == Part::Total { line.solutions } else { 0 };
            let said = files.iter().filter_map(|&file| self.filed[file].get(&line.unit)).flatten();
            let said = Vec::from_iter(said.filter(|it| it.subtotal == line.solutions));
            let differ = |key: fn(&Statement) -> String| said.iter().any(|it| key(it) != key(said[0]));
            let (machines, engines) = (differ(|it| it.machine.clone()), differ(|it| format!("{:?}", it.engine)));
            let possible = [engines || differ(|it| it.name.clone()), machines, engines];
            most.iter_mut().zip(possible).for_each(|(most, possible)| *most += u64::from(possible));
            is_true &= !said.is_empty();
        }
        assert_eq!(header.total, Some(total), "a merged total is not the sum of the units");
        let it = header.provenance.as_ref().unwrap().rechecks;
        let claims =
            [it.units_confirmed, it.units_confirmed - it.units_confirmed_on_same_machine, it.units_cross_checked];
        assert!(!is_true || claims.iter().zip(most).all(|(&claim, most)| claim <= most), "a merge claims too much");
        is_true
    }

    pub(super) fn on_commit(
        &mut self,
        acknowledged: impl Iterator<Item = (UnitId, Statement)>,
        changes: &[Change],
        disk: &Tables,
    ) {
        for (id, statement) in acknowledged {
            let is_it = |vote: Vote| {
                let process = disk.workers.get(&vote.worker).map(|worker| worker.id);
                vote.subtotal == statement.subtotal && process == Some(statement.process as u64 + 1)
            };
            let is_among = |entries: &[(u64, Entry)]| {
                entries
                    .iter()
                    .any(|&(unit, entry)| unit == id.unit && matches!(entry, Entry::Vote(vote) if is_it(vote)))
            };
            // After a bar is lifted, a late repeat of what it took back is dropped, though the first is still on disk.
            let is_stored = if statement.is_late {
                changes.iter().any(|it| matches!(it, Change::Entries(job, _, new) if *job == id.job && is_among(new)))
            } else {
                disk.blocks.get(&(id.job, id.unit / BLOCK_UNITS)).is_some_and(|entries| is_among(entries))
            };
            assert!(is_stored || statement.is_late, "{id:?} is acknowledged and not on disk");
            if is_stored {
                self.said.entry(id).or_default().push(statement);
            }
        }
        for change in changes {
            let Change::Entries(job, _, entries) = change else { continue };
            for &(unit, entry) in entries {
                let (id, Entry::Vote(vote)) = (UnitId { job: *job, unit }, entry) else { continue };
                let said: Vec<Statement> = match disk.workers.get(&vote.worker) {
                    None => vec![Statement::of_coordinator(vote.subtotal, vote.engine)],
                    Some(worker) if worker.id == 0 => {
                        let arriving = self.arriving.iter().filter(|(of, _)| *of == id).map(|(_, it)| it);
                        let said = arriving.filter(|it| it.name == worker.name && it.subtotal == vote.subtotal);
                        said.map(|it| Statement { process: NO_PROCESS, ..it.clone() }).collect()
                    }
                    Some(_) => continue,
                };
                self.said.entry(id).or_default().extend(said);
            }
        }
        self.arriving.clear();
        for change in changes {
            if let Change::Bar(bar @ Bar { lifted_at: None, .. }) = change {
                let filed = self.filed.iter_mut().flat_map(BTreeMap::values_mut);
                self.said
                    .values_mut()
                    .chain(filed)
                    .flatten()
                    .for_each(|statement| statement.is_barred |= statement.is_under(bar));
                self.stale.extend(&self.succeeded);
            }
        }
    }

    /// Checks the jobs that have succeeded or may be touched by a bar. One that `is_behind` need only hold its count back.
    pub(super) fn check_successes(
        &mut self,
        disk: &Tables,
        workloads: &BTreeMap<JobId, Arc<Workload>>,
        is_behind: impl Fn(JobId) -> bool,
    ) {
        self.succeeded.retain(|id| disk.jobs.get(id).is_some_and(|job| job.state.has_succeeded()));
        for job in disk.jobs.values().filter(|job| job.state.has_succeeded()) {
            let is_new = self.succeeded.insert(job.id());
            // A late vote can come in the very commit in which its job succeeds.
            if is_behind(job.id()) && (!is_new || job.doubt.disputed_units > 0) {
                self.stale.insert(job.id());
                assert!(!job.doubt.is_clear(), "a count is given before its review has ended");
            } else if self.stale.remove(&job.id()) || is_new {
                self.check_success(job, is_new, disk, &workloads[&job.id()]);
                self.successes_checked += 1;
            }
        }
    }

    /// Reads the job as its audit file shows it.
    fn check_success(&self, job: &JobRecord, is_new: bool, disk: &Tables, workload: &Workload) {
        let roster = Roster::new(disk.workers.values().cloned().collect(), Vec::new());
        let terms = Terms::of(job, &roster);
        let mut standings = Vec::new();
        for (_, block) in disk.blocks_from(job.id(), 0) {
            for_each_unit(block, |unit, entries| standings.push((unit, Standing::of(entries, &terms, &roster))));
        }
        assert!(standings.iter().map(|&(unit, _)| unit).eq(job.scope.iter().cloned().flatten()), "a unit is missing");

        let (mut total, mut confirmed, mut on_same_machine, mut cross_checked, mut in_doubt) = (0, 0, 0, 0, 0);
        let (mut counted_by, mut chosen_from) = (BTreeSet::new(), BTreeSet::new());
        for (unit, standing) in standings {
            let said = &self.said[&UnitId { job: job.id(), unit }];
            let source = |vote: Vote| {
                let Some(worker) = disk.workers.get(&vote.worker) else {
                    assert_eq!(vote.subtotal, (workload.subtotal)(unit));
                    return Statement::of_coordinator(vote.subtotal, vote.engine);
                };
                let process = (worker.id as usize).checked_sub(1).unwrap_or(NO_PROCESS);
                let is_it = |it: &&Statement| {
                    (it.process, &it.name, it.subtotal) == (process, &worker.name, vote.subtotal)
                        && vote.engine.is_none_or(|_| it.engine == vote.engine)
                };
                let is_barred_now = worker.barred_as.is_some();
                let it = said.iter().filter(is_it).max_by_key(|it| it.is_barred == is_barred_now);
                let it = it.expect("nobody said so").clone();
                // All that a file of the first format lets the coordinator know.
                Statement {
                    engine: vote.engine,
                    machine: if worker.machine.is_empty() { String::new() } else { it.machine.clone() },
                    ..it
                }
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
                let is_crossed = first.engine.zip(second.engine).is_some_and(|(one, other)| one != other);
                assert!(
                    second.subtotal == first.subtotal && (second.name != first.name || is_crossed),
                    "a name confirms itself"
                );
                assert!(!second.is_barred, "a barred machine's confirmation stands");
                confirmed += 1;
                on_same_machine +=
                    u64::from(first.machine == second.machine || first.machine.is_empty() || second.machine.is_empty());
                cross_checked += u64::from(is_crossed);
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
        let is_warned = |code: Code| view.notices().iter().any(|notice| notice.code == code);
        assert_eq!(total, tally.sums.total, "the total is not the sum of the units");
        assert_eq!(
            (confirmed, on_same_machine, cross_checked),
            (tally.confirmed, tally.confirmed_on_same_machine, tally.cross_checked),
            "a figure of checking is untrue"
        );
        assert_eq!((in_doubt, in_doubt > 0), (job.doubt.units, is_warned(Code::BARRED_MACHINE)), "a doubt is hidden");
        assert!(in_doubt == 0 || wire::job(&view).solutions.is_empty(), "a count in doubt is given as the answer");
        let asked = (job.units_total as f64 * job.recheck_percent / 100.0).ceil() as u64;
        assert!(
            (asked..=job.units_total).contains(&(confirmed + tally.unconfirmed)),
            "a recheck is skipped in silence"
        );
        if is_new && job.doubt.disputed_units == 0 {
            assert_eq!(tally.unconfirmed > 0, is_warned(Code::RECHECKS_SKIPPED), "a shortfall is not told");
            assert!(!job.requires_rechecks || tally.unconfirmed == 0, "a required recheck is skipped");
            let is_checked = |process: &usize| {
                *process == NO_PROCESS || chosen_from.contains(process) || self.was_ever_compared(*process)
            };
            assert!(asked == 0 || counted_by.iter().all(is_checked), "a worker goes unchecked");
        }
    }

    fn was_ever_compared(&self, process: usize) -> bool {
        let is_other = |it: &Statement| it.process != process;
        self.said.values().any(|said| said.iter().any(|it| it.process == process) && said.iter().any(is_other))
    }

    /// Whether two machines that nobody has barred still differ on a unit.
    pub(super) fn has_open_disagreement(&self) -> bool {
        self.said
            .values()
            .any(|said| BTreeSet::from_iter(said.iter().filter(|it| !it.is_barred).map(|it| it.subtotal)).len() > 1)
    }

    /// Whether three machines have told the same lie, which is enough to outvote a sound one.
    pub(super) fn has_seen_collusion(&self, workloads: &BTreeMap<JobId, Arc<Workload>>) -> bool {
        self.said.iter().any(|(id, said)| {
            let mut lies = said.iter().filter(|it| it.subtotal != (workloads[&id.job].subtotal)(id.unit));
            lies.any(|lie| {
                BTreeSet::from_iter(said.iter().filter(|it| it.subtotal == lie.subtotal).map(|it| &it.machine)).len()
                    >= 3
            })
        })
    }
}
