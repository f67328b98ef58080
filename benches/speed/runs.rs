//! Running and timing the binary.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) struct Run {
    pub output: String,
    pub seconds: f64,
}

impl Run {
    pub(crate) fn of(work: impl FnOnce() -> String) -> Run {
        let started = Instant::now();
        Run { output: work(), seconds: started.elapsed().as_secs_f64() }
    }
}

fn command(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nqueens"));
    command.args(args.split_whitespace());
    command
}

pub(crate) fn nqueens(args: &str) -> Run {
    Run::of(|| {
        let output = command(args).output().expect("the binary runs");
        assert!(output.status.success(), "nqueens {args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    })
}

pub(crate) fn count(args: &str) -> Run {
    nqueens(&format!("count {args}"))
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs two things by turns, and returns the median run of each.
pub(crate) fn race(rounds: usize, first: impl Fn() -> Run, second: impl Fn() -> Run) -> (Run, Run) {
    let middle = |mut runs: Vec<Run>| {
        assert!(runs.iter().all(|run| run.output == runs[0].output), "the count changed between runs");
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(rounds / 2)
    };
    let (firsts, seconds) = (0..rounds).map(|_| (first(), second())).unzip();
    (middle(firsts), middle(seconds))
}

/// A coordinator with its default settings, and workers of one thread each.
pub(crate) struct Cluster {
    pub address: String,
    daemons: Vec<Child>,
    state: tempfile::TempDir,
}

impl Cluster {
    pub(crate) fn start(workers: usize) -> Cluster {
        let address = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a port is free");
        let mut cluster = Cluster {
            address: address.to_string(),
            daemons: Vec::new(),
            state: tempfile::tempdir().expect("a folder"),
        };
        let mut coordinator = command(&format!("coordinator --listen {address} --state"));
        coordinator.arg(cluster.state.path());
        let workers = (0..workers).map(|_| command(&format!("worker --threads 1 --coordinator {address}")));
        for mut daemon in std::iter::once(coordinator).chain(workers) {
            cluster.daemons.push(daemon.stderr(Stdio::null()).spawn().expect("the binary runs"));
            std::thread::sleep(Duration::from_millis(500));
        }
        cluster
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for daemon in &mut self.daemons {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}
