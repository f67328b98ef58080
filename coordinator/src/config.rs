//! A coordinator's settings, and the ways in which it can fail.

use std::{io, net::SocketAddr, path::PathBuf, time::Duration};

use nqueens_proto::{Identity, Reload, Token};

use crate::{records::RecheckShare, store::StoreError};

const SHORTEST_LEASE: Duration = Duration::from_millis(100);
const SHORTEST_PROGRESS_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);

/// A coordinator's settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The store's folder, which is made if it is missing.
    pub state: PathBuf,
    /// A worker that is silent for this long is lost, and its units go out again.
    pub lease_timeout: Duration,
    /// How often each running job gets a line in the log.
    pub progress_interval: Duration,
    /// The share of units that a second worker recounts, for jobs that do not say.
    pub recheck: RecheckShare,
    pub client_token: Option<Token>,
    pub worker_token: Option<Token>,
    pub tls: Option<ServerTls>,
    /// Asked every second for what should replace `tls`.
    pub reload_tls: Option<Reload<ServerTls>>,
    /// Listen beyond loopback even without both tokens.
    pub allow_unauthenticated: bool,
    /// Refuse connections from outside the subnets of this host's own interfaces.
    pub subnet_only: bool,
}

/// TLS for the gRPC port, and for the status port unless that is on loopback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerTls {
    pub identity: Identity,
    /// If given, every caller needs a certificate signed by this authority. PEM.
    pub client_ca: Option<Vec<u8>>,
}

/// Why a coordinator could not start or carry on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CoordinatorError {
    #[error("{0}")]
    Config(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the coordinator failed: {0}")]
    System(String),
}

impl CoordinatorError {
    /// Whether the settings are at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Config(_))
    }
}

impl From<io::Error> for CoordinatorError {
    fn from(error: io::Error) -> Self {
        Self::System(error.to_string())
    }
}

impl Config {
    /// Leases of 30 s, progress every 5 s, automatic rechecks, and no tokens or TLS.
    pub fn new(state: impl Into<PathBuf>) -> Self {
        Self {
            state: state.into(),
            lease_timeout: Duration::from_secs(30),
            progress_interval: Duration::from_secs(5),
            recheck: RecheckShare::Auto,
            client_token: None,
            worker_token: None,
            tls: None,
            reload_tls: None,
            allow_unauthenticated: false,
            subnet_only: false,
        }
    }

    pub(crate) fn check(&self, grpc: SocketAddr, http: Option<SocketAddr>) -> Result<(), String> {
        check_duration("the lease timeout", self.lease_timeout, SHORTEST_LEASE)?;
        check_duration("the progress interval", self.progress_interval, SHORTEST_PROGRESS_INTERVAL)?;
        self.recheck.check()?;
        if let (Some(client), Some(worker)) = (&self.client_token, &self.worker_token)
            && client.expose() == worker.expose()
        {
            return Err("the client token and the worker token are the same: give each its own".to_owned());
        }
        let is_exposed = |address: &SocketAddr| !self.allow_unauthenticated && !is_loopback(address);
        let refuse = |address, needs| {
            Err(format!(
                "{address} can be reached from other machines, so it needs {needs}. On a network that you trust, \
                 --allow-unauthenticated does without"
            ))
        };
        if is_exposed(&grpc) && (self.client_token.is_none() || self.worker_token.is_none()) {
            return refuse(grpc, "both tokens: give --client-token-file and --worker-token-file");
        }
        match http.filter(is_exposed) {
            Some(http) if self.client_token.is_none() => refuse(http, "a token: give --client-token-file"),
            _ => Ok(()),
        }
    }
}

pub(crate) fn is_loopback(address: &SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

fn check_duration(what: &str, duration: Duration, shortest: Duration) -> Result<(), String> {
    if (shortest..=LONGEST_DURATION).contains(&duration) {
        Ok(())
    } else {
        Err(format!("{what} must be from {shortest:?} to a year, not {duration:?}"))
    }
}
