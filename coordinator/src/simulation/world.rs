//! The clock, the network and the coordinator. The coordinator does what the driver does: it takes events, commits,
//! and then answers.

use std::{collections::BTreeMap, sync::Arc, task::Poll, time::Duration};

use nqueens_proto::{
    v1,
    work::{Hello, JobId, Report, Subtotal, UnitId},
};
use nqueens_solver::Engine;
use rand::prelude::*;

use super::{
    disk::Disk,
    oracle::{FileId, Oracle, Statement},
    process::{Downstream, Happening, Process, Scene, Spec, Step, Upstream, worker_id},
    workload::{Workload, ms},
};
use crate::{
    records::{JobRecord, State},
    scheduler::{Arbitration, Import, Imported, JobError, JobView, Outcome, Refusal, Scheduler, Settings, TICK},
};

enum Event {
    Process(usize, Happening),
    /// From a process, on one of its connections.
    Receive(usize, u64, Upstream),
    Tick,
    Commit,
    /// For the coordinator of this number.
    Arbitrated(u64, Box<Arbitration>),
}

/// Worse than TCP: a single message can be lost, repeated or overtaken.
#[derive(Clone, Copy)]
pub(super) struct Network {
    pub latency: Duration,
    /// The chance of each of the three.
    pub mishaps: f64,
}

struct Coordinator {
    scheduler: Scheduler,
    number: u64,
    started: Duration,
    /// Each process's present connection.
    links: BTreeMap<usize, u64>,
    /// Held back until the next commit.
    answers: Vec<(usize, u64, Downstream)>,
    acknowledged: Vec<(UnitId, Statement)>,
    is_committing: bool,
}

/// What the coordinator has had to handle.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub reports: u64,
    pub bytes: u64,
    pub commits: u64,
}

pub(super) struct World {
    pub now: Duration,
    pub rng: SmallRng,
    pub network: Network,
    pub lease_timeout: Duration,
    pub disk: Disk,
    pub processes: Vec<Process>,
    pub workloads: BTreeMap<JobId, Arc<Workload>>,
    /// A unit that kills whoever starts it.
    pub poison: Option<UnitId>,
    /// An engine, in every build, that is one off on this unit of every job.
    pub faulty_engine: Option<(Engine, u64)>,
    /// How many more times the coordinator fails to count a disputed unit.
    pub arbiter_failures: u32,
    /// Left out where there are too many units to keep books of.
    pub oracle: Option<Oracle>,
    pub checks_invariants: bool,
    pub traffic: Traffic,
    /// For the next coordinator.
    pub slice_units: u64,
    coordinator: Option<Coordinator>,
    events: BTreeMap<(Duration, u64), Event>,
    events_scheduled: u64,
}

#[track_caller]
pub(super) fn assert_exact(job: &JobRecord, workload: &Workload) {
    assert!(matches!(job.state, State::Succeeded { solutions, .. } if solutions == workload.total()), "{job:?}");
}

impl World {
    /// With a coordinator and a sound network.
    pub(super) fn new(seed: u64, lease_timeout: Duration) -> Self {
        let mut world = Self {
            now: Duration::ZERO,
            rng: SmallRng::seed_from_u64(seed),
            network: Network { latency: ms(1), mishaps: 0.0 },
            lease_timeout,
            disk: Disk::default(),
            processes: Vec::new(),
            workloads: BTreeMap::new(),
            poison: None,
            faulty_engine: None,
            arbiter_failures: 0,
            oracle: Some(Oracle::default()),
            checks_invariants: true,
            traffic: Traffic::default(),
            slice_units: u64::MAX,
            coordinator: None,
            events: BTreeMap::new(),
            events_scheduled: 0,
        };
        world.start_coordinator();
        world.schedule(TICK, Event::Tick);
        world
    }

    /// With honest workers, each on a machine of its own.
    pub(super) fn cluster(workers: usize, threads: usize) -> Self {
        let mut world = Self::new(0, ms(30_000));
        for index in 0..workers {
            world.start_worker(Spec::honest(index, threads));
        }
        world.run_for(ms(100));
        world
    }

    pub(super) fn start_workers(&mut self, specs: impl IntoIterator<Item = Spec>) {
        for spec in specs {
            self.start_worker(spec);
        }
    }

    /// Returns the process's index.
    pub(super) fn start_worker(&mut self, spec: Spec) -> usize {
        let index = self.processes.len();
        self.processes.push(Process::new(index, spec, self.now));
        self.schedule(Duration::ZERO, Event::Process(index, Happening::Connect));
        index
    }

    /// As `kill -9` does. To lose the whole machine, cut it off first.
    pub(super) fn kill_worker(&mut self, index: usize) {
        self.at_process(index, Process::die);
    }

    /// As SIGTERM does.
    pub(super) fn stop_worker(&mut self, index: usize) {
        self.processes[index].session.leave();
        self.schedule(Duration::ZERO, Event::Process(index, Happening::Wake));
    }

    fn at_process(&mut self, index: usize, act: impl FnOnce(&mut Process, &mut Scene)) {
        let &mut Self { now, ref mut rng, ref workloads, poison, faulty_engine, .. } = self;
        let mut scene = Scene { now, rng, workloads, poison, faulty_engine, steps: Vec::new() };
        act(&mut self.processes[index], &mut scene);
        for step in scene.steps {
            match step {
                Step::Send(link, message) => self.transmit(index, message, |it| Event::Receive(index, link, it)),
                Step::After(delay, happening) => self.schedule(delay, Event::Process(index, happening)),
            }
        }
    }

    fn schedule(&mut self, delay: Duration, event: Event) {
        self.events_scheduled += 1;
        self.events.insert((self.now + delay, self.events_scheduled), event);
    }

    pub(super) fn run_for(&mut self, duration: Duration) {
        self.run_until(duration, |_| false);
    }

    /// Whether `is_done` came true within `limit`.
    pub(super) fn run_until(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) -> bool {
        let end = self.now + limit;
        while !is_done(self) {
            let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= end) else {
                self.now = end;
                return false;
            };
            let ((at, _), event) = next.remove_entry();
            self.now = at;
            match event {
                Event::Process(index, happening) => self.at_process(index, |it, scene| it.take(happening, scene)),
                Event::Receive(index, link, message) => self.receive(index, link, message),
                Event::Tick => {
                    // The driver catches up far more often. This leaves the faults time to strike meanwhile.
                    self.call(Scheduler::catch_up);
                    self.call(Scheduler::tick);
                    self.schedule(TICK, Event::Tick);
                }
                Event::Commit => self.commit(),
                Event::Arbitrated(number, request) if self.coordinator.as_ref().is_some_and(|c| c.number == number) => {
                    self.arbitrate(&request);
                }
                Event::Arbitrated(..) => {}
            }
        }
        true
    }

    fn arbitrate(&mut self, request: &Arbitration) {
        let (workload, unit) = (&self.workloads[&request.id.job], request.id.unit);
        let count =
            |engine| (engine, (workload.subtotal)(unit) + u128::from(self.faulty_engine == Some((engine, unit))));
        let counts = request.engines(&workload.engines(unit)).into_iter().map(count).collect();
        let outcome =
            if self.arbiter_failures > 0 { Err("the solver panicked".to_owned()) } else { Ok((counts, ms(1))) };
        self.arbiter_failures = self.arbiter_failures.saturating_sub(1);
        self.call(|scheduler, now| scheduler.on_arbitrated(request, outcome, now));
    }

    /// As it is on disk.
    pub(super) fn job(&self, id: JobId) -> JobRecord {
        self.disk.lock().jobs[&id].clone()
    }

    pub(super) fn is_open(&self, id: JobId) -> bool {
        self.disk.lock().jobs.get(&id).is_some_and(|job| job.state.is_open())
    }

    pub(super) fn view(&self, id: JobId) -> JobView {
        self.coordinator.as_ref().and_then(|coordinator| coordinator.scheduler.view().job(id)).unwrap()
    }

    /// The labels of the bars on disk.
    pub(super) fn barred(&self) -> Vec<String> {
        self.disk.lock().bars.values().filter(|bar| bar.lifted_at.is_none()).map(|bar| bar.label().to_owned()).collect()
    }

    /// Runs until the job is closed on disk, and returns it.
    pub(super) fn finish(&mut self, id: JobId, limit: Duration) -> JobRecord {
        assert!(self.run_until(limit, |world| !world.is_open(id)), "the job is stuck: {:?}", self.view(id));
        self.job(id)
    }

    pub(super) fn submit(&mut self, workload: &Arc<Workload>, priority: i32, recheck_percent: f64) -> JobId {
        self.submit_with(workload, |job| JobRecord { priority, recheck_percent, ..job })
    }

    /// The job is on disk when this returns.
    pub(super) fn submit_with(
        &mut self,
        workload: &Arc<Workload>,
        adjust: impl FnOnce(JobRecord) -> JobRecord,
    ) -> JobId {
        let id = JobId(self.rng.random());
        self.workloads.insert(id, Arc::clone(workload));
        let record = adjust(workload.job(id));
        assert_eq!(self.command(|scheduler, now| scheduler.submit(record, workload.plan.clone(), now)), Some(Ok(id)));
        id
    }

    /// A user's call, which is on disk when it returns.
    pub(super) fn command<T>(&mut self, call: impl FnOnce(&mut Scheduler, Duration) -> T) -> Option<T> {
        self.commit();
        let value = self.call(call);
        self.commit();
        value
    }

    /// A call that is made until it is ready, while the world goes on.
    pub(super) fn order(&mut self, call: impl Fn(&mut Scheduler, Duration) -> Outcome) -> Result<(), JobError> {
        loop {
            match self.command(&call).expect("there is a coordinator") {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => self.run_for(ms(50)),
            }
        }
    }

    /// Until no job is behind.
    pub(super) fn catch_up(&mut self) {
        while self.command(Scheduler::catch_up) == Some(true) {}
    }

    /// Of a merge of these files.
    pub(super) fn import(&mut self, job: JobId, import: Import, files: &[FileId]) -> Vec<Imported> {
        self.catch_up();
        let is_late = !self.is_open(job);
        let outcomes = self.call(|scheduler, now| scheduler.import(job, &import, now));
        self.oracle.as_mut().unwrap().expect_import(job, files, is_late);
        self.commit();
        if let Some(Poll::Ready(Ok(outcomes))) = outcomes { outcomes } else { Vec::new() }
    }

    pub(super) fn start_coordinator(&mut self) {
        if self.coordinator.is_none() {
            let Self { lease_timeout, slice_units, now: epoch, .. } = *self;
            let settings = Settings { lease_timeout, epoch, seed: self.rng.random(), slice_units };
            let contents = self.disk.lock().contents();
            self.coordinator = Some(Coordinator {
                scheduler: Scheduler::new(settings, contents, Arc::new(self.disk.clone())).unwrap(),
                number: self.rng.random(),
                started: self.now,
                links: BTreeMap::new(),
                answers: Vec::new(),
                acknowledged: Vec::new(),
                is_committing: false,
            });
        }
    }

    /// What was not committed is lost.
    pub(super) fn kill_coordinator(&mut self) {
        for (index, link) in self.coordinator.take().into_iter().flat_map(|coordinator| coordinator.links) {
            self.send_down(index, link, Downstream::Closed);
        }
    }

    /// `None` while there is no coordinator.
    pub(super) fn call<T>(&mut self, call: impl FnOnce(&mut Scheduler, Duration) -> T) -> Option<T> {
        let coordinator = self.coordinator.as_mut()?;
        let value = call(&mut coordinator.scheduler, self.now - coordinator.started);
        if self.checks_invariants {
            coordinator.scheduler.check_invariants();
        }
        if !std::mem::replace(&mut coordinator.is_committing, true) {
            let sync = ms(self.rng.random_range(1..10));
            self.schedule(sync, Event::Commit);
        }
        Some(value)
    }

    fn receive(&mut self, index: usize, link: u64, message: Upstream) {
        let Some(coordinator) = &mut self.coordinator else { return self.send_down(index, link, Downstream::Closed) };
        let is_current = coordinator.links.get(&index) == Some(&link);
        let request = match message {
            Upstream::Request(request) => request,
            Upstream::Closed if is_current => {
                coordinator.links.remove(&index);
                self.call(|scheduler, now| scheduler.on_disconnected(worker_id(index), now));
                return;
            }
            Upstream::Closed => return,
        };
        self.traffic.bytes += prost::Message::encoded_len(&request) as u64;
        let mut acknowledged = Vec::new();
        let answer = if let Some(v1::work_request::Message::Hello(_)) = request.message {
            coordinator.links.insert(index, link);
            let hello = Hello::try_from(request).unwrap();
            self.call(|scheduler, now| scheduler.on_hello(hello, now).map(|()| None))
        } else if is_current {
            self.traffic.reports += 1;
            let report = Report::try_from(request).unwrap();
            let is_open = |job| coordinator.scheduler.view().record(job).is_some_and(|job| job.state.is_open());
            let heard = report.subtotals.iter().filter(|_| self.oracle.is_some());
            let statement = |subtotal: &Subtotal| {
                Statement::new(index, &self.processes[index].spec, subtotal, !is_open(subtotal.id.job))
            };
            acknowledged.extend(heard.map(|subtotal| (subtotal.id, statement(subtotal))));
            self.call(|scheduler, now| scheduler.on_report(worker_id(index), &report, now))
        } else {
            Some(Err(Refusal::Expired))
        };
        let (Some(coordinator), Some(Some(answer))) = (&mut self.coordinator, answer.map(Result::transpose)) else {
            return;
        };
        let answer = match answer {
            Ok(orders) => {
                coordinator.acknowledged.extend(acknowledged);
                let orders = v1::Orders::from(orders);
                self.traffic.bytes += prost::Message::encoded_len(&orders) as u64;
                Downstream::Orders(orders)
            }
            Err(Refusal::Expired) => Downstream::Closed,
            Err(Refusal::Barred { .. }) => Downstream::Barred,
        };
        coordinator.answers.push((index, link, answer));
    }

    fn commit(&mut self) {
        let Some(coordinator) = &mut self.coordinator else { return };
        coordinator.is_committing = false;
        let outbox = coordinator.scheduler.take_outbox();
        self.traffic.commits += u64::from(!outbox.changes.is_empty());
        assert_eq!(outbox.damage, None);
        self.disk.lock().commit(&outbox.changes);
        if let Some(oracle) = &mut self.oracle {
            let disk = self.disk.lock();
            oracle.on_commit(coordinator.acknowledged.drain(..), &outbox.changes, &disk);
            oracle.check_successes(&disk, &self.workloads, |id| coordinator.scheduler.view().is_behind(id));
        }

        let number = coordinator.number;
        let mut messages = std::mem::take(&mut coordinator.answers);
        for (workers, message) in
            [(outbox.lost, Downstream::Closed), (Vec::from_iter(outbox.nudges), Downstream::Nudge)]
        {
            let link_of = |worker| coordinator.links.get_key_value(&(worker as usize - 1));
            messages
                .extend(workers.into_iter().filter_map(link_of).map(|(&index, &link)| (index, link, message.clone())));
        }
        messages.into_iter().for_each(|(index, link, message)| self.send_down(index, link, message));
        for arbitration in outbox.arbitrations {
            let duration = (self.workloads[&arbitration.id.job].duration)(arbitration.id.unit);
            self.schedule(duration, Event::Arbitrated(number, Box::new(arbitration)));
        }
        for (id, _) in outbox.plans {
            let plan = self.workloads[&id].plan.clone();
            self.call(|scheduler, _| scheduler.on_plan_built(id, Some(plan)));
        }
    }

    fn send_down(&mut self, index: usize, link: u64, message: Downstream) {
        self.transmit(index, message, |message| Event::Process(index, Happening::Receive(link, message)));
    }

    fn transmit<M: Clone>(&mut self, index: usize, message: M, arrival: impl Fn(M) -> Event) {
        let Network { latency, mishaps } = self.network;
        if self.now < self.processes[index].cut_until || self.rng.random_bool(mishaps) {
            return;
        }
        if self.rng.random_bool(mishaps) {
            let echo = ms(self.rng.random_range(0..5000));
            self.schedule(latency + echo, arrival(message.clone()));
        }
        let detour = if self.rng.random_bool(mishaps) { ms(self.rng.random_range(0..5000)) } else { Duration::ZERO };
        self.schedule(latency + detour, arrival(message));
    }
}
