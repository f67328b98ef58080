//! What passes from the headers of files into that of their merge.

use std::collections::BTreeSet;

use nqueens_trust::Notice;

use crate::header::{Header, UncheckedSum};
use crate::provenance::Provenance;
use crate::shard::Span;

#[derive(Default)]
pub(crate) struct Heritage {
    pub shards: BTreeSet<Span>,
    pub labels: BTreeSet<String>,
    pub notices: BTreeSet<Notice>,
    pub unchecked_sums: BTreeSet<UncheckedSum>,
    pub run: Provenance,
    /// A header does not say when its count began, so nobody can say when the earliest did.
    pub has_undated_run: bool,
}

impl Heritage {
    pub(crate) fn add_header(&mut self, header: &Header) {
        self.shards.extend(header.shards.iter().cloned());
        self.labels.extend((!header.label.is_empty()).then(|| header.label.clone()));
        self.unchecked_sums.extend(header.unchecked_sums.iter().cloned());
        let about_job = |notice: Notice| match header.job.as_str() {
            Header::MERGED => notice,
            job => notice.about(format_args!("job {job}")),
        };
        self.notices.extend(header.notices().into_iter().map(about_job));
        self.has_undated_run |= header.provenance.as_ref().is_none_or(|run| run.started_at.is_none());
        let mut run = header.provenance.clone().unwrap_or_default();
        if header.job != Header::MERGED {
            run.work = run.work.of_run(&header.job);
        }
        self.run.add_run(&run, 1.0);
    }

    /// Takes over that of a file, of whose lines this share was of use.
    pub(crate) fn add_file(&mut self, file: Heritage, share_of_use: f64) {
        self.shards.extend(file.shards);
        self.labels.extend(file.labels);
        self.notices.extend(file.notices);
        self.unchecked_sums.extend(file.unchecked_sums);
        if share_of_use > 0.0 {
            self.has_undated_run |= file.has_undated_run;
            self.run.add_run(&file.run, share_of_use);
        }
    }
}
