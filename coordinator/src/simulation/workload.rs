//! What simulated workers count.

use std::{sync::Arc, time::Duration};

use nqueens_proto::work::JobId;
use nqueens_solver::{Counter, Engine, Kernel, Part, Plan, PlanOptions, Problem, Square};

use crate::records::{JobRecord, Outline};

/// A plan, and what it is like to count.
pub(crate) struct Workload {
    pub plan: Plan,
    pub subtotal: Box<dyn Fn(u64) -> u128 + Send + Sync>,
    /// On a machine of speed 1.
    pub duration: Box<dyn Fn(u64) -> Duration + Send + Sync>,
    /// Whether it passes for a plan that both checkerboard engines can count.
    pub has_two_engines: bool,
}

impl Workload {
    /// Real subtotals. Units take 0.2 to 1.8 times `mean`.
    pub(crate) fn counted(problem: &Problem, units: u64, mean: Duration) -> Arc<Self> {
        let plan = plan_of(problem, units);
        let mut counter = Counter::new(Kernel::Portable).unwrap();
        let count = |unit| counter.count(&plan, unit, &false.into()).unwrap();
        let subtotals: Vec<u128> = (0..plan.units()).map(count).collect();
        Arc::new(Self {
            plan,
            subtotal: Box::new(move |unit| subtotals[unit as usize]),
            duration: Box::new(move |unit| mean.mul_f64(0.2 + (unit * 7 % 17) as f64 / 10.0)),
            has_two_engines: false,
        })
    }

    /// A board that OEIS does not know, so that nothing but the protocol stands between a fault and the answer.
    pub(crate) fn unpublished(units: u64, mean: Duration) -> Arc<Self> {
        Self::counted(&Problem::new(10).unwrap().with_blocked(Square { row: 1, column: 2 }).unwrap(), units, mean)
    }

    pub(crate) fn with_two_engines(self: Arc<Self>) -> Arc<Self> {
        Arc::new(Self { has_two_engines: true, ..Arc::into_inner(self).unwrap() })
    }

    /// The fastest first.
    pub(crate) fn engines(&self, unit: u64) -> Vec<Engine> {
        if self.has_two_engines && self.plan.part(unit) == Part::Total {
            vec![Engine::Cores, Engine::Join]
        } else {
            vec![Engine::Prefix]
        }
    }

    pub(crate) fn job(&self, id: JobId) -> JobRecord {
        JobRecord::new(id, Outline { engines: self.engines(0), ..Outline::of(&self.plan) })
    }

    pub(crate) fn total(&self) -> u128 {
        (0..self.plan.units()).map(&self.subtotal).sum()
    }
}

pub(crate) fn plan_of(problem: &Problem, units: u64) -> Plan {
    let mut options = PlanOptions::default();
    (options.method, options.units) = (Some(nqueens_solver::Method::Prefix), Some(units));
    Plan::new(problem, &options).unwrap()
}

pub(crate) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(crate) const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
