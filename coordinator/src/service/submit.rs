//! From a `SubmitJobRequest` to a plan.

use nqueens_proto::{
    v1,
    work::{JobId, check_name},
};
use nqueens_solver::{MAX_N, Plan, PlanOptions, Problem, ProblemError, Square};

use crate::{config::check_recheck_percent, scheduler::Submission};

/// Building a plan takes a while, so call this off the runtime. An error is ready to show.
pub(super) fn submission(request: v1::SubmitJobRequest, default_recheck_percent: f64) -> Result<Submission, String> {
    let n = request.n.ok_or_else(|| format!("n is missing: give the board's size, 0 to {MAX_N}"))?;
    if !request.request_id.is_empty() {
        check_name("the request_id", &request.request_id).map_err(|violation| violation.to_string())?;
    }
    let recheck_percent = request.recheck_percent.unwrap_or(default_recheck_percent);
    check_recheck_percent(recheck_percent)?;
    let unknown = |_| format!("there is no method {}: use METHOD_PREFIX or METHOD_CHECKERBOARD", request.method);
    let mut options = PlanOptions::default();
    options.method = v1::Method::try_from(request.method).map_err(unknown)?.to_solver();
    options.prefix_depth = request.prefix_depth;
    options.units = request.units;

    let problem = problem(n, &request).map_err(|error| error.to_string())?;
    let plan = Plan::new(&problem, &options).map_err(|error| error.to_string())?;
    let v1::SubmitJobRequest { priority, request_id, .. } = request;
    Ok(Submission { id: JobId(rand::random()), plan, priority, request_id, recheck_percent })
}

fn problem(n: u32, request: &v1::SubmitJobRequest) -> Result<Problem, ProblemError> {
    let mut problem = Problem::new(n)?;
    for name in &request.queens {
        problem = problem.with_queen(Square::parse(name, n)?)?;
    }
    for name in &request.blocked {
        problem = problem.with_blocked(Square::parse(name, n)?)?;
    }
    if request.distinct { problem.with_distinct() } else { Ok(problem) }
}
