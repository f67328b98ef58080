//! The solver through its public API.

mod boards;
mod empty;
mod plans;

use std::sync::atomic::AtomicBool;

use nqueens_solver::{Counter, Kernel, Method, Plan, PlanOptions, Problem, Sums};

const METHODS: [Method; 2] = [Method::Prefix, Method::Checkerboard];

fn kernels() -> impl Iterator<Item = Kernel> {
    Kernel::ALL.iter().copied().filter(|kernel| kernel.is_supported())
}

fn options(method: Method, prefix_depth: Option<u32>, units: Option<u64>) -> PlanOptions {
    let mut options = PlanOptions::default();
    (options.method, options.prefix_depth, options.units) = (Some(method), prefix_depth, units);
    options
}

fn plan(problem: &Problem, method: Method) -> Plan {
    Plan::new(problem, &options(method, None, None)).unwrap()
}

fn subtotal(plan: &Plan, unit: u64, kernel: Kernel) -> u128 {
    Counter::new(kernel).unwrap().count(plan, unit, &AtomicBool::new(false)).unwrap()
}

fn sums(plan: &Plan, kernel: Kernel) -> Sums {
    let (mut counter, mut sums) = (Counter::new(kernel).unwrap(), Sums::default());
    for unit in 0..plan.units() {
        sums.add(plan.part(unit), counter.count(plan, unit, &AtomicBool::new(false)).unwrap()).unwrap();
    }
    sums
}
