//! Starting, configuring, watching and stopping the coordinator and the worker.

use serde_json::Value;

use crate::support::{Cluster, ENDLESS_JOB, Folder, Process, Proxy, command, dead_address, number, run, start, until};

#[test]
fn sigterm_stops_both_and_the_worker_hands_its_units_back() {
    let mut cluster = Cluster::start("--lease-timeout 1h");
    let mut worker = cluster.worker("");
    let job = cluster.submit(ENDLESS_JOB);
    let _watcher = cluster.spawn(&format!("wait {job}"));
    cluster.wait_for_some(&job, "unitsLeased");
    worker.signal("TERM");
    assert_eq!(worker.finish().ok(), "");
    until("the units to come back", || number(&cluster.status(&job)["unitsLeased"]) == 0);

    let mut worker = cluster.worker("");
    cluster.wait_for_some(&job, "unitsLeased");
    cluster.coordinator.signal("TERM");
    assert_eq!(cluster.coordinator.finish().ok(), "");
    worker.signal("INT");
    worker.finish().ok();
}

#[test]
fn a_worker_may_start_before_the_coordinator() {
    let proxy = Proxy::to(&dead_address());
    let worker = start(&format!("worker --threads 1 --coordinator {}", proxy.address));
    worker.logged("WARN");
    let cluster = Cluster::start("");
    proxy.connect_to(&cluster.address);
    assert_eq!(cluster.submit("9 --wait"), "352");
}

#[test]
fn a_worker_stops_when_idle_or_out_of_time() {
    let cluster = Cluster::start("--lease-timeout 1h");
    cluster.worker("--idle-timeout 200ms").finish().ok();
    let job = cluster.submit(ENDLESS_JOB);
    cluster.worker("--max-runtime 500ms").finish().ok();
    assert_eq!(cluster.status(&job)["state"], "JOB_STATE_RUNNING");
}

#[test]
fn variables_stand_in_for_flags() {
    let folder = Folder::new();
    let coordinator = Process::spawn(command("coordinator").env("NQUEENS_STATE", folder.path()).envs([
        ("NQUEENS_LISTEN", "127.0.0.1:0"),
        ("NQUEENS_LOG_FORMAT", "json"),
        ("NQUEENS_HTTP_LISTEN", ""),
    ]));
    assert!(coordinator.logged("listening").starts_with('{'));
    let address = coordinator.address();
    let settings = [("COORDINATOR", address.as_str()), ("NAME", "by-variable"), ("THREADS", "3"), ("KERNEL", "plain")];
    let with_settings = |arguments| {
        Process::spawn(command(arguments).envs(settings.map(|(name, value)| (format!("NQUEENS_{name}"), value))))
    };
    let _worker = with_settings("worker");
    assert_eq!(with_settings("submit 8 --wait").finish().ok(), "92");
    let worker = &with_settings("workers --json").finish().json()["workers"][0];
    assert_eq!(
        (&worker["name"], &worker["threads"], &worker["kernel"]),
        (&"by-variable".into(), &3.into(), &"plain".into())
    );

    for daemon in ["coordinator", "worker"] {
        let help = run(&format!("{daemon} --help")).ok();
        let flags = help.lines().filter(|line| line.starts_with("      --")).count();
        assert_eq!(help.matches("NQUEENS_").count() - help.matches("is NQUEENS_TOKEN").count(), flags, "{help}");
    }
}

#[test]
fn a_bad_address_or_a_port_in_use_is_named() {
    let cluster = Cluster::start("");
    let state = cluster.folder.arg("other");
    run(&format!("coordinator --state {state} --listen {}", cluster.address)).fails(1, &[&cluster.address, "in use"]);
    run(&format!("coordinator --state {state} --listen 50051")).fails(2, &["50051", "HOST:PORT"]);
    let outcome = run(&format!("coordinator --state {state} --listen {} --log-format json", cluster.address));
    assert_eq!(serde_json::from_str::<Value>(&outcome.stderr).unwrap()["level"], "ERROR");
}

#[test]
fn the_log_is_enough_to_follow_a_run() {
    let cluster = Cluster::start("--log-format json --progress-interval 100ms --lease-timeout 1s");
    let event = |message: &str| serde_json::from_str::<Value>(&cluster.coordinator.logged(message)).unwrap();
    let mut doomed = cluster.worker("--name doomed");
    let endless = cluster.submit(ENDLESS_JOB);
    cluster.wait_for_some(&endless, "unitsLeased");
    assert_eq!(event("job submitted")["job"], endless);
    assert_eq!(event("worker joined")["worker"], "doomed");
    let progress = event("job progress");
    for word in ["job", "percent", "units", "workers", "elapsed", "eta"] {
        assert!(progress.as_object().unwrap().keys().any(|field| field.contains(word)), "no {word} in {progress}");
    }
    doomed.kill();
    assert_eq!(event("worker lost")["worker"], "doomed");
    event("units requeued");
    cluster.run(&format!("cancel {endless}")).ok();

    let worker = cluster.worker("");
    assert_eq!(cluster.submit("13 --method prefix --units 1000 --wait"), "73712");
    assert_eq!(event("job finished")["solutions"], "73712");
    let log = cluster.coordinator.log() + &worker.log();
    assert!(log.lines().filter(|line| !line.contains("job progress")).count() < 50, "a line for each unit:\n{log}");
    assert!(!log.contains('\u{1b}'));
}
