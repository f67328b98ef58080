//! `export` and `verify`.

use serde_json::{Value, json};

use crate::record::Site;
use crate::support::{Cluster, Folder, number, run, run_with_input, start, utf16};

/// Files of format 1, which every later release must verify. Never change them.
const PREFIX: &str = include_str!("../fixtures/audit-1-prefix.jsonl");
const CHECKERBOARD: &str = include_str!("../fixtures/audit-1-checkerboard-distinct.jsonl");
const BOARD: &str = include_str!("../fixtures/audit-1-board.jsonl");

/// The file after `change` to its lines. Line 0 is the header, and line 1 is unit 0.
pub(crate) fn edit(file: &str, change: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut lines = file.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    change(&mut lines);
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub(crate) fn add(count: &mut Value, change: i64) {
    *count = json!(number(count).checked_add_signed(change).unwrap().to_string());
}

#[test]
fn files_of_format_1_verify() {
    for (file, solutions) in [(PREFIX, "14200"), (CHECKERBOARD, "1787"), (BOARD, "215")] {
        let report = run_with_input("verify - --recount all --json", file).json();
        assert_eq!((&report["ok"], &report["solutions"]), (&json!(true), &json!(solutions)));
        assert_eq!(report["unitsRecounted"], file.lines().count() - 1);
    }
}

#[test]
fn harmless_changes_are_accepted() {
    let folder = Folder::new();
    let expected = run(&format!("verify {}", folder.write("audit", PREFIX))).ok();
    assert!(expected.contains("14200 (matches OEIS)"), "{expected}");
    for content in [
        PREFIX.replace('\n', "\r\n").into_bytes(),
        PREFIX.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{PREFIX}").into_bytes(),
        format!("\n{}", PREFIX.replace('\n', "\n \n")).into_bytes(),
        PREFIX.trim_end().into(),
        utf16(PREFIX),
        edit(PREFIX, |lines| lines[1..].reverse()).into_bytes(),
        edit(PREFIX, |lines| lines.reverse()).into_bytes(),
        edit(PREFIX, |lines| lines.iter_mut().for_each(|line| line["note"] = json!(1))).into_bytes(),
    ] {
        assert_eq!(run(&format!("verify {}", folder.write("audit", content))).ok(), expected);
    }
}

#[test]
fn the_first_unit_at_fault_is_named() {
    let fails = |change: fn(&mut Vec<Value>), words| run_with_input("verify -", edit(PREFIX, change)).fails(1, words);
    fails(|lines| lines.retain(|line| line["unit"] != 3 && line["unit"] != 7), &["unit 3 is missing (the first of 2)"]);
    fails(|lines| lines.extend([lines[9].clone(), lines[5].clone()]), &["unit 4 is repeated"]);
    fails(|lines| lines[3]["unit"] = json!(99), &["unit 2 is missing", "unit 99 is not in the plan"]);
    fails(|lines| lines[3]["solutions"] = json!(u128::MAX.to_string()), &["unit 2 is wrong"]);
    fails(|lines| lines[3]["solutions"] = json!("-1"), &["unit 2 is missing", "line 4 is not a unit"]);
    fails(|lines| add(&mut lines[3]["solutions"], 8), &["total is 14200", "14208", "OEIS"]);
    fails(|lines| add(&mut lines[0]["solutions"], 8), &["answer is 14208"]);
    fails(|lines| lines[0]["problem"]["n"] = json!(13), &["problem"]);
    fails(|lines| lines[0]["units"] = json!(5), &["5 units"]);
    fails(|lines| lines[0]["state"] = json!("failed"), &["failed"]);
    fails(|lines| lines[0]["barredMachines"] = json!(["node7"]), &["barred machine", "node7"]);
    fails(|lines| lines[3]["disputed"] = json!(true), &["unit 2 is disputed"]);
    fails(|lines| lines.push(lines[0].clone()), &["line 14 is a second header"]);
    run_with_input("verify -", &PREFIX[..PREFIX.len() - 9]).fails(1, &["unit 11 is missing", "line 13"]);
}

#[test]
fn only_a_recount_finds_errors_that_cancel_out() {
    let forged = edit(PREFIX, |lines| {
        add(&mut lines[3]["solutions"], 8);
        add(&mut lines[8]["solutions"], -8);
        lines.reverse();
    });
    run_with_input("verify -", &forged).ok();
    run_with_input("verify - --recount all", &forged).fails(1, &["unit 2 is wrong", "first of 2"]);
    run_with_input("verify - --recount 11", &forged).fails(1, &["is wrong"]);
}

#[test]
fn a_sample_is_fresh_and_its_seed_repeats_it() {
    // Every unit is wrong, so the first one named shows which were picked.
    let forged = edit(PREFIX, |lines| lines[1..].iter_mut().for_each(|line| add(&mut line["solutions"], 1)));
    let sample = |file: &str, flags: &str| {
        let outcome = run_with_input(&format!("verify - --recount 1 --json {flags}"), file);
        let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
        assert_eq!((outcome.status, &report["unitsRecounted"]), (Some(1), &json!(1)));
        let seed = number(&report["seed"]);
        assert!(outcome.stderr.contains(&format!("--seed {seed}")));
        (seed, number(&report["findings"].as_array().unwrap().last().unwrap()["unit"]))
    };
    let (seed, unit) = sample(&forged, "");
    assert_ne!(sample(&forged, "").0, seed);
    assert_eq!(sample(&edit(&forged, |lines| lines.reverse()), &format!("--seed {seed}")), (seed, unit));
    // A published seed must pick the same units for ever.
    assert_eq!([1, 2, 3, 4].map(|seed| sample(&forged, &format!("--seed {seed}")).1), [8, 7, 11, 4]);
}

/// A file of N=28 that is consistent in every way, with this total.
fn made_up(total: u64) -> String {
    let plan = json!({"problem": {"n": 28}, "scheme": "prefix/1", "units": 12});
    edit(PREFIX, |lines| {
        lines[1..].iter_mut().for_each(|line| line["solutions"] = json!("0"));
        [lines[0]["total"], lines[0]["solutions"], lines[1]["solutions"]] = [(); 3].map(|()| json!(total.to_string()));
        (lines[0]["problem"], lines[0]["plan"]) = (plan["problem"].clone(), plan);
    })
}

#[test]
fn a_total_that_nobody_has_confirmed_must_meet_the_congruence() {
    const CLAIM: u64 = 2_564_269_152_506_723_832;
    assert!(run_with_input("verify -", made_up(CLAIM)).ok().contains("agrees with OEIS A032522 modulo 8"));
    for error in [1, 2, 4] {
        run_with_input("verify -", made_up(CLAIM + error)).fails(1, &["modulo 8"]);
    }
    assert!(run_with_input("verify -", made_up(CLAIM + 8)).stderr.contains("DIFFERS FROM THE PUBLISHED CLAIM"));
}

#[test]
fn the_cost_of_a_recount_comes_first() {
    let file = Folder::new();
    let file = file.write("audit", made_up(2_564_269_152_506_723_832));
    // Each of these units would take centuries.
    let report = run(&format!("verify {file} --unit 3 --dry-run --json")).json();
    assert!(report["estimatedCoreSeconds"].as_f64().unwrap() > 1e8 && report["unitsRecounted"] == 0, "{report}");
    assert!(start(&format!("verify {file} --recount 2")).logged("recounting 2 units by plain").contains("hours"));
    let explains = |flags| run(&format!("verify {file} --unit 3 --dry-run {flags}")).stderr.contains("slowest engine");
    assert!(explains("") && !explains("--engine plain"));
    run(&format!("verify {file} --dry-run")).fails(2, &["--recount"]);
}

#[test]
fn a_recount_takes_an_engine_that_did_not_count_the_unit() {
    let by = |file: &str, flags| {
        run_with_input(&format!("verify - --recount all --json {flags}"), file).json()["recountedBy"].clone()
    };
    assert_eq!(by(PREFIX, ""), json!({"plain": 12}));
    assert_eq!(by(&edit(PREFIX, |lines| lines[4]["engine"] = json!("plain")), ""), json!({"plain": 11, "prefix": 1}));
    assert_eq!(by(CHECKERBOARD, "").get("join"), None);
    assert_eq!(by(CHECKERBOARD, "--engine join"), json!({"join": 15, "plain": 2}));
    for (counter, other) in [("cores", "join"), ("join", "cores")] {
        let file = Site::new("13 --scheme checkerboard/2").count("1/1", &format!("--engine {counter}"));
        assert_eq!(by(&file, ""), json!({other: file.lines().count() - 1}));
        // A file of the first release names no engines.
        let unnamed = edit(&file, |lines| drop(lines[1].as_object_mut().unwrap().remove("engine")));
        let warns = |file: &str, flags| {
            let report = run_with_input(&format!("verify - --recount all --json {flags}"), file).json();
            report["warnings"].to_string().contains("names no engine for 1 of")
        };
        assert_eq!([warns(&file, ""), warns(&unnamed, ""), warns(&unnamed, "--engine cores")], [false, true, false]);
    }
    run_with_input("verify - --unit 0 --engine join", PREFIX).fails(2, &["join", "prefix/1"]);
}

#[test]
fn what_is_no_audit_file_is_bad_input() {
    run("verify no-such-file").fails(2, &["no-such-file"]);
    run("verify /dev/zero").fails(2, &["too long"]);
    run_with_input("verify -", &utf16(PREFIX)[2..]).fails(2, &["byte-order mark"]);
    run_with_input("verify -", "").fails(2, &["not an audit file"]);
    run_with_input("verify -", edit(PREFIX, |lines| drop(lines.remove(0)))).fails(2, &["header"]);
    run_with_input("verify -", edit(PREFIX, |lines| lines[0]["version"] = json!(2))).fails(2, &["version 2", "newer"]);
    run_with_input("verify -", PREFIX.replace("prefix/1", "prefix/99")).fails(2, &["prefix/99"]);
}

#[test]
fn a_cluster_job_exports_in_any_state() {
    let cluster = Cluster::start("");
    let cancelled = cluster.submit("12 --units 20");
    cluster.run(&format!("cancel {cancelled}")).ok();
    let file = cluster.run(&format!("export {cancelled}")).ok();
    run_with_input("verify -", file).fails(1, &["unit 0 is missing", "cancelled"]);

    let _worker = cluster.worker("--name 'the \"only\" one'");
    for (problem, solutions) in [("13 --method prefix --units 3000", "73712"), ("12 --distinct", "1787")] {
        let job = cluster.submit(problem);
        assert_eq!(cluster.wait(&job), solutions);
        let file = cluster.run(&format!("export {job}")).ok();
        assert_eq!(file, run(&format!("export {job} --state {}", cluster.folder.arg("state"))).ok());
        let last: Value = serde_json::from_str(file.lines().last().unwrap()).unwrap();
        assert_eq!(last["worker"], "the \"only\" one");
        assert_eq!(run_with_input("verify - --recount all --json", file).json()["solutions"], solutions);
    }
    run(&format!("export --state {}", cluster.folder.arg("state"))).fails(2, &["3 jobs"]);
    run(&format!("export nobody --state {}", cluster.folder.arg("state"))).fails(2, &["nobody"]);
}
