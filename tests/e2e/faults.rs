//! Whatever breaks, the job ends in the exact total with no operator.

use std::time::Duration;

use nqueens_proto::Remote;
use nqueens_proto::v1::WatchJobRequest;
use nqueens_proto::v1::job_service_client::JobServiceClient;

use crate::support::{
    Cluster, ENDLESS_JOB, Fault, Process, Proxy, SLOW_JOB, SLOW_JOB_COUNT, number, run, run_with_input, start, until,
};

const SHORT_LEASES: &str = "--lease-timeout 1s";

fn slow_worker_behind(proxy: &Proxy) -> Process {
    start(&format!("worker --threads 1 --kernel plain --coordinator {}", proxy.address))
}

/// The total is right, and so is the record of every unit.
#[track_caller]
fn assert_exact(cluster: &Cluster, job: &str) {
    assert_eq!(cluster.wait(job), SLOW_JOB_COUNT);
    run_with_input("verify -", cluster.run(&format!("export {job}")).ok()).ok();
}

#[test]
fn a_worker_is_killed_mid_job() {
    let cluster = Cluster::start(SHORT_LEASES);
    let mut doomed = cluster.worker("--kernel plain");
    let job = cluster.submit(SLOW_JOB);
    cluster.wait_for_some(&job, "unitsDone");
    doomed.kill();
    assert_eq!(cluster.status(&job)["state"], "JOB_STATE_RUNNING");
    let _heir = cluster.worker("");
    assert_exact(&cluster, &job);
}

#[test]
fn the_log_says_how_a_worker_was_lost() {
    let cluster = Cluster::start("--lease-timeout 3s");
    let (mut killed, frozen) = (cluster.worker("--name killed"), cluster.worker("--name frozen"));
    until("both workers", || cluster.coordinator.log().matches("worker joined").count() >= 2);
    killed.kill();
    frozen.signal("STOP");
    assert!(cluster.coordinator.logged("worker lost worker=\"killed\"").contains("connection closed"));
    assert!(cluster.coordinator.logged("worker lost worker=\"frozen\"").contains("lease expired"));
}

#[test]
fn the_coordinator_is_killed_and_returns_at_new_addresses() {
    let mut cluster = Cluster::start("");
    let proxy = Proxy::to(&cluster.address);
    let job = cluster.submit(SLOW_JOB);
    let mut waiting = start(&format!("wait {job} --coordinator {}", proxy.address));
    until("the watcher's second connection, which follows its first answer", || proxy.connections() == 2);
    let _worker = slow_worker_behind(&proxy);

    let mut seen = 0;
    for _ in 0..3 {
        until("progress", || {
            let status = cluster.status(&job);
            let before = std::mem::replace(&mut seen, number(&status["unitsDone"]));
            seen > before || status["state"] == "JOB_STATE_SUCCEEDED"
        });
        cluster.coordinator.signal("KILL");
        proxy.partition();
        cluster.restart();
        let stored = number(&cluster.status(&job)["unitsDone"]);
        assert!(stored >= seen, "{seen} units were reported done, and {stored} survived");
        seen = stored;
        proxy.connect_to(&cluster.address);
    }
    let outcome = waiting.finish();
    assert_eq!(outcome.ok(), SLOW_JOB_COUNT);
    assert!(outcome.stderr.contains("lost the coordinator"), "{outcome:?}");
    assert_exact(&cluster, &job);
    assert_ne!(cluster.submit(SLOW_JOB), job);
}

#[test]
fn a_worker_is_frozen_past_its_lease_and_wakes() {
    let cluster = Cluster::start(SHORT_LEASES);
    let frozen = cluster.worker("--kernel plain");
    let job = cluster.submit(SLOW_JOB);
    cluster.wait_for_some(&job, "unitsDone");
    frozen.signal("STOP");
    cluster.coordinator.logged("worker lost");

    // Another worker redoes the expired units, so that the first wakes with stale ones.
    let done = number(&cluster.status(&job)["unitsDone"]);
    let mut other = cluster.worker("--kernel plain");
    until("progress", || number(&cluster.status(&job)["unitsDone"]) > done);
    other.kill();
    frozen.signal("CONT");
    assert_exact(&cluster, &job);
}

#[test]
fn a_connection_goes_silent_without_closing() {
    let cluster = Cluster::start(SHORT_LEASES);
    let proxy = Proxy::to(&cluster.address);
    let _worker = slow_worker_behind(&proxy);
    let job = cluster.submit(SLOW_JOB);
    cluster.wait_for_some(&job, "unitsDone");
    proxy.strike(Fault::Silence);
    assert_exact(&cluster, &job);
    assert!(proxy.connections() > 1);
}

#[test]
fn a_partition_outlasts_the_lease() {
    let cluster = Cluster::start(SHORT_LEASES);
    let proxy = Proxy::to(&cluster.address);
    let _worker = slow_worker_behind(&proxy);
    let job = cluster.submit(SLOW_JOB);
    cluster.wait_for_some(&job, "unitsDone");
    proxy.partition();
    cluster.coordinator.logged("worker lost");
    proxy.connect_to(&cluster.address);
    assert_exact(&cluster, &job);
}

#[test]
fn the_first_leases_and_an_acknowledgement_are_lost() {
    // Leases never expire here, so recovery rests on the protocol alone.
    let cluster = Cluster::start("--lease-timeout 1h");
    let job = cluster.submit(SLOW_JOB);
    let proxy = Proxy::with_first_fault(&cluster.address, Some(Fault::LostReply("prefix/1")));
    let _worker = slow_worker_behind(&proxy);
    cluster.wait_for_some(&job, "unitsDone");
    proxy.strike(Fault::LostReply(""));
    assert_exact(&cluster, &job);
    assert_eq!(proxy.replies_lost(), 2);
}

#[test]
fn a_lost_reply_to_submit_makes_one_job() {
    let cluster = Cluster::start("");
    let proxy = Proxy::with_first_fault(&cluster.address, Some(Fault::LostReply("prefix/1")));
    let job = run(&format!("submit {SLOW_JOB} --coordinator {}", proxy.address)).ok();
    let jobs = cluster.run("jobs --json").json();
    assert_eq!((proxy.replies_lost(), jobs["jobs"].as_array().unwrap().len()), (1, 1));
    assert_eq!(jobs["jobs"][0]["id"], job);
}

#[test]
fn a_unit_outlasts_several_leases() {
    const LEASE: Duration = Duration::from_secs(2);
    let cluster = Cluster::start("--lease-timeout 2s");
    let _worker = cluster.worker("");
    let job = cluster.submit(&ENDLESS_JOB.replace("--units 50", "--units 1"));
    cluster.wait_for_some(&job, "unitsLeased");
    std::thread::sleep(3 * LEASE);
    // A lost worker would come straight back and carry on, so only the log can tell.
    let log = cluster.coordinator.log();
    assert!(!log.contains("worker lost") && !log.contains("requeued"), "{log}");
    assert_eq!(number(&cluster.status(&job)["unitsLeased"]), 1);
}

#[test]
fn an_idle_worker_takes_over_from_a_stalled_one_before_the_lease_ends() {
    let cluster = Cluster::start("--lease-timeout 1h");
    let stalled = cluster.worker("--kernel plain");
    let job = cluster.submit(&format!("{SLOW_JOB} --recheck 0"));
    cluster.wait_for_some(&job, "unitsDone");
    stalled.signal("STOP");
    let _idle = cluster.worker("");
    assert_exact(&cluster, &job);
}

#[test]
fn a_unit_that_keeps_killing_workers_fails_the_job() {
    let cluster = Cluster::start("--lease-timeout 500ms");
    let job = cluster.submit(&ENDLESS_JOB.replace("--units 50", "--units 1"));
    let mut waiting = cluster.spawn(&format!("wait {job}"));
    until("the job to fail", || {
        cluster.worker("--max-runtime 1m").kill_after_heartbeat(&cluster, &job);
        !waiting.is_running()
    });
    waiting.finish().fails(1, &["failed", "unit 0"]);
    run_with_input("verify -", cluster.run(&format!("export {job}")).ok()).fails(1, &["unit 0 is missing", "failed"]);
}

impl Process {
    /// Kills a worker once it has had the time to say that it is counting, and waits until its lease is gone.
    fn kill_after_heartbeat(mut self, cluster: &Cluster, job: &str) {
        let leased = || number(&cluster.status(job)["unitsLeased"]) > 0;
        until("a lease", || leased() || cluster.status(job)["state"] == "JOB_STATE_FAILED");
        std::thread::sleep(Duration::from_millis(300));
        self.kill();
        until("the lease to end", || !leased());
    }
}

#[test]
fn watchers_that_never_read_hold_nobody_up() {
    let cluster = Cluster::start("--progress-interval 100ms");
    let job = cluster.submit(SLOW_JOB);
    // Once `block_on` returns, nothing drives this runtime, so its socket is never read again.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let _streams = runtime.block_on(async {
        let connection = Remote::new(&cluster.address, None, None).unwrap().connect().await.unwrap();
        let mut streams = Vec::new();
        for _ in 0..50 {
            let request = WatchJobRequest { id: job.clone() };
            streams.push(JobServiceClient::new(connection.clone()).watch_job(request).await.unwrap());
        }
        streams
    });
    let _worker = cluster.worker("--kernel plain");
    assert_exact(&cluster, &job);

    let mut coordinator = cluster.coordinator;
    coordinator.signal("TERM");
    coordinator.finish().ok();
}
