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
fn a_solution_reads_back_in_every_format() {
    for problem in ["0", "1", "4", "13 --block a13", "32 --queen b32,d31,f30,h29,j28,l27,n26,p25,r24,t23,v22,x21"] {
        let columns = run(&format!("solutions {problem} --limit 1")).ok();
        for format in ["columns", "json", "board"] {
            let written = run(&format!("solutions {problem} --limit 1 --format {format}")).stdout;
            // An empty line is a board only where N=0 is given.
            let n = if written == "\n" { "0" } else { "" };
            assert_eq!(run_with_input(&format!("count {n} --board -"), &written).ok(), "1");
            assert_eq!(run_with_input(&format!("solutions {n} --board -"), &written).ok(), columns);
        }
    }
}

#[test]
fn files_from_the_field_give_their_counts() {
    let stars = "........\n....*...\n........\n.**.....\n........\n........\n......*.\n........\n";
    let sheet = NAUCK.lines().map(|row| row.chars().map(String::from).collect::<Vec<_>>().join(",") + "\n");
    for (text, flags, count) in [
        (stars, "", "55"),
        ("2Q5/8/8/1Q6/8/8/8/8\n", "", "2"),
        ("b4 d5\n", "8", "2"),
        ("letting n =  8\nletting init =  [[0, 2], [3, 1]]\n", "", "2"),
        ("letting n = 10\nletting blocks = [[1, 5], [2, 2], [3, 9], [6, 4], [8, 8], [10, 1]]\n", "", "384"),
        ("n =  9\nnumdiags =  3\ndiags =  [[3, 1], [13, 1],\n          [11, 0]]\n", "", "38"),
        (&(sheet.collect::<String>() + &",,,,,,,\n".repeat(1000)), "", "2"),
        (&NAUCK.replace('Q', "1").replace('.', "0"), "--symbols queen=1,free=0", "2"),
    ] {
        for bytes in [text.as_bytes().to_vec(), utf16(&text.replace('\n', "\r\n"))] {
            let outcome = run_with_input(&format!("count {flags} --board -"), bytes);
            assert_eq!((outcome.ok().as_str(), outcome.stderr.as_str()), (count, ""), "{text}");
        }
    }
    run_with_input("count --board -", "8 3\n0 3\n3 1\n6 6\n0 0\n").fails(2, &["list of coordinates", "FEN"]);
}

#[test]
fn an_ambiguous_board_is_refused_and_each_flag_gives_its_count() {
    let x_is_queen = run("solutions 8 --queen c8,e7,h6 --limit 1 --format board").stdout.replace('Q', "X");
    let shaded = NAUCK.char_indices().map(|(at, mark)| if mark == '.' && at % 2 == 1 { '#' } else { mark });
    for (text, ours, symbols, theirs) in [
        (x_is_queen, "38", "queen=X", "1"),
        (NAUCK.replace('.', "X"), "0", "free=X", "2"),
        (shaded.collect(), "0", "free=#", "2"),
    ] {
        let blocked = format!("blocked={}", symbols.split_once('=').unwrap().1);
        run_with_input("count --board -", &text).fails(2, &[&format!("--symbols '{symbols}'"), &blocked]);
        for (symbols, count) in [(symbols, theirs), (&blocked, ours)] {
            let told = run_with_input(&format!("count --board - --symbols {symbols}"), &text);
            assert_eq!((told.ok().as_str(), told.stderr.as_str()), (count, ""));
        }
    }
    let stars_are_free = "5\n.****\n*****\n*****\n*****\n*****\n";
    run_with_input("count --board -", stars_are_free).fails(2, &["--symbols 'free=*,blocked=.'"]);
    assert_eq!(run_with_input("count --board - --symbols free=*,blocked=.", stars_are_free).ok(), "8");
    run_with_input("count --board -", "5 1 0 0 0 0\n").fails(2, &["give 5 as N"]);
    assert_eq!(run_with_input("count 5 --board -", "5 1 0 0 0 0\n").ok(), "2");
    run("count 8 --symbols queen=X").fails(2, &["--board"]);
    run("count --board - --symbols king=K").fails(2, &["king=K", "queen="]);
}

#[test]
fn a_mask_that_can_hold_nothing_is_warned_of() {
    let outcome = run("count 8 --white-rows 15");
    assert!(outcome.ok() == "0" && outcome.stderr.contains("3 even and 0 odd"), "{outcome:?}");
    assert_eq!(run("count 8 --white-rows 3c").stderr, "");
}

#[test]
fn distinct_lists_one_of_each_class() {
    assert_eq!(run("solutions 5 --distinct").ok(), "0 2 4 1 3\n1 4 2 0 3");
    assert_eq!(run("solutions 10 --distinct").ok().lines().count(), 92);
    run("solutions 8 --distinct --queen a1").fails(2, &["given queens"]);
}

#[test]
fn a_seed_fixes_the_draws() {
    let drawn = run("solutions 14 --block a14 --random 3 --seed 7").ok();
    assert_eq!(run("solutions 14 --block a14 --random 3 --seed 7 --threads 1 --kernel portable").ok(), drawn);
    assert_ne!(run("solutions 14 --block a14 --random 3 --seed 8").ok(), drawn);
    assert_eq!(run_with_input("count --batch --block a14", &drawn).ok().matches("N=14\t1").count(), 3);
    assert_eq!(run("solutions 8 --random 2 --seed 1").ok(), "1 7 5 0 2 4 6 3\n0 4 7 5 2 6 1 3");

    let unseeded = run("solutions 9 --random 5");
    let seed = unseeded.stderr.split_whitespace().last().unwrap();
    assert_eq!(run(&format!("solutions 9 --random 5 --seed {seed}")).ok(), unseeded.ok());
    assert!(run("solutions 3 --random 2 --seed 1").stderr.contains("no solution"));
}
