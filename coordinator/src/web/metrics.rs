//! A snapshot as Prometheus metrics. No label holds text from a user or a worker.

use std::sync::atomic::AtomicU64;

use nqueens_proto::v1::{Job, JobState, WorkerState};
use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use super::monitor::Snapshot;

pub(super) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) fn encode(snapshot: &Snapshot) -> String {
    let mut registry = Registry::with_prefix("nqueens");
    register_counters(&mut registry, snapshot);
    register_jobs(&mut registry, snapshot);
    register_workers(&mut registry, snapshot);
    registry.register("store_commit_seconds", "Time to make a commit durable", snapshot.store_latency.clone());

    let mut open_metrics = String::new();
    text::encode_registry(&mut open_metrics, &registry).expect("writing to a string cannot fail");
    to_prometheus_text(&open_metrics)
}

fn register_counters(registry: &mut Registry, snapshot: &Snapshot) {
    let counters = &snapshot.counters;
    for (name, help, value) in [
        ("units_done", "Units counted", counters.units_done),
        ("units_requeued", "Units that went back in the queue", counters.units_requeued),
        ("units_duplicated", "Slow units also leased to an idle worker", counters.units_duplicated),
        ("leases_granted", "Leases given to workers", counters.leases_granted),
        ("leases_expired", "Leases whose worker fell silent", counters.leases_expired),
        ("rechecks", "Units recounted to check their subtotal", counters.rechecks),
        ("disagreements", "Times that two subtotals for one unit differed", counters.disagreements),
        ("subtotals_refused", "Subtotals that were impossible", counters.subtotals_refused),
        ("workers_joined", "Workers that joined", counters.workers_joined),
        ("workers_lost", "Workers that went without leaving", counters.workers_lost),
        ("workers_barred", "Workers barred for a wrong subtotal", counters.workers_barred),
    ] {
        registry.register(name, help, ConstCounter::new(value));
    }
    registry.register("work_seconds", "Core time that workers have reported", ConstCounter::new(counters.core_seconds));
}

fn register_jobs(registry: &mut Registry, snapshot: &Snapshot) {
    let by_state = snapshot.jobs_by_state.iter().map(|&(state, jobs)| (state_label(state.as_str_name()), jobs as f64));
    registry.register("jobs", "Jobs in each state", gauges("state", by_state));

    let unfinished = || snapshot.jobs.iter().map(|entry| &entry.job).filter(|job| !job.state().has_ended());
    let running = || unfinished().filter(|job| job.state() == JobState::Running);
    // Added up as integers, since an empty sum of floats is -0.0.
    let queued =
        running().map(|job| job.units_total.saturating_sub(job.units_done + job.units_leased)).sum::<u64>() as f64;
    let leased = running().map(|job| job.units_leased).sum::<u64>() as f64;
    registry.register("units_queued", "Units of running jobs that wait for a worker", ConstGauge::new(queued));
    registry.register("units_leased", "Units that workers hold", ConstGauge::new(leased));

    // Prometheus keeps the label `job` for itself.
    let mut for_each_job = |name: &str, help: &str, value: fn(&Job) -> Option<f64>| {
        let values = unfinished().filter_map(|job| Some((job.id.clone(), value(job)?)));
        registry.register(name, help, gauges("job_id", values));
    };
    for_each_job("job_units", "Units in an unfinished job's plan", |job| Some(job.units_total as f64));
    for_each_job("job_units_done", "Units of an unfinished job that are counted", |job| Some(job.units_done as f64));
    for_each_job("job_progress_ratio", "Share of an unfinished job's work that is done", |job| {
        Some(job.percent / 100.0)
    });
    for_each_job("job_eta_seconds", "Time that a running job still needs", |job| job.eta_seconds);
}

fn register_workers(registry: &mut Registry, snapshot: &Snapshot) {
    let in_state = |state| snapshot.workers.iter().filter(move |worker| worker.state() == state);
    let states = [WorkerState::Idle, WorkerState::Busy, WorkerState::Barred];
    let workers = states.map(|state| (state_label(state.as_str_name()), in_state(state).count() as f64));
    let threads = states.map(|state| {
        (state_label(state.as_str_name()), in_state(state).map(|worker| u64::from(worker.threads)).sum::<u64>() as f64)
    });
    registry.register("workers", "Workers in each state", gauges("state", workers));
    registry.register("worker_threads", "Solver threads of the workers in each state", gauges("state", threads));
}

type Gauges = Family<[(&'static str, String); 1], Gauge<f64, AtomicU64>>;

fn gauges(label: &'static str, values: impl IntoIterator<Item = (String, f64)>) -> Gauges {
    let family = Gauges::default();
    for (label_value, value) in values {
        family.get_or_create(&[(label, label_value)]).set(value);
    }
    family
}

/// `JOB_STATE_RUNNING` becomes `running`.
fn state_label(protobuf_name: &str) -> String {
    protobuf_name.rsplit('_').next().unwrap_or_default().to_lowercase()
}

/// OpenMetrics leaves `_total` off a counter's name in its HELP and TYPE lines. Prometheus's own text format, which
/// promtool and every scraper read, needs it there. The two formats agree on everything else that we write.
fn to_prometheus_text(open_metrics: &str) -> String {
    let counters = open_metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.strip_suffix(" counter"));
    counters.fold(open_metrics.to_owned(), |text, name| text.replace(&format!(" {name} "), &format!(" {name}_total ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_counters_are_renamed() {
        let mut registry = Registry::default();
        registry.register("workers_lost", "Lost", ConstCounter::new(3_u64));
        registry.register("workers", "Present", ConstGauge::new(2_i64));
        let mut open_metrics = String::new();
        text::encode_registry(&mut open_metrics, &registry).unwrap();
        assert_eq!(
            to_prometheus_text(&open_metrics),
            "# HELP workers_lost_total Lost.\n# TYPE workers_lost_total counter\nworkers_lost_total 3\n\
             # HELP workers Present.\n# TYPE workers gauge\nworkers 2\n"
        );
    }
}
