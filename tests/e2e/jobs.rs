//! The client commands, on a healthy cluster.

use serde_json::json;

use crate::support::{Cluster, ENDLESS_JOB, SLOW_JOB, SLOW_JOB_COUNT, dead_address, number, run, until};

#[test]
fn a_cluster_counts_every_kind_of_problem() {
    let cluster = Cluster::start("");
    let _workers = [cluster.worker("--name one"), cluster.worker("--name two --kernel portable")];
    for problem in
        ["0", "3", "13 --prefix-depth 4", "13 --method checkerboard", "12 --distinct", "12 --queen b4 --block c9"]
    {
        assert_eq!(cluster.submit(&format!("{problem} --wait")), run(&format!("count {problem}")).ok(), "{problem}");
    }
    let jobs = cluster.run("jobs --json").json();
    assert_eq!(jobs["jobs"].as_array().unwrap().len(), 6);
    assert_eq!((&jobs["jobs"][5]["queens"], &jobs["jobs"][5]["blocked"]), (&json!(["b4"]), &json!(["c9"])));
    assert!(cluster.run("jobs").ok().lines().nth(3).unwrap().ends_with("73712"));

    until("both workers", || cluster.run("workers --json").json()["workers"].as_array().unwrap().len() == 2);
    let table = cluster.run("workers").ok();
    assert!(table.lines().any(|line| line.starts_with("two") && line.contains("portable")), "{table}");
    assert_eq!(cluster.run("health --json").json(), json!({ "status": "SERVING" }));
}

#[test]
fn the_answer_shows_only_once_the_job_has_succeeded() {
    let cluster = Cluster::start("");
    let job = cluster.submit("12 --method prefix --units 10 --priority -3");
    let status = cluster.status(&job);
    let expected = json!({
        "id": job, "n": 12, "method": "METHOD_PREFIX", "state": "JOB_STATE_RUNNING", "priority": -3,
        "unitsDone": "0", "unitsTotal": "10", "partialSolutions": "0", "solutions": "",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&status[field], value, "{status}");
    }
    assert!(cluster.run(&format!("status {job}")).ok().contains("waiting for workers"));
    cluster.run(&format!("wait {job} --timeout 300ms")).fails(1, &["timed out"]);

    let _worker = cluster.worker("");
    assert_eq!(cluster.run(&format!("wait {job} --json")).json()["solutions"], "14200");
    assert!(cluster.run(&format!("status {job}")).ok().contains("14200 (matches OEIS)"));
}

#[test]
fn a_request_id_makes_one_job() {
    let cluster = Cluster::start("");
    let job = cluster.submit("9 --request-id once");
    assert_eq!(cluster.submit("9 --request-id once"), job);
    assert_ne!(cluster.submit("9"), cluster.submit("9"));
    for (other, what) in [
        ("10", "different problem"),
        ("9 --units 3", "other units"),
        ("9 --require-rechecks", "other rechecks"),
        ("9 --recheck 100", "other rechecks"),
        ("9 --priority 2", "another priority"),
        ("9 --label x", "another label"),
    ] {
        cluster.run(&format!("submit {other} --request-id once")).fails(2, &["already used", &job, what]);
    }

    // A retry is compared with what was submitted, and not with what the job has become.
    cluster.run(&format!("recheck {job}")).ok();
    assert_eq!(cluster.submit("9 --request-id once"), job);
    cluster.run("submit 9 --request-id once --recheck 2").fails(2, &["other rechecks"]);
}

#[test]
fn bad_requests_leave_the_coordinator_serving() {
    let cluster = Cluster::start("");
    for command in ["status", "wait", "cancel", "pause", "resume", "delete", "export"] {
        cluster.run(&format!("{command} no-such-job")).fails(2, &["no-such-job"]);
    }
    cluster.run("submit 8 --prefix-depth 9").fails(2, &["depth", "9"]);
    assert_eq!(cluster.run("health").ok(), "SERVING");
}

#[test]
fn without_a_coordinator_every_client_fails() {
    for command in ["submit 8", "status j", "wait j", "cancel j", "pause j", "export j", "jobs", "workers", "health"] {
        run(&format!("{command} --coordinator {}", dead_address())).fails(1, &[&dead_address()]);
    }
}

#[test]
fn a_paused_job_keeps_its_units_and_resumes() {
    let cluster = Cluster::start("");
    let _worker = cluster.worker("--kernel plain");
    let job = cluster.submit(SLOW_JOB);
    cluster.wait_for_some(&job, "unitsDone");
    let paused = cluster.run(&format!("pause {job} --json")).json();
    assert_eq!(paused["state"], "JOB_STATE_PAUSED");
    cluster.run(&format!("delete {job}")).fails(1, &["cancel"]);

    assert_eq!(cluster.submit("10 --wait"), "724");
    let later = cluster.status(&job);
    assert_eq!((&later["state"], number(&later["unitsLeased"])), (&paused["state"], 0));
    assert!(number(&later["unitsDone"]) >= number(&paused["unitsDone"]));
    assert!(cluster.run(&format!("resume {job}")).ok().ends_with("running"));
    assert_eq!(cluster.wait(&job), SLOW_JOB_COUNT);

    cluster.run(&format!("cancel {job}")).fails(1, &["succeeded"]);
    cluster.run(&format!("delete {job}")).ok();
    cluster.run(&format!("status {job}")).fails(2, &[&job]);
}

#[test]
#[cfg(target_os = "linux")]
fn cancelling_frees_the_cpu_in_the_middle_of_a_unit() {
    let cluster = Cluster::start("");
    let worker = cluster.worker("");
    let job = cluster.submit(ENDLESS_JOB);
    let mut waiting = cluster.spawn(&format!("wait {job}"));
    cluster.wait_for_some(&job, "unitsLeased");
    until("the worker to count", || worker.is_computing());
    assert!(cluster.run(&format!("cancel {job}")).ok().ends_with("cancelled"));
    until("the worker to rest", || !worker.is_computing());
    waiting.finish().fails(1, &["cancelled"]);
    cluster.run(&format!("resume {job}")).fails(1, &["cancelled"]);
}

#[test]
fn a_small_job_is_not_stuck_behind_a_huge_one() {
    let cluster = Cluster::start("");
    let _worker = cluster.worker("");
    let huge = cluster.submit(ENDLESS_JOB);
    cluster.wait_for_some(&huge, "unitsLeased");
    assert_eq!(cluster.submit("13 --units 40 --wait"), "73712");
    assert_eq!(number(&cluster.status(&huge)["unitsDone"]), 0);
}

#[test]
fn a_higher_priority_goes_first() {
    let cluster = Cluster::start("--log-format json");
    let low = cluster.submit("13 --method prefix --units 200 --recheck 0");
    let high = cluster.submit("14 --method prefix --units 200 --recheck 0 --priority 1");
    let _worker = cluster.worker("--kernel plain");
    assert_eq!((cluster.wait(&low), cluster.wait(&high)), ("73712".to_owned(), "365596".to_owned()));
    assert!(cluster.coordinator.logged("job finished").contains(&high));
}
