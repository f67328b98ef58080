//! Who gave a subtotal, by name.

use std::collections::{BTreeMap, BTreeSet};

/// A worker and its machine, as a report, a store or a file names them. An empty name is one that is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speaker<'a> {
    pub worker: &'a str,
    pub machine: &'a str,
}

/// `local` is what any count with no cluster may call itself, and `localhost` any host, so they tell nobody apart.
fn telling(name: &str) -> Option<&str> {
    Some(name).filter(|name| !["", Speaker::LOCAL, "localhost", "localhost.localdomain"].contains(name))
}

/// The HOST of a worker's default name, HOST-PID.
fn default_host(worker: &str) -> Option<&str> {
    worker.rsplit_once('-').filter(|(_, pid)| pid.parse::<u32>().is_ok()).map(|(host, _)| host)
}

impl<'a> Speaker<'a> {
    pub const LOCAL: &'static str = "local";

    pub fn known_machine(self) -> Option<&'a str> {
        telling(self.machine)
    }

    /// A count with no cluster goes by its machine's name.
    pub(crate) fn known_worker(self) -> Option<&'a str> {
        telling(self.worker).or(self.known_machine())
    }

    /// What to show for its machine, and what to bar if it is wrong.
    pub fn label(self) -> &'a str {
        if self.machine.is_empty() { self.worker } else { self.machine }
    }

    /// Whether a user who gives this name of a machine may mean it.
    pub fn answers_to(self, machine: &str) -> bool {
        self.machine == machine
            || self.worker == machine
            || (self.known_machine().is_none() && default_host(self.worker) == Some(machine))
    }
}

/// Where live workers have said that they run.
#[derive(Default)]
pub struct Directory {
    by_worker: BTreeMap<String, String>,
    machines: BTreeSet<String>,
}

impl Directory {
    pub fn add(&mut self, speaker: Speaker) {
        if let (Some(worker), Some(machine)) = (speaker.known_worker(), speaker.known_machine()) {
            self.by_worker.insert(worker.to_owned(), machine.to_owned());
            self.machines.insert(machine.to_owned());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.machines.is_empty()
    }

    /// The machine of a worker that named none: the one that its namesake has named, or that its default name holds.
    pub fn machine_of(&self, worker: &str) -> Option<&str> {
        self.by_worker.get(worker).or_else(|| self.machines.get(default_host(worker)?)).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_is_placed_by_its_namesake_or_its_default_name() {
        let mut directory = Directory::default();
        for (worker, machine) in [("ann", "node-7"), ("bo", "local"), ("local", "desk")] {
            directory.add(Speaker { worker, machine });
        }
        let placed = ["ann", "node-7-4242", "node-8", "node-7-x", "bo", "local"].map(|name| directory.machine_of(name));
        assert_eq!(placed, [Some("node-7"), Some("node-7"), None, None, None, None]);
    }
}
