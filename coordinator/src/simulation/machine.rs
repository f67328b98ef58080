//! A simulated worker: the real session, with timers in place of solver threads.

use std::{sync::atomic::Ordering, time::Duration};

use nqueens_proto::work::{Hello, Orders, UnitId};
use nqueens_solver::SCHEMES;
use nqueens_worker::session::{Action, Outcome, Session, Task};
use rand::prelude::*;

use super::{
    ms,
    world::{Downstream, Event, Upstream, World},
};

/// What kind of machine a worker runs on.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub name: String,
    pub threads: usize,
    pub speed: f64,
    /// The chance that a subtotal is wrong.
    pub lies: f64,
}

impl Spec {
    pub fn honest(name: impl ToString, threads: usize) -> Self {
        Self { name: name.to_string(), threads, speed: 1.0, lies: 0.0 }
    }
}

pub(super) struct Machine {
    pub spec: Spec,
    pub is_alive: bool,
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

/// The events at one machine.
pub(super) enum Happening {
    Connect,
    Wake,
    Receive(u64, Downstream),
}

/// A machine's id in the protocol.
pub(super) fn worker_id(index: usize) -> u64 {
    index as u64 + 1
}

impl World {
    /// Returns the machine's index.
    pub fn start_worker(&mut self, spec: Spec) -> usize {
        self.machines.push(Machine {
            session: Session::new(spec.threads, self.now),
            spec,
            is_alive: true,
            frozen_until: Duration::ZERO,
            cut_until: Duration::ZERO,
            link: None,
            tasks: Vec::new(),
            next_wake: Duration::MAX,
        });
        let index = self.machines.len() - 1;
        self.schedule(Duration::ZERO, Event::Machine(index, Happening::Connect));
        index
    }

    /// As `kill -9` does. To lose the whole machine, cut it off first.
    pub fn kill_worker(&mut self, index: usize) {
        self.hang_up(index);
        self.machines[index].is_alive = false;
    }

    /// As SIGTERM does.
    pub fn stop_worker(&mut self, index: usize) {
        self.machines[index].session.leave();
        self.schedule(Duration::ZERO, Event::Machine(index, Happening::Wake));
    }

    fn hang_up(&mut self, index: usize) {
        self.machines[index].session.on_disconnected();
        if let Some(link) = self.machines[index].link.take() {
            self.send_up(index, link, Upstream::Closed);
        }
    }

    fn reconnect(&mut self, index: usize) {
        self.hang_up(index);
        let backoff = ms(self.rng.random_range(25..2000));
        self.schedule(backoff, Event::Machine(index, Happening::Connect));
    }

    pub(super) fn at_machine(&mut self, index: usize, happening: Happening) {
        let (now, machine) = (self.now, &mut self.machines[index]);
        if !machine.is_alive {
            return;
        }
        if now < machine.frozen_until {
            let thaw = machine.frozen_until - now;
            return self.schedule(thaw, Event::Machine(index, happening));
        }
        match happening {
            Happening::Connect => self.connect(index),
            Happening::Wake if now >= machine.next_wake => machine.next_wake = Duration::MAX,
            Happening::Wake => {}
            Happening::Receive(link, _) if machine.link != Some(link) => {}
            Happening::Receive(_, Downstream::Orders(orders)) => {
                machine.session.on_orders(Orders::try_from(orders).unwrap(), now);
            }
            Happening::Receive(_, Downstream::Nudge) => machine.session.on_nudge(),
            Happening::Receive(_, Downstream::Closed) => self.reconnect(index),
            Happening::Receive(_, Downstream::Barred) => return self.kill_worker(index),
        }
        self.work(index);
    }

    fn connect(&mut self, index: usize) {
        self.links += 1;
        let machine = &mut self.machines[index];
        machine.link = Some(self.links);
        machine.session.on_connected();
        let hello = Hello {
            id: worker_id(index),
            name: machine.spec.name.clone(),
            threads: machine.spec.threads,
            kernel: "simulated".to_owned(),
            version: "0".to_owned(),
            schemes: SCHEMES.iter().map(ToString::to_string).collect(),
            machine: machine.spec.name.clone(),
            engines: Vec::new(),
        };
        self.send_up(index, self.links, Upstream::Request(hello.into()));
    }

    /// Does what the threads and the connection would do now.
    fn work(&mut self, index: usize) {
        let now = self.now;
        if !self.run_threads(index) {
            return self.kill_worker(index);
        }
        if let Some(link) = self.machines[index].link {
            match self.machines[index].session.poll(now) {
                Some(Action::Send(report)) => self.send_up(index, link, Upstream::Request(report.into())),
                Some(Action::Reconnect) => self.reconnect(index),
                Some(Action::Exit) => return self.kill_worker(index),
                None => {}
            }
        }
        let machine = &mut self.machines[index];
        let ends = machine.tasks.iter().map(|(task, end)| if task.stop.load(Ordering::Relaxed) { now } else { *end });
        let wake = ends.chain(machine.link.map(|_| machine.session.deadline())).min().unwrap_or(Duration::MAX).max(now);
        if wake < machine.next_wake {
            machine.next_wake = wake;
            self.schedule(wake - now, Event::Machine(index, Happening::Wake));
        }
    }

    /// Whether the process survives.
    fn run_threads(&mut self, index: usize) -> bool {
        let (now, machine) = (self.now, &mut self.machines[index]);
        let duration = |id: UnitId| (self.workloads[&id.job].duration)(id.unit).div_f64(machine.spec.speed);
        for (task, end) in machine.tasks.extract_if(.., |(task, end)| *end <= now || task.stop.load(Ordering::Relaxed))
        {
            // No two liars tell the same lie: the protocol guards against faults, not against conspiracies.
            let lie = if self.rng.random_bool(machine.spec.lies) { u128::from(worker_id(index)) } else { 0 };
            let solutions = (self.workloads[&task.id.job].subtotal)(task.id.unit) + lie;
            let outcome = if end <= now {
                Outcome::Counted { solutions, elapsed: duration(task.id), engine: None }
            } else {
                Outcome::Stopped
            };
            machine.session.finish(&task, outcome, now);
        }
        while let Some(task) = machine.session.start(now) {
            if self.poison == Some(task.id) {
                return false;
            }
            let end = now + duration(task.id);
            machine.tasks.push((task, end));
        }
        true
    }
}
