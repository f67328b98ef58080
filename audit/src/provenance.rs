//! What made a file, and how well it was checked.

use std::collections::BTreeSet;
use std::mem;

use nqueens_trust::{Independence, Voice};
use serde::{Deserialize, Serialize};

use crate::findings::{Verdict, excerpt};
use crate::line::UnitLine;
use crate::work::{MAX_NAMES, Work, add_name};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Provenance {
    /// The program that wrote the file, and its version.
    pub program: String,
    /// RFC 3339, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<String>,
    #[serde(flatten)]
    pub work: Work,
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
    /// Those of them that no second machine is known to have seen.
    pub units_confirmed_on_same_machine: u64,
    /// Those of these last of which a count names no machine.
    pub units_confirmed_on_unknown_machine: u64,
    /// Those of the confirmed units on which two engines agree.
    pub units_cross_checked: u64,
}

impl Rechecks {
    fn add(&mut self, independence: Independence) {
        self.units_confirmed += 1;
        self.units_confirmed_on_same_machine += u64::from(!independence.machines);
        self.units_confirmed_on_unknown_machine += u64::from(!independence.is_placed);
        self.units_cross_checked += u64::from(independence.engines);
    }
}

/// That of a line's two counts, if it has two.
fn independence(line: &UnitLine) -> Option<Independence> {
    let confirmer = Voice::new(line.confirmer()?, &line.confirmed_by_engine);
    Some(Voice::new(line.counter(), &line.engine).independence(confirmer))
}

impl Provenance {
    /// That of a file which this program is about to write.
    pub fn new() -> Provenance {
        Provenance { program: concat!("nqueens ", env!("CARGO_PKG_VERSION")).to_owned(), ..Provenance::default() }
    }

    /// Whether version 0.1.0 wrote the file.
    pub(crate) fn is_old(&self) -> bool {
        self.program == "nqueens 0.1.0"
    }

    /// Keeps no more of what was read than is fit to quote.
    pub(crate) fn trim(&mut self) {
        for text in [&mut self.program].into_iter().chain(&mut self.started_at).chain(&mut self.finished_at) {
            *text = excerpt(&text);
        }
        let work = mem::take(&mut self.work);
        self.work.add(&work, 1.0);
        for names in [&mut self.engines, &mut self.machines] {
            mem::take(names).iter().for_each(|name| add_name(names, name));
        }
    }

    pub(crate) fn add_unit(&mut self, line: &UnitLine) {
        for (speaker, engine) in line.witnesses() {
            add_name(&mut self.machines, speaker.known_machine().unwrap_or_default());
            add_name(&mut self.engines, engine);
        }
        independence(line).filter(|it| it.confirms()).into_iter().for_each(|it| self.rechecks.add(it));
    }

    /// Adds what only a header can tell, for a run of which this share was of use.
    pub(crate) fn add_run(&mut self, run: &Provenance, share: f64) {
        self.work.add(&run.work, share);
        // Times in UTC sort as text, to the second.
        self.started_at = self.started_at.take().into_iter().chain(run.started_at.clone()).min();
        self.finished_at = self.finished_at.take().max(run.finished_at.clone());
    }
}

/// What a file's lines show, against which its header's provenance is held.
#[derive(Default)]
pub(crate) struct Evidence {
    shown: Provenance,
    /// Of every line that names a second count, whatever that is worth.
    named: Rechecks,
    /// Those of them that may fairly be said to be on another machine, though that is not evidence.
    maybe_elsewhere: u64,
    lacks_a_machine: bool,
    lacks_an_engine: bool,
}

impl Evidence {
    pub(crate) fn add(&mut self, line: &UnitLine) {
        self.shown.add_unit(line);
        for (speaker, engine) in line.witnesses() {
            self.lacks_a_machine |= speaker.known_machine().is_none();
            self.lacks_an_engine |= engine.is_empty();
        }
        if let Some(independence) = independence(line) {
            self.named.add(independence);
            let is_one_machine = independence.is_placed && line.machine == line.confirmed_by_machine;
            self.maybe_elsewhere += u64::from(!independence.machines && !is_one_machine);
        }
    }

    pub(crate) fn rechecks(&self) -> Rechecks {
        self.shown.rechecks
    }

    pub(crate) fn judge(&self, stated: &Provenance, verdict: &mut Verdict) {
        // Version 0.1.0 had another rule, and knew machines that its lines do not name, so they only bound its figures.
        let is_old = stated.is_old();
        let (named, maybe_elsewhere) = if is_old { (self.named, self.maybe_elsewhere) } else { (self.rechecks(), 0) };
        let said = stated.rechecks;
        let same = named.units_confirmed_on_same_machine;
        let exactly = |figure| figure..=figure;
        let figures = [
            ("confirmed", said.units_confirmed, exactly(named.units_confirmed)),
            ("confirmed on the same machine", said.units_confirmed_on_same_machine, same - maybe_elsewhere..=same),
            (
                "confirmed on an unknown machine",
                said.units_confirmed_on_unknown_machine,
                0..=named.units_confirmed_on_unknown_machine,
            ),
            ("cross-checked", said.units_cross_checked, exactly(named.units_cross_checked)),
        ];
        // A header with no figures at all claims nothing.
        for (what, figure, shown) in figures.into_iter().filter(|_| said != Rechecks::default()) {
            if !shown.contains(&figure) {
                verdict.fail(format!(
                    "the header says that {figure} units are {what}, but its lines show {}",
                    shown.end()
                ));
            }
        }
        for (what, listed, shown, has_gaps) in [
            ("machine", &stated.machines, &self.shown.machines, self.lacks_a_machine),
            ("engine", &stated.engines, &self.shown.engines, self.lacks_an_engine),
        ] {
            if let Some(name) = listed.difference(shown).next().filter(|_| !has_gaps && shown.len() < MAX_NAMES) {
                verdict.fail(format!("the header lists the {what} {name:?}, which no line names"));
            }
        }
    }
}
