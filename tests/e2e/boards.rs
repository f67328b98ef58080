//! Given queens, blocked squares, board files and `solutions`. The reader's own tests have every spelling.

use crate::support::{Folder, run, run_with_input, utf16};

/// Nauck's puzzle of 1850: queens on b4 and d5.
const NAUCK: &str = "........\n........\n........\n...Q....\n.Q......\n........\n........\n........\n";

#[test]
fn naucks_puzzle_has_two_solutions_however_it_is_given() {
    assert_eq!(run("count 8 --queen b4 --queen d5").ok(), "2");
    assert_eq!(run("count 8 --queen B4,d5").ok(), "2");
    let expected = run("solutions 8 --queen b4 --queen d5").ok();
    assert_eq!(expected.lines().count(), 2);

    let folder = Folder::new();
    let sheet = "Nauck\r\n,,,,,,,\r\n,,,,,,,\r\n,,,,,,,\r\n,,,♛,,,,\r\n,♛,,,,,,\r\n,,,,,,,\r\n,,,,,,,\r\n,,,,,,,\r\n";
    for content in [NAUCK.as_bytes().to_vec(), utf16(sheet)] {
        let file = folder.write("a board.txt", &content);
        assert_eq!(run(&format!("count 8 --board {file}")).ok(), "2");
        assert_eq!(run_with_input("solutions --board -", content).ok(), expected);
    }
    assert_eq!(run_with_input("solutions --board - --queen d5", NAUCK.replacen('Q', ".", 1)).ok(), expected);
}

#[test]
fn a_square_is_either_used_or_blocked() {
    let count = |flags: &str| run(&format!("count 10 {flags}")).ok().parse::<u32>().unwrap();
    assert_eq!(count("--queen c7") + count("--block c7"), 724);
}

#[test]
fn attacking_queens_count_zero_with_a_warning() {
    let outcome = run("count 8 --queen a1 --queen h8");
    assert_eq!(outcome.ok(), "0");
    assert!(["warning", "a1", "h8"].iter().all(|word| outcome.stderr.contains(word)), "{outcome:?}");
}

#[test]
fn bad_boards_are_refused() {
    run("count 8 --queen i1").fails(2, &["i1"]);
    run("count 8 --block a9").fails(2, &["a9"]);
    run("count 8 --queen b4 --block b4").fails(2, &["b4", "blocked"]);
    run("count --board no-such-file").fails(2, &["no-such-file"]);
    run_with_input("count 9 --board -", NAUCK).fails(2, &["N=8", "N=9"]);
    run_with_input("count --board - --block d5", NAUCK).fails(2, &["d5", "blocked"]);
    run_with_input("count --board -", NAUCK.replacen('Q', "K", 1)).fails(2, &["line 4, column 4", "'K'"]);
    run_with_input("count --board -", NAUCK.replacen('Q', "", 1)).fails(2, &["line 4", "ragged"]);
    run_with_input("count --board -", NAUCK.replace('Q', "1").replace('.', "0")).fails(2, &["ambiguous"]);
    run_with_input("count --board - --queen a1", "1 ..\n2 ..\n").fails(2, &["labels", "ambiguous"]);
    run("count --board /dev/zero").fails(2, &["too large"]);
}

#[test]
fn solutions_come_in_order_in_every_format() {
    assert_eq!(run("solutions 4").ok(), "1 3 0 2\n2 0 3 1");
    assert_eq!(run("solutions 4 --json").ok(), "{\"columns\":[1,3,0,2]}\n{\"columns\":[2,0,3,1]}");
    assert_eq!(run("solutions 4 --block b4 --format board").ok(), ". x Q .\nQ . . .\n. . . Q\n. Q . .");
    assert_eq!(run("solutions 3").stdout, "");
    assert_eq!(run("solutions 8 --limit 0").stdout, "");
    assert_eq!(run("solutions 16 --limit 3").ok().lines().count(), 3);
    let all = run("solutions 9").ok();
    assert!(all.lines().count() == 352 && all.lines().is_sorted_by(|a, b| a < b));
}

#[test]
fn a_drawn_solution_reads_back() {
    for problem in ["0", "1", "13 --block a13"] {
        let drawn = run(&format!("solutions {problem} --limit 1 --format board")).stdout;
        assert_eq!(run_with_input("count --board -", &drawn).ok(), "1");
        assert_eq!(
            run_with_input("solutions --board -", &drawn).ok(),
            run(&format!("solutions {problem} --limit 1")).ok()
        );
    }
}
