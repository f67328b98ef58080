//! A coordinator on a free port, and commands aimed at it.

use std::process::Command;

use serde_json::Value;

use super::process::Outcome;
use super::{Folder, Process, eventually, run, start};

pub(crate) struct Cluster {
    pub coordinator: Process,
    pub address: String,
    pub folder: Folder,
    flags: String,
}

impl Cluster {
    pub(crate) fn start(flags: &str) -> Cluster {
        Cluster::start_in(Folder::new(), flags)
    }

    /// Starts on the store `state` in `folder`.
    pub(crate) fn start_in(folder: Folder, flags: &str) -> Cluster {
        let (coordinator, address) = listen(&folder, flags);
        Cluster { coordinator, address, folder, flags: flags.to_owned() }
    }

    /// Kills the coordinator and starts it again, on a new port: the old one may be taken by another test at once.
    pub(crate) fn restart(&mut self) {
        self.coordinator.kill();
        (self.coordinator, self.address) = listen(&self.folder, &self.flags);
    }

    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        run(&format!("{arguments} --coordinator {}", self.address))
    }

    pub(crate) fn spawn(&self, arguments: &str) -> Process {
        start(&format!("{arguments} --coordinator {}", self.address))
    }

    /// A worker with one thread.
    pub(crate) fn worker(&self, flags: &str) -> Process {
        self.spawn(&format!("worker --threads 1 {flags}"))
    }

    #[track_caller]
    pub(crate) fn submit(&self, arguments: &str) -> String {
        self.run(&format!("submit {arguments}")).ok()
    }

    #[track_caller]
    pub(crate) fn status(&self, job: &str) -> Value {
        self.run(&format!("status {job} --json")).json()
    }

    #[track_caller]
    pub(crate) fn wait(&self, job: &str) -> String {
        self.run(&format!("wait {job}")).ok()
    }

    /// Waits until a number in the job's status is above zero, and asserts that the job is still running.
    #[track_caller]
    pub(crate) fn wait_for_some(&self, job: &str, field: &str) -> Value {
        eventually(field, || {
            let status = self.status(job);
            assert_eq!(status["state"], "JOB_STATE_RUNNING", "{status}");
            (number(&status[field]) > 0).then_some(status)
        })
    }
}

fn listen(folder: &Folder, flags: &str) -> (Process, String) {
    let coordinator = start(&format!("coordinator --listen 127.0.0.1:0 --state {} {flags}", folder.arg("state")));
    let address = coordinator.address();
    (coordinator, address)
}

/// A coordinator under `ulimit LIMIT`, on the store `state` in `folder`.
pub(crate) fn limited_coordinator(folder: &Folder, limit: &str) -> Process {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" coordinator --listen 127.0.0.1:0 --state state");
    let mut shell = Command::new("/bin/sh");
    Process::spawn(shell.env_clear().current_dir(folder.path()).args(["-c", &script, env!("CARGO_BIN_EXE_nqueens")]))
}

impl Process {
    /// The address that a coordinator says it listens on.
    pub(crate) fn address(&self) -> String {
        let line = self.logged("listening");
        let (_, rest) = line.split_once("127.0.0.1:").unwrap();
        format!("127.0.0.1:{}", rest.chars().take_while(char::is_ascii_digit).collect::<String>())
    }
}

/// Protobuf's JSON spells 64-bit numbers as strings, and smaller ones as numbers.
#[track_caller]
pub(crate) fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}
