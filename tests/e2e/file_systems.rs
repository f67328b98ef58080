//! Stores on network file systems, whose missing calls a preloaded library stands in for.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::process::Command;

use crate::support::{Folder, Process, command, eventually, number, run, run_with_input};

const ENODEV: &str = "19";
const ENOLCK: &str = "37";
const ENOSYS: &str = "38";

/// Starts commands to which the calls named in `lacks` fail.
fn file_system(folder: &Folder) -> impl Fn(&[(&str, &str)], &str) -> Process {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/file-system.c");
    let library = folder.path().join("file-system.so");
    assert!(
        Command::new("cc").args(["-shared", "-fPIC", source, "-ldl", "-o"]).arg(&library).status().unwrap().success()
    );
    move |lacks, arguments| Process::spawn(command(arguments).env("LD_PRELOAD", &library).envs(lacks.iter().copied()))
}

#[test]
fn a_shard_is_stored_read_and_resumed_without_shared_memory() {
    let folder = Folder::new();
    let (file_system, state) = (file_system(&folder), folder.arg("state"));
    let start = |arguments: &str| file_system(&[("NO_MMAP", ENODEV)], &format!("{arguments} --state {state}"));
    let plan = folder.write("plan", run("plan 18 --method prefix --units 20000").ok());
    let shard = format!("count --plan {plan} --shard 1/4 --threads 1");

    let mut counting = start(&format!("{shard} --kernel plain"));
    let stored = eventually("progress", || {
        assert!(counting.is_running());
        let jobs: serde_json::Value = serde_json::from_str(&start("jobs --json").finish().stdout).ok()?;
        jobs["jobs"].get(0).map(|job| number(&job["unitsDone"])).filter(|&units| units > 0)
    });
    start(&format!("backup {}", folder.arg("copy"))).finish().ok();
    counting.kill();
    for file in [start("export").finish().ok(), run(&format!("export --state {}", folder.arg("copy"))).ok()] {
        assert!(file.lines().count() as u64 > stored);
    }
    let outcome = start(&shard).finish();
    assert!(outcome.stderr.contains("resuming"), "{outcome:?}");
    run_with_input("verify --partial -", outcome.ok()).ok();
}

#[test]
fn a_file_system_without_locks_is_named() {
    let folder = Folder::new();
    let (file_system, state) = (file_system(&folder), folder.arg("state"));
    run(&format!("count 8 --state {state}")).ok();
    // Lustre without flock; NFS without its lock manager; and one that has only the locks that SQLite does not use.
    let kinds = [
        &[("NO_FLOCK", ENOSYS), ("NO_FCNTL", ENOSYS)][..],
        &[("NO_FLOCK", ENOLCK), ("NO_FCNTL", ENOLCK)],
        &[("NO_FCNTL", ENOSYS)],
    ];
    for lacks in kinds {
        for writer in ["count 9", "coordinator --listen 127.0.0.1:0"] {
            file_system(lacks, &format!("{writer} --state {state}")).finish().fails(1, &["no working locks"]);
        }
        file_system(lacks, &format!("export --state {state}")).finish().ok();
    }
    let mut waiting = file_system(&[("NO_FCNTL", ENOLCK)], &format!("count 9 --state {state}"));
    waiting.finish().fails(1, &["no working locks"]);
}
