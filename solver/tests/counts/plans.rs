//! Plans: their units, their stored form and their limits.

use std::time::Duration;

use nqueens_solver::{CountError, PlanError, PlanSpec};
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::*;

fn from_json(json: &str) -> Result<Plan, PlanError> {
    Plan::from_spec(&serde_json::from_str(json).unwrap())
}

/// Stored jobs and audit files depend on these. A change here needs a new scheme version.
#[test]
fn units_of_released_schemes_keep_their_values() {
    let pinned: [(&str, [u128; 4]); _] = [
        (r#"{"problem":{"n":16},"scheme":"prefix/1","units":100}"#, [198464, 103192, 400920, 334480]),
        (r#"{"problem":{"n":13},"scheme":"prefix/1","units":2954,"prefixDepth":5}"#, [16, 72, 16, 0]),
        (r#"{"problem":{"n":21},"scheme":"prefix/1","units":40996930,"prefixDepth":8}"#, [0, 9256, 19904, 2264]),
        (r#"{"problem":{"n":28},"scheme":"prefix/1","units":17592186044416}"#, [93176, 366008, 105256, 123536]),
        (
            r#"{"problem":{"n":17,"distinct":true},"scheme":"prefix/1","units":500,"turnUnits":[1,1]}"#,
            [393880, 18576, 200440, 8152],
        ),
        (
            r#"{"problem":{"n":14,"queens":[{"row":2,"column":5}],"blocked":[{"row":7,"column":7}]},"scheme":"prefix/1","units":50}"#,
            [385, 472, 891, 413],
        ),
        (
            r#"{"problem":{"n":16},"scheme":"checkerboard/1","units":30,"tiles":[{"oddQueens":4,"strip":8,"cells":389395},{"oddQueens":5,"strip":10,"cells":378117},{"oddQueens":6,"strip":25,"cells":522761}]}"#,
            [622346, 20632, 205224, 185092],
        ),
        (
            r#"{"problem":{"n":19},"scheme":"checkerboard/1","units":1004,"tiles":[{"oddQueens":2,"strip":13,"cells":368954},{"oddQueens":3,"strip":6,"cells":335380},{"oddQueens":4,"strip":4,"cells":311064},{"oddQueens":5,"strip":4,"cells":286033},{"oddQueens":6,"strip":7,"cells":284891},{"oddQueens":7,"strip":25,"cells":1290398}]}"#,
            [7670788, 8822848, 9721728, 9303208],
        ),
        (
            r#"{"problem":{"n":22},"scheme":"checkerboard/1","units":1533875,"tiles":[{"oddQueens":6,"strip":1,"cells":1565},{"oddQueens":7,"strip":1,"cells":2612},{"oddQueens":8,"strip":1,"cells":3159}]}"#,
            [75636, 156060, 2033928, 14672],
        ),
        (
            r#"{"problem":{"n":15,"blocked":[{"row":3,"column":3}]},"scheme":"checkerboard/1","units":29,"tiles":[{"oddQueens":2,"strip":15,"cells":292325},{"oddQueens":3,"strip":11,"cells":333618},{"oddQueens":4,"strip":13,"cells":344978},{"oddQueens":5,"strip":28,"cells":375146}]}"#,
            [8844, 56, 180911, 122940],
        ),
        (
            r#"{"problem":{"n":24,"whiteRows":7180902},"scheme":"checkerboard/1","units":11,"tiles":[{"oddQueens":6,"strip":1,"cells":85377}]}"#,
            [28163317, 31549575, 40059332, 22001148],
        ),
    ];
    for (json, subtotals) in pinned {
        let plan = from_json(json).unwrap();
        assert_eq!(serde_json::to_string(plan.spec()).unwrap(), json);
        let units = [0, 1, plan.units() / 2, plan.units() - 2];
        assert_eq!(units.map(|unit| subtotal(&plan, unit, Kernel::best())), subtotals, "{json}");
    }
}

#[test]
fn every_kernel_agrees_with_plain_on_random_units() {
    let mut random = StdRng::seed_from_u64(1);
    for (method, sizes) in [(Method::Prefix, 10..=27), (Method::Checkerboard, 10..=22)] {
        let mut nonempty = 0;
        for n in sizes {
            let units = 1 << (3 * n - 27).min(48);
            let plan = Plan::new(&Problem::new(n).unwrap(), &options(method, None, Some(units))).unwrap();
            for unit in [(); 3].map(|()| random.random_range(0..plan.units())) {
                let expected = subtotal(&plan, unit, Kernel::Plain);
                nonempty += usize::from(expected > 0);
                for kernel in kernels().filter(|&kernel| kernel != Kernel::Plain) {
                    assert_eq!(subtotal(&plan, unit, kernel), expected, "{kernel}: unit {unit} of {plan:?}");
                }
            }
        }
        assert!(nonempty >= 20, "only {nonempty} units had solutions");
    }
}

#[test]
fn every_size_has_a_plan_that_its_spec_makes_again() {
    for n in (0..=24).step_by(3).chain([31, 32]) {
        for method in METHODS {
            let plan = plan(&Problem::new(n).unwrap().with_distinct().unwrap(), method);
            let again = from_json(&serde_json::to_string(plan.spec()).unwrap()).unwrap();
            assert_eq!((again.units(), again.method(), again.total_cost()), (plan.units(), method, plan.total_cost()));
            if plan.units() < 100_000 {
                assert_eq!((0..plan.units()).map(|unit| u128::from(plan.cost(unit))).sum::<u128>(), plan.total_cost());
            }
        }
    }
}

#[test]
fn auto_takes_the_checkerboard_for_open_boards_and_prefixes_for_small_ones() {
    let auto = |n| Plan::new(&Problem::new(n).unwrap(), &PlanOptions::default()).unwrap();
    assert_eq!((auto(8).method(), auto(8).units()), (Method::Prefix, 1));
    assert!([17, 20, 25, 32].into_iter().all(|n| auto(n).method() == Method::Checkerboard));
}

#[test]
fn plans_that_cannot_be_made_say_why() {
    let error =
        |n, method, depth, units| Plan::new(&Problem::new(n).unwrap(), &options(method, depth, units)).unwrap_err();
    assert_eq!(error(8, Method::Prefix, Some(9), None), PlanError::DepthBeyondBoard { depth: 9, n: 8 });
    assert_eq!(error(8, Method::Checkerboard, Some(4), None), PlanError::DepthWithoutPrefixMethod);
    assert_eq!(error(8, Method::Prefix, None, Some(0)), PlanError::UnitsOutOfRange { units: 0 });
    let PlanError::TooManyPrefixes { deepest, .. } = error(32, Method::Prefix, Some(20), None) else { panic!() };
    assert!(Plan::new(&Problem::new(32).unwrap(), &options(Method::Prefix, Some(deepest), None)).is_ok());
}

#[test]
fn damaged_specs_are_refused() {
    for json in [
        r#"{"problem":{"n":8},"scheme":"prefix/2","units":1}"#,
        r#"{"problem":{"n":8},"scheme":"prefix/1","units":0}"#,
        r#"{"problem":{"n":8},"scheme":"prefix/1","units":18446744073709551615}"#,
        r#"{"problem":{"n":8},"scheme":"prefix/1","units":1,"prefixDepth":9}"#,
        r#"{"problem":{"n":8,"distinct":true},"scheme":"prefix/1","units":1}"#,
        r#"{"problem":{"n":8},"scheme":"checkerboard/1","units":1}"#,
        r#"{"problem":{"n":4},"scheme":"checkerboard/1","units":1,"tiles":[{"oddQueens":1,"strip":0,"cells":0}]}"#,
        r#"{"problem":{"n":4},"scheme":"checkerboard/1","units":9,"tiles":[{"oddQueens":1,"strip":1,"cells":99}]}"#,
    ] {
        assert!(from_json(json).is_err(), "{json}");
    }
    for problem in [r#"{"n":33}"#, r#"{"n":8,"queens":[{"row":8,"column":0}]}"#, r#"{"n":8,"torus":true}"#] {
        assert!(
            serde_json::from_str::<PlanSpec>(&format!(r#"{{"problem":{problem},"scheme":"prefix/1","units":1}}"#))
                .is_err()
        );
    }
}

#[test]
fn an_endless_unit_can_be_stopped_and_the_counter_used_again() {
    for method in METHODS {
        let endless = Plan::new(&Problem::new(30).unwrap(), &options(method, None, Some(1))).unwrap();
        let longest = (0..endless.units()).max_by_key(|&unit| endless.cost(unit)).unwrap();
        let small = plan(&Problem::new(9).unwrap(), Method::Prefix);
        for kernel in kernels() {
            let (mut counter, stop) = (Counter::new(kernel).unwrap(), AtomicBool::new(false));
            std::thread::scope(|scope| {
                let counting = scope.spawn(|| counter.count(&endless, longest, &stop));
                std::thread::sleep(Duration::from_millis(50));
                stop.store(true, std::sync::atomic::Ordering::Relaxed);
                assert_eq!(counting.join().unwrap(), Err(CountError::Stopped));
            });
            assert_eq!(counter.count(&small, 0, &AtomicBool::new(false)), Ok(352));
            assert_eq!(counter.count(&small, 1, &AtomicBool::new(false)), Err(CountError::NoSuchUnit));
        }
    }
}
