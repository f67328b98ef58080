//! Joining partial audit files.

use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::mem;

use anyhow::Context;
use nqueens_trust::{Code, Notice};

use crate::answer::checked_answer;
use crate::findings::Verdict;
use crate::header::{Header, MAX_RUNS, UncheckedSum};
use crate::heritage::Heritage;
use crate::pile::Pile;
use crate::promise::{Amount, Promise};
use crate::provenance::Provenance;
use crate::reader::AuditFile;
use crate::shard::{Shard, Span, name_missing};
use crate::votes::Votes;

/// These keep a header within the longest line that can be read.
const MAX_NOTICES: usize = 100;
const MAX_SHARDS: usize = 500_000;
const MAX_SUMS: usize = 10_000;

/// The files so far. Memory grows only with the units that are new.
#[derive(Default)]
pub struct Merge {
    pile: Option<Pile>,
    heritage: Heritage,
    /// The promises of files that were cut short, with those files' names. Other files may have the rest.
    short: Vec<(String, Promise)>,
    verdict: Verdict,
}

/// The outcome of a merge.
pub struct Merged {
    /// `None` if the verdict has findings: subtotals that cannot be trusted make no file.
    pub header: Option<Header>,
    pub votes: Votes,
    /// In words, if any units are missing.
    pub missing: Option<String>,
    pub verdict: Verdict,
}

impl Merge {
    /// Fails for what is no audit file, or one of another plan. Faults within a file go into the verdict.
    pub fn add(&mut self, name: &str, file: impl Read + Seek) -> anyhow::Result<()> {
        let Some(mut file) = AuditFile::open_unless_empty(file)? else {
            let notice = Notice::new(
                Code::CUT_SHORT,
                "it is empty, or cut short within its header, or has only other programs' lines",
            );
            self.verdict.notices.push(notice.about(name));
            return Ok(());
        };
        let pile = match &mut self.pile {
            Some(pile) => pile,
            None => self.pile.insert(Pile::new(file.plan()?)),
        };
        let mut reading = pile.read(name, &mut file, |_| {})?;
        self.heritage.add_file(mem::take(&mut file.headers.heritage), reading.share_of_use);
        self.heritage.notices.extend(reading.cut_notice().map(|notice| notice.about(name)));
        self.short.extend(reading.short.into_iter().map(|promise| (name.to_owned(), promise)));

        reading.verdict.fail_units([reading.unsound]);
        reading.verdict.notices.extend(reading.damage.notice());
        reading.damage.message(true).into_iter().for_each(|message| reading.verdict.fail(message));
        self.verdict.add_about(name, reading.verdict);
        Ok(())
    }

    /// Fails if no file had so much as a header.
    pub fn finish(self) -> anyhow::Result<Merged> {
        let Merge { pile, heritage, short, verdict: mut of_files } = self;
        let pile = pile.context("there is nothing to merge: no file has a header")?;
        let Heritage { shards, labels, notices, unchecked_sums, run, has_undated_run } = heritage;
        let inherited = unchecked_sums.into_iter().map(|sum| (format!("job {}", sum.job), Promise::of_sum(sum)));
        let mut unchecked = BTreeSet::new();
        for (name, promise) in short.into_iter().chain(inherited).filter(|(_, it)| it.ranges().next().is_some()) {
            let (mut found, mut verdict) = (Amount::default(), Verdict::default());
            promise.ranges().for_each(|range| found.add(pile.amount(range, |_| true)));
            if !promise.judge(found, &mut verdict) {
                unchecked.extend(promise.into_sum());
            }
            of_files.add_about(&name, verdict);
        }
        let Pile { plan, votes, sums, conflicts, .. } = pile;
        let mut verdict = Verdict { findings: Vec::new(), notices: of_files.notices };
        verdict.fail_units([conflicts]);
        verdict.findings.extend(of_files.findings);

        let (units, absent) = (plan.units(), plan.units() - votes.units());
        let missing = (absent > 0).then(|| {
            format!("{absent} of {units} units are missing; run {}", name_missing(votes.gaps(units), &shards, units))
        });
        let mut header = Header::new(Header::MERGED.to_owned(), plan.spec().clone(), units);
        header.label = labels.first().filter(|_| labels.len() == 1).cloned().unwrap_or_default();
        let is_shard = |span: &Span| span.shard.parse::<Shard>().is_ok_and(|shard| shard.to_string() == span.shard);
        let tidied = |span: Span| if is_shard(&span) { span } else { Span { shard: String::new(), ..span } };
        header.shards = shards.into_iter().take(MAX_SHARDS).map(tidied).collect();
        let mut runs = 0;
        let fits = |sum: &UncheckedSum| {
            runs += sum.runs.len();
            runs <= MAX_RUNS
        };
        header.unchecked_sums = unchecked.into_iter().take(MAX_SUMS).take_while(fits).collect();
        let left_out = notices.len().saturating_sub(MAX_NOTICES);
        notices.into_iter().take(MAX_NOTICES).for_each(|notice| header.add_notice(notice));
        if left_out > 0 {
            header.add_notice(Notice::new(Code::OTHER, format_args!("the merged files had {left_out} more warnings")));
        }
        if absent == 0 && verdict.is_ok() {
            match checked_answer(&plan, &sums) {
                Ok((answer, _)) => header.succeed(&answer),
                Err(error) => verdict.fail(error),
            }
        }
        let started_at = run.started_at.clone().filter(|_| !has_undated_run);
        header.account_for(&votes, sums.total, Provenance { program: Provenance::new().program, started_at, ..run });
        verdict.notices.extend(header.notices());
        Ok(Merged { header: verdict.is_ok().then_some(header), votes, missing, verdict })
    }
}
