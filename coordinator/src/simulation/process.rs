//! A simulated worker: the real session, with timers in place of solver threads.

use std::{sync::atomic::Ordering, time::Duration};

use nqueens_proto::work::{Hello, Orders, UnitId};
use nqueens_solver::{Engine, SCHEMES};
use nqueens_worker::session::{Action, Outcome, Session, Task};
use rand::prelude::*;

use super::{
    ms,
    world::{Downstream, Event, Upstream, World},
};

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
    pub fn honest(name: impl ToString, threads: usize) -> Self {
        let name = name.to_string();
        let machine = format!("host-{name}");
        let (inflates_times, crashes) = (false, false);
        Self { name, machine, threads, speed: 1.0, fault: Fault::None, inflates_times, lifespan: u64::MAX, crashes }
    }

    pub fn on(self, machine: &str) -> Self {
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

/// A process's id in the protocol.
pub(super) fn worker_id(index: usize) -> u64 {
    index as u64 + 1
}

impl World {
    /// Returns the process's index.
    pub fn start_worker(&mut self, spec: Spec) -> usize {
        self.processes.push(Process {
            session: Session::new(spec.threads, self.now),
            spec,
            is_alive: true,
            started: self.now,
            units_counted: 0,
            frozen_until: Duration::ZERO,
            cut_until: Duration::ZERO,
            link: None,
            tasks: Vec::new(),
            next_wake: Duration::MAX,
        });
        let index = self.processes.len() - 1;
        self.schedule(Duration::ZERO, Event::Process(index, Happening::Connect));
        index
    }

    /// As `kill -9` does. To lose the whole machine, cut it off first.
    pub fn kill_worker(&mut self, index: usize) {
        self.hang_up(index);
        self.processes[index].is_alive = false;
    }

    /// As SIGTERM does.
    pub fn stop_worker(&mut self, index: usize) {
        self.processes[index].session.leave();
        self.schedule(Duration::ZERO, Event::Process(index, Happening::Wake));
    }

    fn hang_up(&mut self, index: usize) {
        self.processes[index].session.on_disconnected();
        if let Some(link) = self.processes[index].link.take() {
            self.send_up(index, link, Upstream::Closed);
        }
    }

    fn reconnect(&mut self, index: usize) {
        self.hang_up(index);
        let backoff = ms(self.rng.random_range(25..2000));
        self.schedule(backoff, Event::Process(index, Happening::Connect));
    }

    pub(super) fn at_process(&mut self, index: usize, happening: Happening) {
        let (now, process) = (self.now, &mut self.processes[index]);
        if !process.is_alive {
            return;
        }
        if now < process.frozen_until {
            let thaw = process.frozen_until - now;
            return self.schedule(thaw, Event::Process(index, happening));
        }
        match happening {
            Happening::Connect => self.connect(index),
            Happening::Wake if now >= process.next_wake => process.next_wake = Duration::MAX,
            Happening::Wake => {}
            Happening::Receive(link, _) if process.link != Some(link) => {}
            Happening::Receive(_, Downstream::Orders(orders)) => {
                process.session.on_orders(Orders::try_from(orders).unwrap(), now);
            }
            Happening::Receive(_, Downstream::Nudge) => process.session.on_nudge(),
            Happening::Receive(_, Downstream::Closed) => self.reconnect(index),
            Happening::Receive(_, Downstream::Barred) => return self.kill_worker(index),
        }
        self.work(index);
    }

    fn connect(&mut self, index: usize) {
        self.links += 1;
        let process = &mut self.processes[index];
        process.link = Some(self.links);
        process.session.on_connected();
        let hello = Hello {
            id: worker_id(index),
            name: process.spec.name.clone(),
            threads: process.spec.threads,
            kernel: "simulated".to_owned(),
            version: "0".to_owned(),
            schemes: SCHEMES.iter().map(ToString::to_string).collect(),
            machine: process.spec.machine.clone(),
            engines: Engine::ALL.to_vec(),
        };
        self.send_up(index, self.links, Upstream::Request(hello.into()));
    }

    /// Does what the threads and the connection would do now.
    fn work(&mut self, index: usize) {
        let now = self.now;
        if !self.run_threads(index) {
            return self.kill_worker(index);
        }
        if let Some(link) = self.processes[index].link {
            match self.processes[index].session.poll(now) {
                Some(Action::Send(report)) => self.send_up(index, link, Upstream::Request(report.into())),
                Some(Action::Reconnect) => self.reconnect(index),
                Some(Action::Exit) => return self.kill_worker(index),
                None => {}
            }
        }
        let process = &mut self.processes[index];
        let ends = process.tasks.iter().map(|(task, end)| if task.stop.load(Ordering::Relaxed) { now } else { *end });
        let wake = ends.chain(process.link.map(|_| process.session.deadline())).min().unwrap_or(Duration::MAX).max(now);
        if wake < process.next_wake {
            process.next_wake = wake;
            self.schedule(wake - now, Event::Process(index, Happening::Wake));
        }
    }

    /// Whether the process survives.
    fn run_threads(&mut self, index: usize) -> bool {
        let (now, process) = (self.now, &mut self.processes[index]);
        let duration = |id: UnitId| (self.workloads[&id.job].duration)(id.unit).div_f64(process.spec.speed);
        for (task, end) in process.tasks.extract_if(.., |(task, end)| *end <= now || task.stop.load(Ordering::Relaxed))
        {
            if end > now {
                process.session.finish(&task, Outcome::Stopped, now);
                continue;
            }
            let (workload, unit) = (&self.workloads[&task.id.job], task.id.unit);
            let excess = match process.spec.fault {
                Fault::Flaky(chance) if self.rng.random_bool(chance) => self.rng.random_range(10..300_000),
                Fault::Steady { every, excess } if unit % every == 0 => excess,
                _ => 0,
            };
            let engines = workload.engines(unit);
            let engine = task.engine.filter(|engine| engines.contains(engine)).unwrap_or(engines[0]);
            let solutions = (workload.subtotal)(unit) + excess + u128::from(self.faulty_engine == Some((engine, unit)));
            let elapsed = if process.spec.inflates_times { Duration::MAX } else { duration(task.id) };
            process.session.finish(
                &task,
                Outcome::Counted { solutions, elapsed, cpu_time: elapsed, engine: Some(engine) },
                now,
            );
            process.units_counted += 1;
            if process.units_counted == process.spec.lifespan {
                process.session.leave();
            }
        }
        while let Some(task) = process.session.start(now) {
            if self.poison == Some(task.id) || process.spec.crashes {
                return false;
            }
            let end = now + duration(task.id);
            process.tasks.push((task, end));
        }
        true
    }
}
