//! `checkerboard/2` and `/3`, and the three engines that count them.

use nqueens_solver::{Check, CountError, Engine, PlanError, Square};
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::*;

static GO_ON: AtomicBool = AtomicBool::new(false);

fn with_scheme(scheme: &str, units: Option<u64>) -> PlanOptions {
    let mut options = PlanOptions::default();
    (options.scheme, options.units) = (Some(scheme.to_owned()), units);
    options
}

fn planned(scheme: &str, n: u32, units: Option<u64>) -> Plan {
    Plan::new(&Problem::new(n).unwrap(), &with_scheme(scheme, units)).unwrap()
}

/// Each size, with each of the two schemes that takes it.
fn boards(sizes: impl IntoIterator<Item = u32>) -> impl Iterator<Item = (&'static str, u32)> {
    let all = sizes.into_iter().flat_map(|n| [("checkerboard/2", n), ("checkerboard/3", n)]);
    all.filter(|&(scheme, n)| scheme == "checkerboard/2" || n % 2 == 0)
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
    for (scheme, n) in boards(0..=16) {
        for kernel in kernels().filter(|&kernel| kernel != Kernel::Plain) {
            [Engine::Cores, Engine::Join]
                .into_iter()
                .for_each(|engine| assert_matches_oeis(&planned(scheme, n, None), kernel, engine));
        }
        assert_matches_oeis(&planned(scheme, n.min(14), None), Kernel::Plain, Engine::Plain);
    }
}

#[test]
fn both_engines_give_the_oeis_totals_up_to_nineteen() {
    for (scheme, n) in boards(17..=19) {
        [Engine::Cores, Engine::Join]
            .into_iter()
            .for_each(|engine| assert_matches_oeis(&planned(scheme, n, None), Kernel::best(), engine));
    }
}

/// tests/record.sh counts N=20 in CI.
#[test]
#[ignore = "takes several minutes"]
fn shared_cores_give_the_oeis_totals_up_to_twenty_two() {
    boards(20..=22)
        .for_each(|(scheme, n)| assert_matches_oeis(&planned(scheme, n, None), Kernel::best(), Engine::Cores));
}

#[test]
fn every_granularity_gives_the_same_total_and_costs_that_add_up() {
    for ((scheme, n), units) in boards(12..=15).flat_map(|board| [1, 7, 100, 5000].map(|units| (board, units))) {
        let problem = Problem::new(n).unwrap().with_distinct().unwrap();
        let plan = Plan::new(&problem, &with_scheme(scheme, Some(units))).unwrap();
        assert_matches_oeis(&plan, Kernel::best(), Engine::Cores);
        let costs: Vec<u64> = (0..plan.units()).map(|unit| plan.cost(unit)).collect();
        assert!(!costs.contains(&0));
        assert_eq!(u128::from(costs.iter().sum::<u64>()), plan.total_cost());
        // A small folded board has too few pairs of twins for the finest.
        assert!(
            units < 100
                || (scheme, n, units) == ("checkerboard/3", 12, 5000)
                || (units / 2..units * 3).contains(&plan.units()),
            "N={n}: {} for {units}",
            plan.units()
        );
    }
}

#[test]
fn all_engines_agree_on_random_units() {
    let (mut random, mut nonempty) = (StdRng::seed_from_u64(1), 0);
    for (scheme, n) in boards(15..=24) {
        let plan = planned(scheme, n, Some(1 << (3 * n - 38)));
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
    assert!(nonempty >= 30, "only {nonempty} units had solutions");
}

/// With these squares blocked, and all their images.
fn symmetric(n: u32, squares: impl IntoIterator<Item = [u32; 2]>) -> Problem {
    let flips = |[row, column]: [u32; 2]| [row, n - 1 - row].map(|row| [[row, column], [row, n - 1 - column]]);
    let images = squares.into_iter().flat_map(|[row, column]| [[row, column], [column, row]]).flat_map(flips).flatten();
    images
        .map(|[row, column]| Square { row, column })
        .try_fold(Problem::new(n).unwrap(), Problem::with_blocked)
        .unwrap()
}

fn off_main_diagonals(n: u32) -> Problem {
    symmetric(n, (0..n).map(|line| [line, line]))
}

#[test]
fn both_engines_give_the_oeis_totals_off_the_main_diagonals() {
    for (n, engine) in (1..=18).flat_map(|n| [(n, Engine::Cores), (n, Engine::Join)]) {
        let plan = Plan::new(&off_main_diagonals(n), &with_scheme("checkerboard/2", None)).unwrap();
        assert_matches_oeis(&plan, Kernel::best(), engine);
    }
    let plan = Plan::new(&off_main_diagonals(8), &PlanOptions::default()).unwrap();
    assert!(plan.answer(&Sums { total: 20, ..Sums::default() }).unwrap_err().to_string().contains("A225740"));
}

#[test]
fn any_symmetric_board_has_the_totals_and_the_classes_that_its_listing_shows() {
    let (mut random, mut nonempty) = (StdRng::seed_from_u64(2), 0);
    for round in 0..150 {
        let n = 1 + round % 13;
        let squares =
            Vec::from_iter((0..random.random_range(1..=n)).map(|_| [0; 2].map(|_| random.random_range(0..n))));
        let problem = symmetric(n, squares).with_distinct().unwrap();
        let classes = problem.solutions().filter(|solution| solution.is_first_of_its_class()).count();
        let plan = Plan::new(&problem, &with_scheme("checkerboard/2", Some(1 << (round % 9)))).unwrap();
        for kernel in kernels() {
            let answer = plan.answer(&sums(&plan, kernel)).unwrap();
            let expected = [problem.solutions().count(), classes].map(|count| count as u128);
            assert_eq!([answer.sums.total, answer.solutions], expected, "{kernel}: {plan:?}");
        }
        nonempty += usize::from(classes > 0);
    }
    assert!(nonempty >= 40, "only {nonempty} boards had solutions");
}

#[test]
fn all_engines_agree_on_units_of_big_symmetric_boards() {
    let (mut random, mut nonempty) = (StdRng::seed_from_u64(3), 0);
    for n in 21..=24 {
        let problem = symmetric(n, (0..n).map(|line| [line, line]).chain([[0, 3], [4, 9]]));
        let plan = Plan::new(&problem, &with_scheme("checkerboard/2", Some(1 << (3 * n - 48)))).unwrap();
        for unit in [(); 3].map(|()| random.random_range(0..plan.units())) {
            let count = |kernel, engine| Counter::new(kernel).unwrap().count_with(&plan, unit, engine, &GO_ON).unwrap();
            let expected = count(Kernel::best(), Engine::Join);
            nonempty += usize::from(expected > 0);
            kernels()
                .for_each(|kernel| assert_eq!(count(kernel, Engine::Cores), expected, "{kernel}: {unit} of N={n}"));
        }
    }
    assert!(nonempty >= 6, "only {nonempty} units had solutions");
}

/// The error for a plan of `problem`, which must also be that of a stored plan whose board was changed to it.
fn refusal(scheme: &str, problem: &Problem) -> PlanError {
    let mut json = serde_json::to_value(planned(scheme, 12, None).spec()).unwrap();
    json["problem"] = serde_json::to_value(problem).unwrap();
    let error = Plan::new(problem, &with_scheme(scheme, None)).unwrap_err();
    assert_eq!(Plan::from_spec(&serde_json::from_value(json).unwrap()).unwrap_err(), error);
    error
}

#[test]
fn what_a_scheme_cannot_take_is_refused() {
    let (empty, corner) = (Problem::new(12).unwrap(), Square { row: 0, column: 0 });
    let marked =
        [empty.clone().with_queen(corner), empty.clone().with_blocked(corner), empty.clone().with_white_rows(63)];
    for problem in marked.map(Result::unwrap) {
        let [second, third] = ["checkerboard/2", "checkerboard/3"];
        assert_eq!(refusal(second, &problem), PlanError::SchemeNeedsSymmetry { scheme: second });
        assert_eq!(refusal(third, &problem), PlanError::SchemeNeedsEmptyBoard { scheme: third });
    }
    for (scheme, n) in [1, 13, 29, 31, 32].map(|n| ("checkerboard/3", n)) {
        assert_eq!(refusal(scheme, &Problem::new(n).unwrap()), PlanError::SchemeNeedsEvenBoard { scheme, n });
    }

    for (scheme, method) in [("checkerboard/2", Method::Prefix), ("prefix/1", Method::Checkerboard)] {
        let mut options = with_scheme(scheme, None);
        options.method = Some(method);
        assert_eq!(
            Plan::new(&empty, &options).unwrap_err(),
            PlanError::SchemeOfOtherMethod { scheme: scheme.into(), method }
        );
    }
    let mut deep = with_scheme("checkerboard/2", None);
    deep.prefix_depth = Some(4);
    assert_eq!(Plan::new(&empty, &deep).unwrap_err(), PlanError::DepthWithoutPrefixMethod);

    let first = Plan::new(&empty, &with_scheme("checkerboard/1", None)).unwrap();
    let counted = Counter::new(Kernel::best()).unwrap().count_with(&first, 0, Engine::Cores, &GO_ON);
    assert_eq!(counted, Err(CountError::Unable(Engine::Cores)));
}

#[test]
fn the_scheme_follows_from_the_problem_and_the_engine() {
    let chosen = |problem: Problem, engine| {
        let mut options = PlanOptions::default();
        options.engine = engine;
        Plan::new(&problem, &options).map(|plan| plan.spec().scheme().to_owned())
    };
    let empty = |n, engine| chosen(Problem::new(n).unwrap(), engine).unwrap();
    let [prefix, first, second, third] = ["prefix/1", "checkerboard/1", "checkerboard/2", "checkerboard/3"];
    for engine in [None, Some(Engine::Plain)] {
        let schemes = [8, 19, 20, 21, 22, 29, 30, 32].map(|n| empty(n, engine));
        assert_eq!(schemes, [prefix, first, third, second, third, second, third, second]);
    }
    assert_eq!([8, 9, 26].map(|n| empty(n, Some(Engine::Cores))), [third, second, third]);
    assert_eq!([8, 26].map(|n| empty(n, Some(Engine::Join))), [first; 2]);
    assert_eq!(empty(26, Some(Engine::Prefix)), prefix);

    let marked = Problem::new(26).unwrap().with_blocked(Square { row: 0, column: 0 }).unwrap();
    assert_eq!(chosen(marked.clone(), None).unwrap(), first);
    assert_eq!(chosen(marked, Some(Engine::Cores)), Err(PlanError::SchemeNeedsSymmetry { scheme: second }));
    assert_eq!([22, 24, 25].map(|n| chosen(off_main_diagonals(n), None).unwrap()), [first, second, second]);
}

#[test]
fn a_later_scheme_is_passed_on_as_it_came() {
    let json = serde_json::to_string(planned("checkerboard/2", 12, None).spec()).unwrap().replace("/2", "/99");
    let spec = serde_json::from_str(&json).unwrap();
    assert_eq!(Plan::from_spec(&spec).unwrap_err(), PlanError::UnknownScheme { scheme: "checkerboard/99".into() });
    assert_eq!(serde_json::to_string(&spec).unwrap(), json);
}

/// Stored jobs and audit files depend on these. A change here needs a new scheme version.
#[test]
fn units_keep_their_values() {
    let pinned: [(&str, [u128; 4]); _] = [
        (
            r#"{"problem":{"n":16},"scheme":"checkerboard/2","units":63,"tiles":[{"oddQueens":4,"strip":1,"cells":159357},{"oddQueens":5,"strip":1,"cells":137677},{"oddQueens":6,"strip":1,"cells":104750}]}"#,
            [39020, 82144, 366204, 427456],
        ),
        (
            r#"{"problem":{"n":19},"scheme":"checkerboard/2","units":1004,"tiles":[{"oddQueens":2,"strip":1,"cells":265383},{"oddQueens":3,"strip":1,"cells":358208},{"oddQueens":4,"strip":1,"cells":447978},{"oddQueens":5,"strip":1,"cells":401696},{"oddQueens":6,"strip":1,"cells":293120},{"oddQueens":7,"strip":1,"cells":219140}]}"#,
            [15491344, 8882008, 10367068, 18744404],
        ),
        (
            r#"{"problem":{"n":22},"scheme":"checkerboard/2","units":212611,"tiles":[{"oddQueens":6,"strip":1,"cells":80431},{"oddQueens":7,"strip":1,"cells":56425},{"oddQueens":8,"strip":1,"cells":38139}]}"#,
            [9577964, 14843380, 20612036, 20182016],
        ),
        (
            r#"{"problem":{"n":25},"scheme":"checkerboard/2","units":10150154,"tiles":[{"oddQueens":3,"strip":1,"cells":33330},{"oddQueens":4,"strip":1,"cells":51581},{"oddQueens":5,"strip":1,"cells":82041},{"oddQueens":6,"strip":1,"cells":92185},{"oddQueens":7,"strip":1,"cells":63950},{"oddQueens":8,"strip":1,"cells":39232},{"oddQueens":9,"strip":1,"cells":26516}]}"#,
            [460403256, 125139376, 21274096, 529498536],
        ),
        (
            r#"{"problem":{"n":28},"scheme":"checkerboard/2","units":2125849015,"tiles":[{"oddQueens":7,"strip":1,"cells":27704},{"oddQueens":8,"strip":1,"cells":20551},{"oddQueens":9,"strip":1,"cells":11597},{"oddQueens":10,"strip":1,"cells":7011},{"oddQueens":11,"strip":1,"cells":5135}]}"#,
            [3291193724, 0, 2200417568, 5008049900],
        ),
        (
            r#"{"problem":{"n":29},"scheme":"checkerboard/2","units":11458241896,"tiles":[{"oddQueens":3,"strip":1,"cells":3904},{"oddQueens":4,"strip":1,"cells":5741},{"oddQueens":5,"strip":1,"cells":10080},{"oddQueens":6,"strip":1,"cells":17656},{"oddQueens":7,"strip":1,"cells":20549},{"oddQueens":8,"strip":1,"cells":13233},{"oddQueens":9,"strip":1,"cells":7201},{"oddQueens":10,"strip":1,"cells":4426}]}"#,
            [8392197128, 2769035424, 4128468960, 5305611188],
        ),
        (
            r#"{"problem":{"n":30},"scheme":"checkerboard/2","units":99863948532,"tiles":[{"oddQueens":8,"strip":1,"cells":11185},{"oddQueens":9,"strip":1,"cells":6491},{"oddQueens":10,"strip":1,"cells":3503},{"oddQueens":11,"strip":1,"cells":2178}]}"#,
            [1143485456, 497790744, 206432872, 150392],
        ),
        (
            r#"{"problem":{"n":31},"scheme":"checkerboard/2","units":398199409959,"tiles":[{"oddQueens":3,"strip":1,"cells":773},{"oddQueens":4,"strip":1,"cells":1098},{"oddQueens":5,"strip":1,"cells":1881},{"oddQueens":6,"strip":1,"cells":3604},{"oddQueens":7,"strip":1,"cells":5721},{"oddQueens":8,"strip":1,"cells":4718},{"oddQueens":9,"strip":1,"cells":2513},{"oddQueens":10,"strip":1,"cells":1356},{"oddQueens":11,"strip":1,"cells":855}]}"#,
            [431071492, 18911898296, 2451614736, 29156223280],
        ),
        (
            r#"{"problem":{"n":32},"scheme":"checkerboard/2","units":1054976178028,"tiles":[{"oddQueens":8,"strip":1,"cells":2950},{"oddQueens":9,"strip":1,"cells":2057},{"oddQueens":10,"strip":1,"cells":1044},{"oddQueens":11,"strip":1,"cells":565},{"oddQueens":12,"strip":1,"cells":365}]}"#,
            [1248683568, 1945777996, 51920369908, 108276302484],
        ),
        (
            r#"{"problem":{"n":12},"scheme":"checkerboard/3","units":125,"tiles":[{"oddQueens":3,"strip":3,"cells":794},{"oddQueens":4,"strip":2,"cells":679}]}"#,
            [17, 102, 0, 0],
        ),
        (
            r#"{"problem":{"n":16},"scheme":"checkerboard/3","units":130,"tiles":[{"oddQueens":4,"strip":20,"cells":112010},{"oddQueens":5,"strip":16,"cells":95058},{"oddQueens":6,"strip":16,"cells":70793}]}"#,
            [108120, 159516, 288218, 15400],
        ),
        (
            r#"{"problem":{"n":22},"scheme":"checkerboard/3","units":267787,"tiles":[{"oddQueens":6,"strip":5,"cells":80920},{"oddQueens":7,"strip":4,"cells":56558},{"oddQueens":8,"strip":4,"cells":37953}]}"#,
            [725644, 18322356, 1263248, 9723452],
        ),
        (
            r#"{"problem":{"n":24},"scheme":"checkerboard/3","units":4016794,"tiles":[{"oddQueens":6,"strip":4,"cells":83401},{"oddQueens":7,"strip":3,"cells":65538},{"oddQueens":8,"strip":2,"cells":41094},{"oddQueens":9,"strip":2,"cells":27702}]}"#,
            [32591796, 39671568, 10326692, 129802044],
        ),
        (
            r#"{"problem":{"n":26},"scheme":"checkerboard/3","units":76964844,"tiles":[{"oddQueens":7,"strip":2,"cells":57151},{"oddQueens":8,"strip":1,"cells":36454},{"oddQueens":9,"strip":1,"cells":21915},{"oddQueens":10,"strip":1,"cells":15258}]}"#,
            [95114368, 579864304, 764915376, 354712000],
        ),
        (
            r#"{"problem":{"n":28},"scheme":"checkerboard/3","units":1257710272,"tiles":[{"oddQueens":7,"strip":2,"cells":61651},{"oddQueens":8,"strip":1,"cells":45713},{"oddQueens":9,"strip":1,"cells":25775},{"oddQueens":10,"strip":1,"cells":15555},{"oddQueens":11,"strip":1,"cells":11325}]}"#,
            [3658519880, 7979838616, 550530360, 5361382484],
        ),
        (
            r#"{"problem":{"n":30},"scheme":"checkerboard/3","units":18787462941,"tiles":[{"oddQueens":8,"strip":1,"cells":64089},{"oddQueens":9,"strip":1,"cells":37184},{"oddQueens":10,"strip":1,"cells":20057},{"oddQueens":11,"strip":1,"cells":12454}]}"#,
            [50007696820, 18640531664, 1615522408, 14912571808],
        ),
    ];
    let mut counter = Counter::new(Kernel::best()).unwrap();
    for (json, subtotals) in pinned {
        let plan = Plan::from_spec(&serde_json::from_str(json).unwrap()).unwrap();
        assert_eq!(serde_json::to_string(plan.spec()).unwrap(), json);
        // The join takes many seconds over the widest of these.
        for &engine in &plan.engines(0)[..if plan.problem().n() <= 22 { 2 } else { 1 }] {
            let units = [0, 1, plan.units() / 2, plan.units() - 2];
            assert_eq!(
                units.map(|unit| counter.count_with(&plan, unit, engine, &GO_ON).unwrap()),
                subtotals,
                "{engine}: {json}"
            );
        }
    }
}

#[test]
fn a_unit_of_a_wide_board_can_be_stopped_and_the_counter_used_again() {
    for ((scheme, n), engine) in boards([30]).flat_map(|board| [(board, Engine::Cores), (board, Engine::Join)]) {
        let (wide, small) = (planned(scheme, n, None), planned(scheme, 12, Some(1)));
        let longest = (0..100).max_by_key(|&unit| wide.cost(unit)).unwrap();
        let (mut counter, stop) = (Counter::new(Kernel::best()).unwrap(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            let counting = scope.spawn(|| counter.count_with(&wide, longest, engine, &stop));
            std::thread::sleep(std::time::Duration::from_millis(300));
            stop.store(true, std::sync::atomic::Ordering::Relaxed);
            assert_eq!(counting.join().unwrap(), Err(CountError::Stopped));
        });
        let subtotals = (0..small.units()).map(|unit| counter.count_with(&small, unit, engine, &GO_ON).unwrap());
        assert_eq!(subtotals.sum::<u128>(), 14_200);
    }
}

#[test]
fn big_boards_have_units_of_seconds_to_minutes() {
    for (scheme, n) in boards(24..=30) {
        let plan = planned(scheme, n, None);
        // A microsecond of cost takes two with AVX2.
        let mut seconds: Vec<f64> = (0..2000).map(|unit| plan.cost(unit) as f64 * 2e-6).collect();
        seconds.sort_by(f64::total_cmp);
        let (least, most) = if scheme == "checkerboard/2" { (0.9, 240.0) } else { (0.3, 600.0) };
        assert!(seconds[40] > least && seconds[1960] < most, "N={n}: {} to {} s", seconds[40], seconds[1960]);
    }
}
