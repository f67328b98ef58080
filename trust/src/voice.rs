//! How far one count adds to another, and what a unit's votes add up to.

use std::hash::{DefaultHasher, Hash, Hasher};

use nqueens_solver::Engine;

use crate::Speaker;

/// A [`Speaker`], in a form that is quick to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    worker: Option<u64>,
    machine: Option<u64>,
}

/// Who counted a unit, and with what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Voice {
    pub identity: Identity,
    pub engine: Option<Engine>,
}

/// What is known to differ between two voices. The first field counts for most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Independence {
    pub machines: bool,
    pub engines: bool,
    pub workers: bool,
    /// Both name their machines. Otherwise nobody can tell whether there are one or two.
    pub is_placed: bool,
}

fn are_known_to_differ<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

impl From<Speaker<'_>> for Identity {
    fn from(speaker: Speaker) -> Self {
        // A collision could only make two voices seem less independent than they are.
        let hash = |name: &str| {
            let mut hasher = DefaultHasher::new();
            name.hash(&mut hasher);
            hasher.finish()
        };
        Self { worker: speaker.known_worker().map(hash), machine: speaker.known_machine().map(hash) }
    }
}

impl Identity {
    /// As if both counted with one engine. One name is one worker, wherever it says that it runs.
    pub fn independence(self, other: Self) -> Independence {
        let workers = are_known_to_differ(self.worker, other.worker);
        let is_named_after_it = self.worker == other.machine || self.machine == other.worker;
        Independence {
            machines: workers && are_known_to_differ(self.machine, other.machine) && !is_named_after_it,
            engines: false,
            workers,
            is_placed: self.machine.is_some() && other.machine.is_some(),
        }
    }

    pub fn may_share_machine(self, other: Self) -> bool {
        !self.independence(other).machines
    }
}

impl Voice {
    /// An engine that this release does not know is as good as none.
    pub fn new(speaker: Speaker, engine: &str) -> Self {
        Self { identity: speaker.into(), engine: Engine::ALL.iter().copied().find(|known| known.name() == engine) }
    }

    pub fn independence(self, other: Self) -> Independence {
        let engines = are_known_to_differ(self.engine, other.engine);
        Independence { engines, ..self.identity.independence(other.identity) }
    }
}

impl Independence {
    /// Whether there surely were two counts, and not one that was told twice.
    pub fn confirms(self) -> bool {
        self.workers || self.engines
    }

    pub fn is_of_siblings(self) -> bool {
        self.workers && self.is_placed && !self.machines
    }
}

/// What a unit's votes make of the one that is in the total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support<Vote> {
    None,
    /// By the most independent of them, and the earliest among equals.
    Confirmed(Vote, Independence),
    Disputed,
}

/// `sound` are the unit's votes that no bar has taken back, oldest first. They include `counted` unless it is barred.
pub fn support<Vote: Copy>(
    counted: Vote,
    sound: impl Iterator<Item = Vote>,
    read: impl Fn(Vote) -> (u128, Voice),
) -> Support<Vote> {
    let (subtotal, voice) = read(counted);
    let mut votes = sound.map(|vote| (vote, read(vote))).peekable();
    let first_sound = votes.peek().map(|&(_, (subtotal, _))| subtotal);
    let mut best: Option<(Vote, Independence)> = None;
    for (vote, (said, other)) in votes {
        let independence = voice.independence(other);
        if Some(said) != first_sound {
            return Support::Disputed;
        } else if said == subtotal && independence.confirms() && Some(independence) > best.map(|(_, best)| best) {
            best = Some((vote, independence));
        }
    }
    best.map_or(Support::None, |(vote, independence)| Support::Confirmed(vote, independence))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `worker@machine/engine`.
    fn voice(text: &str) -> Voice {
        let [worker, machine, engine] = text.split(['@', '/']).collect::<Vec<_>>()[..] else { panic!("{text}") };
        Voice::new(Speaker { worker, machine }, engine)
    }

    #[test]
    fn only_what_is_known_to_differ_is_evidence() {
        // Whether it confirms, on another machine, and by another engine.
        for (one, other, expected) in [
            ("a@m/join", "b@n/cores", [true, true, true]),
            ("a@m/join", "b@m/join", [true, false, false]),
            ("a@m/join", "a@m/cores", [true, false, true]),
            ("a@m/join", "a@n/join", [false, false, false]),
            ("a@m/join", "b@/", [true, false, false]),
            ("a@m/join", "b@local/abacus", [true, false, false]),
            ("a@m/join", "m@n/join", [true, false, false]),
            ("a@/join", "b@/join", [true, false, false]),
            ("local@m/join", "local@n/join", [true, true, false]),
            ("local@m/join", "m@m/join", [false, false, false]),
            ("local@/join", "m@m/join", [false, false, false]),
            ("@/", "local@local/", [false, false, false]),
        ] {
            for it in [voice(one).independence(voice(other)), voice(other).independence(voice(one))] {
                assert_eq!([it.confirms(), it.machines, it.engines], expected, "{one} and {other}");
            }
        }
    }

    #[test]
    fn the_most_independent_vote_confirms_unless_any_differs() {
        let weigh = |votes: &[(u128, &'static str)], barred: usize| match support(
            votes[0],
            votes[barred..].iter().copied(),
            |(said, text)| (said, voice(text)),
        ) {
            Support::None => "none",
            Support::Confirmed((_, text), _) => text,
            Support::Disputed => "disputed",
        };
        let agreeing = [(8, "a@m/join"), (8, "a@m/join"), (8, "b@m/cores"), (8, "c@n/join"), (8, "d@o/join")];
        assert_eq!([2, 3, 5].map(|votes| weigh(&agreeing[..votes], 0)), ["none", "b@m/cores", "c@n/join"]);
        let differing = [(8, "a@m/join"), (9, "b@n/join")];
        assert_eq!([0, 1].map(|barred| weigh(&differing, barred)), ["disputed", "none"]);
    }
}
