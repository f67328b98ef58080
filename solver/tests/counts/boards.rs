//! Boards with given queens and blocked squares, against a naive search.

use nqueens_solver::{ProblemError, Square};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};

use super::*;

fn attack(a: Square, b: Square) -> bool {
    a.row == b.row || a.column == b.column || a.row.abs_diff(b.row) == a.column.abs_diff(b.column)
}

/// Every solution, in order, by comparing each queen with every other.
fn naive(problem: &Problem) -> Vec<Vec<u8>> {
    fn extend(
        problem: &Problem,
        given: &[Square],
        blocked: &[Square],
        placed: &mut Vec<Square>,
        found: &mut Vec<Vec<u8>>,
    ) {
        let row = placed.len() as u32;
        if row == problem.n() {
            return found.push(placed.iter().map(|queen| queen.column as u8).collect());
        }
        for square in (0..problem.n()).map(|column| Square { row, column }) {
            let is_white = (square.row + square.column).is_multiple_of(2);
            if problem.white_rows().is_none_or(|mask| (mask >> row & 1 == 1) == is_white)
                && !blocked.contains(&square)
                && !placed.iter().any(|&queen| attack(queen, square))
                && !given.iter().any(|&queen| queen != square && attack(queen, square))
            {
                placed.push(square);
                extend(problem, given, blocked, placed, found);
                placed.pop();
            }
        }
    }
    let mut found = Vec::new();
    extend(problem, &problem.queens(), &problem.blocked(), &mut Vec::new(), &mut found);
    found
}

/// Returns whether the board has solutions.
fn assert_matches_naive(problem: &Problem, random: &mut StdRng) -> bool {
    let expected = naive(problem);
    assert_eq!(
        problem.solutions().map(|solution| solution.columns().to_vec()).collect::<Vec<_>>(),
        expected,
        "{problem:?}"
    );
    for method in METHODS {
        let plan = Plan::new(problem, &options(method, None, Some(random.random_range(1..8)))).unwrap();
        for kernel in kernels() {
            assert_eq!(sums(&plan, kernel).total, expected.len() as u128, "{method}, {kernel}: {problem:?}");
        }
    }
    !expected.is_empty()
}

fn random_square(n: u32, random: &mut StdRng) -> Square {
    Square { row: random.random_range(0..n), column: random.random_range(0..n) }
}

/// A board with `given` random queens of one solution.
fn completable(n: u32, given: usize, random: &mut StdRng) -> Problem {
    let mut scattered = Problem::new(n).unwrap();
    loop {
        let next = scattered.clone().with_queen(random_square(n, random)).unwrap();
        let Some(solution) = next.solutions().next() else { continue };
        if next.queens().len() == n as usize / 3 {
            let mut queens: Vec<Square> =
                (0..).zip(solution.columns()).map(|(row, &column)| Square { row, column: column.into() }).collect();
            queens.shuffle(random);
            return queens.into_iter().take(given).try_fold(Problem::new(n).unwrap(), Problem::with_queen).unwrap();
        }
        scattered = next;
    }
}

#[test]
fn random_boards() {
    let mut random = StdRng::seed_from_u64(1);
    let mut solvable = 0;
    for _ in 0..250 {
        let n = random.random_range(1..=10);
        let mut problem = Problem::new(n).unwrap();
        for _ in 0..random.random_range(0..2 * n) {
            problem = problem.with_blocked(random_square(n, &mut random)).unwrap();
        }
        for _ in 0..random.random_range(0..3) {
            problem = problem.clone().with_queen(random_square(n, &mut random)).unwrap_or(problem);
        }
        solvable += usize::from(assert_matches_naive(&problem, &mut random));
    }
    assert!(solvable > 60, "only {solvable} boards had solutions");
}

#[test]
fn boards_with_each_group_of_symmetries() {
    type Map = fn(u32, u32, u32) -> (u32, u32);
    let flip_rows: Map = |last, row, column| (last - row, column);
    let flip_columns: Map = |last, row, column| (row, last - column);
    let transpose: Map = |_, row, column| (column, row);
    let other_diagonal: Map = |last, row, column| (last - column, last - row);
    let half_turn: Map = |last, row, column| (last - row, last - column);
    let quarter_turn: Map = |last, row, column| (column, last - row);
    let generators: [&[Map]; 9] = [
        &[flip_rows],
        &[flip_columns],
        &[transpose],
        &[other_diagonal],
        &[half_turn],
        &[quarter_turn],
        &[flip_rows, flip_columns],
        &[transpose, other_diagonal],
        &[quarter_turn, transpose],
    ];
    let mut random = StdRng::seed_from_u64(2);
    for maps in generators {
        let mut solvable = 0;
        for n in [4, 5, 6, 7, 8, 8, 9, 9, 10, 10, 11] {
            let mut blocked = vec![random_square(n, &mut random), random_square(n, &mut random)];
            for _ in 0..3 {
                for map in maps {
                    let images: Vec<_> = blocked.iter().map(|square| map(n - 1, square.row, square.column)).collect();
                    blocked.extend(images.into_iter().map(|(row, column)| Square { row, column }));
                }
            }
            let problem = blocked.into_iter().try_fold(Problem::new(n).unwrap(), Problem::with_blocked).unwrap();
            solvable += usize::from(assert_matches_naive(&problem, &mut random));
        }
        assert!(solvable >= 5);
    }
    let centre = Problem::new(11).unwrap().with_queen(Square { row: 5, column: 5 }).unwrap();
    assert!(assert_matches_naive(&centre, &mut random));
}

#[test]
fn every_set_of_white_rows() {
    let mut random = StdRng::seed_from_u64(3);
    for n in [7, 8] {
        let problems = (0..1 << n).map(|mask| Problem::new(n).unwrap().with_white_rows(mask).unwrap());
        assert!(problems.filter(|problem| assert_matches_naive(problem, &mut random)).count() > 8);
    }
}

#[test]
fn wide_boards_that_are_mostly_given() {
    let mut random = StdRng::seed_from_u64(4);
    for n in (17..=32).step_by(3).chain([30, 31]) {
        assert!(assert_matches_naive(&completable(n, n as usize - 11, &mut random), &mut random));
    }
}

#[test]
fn the_methods_agree_on_wide_boards_with_more_than_sixteen_open_rows() {
    let mut random = StdRng::seed_from_u64(5);
    for n in [29, 32] {
        let problem = completable(n, n as usize - 17, &mut random);
        let [prefix, checkerboard] = METHODS.map(|method| sums(&plan(&problem, method), Kernel::best()).total);
        assert!(prefix > 0);
        assert_eq!(prefix, checkerboard, "{problem:?}");
    }
}

#[test]
fn squares_have_chess_names() {
    assert_eq!(Square::parse("b4", 8), Ok(Square { row: 4, column: 1 }));
    assert_eq!(Square::parse("AF32", 32), Ok(Square { row: 0, column: 31 }));
    for square in (0..32 * 32).map(|index| Square { row: index / 32, column: index % 32 }) {
        assert_eq!(Square::parse(&square.name(32), 32), Ok(square));
    }
    for name in ["i1", "a9", "a0", "zzzzzzzzzz1", "a99999999999"] {
        assert!(matches!(Square::parse(name, 8), Err(ProblemError::OffBoard { .. })), "{name}");
    }
    for name in ["", "b", "4", "4b", "b-4", "b+4", "é4"] {
        assert!(matches!(Square::parse(name, 8), Err(ProblemError::NotASquare { .. })), "{name}");
    }
}

#[test]
fn impossible_problems_are_refused() {
    let (board, corner) = (Problem::new(8).unwrap(), Square { row: 7, column: 0 });
    let message = |result: Result<Problem, ProblemError>| result.unwrap_err().to_string();
    assert!(message(Problem::new(33)).contains("0 to 32"));
    assert!(message(board.clone().with_queen(Square { row: 8, column: 0 })).contains("a1 to h8"));
    assert!(message(board.clone().with_blocked(corner).unwrap().with_queen(corner)).contains("a1 is blocked"));
    assert!(message(board.clone().with_white_rows(0x100)).contains("at most ff"));
    assert!(message(board.clone().with_queen(corner).unwrap().with_distinct()).contains("given queens"));
    assert!(message(board.with_distinct().unwrap().with_blocked(corner)).contains("but its image"));
}
