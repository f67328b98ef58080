//! Abandoning a unit half way.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

/// The count was abandoned.
#[derive(Debug)]
pub struct Stopped;

/// Fails once `stop` is set. Cheap enough to call every microsecond.
#[inline]
pub(crate) fn check(stop: &AtomicBool) -> Result<(), Stopped> {
    if stop.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
}

/// How long `work` takes, unless it is stopped.
pub(crate) fn timed<T>(work: impl FnOnce() -> Result<T, Stopped>) -> Result<Duration, Stopped> {
    let start = Instant::now();
    std::hint::black_box(work()?);
    Ok(start.elapsed())
}
