//! A count on this machine that can be resumed: the coordinator's ledger and store, with no network.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use nqueens_proto::work::{JobId, UnitId};
use nqueens_solver::{Engine, Kernel, Method, Plan, PlanOptions, Problem, Sums};
use nqueens_trust::Speaker;

use crate::{
    driver::Restored,
    records::{Asked, JobRecord, Outline, Vote, WorkerKey, WorkerRecord},
    scheduler::{Scheduler, Timing},
    store::{Fault, StoreError},
};

/// What is stored with a local count, beside its plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LocalOptions {
    /// What the plan was made from, by which [`LocalStore::plan`] finds it again.
    pub asked: Option<PlanOptions>,
    /// The units to count, rising. Empty for the whole plan.
    pub unit_ranges: Vec<Range<u64>>,
    /// What to call those units, such as `3/8`.
    pub shard: String,
    /// The name of this machine.
    pub machine: String,
    pub kernel: Option<Kernel>,
    pub threads: usize,
    /// What audit files call this program, and the CPU.
    pub build: String,
    pub cpu: String,
}

/// A folder of local counts, which has been read once and is locked.
pub struct LocalStore {
    state: Restored,
    dir: PathBuf,
}

/// The stored progress of a local count. It holds the folder's lock.
pub struct LocalJob {
    state: Restored,
    id: JobId,
    worker: WorkerKey,
    origin: Instant,
    /// A failed commit has lost changes that later ones would build on.
    failure: Option<StoreError>,
}

/// The jobs that a count may carry on from, or give the answer of.
fn sound_jobs(scheduler: &Scheduler) -> impl Iterator<Item = &JobRecord> {
    let is_trusted = |job: &&JobRecord| job.state.is_open() || (job.state.has_succeeded() && job.doubt.is_clear());
    scheduler
        .view()
        .records()
        .filter(is_trusted)
        .filter(|job| !scheduler.view().ledger().disputes().any(|(id, ..)| id.job == job.id()))
}

/// Whether these options could have made the job's plan, in a release that did not record them.
fn could_have_made(options: &PlanOptions, job: &JobRecord) -> bool {
    let (stored, mut same_scheme) = (&job.plan, options.clone());
    same_scheme.scheme.get_or_insert_with(|| stored.spec.scheme().to_owned());
    let Ok(fresh) = Plan::new(stored.spec.problem(), &same_scheme) else { return false };
    let units = stored.part_ends[0];
    let has_units_asked = match (options.units, stored.method) {
        (None, _) => true,
        (Some(_), Method::Prefix) => units == Outline::of(&fresh).part_ends[0],
        // The checkerboard method meets the number only roughly, and differently in each release.
        (Some(asked), _) => fresh.units() == stored.units() || (asked / 2..=asked.saturating_mul(2)).contains(&units),
    };
    // A method that was far slower than the other was not chosen by itself.
    let has_method_asked = || {
        let best = Plan::new(stored.spec.problem(), options);
        best.is_ok_and(|best| best.method() == stored.method || stored.cost <= 2 * best.total_cost())
    };
    (fresh.spec().scheme(), fresh.method(), fresh.prefix_depth())
        == (stored.spec.scheme(), stored.method, stored.prefix_depth)
        && has_units_asked
        && has_method_asked()
}

impl LocalStore {
    /// Makes the store if the folder has none.
    pub fn open(dir: &Path) -> Result<Self, StoreError> {
        Ok(Self { state: Restored::open_for_count(dir)?, dir: dir.to_owned() })
    }

    /// The plan of the folder's latest sound job for this problem and these options, if it has one.
    ///
    /// Use it in place of a fresh plan, which another release may have made differently.
    pub fn plan(&self, problem: &Problem, options: &PlanOptions) -> Result<Option<Plan>, StoreError> {
        let (Self { state, dir }, asked) = (self, Some(Asked::from(options)));
        let matches = |job: &&JobRecord| job.asked == asked || (job.asked.is_none() && could_have_made(options, job));
        let jobs = sound_jobs(&state.scheduler).filter(|job| job.plan.spec.problem() == problem && job.is_whole());
        let job = jobs.filter(matches).max_by_key(|job| (job.asked == asked, job.number));
        job.map(|job| Plan::from_spec(&job.plan.spec))
            .transpose()
            .map_err(|error| Fault::Unusable(error.to_string()).at(dir))
    }

    /// Carries on with the folder's latest sound job of these units of the plan, or starts one.
    pub fn into_job(self, plan: &Plan, options: &LocalOptions) -> Result<LocalJob, StoreError> {
        let Self { mut state, dir } = self;
        let unusable = |cause: String| Fault::Unusable(cause).at(&dir);
        let mut new = JobRecord::new(JobId(rand::random()), Outline::of(plan));
        (new.asked, new.shard) = (options.asked.as_ref().map(Asked::from), options.shard.clone());
        if !options.unit_ranges.is_empty() {
            new.restrict(&options.unit_ranges, plan).map_err(unusable)?;
        }

        let scheduler = &mut state.scheduler;
        let same_units = sound_jobs(scheduler).filter(|job| job.plan.spec == new.plan.spec && job.scope == new.scope);
        let id = match same_units.max_by_key(|job| job.number) {
            Some(job) => job.id(),
            None => {
                scheduler.submit(new, plan.clone(), Duration::ZERO).map_err(|refusal| unusable(refusal.to_string()))?
            }
        };
        // Only a job that has succeeded refuses, and that one needs nothing.
        let _ = scheduler.resume(id, Duration::ZERO);
        scheduler.on_plan_built(id, Some(plan.clone()));
        let worker = scheduler.enrol_local(WorkerRecord {
            key: WorkerKey::COORDINATOR,
            id: rand::random_range(1..=u64::MAX),
            name: Speaker::LOCAL.to_owned(),
            machine: options.machine.clone(),
            kernel: options.kernel.map(|kernel| kernel.to_string()).unwrap_or_default(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            build: options.build.clone(),
            cpu: options.cpu.clone(),
            barred_as: None,
        });
        scheduler.begin_local(id, options.threads, Duration::ZERO);
        let mut job = LocalJob { state, id, worker, origin: Instant::now(), failure: None };
        job.commit()?;
        Ok(job)
    }
}

impl LocalJob {
    /// The job's id in the store.
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    /// How many units the job has to count in all.
    pub fn units_total(&self) -> u64 {
        self.stored().units_total
    }

    pub fn units_done(&self) -> u64 {
        self.stored().tally.units
    }

    /// The sum of the costs of all the job's units.
    pub fn cost_total(&self) -> u128 {
        self.stored().cost_total
    }

    /// The sum of the finished units' costs.
    pub fn cost_done(&self) -> u128 {
        self.stored().cost_done
    }

    /// The sums of the finished units' subtotals.
    pub fn sums(&self) -> Sums {
        self.stored().tally.sums
    }

    /// The units that are not done now.
    pub fn remaining(&self) -> impl Iterator<Item = u64> + Send + use<> {
        let job = Some(self.stored()).filter(|job| job.state.is_open());
        let done =
            job.map(|_| self.state.scheduler.view().ledger().account(self.id).done().clone()).unwrap_or_default();
        job.map(|job| job.scope.clone()).into_iter().flatten().flatten().filter(move |&unit| !done.contains(unit))
    }

    /// Adds a subtotal, in memory. A unit that is already done is ignored.
    pub fn record(&mut self, unit: u64, subtotal: u128, cpu_time: Duration, engine: Engine) {
        let vote = Vote { worker: self.worker, subtotal, engine: Some(engine) };
        let job = self.stored();
        if job.state.is_open()
            && job.has_unit(unit)
            && !self.state.scheduler.view().ledger().account(self.id).is_done(unit)
        {
            let timing = Timing { seconds: cpu_time.as_secs_f64(), whole: None };
            self.state.scheduler.enter_vote(UnitId { job: self.id, unit }, vote, timing, self.origin.elapsed());
        }
    }

    /// Makes what has been recorded durable, and ends the job if that is all of it.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let now = self.origin.elapsed();
        self.state.scheduler.checkpoint(now);
        if self.stored().units_left() == 0 {
            self.state.scheduler.finish(self.id, now);
        }
        self.state.commit().map(drop).inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn stored(&self) -> &JobRecord {
        self.state.scheduler.view().record(self.id).expect("a local job is never deleted")
    }
}
