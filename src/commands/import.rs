//! `nqueens import`

use std::path::PathBuf;

use anyhow::{Context, bail};
use nqueens_audit::{Header, Merged, Votes};
use nqueens_coordinator::files::import_requests;
use nqueens_proto::v1::ImportUnitsResponse;

use crate::client::{Client, JobArgs, display};
use crate::{audit, output, text};

const EXAMPLES: &str = "\
The subtotals become votes of the machines that the file names, and are rechecked and barred like any others.
Importing a file again changes nothing.

Examples:
  job=$(nqueens submit --plan q28.plan)
  nqueens import \"$job\" shard-3.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    job: JobArgs,

    /// An audit file of the job's plan, whole or partial. - is stdin
    file: PathBuf,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    // All of the file is checked before any of it is sent.
    let Merged { header, votes, verdict, .. } = audit::merge(std::slice::from_ref(&args.file), "import")?;
    let Some(header) = header else { bail!("nothing was imported: {}", verdict.summary()) };
    let name = text::input_name(&args.file);
    let outcome = args.job.run(async |client, id| {
        send(client, id, &header, &votes).await.with_context(|| format!("cannot import {name}"))
    })?;

    let ImportUnitsResponse { units_added, units_confirmed, units_disputed, units_ignored, units_barred, .. } = outcome;
    if units_disputed > 0 {
        output::warn(format_args!(
            "{units_disputed} of its subtotals differ from the job's, and are being counted again"
        ));
    }
    if units_barred > 0 {
        output::warn(format_args!(
            "{units_barred} of its subtotals come from machines that are barred, or have been since they counted, and were left out"
        ));
    }
    if args.job.json {
        return output::json(&outcome);
    }
    let job = outcome.job.unwrap_or_default();
    output::text(format_args!(
        "{} added, {units_confirmed} confirmed, {units_disputed} disputed, {units_ignored} ignored, {units_barred} barred; \
         job {} is {}, with {} of {} units done",
        output::plural(units_added, "unit"),
        job.id,
        display::state(&job),
        job.units_done,
        job.units_total
    ))
}

/// Sends it all, even to a job that has ended: any unit may contradict the job's.
async fn send(client: &Client, id: String, header: &Header, votes: &Votes) -> anyhow::Result<ImportUnitsResponse> {
    let mut all = ImportUnitsResponse::default();
    for request in import_requests(id, header, votes) {
        let batch = client.call(client.trust_service().import_units(request)).await?;
        all.units_added += batch.units_added;
        all.units_confirmed += batch.units_confirmed;
        all.units_disputed += batch.units_disputed;
        all.units_ignored += batch.units_ignored;
        all.units_barred += batch.units_barred;
        all.job = batch.job;
    }
    Ok(all)
}
