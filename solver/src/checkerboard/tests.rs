//! Whole units of big boards, in every class.

use std::sync::atomic::AtomicBool;

use crate::{Counter, Engine, Kernel, Plan, PlanOptions, Problem, plan::Section};

#[test]
#[ignore = "takes several minutes"]
fn engines_and_kernels_agree_on_units_of_every_class() {
    let kernels = [Kernel::Avx512, Kernel::Avx2, Kernel::Portable];
    let mut counters: Vec<Counter> = kernels.into_iter().filter_map(|kernel| Counter::new(kernel).ok()).collect();
    let go_on = AtomicBool::new(false);
    for n in 24..=30 {
        let problem = Problem::new(n).unwrap();
        // About a second each.
        let units = (Plan::new(&problem, &PlanOptions::default()).unwrap().total_cost() / 500_000) as u64;
        let plan = Plan::new(&problem, &PlanOptions { units: Some(units), ..PlanOptions::default() }).unwrap();
        let Some((_, Section::Tiles(tiling), _)) = plan.locate(0) else { panic!("N={n} is planned by prefixes") };
        let class_of = |index| tiling.selection(index).map(|selection| selection.class);
        let mut first = 0;
        while let Some(class) = class_of(first) {
            let (mut last, mut beyond) = (first, tiling.units());
            while beyond - last > 1 {
                let middle = last.midpoint(beyond);
                *(if class_of(middle) == Some(class) { &mut last } else { &mut beyond }) = middle;
            }
            let is_of_class = |&unit: &u64| (first..beyond).contains(&plan.locate(unit).unwrap().2);
            // The most lopsided classes have few solutions, or none.
            for unit in (0..plan.units()).filter(is_of_class).take(5) {
                let (fastest, others) = counters.split_first_mut().unwrap();
                let subtotal = fastest.count_with(&plan, unit, Engine::Cores, &go_on).unwrap();
                println!("N={n}, class {class}, unit {unit} of {}: {subtotal}", plan.units());
                for counter in others {
                    assert_eq!(counter.count_with(&plan, unit, Engine::Cores, &go_on), Ok(subtotal), "{counter:?}");
                }
                // On bigger boards the join can take ten minutes over one such unit.
                if n <= 28 {
                    assert_eq!(fastest.count_with(&plan, unit, Engine::Join, &go_on), Ok(subtotal));
                }
                if subtotal > 0 {
                    break;
                }
            }
            first = beyond;
        }
    }
}
