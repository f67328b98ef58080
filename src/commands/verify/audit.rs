//! Verifying an audit file.

use std::path::Path;

use anyhow::ensure;
use nqueens_audit::{AuditFile, Checked, Rechecks};
use nqueens_solver::Engine;
use nqueens_trust::{Code, Notice};

use super::recount::Recounted;
use super::report::{Report, Subject};
use super::{Args, unreadable};
use crate::args::check_engine;
use crate::recount::Source;
use crate::{audit, output};

pub(super) fn verify(args: &Args, path: &Path) -> anyhow::Result<Report> {
    let read = || {
        let mut file = AuditFile::open(audit::open(path)?)?;
        let plan = file.plan()?;
        ensure!(args.n.is_none_or(|n| n == plan.problem().n()), "it is of {}; leave --n out", plan.problem());
        let checked = nqueens_audit::check(&mut file, &plan, args.extent())?;
        Ok((file, plan, checked))
    };
    let (file, plan, checked) = read().map_err(|error| unreadable(path, error))?;
    let Checked { units, votes: claims, total, rechecks, answer, approximation, mut verdict } = checked;
    verdict.notices.iter().for_each(output::warn);

    let mut recounted = Recounted::default();
    if let Some(selection) = args.recount.select(&units, u64::MAX, |unit| unit.parse().map(Some))? {
        check_engine(args.recount.engine(), &plan)?;
        let lines = selection.pieces.iter().filter_map(|unit| claims.get(unit));
        let unnamed =
            lines.filter(|line| line.engine.is_empty() && plan.engines(line.unit).contains(&Engine::Cores)).count();
        if unnamed > 0 && args.recount.engine().is_none() {
            let warning = format!(
                "the file names no engine for {unnamed} of the units to recount, so join recounts them; \
                 if join counted them, give --engine cores"
            );
            output::warn(&warning);
            verdict.notices.push(Notice::new(Code::UNKNOWN_ENGINE, warning));
        }
        let source = Source::Units { plan: plan.clone(), claims, engine: args.recount.engine() };
        recounted = args.recount.run(&source, selection, &mut verdict)?;
    }
    let mut header = Box::new(file.header);
    // The report claims only what the lines show.
    header
        .provenance
        .iter_mut()
        .for_each(|it| it.rechecks = Rechecks { percent_wanted: it.rechecks.percent_wanted, ..rechecks });
    let subject = Subject::Audit { header, rechecks, approximation };
    Ok(Report { subject, pieces: plan.units(), pieces_found: units.len(), total, answer, recounted, verdict })
}
