//! Turns the messages of an export into an audit file.

use std::io::Write;

use anyhow::{Context, ensure};
use nqueens_proto::v1::{ExportJobResponse, Job};
use nqueens_solver::PlanSpec;
use serde::Serialize;

use super::{FORMAT, Header, UnitLine, VERSION};
use crate::client::display;
use crate::output;

pub struct Writer<W> {
    out: W,
    /// How many units the job said that it has done, once the header is written.
    units_promised: Option<u64>,
    units_written: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> Writer<W> {
        Writer { out, units_promised: None, units_written: 0 }
    }

    pub fn write(&mut self, message: ExportJobResponse) -> anyhow::Result<()> {
        if self.units_promised.is_none() {
            let job = message.job.context("the export does not start with the job")?;
            self.units_promised = Some(job.units_done);
            self.line(&header(job, &message.plan)?)?;
        }
        for unit in message.units {
            self.line(&UnitLine {
                unit: unit.unit,
                solutions: unit.solutions.parse().context("the export has a subtotal that is not a count")?,
                worker: unit.worker.into(),
                confirmed_by: unit.confirmed_by.into(),
            })?;
            self.units_written += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.out.flush().map_err(output::write_error)?;
        let (promised, written) = (self.units_promised.context("the export is empty")?, self.units_written);
        ensure!(written == promised, "the audit file is incomplete: it has {written} of {promised} finished units");
        Ok(())
    }

    fn line(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        serde_json::to_writer(&mut self.out, value).map_err(|error| output::write_error(error.into()))?;
        self.out.write_all(b"\n").map_err(output::write_error)
    }
}

fn header(job: Job, plan: &str) -> anyhow::Result<Header> {
    let plan: PlanSpec = serde_json::from_str(plan).context("this release cannot read the job's plan")?;
    Ok(Header {
        format: FORMAT.to_owned(),
        version: VERSION,
        state: display::state(&job),
        problem: plan.problem().clone(),
        plan,
        units: job.units_total,
        total: job.partial_solutions.parse().context("the export has a total that is not a count")?,
        solutions: Some(job.solutions).filter(|solutions| !solutions.is_empty()),
        error: job.error,
        job: job.id,
    })
}
