//! Ranges of N, and boards that are described alike at every N.

use crate::support::{Cluster, run, run_with_input};

#[test]
fn a_range_has_a_line_for_each_size_in_every_format() {
    assert_eq!(run("count 3..5").ok(), "N=3\t0\nN=4\t2\nN=5\t10");
    assert_eq!(run("count 7..8 --distinct --format csv").ok(), "n,solutions\n7,6\n8,12");
    assert_eq!(run("count 8 --format bfile").ok(), "8 92");
    let json = run("count 5..6 --json").ok();
    let counts = json.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["solutions"].clone());
    assert_eq!(Vec::from_iter(counts), ["10", "4"]);

    run("count 9..8").fails(2, &["must rise"]);
    run("count 4..8 --scheme checkerboard/3").fails(2, &["N=5"]);
    run("count 30..33").fails(2, &["32"]);
    run("count 1..8 --queen d4").fails(2, &["N=1", "d4"]);
    run_with_input("count --batch --format bfile", "8").fails(2, &["range"]);
}

#[test]
fn a_cluster_gives_the_same_b_file_as_one_machine() {
    let (cluster, sequence) = (Cluster::start(""), "10..13 --block diagonals --format bfile");
    let _worker = cluster.worker("");
    let b_file = run(&format!("count {sequence}")).ok();
    assert_eq!(b_file, "10 12\n11 64\n12 760\n13 2080");
    assert_eq!(cluster.run(&format!("submit {sequence} --wait")).ok(), b_file);
    assert_eq!(cluster.submit("4..6").lines().count(), 3);
}

#[test]
fn a_line_blocks_each_of_its_squares() {
    let blocked = |squares: &str| run(&format!("count 4 --block {squares} --json")).json()["blocked"].clone();
    assert_eq!(blocked("d1-b3"), blocked("b3,c2,d1"));
    assert_eq!(blocked("a2-d2,c3-c4"), blocked("a2,b2,c2,d2,c3,c4"));
    assert_eq!(blocked("diagonals"), blocked("a1-d4,a4-d1"));
    run("count 8 --block a1-b3").fails(2, &["a1-b3"]);
    run("count 8 --block a1-i9").fails(2, &["i9"]);
}

#[test]
fn distinct_takes_blocked_squares_that_keep_every_symmetry() {
    let listed = run("solutions 12 --block diagonals --distinct").ok().lines().count();
    assert_eq!(run("count 12 --block diagonals --distinct").ok(), listed.to_string());
    assert_eq!(
        run_with_input("count --batch --block diagonals --distinct", "12").ok(),
        format!("stdin:1\tN=12\t{listed}")
    );
    assert!((95..760 / 4).contains(&listed), "{listed}");
    run("count 12 --block a1-l12 --distinct").fails(2, &["l12 is blocked, but its image a12 is not"]);
}
