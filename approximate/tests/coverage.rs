//! Approximations against exact counts.

use nqueens_approximate::{Sampler, check};
use nqueens_solver::{Answer, Problem, Square, Sums, count};
use rand_pcg::{
    Pcg64Mcg,
    rand_core::{RngCore, SeedableRng},
};

/// Boards of every kind, from ones with millions of solutions to ones with none.
fn boards(seed: u64) -> impl Iterator<Item = Problem> {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let mut below = move |limit: u32| random.next_u32() % limit;
    std::iter::repeat_with(move || {
        let (kind, mut n) = (below(4), 8 + below(9));
        n += if kind == 0 { below(17) } else { 0 };
        let mut problem = Problem::new(n).unwrap();
        let squares = Vec::from_iter((0..n * n).map(|_| Square { row: below(n), column: below(n) }));
        if kind == 0 {
            let given = n.saturating_sub(12 + below(6)) as usize;
            for square in squares {
                let more = problem.clone().with_queen(square).unwrap();
                problem = if more.queens().len() <= given && more.attacking_pair().is_none() { more } else { problem };
            }
            return problem;
        }
        let blocked = &squares[..below(n * n) as usize];
        problem = blocked.iter().try_fold(problem, |problem, &square| problem.with_blocked(square)).unwrap();
        let white_rows = (0b11 << (2 * below(n / 2)) | 0b11 << (2 * below(n / 2)) | 0b11 << (2 * below(n / 2))) as u64;
        if kind == 1 && n % 2 == 0 { problem.with_white_rows(white_rows).unwrap() } else { problem }
    })
}

fn answer(problem: &Problem, total: u128) -> Answer {
    Answer::new(problem, Sums { total, ..Sums::default() }).unwrap()
}

/// The share of the seeds with an interval in which that holds the count, and how many seeds had one.
fn coverage(problem: &Problem, total: u128, samples: u64, seeds: u64) -> (f64, usize) {
    let sampler = Sampler::of(problem);
    let intervals = (0..seeds).filter_map(|seed| sampler.draw(seed, 0..samples).approximation().interval);
    let covers = Vec::from_iter(intervals.map(|[low, high]| (low.to_f64()..=high.to_f64()).contains(&(total as f64))));
    (covers.iter().filter(|&&covers| covers).count() as f64 / covers.len() as f64, covers.len())
}

#[test]
fn the_interval_covers_the_truth_in_about_19_seeds_of_20() {
    let (share, intervals) = coverage(&Problem::new(20).unwrap(), 39_029_188_884, 40, 400);
    assert!(intervals > 390 && (0.92..0.98).contains(&share), "{share} of {intervals}");
}

#[test]
fn too_few_samples_give_no_interval() {
    let approximation = Sampler::of_empty_board(20, false).unwrap().draw(0, 0..20).approximation();
    assert!(approximation.interval.is_none() && approximation.estimate.to_f64() > 3e10);
}

#[test]
fn a_sound_count_of_any_board_passes_and_three_times_as_much_fails() {
    let mut judged = 0;
    for problem in boards(1).filter(|problem| !Answer::is_in_oeis(problem)).take(120) {
        let total = count(&problem).unwrap();
        let passed =
            check(&problem, &answer(&problem, total), 0).unwrap_or_else(|error| panic!("{problem:?}: {error}"));
        if passed.is_some() {
            assert!(check(&problem, &answer(&problem, 3 * total + 1), 0).is_err(), "{problem:?}");
            judged += 1;
        }
    }
    assert!(judged >= 100, "only {judged} were judged");
}

#[test]
fn a_tenth_of_a_big_count_is_missed_by_nobody() {
    let problem = Problem::new(28).unwrap();
    let with = |total| check(&problem, &answer(&problem, total), u128::MAX).map_err(|error| error.to_string());
    assert!(with(2_564_269_152_506_723_840).unwrap().is_some());
    let error = with(2_300_000_000_000_000_000).unwrap_err();
    assert!(error.contains("2300000000000000000") && error.contains("gives 2.5"), "{error}");
}

#[test]
fn a_thin_sample_fails_nothing() {
    let is_thin = |problem: &Problem| Sampler::of(problem).draw(1, 0..150).approximation().interval.is_none();
    let problem = boards(2).find(is_thin).unwrap();
    assert!(check(&problem, &answer(&problem, 1 << 40), 0).unwrap().is_none());
}

#[test]
fn distinct_solutions_are_judged_with_their_symmetric_ones() {
    let (mut random, mut covered, mut judged) = (Pcg64Mcg::seed_from_u64(4), 0, 0);
    for round in 0..120 {
        let (n, mut problem) = (round % 18, Problem::new(round % 18).unwrap());
        for _ in 0..random.next_u32() % (n * n / 6 + 1) + n.saturating_sub(13) * 4 {
            let [one, other] = [0; 2].map(|_| random.next_u32() % n).map(|line| [line, n - 1 - line]);
            for (row, column) in one.into_iter().flat_map(|a| other.into_iter().flat_map(move |b| [(a, b), (b, a)])) {
                problem = problem.with_blocked(Square { row, column }).unwrap();
            }
        }
        let problem = problem.with_distinct().unwrap();
        let classes = count(&problem).unwrap();
        let Some([low, high]) = Sampler::of(&problem).draw(0, 0..200).approximation().interval else { continue };
        judged += 1;
        covered += u32::from((low.to_f64().round()..=high.to_f64().round()).contains(&(classes as f64)));
    }
    assert!(judged > 110 && covered + 6 > judged, "{covered} of {judged}");

    // OEIS A225740 has the total, but not its symmetric part.
    let mut lines = Square::parse_lines("diagonals", 16).unwrap().into_iter();
    let problem =
        lines.try_fold(Problem::new(16).unwrap(), Problem::with_blocked_line).unwrap().with_distinct().unwrap();
    let forged = Answer::new(&problem, Sums { total: 454_376, half_turn: 400_000, quarter_turn: 0 }).unwrap();
    assert!(check(&problem, &forged, 0).is_err());
}

/// The figures of docs/performance.md.
#[test]
#[ignore = "it takes a minute"]
fn coverage_by_the_number_of_solutions() {
    let mut by_digits = std::collections::BTreeMap::<u32, [f64; 4]>::new();
    for problem in boards(3).filter(|problem| !Sampler::of(problem).draw(0, 0..1).is_exact()).take(300) {
        let total = count(&problem).unwrap();
        let (share, intervals) = coverage(&problem, total, 200, 20);
        let [boards, seeds, given, covered] = by_digits.entry(total.max(1).ilog10() / 2 * 2).or_default();
        (*boards, *seeds, *given) = (*boards + 1.0, *seeds + 20.0, *given + intervals as f64);
        *covered += if intervals > 0 { share * intervals as f64 } else { 0.0 };
    }
    for (digits, [boards, seeds, given, covered]) in by_digits {
        println!("from 1e{digits}: {boards} boards, {given} intervals in {seeds} seeds, {:.3} cover", covered / given);
        assert!(given < 400.0 || (0.92..0.98).contains(&(covered / given)));
    }
}
