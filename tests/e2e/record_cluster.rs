//! Shards, imports and recounts on a cluster, and local counts that resume.

use serde_json::json;

use crate::audit::{add, edit};
use crate::record::{Site, header};
use crate::support::{Cluster, Folder, eventually, number, run, run_with_input, start};

#[test]
fn a_shard_of_a_cluster_merges_with_one_counted_offline() {
    let (site, cluster) = (Site::new("13 --method prefix --units 60"), Cluster::start(""));
    let _worker = cluster.worker("--machine rented");
    let job = cluster.submit(&format!("--plan {} --shard 3/4 --recheck 0", site.plan));
    assert_eq!(cluster.wait(&job), "");
    let part = cluster.run(&format!("export {job}")).ok();
    assert_eq!((&header(&part)["state"], header(&part).get("solutions")), (&json!("partial"), None));
    assert_eq!(run_with_input("verify - --partial --recount all --json", &part).json()["unitsMatched"], 15);

    let files = site.save(&[("a", &site.count("1/2", "--machine centre")), ("b", &part)]);
    assert!(run(&format!("merge {files}")).stderr.contains("run shard 4/4"));
    let merged = run_with_input(&format!("merge {files} -"), site.count("4/4", "--machine centre")).ok();
    let header = header(&merged);
    assert_eq!((&header["solutions"], &header["warnings"]), (&json!("73712"), &json!([])));
    assert_eq!(header["provenance"]["machines"], json!(["centre", "rented"]));
}

#[test]
fn imported_subtotals_are_votes_of_their_machines() {
    let (site, cluster) = (Site::new("13 --method prefix --units 5000"), Cluster::start(""));
    let job = cluster.submit(&format!("--plan {} --recheck 100 --require-rechecks", site.plan));
    let import = |file: &str| cluster.run(&format!("import {} {} --json", &job[..8], site.save(&[("file", file)])));
    let honest = site.count("1/2", "--machine honest");
    assert_eq!(number(&import(&honest).json()["unitsAdded"]), 2500);
    assert_eq!(number(&import(&honest).json()["unitsIgnored"]), 2500);
    import(&Site::new("13 --method prefix --units 50").count("1/2", "")).fails(2, &["plan"]);

    let mut faulty = edit(&site.count("2/2", "--machine faulty"), |lines| add(&mut lines[9]["solutions"], 8));
    import(&faulty).fails(1, &["nothing was imported", "total"]);
    faulty = edit(&faulty, |lines| add(&mut lines[0]["total"], 8));
    assert_eq!(number(&import(&faulty).json()["unitsAdded"]), 2500);

    let _workers = ["a", "b"].map(|machine| cluster.worker(&format!("--machine {machine}")));
    assert_eq!(cluster.wait(&job), "73712");
    let file = cluster.run(&format!("export {job}")).ok();
    assert!(file.contains("\"honest\"") && !file.lines().skip(1).any(|line| line.contains("faulty")));
    assert_eq!(run_with_input("verify - --json", file).json()["unitsConfirmed"], 5000);
}

#[test]
fn a_recount_runs_on_a_cluster_only_when_the_command_says_so() {
    let (site, cluster) = (Site::new("13 --method prefix --units 9000"), Cluster::start(""));
    let _worker = cluster.worker("--machine elsewhere");
    let sound = site.count("1/1", "");
    let forged = edit(&sound, |lines| {
        add(&mut lines[3]["solutions"], 8);
        let spare = lines.iter().skip(4).position(|line| number(&line["solutions"]) >= 8).unwrap();
        add(&mut lines[4 + spare]["solutions"], -8);
    });
    let verify = |file: &str, flags: &str| cluster.run(&format!("verify {} {flags}", site.save(&[("file", file)])));
    // Half of the units at random are more ranges than one job takes.
    let outcome = verify(&sound, "--recount 4500 --seed 1 --json");
    assert_eq!(
        (&outcome.json()["recountedBy"], outcome.stderr.matches("submitted job").count()),
        (&json!({"plain": 4500}), 2)
    );
    verify(&forged, "--unit 2 --unit 1").fails(1, &["unit 2 is wrong", "1 of the 2 recounted units match"]);
    verify(&forged, "--recount all --engine prefix").fails(1, &["unit 2 is wrong", "first of 2"]);
    // The environment names a coordinator that is not there.
    run_with_input("verify - --recount 1", &sound).ok();
}

#[test]
fn a_shard_resumes_from_its_store_on_another_machine() {
    let site = Site::new("17 --method prefix --units 2000");
    let state = format!("--state {}", site.folder.arg("state"));
    let mut counting =
        start(&format!("count --plan {} --shard 2/2 {state} --machine first --kernel plain --threads 1", site.plan));
    eventually("a stored unit", || {
        Some(run(&format!("export {state}")).stdout).filter(|file| file.lines().count() > 1)
    });
    counting.kill();

    let second = site.count("2/2", &format!("{state} --machine second"));
    assert_eq!(header(&second)["provenance"]["machines"], json!(["first", "second"]));
    assert_eq!(site.count("2/2", &format!("{state} --machine third")), second);
    // Other shards in the same folder are other jobs.
    let [first, empty] = ["1/2", "1/9000"].map(|shard| site.count(shard, &state));
    let merged = run(&format!("merge {}", site.save(&[("a", &first), ("b", &second), ("c", &empty)]))).ok();
    assert_eq!((&header(&merged)["solutions"], &header(&merged)["warnings"]), (&json!("95815104"), &json!([])));
    assert_eq!(header(&merged)["provenance"]["rechecks"]["unitsConfirmed"], 0);
}

/// `count 18 --state` and `count 26 --state` of the first release, each stopped by a signal. Never change it.
const HALF_DONE: &[u8] = include_bytes!("../fixtures/store-1-half-done.db");

#[test]
fn a_count_resumes_with_its_stored_plan_whatever_the_planner_would_choose_now() {
    let folder = Folder::new();
    folder.write("nqueens.db", HALF_DONE);
    let count = |flags: &str| run(&format!("count 18 --state {} --json {flags}", folder.arg("")));
    let outcome = count("");
    assert!(outcome.stderr.contains("resuming job aa2cca4483399987: 4 of 21 units"), "{outcome:?}");
    let report = outcome.json();
    assert_eq!((&report["solutions"], &report["scheme"]), (&json!("666090624"), &json!("checkerboard/1")));
    assert_eq!(count("--engine join").json()["job"], report["job"]);

    // Planned afresh, N=26 has another scheme on every CPU.
    assert!(run("plan 26").ok().contains("checkerboard/3"));
    run(&format!("count 26 --state {} --threads 1 --timeout 1ms", folder.arg(""))).fails(1, &["timed out"]);
    let jobs = run(&format!("jobs --state {} --json", folder.arg(""))).json();
    assert_eq!((jobs["jobs"].as_array().unwrap().len(), &jobs["jobs"][1]["scheme"]), (2, &json!("checkerboard/1")));

    // An engine that cannot count the stored plan gets a job of its own.
    let by_prefix = count("--engine prefix").json();
    assert_ne!(by_prefix["job"], report["job"]);
    assert_eq!(count("--engine prefix").json()["job"], by_prefix["job"]);
    assert_eq!(count("").json()["job"], report["job"]);
}

#[test]
fn the_engine_may_change_between_runs() {
    let folder = Folder::new();
    let count = |flags: &str| run(&format!("count 9 --state {} --json {flags}", folder.arg("state"))).json();
    let first = count("--engine join");
    assert_eq!((&first["engine"], &first["method"]), (&json!("join"), &json!("checkerboard")));
    assert_eq!(run("count 9 --json").json()["method"], "prefix");
    assert_eq!(count("")["job"], first["job"]);
}
