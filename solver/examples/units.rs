//! Cuts a problem into units, counts them one by one, and adds them up.

use std::sync::atomic::AtomicBool;

use nqueens_solver::{Counter, Kernel, Plan, PlanOptions, Problem, Sums};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = PlanOptions::default();
    options.units = Some(8);
    let plan = Plan::new(&Problem::new(16)?, &options)?;

    let (mut counter, stop) = (Counter::new(Kernel::best())?, AtomicBool::new(false));
    let mut sums = Sums::default();
    for unit in 0..plan.units() {
        let subtotal = counter.count(&plan, unit, &stop)?;
        println!("unit {unit}: {subtotal}");
        sums.add(plan.part(unit), subtotal)?;
    }
    println!("total: {}", plan.answer(&sums)?.solutions);
    Ok(())
}
