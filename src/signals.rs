//! The signals that ask a process to end.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

/// Lets the signals end the process even as PID 1 of a container, to which the kernel applies no default action.
pub(crate) fn end_process_as_usual() -> io::Result<()> {
    if std::process::id() == 1 {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, Arc::new(AtomicBool::new(true)))?;
        }
    }
    Ok(())
}

/// Notes a signal, for code that has something to save first and runs no async runtime.
pub(crate) struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    pub(crate) fn catch() -> io::Result<Interrupt> {
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM].into_iter().chain(warnings()) {
            signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
        }
        Ok(Interrupt(caught))
    }

    pub(crate) fn signal(&self) -> Option<u8> {
        Some(self.0.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }
}

/// The signals with which batch systems warn of a limit, less those that are ignored, as SIGHUP is under `nohup`.
#[cfg(unix)]
fn warnings() -> impl Iterator<Item = i32> {
    use signal_hook::consts::{SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Only Linux says which they are. Elsewhere, `nohup` must keep working.
    let ignored = mask.unwrap_or(1 << (SIGHUP - 1));
    [SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU].into_iter().filter(move |signal| ignored >> (signal - 1) & 1 == 0)
}

#[cfg(windows)]
fn warnings() -> impl Iterator<Item = i32> {
    std::iter::empty()
}

/// Completes when a daemon is asked to stop. The handlers are in place as soon as this returns.
#[cfg(unix)]
pub(crate) fn shutdown() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub(crate) fn shutdown() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
