//! What counted and for how long: the part of a provenance that no line shows, and that merges and imports pass on.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde::{Deserialize, Serialize};

/// These two keep a header short. The units' own lines name every machine.
pub(crate) const MAX_NAMES: usize = 2000;
const MAX_NAME_BYTES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Work {
    pub versions: BTreeSet<String>,
    pub builds: BTreeSet<String>,
    pub cpus: BTreeSet<String>,
    pub kernels: BTreeSet<String>,
    pub core_seconds: f64,
    /// Those of them that are known by the job or the shard that spent them, so that they are never added twice.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub runs: BTreeMap<String, f64>,
}

fn fits(name: &str, names: usize) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && names < MAX_NAMES
}

pub(crate) fn add_name(names: &mut BTreeSet<String>, name: &str) {
    if fits(name, names.len()) && !names.contains(name) {
        names.insert(name.to_owned());
    }
}

impl Work {
    /// Takes over other work, of which this share was of use. A run that has a name counts whole, and once.
    pub fn add(&mut self, other: &Work, share: f64) {
        let Work { versions, builds, cpus, kernels, core_seconds, runs } = self;
        for (own, others) in
            [(versions, &other.versions), (builds, &other.builds), (cpus, &other.cpus), (kernels, &other.kernels)]
        {
            others.iter().for_each(|name| add_name(own, name));
        }
        let mut unnamed = other.core_seconds;
        for (job, &seconds) in &other.runs {
            if runs.contains_key(job) || fits(job, runs.len()) {
                // A later export of a job has all the time of an earlier one.
                let known = runs.entry(job.clone()).or_default();
                *core_seconds += known.max(seconds) - mem::replace(known, known.max(seconds));
                unnamed -= seconds;
            }
        }
        *core_seconds = (*core_seconds + unnamed.max(0.0) * share).min(f64::MAX);
    }

    /// The same, with the time of `job` under its name, if no run has one yet.
    #[must_use]
    pub fn of_run(mut self, job: &str) -> Work {
        if self.runs.is_empty() {
            self.runs.insert(job.to_owned(), self.core_seconds);
        }
        self
    }

    /// Leaves out the time of one run.
    pub fn remove_run(&mut self, job: &str) {
        self.core_seconds -= self.runs.remove(job).unwrap_or(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(job: &str, core_seconds: f64) -> Work {
        Work { core_seconds, ..Work::default() }.of_run(job)
    }

    fn sum<'a>(parts: impl IntoIterator<Item = &'a Work>) -> Work {
        let mut all = Work::default();
        parts.into_iter().for_each(|part| all.add(part, 1.0));
        all
    }

    #[test]
    fn a_run_counts_once_by_whatever_way_it_comes() {
        let (a, b, c) = (run("a", 1.0), run("b", 20.0), run("c", 300.0));
        assert_eq!(sum([&a, &sum([&a, &b]), &sum([&b, &c]), &run("c", 100.0), &a]).core_seconds, 321.0);
    }

    #[test]
    fn runs_beyond_the_list_still_count() {
        let all = sum(&Vec::from_iter((0..3000).map(|job| run(&job.to_string(), 1.0))));
        assert_eq!((all.core_seconds, all.runs.len()), (3000.0, MAX_NAMES));
        assert_eq!(sum([&all]), all);
    }
}
