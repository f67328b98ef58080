//! Counting without the GIL, and with an ear for Ctrl-C.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nqueens_lib::{SolveError, watched};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `work` on another thread. Python handles signals only on its main thread, so this one looks for them.
pub fn run<T: Send>(py: Python, work: impl FnOnce(&AtomicBool) -> Result<T, SolveError> + Send) -> PyResult<T> {
    let mut signals = Ok(());
    let result = py.detach(|| {
        let go_on = || {
            // An interpreter that is shutting down takes no visitors, and may be waiting for this very count.
            signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            signals.is_ok()
        };
        watched(SIGNAL_INTERVAL, go_on, work)
    });
    signals?;
    result.map_err(|error| PyRuntimeError::new_err(error.to_string()))
}
