//! What an audit says of its board, builds, CPUs and times, through `merge`, `import` and `recheck`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::record::{Site, header};
use crate::support::{Cluster, run, run_with_input};

fn core_seconds(file: &str) -> f64 {
    header(file)["provenance"]["coreSeconds"].as_f64().unwrap()
}

#[test]
fn shards_and_jobs_name_the_build_and_the_cpu() {
    let version = run("--version").ok();
    let build = version.strip_prefix("nqueens ").unwrap();
    assert!(build.starts_with(concat!(env!("CARGO_PKG_VERSION"), " (")), "{build}");

    let cluster = Cluster::start("");
    let (_worker, job) = (cluster.worker(""), cluster.submit("10"));
    cluster.wait(&job);
    let state = cluster.folder.arg("local");
    run(&format!("count 10 --state {state}")).ok();
    let files = [cluster.run(&format!("export {job}")).ok(), run(&format!("export --state {state}")).ok()];
    let shard = Site::new("10").count("1/1", "");
    let cpus = &header(&shard)["provenance"]["cpus"];
    assert_eq!(cpus.as_array().unwrap().len(), 1);
    for file in files.iter().chain([&shard]) {
        let provenance = &run_with_input("verify - --json", file).json()["provenance"];
        assert_eq!((&provenance["builds"], &provenance["cpus"]), (&json!([build]), cpus));
    }
}

#[test]
fn verify_shows_the_board_of_each_file_and_goes_on_after_a_bad_one() {
    let site = Site::new("8 --queen a1");
    let [low, high] = [site.count("1/1", ""), Site::new("8 --queen h8 --block b2").count("1/1", "")];
    let files = site.save(&[("low", &low), ("high", &high)]);
    let reports = run(&format!("verify {files} --json")).ok();
    let reports = Vec::from_iter(reports.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let boards = Vec::from_iter(reports.iter().map(|report| json!([report["queens"], report["blocked"]])));
    assert_eq!(boards, [json!([["a1"], []]), json!([["h8"], ["b2"]])]);

    let outcome = run(&format!("verify {} {files}", site.save(&[("cut", low.lines().next().unwrap())])));
    assert_eq!(outcome.status, Some(1));
    for words in ["a1", "Q . . . . . . .", "h8", ". . . . . . . Q"] {
        assert!(outcome.stdout.contains(words), "{outcome:?}");
    }
}

#[test]
fn imported_work_keeps_its_start_and_counts_once() {
    let site = Site::new("14 --method prefix --units 12");
    let [first, second] = ["1/2", "2/2"].map(|shard| site.count(shard, "--machine far"));
    let (one, other) = (site.save(&[("1", &first)]), site.save(&[("2", &second)]));
    let merged = run(&format!("merge {one} {other}")).ok();
    let both = site.save(&[("both", &merged)]);
    let spent = core_seconds(&first) + core_seconds(&second);
    let is_spent = |file: &str| (core_seconds(file) / spent - 1.0).abs() < 1e-3;
    assert!(is_spent(&run(&format!("merge {both} {one} {both} {other}")).ok()));

    let mut cluster = Cluster::start("--recheck 0");
    let job = cluster.submit(&format!("--plan {}", site.plan));
    for file in [&one, &one, &both] {
        cluster.run(&format!("import {job} {file}")).ok();
    }
    cluster.wait(&job);
    cluster.restart();
    let exported = cluster.run(&format!("export {job}")).ok();
    let (now, then) = (&header(&exported)["provenance"], &header(&merged)["provenance"]);
    assert!(is_spent(&exported), "{now} for {spent}");
    assert_eq!([&now["builds"], &now["cpus"]], [&then["builds"], &then["cpus"]]);
    assert_eq!(now["startedAt"].as_str().unwrap()[..19], then["startedAt"].as_str().unwrap()[..19]);
    assert!(is_spent(&run_with_input(&format!("merge - {one} {both}"), exported).ok()));
}

#[test]
fn a_jobs_figures_leave_out_the_wait_and_outlast_a_recheck() {
    let mut cluster = Cluster::start("--recheck 0");
    let job = cluster.submit("12 --units 10 --label =1+1");
    std::thread::sleep(Duration::from_secs(1));
    let _first = cluster.spawn("worker --threads 2 --machine first");
    cluster.wait(&job);
    let figures = |job: &Value| {
        let times = &job["times"];
        json!([times["waitSeconds"], times["wallSeconds"], job["unitsPerSecond"], job["workers"], job["threads"]])
    };
    let ended = figures(&cluster.status(&job));
    assert!(ended[0].as_f64().unwrap() >= 1.0 && ended[1].as_f64().unwrap() > 0.0, "{ended}");
    assert_eq!([&ended[3], &ended[4]], [1, 2]);

    let _second = cluster.worker("--machine second");
    cluster.run(&format!("recheck {job} --wait")).ok();
    cluster.restart();
    let rechecked = cluster.status(&job);
    assert_eq!(figures(&rechecked), ended);
    assert!(rechecked["times"]["reopenedSeconds"].as_f64().unwrap() > 0.0, "{rechecked}");

    let list = cluster.run("jobs --format csv").ok();
    let mut rows = csv::Reader::from_reader(list.as_bytes());
    let row: std::collections::HashMap<String, String> = rows.deserialize().next().unwrap().unwrap();
    assert_eq!([&row["solutions"], &row["label"], &row["threads"]], ["14200", "'=1+1", "2"]);
    assert_eq!(row["wall_seconds"], format!("{:.3}", ended[1].as_f64().unwrap()));
}

#[test]
fn the_published_result_is_the_total_of_its_audit_file() {
    let file = include_str!("../../docs/results/A225740-24.jsonl");
    let report = run_with_input("verify - --recount 1 --seed 1 --json", file).json();
    let value = format!("**{}**", report["solutions"].as_str().unwrap());
    assert!(include_str!("../../docs/results.md").replace(',', "").contains(&value), "{value}");
}
