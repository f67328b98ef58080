//! `find` and `check`. The library's own tests set `find` against the listing of solutions.

use serde_json::json;

use crate::support::{Folder, run, run_with_input, utf16};

fn columns(arguments: &str) -> Vec<usize> {
    run(arguments).ok().split(' ').map(|column| column.parse().unwrap()).collect()
}

#[test]
fn check_reads_every_format_that_find_and_solutions_print() {
    for format in ["columns", "json", "board", "svg"] {
        for (board, n) in [("1", 1), ("8 --queen b4 --block diagonals", 8), ("100 --block diagonals", 100)] {
            let found = run(&format!("find {board} --format {format}")).ok();
            assert_eq!(run_with_input("check", found).ok(), format!("it is a solution of N={n}"), "{format}");
        }
        let all = run(&format!("solutions 8 --format {format}")).ok();
        assert_eq!(run_with_input("check", utf16(&all.replace('\n', "\r\n"))).ok(), "all 92 are solutions of N=8");
    }
}

#[test]
fn a_big_solution_has_its_given_queens_and_follows_its_seed() {
    // Column b is closed but for two squares, and the given queens hold both their rows.
    run("find 100000 --queen c1,a100000 --block b2-b99999").fails(1, &["no solution"]);
    let find = |seed| columns(&format!("find 100000 --queen c1,a100000 --block b9-b99999 --seed {seed}"));
    let solution = find(1);
    assert_eq!((solution.len(), solution[0], solution[99_999]), (100_000, 0, 2));
    assert!(solution[99_992..].contains(&1));
    assert!(solution == find(1) && solution != find(2));
}

#[test]
fn no_solution_is_said_only_with_a_proof() {
    for board in ["3", "6 --queen a1", "1000 --queen a1,c3"] {
        run(&format!("find {board}")).fails(1, &["there is no solution"]);
    }
    let outcome = run("find 10000000 --block diagonals --timeout 1ms");
    outcome.fails(1, &["gave up"]);
    assert!(!outcome.stderr.contains("no solution"), "{outcome:?}");
    run("find 10000001").fails(2, &["10000000"]);
    run("find 2000 --format svg").fails(2, &["N=1000"]);
}

#[test]
fn check_names_two_queens_that_attack_each_other() {
    run_with_input("check", "1 3 2 0").fails(1, &["d3 (row 1, column 3)", "c2 (row 2, column 2)", "diagonal"]);
    run_with_input("check", "1 3 0 2\n2 0 3 2").fails(1, &["number 2 of 2", "column"]);
    run_with_input("check", ".Q..\n....\n....\n....").fails(1, &["needs 4 queens"]);
    run_with_input("check --symbols queen=X", "X...\n...X\n.X..\n..X.").fails(1, &["b2", "c1"]);
    run_with_input("check", "1 3 0 9").fails(2, &["column 9"]);

    let mut solution = columns("find 50000");
    solution[40_000] = solution[7];
    let outcome = run_with_input("check --json", format!("{solution:?}"));
    let verdict: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    let attacking = [7, 40_000].map(|row| json!({"row": row, "column": solution[7]}));
    assert_eq!((outcome.status, &verdict["ok"], &verdict["attacking"]), (Some(1), &json!(false), &json!(attacking)));
}

#[test]
fn check_refuses_a_file_past_its_limit() {
    let folder = Folder::new();
    std::fs::File::create(folder.path().join("huge")).unwrap().set_len(1 << 36).unwrap();
    run(&format!("check {}", folder.arg("huge"))).fails(2, &["200 MiB"]);
}
