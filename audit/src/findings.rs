//! What can be wrong with a file.

use nqueens_trust::{Code, Notice};
use serde::Serialize;

/// More findings than this tell a reader nothing new.
const MOST_FINDINGS: usize = 100;

/// As much as a message may quote of what a file says.
pub(crate) fn excerpt(text: impl ToString) -> String {
    format!("{:.200}", text.to_string())
}

/// Something that fails a file.
#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<u64>,
    pub message: String,
}

impl Finding {
    fn new(unit: Option<u64>, message: &str) -> Finding {
        Finding { unit, message: format!("{message:.1000}") }
    }
}

/// What fails a file, and what its reader should merely know.
#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
}

impl Verdict {
    pub fn fail(&mut self, message: impl ToString) {
        if self.findings.len() < MOST_FINDINGS {
            self.findings.push(Finding::new(None, &message.to_string()));
        }
    }

    /// Takes over the verdict on one of several files.
    pub(crate) fn add_about(&mut self, name: &str, Verdict { findings, notices }: Verdict) {
        findings.into_iter().for_each(|finding| self.fail(format!("{name}: {}", finding.message)));
        self.notices.extend(notices.into_iter().map(|notice| notice.about(name)));
    }

    /// Adds the faults of several kinds, the lowest unit first.
    pub fn fail_units(&mut self, kinds: impl IntoIterator<Item = Faults>) {
        let mut findings: Vec<_> = kinds.into_iter().flat_map(Faults::finding).collect();
        findings.sort_by_key(|finding| finding.unit);
        self.findings.extend(findings);
    }

    pub fn is_ok(&self) -> bool {
        self.findings.is_empty()
    }

    /// The findings as one sentence.
    pub fn summary(&self) -> String {
        self.findings.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; ")
    }
}

/// Faults of one kind. The one with the lowest key stands for them all, so the order of the lines does not matter.
#[derive(Default)]
pub struct Faults {
    first: Option<(u64, String)>,
    count: u64,
}

impl Faults {
    pub fn add(&mut self, key: u64, message: impl FnOnce() -> String) {
        self.add_many(1, key, message);
    }

    pub(crate) fn add_many(&mut self, count: u64, key: u64, message: impl FnOnce() -> String) {
        self.count += count;
        if self.first.as_ref().is_none_or(|(first, _)| key < *first) {
            self.first = Some((key, message()));
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn finding(self) -> Option<Finding> {
        let (unit, mut message) = self.first?;
        if self.count > 1 {
            message += &format!(" (the first of {})", self.count);
        }
        Some(Finding::new(Some(unit), &message))
    }
}

/// Lines that cannot be read. The last line of a file is apart, because a writer that is killed leaves half of one.
#[derive(Default)]
pub(crate) struct Damage {
    earlier: Faults,
    last: Option<(u64, String)>,
    /// Those that are surely cut, wherever they stand.
    halves: Faults,
    /// Lines that cannot be ours. If one hides a unit, the sums will show it.
    foreign: Faults,
}

impl Damage {
    /// Call it for every line, in order.
    pub(crate) fn note(&mut self, number: u64, fault: Option<String>) {
        if let Some((number, message)) = std::mem::replace(&mut self.last, fault.map(|message| (number, message))) {
            self.earlier.add(number, || message);
        }
    }

    pub(crate) fn note_half_a_line(&mut self, number: u64, fault: String) {
        self.note(number, None);
        self.halves.add(number, || fault);
    }

    pub(crate) fn pass_over(&mut self, number: u64) {
        self.foreign.add(number, || format!("the first is line {number}"));
    }

    pub(crate) fn notice(&self) -> Option<Notice> {
        let (count, (_, first)) = (self.foreign.count, self.foreign.first.as_ref()?);
        let message = format!("passed over {count} of its lines, which another program wrote; {first}");
        Some(Notice::new(Code::FOREIGN_LINES, message))
    }

    pub(crate) fn has_half_a_line(&self) -> bool {
        self.last.is_some() || self.halves.count > 0
    }

    pub(crate) fn message(mut self, forgives_cut: bool) -> Option<String> {
        if !forgives_cut {
            self.note(0, None);
        }
        self.earlier.finding().or(self.halves.finding().filter(|_| !forgives_cut)).map(|finding| finding.message)
    }
}
