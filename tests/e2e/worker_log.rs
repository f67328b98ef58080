//! What a worker says of its own work.

use serde_json::Value;

use crate::support::{Cluster, Process, number, run};

fn line(worker: &Process, message: &str) -> Value {
    serde_json::from_str(&worker.logged(message)).unwrap()
}

#[test]
fn a_worker_logs_its_progress_and_its_totals() {
    let cluster = Cluster::start("");
    let worker = cluster.worker("--machine rack-1 --kernel plain --progress-interval 100ms --log-format json");
    assert_eq!(line(&worker, "worker started")["machine"], "rack-1");
    assert_eq!(cluster.submit("14 --method prefix --units 30 --recheck 0 --wait"), "365596");
    assert!(number(&line(&worker, "worker progress")["units"]) <= 30);
    worker.signal("TERM");
    let totals = line(&worker, "worker stopped");
    assert_eq!(totals["units"], 30, "{totals}");
    let [core, wall] = ["core_seconds", "wall_seconds"].map(|name| totals[name].as_f64().unwrap());
    assert!(0.0 < core && core <= wall, "{totals}");
}

#[test]
fn a_machines_name_is_checked() {
    run("worker --machine 'a\tb'").fails(2, &["machine", "control"]);
}
