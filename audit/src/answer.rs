//! The answer of a whole count, with every check that needs no recount.

use nqueens_approximate::Approximation;
use nqueens_solver::{Answer, Plan, Sums};

/// It comes with the approximation that it was held against, if any.
pub fn checked_answer(plan: &Plan, sums: &Sums) -> anyhow::Result<(Answer, Option<Approximation>)> {
    let answer = plan.answer(sums)?;
    Ok((answer, nqueens_approximate::check(plan.problem(), &answer, plan.total_cost())?))
}
