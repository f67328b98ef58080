//! `--state`: resuming, backing up, and stores that cannot be used.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{
    Cluster, Folder, Process, SLOW_JOB, SLOW_JOB_COUNT, eventually, limited_coordinator, number, run, run_with_input,
    start,
};

fn units_stored(state: &str) -> Option<u64> {
    let jobs: serde_json::Value = serde_json::from_str(&run(&format!("jobs --state {state} --json")).stdout).ok()?;
    jobs["jobs"].get(0).map(|job| number(&job["unitsDone"]))
}

#[test]
fn a_local_count_resumes_after_a_crash_and_after_ctrl_c() {
    let folder = Folder::new();
    let state = folder.arg("state");
    let count = format!("count 17 --method prefix --units 2000 --threads 1 --state {state}");
    let mut stored = 0;
    for signal in ["KILL", "INT"] {
        let mut counting = start(&format!("{count} --kernel plain"));
        stored = eventually("progress", || units_stored(&state).filter(|&now| now > stored));
        run(&count).fails(1, &["state", "in use"]);
        counting.signal(signal);
        let outcome = counting.finish();
        if signal == "INT" {
            outcome.fails(130, &["resuming", "same command"]);
        }
        stored = units_stored(&state).filter(|&now| now >= stored).unwrap();
    }
    let outcome = run(&count);
    assert_eq!(outcome.ok(), "95815104");
    assert!(outcome.stderr.contains(&format!("{stored} of 2000 units")), "{outcome:?}");
    let file = run(&format!("export --state {state}")).ok();
    assert_eq!(run_with_input("verify - --recount 3 --json", file).json()["solutions"], "95815104");
    // Another problem in the same folder is another job.
    assert_eq!(run(&format!("count 9 --state {state}")).ok(), "352");
}

#[test]
fn a_backup_of_a_running_job_can_finish_it() {
    let cluster = Cluster::start("");
    let worker = cluster.worker("--kernel plain");
    let job = cluster.submit(SLOW_JOB);
    let done = number(&cluster.wait_for_some(&job, "unitsDone")["unitsDone"]);
    let copy = Folder::new();
    run(&format!("backup --state {} {}", cluster.folder.arg("state"), copy.arg("state"))).ok();
    drop((worker, cluster));

    let restored = Cluster::start_in(copy, "");
    assert!(number(&restored.status(&job)["unitsDone"]) >= done);
    let _worker = restored.worker("");
    assert_eq!(restored.wait(&job), SLOW_JOB_COUNT);
}

#[test]
fn a_second_coordinator_on_one_store_is_refused() {
    let cluster = Cluster::start("");
    let second = run(&format!("coordinator --listen 127.0.0.1:0 --state {}", cluster.folder.arg("state")));
    second.fails(1, &[cluster.folder.path().to_str().unwrap(), "in use"]);
    cluster.submit("8");
}

const STORED_COUNT: &str = "count 13 --block c3 --method prefix --units 2000";

/// A store with one finished job, and its database file.
fn finished_store() -> (Folder, PathBuf) {
    let folder = Folder::new();
    run(&format!("{STORED_COUNT} --state {}", folder.arg("state"))).ok();
    let files = fs::read_dir(folder.path().join("state")).unwrap().map(|entry| entry.unwrap().path());
    let database = files.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    (folder, database)
}

#[track_caller]
fn assert_refused_by_all(folder: &Folder, cause: &str) {
    for command in ["coordinator --listen 127.0.0.1:0", STORED_COUNT, "export"] {
        run(&format!("{command} --state {}", folder.arg("state"))).fails(1, &[folder.path().to_str().unwrap(), cause]);
    }
}

#[test]
fn a_newer_store_is_refused() {
    let (folder, database) = finished_store();
    rusqlite::Connection::open(database).unwrap().pragma_update(None, "user_version", 999).unwrap();
    assert_refused_by_all(&folder, "999");
}

#[test]
fn a_wrecked_store_is_refused() {
    let (folder, database) = finished_store();
    let sound = fs::read(&database).unwrap();
    for wreck in [&sound[..sound.len() / 2], &vec![b'?'; sound.len()], &[]] {
        fs::write(&database, wreck).unwrap();
        assert_refused_by_all(&folder, "damaged");
    }
}

#[test]
fn a_flipped_bit_never_changes_a_result() {
    let (folder, database) = finished_store();
    let commands = [STORED_COUNT, "export"].map(|command| format!("{command} --state {}", folder.arg("state")));
    let expected = commands.each_ref().map(|command| run(command).ok());
    let sound = fs::read(&database).unwrap();
    let used: Vec<usize> = (0..sound.len()).filter(|&offset| sound[offset] != 0).collect();
    let mut refusals = 0;
    for &offset in used.iter().step_by(used.len() / 30) {
        let mut damaged = sound.clone();
        damaged[offset] ^= 1;
        fs::write(&database, damaged).unwrap();
        for (command, expected) in commands.iter().zip(&expected) {
            let outcome = run(command);
            if outcome.status == Some(1) && outcome.stderr.contains(folder.path().to_str().unwrap()) {
                refusals += 1;
            } else {
                assert_eq!(&outcome.ok(), expected, "byte {offset}");
            }
        }
    }
    assert!(refusals > 0);
}

#[test]
fn a_full_disk_stops_the_coordinator_and_loses_nothing() {
    // Past a limit on the size of files, writes fail as on a full disk. Mounting a small one would take root.
    let folder = Folder::new();
    let mut coordinator = limited_coordinator(&folder, "-f 300");
    let address = coordinator.address();
    let job = run(&format!("submit 14 --method prefix --units 10000 --coordinator {address}")).ok();
    let worker = start(&format!("worker --threads 1 --kernel plain --coordinator {address}"));
    coordinator.finish().fails(1, &["store", "state"]);
    drop(worker);

    let cluster = Cluster::start_in(folder, "");
    let _worker = cluster.worker("");
    assert_eq!(cluster.wait(&job), "365596");
}

const LONG_COUNT: &str = "count 18 --method prefix --units 20000 --threads 1 --kernel plain";

#[test]
fn a_batch_systems_warnings_stop_a_count_with_its_work_saved() {
    let folder = Folder::new();
    let (state, mut stored) = (folder.arg("state"), 0);
    for (signal, status) in [("HUP", 129), ("USR1", 138), ("USR2", 140), ("XCPU", 152)] {
        let mut shell = Command::new("env");
        // The tests themselves may run under `nohup`.
        shell.env_clear().args(["--default-signal", env!("CARGO_BIN_EXE_nqueens")]);
        let mut counting =
            Process::spawn(shell.args(LONG_COUNT.split(' ')).arg("--state").arg(folder.path().join("state")));
        eventually("progress", || units_stored(&state).filter(|&now| now > stored));
        counting.signal(signal);
        counting.finish().fails(status, &["same command"]);
        stored = units_stored(&state).unwrap();
    }

    let mut nohup = Command::new("nohup");
    nohup
        .env_clear()
        .arg(env!("CARGO_BIN_EXE_nqueens"))
        .args(LONG_COUNT.split(' '))
        .arg("--state")
        .arg(folder.path().join("state"));
    let mut counting = Process::spawn(&mut nohup);
    for signal in ["HUP", "HUP", "HUP", "TERM"] {
        stored = eventually("progress", || units_stored(&state).filter(|&now| now > stored));
        counting.signal(signal);
    }
    counting.finish().fails(143, &["same command"]);
}

#[test]
fn a_purged_store_is_written_again() {
    let folder = Folder::new();
    let (state, path) = (folder.arg("state"), folder.path().join("state"));
    let mut counting = start(&format!("{LONG_COUNT} --state {state}"));
    let mut stored = 0;
    for (purges, file) in (1..).zip(["", "nqueens.db", "nqueens.db-wal", "nqueens.lock"]) {
        stored = eventually("progress", || units_stored(&state).filter(|&now| now > stored));
        if file.is_empty() {
            // All at once, so that the store cannot come back while its folder is being emptied.
            fs::rename(&path, folder.path().join("purged")).unwrap();
            fs::remove_dir_all(folder.path().join("purged")).unwrap();
        } else {
            fs::remove_file(path.join(file)).unwrap();
        }
        eventually("a warning", || (counting.log().matches("written again").count() == purges).then_some(()));
        run(&format!("{LONG_COUNT} --state {state}")).fails(1, &["in use"]);
    }
    counting.kill();
    assert!(units_stored(&state).unwrap() >= stored);
    assert_eq!(run(&format!("count 18 --method prefix --units 20000 --state {state}")).ok(), "666090624");
}

#[test]
fn a_coordinator_whose_store_is_replaced_stops_and_leaves_the_other_alone() {
    let (mut cluster, other) = (Cluster::start(""), Folder::new());
    run(&format!("count 9 --state {}", other.arg("state"))).ok();
    let [own, other] = [cluster.folder.path(), other.path()].map(|folder| folder.join("state/nqueens.db"));
    let before = fs::read(&other).unwrap();
    fs::rename(other, &own).unwrap();
    cluster.coordinator.finish().fails(1, &["was removed while in use", "taken its place"]);
    assert_eq!(fs::read(own).unwrap(), before);
}
