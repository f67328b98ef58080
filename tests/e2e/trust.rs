//! Workers that are wrong, and requests that are past the limits.

use std::net::TcpStream;

use nqueens_proto::Remote;
use nqueens_proto::v1::job_service_client::JobServiceClient;
use nqueens_proto::v1::{Hello, SubmitJobRequest, Subtotal, UnitId};
use tonic::Code;

use crate::support::{Cluster, FakeWorker, Folder, hello, limited_coordinator, number, run, run_with_input, until};

#[tokio::test]
async fn a_lying_worker_is_barred_and_its_units_are_redone() {
    // No published count can catch an error on this board: only the recheck does.
    const PROBLEM: &str = "13 --block c3 --method prefix";
    let cluster = Cluster::start("--recheck 100");
    let job = cluster.submit(&format!("{PROBLEM} --units 100"));
    let (mut liar, orders) = FakeWorker::join(&cluster.address, None, hello("liar")).await.unwrap();
    liar.report(FakeWorker::count(&orders, 8)).await.unwrap();
    liar.leave().await;
    assert!(number(&cluster.status(&job)["unitsDone"]) > 0);

    let _honest = [cluster.worker("--name honest-1"), cluster.worker("--name honest-2")];
    assert_eq!(cluster.wait(&job), run(&format!("count {PROBLEM}")).ok());
    cluster.coordinator.logged("disagreement");
    assert!(cluster.coordinator.logged("worker barred").contains("liar"));
    assert!(number(&cluster.status(&job)["rechecks"]["disagreements"]) > 0);
    let file = cluster.run(&format!("export {job}")).ok();
    assert!(!file.contains("liar"));
    run_with_input("verify - --recount all", file).ok();

    let refusal = FakeWorker::join(&cluster.address, None, liar.hello.clone()).await.err().unwrap();
    assert!(refusal.code() == Code::FailedPrecondition && refusal.message().contains("barred"), "{refusal}");
    cluster.run("worker --machine liar").fails(1, &["barred", "unbar"]);
    let listed = &cluster.run("workers --json").json()["workers"][0];
    assert_eq!([&listed["name"], &listed["state"]], ["liar", "WORKER_STATE_BARRED"]);
}

#[tokio::test]
async fn a_total_that_contradicts_oeis_fails_the_job() {
    let cluster = Cluster::start("--recheck 0");
    let job = cluster.submit("8");
    let (mut liar, orders) = FakeWorker::join(&cluster.address, None, hello("liar")).await.unwrap();
    liar.report(FakeWorker::count(&orders, 8)).await.unwrap();
    cluster.run(&format!("wait {job}")).fails(1, &["failed", "100", "92"]);
    assert_eq!(cluster.status(&job)["solutions"], "");
    let file = cluster.run(&format!("export {job}")).ok();
    run_with_input("verify - --recount all", file).fails(1, &["unit 0 is wrong", "liar"]);
}

#[test]
fn one_worker_finishes_and_says_what_was_not_rechecked() {
    let cluster = Cluster::start("");
    let _worker = cluster.worker("");
    let outcome = cluster.run("submit 14 --queen c5 --method prefix --units 20 --wait --json");
    assert_eq!(outcome.json()["solutions"], "26827");
    assert_eq!(number(&outcome.json()["rechecks"]["unitsUnconfirmed"]), 20);
    assert!(["warning", "20", "counted once"].iter().all(|words| outcome.stderr.contains(words)), "{outcome:?}");
}

#[tokio::test]
async fn impossible_subtotals_are_refused() {
    let cluster = Cluster::start("");
    let job = cluster.submit("12 --method prefix --units 20");
    for (unit, solutions) in [(20, "1".to_owned()), (u64::MAX, "1".to_owned()), (0, u128::MAX.to_string())] {
        let (mut worker, orders) = FakeWorker::join(&cluster.address, None, hello("broken")).await.unwrap();
        let id = Some(UnitId { job: orders.plans[0].job, unit });
        assert_eq!(
            worker
                .report(vec![Subtotal { id, solutions, micros: 1, ..Subtotal::default() }])
                .await
                .unwrap()
                .refused
                .len(),
            1
        );
    }
    assert_eq!(number(&cluster.status(&job)["unitsDone"]), 0);
}

#[tokio::test]
async fn requests_past_the_limits_are_refused() {
    let cluster = Cluster::start("");
    let address = &cluster.address;
    for hello in [hello(&"n".repeat(129)), Hello { threads: 1_000_000, ..hello("huge") }] {
        assert_eq!(FakeWorker::join(address, None, hello).await.err().unwrap().code(), Code::InvalidArgument);
    }
    let (mut worker, _) = FakeWorker::join(address, None, hello("flood")).await.unwrap();
    let subtotal =
        Subtotal { id: Some(UnitId::default()), solutions: "0".to_owned(), micros: 0, ..Subtotal::default() };
    assert_eq!(worker.report(vec![subtotal; 8193]).await.unwrap_err().code(), Code::InvalidArgument);

    let connection = Remote::new(address, None, None).unwrap().connect().await.unwrap();
    let submit = async |request| JobServiceClient::new(connection.clone()).submit_job(request).await;
    let eight = SubmitJobRequest { n: Some(8), ..SubmitJobRequest::default() };
    let long_id = SubmitJobRequest { request_id: "r".repeat(129), ..eight.clone() };
    assert_eq!(submit(long_id).await.unwrap_err().code(), Code::InvalidArgument);

    // More jobs than fit on a page, which `jobs` must still list.
    let mut accepted = 0;
    for _ in 0..100 {
        let mut batch = tokio::task::JoinSet::new();
        for _ in 0..64 {
            let (mut service, request) = (JobServiceClient::new(connection.clone()), eight.clone());
            batch.spawn(async move { service.submit_job(request).await });
        }
        let replies = batch.join_all().await;
        accepted += replies.iter().flatten().count();
        if let Some(refusal) = replies.into_iter().find_map(Result::err) {
            assert_eq!(refusal.code(), Code::ResourceExhausted);
            break;
        }
    }
    cluster.run("submit 8").fails(1, &["unfinished"]);
    assert_eq!(cluster.run("jobs").ok().lines().count(), 1 + accepted);
}

#[test]
fn connections_past_the_limit_are_refused_until_others_close() {
    let folder = Folder::new();
    let coordinator = limited_coordinator(&folder, "-n 128");
    let address = coordinator.address();
    let crowd: Vec<_> = (0..100).map(|_| TcpStream::connect(&address).unwrap()).collect();
    assert!(coordinator.logged("connection refused").contains("ulimit"));
    drop(crowd);
    until("a free seat", || run(&format!("health --coordinator {address}")).status == Some(0));
}

#[tokio::test]
async fn a_low_limit_on_files_is_named_and_leaves_room_for_clients() {
    let folder = Folder::new();
    let coordinator = limited_coordinator(&folder, "-n 64");
    let (address, mut workers) = (coordinator.address(), Vec::new());
    let refusal = loop {
        match FakeWorker::join(&address, None, hello("one of many")).await {
            Ok((worker, _)) => workers.push(worker),
            Err(refusal) => break refusal,
        }
    };
    assert!(refusal.message().contains("only 64 files") && refusal.message().contains("ulimit"), "{refusal}");
    run(&format!("jobs --coordinator {address}")).ok();
}

#[test]
fn an_absurd_number_of_units_is_refused() {
    Cluster::start("").run("submit 4 --units 281474976710656").fails(2, &["281474976710656 units are too many"]);
}

#[tokio::test]
async fn names_cannot_forge_a_log_line() {
    const FORGERY: &str = "x\nFORGED job finished\u{1b}[2J";
    let cluster = Cluster::start("");
    for hello in [hello(FORGERY), Hello { version: FORGERY.to_owned(), ..hello("fine") }] {
        assert_eq!(FakeWorker::join(&cluster.address, None, hello).await.err().unwrap().code(), Code::InvalidArgument);
    }
    let refused = cluster.run(&format!("worker --name '{FORGERY}'"));
    refused.fails(2, &["name"]);
    let unknown = cluster.run(&format!("status '{FORGERY}'"));
    let submitted = cluster.run(&format!("submit 8 --request-id '{FORGERY}'"));
    cluster.submit("9");
    cluster.coordinator.logged("job submitted");
    for text in [cluster.coordinator.log(), refused.stderr, unknown.stderr, submitted.stderr] {
        assert!(!text.contains("\nFORGED") && !text.contains('\u{1b}'), "{text}");
    }
}
