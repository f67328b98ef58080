//! The solver through its public API.

mod boards;
mod empty;
mod plans;
mod shared_cores;

use std::{
    cell::Cell,
    io::{Write, stderr},
    sync::atomic::AtomicBool,
    thread::current,
};

use nqueens_solver::{Counter, Kernel, Method, Plan, PlanOptions, Problem, Sums};

const METHODS: [Method; 2] = [Method::Prefix, Method::Checkerboard];

/// Those that this CPU can run. Each test names the others once, past the capture of its output.
fn kernels() -> impl Iterator<Item = Kernel> {
    thread_local!(static HAS_SAID: Cell<bool> = const { Cell::new(false) });
    if !HAS_SAID.replace(true) {
        let lacking: Vec<_> = Kernel::ALL.iter().filter(|kernel| !kernel.is_supported()).collect();
        if !lacking.is_empty() {
            writeln!(stderr(), "{} skips {lacking:?}: not on this CPU", current().name().unwrap_or("a test")).ok();
        }
    }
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
