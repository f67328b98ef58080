//! Which scheme a command takes, and the folded one wherever a scheme can go.

use serde_json::json;

use crate::audit::edit;
use crate::record::{Site, header};
use crate::support::{Cluster, Folder, number, run, run_with_input};

#[test]
fn only_empty_even_boards_up_to_thirty_are_folded() {
    let cluster = Cluster::start("");
    for (problem, cause) in [
        ("13", "even N"),
        ("32", "up to 30"),
        ("12 --queen a1", "empty"),
        ("12 --block a1", "empty"),
        ("12 --white-rows 3f", "empty"),
    ] {
        for command in ["count", "estimate", "plan", "submit"] {
            let arguments = format!("{command} {problem} --scheme checkerboard/3");
            let outcome = if command == "submit" { cluster.run(&arguments) } else { run(&arguments) };
            outcome.fails(2, &["checkerboard/3", cause]);
        }
    }
}

#[test]
fn the_plan_is_the_same_with_every_kernel() {
    let planned = |flags: &str| {
        let report = run(&format!("estimate 22 --budget 1ms --json {flags}")).json();
        [report["scheme"].clone(), report["units"].clone()]
    };
    assert_eq!(planned("")[0], "checkerboard/3");
    assert_eq!(planned("--kernel portable"), planned(""));
    assert_eq!(planned("--engine join")[0], "checkerboard/1");
}

#[test]
fn a_folded_plan_goes_through_shards_a_cluster_and_verify() {
    let (site, cluster) = (Site::new("14 --distinct --scheme checkerboard/3 --units 40"), Cluster::start(""));
    let first = site.count("1/2", "--machine centre");
    let second = site.count("2/2", &format!("--machine centre --state {}", site.folder.arg("state")));
    let merged = run(&format!("merge {}", site.save(&[("1", &first), ("2", &second)]))).ok();
    assert_eq!(header(&merged)["solutions"], "45752");

    let job = cluster.submit(&format!("--plan {} --recheck 100 --require-rechecks", site.plan));
    let import = |file: &str| cluster.run(&format!("import {job} {}", site.save(&[("file", file)])));
    import(&edit(&first, |lines| lines[1]["engine"] = json!("abacus"))).fails(2, &["engine", "abacus"]);
    import(&merged).ok();
    let _worker = cluster.worker("--machine rented");
    assert_eq!(cluster.wait(&job), "45752");

    let report =
        run_with_input("verify - --recount all --engine plain --json", cluster.run(&format!("export {job}")).ok())
            .json();
    assert_eq!(report["unitsMatched"], report["units"]);
    assert_eq!(number(&report["unitsCrossChecked"]), number(&header(&merged)["plan"]["units"]));
}

#[test]
fn an_engine_with_a_job_of_its_own_finds_it_in_any_scheme() {
    let folder = Folder::new();
    let count = |flags: &str| run(&format!("count 10 --state {} --json {flags}", folder.arg("state"))).json();
    let (by_prefix, unfolded) = (count(""), count("--scheme checkerboard/2"));
    assert_eq!(by_prefix["scheme"], "prefix/1");
    assert_eq!(run("count 10 --engine cores --json").json()["scheme"], "checkerboard/3");
    assert_eq!(count("--engine cores")["job"], unfolded["job"]);
}
