//! From Python's values to ours, with a `ValueError` or a warning for those that will not do.

use std::ffi::CString;
use std::fmt::Display;
use std::num::NonZeroUsize;

use nqueens_lib::{MAX_THREADS, Pool, Solver};
use nqueens_solver::{Kernel, MAX_N};
use pyo3::exceptions::{PyOverflowError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(nqueens, BoardWarning, PyUserWarning, "A board may not be the one that was meant.");

/// The library's messages name the flags of the command line.
pub(crate) fn in_python_terms(message: impl Display) -> String {
    let message = message.to_string().replace("--symbols '", "symbols='").replace("as N on the command line", "as n");
    message
        .replace("as in --symbols ", "as in the symbols ")
        .replace("with --symbols", "with symbols=")
        .replace("--token-file", "token=, token_file=")
        .replace("the --tls- flags", "the tls_ arguments")
}

pub(crate) fn refusal(message: impl Display) -> PyErr {
    PyValueError::new_err(in_python_terms(message))
}

pub(crate) fn warn(py: Python, message: &str) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<BoardWarning>(), &CString::new(message)?, 1)
}

/// Any integer, so that one out of range is a `ValueError`, and not an `OverflowError`.
pub(crate) struct Whole(Option<u64>);

impl FromPyObject<'_, '_> for Whole {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Whole> {
        match value.extract::<u64>() {
            Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => Ok(Whole(None)),
            number => number.map(|number| Whole(Some(number))),
        }
    }
}

impl Whole {
    pub(crate) fn within(&self, name: &str, least: u64, most: u64) -> PyResult<u64> {
        let number = self.0.filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| refusal(format!("{name} must be a whole number from {least} to {most}")))
    }

    /// As the N of a board that can be counted.
    pub(crate) fn size(&self, name: &str) -> PyResult<u32> {
        Ok(self.within(name, 0, MAX_N.into())? as u32)
    }
}

/// A fresh one if none is given.
pub(crate) fn seed(seed: Option<Whole>) -> PyResult<u64> {
    seed.map_or_else(|| Ok(rand::random()), |seed| seed.within("seed", 0, u64::MAX))
}

pub(crate) fn solver(threads: Option<Whole>) -> PyResult<Solver> {
    let Some(threads) = threads else { return Ok(Solver::default()) };
    let threads = NonZeroUsize::try_from(threads.within("the number of threads", 1, MAX_THREADS as u64)? as usize)?;
    Ok(Solver::new(Pool::new(Kernel::best(), threads).map_err(refusal)?))
}
