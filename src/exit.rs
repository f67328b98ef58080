//! How a command ends: its last message, and its exit status.

use crate::logging;
use crate::output::ClosedPipe;

const DONE: u8 = 0;
const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// An error that calls for another exit status than that of a failure.
#[derive(Debug, thiserror::Error)]
#[error("{error:#}")]
struct WithStatus {
    status: u8,
    error: anyhow::Error,
}

pub(crate) fn with_status(status: u8, error: anyhow::Error) -> anyhow::Error {
    WithStatus { status, error }.into()
}

/// Marks an error as the fault of the input, for exit status 2.
pub(crate) fn bad_input(error: impl Into<anyhow::Error>) -> anyhow::Error {
    with_status(BAD_INPUT, error.into())
}

/// Marks an error as the result of a signal, for the exit status that a shell would give it.
pub(crate) fn interrupted(signal: u8, error: anyhow::Error) -> anyhow::Error {
    with_status(128 + signal, error)
}

pub(crate) trait OrBadInput<T> {
    fn or_bad_input(self) -> anyhow::Result<T>;
}

impl<T, E: Into<anyhow::Error>> OrBadInput<T> for Result<T, E> {
    fn or_bad_input(self) -> anyhow::Result<T> {
        self.map_err(bad_input)
    }
}

/// Prints the error, if any, and returns the exit status.
pub(crate) fn report(result: anyhow::Result<()>) -> u8 {
    match result {
        Ok(()) => DONE,
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.is::<ClosedPipe>() => DONE,
        Err(error) => {
            logging::last_error(&format!("{error:#}"));
            let usual = if error.is::<nqueens_client::BadInput>() { BAD_INPUT } else { FAILED };
            error.downcast_ref::<WithStatus>().map_or(usual, |marked| marked.status)
        }
    }
}
