//! `verify --format`: the files of ColorSplit and pnqueens.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::{run, run_with_input};

/// Sums from results/ of SergeyChere/colorsplit-nqueens. The times are made up.
const CHUNKS_25: &str = "4072 930520 17 ok\n4095 0 0 ok\n";

/// A whole log in pnqueens' form, made from the listed solutions and not by the code under test.
fn row_set_log(n: u32) -> String {
    let mut counts = BTreeMap::<u32, u32>::new();
    for solution in run(&format!("solutions {n} --json")).ok().lines() {
        let columns = solution.split(|c: char| !c.is_ascii_digit()).filter_map(|column| column.parse::<u32>().ok());
        let white_rows = (0..).zip(columns).filter(|(row, column)| (row + column) % 2 == 0);
        *counts.entry(white_rows.map(|(row, _)| 1 << row).sum()).or_default() += 1;
    }
    let mut log = format!("# pnqueens n={n} stride=1 phase=0\nn,rowset_hex,weight,count,even_leaves,odd_leaves\n");
    for rows in (0..1u32 << n).filter(|rows| (rows & 0x5555).count_ones() == (rows & 0xaaaa).count_ones() + n % 2) {
        let mut orbit = vec![rows, rows.reverse_bits() >> (32 - n)];
        if n.is_multiple_of(2) {
            orbit.extend([orbit[0], orbit[1]].map(|rows| rows ^ ((1 << n) - 1)));
        }
        orbit.sort_unstable();
        orbit.dedup();
        if orbit[0] == rows {
            log += &format!("{n},{rows:08x},{},{},1,1\n", orbit.len(), counts.get(&rows).unwrap_or(&0));
        }
    }
    log
}

#[test]
fn a_whole_row_set_log_adds_up_and_recounts() {
    for (n, solutions) in [(9, "352"), (10, "724")] {
        let log = row_set_log(n);
        for engine in ["other", "join", "plain"] {
            let report =
                run_with_input(&format!("verify --format pnqueens - --recount all --engine {engine} --json"), &log)
                    .json();
            assert_eq!(
                (&report["solutions"], &report["unitsMatched"]),
                (&json!(solutions), &json!(log.lines().count() - 2))
            );
        }
        let joined = format!("{log}{}", log.replace(",1,1\n", "\n").replace(",even_leaves,odd_leaves", ""));
        for same in [joined, format!("\u{feff}{}", log.replace(',', ";").replace('\n', "\r\n"))] {
            assert_eq!(run_with_input("verify --format pnqueens - --json", same).json()["solutions"], solutions);
        }
    }
}

#[test]
fn faults_in_a_row_set_log_are_named() {
    let log = row_set_log(8);
    let line = log.lines().find(|line| line.starts_with("8,00000003,4,0,")).unwrap();
    let with =
        |new: &str, flags: &str| run_with_input(&format!("verify --format pnqueens - {flags}"), log.replace(line, new));
    with("", "").fails(1, &["row set 3 is missing", "--partial"]);
    assert!(with("", "--partial").ok().contains("92 (a part"));
    with("8,3,2,4,1,1", "").fails(1, &["row set 3 has weight 2"]);
    with("8,3,4,2,1,1", "").fails(1, &["100", "OEIS"]);
    with("8,3,4,2,1,1", "--unit 0xC0").fails(1, &["row set 3 is wrong", "gives 0"]);
    with("8,3,4,0,1,1\n8,c0,4,2,1,1", "").fails(1, &["row set 3 is in conflict"]);
    with("8,7,4,0,1,1", "--partial").fails(1, &["row set 7", "not one of N=8"]);
    for damaged in ["8,3,4,x,1,1", "8,3,4,\"1,234\",1,1", "#N/A,3,4,0,1,1"] {
        with(damaged, "--partial").fails(1, &["is not a row set"]);
    }
    with("9,1,2,0,1,1", "--partial").fails(2, &["N=8", "N=9", "--n"]);

    // The count of the last line has lost digits, and must not be read as a smaller one.
    let cut =
        run_with_input("verify --format pnqueens - --partial --recount all", "22,1b649b,4,14989808,1,1\n22,3,4,14");
    assert!(cut.ok().contains("59959232") && cut.stderr.contains("cut short"), "{cut:?}");
}

#[test]
fn a_table_of_row_sets_needs_no_weights() {
    let verify = |solutions: u32| {
        let table = format!("n,white_rows_hex,solutions\n22,1b649b,{solutions}\n24,6d9266,320868776\n");
        run_with_input("verify --format pnqueens - --n 22 --partial --recount all", table)
    };
    assert!(verify(14_989_808).ok().contains("all match"));
    verify(14_989_816).fails(1, &["is wrong", "gives 14989808"]);
}

#[test]
fn published_chunks_are_reproduced() {
    let verify = |flags: &str, file: &str| run_with_input(&format!("verify --format colorsplit - {flags}"), file);
    let table = "n,chunk,weighted_sum\n25,4072,930520\n28,2047,1968\n25,4095,0\n";
    for file in [CHUNKS_25, table] {
        let report = verify("--n 25 --partial --recount all --json", file).json();
        assert_eq!((&report["partialSolutions"], &report["unitsMatched"]), (&json!("930520"), &json!(2)));
    }
    verify("--n 25 --partial --unit 4072", &CHUNKS_25.replace("520", "528"))
        .fails(1, &["chunk 4072 is wrong", "930520"]);
    verify("--n 25", CHUNKS_25).fails(1, &["chunk 0 is missing (the first of 4094)"]);
    verify("--partial", CHUNKS_25).fails(2, &["--n"]);
    verify("--n 26 --partial", table).fails(2, &["no line of N=26"]);
    verify("--n 28 --partial", &table.replace("1968", "NaN")).fails(2, &["no line of N=28", "line 3 is not a chunk"]);
    verify("--n 25 --partial --unit 4072 --engine plain", CHUNKS_25).fails(2, &["plain", "join"]);
    verify("--n 25", "{\"unit\":0}").fails(2, &["CHUNK SUM", "line 1"]);
}

#[test]
fn a_whole_checkpoint_file_is_compared_with_the_claim() {
    let verify = |chunk: u64, sum: u64| {
        let file: String = (0..4096).map(|k| format!("{k} {} 1 ok\n", if k == chunk { sum } else { 0 })).collect();
        run_with_input("verify --format colorsplit --n 28 -", file)
    };
    const CLAIM: u64 = 2_564_269_152_506_723_832;
    assert!(verify(0, CLAIM).ok().contains("2564269152506723832 (matches the published claim"));
    verify(0, CLAIM + 8).fails(1, &["the published claim is 2564269152506723832"]);
    verify(0, CLAIM + 4).fails(1, &["modulo 8"]);
    verify(2048, CLAIM).fails(1, &["chunk 2048 is wrong"]);
}
