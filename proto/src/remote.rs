//! Connecting to a coordinator: its URL, the token, TLS and keepalive.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use rustls_pki_types::{CertificateDer, pem::PemObject};
use tonic::{
    Request, Status,
    metadata::{Ascii, MetadataValue},
    service::{Interceptor, interceptor::InterceptedService},
    transport::{self, Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

use crate::{Reload, Token, outage::chain};

const DEFAULT_PORT: u16 = 50051;
/// For the TCP handshake, and again for that of TLS.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that goes silent is given up after this interval and the timeout.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(5);
const KEEPALIVE_TIMEOUT: Duration = Duration::from_secs(10);

/// A certificate chain and its private key, both in PEM.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Identity(..)")
    }
}

/// The TLS settings of a client or a worker.
#[derive(Clone, Debug, Default)]
pub struct ClientTls {
    /// The authority to trust, in PEM. Without one, the system's are trusted.
    pub ca: Option<Vec<u8>>,
    /// For a coordinator that demands client certificates.
    pub identity: Option<Identity>,
    /// The name in the coordinator's certificate, if it is not the URL's host.
    pub server_name: Option<String>,
}

/// Why the settings for a connection are unusable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RemoteError {
    #[error("{0:?} is not a coordinator's URL: use HOST:PORT, http://HOST:PORT or https://HOST:PORT")]
    Url(String),
    #[error("TLS settings were given, but {0:?} is not encrypted: use https://")]
    TlsWithHttp(String),
    #[error("unusable TLS settings: {0}")]
    Tls(String),
}

/// The coordinator did not answer.
#[derive(Debug, thiserror::Error)]
#[error("cannot reach the coordinator at {url}: {cause}")]
pub struct ConnectError {
    url: String,
    cause: String,
}

/// What the generated clients run on. It adds the token to every call.
pub type Connection = InterceptedService<Channel, Authorization>;

/// Adds the token to a call.
#[derive(Clone, Debug)]
pub struct Authorization(Option<MetadataValue<Ascii>>);

impl Interceptor for Authorization {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

/// Where a coordinator is, and how to be admitted. Displays as its URL.
#[derive(Clone, Debug)]
pub struct Remote {
    uri: Uri,
    /// With the last TLS settings that were usable.
    endpoint: Arc<Mutex<Endpoint>>,
    reload_tls: Option<Reload<ClientTls>>,
    authorization: Authorization,
}

impl Remote {
    /// A URL with no scheme is `https` if `tls` is given and `http` if not, and its port defaults to 50051.
    pub fn new(url: &str, token: Option<Token>, tls: Option<ClientTls>) -> Result<Self, RemoteError> {
        let uri = parse_url(url, tls.is_some()).ok_or_else(|| RemoteError::Url(url.to_owned()))?;
        let mut endpoint = Endpoint::from(uri.clone())
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_nodelay(true)
            .http2_keep_alive_interval(KEEPALIVE_INTERVAL)
            .keep_alive_timeout(KEEPALIVE_TIMEOUT);
        if uri.scheme_str() == Some("https") {
            endpoint = with_tls(endpoint, tls.unwrap_or_default())?;
        } else if tls.is_some() {
            return Err(RemoteError::TlsWithHttp(url.to_owned()));
        }
        let header = token.map(|token| {
            let mut value: MetadataValue<Ascii> =
                format!("Bearer {}", token.expose()).parse().expect("a token is visible ASCII");
            value.set_sensitive(true);
            value
        });
        let endpoint = Arc::new(Mutex::new(endpoint));
        Ok(Self { uri, endpoint, reload_tls: None, authorization: Authorization(header) })
    }

    /// Reads the TLS settings again for each connection, so that a renewed certificate needs no restart.
    pub fn reloading_tls(self, reload: Reload<ClientTls>) -> Self {
        Self { reload_tls: Some(reload), ..self }
    }

    fn endpoint(&self) -> Endpoint {
        let tls = self.reload_tls.as_ref().and_then(|reload| reload.read().ok());
        let mut endpoint = self.endpoint.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(renewed) = tls.and_then(|tls| with_tls(endpoint.clone(), tls).ok()) {
            *endpoint = renewed;
        }
        endpoint.clone()
    }

    /// Opens a new connection. The host's name is resolved each time, so a coordinator may move.
    pub async fn connect(&self) -> Result<Connection, ConnectError> {
        match self.endpoint().connect().await {
            Ok(channel) => Ok(InterceptedService::new(channel, self.authorization.clone())),
            Err(error) => Err(ConnectError { url: self.to_string(), cause: chain(&error) }),
        }
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.uri.to_string().trim_end_matches('/'))
    }
}

fn parse_url(url: &str, encrypted: bool) -> Option<Uri> {
    let url = url.trim();
    let has_scheme = url.contains("://");
    let scheme = if encrypted { "https" } else { "http" };
    let uri: Uri = if has_scheme { url.parse() } else { format!("{scheme}://{url}").parse() }.ok()?;
    let (authority, host) = (uri.authority()?, uri.host()?);
    // `Uri` takes a port that is no number for a missing one.
    let is_host_and_port = !authority.as_str().contains('@') && (uri.port().is_some() || authority == host);
    let is_bare = uri.path() == "/" && uri.query().is_none();
    if !matches!(uri.scheme_str()?, "http" | "https") || host.is_empty() || !is_host_and_port || !is_bare {
        return None;
    }
    if has_scheme || uri.port().is_some() {
        Some(uri)
    } else {
        format!("{scheme}://{host}:{DEFAULT_PORT}").parse().ok()
    }
}

/// Without the brackets of an IPv6 address.
fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn with_tls(endpoint: Endpoint, tls: ClientTls) -> Result<Endpoint, RemoteError> {
    let name = tls.server_name.as_deref().unwrap_or(host(endpoint.uri()));
    let mut config = ClientTlsConfig::new().domain_name(name).timeout(CONNECT_TIMEOUT);
    config = match tls.ca {
        Some(ca) if CertificateDer::from_pem_slice(&ca).is_err() => {
            return Err(RemoteError::Tls("the CA file holds no PEM certificate".to_owned()));
        }
        Some(ca) => config.ca_certificate(Certificate::from_pem(ca)),
        None => config.with_native_roots(),
    };
    if let Some(identity) = tls.identity {
        config = config.identity(transport::Identity::from_pem(identity.certificate, identity.key));
    }
    endpoint.tls_config(config).map_err(|error| RemoteError::Tls(chain(&error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_completed() {
        for (given, full) in [
            ("localhost:7", "http://localhost:7"),
            ("localhost", "http://localhost:50051"),
            (" http://[::1]:7/ ", "http://[::1]:7"),
        ] {
            assert_eq!(Remote::new(given, None, None).unwrap().to_string(), full);
        }
        assert_eq!(parse_url("localhost:7", true).unwrap().scheme_str(), Some("https"));
    }

    #[test]
    fn malformed_urls_are_refused() {
        for url in ["", "http://", ":7", "ftp://localhost", "localhost:99999", "localhost:x", "a b", "localhost:7/x"] {
            assert!(matches!(Remote::new(url, None, None), Err(RemoteError::Url(_))), "{url:?}");
        }
    }

    #[test]
    fn tls_settings_are_never_ignored() {
        let refusal = Remote::new("http://localhost:7", None, Some(ClientTls::default()));
        assert!(matches!(refusal, Err(RemoteError::TlsWithHttp(_))));
    }
}
