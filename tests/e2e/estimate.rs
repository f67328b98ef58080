//! `estimate`. How close it comes is a matter of timing, so the `speed` benchmark checks that.

use serde_json::Value;

use crate::support::run;

fn figure(report: &Value, name: &str) -> f64 {
    report[name].as_f64().unwrap_or_else(|| panic!("no {name} in {report}"))
}

#[test]
fn a_small_plan_is_timed_whole() {
    for problem in ["0", "12 --method prefix", "12 --method checkerboard", "12 --queen b4"] {
        let outcome = run(&format!("estimate {problem} --budget 1m --json"));
        let (report, counted) = (outcome.json(), run(&format!("count {problem} --json")).json());
        assert_eq!((&report["method"], &report["units"]), (&counted["method"], &counted["units"]), "{problem}");
        assert_eq!((&report["unitsSampled"], outcome.stderr.as_str()), (&report["units"], ""), "{problem}");
    }
}

#[test]
fn a_huge_board_gets_an_interval_and_a_warning() {
    for method in ["prefix", "checkerboard"] {
        let outcome = run(&format!("estimate 32 --method {method} --budget 1ms --cores 1000 --json"));
        let report = outcome.json();
        assert!(report["thinSample"] == true && outcome.stderr.contains("thin"), "{report} {}", outcome.stderr);
        let [low, middle, high] =
            ["coreSecondsLow", "coreSeconds", "coreSecondsHigh"].map(|name| figure(&report, name));
        assert!(0.0 < low && low < middle && middle < high, "{report}");
        assert!((middle / figure(&report, "wallSeconds") - 1000.0).abs() < 10.0, "{report}");
    }
}

#[test]
fn cores_beyond_the_units_do_not_help() {
    let report = run("estimate 8 --cores 1000 --json").json();
    assert_eq!(report["units"], 1);
    assert_eq!(report["wallSeconds"], report["coreSeconds"]);
}

#[test]
fn the_table_names_its_figures() {
    let table = run("estimate 12 --cores 2").ok();
    for words in ["core-hours", "95%", "on 2 cores", "for each thread", "store"] {
        assert!(table.contains(words), "no {words:?} in {table}");
    }
}

#[test]
fn tiny_figures_are_readable_and_a_guess_has_no_interval() {
    let tiny = run("estimate 6").ok();
    assert!(tiny.contains("under 0.01: ") && !tiny.contains("0.0000"), "{tiny}");
    let guess = run("estimate 32 --budget 1ns").ok();
    assert!(guess.contains(", 0 timed") && guess.contains("a guess") && !guess.contains("95%"), "{guess}");
}

#[test]
fn rechecks_with_the_same_engine_cost_their_share() {
    let report = run("estimate 12 --method prefix --recheck 10 --json").json();
    assert_eq!((&report["engine"], &report["recheckEngine"]), (&"prefix".into(), &"prefix".into()));
    assert!((figure(&report, "recheckCoreSeconds") / figure(&report, "coreSeconds") - 0.1).abs() < 1e-9, "{report}");
}

#[test]
fn rechecks_take_the_other_engine_where_there_is_one() {
    for (first, second) in [("cores", "join"), ("join", "cores")] {
        let report = run(&format!("estimate 12 --scheme checkerboard/2 --engine {first} --budget 1m --json")).json();
        assert_eq!((&report["engine"], &report["recheckEngine"]), (&first.into(), &second.into()));
        assert_eq!(report["recheckUnitsSampled"], report["units"]);
    }
}

#[test]
fn the_cores_engine_is_named_when_it_cannot_take_a_board() {
    for command in ["count", "estimate"] {
        run(&format!("{command} 8 --engine cores --queen a1")).fails(2, &["cores engine", "empty boards"]);
    }
}

#[test]
fn white_rows_narrow_the_estimate() {
    assert!(run("estimate 12 --white-rows 3f").ok().contains("N=12, white rows 3f"));
}

#[test]
fn bad_input_is_named() {
    run("estimate 33").fails(2, &["33", "0 to 32"]);
    run("estimate 12 --cores 0").fails(2, &["--cores"]);
    run("estimate 12 --budget soon").fails(2, &["--budget", "soon"]);
}

#[test]
fn a_shard_is_estimated_by_its_own_units() {
    let site = crate::record::Site::new("14 --method prefix --units 40");
    let report = run(&format!("estimate --plan {} --shard 2/4 --budget 2s --json", site.plan)).json();
    let units = site.count("2/4", "").lines().count() - 1;
    assert_eq!((report["shard"].as_str(), report["units"].as_u64()), (Some("2/4"), Some(units as u64)));
    assert!((1..=units as u64).contains(&report["unitsSampled"].as_u64().unwrap()), "{report}");
}
