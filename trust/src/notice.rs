//! What anyone who uses a count should know of it.

use std::{borrow::Cow, fmt};

use nqueens_solver::{Answer, Check};
use serde::{Deserialize, Serialize};

/// Text from a file is quoted in messages, and may be of any length.
const MOST_CHARS: usize = 1000;

/// What a notice is about. One that a later release wrote passes through as it is. `docs/api.md` lists them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Code(pub Cow<'static, str>);

impl Code {
    pub const BARRED_MACHINE: Self = Self::named("barred_machine");
    pub const DISPUTED: Self = Self::named("disputed");
    pub const MACHINE_IN_DISPUTE: Self = Self::named("machine_in_dispute");
    pub const DIFFERS_FROM_CLAIM: Self = Self::named("differs_from_claim");
    pub const PARTIAL: Self = Self::named("partial");
    pub const RECHECKS_SKIPPED: Self = Self::named("rechecks_skipped");
    pub const RECHECKS_LOST: Self = Self::named("rechecks_lost");
    pub const SAME_MACHINE: Self = Self::named("same_machine");
    pub const UNKNOWN_MACHINE: Self = Self::named("unknown_machine");
    pub const UNKNOWN_ENGINE: Self = Self::named("unknown_engine");
    pub const CUT_SHORT: Self = Self::named("cut_short");
    pub const FOREIGN_LINES: Self = Self::named("foreign_lines");
    pub const THIN_SAMPLE: Self = Self::named("thin_sample");
    pub const OTHER: Self = Self::named("other");

    const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }
}

/// A warning. Programs go by its code, and its message is for people.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Notice {
    pub code: Code,
    pub message: String,
}

impl Notice {
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self { code, message: format!("{:.MOST_CHARS$}", message.to_string()) }
    }

    /// The one for an answer that differs from a published claim.
    pub fn of_answer(answer: &Answer) -> Option<Self> {
        let Check::DiffersFromClaim { claimed } = answer.check else { return None };
        let message = format!(
            "THIS COUNT DIFFERS FROM THE PUBLISHED CLAIM of {claimed}, which nobody has confirmed; \
             it is {}, and one of the two is wrong",
            answer.sums.total
        );
        Some(Self::new(Code::DIFFERS_FROM_CLAIM, message))
    }

    /// From a store of format 1 or 2, or a file of version 0.1.0, which have only the words.
    pub fn from_prose(message: &str) -> Self {
        let phrases = [
            ("later barred", Code::BARRED_MACHINE),
            ("is in doubt until", Code::DISPUTED),
            ("could not be settled", Code::MACHINE_IN_DISPUTE),
            ("DIFFERS", Code::DIFFERS_FROM_CLAIM),
            ("were not rechecked", Code::RECHECKS_SKIPPED),
            ("lost it when its machine was barred", Code::RECHECKS_LOST),
            ("only on the machine that counted", Code::SAME_MACHINE),
        ];
        let known = phrases.into_iter().find(|(phrase, _)| message.contains(phrase));
        Self::new(known.map_or(Code::OTHER, |(_, code)| code), message)
    }

    /// The same, said of a file or a job.
    #[must_use]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.code, format_args!("{subject}: {}", self.message))
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}
