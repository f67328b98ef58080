//! Empty boards, against published counts.

use nqueens_solver::{AnswerError, Check, Square};

use super::*;

/// OEIS A000170.
const TOTALS: [u128; 18] =
    [1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512, 95815104];

fn empty(n: u32) -> Problem {
    Problem::new(n).unwrap()
}

#[test]
fn every_method_and_kernel_gives_the_oeis_totals() {
    for kernel in kernels() {
        for n in 0..=if kernel == Kernel::Plain { 14 } else { 17 } {
            for method in METHODS {
                assert_eq!(
                    sums(&plan(&empty(n), method), kernel).total,
                    TOTALS[n as usize],
                    "N={n}, {method}, {kernel}"
                );
            }
        }
    }
}

#[test]
fn every_prefix_depth_gives_the_same_total() {
    for n in [0, 1, 2, 3, 4, 5, 8, 11] {
        for depth in 0..=n {
            let plan = Plan::new(&empty(n), &options(Method::Prefix, Some(depth), None)).unwrap();
            assert!(plan.prefix_depth().unwrap() >= depth);
            assert_eq!(sums(&plan, Kernel::best()).total, TOTALS[n as usize], "N={n}, depth {depth}");
        }
    }
    // Too many prefixes to list.
    let plan = Plan::new(&empty(14), &options(Method::Prefix, Some(9), Some(20_000))).unwrap();
    assert_eq!(sums(&plan, Kernel::best()).total, TOTALS[14]);
}

#[test]
fn every_granularity_gives_the_same_total() {
    for (n, method) in
        [(9, Method::Prefix), (12, Method::Prefix), (15, Method::Checkerboard), (16, Method::Checkerboard)]
    {
        for units in [1, 2, 7, 100, 5000] {
            let plan = Plan::new(&empty(n), &options(method, None, Some(units))).unwrap();
            assert_eq!(sums(&plan, Kernel::best()).total, TOTALS[n as usize], "N={n}, {method}, {units} units");
        }
    }
}

#[test]
fn distinct_solutions_follow_from_the_symmetric_ones() {
    // OEIS A002562, A032522 and A033148.
    let published = [
        (0, 1, 1, 1),
        (1, 1, 1, 1),
        (2, 0, 0, 0),
        (4, 1, 2, 2),
        (5, 2, 2, 2),
        (6, 1, 4, 0),
        (8, 12, 4, 0),
        (12, 1787, 80, 8),
        (13, 9233, 136, 8),
        (16, 1846955, 3000, 64),
        (17, 11977939, 8152, 128),
    ];
    for (n, distinct, half_turn, quarter_turn) in published {
        for method in METHODS {
            let plan = plan(&empty(n).with_distinct().unwrap(), method);
            let answer = plan.answer(&sums(&plan, Kernel::best())).unwrap();
            assert_eq!(
                (answer.solutions, answer.sums.half_turn, answer.sums.quarter_turn),
                (distinct, half_turn, quarter_turn),
                "N={n}"
            );
        }
    }
}

#[test]
fn symmetric_solutions_are_counted_in_units_too() {
    let plan = plan(&empty(21).with_distinct().unwrap(), Method::Checkerboard);
    let (mut sums, mut units) = (Sums::default(), 0);
    for unit in (0..plan.units()).filter(|&unit| plan.part(unit) != nqueens_solver::Part::Total) {
        sums.add(plan.part(unit), subtotal(&plan, unit, Kernel::best())).unwrap();
        units += 1;
    }
    assert!(units > 10);
    assert_eq!((sums.half_turn, sums.quarter_turn), (375_664, 704));
}

#[test]
fn completions_of_a_row_add_up_to_the_total() {
    let completions = |n, row, method| -> Vec<u128> {
        let with_queen = |column| empty(n).with_queen(Square { row, column }).unwrap();
        (0..n).map(|column| sums(&plan(&with_queen(column), method), Kernel::best()).total).collect()
    };
    for method in METHODS {
        // OEIS A059963.
        assert_eq!(completions(8, 0, method), [4, 8, 16, 18, 18, 16, 8, 4]);
        for (n, row) in [(13, 6), (14, 3), (15, 0)] {
            assert_eq!(completions(n, row, method).iter().sum::<u128>(), TOTALS[n as usize]);
        }
    }
}

#[test]
fn row_sets_match_a_separate_tally() {
    let count =
        |n, mask, kernel| sums(&plan(&empty(n).with_white_rows(mask).unwrap(), Method::Checkerboard), kernel).total;
    for kernel in kernels() {
        assert_eq!(count(22, 0x1b649b, kernel), 14_989_808);
        assert_eq!(count(22, 0x1b649a, kernel), 0, "the parity rule is broken");
    }
    for kernel in kernels().filter(|&kernel| kernel != Kernel::Plain) {
        assert_eq!(count(24, 0x6d9266, kernel), 320_868_776);
        assert_eq!(count(25, 0x13cc333, kernel), 1_400_827_082);
    }
    assert_eq!(count(26, 0x1b6499b, Kernel::best()), 7_572_617_532);
}

#[test]
fn totals_are_checked_against_published_ones() {
    let check = |n, total| {
        plan(&empty(n), Method::Checkerboard).answer(&Sums { total, ..Sums::default() }).map(|answer| answer.check)
    };
    assert_eq!(check(8, 92), Ok(Check::MatchesOeis));
    assert!(matches!(check(24, 227_514_171_973_736 - (182 << 32)), Err(AnswerError::ContradictsOeis { .. })));
    assert_eq!(check(28, 2_564_269_152_506_723_832), Ok(Check::MatchesClaim));
    assert_eq!(check(29, 8), Ok(Check::DiffersFromClaim { claimed: 28_898_919_943_828_158_328 }));
    assert_eq!(check(30, 8), Ok(Check::Unknown));

    let distinct = plan(&empty(8).with_distinct().unwrap(), Method::Prefix);
    let answer = |half_turn| distinct.answer(&Sums { total: 92, half_turn, quarter_turn: 0 });
    assert!(matches!(answer(5), Err(AnswerError::NotWholeClasses { .. })));
    assert!(matches!(answer(12), Err(AnswerError::ContradictsOeis { sequence: "A002562", .. })));
}

#[test]
fn every_kernel_passes_its_self_test() {
    for kernel in kernels() {
        assert_eq!(Counter::new(kernel).unwrap().self_test(), Ok(()));
    }
}
