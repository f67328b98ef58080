//! From a `SubmitJobRequest` to a job and its plan.

use nqueens_proto::{
    v1,
    work::{self, JobId},
};
use nqueens_solver::{Answer, MAX_N, Plan, PlanOptions, Problem, ProblemError, Square};

use crate::{
    limits::{MAX_TINY_UNITS, MAX_UNIT_RANGES, TINY_UNIT_COST},
    records::{JobRecord, Outline, RecheckShare},
};

/// Building a plan takes a while, so call this off the runtime. An error is ready to show.
pub(super) fn submission(
    request: v1::SubmitJobRequest,
    default_share: RecheckShare,
) -> Result<(JobRecord, Plan), String> {
    for (what, text) in
        [("the request_id", &request.request_id), ("the label", &request.label), ("the shard", &request.shard)]
    {
        if !text.is_empty() {
            work::check_name(what, text).map_err(|violation| violation.to_string())?;
        }
    }
    let share = match (request.recheck_percent, request.recheck_auto) {
        (Some(_), true) => return Err("give recheck_percent or recheck_auto, and not both".to_owned()),
        (Some(percent), false) => RecheckShare::Percent(percent),
        (None, true) => RecheckShare::Auto,
        (None, false) => default_share,
    };
    share.check()?;
    let engine = work::engine(&request.engine).map_err(|violation| violation.to_string())?;

    let (mut record, plan) = if request.plan.is_empty() { from_problem(&request) } else { from_plan(&request) }?;
    if record.units_total > MAX_TINY_UNITS && record.cost_total / u128::from(record.units_total) < TINY_UNIT_COST {
        return Err(format!(
            "{} units are too many for this problem: handing them out would take far longer than counting them. \
             Ask for at most {MAX_TINY_UNITS} units, or leave the choice to the coordinator",
            record.units_total
        ));
    }
    record.recheck_percent = share.percent(record.is_whole() && Answer::is_in_oeis(plan.problem()));
    record.recheck_asked = Some(share);
    let v1::SubmitJobRequest { priority, request_id, label, shard, require_rechecks: requires_rechecks, .. } = request;
    Ok((JobRecord { priority, request_id, label, shard, engine, requires_rechecks, ..record }, plan))
}

fn from_problem(request: &v1::SubmitJobRequest) -> Result<(JobRecord, Plan), String> {
    let n = request.n.ok_or_else(|| format!("n is missing: give the board's size, 0 to {MAX_N}"))?;
    if !request.unit_ranges.is_empty() || !request.shard.is_empty() {
        return Err("unit_ranges and shard need the plan whose units they are".to_owned());
    }
    let unknown = |_| format!("there is no method {}: use METHOD_PREFIX or METHOD_CHECKERBOARD", request.method);
    let mut options = PlanOptions::default();
    options.method = v1::Method::try_from(request.method).map_err(unknown)?.to_solver();
    options.scheme = Some(request.scheme.clone()).filter(|scheme| !scheme.is_empty());
    options.prefix_depth = request.prefix_depth;
    options.units = request.units;

    let problem = problem(n, request).map_err(|error| error.to_string())?;
    let plan = Plan::new(&problem, &options).map_err(|error| error.to_string())?;
    let mut record = JobRecord::new(JobId(rand::random()), Outline::of(&plan));
    record.asked = Some((&options).into());
    Ok((record, plan))
}

fn from_plan(request: &v1::SubmitJobRequest) -> Result<(JobRecord, Plan), String> {
    let v1::SubmitJobRequest { n, method, prefix_depth, units, queens, blocked, distinct, scheme, white_rows, .. } =
        request;
    let splits = *method != 0 || prefix_depth.is_some() || units.is_some() || !scheme.is_empty();
    if splits || !queens.is_empty() || !blocked.is_empty() || *distinct || white_rows.is_some() {
        return Err("a plan says what to count and how to split it: leave out the fields that say so too".to_owned());
    }
    if request.unit_ranges.len() > MAX_UNIT_RANGES {
        return Err(format!("a job may have at most {MAX_UNIT_RANGES} unit_ranges, not {}", request.unit_ranges.len()));
    }
    let spec = serde_json::from_str(&request.plan).map_err(|error| format!("the plan is not valid: {error}"))?;
    let plan = Plan::from_spec(&spec).map_err(|error| error.to_string())?;
    if let Some(n) = n.filter(|&n| n != plan.problem().n()) {
        return Err(format!("n is {n}, and the plan is for N={}", plan.problem().n()));
    }
    let mut record = JobRecord::new(JobId(rand::random()), Outline::of(&plan));
    if !request.unit_ranges.is_empty() {
        record.restrict(&Vec::from_iter(request.unit_ranges.iter().map(|range| range.start..range.end)), &plan)?;
    }
    Ok((record, plan))
}

fn problem(n: u32, request: &v1::SubmitJobRequest) -> Result<Problem, ProblemError> {
    let mut problem = Problem::new(n)?;
    for name in &request.queens {
        problem = problem.with_queen(Square::parse(name, n)?)?;
    }
    for name in &request.blocked {
        problem = problem.with_blocked(Square::parse(name, n)?)?;
    }
    if let Some(rows) = request.white_rows {
        problem = problem.with_white_rows(rows)?;
    }
    if request.distinct { problem.with_distinct() } else { Ok(problem) }
}
