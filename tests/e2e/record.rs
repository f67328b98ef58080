//! `plan`, `count --shard`, `merge` and `verify --partial`: a count in pieces, with no network.

use serde_json::{Value, json};

use crate::audit::{add, edit};
use crate::support::{Folder, number, run, run_with_input, start, utf16};

/// A plan file in a folder of its own.
pub(crate) struct Site {
    pub folder: Folder,
    pub plan: String,
}

impl Site {
    pub(crate) fn new(problem: &str) -> Site {
        let folder = Folder::new();
        Site { plan: folder.write("plan", run(&format!("plan {problem}")).ok()), folder }
    }

    pub(crate) fn count(&self, shard: &str, flags: &str) -> String {
        run(&format!("count --plan {} --shard {shard} {flags}", self.plan)).ok() + "\n"
    }

    /// Saves the files under their names, and gives those as arguments.
    pub(crate) fn save(&self, files: &[(&str, &str)]) -> String {
        files.iter().map(|(name, content)| self.folder.write(name, content)).collect::<Vec<_>>().join(" ")
    }
}

pub(crate) fn header(file: &str) -> Value {
    serde_json::from_str(file.lines().next().unwrap()).unwrap()
}

#[test]
fn shards_merge_into_a_file_that_verifies_and_says_what_made_it() {
    let site = Site::new("13 --distinct --scheme checkerboard/1 --units 30");
    let first = site.count("1/2", "--machine alpha --kernel portable");
    let [third, fourth] = ["3/4", "4/4"].map(|shard| site.count(shard, "--machine beta"));
    let again = site.count("3/4", "--machine gamma --engine plain");
    let files = site.save(&[("d", &fourth), ("a", &first), ("c", &again), ("b", &third), ("e", &first)]);
    let merged = run(&format!("merge {files}")).ok();
    assert_eq!(run(&format!("merge {}", files.rsplit(' ').collect::<Vec<_>>().join(" "))).ok(), merged);

    let report = run_with_input("verify - --recount all --json", &merged).json();
    let twice = third.lines().count() - 1;
    assert_eq!((&report["solutions"], &report["units"]), (&json!("9233"), &json!(merged.lines().count() - 1)));
    assert_eq!((&report["unitsConfirmed"], &report["unitsCrossChecked"]), (&json!(twice), &json!(twice)));
    let provenance = &header(&merged)["provenance"];
    assert_eq!(provenance["machines"], json!(["alpha", "beta", "gamma"]));
    assert_eq!(provenance["engines"], json!(["join", "plain", "prefix"]));
    assert_eq!(provenance["versions"], json!([env!("CARGO_PKG_VERSION")]));
    assert!(provenance["kernels"].as_array().unwrap().contains(&json!("portable")));
    assert!(provenance["startedAt"].as_str().unwrap() < provenance["finishedAt"].as_str().unwrap());
    let seconds = |file: &str| header(file)["provenance"]["coreSeconds"].as_f64().unwrap();
    let spent: f64 = [first, third, fourth, again].iter().map(|file| seconds(file)).sum();
    assert!(spent > 0.0 && (seconds(&merged) - spent).abs() < 1e-9, "the repeat must not count");

    assert_eq!(run(&format!("count --plan {}", site.plan)).ok(), "9233");
    assert_eq!(run_with_input("verify - --json", site.count("1/1", "")).json()["solutions"], "9233");
}

#[test]
fn missing_units_are_named_as_shards() {
    let site = Site::new("12 --method prefix --units 50");
    let [first, second, third, fourth, fifth] = [1, 2, 3, 4, 5].map(|index| site.count(&format!("{index}/5"), ""));
    let files = site.save(&[("1", &first), ("2", &second[..second.len() - 9]), ("3", &third), ("4", "")]);
    let outcome = run(&format!("merge {files}"));
    assert_eq!((outcome.status, header(&outcome.stdout).get("solutions")), (Some(1), None));
    for words in ["2: it is cut short", "4: it is empty", "21 of 50 units are missing; run shards 2/5, 4/5, 5/5"] {
        assert!(outcome.stderr.contains(words), "{outcome:?}");
    }
    let so_far = run(&format!("merge --partial {files}")).ok();
    let rest = site.save(&[("2", &second), ("4", &fourth), ("5", &fifth)]);
    assert_eq!(header(&run_with_input(&format!("merge - {rest}"), so_far).ok())["solutions"], "14200");
}

#[test]
fn what_cannot_be_trusted_gives_no_total() {
    let site = Site::new("12 --method prefix --units 10");
    let (first, second) = (site.count("1/2", "--machine alpha"), site.count("2/2", "--machine beta"));
    let with_second = |change: fn(&mut Vec<Value>)| {
        run(&format!("merge {}", site.save(&[("first", &first), ("second", &edit(&second, change))])))
    };
    with_second(|lines| add(&mut lines[2]["solutions"], -8)).fails(1, &["second: the header's total"]);
    with_second(|lines| lines[0]["barredMachines"] = json!(["beta"])).fails(1, &["barred", "beta"]);
    with_second(|lines| lines[0]["state"] = json!("failed")).fails(1, &["failed"]);
    with_second(|lines| lines[2]["disputed"] = json!(true)).fails(1, &["unit 6 is disputed"]);
    with_second(|lines| lines[2]["unit"] = json!(10)).fails(1, &["unit 10 is not in the plan"]);
    with_second(|lines| lines[2] = json!({"unit": 6})).fails(1, &["line 3 is not a unit"]);
    let forge = |lines: &mut Vec<Value>| {
        add(&mut lines[0]["total"], 8);
        add(&mut lines[2]["solutions"], 8);
    };
    with_second(forge).fails(1, &["OEIS"]);
    let forged = edit(&second, forge).replace("beta", "gamma");
    let files = site.save(&[("first", &first), ("second", &second), ("third", &forged)]);
    run(&format!("merge {files}")).fails(1, &["unit 6 is in conflict", "beta", "second", "gamma", "third"]);

    let warned = with_second(|lines| lines[0]["warnings"] = json!(["3 rechecks were not done"])).ok();
    let outcome = run_with_input("verify -", warned);
    assert!(outcome.ok().contains("14200") && outcome.stderr.contains("3 rechecks were not done"), "{outcome:?}");
}

#[test]
fn files_of_other_plans_are_refused() {
    let site = Site::new("12 --method prefix --units 10");
    let own = site.count("1/2", "");
    for other in ["12 --method prefix --units 11", "11 --method prefix --units 10"] {
        let other = Site::new(other).count("2/2", "");
        run(&format!("merge {}", site.save(&[("a", &own), ("b", &other)]))).fails(2, &["different plan"]);
        run_with_input("merge -", format!("{own}{other}")).fails(2, &["different plan"]);
    }
    run(&format!("merge {}", site.plan)).fails(2, &["plan file"]);
    run_with_input("count --plan - --shard 1/2", own).fails(2, &["audit file"]);
}

#[test]
fn a_plan_file_stands_for_the_whole_problem() {
    let site = Site::new("9 --queen a2 --method prefix --units 3");
    for flags in ["8", "--queen b4", "--distinct", "--white-rows 3", "--units 4", "--method prefix", "--shard 0/2"] {
        for command in ["count", "submit"] {
            run(&format!("{command} --plan {} {flags}", site.plan)).fails(2, &[]);
        }
    }
    run("count 9 --shard 1/2").fails(2, &["--plan"]);
    run(&format!("count --plan {} --engine join", site.plan)).fails(2, &["join", "prefix/1"]);
    run(&format!("submit --plan {} --shard 2/100", site.plan)).fails(2, &["none of the plan's 3 units"]);
    assert_eq!(site.count("2/100", "").lines().count(), 1);

    let plan: Value = serde_json::from_str(&std::fs::read_to_string(site.folder.path().join("plan")).unwrap()).unwrap();
    let indented = utf16(&format!("{plan:#}").replace('\n', "\r\n"));
    assert_eq!(run_with_input("count 9 --plan -", indented).ok(), run("count 9 --queen a2").ok());
}

#[test]
fn a_correct_part_passes_only_as_a_part() {
    let part = Site::new("12 --method prefix --units 10").count("2/2", "");
    run_with_input("verify -", &part).fails(1, &["unit 0 is missing", "--partial"]);
    let report = run_with_input("verify - --partial --unit 5 --unit 9 --json", &part).json();
    assert_eq!((report.get("solutions"), &report["partialSolutions"]), (None, &header(&part)["total"]));
    assert_eq!((&report["unitsMatched"], &report["recountedBy"]), (&json!(2), &json!({"plain": 2})));
    run_with_input("verify - --partial --unit 4", &part).fails(2, &["'4' is not in the file"]);

    let cut = run_with_input("verify - --partial", &part[..part.len() - 9]);
    assert!(cut.ok().contains("4 of 10") && cut.stderr.contains("cut short"), "{cut:?}");
    let fails =
        |change: fn(&mut Vec<Value>), words| run_with_input("verify - --partial", edit(&part, change)).fails(1, words);
    fails(|lines| add(&mut lines[2]["solutions"], -8), &["total"]);
    fails(|lines| lines.push(lines[1].clone()), &["unit 5 is repeated"]);
    fails(|lines| lines[1]["disputed"] = json!(true), &["unit 5 is disputed"]);
    fails(|lines| lines[0]["barredMachines"] = json!(["a"]), &["barred"]);
}

#[test]
fn an_interrupted_shard_gives_the_units_that_are_done() {
    let site = Site::new("18 --method prefix --units 20000");
    // The signal must come after some units, which nothing shows from outside.
    let mut patience = std::time::Duration::from_millis(100);
    let outcome = crate::support::eventually("a unit before the signal", || {
        let mut counting = start(&format!("count --plan {} --shard 1/2 --kernel plain --threads 1", site.plan));
        patience *= 2;
        std::thread::sleep(patience);
        counting.signal("TERM");
        Some(counting.finish()).filter(|outcome| outcome.stdout.lines().count() > 1)
    });
    assert_eq!(outcome.status, Some(143));
    let report = run_with_input("verify - --partial --recount 3 --json", &outcome.stdout).json();
    assert!((1..10_000).contains(&number(&report["unitsFound"])));
}

#[test]
fn lines_of_other_programs_are_passed_over_and_the_sums_decide() {
    const NOISE: &str = "srun: error: node7: task 0: Terminated\n";
    let file = Site::new("12 --method prefix --units 10").count("1/1", "");
    let lines: Vec<_> = file.split_inclusive('\n').collect();
    for command in ["merge -", "verify -"] {
        let outcome =
            run_with_input(command, [NOISE, &lines[..4].concat(), NOISE, &lines[4..].concat(), NOISE].concat());
        assert!(outcome.ok().contains("14200") && outcome.stderr.contains("passed over 3 of its lines"), "{outcome:?}");

        let hidden = run_with_input(command, [&lines[..4].concat(), NOISE.trim(), &lines[4..].concat()].concat());
        assert!(hidden.status == Some(1) && hidden.stderr.contains("missing"), "{hidden:?}");
    }
}

/// The self-test has freed big blocks by then, which changes how the allocator hands them out.
#[cfg(target_os = "linux")]
#[test]
fn a_shard_keeps_to_a_threads_bound_on_memory() {
    let site = Site::new("24");
    let mut count = start(&format!("count --plan {} --shard 500/1000 --threads 1", site.plan));
    let peak = count.peak_kilobytes();
    count.finish().ok();
    assert!((20_000..64_000).contains(&peak), "{peak} kB");
}
