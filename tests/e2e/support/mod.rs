//! Processes, clusters and faults for the tests.

mod cluster;
mod fake_worker;
mod process;
mod proxy;

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub(crate) use cluster::{Cluster, limited_coordinator, number};
pub(crate) use fake_worker::{FakeWorker, hello};
pub(crate) use process::{Process, command, run, run_with_input, start};
pub(crate) use proxy::{Fault, Proxy};

/// A job that keeps the plain kernel busy for about a second, so that a fault can strike in the middle of it.
pub(crate) const SLOW_JOB: &str = "15 --method prefix --units 300";
pub(crate) const SLOW_JOB_COUNT: &str = "2279184";
/// A job whose every unit outlasts any test.
pub(crate) const ENDLESS_JOB: &str = "26 --method prefix --units 50";

/// Only a test that hangs comes near this; it is no target.
const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `probe` finds something.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5) + started.elapsed().min(Duration::from_secs(1)) / 20);
    }
}

/// Polls until `holds`.
#[track_caller]
pub(crate) fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// An address that refuses connections: a port that the tests hold and do not listen on.
pub(crate) fn dead_address() -> String {
    static SOCKET: LazyLock<tokio::net::TcpSocket> = LazyLock::new(|| {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket
    });
    SOCKET.local_addr().unwrap().to_string()
}

/// A scratch folder.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    /// The path of an entry, quoted for a command line.
    pub(crate) fn arg(&self, name: &str) -> String {
        format!("'{}'", self.path().join(name).display())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and returns its [`arg`](Self::arg).
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path().join(name), content).unwrap();
        self.arg(name)
    }
}

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
