//! What a job's units cost, which its progress is measured by.
//!
//! That takes the job's plan, and a plan can take megabytes. So only a few jobs have theirs at a time, and in the others
//! each unit counts as an even share of what is left.

use nqueens_solver::Plan;

use crate::records::JobRecord;

pub(super) enum Costs {
    Unknown,
    /// The plan is being built.
    Awaited,
    Known(Plan),
    /// The plan cannot be built.
    Unknowable,
}

impl Costs {
    /// Takes the job's plan. Costs are estimates, which another release may have made differently.
    pub(super) fn of(plan: Plan, job: &mut JobRecord) -> Self {
        if plan.total_cost() != job.plan.cost {
            let ratio = plan.total_cost() as f64 / job.plan.cost.max(1) as f64;
            let scaled = |cost: u128| (cost as f64 * ratio).round() as u128;
            job.cost_total = if job.is_whole() { plan.total_cost() } else { scaled(job.cost_total).max(1) };
            (job.cost_done, job.plan.turn_cost) =
                (scaled(job.cost_done).min(job.cost_total), scaled(job.plan.turn_cost));
            (job.plan.cost, job.regression) = (plan.total_cost(), Default::default());
        }
        Self::Known(plan)
    }

    pub(super) fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    pub(super) fn is_awaited(&self) -> bool {
        matches!(self, Self::Awaited)
    }

    pub(super) fn holds_a_plan(&self) -> bool {
        matches!(self, Self::Awaited | Self::Known(_))
    }

    pub(super) fn of_unit(&self, unit: u64, job: &JobRecord) -> u64 {
        match self {
            Self::Known(plan) => plan.cost(unit),
            _ if job.units_left() > 0 => (job.cost_left() / u128::from(job.units_left())) as u64,
            _ => (job.cost_total / u128::from(job.units_total)) as u64,
        }
    }
}
