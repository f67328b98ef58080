//! Working without the GIL, and with an ear for Ctrl-C.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use nqueens_lib::{SolveError, watched};
use pyo3::exceptions::{PyRuntimeError, PyTimeoutError};
use pyo3::prelude::*;

use crate::arguments::refusal;

pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The `timeout` and `progress` of a call.
#[derive(Default)]
pub(crate) struct Watcher {
    timeout: Option<Duration>,
    progress: Option<Py<PyAny>>,
    /// The bits of the share that is done. Only the calling thread may tell Python.
    share: AtomicU64,
}

pub(crate) fn seconds(name: &str, seconds: f64) -> PyResult<Duration> {
    let duration = Duration::try_from_secs_f64(seconds.clamp(f64::MIN, 1e9));
    duration.map_err(|_| refusal(format!("{name} must be a number of seconds, and not negative")))
}

pub(crate) fn failure(error: SolveError) -> PyErr {
    PyRuntimeError::new_err(error.to_string())
}

impl Watcher {
    pub(crate) fn new(timeout: Option<f64>, progress: Option<Py<PyAny>>) -> PyResult<Self> {
        Ok(Self {
            timeout: timeout.map(|timeout| seconds("timeout", timeout)).transpose()?,
            progress,
            ..Self::default()
        })
    }

    pub(crate) fn note(&self, share: f64) {
        self.share.store(share.to_bits(), Ordering::Relaxed);
    }

    fn tell(&self, py: Python, share: f64) -> PyResult<()> {
        self.progress.as_ref().map_or(Ok(()), |progress| progress.call1(py, (share,)).map(drop))
    }

    /// Runs `work` on another thread. Python handles signals only on its main thread, so this one looks for them.
    pub(crate) fn run<T: Send>(&self, py: Python, work: impl FnOnce(&AtomicBool) -> PyResult<T> + Send) -> PyResult<T> {
        let (started, mut objection) = (Instant::now(), Ok(()));
        let look = |py: Python| {
            py.check_signals()?;
            if let Some(timeout) = self.timeout.filter(|&timeout| started.elapsed() >= timeout) {
                return Err(PyTimeoutError::new_err(format!("timed out after {timeout:?}")));
            }
            // 1.0 comes once, when there is an answer.
            let share = f64::from_bits(self.share.load(Ordering::Relaxed));
            if share < 1.0 { self.tell(py, share) } else { Ok(()) }
        };
        let result = py.detach(|| {
            let go_on = || {
                // An interpreter that is shutting down takes no visitors, and may be waiting for this very count.
                objection = Python::try_attach(look).unwrap_or(Ok(()));
                objection.is_ok()
            };
            watched(SIGNAL_INTERVAL, go_on, work)
        });
        objection.and(result)
    }

    /// Says that all is done, and passes the count on.
    pub(crate) fn finish(&self, py: Python, count: u128) -> PyResult<u128> {
        self.tell(py, 1.0).map(|()| count)
    }
}

/// For work with no time limit and nobody to tell.
pub(crate) fn run<T: Send>(py: Python, work: impl FnOnce(&AtomicBool) -> Result<T, SolveError> + Send) -> PyResult<T> {
    Watcher::default().run(py, |stop| work(stop).map_err(failure))
}
