//! The clock, the network and the coordinator. The coordinator does what the engine does: it takes events, commits,
//! and then answers.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use nqueens_proto::{
    v1,
    work::{Hello, JobId, Report, UnitId},
};
use rand::prelude::*;

use super::{
    Workload,
    disk::Disk,
    machine::{Happening, Machine, worker_id},
    ms,
};
use crate::{
    records::JobRecord,
    scheduler::{Refusal, Scheduler, Submission, TICK},
};

#[derive(Clone)]
pub(super) enum Upstream {
    Request(v1::WorkRequest),
    Closed,
}

#[derive(Clone)]
pub(super) enum Downstream {
    Orders(v1::Orders),
    Nudge,
    Closed,
    Barred,
}

pub(super) enum Event {
    Machine(usize, Happening),
    /// From a machine, on one of its connections.
    Receive(usize, u64, Upstream),
    Tick,
    Commit,
    /// For the coordinator that started at this time.
    Arbitrated(Duration, UnitId),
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
    started: Duration,
    /// Each machine's present connection.
    links: BTreeMap<usize, u64>,
    /// Held back until the next commit.
    answers: Vec<(usize, u64, Downstream)>,
    acknowledged: Vec<UnitId>,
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
    pub machines: Vec<Machine>,
    pub workloads: BTreeMap<JobId, Arc<Workload>>,
    /// A unit that kills whoever starts it.
    pub poison: Option<UnitId>,
    pub plant_double_count: bool,
    pub checks_invariants: bool,
    pub traffic: Traffic,
    /// Connections so far.
    pub links: u64,
    coordinator: Option<Coordinator>,
    events: BTreeMap<(Duration, u64), Event>,
    events_scheduled: u64,
}

impl World {
    /// With a coordinator and a sound network.
    pub fn new(seed: u64, lease_timeout: Duration) -> Self {
        let mut world = Self {
            now: Duration::ZERO,
            rng: SmallRng::seed_from_u64(seed),
            network: Network { latency: ms(1), mishaps: 0.0 },
            lease_timeout,
            disk: Disk::default(),
            machines: Vec::new(),
            workloads: BTreeMap::new(),
            poison: None,
            plant_double_count: false,
            checks_invariants: true,
            traffic: Traffic::default(),
            links: 0,
            coordinator: None,
            events: BTreeMap::new(),
            events_scheduled: 0,
        };
        world.start_coordinator();
        world.schedule(TICK, Event::Tick);
        world
    }

    pub fn schedule(&mut self, delay: Duration, event: Event) {
        self.events_scheduled += 1;
        self.events.insert((self.now + delay, self.events_scheduled), event);
    }

    pub fn run_for(&mut self, duration: Duration) {
        self.run_until(duration, |_| false);
    }

    /// Whether `is_done` came true within `limit`.
    pub fn run_until(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) -> bool {
        let end = self.now + limit;
        while !is_done(self) {
            let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= end) else {
                self.now = end;
                return false;
            };
            let ((at, _), event) = next.remove_entry();
            self.now = at;
            match event {
                Event::Machine(index, happening) => self.at_machine(index, happening),
                Event::Receive(index, link, message) => self.receive(index, link, message),
                Event::Tick => {
                    self.call(Scheduler::tick);
                    self.schedule(TICK, Event::Tick);
                }
                Event::Commit => self.commit(),
                Event::Arbitrated(started, id) if self.coordinator.as_ref().is_some_and(|c| c.started == started) => {
                    let outcome = Ok(((self.workloads[&id.job].subtotal)(id.unit), ms(1)));
                    self.call(|scheduler, now| scheduler.on_arbitrated(id, outcome, now));
                }
                Event::Arbitrated(..) => {}
            }
        }
        true
    }

    /// Runs until the job is closed on disk, and returns it.
    pub fn finish(&mut self, id: JobId, limit: Duration) -> JobRecord {
        let has_closed = self.run_until(limit, |world| !world.disk.jobs[&id].state.is_open());
        assert!(has_closed, "the job is stuck: {:?}", self.disk.jobs[&id]);
        self.disk.jobs[&id].clone()
    }

    /// The job is on disk when this returns.
    pub fn submit(&mut self, workload: &Arc<Workload>, priority: i32, recheck_percent: f64) -> JobId {
        let (id, plan) = (JobId(self.rng.random()), workload.plan.clone());
        self.workloads.insert(id, Arc::clone(workload));
        let submission = Submission { id, plan, priority, request_id: String::new(), recheck_percent };
        assert_eq!(self.call(|scheduler, now| scheduler.submit(submission, now)), Some(Ok(id)));
        self.commit();
        id
    }

    pub fn start_coordinator(&mut self) {
        if self.coordinator.is_none() {
            let contents = self.disk.contents(|id| self.workloads[&id].plan.clone());
            self.coordinator = Some(Coordinator {
                scheduler: Scheduler::new(self.lease_timeout, self.now, contents.workers, contents.jobs),
                started: self.now,
                links: BTreeMap::new(),
                answers: Vec::new(),
                acknowledged: Vec::new(),
                is_committing: false,
            });
        }
    }

    /// What was not committed is lost.
    pub fn kill_coordinator(&mut self) {
        for (index, link) in self.coordinator.take().into_iter().flat_map(|coordinator| coordinator.links) {
            self.send_down(index, link, Downstream::Closed);
        }
    }

    /// `None` while there is no coordinator.
    pub fn call<T>(&mut self, call: impl FnOnce(&mut Scheduler, Duration) -> T) -> Option<T> {
        let coordinator = self.coordinator.as_mut()?;
        coordinator.scheduler.plant_double_count = self.plant_double_count;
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
            acknowledged.extend(report.subtotals.iter().map(|subtotal| subtotal.id));
            self.call(|scheduler, now| scheduler.on_report(worker_id(index), report, now))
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
            Err(Refusal::Barred(_)) => Downstream::Barred,
        };
        coordinator.answers.push((index, link, answer));
    }

    fn commit(&mut self) {
        let Some(coordinator) = &mut self.coordinator else { return };
        coordinator.is_committing = false;
        let outbox = coordinator.scheduler.take_outbox();
        self.traffic.commits += u64::from(!outbox.changes.is_empty());
        self.disk.commit(outbox.changes);
        for id in coordinator.acknowledged.drain(..) {
            let is_stored = self.disk.entries.get(&id.job).is_some_and(|entries| entries.contains_key(&id.unit));
            let is_unwanted =
                || !self.disk.jobs[&id.job].state.is_open() || self.disk.workers.values().any(|w| w.barred);
            assert!(is_stored || is_unwanted(), "{id:?} is acknowledged and not on disk");
        }

        let started = coordinator.started;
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
            self.schedule(duration, Event::Arbitrated(started, arbitration.id));
        }
    }

    pub fn send_up(&mut self, index: usize, link: u64, message: Upstream) {
        self.transmit(index, message, |message| Event::Receive(index, link, message));
    }

    fn send_down(&mut self, index: usize, link: u64, message: Downstream) {
        self.transmit(index, message, |message| Event::Machine(index, Happening::Receive(link, message)));
    }

    fn transmit<M: Clone>(&mut self, index: usize, message: M, arrival: impl Fn(M) -> Event) {
        let Network { latency, mishaps } = self.network;
        if self.now < self.machines[index].cut_until || self.rng.random_bool(mishaps) {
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
