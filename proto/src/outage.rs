//! A failed connection or call: its cause, and whether to try again.

use std::{error::Error, iter, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use tonic::{Code, Status};

/// An error and its causes. Some layers only repeat the next.
pub(crate) fn chain(error: &dyn Error) -> String {
    let mut causes: Vec<_> = iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}

/// A status as a user should read it: the other side's own words, or what broke the connection.
pub fn describe(status: &Status) -> String {
    match status.source() {
        Some(source) => chain(source),
        None if status.message().is_empty() => status.code().description().to_owned(),
        None => status.message().to_owned(),
    }
}

/// Whether a call failed through an outage, and so is worth repeating, as opposed to being refused.
pub fn is_transient(status: &Status) -> bool {
    // A status with a source was made on this side, from a broken connection.
    status.source().is_some()
        || matches!(
            status.code(),
            Code::Unavailable
                | Code::Unknown
                | Code::Cancelled
                | Code::DeadlineExceeded
                | Code::Aborted
                | Code::Internal
        )
}

/// Whether a worker or a watcher should keep trying. Both stay for as long as it takes, so they bear more than a call.
#[doc(hidden)]
pub fn may_pass(status: &Status) -> bool {
    // A full coordinator may have room later, and a proxy without a backend may say that there is no such service.
    is_transient(status) || matches!(status.code(), Code::ResourceExhausted | Code::Unimplemented)
}

/// The pauses between attempts during one outage.
#[doc(hidden)]
#[derive(Debug)]
pub struct Backoff(backon::ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(25)).without_max_times();
        // The jitter, which may double a pause, keeps a fleet from returning all at once.
        Self(pauses.with_max_delay(Duration::from_secs(1)).with_jitter().build())
    }
}

impl Backoff {
    pub fn pause(&mut self) -> Duration {
        self.0.next().expect("the attempts have no limit")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_outlasts_a_missing_route_but_not_a_refusal() {
        let no_route = Status::unimplemented("");
        assert!(may_pass(&no_route) && !is_transient(&no_route));
        for code in [Code::Unauthenticated, Code::PermissionDenied, Code::FailedPrecondition] {
            assert!(!may_pass(&Status::new(code, "")), "{code}");
        }
    }

    #[test]
    fn a_broken_connection_is_an_outage_and_tells_its_cause() {
        let status = Status::from_error(std::io::Error::other("the cable is cut").into());
        assert!(is_transient(&status));
        assert_eq!(describe(&status), "the cable is cut");
    }

    #[test]
    fn the_coordinators_own_words_are_kept() {
        assert_eq!(describe(&Status::invalid_argument("the label is too long")), "the label is too long");
    }

    #[test]
    fn pauses_grow_to_a_limit() {
        let mut backoff = Backoff::default();
        let pauses: Vec<_> = (0..100).map(|_| backoff.pause().as_millis()).collect();
        assert!(pauses[0] <= 50 && pauses[10..].iter().all(|pause| (1000..=2000).contains(pause)), "{pauses:?}");
    }
}
