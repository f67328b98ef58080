//! What a failed connection or call means: its likely cause, the remedy, and whether to try again.

use std::{
    error::Error,
    io::{self, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use tonic::{Code, Status};

const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// The words in which the libraries below us report a failure, and what to tell a user in their place.
const MISTAKES: [(&str, &str); 4] = [
    ("NoApplicationProtocol", WEB_PORT),
    (
        "corrupt message",
        "that port does not speak TLS; use http:// and no --tls- flag, or give the coordinator --tls-cert and --tls-key",
    ),
    (
        "handshake timeout",
        "it took the connection but left the TLS handshake unanswered; it may be frozen or overloaded",
    ),
    ("operation timed out", "no answer; it may be frozen or overloaded, or the network may be down"),
];

/// Words that say what went wrong but not what to do about it, and what to add.
const REMEDIES: [(&str, &str); 7] = [
    ("certificate expired", "replace its files with a renewed one; nothing needs a restart"),
    ("refused", "is it running, and does its --listen cover this address?"),
    ("UnknownIssuer", "pass the authority that signed its certificate with --tls-ca"),
    ("not valid for name", "use a name that its certificate has, in the URL or with --tls-server-name"),
    ("CertificateRequired", "it demands a client certificate, so pass --tls-cert and --tls-key"),
    ("UnknownCA", "the client certificate is not from the authority in its --tls-client-ca"),
    ("failed to lookup", "check the host's name in --coordinator"),
];

const TLS_PORT: &str =
    "that port speaks TLS; use https://, with --tls-ca if its certificate is from your own authority";
const WEB_PORT: &str = "that port serves web pages, not gRPC; give the coordinator's --listen port, \
                        not that of its status page (--http-listen)";

/// Whether the probe found a port on which no plain call can have reached a coordinator.
pub(crate) fn is_wrong_port(finding: &str) -> bool {
    [TLS_PORT, WEB_PORT].contains(&finding)
}

pub(crate) fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// What broke a connection, with the remedy if there is a likely one.
pub(crate) fn diagnose(error: &dyn Error) -> String {
    let cause = root_cause(error);
    // Over TLS, any crash reads as a breach of the protocol, with a link to the library's manual.
    if cause.contains("close_notify") {
        return "the other side closed it".to_owned();
    }
    recognise(&cause).unwrap_or(cause)
}

fn recognise(cause: &str) -> Option<String> {
    let find = |table: &[(&str, &'static str)]| table.iter().find(|(words, _)| cause.contains(words)).map(|row| row.1);
    find(&MISTAKES).map(str::to_owned).or_else(|| Some(format!("{cause}; {}", find(&REMEDIES)?)))
}

/// Whether the other side ended the connection, and gave no reason.
pub(crate) fn was_hung_up_on(status: &Status) -> bool {
    status.source().is_some_and(|source| recognise(&root_cause(source)).is_none())
}

/// A status as a user should read it: the coordinator's own words, or what broke the connection.
pub fn describe(status: &Status) -> String {
    if let Some(code) = http_status(status) {
        let meaning = match code {
            404 => "it has no route to the coordinator; check that it passes on this service's paths, as gRPC",
            401 | 403 => "it does not admit this client; check its rules for access",
            500.. => "the coordinator behind it is down, or is not where the proxy looks for it",
            _ => "check that this is the coordinator's address, and that the proxy passes gRPC on",
        };
        return format!("a proxy or web server answered with HTTP {code}: {meaning}");
    }
    match status.source() {
        Some(source) => format!("the connection failed: {}", diagnose(source)),
        None if status.message().is_empty() => status.code().description().to_owned(),
        None => status.message().to_owned(),
    }
}

/// The HTTP status of an answer that was not gRPC at all. Tonic gives it only in words, which differ with the body.
fn http_status(status: &Status) -> Option<u16> {
    let message = status.message();
    let (_, code) = match status.code() {
        Code::Internal if message.starts_with("protocol error") => message.split_once("response with status: ")?,
        _ => message.strip_prefix("grpc-status header missing")?.split_once("HTTP status code ")?,
    };
    code.get(..3)?.parse().ok()
}

/// Whether a call failed through an outage, and so is worth repeating, as opposed to being refused.
pub fn is_transient(status: &Status) -> bool {
    // A status with a source was made on this side, from a broken connection.
    status.source().is_some()
        // Some proxies forget a route while it has no backend.
        || http_status(status) == Some(404)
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

/// What listens at `host` and `port`, if that explains why plain gRPC broke there.
///
/// A web server, a TLS port and a full coordinator all just hang up on gRPC. They differ in their answer to HTTP/1.
pub(crate) fn probe(host: &str, port: u16) -> Option<&'static str> {
    let mut addresses = (host, port).to_socket_addrs().ok()?;
    let mut stream = addresses.find_map(|address| TcpStream::connect_timeout(&address, PROBE_TIMEOUT).ok())?;
    stream.set_read_timeout(Some(PROBE_TIMEOUT)).ok()?;
    let mut answer = [0; 12];
    let length = match stream.write_all(b"HEAD / HTTP/1.0\r\n\r\n").and_then(|()| stream.read(&mut answer)) {
        Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => return None,
        length => length.unwrap_or(0),
    };
    const TLS_ALERT: u8 = 21;
    match &answer[..length] {
        // nginx says so with a 400.
        [TLS_ALERT, ..] | b"HTTP/1.1 400" => Some(TLS_PORT),
        answer if answer.starts_with(b"HTTP/") => Some(WEB_PORT),
        [] => Some(
            "it hangs up on every connection; either the coordinator has no room for more (see its log, and raise \
             its ulimit -n), its --subnet-only keeps this host out, or a proxy in front of it cannot reach it",
        ),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_without_a_route_is_an_outage_but_a_missing_service_is_not() {
        let bare = Status::unimplemented("grpc-status header missing, mapped from HTTP status code 404");
        assert!(is_transient(&bare) && describe(&bare).contains("HTTP 404"));
        assert!(!is_transient(&Status::unimplemented("")));
    }

    #[test]
    fn the_coordinators_own_words_are_kept() {
        let refusal = Status::invalid_argument("the label \"response with status: 502\" is too long");
        assert_eq!(describe(&refusal), refusal.message());
    }

    #[test]
    fn a_crash_behind_tls_is_told_in_plain_words() {
        let cut = io::Error::other("peer closed connection without sending TLS close_notify: https://docs.rs/rustls");
        let status = Status::from_error(cut.into());
        assert_eq!(describe(&status), "the connection failed: the other side closed it");
        assert!(was_hung_up_on(&status));
    }

    #[test]
    fn pauses_grow_to_a_limit() {
        let mut backoff = Backoff::default();
        let pauses: Vec<_> = (0..100).map(|_| backoff.pause().as_millis()).collect();
        assert!(pauses[0] <= 50 && pauses[10..].iter().all(|pause| (1000..=2000).contains(pause)), "{pauses:?}");
    }
}
