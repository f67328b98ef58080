//! A storm of random faults, and then a calm. The oracle checks every success on the way.
//!
//! `NQUEENS_SEEDS=FIRST..END` runs other seeds than the usual ones.

use std::{
    collections::BTreeSet,
    env,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
};

use nqueens_proto::work::JobId;
use nqueens_solver::Problem;
use rand::prelude::*;

use super::{
    disk::Tables,
    files::{self, File},
    oracle::Oracle,
    process::{Fault, Spec},
    workload::{Workload, ms, secs},
    world::{Network, World},
};
use crate::{
    plant::{Bug, PLANTED},
    records::{Entry, JobRecord, RecheckShare, State, WorkerKey},
    scheduler::Imported,
};

const USUAL_SEEDS: u64 = 300;
/// Beyond the usual seeds, one in this many rebuilds every index after every step, which is most of a seed's time.
const THOROUGH_EVERY: u64 = 50;

static WORKLOADS: LazyLock<[Arc<Workload>; 6]> = LazyLock::new(|| {
    [
        Workload::unpublished(1, secs(3)),
        Workload::unpublished(6, secs(5)),
        Workload::unpublished(25, ms(900)),
        Workload::unpublished(60, ms(150)),
        Workload::unpublished(30, ms(300)).with_two_engines(),
        Workload::counted(&Problem::new(9).unwrap().with_distinct().unwrap(), 20, ms(500)),
    ]
});

/// How often the things happened that the storm is meant to cause.
#[derive(Debug, Default)]
struct Tale {
    successes_checked: u64,
    jobs_exact: u64,
    jobs_exact_despite_lies: u64,
    /// A lie that was not rechecked, or only by a liar that agrees.
    jobs_with_undetected_lies: u64,
    jobs_failed_by_oeis: u64,
    jobs_in_doubt: u64,
    jobs_reopened: u64,
    coordinator_crashes: u64,
    restores: u64,
    machines_barred: u64,
    names_barred: u64,
    votes_of_the_coordinator: u64,
    units_imported: u64,
    imports_disputed: u64,
    imports_barred: u64,
}

struct Storm<'a> {
    world: World,
    tale: &'a mut Tale,
    has_liars: bool,
    backup: Option<(Tables, Option<Oracle>)>,
    files: Vec<File>,
    /// What the operator has barred, with no fault shown.
    barred_by_hand: BTreeSet<String>,
}

impl Storm<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.world.rng).unwrap().clone()
    }

    fn start_on_new_machine(&mut self) {
        let number = self.world.processes.len();
        let shared = |every| Fault::Steady { every, excess: 8 };
        let own = Fault::Steady { every: 3, excess: 9 + number as u128 };
        let faults =
            [Fault::None, Fault::None, Fault::None, Fault::Flaky(0.2), Fault::Flaky(1.0), own, shared(1), shared(5)];
        let spec = Spec {
            speed: self.pick(&[0.1, 0.7, 1.0, 1.0, 3.0]),
            fault: self.pick(&faults[..if self.has_liars { faults.len() } else { 1 }]),
            inflates_times: self.world.rng.random_bool(0.1),
            lifespan: self.pick(&[2, 7, u64::MAX, u64::MAX, u64::MAX]),
            ..Spec::honest(format!("w{number}"), self.world.rng.random_range(1..4))
        };
        self.world.start_worker(spec);
    }

    /// Another process on the same machine. It may be spared the first one's fault.
    fn start_beside(&mut self, index: usize, keeps_name: bool) {
        let mut spec = self.world.processes[index].spec.clone();
        if !keeps_name {
            spec.name = format!("w{}", self.world.processes.len());
            spec.fault = self.pick(&[spec.fault, spec.fault, Fault::None]);
        }
        self.world.start_worker(spec);
    }

    fn submit(&mut self) {
        // Files can only go from one job to another of the same plan.
        let in_use = self.world.workloads.values().choose(&mut self.world.rng).cloned();
        let workload = in_use.filter(|_| self.world.rng.random()).unwrap_or_else(|| self.pick(&*WORKLOADS));
        self.submit_of(&workload);
    }

    fn submit_of(&mut self, workload: &Arc<Workload>) -> JobId {
        let [none, sample, some, all] = [0.0, 2.0, 30.0, 100.0].map(RecheckShare::Percent);
        let (share, priority) = (self.pick(&[none, sample, some, all, RecheckShare::Auto]), self.pick(&[0, 1]));
        let (recheck_asked, recheck_percent) = (Some(share), share.percent(false));
        let requires_rechecks = self.world.rng.random_bool(0.2);
        let adjust = |job| JobRecord { priority, recheck_asked, recheck_percent, requires_rechecks, ..job };
        self.world.submit_with(workload, adjust)
    }

    /// Exports a job, or merges some exports and imports them into a job of their plan, often a new one.
    fn handle_files(&mut self) {
        let jobs: Vec<JobId> = self.world.disk.lock().jobs.keys().copied().collect();
        let rng = &mut self.world.rng;
        let Some(workload) = self.files.choose(rng).filter(|_| rng.random_bool(0.6)).map(|it| it.workload.clone())
        else {
            return self.files.extend(jobs.choose(rng).map(|&job| files::export(&mut self.world, job)));
        };
        let files = self.files.iter().filter(|file| Arc::ptr_eq(&file.workload, &workload)).cloned();
        let most = rng.random_range(1..4);
        let files = files.choose_multiple(rng, most);
        let same_plan = jobs.into_iter().filter(|job| Arc::ptr_eq(&self.world.workloads[job], &workload));
        let job = same_plan.choose(rng).filter(|_| rng.random_bool(0.7)).unwrap_or_else(|| self.submit_of(&workload));
        for outcome in files::merge_and_import(&mut self.world, &files, job) {
            self.tale.units_imported += u64::from(outcome == Imported::Added);
            self.tale.imports_disputed += u64::from(outcome == Imported::Disputed);
            self.tale.imports_barred += u64::from(outcome == Imported::Barred);
        }
    }

    fn rage(&mut self) {
        self.world.network =
            Network { latency: ms(self.world.rng.random_range(1..80)), mishaps: self.pick(&[0.0, 0.02, 0.1]) };
        (0..self.pick(&[1, 2, 3, 4])).for_each(|_| self.start_on_new_machine());
        self.submit();
        for _ in 0..self.world.rng.random_range(3..22) {
            let pause = ms(self.world.rng.random_range(0..2000));
            self.world.run_for(pause);
            if self.world.rng.random_bool(0.6) {
                self.strike()
            } else {
                self.operate()
            }
            if self.world.rng.random_bool(0.4) {
                self.handle_files();
            }
        }
    }

    fn strike(&mut self) {
        let world = &mut self.world;
        let index = world.rng.random_range(0..world.processes.len());
        let (until, keeps_name) = (world.now + ms(world.rng.random_range(100..10_000)), world.rng.random());
        match world.rng.random_range(0..12) {
            0 | 1 => {
                world.kill_worker(index);
                self.start_beside(index, keeps_name);
            }
            2 => world.stop_worker(index),
            3 | 4 => self.start_beside(index, keeps_name),
            5 => world.processes[index].frozen_until = until,
            6 => world.processes[index].cut_until = until,
            7 => world.processes.iter_mut().for_each(|process| process.cut_until = until),
            8 | 9 => {
                world.kill_coordinator();
                world.run_for((until - world.now) / 5);
                world.start_coordinator();
                self.tale.coordinator_crashes += 1;
            }
            _ => self.start_on_new_machine(),
        }
    }

    fn operate(&mut self) {
        let jobs: Vec<JobId> = self.world.disk.lock().jobs.keys().copied().collect();
        let Some(&job) = jobs.choose(&mut self.world.rng) else { return self.submit() };
        let (percent, world) = (self.pick(&[10.0, 100.0]), &mut self.world);
        match world.rng.random_range(0..14) {
            0..3 if jobs.len() < 4 => self.submit(),
            3 | 4 => drop(world.command(|scheduler, now| scheduler.pause(job, now))),
            5 => drop(world.order(|scheduler, now| scheduler.cancel(job, now))),
            6 => drop(world.command(|scheduler, now| scheduler.delete(job, now))),
            7 | 8 => drop(world.order(|scheduler, now| scheduler.recheck(job, percent, now))),
            9 => {
                let machine = world.processes.choose(&mut world.rng).unwrap().spec.machine.clone();
                world.command(|scheduler, now| scheduler.bar(&machine, now));
                self.barred_by_hand.insert(machine);
            }
            10 => drop(world.barred().first().map(|label| world.command(|scheduler, now| scheduler.unbar(label, now)))),
            11 | 12 => self.back_up_or_restore(),
            _ => drop(world.command(|scheduler, now| scheduler.resume(job, now))),
        }
    }

    /// Restores as the manual says: the bars made since the backup are made again.
    fn back_up_or_restore(&mut self) {
        let world = &mut self.world;
        let Some((tables, oracle)) = self.backup.take() else {
            return self.backup = Some((world.disk.lock().clone(), world.oracle.clone()));
        };
        let barred = world.barred();
        world.kill_coordinator();
        (*world.disk.lock(), world.oracle) = (tables, oracle);
        self.files.clear();
        world.start_coordinator();
        for label in barred {
            world.command(|scheduler, now| scheduler.bar(&label, now));
            self.barred_by_hand.insert(label);
        }
        self.tale.restores += 1;
    }

    /// With a sound network and two honest machines, every job must end and every dispute be settled.
    fn calm(&mut self) {
        let world = &mut self.world;
        world.network.mishaps = 0.0;
        world.start_workers(["rescuer", "second rescuer"].map(|name| Spec::honest(name, 2)));
        let jobs: Vec<JobId> = world.disk.lock().jobs.keys().copied().collect();
        for _ in 0..300 {
            jobs.iter().for_each(|&job| drop(world.command(|scheduler, now| scheduler.resume(job, now))));
            let is_over =
                |world: &World| !jobs.iter().any(|&job| world.is_open(job)) && world.disk.lock().disputes.is_empty();
            if world.run_until(secs(10), is_over) {
                return world.catch_up();
            }
        }
        let has_colluders = world.oracle.as_ref().unwrap().has_seen_collusion(&world.workloads);
        assert!(
            has_colluders,
            "a job or a dispute is stuck: {:?}",
            Vec::from_iter(jobs.iter().map(|&job| world.view(job)))
        );
    }

    fn audit(&mut self) {
        let Self { world, tale, barred_by_hand, .. } = self;
        let (disk, oracle) = (world.disk.lock(), world.oracle.as_ref().unwrap());
        tale.successes_checked += oracle.successes_checked;
        assert!(!oracle.has_open_disagreement(), "a disagreement was never settled");
        for bar in disk.bars.values().filter(|bar| !barred_by_hand.contains(bar.label())) {
            let is_faulty = world
                .processes
                .iter()
                .any(|process| process.spec.name == bar.worker && process.spec.fault != Fault::None);
            assert!(is_faulty || oracle.has_seen_collusion(&world.workloads), "honest {} is barred", bar.worker);
            *if bar.spares_machine { &mut tale.names_barred } else { &mut tale.machines_barred } += 1;
        }
        let is_coordinators =
            |&&(_, entry): &&(u64, Entry)| matches!(entry, Entry::Vote(vote) if vote.worker == WorkerKey::COORDINATOR);
        tale.votes_of_the_coordinator += disk.blocks.values().flatten().filter(is_coordinators).count() as u64;

        let thread_seconds = world
            .processes
            .iter()
            .map(|process| process.spec.threads as f64 * (world.now - process.started).as_secs_f64());
        let core_seconds: f64 = disk.jobs.values().map(|job| job.times.core()).sum();
        assert!(core_seconds <= thread_seconds.sum::<f64>() + 1.0, "there is more core time than there were cores");
        for (id, job) in &disk.jobs {
            let workload = &world.workloads[id];
            let answer = if workload.plan.problem().is_distinct() { 46 } else { workload.total() };
            let has_liars = world.processes.iter().any(|process| process.spec.fault != Fault::None);
            tale.jobs_in_doubt += u64::from(job.doubt.units > 0);
            tale.jobs_reopened += u64::from(job.is_reopened);
            match job.state {
                State::Succeeded { solutions, .. } if solutions == answer => {
                    assert_eq!(job.cost_done, job.cost_total);
                    tale.jobs_exact += 1;
                    tale.jobs_exact_despite_lies += u64::from(job.disagreements > 0);
                }
                State::Succeeded { .. } if has_liars => tale.jobs_with_undetected_lies += 1,
                State::Failed { .. } if has_liars && workload.plan.problem().is_distinct() => {
                    tale.jobs_failed_by_oeis += 1
                }
                State::Cancelled => {}
                ref state => assert!(oracle.has_seen_collusion(&world.workloads), "job {id} ended as {state:?}"),
            }
        }
    }
}

fn run(seed: u64, bug: Option<Bug>, tale: &mut Tale) -> Result<(), String> {
    PLANTED.set(bug);
    let mut world = World::new(seed, secs(1 + seed % 3 * 3));
    // A plant must be found from the outside, and not by the scheduler's knowledge of itself.
    world.checks_invariants = bug.is_none() && (seed < USUAL_SEEDS || seed.is_multiple_of(THOROUGH_EVERY));
    if seed % 2 == 1 {
        world.kill_coordinator();
        world.slice_units = 1 + seed / 2 % 9;
        world.start_coordinator();
    }
    let has_liars = world.rng.random_bool(0.7);
    let mut storm = Storm { world, tale, has_liars, backup: None, files: Vec::new(), barred_by_hand: BTreeSet::new() };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        storm.rage();
        storm.calm();
        storm.audit();
    }));
    outcome.map_err(|panic| {
        panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default()
            .to_owned()
    })
}

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("NQUEENS_SEEDS") else { return 0..USUAL_SEEDS };
    let (first, end) = range.split_once("..").expect("NQUEENS_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_storm_changes_a_total_unnoticed() {
    let mut tale = Tale::default();
    let failing: Vec<u64> = seeds().filter(|&seed| run(seed, None, &mut tale).is_err()).take(5).collect();
    assert_eq!(failing, [0; 0], "these seeds fail");
    println!("{tale:#?}");
    if seeds().count() as u64 >= USUAL_SEEDS {
        let Tale { jobs_exact_despite_lies, votes_of_the_coordinator, jobs_in_doubt, names_barred, restores, .. } =
            tale;
        assert!(
            ![jobs_exact_despite_lies, votes_of_the_coordinator, jobs_in_doubt, names_barred, restores].contains(&0),
            "the storm is too mild"
        );
        assert!(
            ![tale.units_imported, tale.imports_disputed, tale.imports_barred].contains(&0),
            "its files are too tame"
        );
    }
}

#[test]
fn the_storm_finds_each_planted_bug() {
    // To save time, the search for a rare one starts at the seed that last found it.
    for (bug, finding, first_seed) in [
        (Bug::DoubleCount, "the total is not the sum of the units", 0),
        (Bug::ProcessConfirmsItsNamesake, "a name confirms itself", 0),
        (Bug::BarCoversOneProcess, "a barred machine is in the total", 0),
        (Bug::ConfirmationsOutliveABar, "a barred machine's confirmation stands", 0),
        (Bug::FirstUnitGoesUnchecked, "a worker goes unchecked", 0),
        (Bug::RechecksAreDroppedInSilence, "a recheck is skipped in silence", 0),
        (Bug::DisputeEndsWithItsJob, "a disagreement was never settled", 128),
        (Bug::EndedJobHidesItsDoubt, "a doubt is hidden", 0),
        (Bug::TimesAreBelieved, "more core time than there were cores", 0),
        (Bug::NamePassesForAMachine, "how well it was checked", 216),
        (Bug::LiftedBarIsForgotten, "a barred machine", 42),
        (Bug::ReadingMissesAVote, "is stuck", 0),
        (Bug::JobEndsWhileBehind, "a barred machine is in the total", 0),
    ] {
        let finds_it = |&seed: &u64| run(seed, Some(bug), &mut Tale::default()).is_err_and(|it| it.contains(finding));
        let seed = (first_seed..3000).find(finds_it).unwrap_or_else(|| panic!("{bug:?} goes unnoticed"));
        println!("seed {seed} finds {bug:?}");
    }
}
