//! Running the binary.

use std::fs::File;
use std::io::{Seek, Write};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{Folder, dead_address, eventually};

/// `nqueens` with arguments split at spaces, except within single quotes, and none of the developer's settings.
pub(crate) fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nqueens"));
    for (index, part) in arguments.split('\'').enumerate() {
        if index % 2 == 1 {
            command.arg(part);
        } else {
            command.args(part.split_whitespace());
        }
    }
    // No test may reach a coordinator that it did not start, so the default address is replaced by a dead one.
    command.env_clear().env("NQUEENS_COORDINATOR", dead_address()).stdin(Stdio::null());
    command
}

pub(crate) fn start(arguments: &str) -> Process {
    Process::spawn(&mut command(arguments))
}

#[track_caller]
pub(crate) fn run(arguments: &str) -> Outcome {
    start(arguments).finish()
}

#[track_caller]
pub(crate) fn run_with_input(arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).unwrap();
    file.rewind().unwrap();
    Process::spawn(command(arguments).stdin(file)).finish()
}

/// A child whose output goes to files. It is killed when dropped.
pub(crate) struct Process {
    child: Child,
    label: String,
    output: Folder,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Process {
        let output = Folder::new();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child = command.stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap();
        Process { child, label: format!("{:?}", command.get_args().collect::<Vec<_>>()), output }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }

    /// What it has printed so far.
    pub(crate) fn printed(&self) -> String {
        self.read("stdout")
    }

    pub(crate) fn log(&self) -> String {
        self.read("stderr")
    }

    /// Waits for a whole line of stderr that has `text`.
    #[track_caller]
    pub(crate) fn logged(&self, text: &str) -> String {
        eventually(&format!("{text:?} in the log of {}", self.label), || {
            let log = self.log();
            log.split_inclusive('\n').find(|line| line.contains(text) && line.ends_with('\n')).map(str::to_owned)
        })
    }

    /// Sends a signal, such as `TERM`.
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// `kill -9`.
    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Waits for its end, and returns the most memory that it was seen to hold, apart from its code.
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_kilobytes(&mut self) -> u64 {
        let (path, mut peak) = (format!("/proc/{}/status", self.child.id()), 0);
        super::until("the process ends", || {
            let status = std::fs::read_to_string(&path).unwrap();
            let held = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
            peak = held.map_or(peak, |held| peak.max(held.trim().parse().unwrap()));
            !self.is_running()
        });
        peak
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Whether any of its threads is on a CPU or waiting for one.
    #[cfg(target_os = "linux")]
    pub(crate) fn is_computing(&self) -> bool {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("stat"))).any(|stat| stat.contains(") R "))
    }

    #[track_caller]
    pub(crate) fn finish(&mut self) -> Outcome {
        let status = eventually(&format!("the end of {}", self.label), || self.child.try_wait().unwrap());
        Outcome { label: self.label.clone(), status: status.code(), stdout: self.read("stdout"), stderr: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- stderr of {}\n{}", self.label, self.log());
        }
    }
}

#[derive(Debug)]
pub(crate) struct Outcome {
    #[expect(dead_code, reason = "it is for the messages of failed assertions")]
    label: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts success, and returns stdout without its last newline.
    #[track_caller]
    pub(crate) fn ok(&self) -> String {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout).to_owned()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Asserts the exit status, an empty stdout, and a message with every one of `words`.
    #[track_caller]
    pub(crate) fn fails(&self, status: i32, words: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{self:#?}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {self:#?}");
        }
    }
}
