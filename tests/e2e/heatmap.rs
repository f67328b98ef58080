//! `heatmap`. The library's own tests compare its counts with listed solutions.

use serde_json::json;

use crate::support::{run, run_with_input};

#[test]
fn every_format_has_the_counts_with_the_top_row_first() {
    let board = "4 --block b4";
    assert_eq!(run(&format!("heatmap {board} --format csv")).ok(), "0,0,1,0\n1,0,0,0\n0,0,0,1\n0,1,0,0");
    assert_eq!(
        run(&format!("heatmap {board}")).ok(),
        " 4   0  0  1  0\n 3   1  0  0  0\n 2   0  0  0  1\n 1   0  1  0  0\n     a  b  c  d\ntotal: 1"
    );
    let report = run(&format!("heatmap {board} --json")).json();
    assert_eq!((&report["solutions"], &report["rows"][0]), (&json!("1"), &json!(["0", "0", "1", "0"])));
    let picture = run(&format!("heatmap {board} --format svg")).ok();
    assert!(picture.starts_with("<svg") && picture.contains("<title>c4: 1</title>"), "{picture}");
    assert_eq!(picture.matches("class=\"blocked\"").count(), 1);
}

#[test]
fn it_takes_any_board() {
    assert!(run_with_input("heatmap --board - --format csv", "2Q5/8/8/1Q6/8/8/8/8").ok().starts_with("0,0,2,0,"));
    assert_eq!(run("heatmap 0 --format csv").ok(), "");
    assert_eq!(run("heatmap 2 --format csv").ok(), "0,0\n0,0");
    assert!(run("heatmap 3 --format svg").ok().contains("the 0 solutions"));
    run("heatmap 8 --distinct").fails(2, &["distinct"]);
}

#[test]
fn one_row_is_that_row_of_the_whole() {
    for board in ["8", "7 --queen b3 --block g7"] {
        for (row, counts) in run(&format!("heatmap {board} --format csv")).ok().lines().enumerate() {
            assert_eq!(run(&format!("heatmap {board} --row {row} --format csv")).ok(), counts);
        }
    }
    run("heatmap 8 --row 8").fails(2, &["row 8"]);
}
