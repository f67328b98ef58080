//! `approximate`, and totals that are held against it. Its own crate measures how often intervals cover.

use serde_json::{Value, json};

use crate::audit::edit;
use crate::record::Site;
use crate::support::{Cluster, FakeWorker, hello, run, run_with_input};

fn figures(report: &Value) -> [f64; 3] {
    ["low", "estimate", "high"].map(|name| report[name].as_f64().unwrap())
}

#[test]
fn any_board_is_approximated_near_its_count() {
    for board in ["18", "18 --distinct", "16 --block diagonals", "17 --queen c2 --block a5-k5", "16 --white-rows 3cc3"]
    {
        let count: f64 = run(&format!("count {board}")).ok().parse().unwrap();
        let [low, estimate, high] = figures(&run(&format!("approximate {board} --budget 1s --json")).json());
        assert!(low <= estimate && estimate <= high && high < 1.5 * low, "{board}: {low} to {high}");
        assert!((estimate - count).abs() <= 2.0 * (high - low), "{board}: {estimate} for {count}");
    }
    let small = run("approximate 6 --json").json();
    assert_eq!((&small["estimate"], &small["exact"]), (&json!(4), &json!(true)));
}

#[test]
fn a_seed_gives_one_result_on_any_number_of_threads() {
    // A busy machine may not finish the samples in time, and then says so.
    let with = |flags: &str| {
        let mut attempts = (0..20).map(|_| run(&format!("approximate 25 --budget 300ms --json {flags}")));
        attempts.find(|outcome| outcome.stderr.is_empty()).expect("one run in time").json()
    };
    assert_eq!(with("--seed 1 --threads 1"), with("--seed 1 --threads 3"));
    assert_ne!(with("--seed 1")["estimate"], with("--seed 2")["estimate"]);
}

#[test]
fn a_thin_sample_of_the_largest_board_gets_no_interval() {
    let outcome = run("approximate 1000 --budget 1ms --json");
    assert!(outcome.ok().contains("\"estimate\":") && !outcome.stdout.contains("\"low\""), "{outcome:?}");
    assert!(outcome.stderr.contains("warning") && outcome.stderr.contains("interval"), "{outcome:?}");
    run("approximate 1001").fails(2, &["1000"]);
    run("approximate 40 --queen a1").fails(2, &["only the empty board"]);
}

#[tokio::test]
async fn workers_that_answer_eight_for_every_unit_give_no_total() {
    let cluster = Cluster::start("--recheck 0");
    let job = cluster.submit("30 --method prefix --units 20");
    let (mut worker, mut orders) = FakeWorker::join(&cluster.address, None, hello("eights")).await.unwrap();
    while !orders.leases.is_empty() {
        let eight = |lease: &nqueens_proto::v1::Lease| nqueens_proto::v1::Subtotal {
            id: lease.id,
            solutions: "8".to_owned(),
            ..Default::default()
        };
        orders = worker.report(orders.leases.iter().map(eight).collect()).await.unwrap();
    }
    cluster.run(&format!("wait {job}")).fails(1, &["counted 160,", "approximation", "e20"]);
    assert_eq!(cluster.status(&job)["solutions"], "");
}

#[test]
fn merge_and_verify_refuse_a_total_that_adds_up_but_is_far_off() {
    let sound = Site::new("15 --queen b2 --units 10").count("1/1", "");
    let report = run_with_input("verify - --json", &sound).json();
    let total: f64 = report["solutions"].as_str().unwrap().parse().unwrap();
    assert!((report["approximation"]["estimate"].as_f64().unwrap() / total - 1.0).abs() < 0.1, "{report}");

    let doubled = edit(&sound, |lines| {
        for (line, field) in (0..lines.len()).map(|line| (line, "solutions")).chain([(0, "total")]) {
            if let Some(count) = lines[line].get_mut(field) {
                *count = json!((2 * count.as_str().unwrap().parse::<u64>().unwrap()).to_string());
            }
        }
    });
    for command in ["verify -", "merge -"] {
        run_with_input(command, &doubled).fails(1, &[&format!("counted {},", 2.0 * total), "approximation"]);
    }
}
