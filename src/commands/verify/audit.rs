//! Verifying an audit file.

use anyhow::ensure;
use nqueens_audit::{AuditFile, Checked, Header, Votes};
use nqueens_solver::Engine;

use super::Args;
use super::recount::Recounted;
use super::report::{Report, Subject};
use crate::args::check_engine;
use crate::recount::Source;
use crate::{audit, output};

pub fn verify(args: &Args) -> anyhow::Result<Report> {
    let read = || {
        let mut file = AuditFile::open(audit::open(&args.file)?)?;
        let plan = file.plan()?;
        ensure!(args.n.is_none_or(|n| n == plan.problem().n()), "it is of {}; leave --n out", plan.problem());
        let checked = nqueens_audit::check(&mut file, &plan, args.extent())?;
        Ok((file, plan, checked))
    };
    let (mut file, plan, checked) = read().map_err(|error| args.unreadable(error))?;
    let Checked { units, total, rechecks, answer, mut verdict } = checked;
    let claim_warning = answer.as_ref().and_then(Header::claim_warning);
    verdict.warnings.extend(claim_warning.filter(|warning| !file.header.warnings.contains(warning)));
    verdict.warnings.iter().for_each(output::warn);

    let mut recounted = Recounted::default();
    if let Some(selection) = args.recount.select(&units, u64::MAX, |unit| unit.parse().map(Some))? {
        check_engine(args.recount.engine(), &plan)?;
        let (mut claims, mut unnamed) = (Votes::default(), 0u64);
        file.units(|line| {
            if selection.pieces.contains(line.unit) {
                claims.insert(&line);
                unnamed += u64::from(line.engine.is_empty() && plan.engines(line.unit).contains(&Engine::Cores));
            }
        })?;
        if unnamed > 0 && args.recount.engine().is_none() {
            let warning = format!(
                "the file names no engine for {unnamed} of the units to recount, so join recounts them; \
                 if join counted them, give --engine cores"
            );
            output::warn(&warning);
            verdict.warnings.push(warning);
        }
        let source = Source::Units { plan: plan.clone(), claims, engine: args.recount.engine() };
        recounted = args.recount.run(&source, selection, &mut verdict)?;
    }
    let subject = Subject::Audit { header: Box::new(file.header), rechecks };
    Ok(Report { subject, pieces: plan.units(), pieces_found: units.len(), total, answer, recounted, verdict })
}
