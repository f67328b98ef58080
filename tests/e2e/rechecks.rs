//! Ways in which a faulty machine could pass a wrong total off as checked, on the real protocol.

use nqueens_proto::v1::Hello;
use serde_json::Value;
use tonic::Code;

use crate::support::{Cluster, FakeWorker, Folder, hello, number, run, run_with_input, until};

/// No published count can catch an error on this board: only the rechecks do.
const BOARD: &str = "14 --queen c5 --method prefix";
const COUNT: &str = "26827";
const ALL: usize = usize::MAX;

fn on(machine: &str, name: &str) -> Hello {
    Hello { machine: machine.to_owned(), ..hello(name) }
}

fn wrong_on_one_unit(unit: u64) -> u128 {
    u128::from(unit == 7)
}

fn rechecks(status: &Value) -> [u64; 3] {
    ["unitsWanted", "unitsConfirmed", "unitsUnconfirmed"].map(|figure| number(&status["rechecks"][figure]))
}

async fn assert_barred(cluster: &Cluster, hello: Hello) {
    let refusal = FakeWorker::join(&cluster.address, None, hello).await.err().unwrap();
    assert!(refusal.code() == Code::FailedPrecondition && refusal.message().contains("barred"), "{refusal}");
}

#[tokio::test]
async fn by_default_a_count_that_oeis_lacks_is_counted_twice() {
    let cluster = Cluster::start("");
    let submitted = cluster.run(&format!("submit {BOARD} --units 200"));
    assert!(submitted.stderr.contains("recheck 100% of the units, which adds about 100%"), "{submitted:?}");
    let (_faulty, returned) = FakeWorker::work(&cluster.address, hello("faulty"), 199, wrong_on_one_unit).await;
    let _honest = cluster.worker("");
    assert_eq!((returned, cluster.wait(&submitted.ok()).as_str()), (199, COUNT));

    for (flags, cost) in [
        ("12", "2% of the units, which adds about 2%"),
        ("12 --recheck 30", "30% of the units, which"),
        ("30 --recheck auto", "100% of the units, 2% by the join engine, which adds about 106%"),
    ] {
        assert!(cluster.run(&format!("submit {flags}")).stderr.contains(cost), "{flags}");
    }
}

#[tokio::test]
async fn a_machine_that_restarts_cannot_confirm_itself_or_outvote_another() {
    let cluster = Cluster::start("");
    let job = cluster.submit(&format!("{BOARD} --units 200 --recheck 100 --require-rechecks"));
    let (mut first, returned) = FakeWorker::work(&cluster.address, hello("faulty"), ALL, wrong_on_one_unit).await;
    first.leave().await;
    let (_again, rechecked) = FakeWorker::work(&cluster.address, hello("faulty"), ALL, wrong_on_one_unit).await;
    assert_eq!((returned, rechecked, rechecks(&cluster.status(&job))), (200, 0, [200, 0, 200]));

    let _honest = [cluster.worker("--machine one"), cluster.worker("--machine two")];
    assert_eq!(cluster.wait(&job), COUNT);
    assert_eq!(rechecks(&cluster.status(&job)), [200, 200, 0]);
    assert_eq!(cluster.coordinator.log().matches("worker barred worker").count(), 1);
    assert_barred(&cluster, hello("faulty")).await;
}

#[tokio::test]
async fn a_short_lived_worker_is_checked_even_in_a_small_job() {
    let cluster = Cluster::start("");
    let job = cluster.submit(&format!("{BOARD} --units 20"));
    FakeWorker::work(&cluster.address, hello("brief"), 10, |_| 1000).await.0.leave().await;
    let _honest = cluster.worker("");
    assert_eq!(cluster.wait(&job), COUNT);
}

#[tokio::test]
async fn a_disagreement_is_settled_though_its_job_is_paused_or_cancelled() {
    for command in ["pause", "cancel"] {
        let cluster = Cluster::start("");
        let resting = cluster.submit(&format!("{BOARD} --units 100 --recheck 0"));
        let (mut liar, _) = FakeWorker::work(&cluster.address, hello("liar"), 10, |_| 1).await;
        cluster.run(&format!("pause {resting}")).ok();
        let disputed = cluster.submit(&format!("{BOARD} --units 10 --recheck 100"));
        let orders = liar.report(Vec::new()).await.unwrap();
        liar.report(FakeWorker::count(&orders, 1)).await.unwrap();
        liar.leave().await;
        // While a third machine is here, the coordinator leaves the dispute to it.
        let (mut third, _) = FakeWorker::work(&cluster.address, hello("third"), 0, |_| 0).await;
        third.report(Vec::new()).await.unwrap();
        let second = FakeWorker::work(&cluster.address, hello("second"), ALL, |_| 0).await;
        cluster.coordinator.logged("disagreement");
        cluster.run(&format!("{command} {disputed}")).ok();
        drop((second, third));

        cluster.run(&format!("resume {resting}")).ok();
        let _honest = cluster.worker("");
        assert_eq!(cluster.wait(&resting), COUNT);
        assert_barred(&cluster, hello("liar")).await;
    }
}

#[tokio::test]
async fn a_bar_after_a_restore_takes_the_units_back_again() {
    let (cluster, restored) = (Cluster::start("--recheck 0"), Folder::new());
    let job = cluster.submit(&format!("{BOARD} --units 100"));
    FakeWorker::work(&cluster.address, on("bad", "w"), 40, |_| 1).await.0.leave().await;
    run(&format!("backup --state {} {}", cluster.folder.arg("state"), restored.arg("state"))).ok();

    let cluster = Cluster::start_in(restored, "");
    assert_eq!(number(&cluster.run("bar bad --json").json()["unitsRedone"]), 40);
    cluster.run("unbar bad").ok();
    assert_eq!(number(&cluster.status(&job)["unitsDone"]), 0);
    let _mended = cluster.worker("--machine bad --name w");
    assert_eq!(cluster.wait(&job), COUNT);
}

#[test]
#[ignore = "takes minutes: run it with --release"]
fn no_recheck_is_dropped_however_many_wait() {
    let cluster = Cluster::start("");
    let job = cluster.submit(&format!("{BOARD} --units 1300000 --recheck 100 --require-rechecks"));
    let _first = cluster.worker("--machine one");
    until("the first counts", || number(&cluster.status(&job)["unitsDone"]) == 1_300_000);
    assert_eq!(rechecks(&cluster.status(&job)), [1_300_000, 0, 1_300_000]);
    let _second = cluster.worker("--machine two");
    assert_eq!(cluster.wait(&job), COUNT);
    assert_eq!(rechecks(&cluster.status(&job)), [1_300_000, 1_300_000, 0]);
}

#[tokio::test]
async fn a_doubt_follows_a_finished_count_until_it_is_rechecked() {
    let mut cluster = Cluster::start("");
    let job = cluster.submit(&format!("{BOARD} --units 20 --recheck 0"));
    FakeWorker::work(&cluster.address, on("bad", "w"), ALL, wrong_on_one_unit).await;
    assert_eq!(cluster.wait(&job), "26828");
    assert_eq!(cluster.run("bar bad --json").json()["jobsInDoubt"][0], job);
    assert!(cluster.coordinator.logged("later barred").contains(&job));

    cluster.restart();
    cluster.run(&format!("wait {job}")).fails(1, &["barred", &format!("nqueens recheck {job}")]);
    for command in [format!("status {job}"), "jobs".to_owned()] {
        let outcome = cluster.run(&command);
        assert!((outcome.stdout + &outcome.stderr).contains("barred"), "{command}");
    }
    let status = cluster.status(&job);
    assert_eq!(
        [&status["solutions"], &status["partialSolutions"], &status["notices"][0]["code"]],
        ["", "26828", "barred_machine"]
    );
    let file = cluster.run(&format!("export {job}")).ok();
    assert!(file.contains(r#""barredMachines":["bad"]"#), "{file}");
    run_with_input("verify -", file).fails(1, &["barred", "bad"]);

    let _honest = [cluster.worker("--machine one"), cluster.worker("--machine two")];
    assert_eq!(cluster.run(&format!("recheck {job} --wait")).ok(), COUNT);
    let status = cluster.status(&job);
    assert_eq!((rechecks(&status), &status["warnings"]), ([20, 20, 0], &Value::Array(Vec::new())));
    run_with_input("verify -", cluster.run(&format!("export {job}")).ok()).ok();
}

#[tokio::test]
async fn a_claim_of_endless_time_is_not_believed() {
    let cluster = Cluster::start("");
    let job = cluster.submit(&format!("{BOARD} --units 100"));
    let (mut worker, orders) = FakeWorker::join(&cluster.address, None, hello("boaster")).await.unwrap();
    let mut subtotals = FakeWorker::count(&orders, 0);
    subtotals[0].micros = u64::MAX;
    worker.report(subtotals).await.unwrap();
    let times = &cluster.status(&job)["times"];
    assert!(times["coreSeconds"].as_f64() < Some(3600.0), "{times}");
}
