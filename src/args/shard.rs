//! A plan from a file, or a share of it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use nqueens_audit::{PlanFile, Shard, Span};
use nqueens_proto::v1::{SubmitJobRequest, UnitRange};
use nqueens_solver::Plan;

use super::ProblemArgs;
use crate::exit::{OrBadInput, bad_input};
use crate::text;

/// A plan with every square blocked takes a tenth of this, indented.
const MAX_PLAN_FILE_BYTES: usize = 2 << 20;

#[derive(clap::Args)]
pub(crate) struct ShardArgs {
    /// Take the problem and its units from this file of `nqueens plan` (- for stdin)
    #[arg(long, value_name = "FILE", help_heading = "Record runs")]
    #[arg(conflicts_with_all = ["board", "symbols", "queen", "block", "distinct", "white_rows"])]
    #[arg(conflicts_with_all = ["method", "scheme", "prefix_depth", "units"])]
    plan: Option<PathBuf>,

    /// Take only the I-th of K shares of the plan, of nearly equal cost. I counts from 1
    #[arg(long, value_name = "I/K", requires = "plan", help_heading = "Record runs")]
    shard: Option<Shard>,
}

/// What `--plan` and `--shard` ask for.
pub(crate) struct Share {
    pub plan: Plan,
    /// `None` for the whole plan.
    pub span: Option<Span>,
}

impl ShardArgs {
    pub(crate) fn is_shard(&self) -> bool {
        self.shard.is_some()
    }

    /// Reads the plan file, if there is one.
    pub(crate) fn share(&self, problem: &ProblemArgs) -> anyhow::Result<Option<Share>> {
        let Some(path) = &self.plan else {
            return if self.is_shard() { Err(bad_input(anyhow!("--shard needs --plan FILE"))) } else { Ok(None) };
        };
        if problem.is_range() {
            return Err(bad_input(anyhow!("a plan has one N, so it cannot go with a range")));
        }
        let file = read_plan(path, problem.n())?;
        Ok(Some(Share { span: self.shard.map(|shard| file.span(shard)), plan: file.plan }))
    }
}

/// A size that the command gives as well must be the plan's.
pub(crate) fn read_plan(path: &Path, n: Option<u32>) -> anyhow::Result<PlanFile> {
    let read = || {
        let file = PlanFile::parse(&text::read_input(path, MAX_PLAN_FILE_BYTES)?)?;
        let planned = file.plan.problem().n();
        ensure!(n.is_none_or(|n| n == planned), "it has N={planned}, and the command another; leave N out");
        Ok(file)
    };
    read().with_context(|| format!("cannot use the plan in {}", text::input_name(path))).or_bad_input()
}

impl Share {
    /// Refuses a shard that has none.
    pub(crate) fn units(&self) -> anyhow::Result<Range<u64>> {
        let units = self.plan.units();
        match &self.span {
            Some(Span { start, end, shard }) if start == end => {
                Err(bad_input(anyhow!("shard {shard} has none of the plan's {units} units, so it needs no job")))
            }
            span => Ok(span.as_ref().map_or(0..units, Span::units)),
        }
    }

    pub(crate) fn request(&self) -> anyhow::Result<SubmitJobRequest> {
        let mut request = SubmitJobRequest {
            n: Some(self.plan.problem().n()),
            plan: serde_json::to_string(self.plan.spec())?,
            ..SubmitJobRequest::default()
        };
        self.units()?;
        if let Some(Span { start, end, shard }) = self.span.clone() {
            (request.unit_ranges, request.shard) = (vec![UnitRange { start, end }], shard);
        }
        Ok(request)
    }
}
