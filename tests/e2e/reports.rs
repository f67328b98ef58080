//! What the client commands show of labels, machines, rechecks and doubts.

use crate::support::{Cluster, ENDLESS_JOB, number, run, until};

const BOARD: &str = "14 --queen c5 --units 20";
const BOARD_COUNT: &str = "26827";

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

#[test]
fn the_start_of_an_id_will_do_for_every_command() {
    let cluster = Cluster::start("");
    let job = cluster.submit(ENDLESS_JOB);
    let start = &job[..3];
    cluster.run("cancel ''").fails(2, &["id"]);
    for command in ["cancel", "delete"] {
        cluster.run(&format!("{command} {}", &job[..7])).fails(2, &["8 digits", "--force"]);
    }
    for command in ["status", "pause", "resume", "cancel --force", "export"] {
        assert_has(&cluster.run(&format!("{command} {start}")).ok(), &[&job]);
    }
    assert_has(&run(&format!("export {start} --state {}", cluster.folder.arg("state"))).ok(), &[&job]);
    for command in ["status".to_owned(), format!("export --state {}", cluster.folder.arg("state"))] {
        assert_has(&cluster.run(&format!("{command} {}", job.to_uppercase())).ok(), &[&job]);
    }
    cluster.run(&format!("wait {start}")).fails(1, &[&job, "cancelled"]);
    assert_has(&cluster.run(&format!("delete {}", &job[..8])).ok(), &[&job]);
    cluster.run(&format!("status {start}")).fails(2, &[start]);
}

#[test]
fn a_start_that_several_ids_have_acts_on_none() {
    let cluster = Cluster::start("");
    let mut jobs: Vec<String> = (0..17).map(|_| cluster.submit("8")).collect();
    jobs.sort();
    let twins = jobs.windows(2).find(|pair| pair[0][..1] == pair[1][..1]).expect("there are only 16 digits");
    cluster.run(&format!("cancel --force {}", &twins[0][..1])).fails(2, &[&twins[0], &twins[1]]);
    assert_eq!(cluster.run("jobs --only cancelled").ok().lines().count(), 1);
}

#[test]
fn jobs_are_filtered_by_state_and_say_what_they_are_and_why_they_wait() {
    let cluster = Cluster::start("");
    let waiting = cluster.submit("12 --white-rows 3f --label 'first try'");
    let paused = cluster.submit("9");
    cluster.run(&format!("pause {paused}")).ok();

    let listed = cluster.run("jobs --only running,failed");
    assert_has(&listed.ok(), &[&waiting, "N=12, white rows 0x3f (first try)"]);
    assert!(!listed.stdout.contains(&paused));
    assert_has(&listed.stderr, &["waiting for", &waiting]);
    assert_eq!(cluster.run("jobs --only paused --json").json()["jobs"][0]["id"], paused);
    cluster.run("jobs --state paused").fails(2, &["--only paused"]);
    assert_has(&cluster.run(&format!("status {waiting}")).ok(), &["first try", "white rows 0x3f", "waiting for"]);
    cluster.run(&format!("wait {waiting} --timeout 2s")).fails(1, &["waiting for"]);

    let _worker = cluster.worker("");
    assert_eq!(cluster.wait(&waiting), run("count 12 --white-rows 3f").ok());
}

#[test]
fn an_ended_job_shows_its_machines_and_the_kinds_of_recheck() {
    let cluster = Cluster::start("");
    let _workers = ["one", "two"].map(|name| cluster.worker(&format!("--name {name} --machine rack")));
    let job = cluster.submit(&format!("{BOARD} --recheck 100 --require-rechecks"));
    assert_eq!(cluster.wait(&job), BOARD_COUNT);
    let status = cluster.run(&format!("status {job}")).ok();
    assert_has(&status, &["0 by another machine, 20 on the same machine (the weaker check)", "rechecks took"]);
    let machine: Vec<_> = status.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(machine[..3], ["rack", "20", "100.0%"], "{status}");
    assert_eq!(cluster.run("workers").ok().matches("rack").count(), 2);
}

#[test]
fn workers_recheck_with_the_engine_that_did_not_count() {
    let cluster = Cluster::start("");
    let _workers = ["one", "two"].map(|name| cluster.worker(&format!("--machine {name}")));
    let job = cluster.submit("13 --scheme checkerboard/2 --units 6 --recheck 100 --require-rechecks");
    assert_eq!(cluster.wait(&job), "73712");
    let status = cluster.status(&job);
    assert_eq!(status["rechecks"]["unitsCrossChecked"], status["unitsTotal"]);
    for line in cluster.run(&format!("export {job}")).ok().lines().skip(1) {
        assert_has(line, &[r#""cores""#, r#""join""#]);
    }
    let units = number(&status["unitsTotal"]);
    let kinds = format!("{units} by another machine, 0 on the same machine; {units} with a second engine");
    assert_has(&cluster.run(&format!("status {job}")).ok(), &[&kinds]);
}

#[test]
fn a_doubt_follows_the_count_until_a_recheck_repairs_it() {
    let cluster = Cluster::start("");
    let _suspect = cluster.worker("--machine suspect");
    let job = cluster.submit(&format!("{BOARD} --recheck 0"));
    cluster.wait(&job);
    cluster.run("bar supsect").fails(2, &["spelling", "--force"]);
    cluster.run("unbar supsect").fails(2, &["supsect"]);
    assert_eq!(cluster.run("bar stranger --force --json").json()["known"], false);
    cluster.run("unbar stranger").ok();
    let barred = cluster.run("bar suspect");
    assert_has(&barred.stderr, &[&format!("nqueens recheck {job}")]);

    let store = format!("jobs --state {}", cluster.folder.arg("state"));
    for listed in [cluster.run("jobs"), run(&store)] {
        assert!(listed.ok().ends_with("-    in doubt"), "{listed:?}");
        assert_has(&listed.stderr, &["barred", "suspect"]);
    }
    assert_has(&cluster.run(&format!("status {job}")).ok(), &["IN DOUBT", "suspect"]);
    let workers = cluster.run("workers").ok();
    assert_eq!(workers.lines().last().unwrap().split("  ").filter(|cell| !cell.is_empty()).count(), 11, "{workers}");
    assert_has(&cluster.run(&format!("wait {job}")).stderr, &["barred", "suspect"]);

    let _heir = cluster.worker("--machine heir");
    let repaired = cluster.run(&format!("recheck {} --percent 0 --wait", &job[..6]));
    assert_eq!(repaired.ok(), BOARD_COUNT);
    assert!(cluster.run("jobs").ok().ends_with(BOARD_COUNT));

    cluster.run("unbar suspect").ok();
    cluster.run("unbar suspect").fails(2, &["suspect"]);
}

#[test]
fn a_shard_has_no_total_to_print() {
    let cluster = Cluster::start("");
    let _worker = cluster.worker("");
    let plan = cluster.folder.write("plan.json", run("plan 12 --units 10").ok());
    let job = cluster.submit(&format!("--plan {plan} --shard 1/2 --recheck 0"));
    let waited = cluster.run(&format!("wait {job}"));
    assert_eq!(waited.ok(), "");
    assert_has(&waited.stderr, &["no total"]);
    let status = cluster.run(&format!("status {job}")).ok();
    assert_has(&status, &["N=12, shard 1/2", "(not the answer)"]);
    assert!(!status.lines().any(|line| line.starts_with("solutions")), "{status}");
}

#[test]
fn a_starved_workers_share_of_cpu_reaches_the_coordinator() {
    let cluster = Cluster::start("");
    let threads = 3 * nqueens_lib::default_threads().get();
    let worker = cluster.spawn(&format!("worker --threads {threads} --log-format json"));
    cluster.submit(&ENDLESS_JOB.replace("50", &(2 * threads).to_string()));
    let warning: serde_json::Value = serde_json::from_str(&worker.logged("far less CPU")).unwrap();
    assert!(number(&warning["cpu_percent"]) < 60, "{warning}");
    let reported = || cluster.run("workers --json").json()["workers"][0]["cpuPercent"].as_f64();
    until("the report", || reported().is_some_and(|percent| percent < 60.0));
}
