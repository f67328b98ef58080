//! Workers that vanished while they held a unit. Either the unit kills workers, or their machine is failing.
//!
//! To tell which, the unit goes to the worker that is least likely to be failing. The unit is blamed only for the loss
//! of such a worker, and only if that had started it.

use std::time::Duration;

use nqueens_trust::Identity;

use crate::plant::{Bug, planted};

/// From this many losses on, the unit goes only to the workers of the best [`Credentials`].
const LOSSES_TO_SELECT: usize = 2;
/// From this many on it is never copied, and its holder gets nothing more, so that no other unit shares the blame.
const LOSSES_TO_ISOLATE: usize = 3;
pub(crate) const LOSSES_TO_FAIL: usize = 5;
const BLAMED_LOSSES_TO_FAIL: usize = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loss {
    pub process: u64,
    pub identity: Identity,
    pub granted: Duration,
    pub vanished: Duration,
    /// The worker had started the unit, and no worker with better credentials was there.
    pub was_fair_trial: bool,
}

/// How little the losses so far speak against a worker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Credentials {
    /// It was here all through the last loss, so it is not the same worker started again.
    outlasted_the_last: bool,
    on_another_machine: bool,
}

impl Credentials {
    pub(crate) const BEST: Self = Self { outlasted_the_last: true, on_another_machine: true };
}

#[derive(Debug, Default)]
pub(crate) struct Losses(Vec<Loss>);

impl Losses {
    pub(crate) fn add(&mut self, loss: Loss) {
        // Copies that vanish together, as in a partition, are one loss.
        if self.0.last().is_none_or(|last| last.vanished <= loss.granted) {
            let was_fair_trial = (loss.was_fair_trial && self.isolates()) || planted(Bug::AnyLossIsBlamed);
            self.0.push(Loss { was_fair_trial, ..loss });
        }
    }

    /// The process was only cut off or frozen.
    pub(crate) fn forgive(&mut self, process: u64) {
        self.0.retain(|loss| loss.process != process);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn credentials(&self, identity: Identity, joined: Duration) -> Credentials {
        if !self.selects() || planted(Bug::AnyLossIsBlamed) {
            return Credentials::BEST;
        }
        Credentials {
            outlasted_the_last: self.0.last().is_some_and(|last| joined <= last.granted),
            on_another_machine: !self.0.iter().any(|loss| loss.identity.may_share_machine(identity)),
        }
    }

    pub(crate) fn selects(&self) -> bool {
        self.0.len() >= LOSSES_TO_SELECT
    }

    pub(crate) fn isolates(&self) -> bool {
        self.0.len() >= LOSSES_TO_ISOLATE
    }

    pub(crate) fn is_fatal(&self) -> bool {
        self.0.len() >= LOSSES_TO_FAIL
            && self.0.iter().filter(|loss| loss.was_fair_trial).count() >= BLAMED_LOSSES_TO_FAIL
    }
}
