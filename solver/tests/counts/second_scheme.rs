//! `checkerboard/2`, and the three engines that count it.

use nqueens_solver::{Check, Engine, EngineError, PlanError, Square};
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::*;

static GO_ON: AtomicBool = AtomicBool::new(false);

fn with_scheme(scheme: &str, units: Option<u64>) -> PlanOptions {
    let mut options = PlanOptions::default();
    (options.scheme, options.units) = (Some(scheme.to_owned()), units);
    options
}

fn second(n: u32, units: Option<u64>) -> Plan {
    Plan::new(&Problem::new(n).unwrap(), &with_scheme("checkerboard/2", units)).unwrap()
}

fn assert_matches_oeis(plan: &Plan, kernel: Kernel, engine: Engine) {
    let (mut counter, mut sums) = (Counter::new(kernel).unwrap(), Sums::default());
    for unit in 0..plan.units() {
        let engine = if plan.engines(unit).contains(&engine) { engine } else { Engine::Prefix };
        sums.add(plan.part(unit), counter.count_with(plan, unit, engine, &GO_ON).unwrap()).unwrap();
    }
    assert_eq!(plan.answer(&sums).map(|answer| answer.check), Ok(Check::MatchesOeis), "{engine}, {kernel}: {plan:?}");
}

#[test]
fn every_engine_and_kernel_gives_the_oeis_totals() {
    for n in 0..=16 {
        for kernel in kernels().filter(|&kernel| kernel != Kernel::Plain) {
            [Engine::Cores, Engine::Join]
                .into_iter()
                .for_each(|engine| assert_matches_oeis(&second(n, None), kernel, engine));
        }
        assert_matches_oeis(&second(n.min(14), None), Kernel::Plain, Engine::Plain);
    }
}

#[test]
fn both_engines_give_the_oeis_totals_up_to_twenty() {
    for n in 17..=20 {
        [Engine::Cores, Engine::Join]
            .into_iter()
            .for_each(|engine| assert_matches_oeis(&second(n, None), Kernel::best(), engine));
    }
}

#[test]
fn every_granularity_gives_the_same_total_and_costs_that_add_up() {
    for (n, units) in [12, 13, 14, 15].into_iter().flat_map(|n| [1, 7, 100, 5000].map(|units| (n, units))) {
        let problem = Problem::new(n).unwrap().with_distinct().unwrap();
        let plan = Plan::new(&problem, &with_scheme("checkerboard/2", Some(units))).unwrap();
        assert_matches_oeis(&plan, Kernel::best(), Engine::Cores);
        let costs: Vec<u64> = (0..plan.units()).map(|unit| plan.cost(unit)).collect();
        assert!(!costs.contains(&0));
        assert_eq!(u128::from(costs.iter().sum::<u64>()), plan.total_cost());
        assert!(units < 100 || (units / 2..units * 3).contains(&plan.units()), "N={n}: {} for {units}", plan.units());
    }
}

#[test]
fn all_engines_agree_on_random_units() {
    let (mut random, mut nonempty) = (StdRng::seed_from_u64(1), 0);
    for n in 15..=24 {
        let plan = second(n, Some(1 << (3 * n - 38)));
        for unit in [(); 3].map(|()| random.random_range(0..plan.units())) {
            assert_eq!(plan.engines(unit), [Engine::Cores, Engine::Join, Engine::Plain]);
            let expected = subtotal(&plan, unit, Kernel::Plain);
            nonempty += usize::from(expected > 0);
            for kernel in kernels() {
                for engine in [Engine::Cores, Engine::Join] {
                    let counted = Counter::new(kernel).unwrap().count_with(&plan, unit, engine, &GO_ON);
                    assert_eq!(counted, Ok(expected), "{engine}, {kernel}: unit {unit} of {plan:?}");
                }
            }
        }
    }
    assert!(nonempty >= 20, "only {nonempty} units had solutions");
}

#[test]
fn what_the_scheme_cannot_take_is_refused() {
    let (empty, corner) = (Problem::new(12).unwrap(), Square { row: 0, column: 0 });
    let options = with_scheme("checkerboard/2", None);
    for problem in
        [empty.clone().with_queen(corner), empty.clone().with_blocked(corner), empty.clone().with_white_rows(63)]
    {
        assert_eq!(Plan::new(&problem.unwrap(), &options).unwrap_err(), PlanError::SchemeNeedsEmptyBoard);
    }
    let json = serde_json::to_string(second(12, None).spec()).unwrap();
    let blocked = json.replace(r#""n":12"#, r#""n":12,"blocked":[{"row":0,"column":0}]"#);
    assert_eq!(
        Plan::from_spec(&serde_json::from_str(&blocked).unwrap()).unwrap_err(),
        PlanError::SchemeNeedsEmptyBoard
    );

    for (scheme, method) in [("checkerboard/2", Method::Prefix), ("prefix/1", Method::Checkerboard)] {
        let mut options = with_scheme(scheme, None);
        options.method = Some(method);
        assert_eq!(
            Plan::new(&empty, &options).unwrap_err(),
            PlanError::SchemeOfOtherMethod { scheme: scheme.into(), method }
        );
    }
    let mut deep = options;
    deep.prefix_depth = Some(4);
    assert_eq!(Plan::new(&empty, &deep).unwrap_err(), PlanError::DepthWithoutPrefixMethod);

    let first = Plan::new(&empty, &with_scheme("checkerboard/1", None)).unwrap();
    let counted = Counter::new(Kernel::best()).unwrap().count_with(&first, 0, Engine::Cores, &GO_ON);
    assert_eq!(counted, Err(EngineError::Unable(Engine::Cores)));
}

#[test]
fn a_later_scheme_is_passed_on_as_it_came() {
    let json = serde_json::to_string(second(12, None).spec()).unwrap().replace("checkerboard/2", "checkerboard/3");
    let spec = serde_json::from_str(&json).unwrap();
    assert_eq!(Plan::from_spec(&spec).unwrap_err(), PlanError::UnknownScheme { scheme: "checkerboard/3".into() });
    assert_eq!(serde_json::to_string(&spec).unwrap(), json);
}
