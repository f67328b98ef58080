//! What a computing centre does to a process: it kills it, suspends it, and limits its threads.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::record::{Site, header};
use crate::support::{Folder, Process, command, dead_address, number, run, run_with_input, start, until};

/// A shard that outlasts any test, with short units.
fn long_shard() -> (Site, String) {
    let site = Site::new("19 --method prefix --units 200000");
    let arguments = format!("count --plan {} --shard 1/2 --kernel plain --threads 1", site.plan);
    (site, arguments)
}

fn has_units(process: &Process) -> bool {
    process.printed().contains("\"unit\"")
}

#[test]
fn a_shard_that_is_killed_keeps_its_finished_units() {
    let (_site, arguments) = long_shard();
    let mut counting = start(&arguments);
    until("a unit", || has_units(&counting));
    counting.kill();
    let outcome = run_with_input("merge --partial -", counting.printed());
    let merged = header(&outcome.ok());
    assert!(number(&merged["unitsDone"]) > 0 && merged["notices"][0]["code"] == "cut_short", "{merged}");
    assert!(outcome.stderr.contains("run shards 1/2, 2/2"), "{outcome:?}");
}

#[test]
fn a_shard_that_has_begun_to_write_ends_with_a_header_that_has_its_sum() {
    let (_site, arguments) = long_shard();
    let mut counting = start(&arguments);
    let mut piped = command(&arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(piped.stdout.take().unwrap())).map(Result::unwrap);
    let opening = lines.next().unwrap();
    assert!(Command::new("kill").args(["-USR1", &piped.id().to_string()]).status().unwrap().success());
    let through_a_pipe: String = [opening].into_iter().chain(lines).map(|line| line + "\n").collect();
    assert_eq!(piped.wait().unwrap().code(), Some(138));
    until("a unit", || has_units(&counting));
    counting.signal("TERM");
    let in_a_file = counting.finish().stdout;

    assert_eq!([&in_a_file, &through_a_pipe].map(|file| header(file)["state"].clone()), ["partial", "counting"]);
    for file in [in_a_file, through_a_pipe] {
        let report = run_with_input("verify - --partial --json", &file).json();
        assert_eq!(report["warnings"], serde_json::json!([]));
        let altered = file.replacen("\"solutions\":\"", "\"solutions\":\"1", 1);
        run_with_input("merge --partial -", altered).fails(1, &["header's total"]);
    }
}

#[test]
fn time_in_suspension_is_no_core_time() {
    const SUSPENSION: Duration = Duration::from_secs(3);
    let (_site, arguments) = long_shard();
    let (started, mut counting) = (Instant::now(), start(&arguments));
    until("a unit", || has_units(&counting));
    counting.signal("STOP");
    std::thread::sleep(SUSPENSION);
    let before = counting.printed().len();
    counting.signal("CONT");
    until("more units", || counting.printed()[before..].lines().count() > 5);
    counting.signal("TERM");
    let core_seconds = header(&counting.finish().stdout)["provenance"]["coreSeconds"].as_f64().unwrap();
    assert!(
        core_seconds > 0.0 && core_seconds < (started.elapsed() - SUSPENSION).as_secs_f64() + 0.1,
        "{core_seconds}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_on_threads_is_named() {
    // Root has no such limit, and another user may not be able to reach the binary.
    let folder = Folder::new();
    std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
    let copy = Command::new("cp").arg(env!("CARGO_BIN_EXE_nqueens")).arg(folder.path()).status();
    assert!(copy.unwrap().success());
    folder.write("audit", run_with_input("count --plan - --shard 1/1", run("plan 9").ok()).ok());
    let coordinator = "coordinator --listen 127.0.0.1:0";
    for arguments in [
        coordinator,
        "worker",
        "jobs",
        "count 15",
        "estimate 15",
        "heatmap 14",
        "solutions 8",
        "verify audit --recount 1",
    ] {
        let mut limited = Command::new("bash");
        limited.env_clear().env("NQUEENS_COORDINATOR", dead_address()).current_dir(folder.path());
        if folder.path().metadata().unwrap().uid() == 0 {
            limited.uid(65534);
        }
        let outcome =
            Process::spawn(limited.args(["-c", &format!("ulimit -u 1; exec ./nqueens {arguments}")])).finish();
        assert!(outcome.status == Some(1) && outcome.stderr.contains("ulimit -u"), "{outcome:?}");
    }
}
