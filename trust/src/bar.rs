//! Whose votes a bar takes back.

use std::{collections::BTreeSet, time::Duration};

use crate::Speaker;

/// Keeps a machine's workers out, or one name among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Bar<Key> {
    /// That of the worker that was caught, or of the machine's latest. If it has none, one that no worker has.
    pub key: Key,
    pub machine: String,
    /// That worker's name, or else the machine's.
    pub worker: String,
    /// Another worker of the machine was right where this one was wrong, so the machine as a whole is not blamed.
    pub spares_machine: bool,
    /// The names of the machine's workers. They stand for it where a vote names no machine.
    pub aliases: BTreeSet<String>,
    /// Since 1970.
    pub lifted_at: Option<Duration>,
}

impl<Key> Bar<Key> {
    pub fn new(key: Key, speaker: Speaker, spares_machine: bool) -> Self {
        let (machine, worker) = (speaker.label().to_owned(), speaker.worker.to_owned());
        Self { key, machine, worker, spares_machine, aliases: BTreeSet::new(), lifted_at: None }
    }

    /// What users see, and give to lift it.
    pub fn label(&self) -> &str {
        if self.spares_machine { &self.worker } else { &self.machine }
    }

    pub fn covers(&self, speaker: Speaker) -> bool {
        let may_be_anywhere = speaker.known_machine().is_none();
        if self.spares_machine {
            speaker.worker == self.worker && (speaker.machine == self.machine || may_be_anywhere)
        } else {
            speaker.answers_to(&self.machine) || (may_be_anywhere && self.aliases.contains(speaker.worker))
        }
    }

    /// Whether it holds against a count that began at this time. Lifting a bar restores nothing that was said before.
    pub fn holds_against(&self, began: Option<Duration>) -> bool {
        self.lifted_at.zip(began).is_none_or(|(lifted, began)| began < lifted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_covers_whoever_may_be_on_its_machine() {
        let mut bar = Bar::new((), Speaker { worker: "ann", machine: "node7" }, false);
        bar.aliases.insert("ann".to_owned());
        let speakers = [
            ("bo", "node7"),
            ("node7", "x"),
            ("node7-4242", ""),
            ("ann", ""),
            ("ann", "x"),
            ("node7-1", "x"),
            ("bo", ""),
        ];
        let covered = |bar: &Bar<()>| speakers.map(|(worker, machine)| bar.covers(Speaker { worker, machine }));
        assert_eq!(covered(&bar), [true, true, true, true, false, false, false]);
        bar.spares_machine = true;
        assert_eq!(covered(&bar), [false, false, false, true, false, false, false]);
    }

    #[test]
    fn a_lifted_bar_admits_only_what_is_known_to_be_later() {
        let mut bar = Bar::new((), Speaker { worker: "ann", machine: "node7" }, false);
        let holds = |bar: &Bar<()>| [None, Some(4), Some(6)].map(|at| bar.holds_against(at.map(Duration::from_secs)));
        assert_eq!(holds(&bar), [true; 3]);
        bar.lifted_at = Some(Duration::from_secs(5));
        assert_eq!(holds(&bar), [true, true, false]);
    }
}
