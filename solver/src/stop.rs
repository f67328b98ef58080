//! Abandoning a unit half way.

use std::sync::atomic::{AtomicBool, Ordering};

/// The count was abandoned.
#[derive(Debug)]
pub struct Stopped;

/// Fails once `stop` is set. Cheap enough to call every microsecond.
#[inline]
pub fn check(stop: &AtomicBool) -> Result<(), Stopped> {
    if stop.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
}
