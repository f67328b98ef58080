//! Ways in which a file or an older store could pass a wrong total off as checked.

use nqueens_proto::v1::Hello;
use serde_json::{Value, json};

use crate::audit::{add, edit};
use crate::record::{Site, header};
use crate::support::{Cluster, FakeWorker, Folder, hello, number, run, run_with_input};

/// No published count can catch an error on this board.
const BOARD: &str = "14 --queen c5 --method prefix";
const COUNT: &str = "26827";

/// Written by version 0.1.0 at commit 993c25b. Never change them.
const OLD_PLAN: &str = include_str!("../fixtures/plan-1.json");
const OLD_SHARDS: [&str; 2] =
    [include_str!("../fixtures/audit-1-shard-alpha.jsonl"), include_str!("../fixtures/audit-1-shard-beta.jsonl")];
const OLD_MERGE: &str = include_str!("../fixtures/audit-1-merged.jsonl");
const OLD_EXPORT: &str = include_str!("../fixtures/audit-1-cluster.jsonl");
/// A job of [`BOARD`] that `node7-4242` has counted, written at commit 346285b. Never change it.
const OLD_STORE: &[u8] = include_bytes!("../fixtures/store-1-default-name.db");

/// The units that are confirmed, and those of them on another machine.
fn confirmed(file: &str) -> [u64; 2] {
    let report = run_with_input("verify - --partial --json", file).json();
    let [all, weaker] = ["unitsConfirmed", "unitsConfirmedOnSameMachine"].map(|figure| number(&report[figure]));
    [all, all - weaker]
}

fn without(file: &str, fields: &[&str]) -> String {
    let remove = |line: &mut Value| line.as_object_mut().unwrap().retain(|name, _| !fields.contains(&name.as_str()));
    edit(file, |lines| lines[1..].iter_mut().for_each(remove))
}

#[test]
fn files_of_the_last_release_open_whole() {
    let folder = Folder::new();
    let site = Site { plan: folder.write("plan", OLD_PLAN), folder };
    let [alpha, beta] = OLD_SHARDS;
    // Counted now, each unit must agree with what that release gave.
    let files = site.save(&[("a", alpha), ("b", beta), ("c", &site.count("1/1", "--machine gamma"))]);
    let merged = run(&format!("merge {files}")).ok();
    let units = number(&header(&merged)["units"]);
    assert_eq!((&header(&merged)["solutions"], confirmed(&merged)), (&json!("73712"), [units, units]));
    assert_eq!(header(&site.count("1/2", ""))["shards"], header(alpha)["shards"]);

    for file in [OLD_MERGE, OLD_EXPORT] {
        let report = run_with_input("verify - --recount all --json", file).json();
        assert_eq!(report["solutions"], "73712");
        assert_eq!(report["unitsConfirmed"], header(file)["provenance"]["rechecks"]["unitsConfirmed"]);
        assert_eq!(report["warnings"], header(file)["warnings"]);
    }
}

#[test]
fn an_import_is_compared_to_its_last_unit() {
    let (site, cluster) = (Site::new(&format!("{BOARD} --units 5000")), Cluster::start("--recheck 0"));
    let job = cluster.submit(&format!("--plan {}", site.plan));
    let import = |file: &str| cluster.run(&format!("import {job} {} --json", site.save(&[("file", file)]))).json();
    let faulty = edit(&site.count("1/1", "--machine faulty"), |lines| {
        add(&mut lines[4001]["solutions"], 1);
        ["total", "solutions"].into_iter().for_each(|field| add(&mut lines[0][field], 1));
    });
    assert_eq!(import(&faulty)["job"]["solutions"], "26828");
    let outcome = import(&site.count("1/1", "--machine sound"));
    assert_eq!((number(&outcome["unitsDisputed"]), &outcome["job"]["solutions"]), (1, &json!("")));
    cluster.run(&format!("wait {job}")).fails(1, &["nqueens recheck"]);

    let _worker = cluster.worker("");
    cluster.coordinator.logged("worker barred");
    assert_eq!(cluster.run(&format!("recheck {job} --percent 0 --wait")).ok(), COUNT);
}

#[test]
fn a_machine_that_is_not_known_is_never_a_second_one() {
    let (site, cluster) = (Site::new(&format!("{BOARD} --units 10")), Cluster::start("--recheck 0"));
    let named = site.count("1/2", "--machine node7");
    let other = site.count("1/2", "--machine node7-4242");
    let empty = other.replace(r#""machine":"node7-4242""#, r#""machine":"""#);
    for (file, expected) in [
        (site.count("1/2", "--machine local"), [0, 0]),
        (without(&named, &["machine"]), [0, 0]),
        (without(&other, &["machine"]), [5, 0]),
        (empty, [5, 0]),
        (other, [5, 5]),
    ] {
        let files = [("a", named.as_str()), ("b", &file)].map(|file| site.save(&[file]));
        assert_eq!(confirmed(&run(&format!("merge --partial {}", files.join(" "))).ok()), expected, "{file}");
        let job = cluster.submit(&format!("--plan {}", site.plan));
        files.iter().for_each(|file| drop(cluster.run(&format!("import {job} {file}")).ok()));
        let exported = cluster.run(&format!("export {job}")).ok();
        assert_eq!(confirmed(&exported), expected, "{file}");
        let unnamed = without(&exported, &["machine", "confirmedByMachine"]);
        if expected[1] == 0 {
            assert_eq!(confirmed(&unnamed), expected);
        } else {
            run_with_input("verify - --partial", unnamed).fails(1, &["on the same machine, but its lines show 5"]);
        }
    }
}

#[test]
fn each_figure_of_a_header_is_held_against_its_lines() {
    let site = Site::new(&format!("{BOARD} --units 10"));
    let files =
        site.save(&[("a", &site.count("1/1", "--machine a")), ("b", &site.count("1/2", "--machine a --engine plain"))]);
    let merged = run(&format!("merge {files}")).ok();
    assert_eq!(confirmed(&merged), [5, 0]);
    for (place, value, words) in [
        ("/provenance/rechecks/unitsConfirmed", json!(10), "10 units are confirmed,"),
        ("/provenance/rechecks/unitsConfirmedOnSameMachine", json!(0), "on the same machine"),
        ("/provenance/rechecks/unitsCrossChecked", json!(6), "cross-checked"),
        ("/provenance/machines", json!(["a", "b"]), "the machine \"b\""),
        ("/provenance/engines", json!(["join"]), "the engine \"join\""),
        ("/unitsDone", json!(11), "11 units are done"),
        ("/unitsDone", json!(9), "more lines"),
    ] {
        let forged = edit(&merged, |lines| *lines[0].pointer_mut(place).unwrap() = value);
        run_with_input("verify -", forged).fails(1, &[words]);
    }
}

#[tokio::test]
async fn a_recount_on_a_cluster_is_not_left_to_the_count_itself() {
    let cluster = Cluster::start("--recheck 0");
    let job = cluster.submit(&format!("{BOARD} --units 10"));
    let faulty = Hello { engines: vec!["plain".to_owned(), "prefix".to_owned()], ..hello("faulty") };
    let (mut worker, _) = FakeWorker::work(&cluster.address, faulty, usize::MAX, |unit| u128::from(unit == 7)).await;
    let file = cluster.folder.write("audit", cluster.run(&format!("export {job}")).ok());
    for (flags, words) in [("", "did not use the plain engine"), ("--engine prefix", "unit 7 is not checked")] {
        let mut verifying = cluster.spawn(&format!("verify {file} --unit 7 {flags}"));
        verifying.logged("submitted job");
        let mut subtotals = FakeWorker::count(&worker.report(Vec::new()).await.unwrap(), 1);
        subtotals[0].engine = "prefix".to_owned();
        worker.report(subtotals).await.unwrap();
        verifying.finish().fails(1, &[words]);
    }
}

#[test]
fn a_bar_covers_the_default_names_in_a_store_of_format_1() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path().join("state")).unwrap();
    folder.write("state/nqueens.db", OLD_STORE);
    let cluster = Cluster::start_in(folder, "");
    let job = cluster.run("bar node7 --json").json()["jobsInDoubt"][0].as_str().unwrap().to_owned();
    cluster.run(&format!("wait {job}")).fails(1, &["node7", "barred"]);
}

#[test]
fn votes_that_were_taken_back_do_not_return_through_a_file() {
    let (site, cluster) = (Site::new(&format!("{BOARD} --units 10")), Cluster::start("--recheck 0"));
    let submit = || cluster.submit(&format!("--plan {}", site.plan));
    let import = |job: &str, file: &str| {
        let outcome = cluster.run(&format!("import {job} {} --json", site.save(&[("file", file)]))).json();
        ["unitsAdded", "unitsBarred"].map(|figure| number(&outcome[figure]))
    };
    let first = submit();
    assert_eq!(import(&first, &site.count("1/2", "--machine node7")), [5, 0]);
    let exported = cluster.run(&format!("export {first}")).ok();
    ["bar node7", "unbar node7"].into_iter().for_each(|command| drop(cluster.run(command).ok()));

    let second = submit();
    assert_eq!(import(&second, &exported), [0, 5]);
    assert_eq!(import(&second, &site.count("1/2", "--machine node7")), [5, 0]);
}

#[test]
fn long_text_in_a_file_is_not_echoed() {
    let file = Site::new(&format!("{BOARD} --units 10")).count("1/1", "");
    for place in ["/version", "/state", "/job", "/solutions", "/total", "/plan/scheme", "/provenance/program"] {
        let long = edit(&file, |lines| *lines[0].pointer_mut(place).unwrap() = json!("x".repeat(100_000)));
        let outcome = run_with_input("verify -", long);
        assert!(outcome.stdout.len() + outcome.stderr.len() < 5000, "{place}");
    }
}
