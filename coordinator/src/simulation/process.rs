//! A simulated worker: the real session, with timers in place of solver threads.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use nqueens_proto::{
    v1,
    work::{Hello, JobId, Orders, UnitId},
};
use nqueens_solver::{Engine, SCHEMES};
use nqueens_worker::session::{Action, Outcome, Session, Task};
use rand::prelude::*;

use super::workload::{Workload, ms};

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly all are requests")]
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

/// How a worker's subtotals go wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    None,
    /// At random, with this chance, and never twice in the same way.
    Flaky(f64),
    /// On every unit whose number is a multiple of `every`, and always in the same way. Workers that share it agree.
    Steady {
        every: u64,
        excess: u128,
    },
}

/// What kind of worker to start.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub name: String,
    pub machine: String,
    pub threads: usize,
    pub speed: f64,
    pub fault: Fault,
    pub inflates_times: bool,
    /// It leaves after this many units.
    pub lifespan: u64,
    /// It dies as soon as it starts any unit.
    pub crashes: bool,
}

impl Spec {
    /// On a machine of its own.
    pub(super) fn honest(name: impl ToString, threads: usize) -> Self {
        let name = name.to_string();
        let machine = format!("host-{name}");
        let (inflates_times, crashes) = (false, false);
        Self { name, machine, threads, speed: 1.0, fault: Fault::None, inflates_times, lifespan: u64::MAX, crashes }
    }

    pub(super) fn on(self, machine: &str) -> Self {
        Self { machine: machine.to_owned(), ..self }
    }
}

pub(super) struct Process {
    pub spec: Spec,
    pub is_alive: bool,
    pub started: Duration,
    pub units_counted: u64,
    pub frozen_until: Duration,
    /// Until then, whatever it sends or is sent vanishes.
    pub cut_until: Duration,
    pub session: Session,
    id: u64,
    connections: u64,
    /// The number of its present connection.
    link: Option<u64>,
    /// Each with the time at which it ends.
    tasks: Vec<(Task, Duration)>,
    next_wake: Duration,
}

/// The events at one process.
pub(super) enum Happening {
    Connect,
    Wake,
    Receive(u64, Downstream),
}

/// What a process does to the world.
pub(super) enum Step {
    Send(u64, Upstream),
    After(Duration, Happening),
}

/// What a process sees of the world, and the steps that it has taken.
pub(super) struct Scene<'a> {
    pub now: Duration,
    pub rng: &'a mut SmallRng,
    pub workloads: &'a BTreeMap<JobId, Arc<Workload>>,
    pub poison: Option<UnitId>,
    pub faulty_engine: Option<(Engine, u64)>,
    pub steps: Vec<Step>,
}

/// Of a worker of two threads that knows everything. Every third shares a machine.
pub(crate) fn hello(id: u64) -> Hello {
    let (schemes, engines) = (SCHEMES.iter().map(ToString::to_string).collect(), Engine::ALL.to_vec());
    let (name, machine) = (format!("w{id}"), format!("m{}", id % 3));
    let [kernel, version, build, cpu] = ["simulated", "0", "0", "simulated"].map(str::to_owned);
    Hello { id, name, machine, threads: 2, kernel, version, schemes, engines, build, cpu }
}

/// A process's id in the protocol.
pub(super) fn worker_id(index: usize) -> u64 {
    index as u64 + 1
}

impl Process {
    pub(super) fn new(index: usize, spec: Spec, now: Duration) -> Self {
        Self {
            session: Session::new(spec.threads, now),
            spec,
            is_alive: true,
            started: now,
            units_counted: 0,
            frozen_until: Duration::ZERO,
            cut_until: Duration::ZERO,
            id: worker_id(index),
            connections: 0,
            link: None,
            tasks: Vec::new(),
            next_wake: Duration::MAX,
        }
    }

    pub(super) fn die(&mut self, scene: &mut Scene) {
        self.hang_up(scene);
        self.is_alive = false;
    }

    fn hang_up(&mut self, scene: &mut Scene) {
        self.session.on_disconnected();
        scene.steps.extend(self.link.take().map(|link| Step::Send(link, Upstream::Closed)));
    }

    fn reconnect(&mut self, scene: &mut Scene) {
        self.hang_up(scene);
        scene.steps.push(Step::After(ms(scene.rng.random_range(25..2000)), Happening::Connect));
    }

    pub(super) fn take(&mut self, happening: Happening, scene: &mut Scene) {
        if !self.is_alive {
            return;
        }
        if scene.now < self.frozen_until {
            return scene.steps.push(Step::After(self.frozen_until - scene.now, happening));
        }
        match happening {
            Happening::Connect => self.connect(scene),
            Happening::Wake if scene.now >= self.next_wake => self.next_wake = Duration::MAX,
            Happening::Wake => {}
            Happening::Receive(link, _) if self.link != Some(link) => {}
            Happening::Receive(_, Downstream::Orders(orders)) => {
                self.session.on_orders(Orders::try_from(orders).unwrap(), scene.now);
            }
            Happening::Receive(_, Downstream::Nudge) => self.session.on_nudge(),
            Happening::Receive(_, Downstream::Closed) => self.reconnect(scene),
            Happening::Receive(_, Downstream::Barred) => return self.die(scene),
        }
        self.work(scene);
    }

    fn connect(&mut self, scene: &mut Scene) {
        self.connections += 1;
        self.link = Some(self.connections);
        self.session.on_connected();
        let Spec { name, machine, threads, .. } = self.spec.clone();
        let hello = Hello { name, machine, threads, ..hello(self.id) };
        scene.steps.push(Step::Send(self.connections, Upstream::Request(hello.into())));
    }

    /// Does what the threads and the connection would do now.
    fn work(&mut self, scene: &mut Scene) {
        let now = scene.now;
        if !self.run_threads(scene) {
            return self.die(scene);
        }
        if let Some(link) = self.link {
            match self.session.poll(now) {
                Some(Action::Send(report)) => scene.steps.push(Step::Send(link, Upstream::Request(report.into()))),
                Some(Action::Reconnect) => self.reconnect(scene),
                Some(Action::Exit) => return self.die(scene),
                None => {}
            }
        }
        let ends = self.tasks.iter().map(|(task, end)| if task.stop.load(Ordering::Relaxed) { now } else { *end });
        let wake = ends.chain(self.link.map(|_| self.session.deadline())).min().unwrap_or(Duration::MAX).max(now);
        if wake < self.next_wake {
            self.next_wake = wake;
            scene.steps.push(Step::After(wake - now, Happening::Wake));
        }
    }

    /// Whether the process survives.
    fn run_threads(&mut self, Scene { now, rng, workloads, poison, faulty_engine, .. }: &mut Scene) -> bool {
        let now = *now;
        let duration = |id: UnitId| (workloads[&id.job].duration)(id.unit).div_f64(self.spec.speed);
        for (task, end) in self.tasks.extract_if(.., |(task, end)| *end <= now || task.stop.load(Ordering::Relaxed)) {
            if end > now {
                self.session.finish(&task, Outcome::Stopped, now);
                continue;
            }
            let (workload, unit) = (&workloads[&task.id.job], task.id.unit);
            let excess = match self.spec.fault {
                Fault::Flaky(chance) if rng.random_bool(chance) => rng.random_range(10..300_000),
                Fault::Steady { every, excess } if unit % every == 0 => excess,
                _ => 0,
            };
            let engines = workload.engines(unit);
            let engine = task.engine.filter(|engine| engines.contains(engine)).unwrap_or(engines[0]);
            let solutions = (workload.subtotal)(unit) + excess + u128::from(*faulty_engine == Some((engine, unit)));
            let elapsed = if self.spec.inflates_times { Duration::MAX } else { duration(task.id) };
            let outcome = Outcome::Counted { solutions, elapsed, cpu_time: elapsed, engine: Some(engine) };
            self.session.finish(&task, outcome, now);
            self.units_counted += 1;
            if self.units_counted == self.spec.lifespan {
                self.session.leave();
            }
        }
        while let Some(task) = self.session.start(now) {
            if *poison == Some(task.id) || self.spec.crashes {
                return false;
            }
            let end = now + duration(task.id);
            self.tasks.push((task, end));
        }
        true
    }
}
