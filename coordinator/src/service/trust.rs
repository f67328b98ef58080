//! `TrustService`. `jobs.proto` says what each call does.

use std::{
    sync::Arc,
    task::{Poll, ready},
    time::UNIX_EPOCH,
};

use nqueens_proto::{
    v1::{self, trust_service_server::TrustService},
    work::{self, JobId, MAX_BATCH},
};
use tonic::{Request, Response, Status};

use super::{
    jobs::command,
    wire::{self, Answer, job_id},
};
use crate::{
    driver::Driver,
    files::work_of,
    records::{Imports, RecheckShare},
    scheduler::{Import, Imported, ImportedUnit, JobError, Witness},
};

pub(super) struct Trust {
    driver: Driver,
}

impl Trust {
    pub(super) fn new(driver: Driver) -> Self {
        Self { driver }
    }
}

fn checked(what: &str, name: String) -> Result<String, Status> {
    work::check_name(what, &name).map(|()| name).map_err(|violation| Status::invalid_argument(violation.to_string()))
}

fn imported_unit(result: v1::UnitResult) -> Result<ImportedUnit, Status> {
    let unit = result.unit;
    let witness = |name: String, machine: String, engine: &str| {
        let machine = if machine.is_empty() { machine } else { checked("a machine's name", machine)? };
        let name = checked("a worker's name", name)?;
        let engine = work::engine(engine).map_err(|violation| Status::invalid_argument(violation.to_string()))?;
        Ok::<_, Status>(Witness { name, machine, engine })
    };
    let malformed =
        |_| Status::invalid_argument(format!("the subtotal of unit {unit} is not a decimal number below 2^128"));
    let mut witnesses = vec![witness(result.worker, result.machine, &result.engine)?];
    if !result.confirmed_by.is_empty() {
        witnesses.push(witness(result.confirmed_by, result.confirmed_by_machine, &result.confirmed_by_engine)?);
    }
    witnesses.retain(|_| !result.disputed);
    Ok(ImportedUnit { unit, subtotal: result.solutions.parse().map_err(malformed)?, witnesses })
}

pub(crate) fn import(request: v1::ImportUnitsRequest) -> Result<(JobId, Import), Status> {
    let v1::ImportUnitsRequest { id, plan, units, started_at, cut_short, work, units_in_file } = request;
    let id = job_id(&id)?;
    if units.len() > MAX_BATCH {
        return Err(Status::invalid_argument(format!("send at most {MAX_BATCH} units at a time, not {}", units.len())));
    }
    let invalid = |error: serde_json::Error| {
        Status::invalid_argument(format!("the plan is not valid: {:.200}", error.to_string()))
    };
    let plan = serde_json::from_str(&plan).map_err(invalid)?;
    // A time that cannot be read is as good as none.
    let began = humantime::parse_rfc3339(&started_at).ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Ok((
        id,
        Import {
            plan,
            origin: Imports { began, is_cut_short: cut_short, units: 0, work: work.map(work_of).unwrap_or_default() },
            units_in_file,
            units: units.into_iter().map(imported_unit).collect::<Result<_, _>>()?,
        },
    ))
}

#[tonic::async_trait]
impl TrustService for Trust {
    async fn recheck_job(&self, request: Request<v1::RecheckJobRequest>) -> Answer<v1::Job> {
        let percent = request.get_ref().percent.unwrap_or(100.0);
        RecheckShare::Percent(percent).check().map_err(Status::invalid_argument)?;
        command(&self.driver, &request.get_ref().id, move |scheduler, id, now| scheduler.recheck(id, percent, now))
            .await
    }

    async fn import_units(&self, request: Request<v1::ImportUnitsRequest>) -> Answer<v1::ImportUnitsResponse> {
        let (id, import) = import(request.into_inner())?;
        let import = Arc::new(import);
        let import = self.driver.poll(move |scheduler, now| {
            let outcomes = ready!(scheduler.import(id, &import, now))?;
            Poll::Ready(scheduler.view().job(id).ok_or(JobError::NotFound(id)).map(|job| (outcomes, job)))
        });
        let (outcomes, job) = import.await??;
        let count = |kind| outcomes.iter().filter(|&&outcome| outcome == kind).count() as u64;
        Ok(Response::new(v1::ImportUnitsResponse {
            job: Some(wire::job(&job)),
            units_added: count(Imported::Added),
            units_confirmed: count(Imported::Confirmed),
            units_disputed: count(Imported::Disputed),
            units_ignored: count(Imported::Ignored),
            units_barred: count(Imported::Barred),
        }))
    }

    async fn bar_machine(&self, request: Request<v1::BarMachineRequest>) -> Answer<v1::BarMachineResponse> {
        let v1::BarMachineRequest { machine, force } = request.into_inner();
        let machine = checked("the machine's name", machine)?;
        let refusal = Status::not_found(format!(
            "no machine or worker named {machine:?} has been seen, so check the spelling; to bar it all the same, give --force"
        ));
        let name = machine.clone();
        let bar = self.driver.call(move |scheduler, now| {
            let (known, redone_before) = (scheduler.view().has_met(&name), scheduler.view().units_redone());
            (known || force).then(|| scheduler.bar(&name, now)).map(|()| (known, redone_before))
        });
        let (known, redone_before) = bar.await?.ok_or(refusal)?;
        let response = self.driver.poll(move |scheduler, _| {
            let Some(jobs) = scheduler.view().jobs_in_doubt(&machine) else { return Poll::Pending };
            Poll::Ready(v1::BarMachineResponse {
                units_redone: scheduler.view().units_redone() - redone_before,
                jobs_in_doubt: jobs.iter().map(ToString::to_string).collect(),
                known,
            })
        });
        Ok(Response::new(response.await?))
    }

    async fn unbar_machine(&self, request: Request<v1::UnbarMachineRequest>) -> Answer<v1::UnbarMachineResponse> {
        let machine = checked("the machine's name", request.into_inner().machine)?;
        let refusal =
            Status::not_found(format!("no machine {machine:?} is barred; `nqueens workers` lists those that are"));
        let was_barred = self.driver.call(move |scheduler, now| scheduler.unbar(&machine, now)).await?;
        if was_barred { Ok(Response::new(v1::UnbarMachineResponse {})) } else { Err(refusal) }
    }
}
