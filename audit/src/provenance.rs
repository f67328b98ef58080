//! What made a file, and how well it was checked.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Keeps a header within the megabyte that the first release reads. The units' own lines name every machine.
const MAX_NAMES: usize = 2000;
/// The first release gave this name to every count without a cluster, so it may be the very machine that agrees with it.
const ANY_MACHINE: &str = "local";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Provenance {
    /// The program that wrote the file, and its version.
    pub program: String,
    /// Those of the programs that counted.
    pub versions: BTreeSet<String>,
    /// RFC 3339, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<String>,
    pub core_seconds: f64,
    pub kernels: BTreeSet<String>,
    pub engines: BTreeSet<String>,
    pub machines: BTreeSet<String>,
    pub rechecks: Rechecks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Rechecks {
    /// What a job was asked for. Merged files have no one figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent_wanted: Option<f64>,
    pub units_confirmed: u64,
    /// Those of them that no second machine has seen.
    pub units_confirmed_on_same_machine: u64,
    /// Those of them on which two engines agree.
    pub units_cross_checked: u64,
}

/// Who gave a subtotal.
#[derive(Clone, Copy)]
pub(crate) struct Voice<'a> {
    pub worker: &'a str,
    pub machine: &'a str,
    pub engine: &'a str,
}

/// How much one voice's agreement adds to another's. The first field counts for most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Independence {
    pub machines: bool,
    pub engines: bool,
    pub workers: bool,
}

impl<'a> Voice<'a> {
    /// Where a file names no machine, the worker's name is one.
    pub fn new(worker: &'a str, machine: &'a str, engine: &'a str) -> Voice<'a> {
        Voice { worker, machine: if machine.is_empty() { worker } else { machine }, engine }
    }

    pub fn independence(self, other: Voice) -> Independence {
        Independence {
            machines: self.machine != other.machine && ![self.machine, other.machine].contains(&ANY_MACHINE),
            engines: self.engine != other.engine && !self.engine.is_empty() && !other.engine.is_empty(),
            workers: self.worker != other.worker,
        }
    }
}

fn add_name(names: &mut BTreeSet<String>, name: &str) {
    if !name.is_empty() && names.len() < MAX_NAMES && !names.contains(name) {
        names.insert(name.to_owned());
    }
}

impl Provenance {
    /// That of a file which this program is about to write.
    pub fn new() -> Provenance {
        Provenance { program: concat!("nqueens ", env!("CARGO_PKG_VERSION")).to_owned(), ..Provenance::default() }
    }

    pub(crate) fn add_unit(&mut self, counter: Voice, confirmer: Option<Voice>) {
        for voice in [counter].into_iter().chain(confirmer) {
            add_name(&mut self.machines, voice.machine);
            add_name(&mut self.engines, voice.engine);
        }
        if let Some(independence) = confirmer.map(|confirmer| counter.independence(confirmer)) {
            self.rechecks.units_confirmed += 1;
            self.rechecks.units_confirmed_on_same_machine += u64::from(!independence.machines);
            self.rechecks.units_cross_checked += u64::from(independence.engines);
        }
    }

    /// Adds what only a header can tell, for a run of which this share was of use.
    pub(crate) fn add_run(&mut self, run: &Provenance, share: f64) {
        run.versions.iter().for_each(|version| add_name(&mut self.versions, version));
        run.kernels.iter().for_each(|kernel| add_name(&mut self.kernels, kernel));
        // Times in UTC sort as text, to the second.
        self.started_at = self.started_at.take().into_iter().chain(run.started_at.clone()).min();
        self.finished_at = self.finished_at.take().max(run.finished_at.clone());
        self.core_seconds = (self.core_seconds + run.core_seconds * share).clamp(0.0, f64::MAX);
    }
}
