//! The coordinator's side of TLS. A renewed certificate serves new connections, and leaves the open ones alone.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use nqueens_proto::Reload;
use tokio::{net::TcpStream, sync::watch, task::spawn_blocking, time::sleep};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
        server::WebPkiClientVerifier,
    },
    server::TlsStream,
};
use tracing::{info, warn};

use crate::config::ServerTls;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// The settings in force.
#[derive(Clone)]
pub(crate) struct Tls(watch::Sender<ServerConfig>);

impl Tls {
    pub(crate) fn new(settings: &ServerTls) -> Result<Self, String> {
        server_config(settings).map(watch::Sender::new).map(Self)
    }

    /// `protocol` is the port's name in ALPN.
    pub(super) async fn accept(&self, stream: TcpStream, protocol: &str) -> io::Result<TlsStream<TcpStream>> {
        let mut config = self.0.borrow().clone();
        config.alpn_protocols = vec![protocol.into()];
        TlsAcceptor::from(Arc::new(config)).accept(stream).await
    }

    /// Takes up each change from the `first` settings that is usable.
    pub(crate) async fn follow(&self, first: &ServerTls, reload: &Reload<ServerTls>) -> Infallible {
        let mut last = Ok(first.clone());
        loop {
            sleep(RELOAD_INTERVAL).await;
            let reload = reload.clone();
            let read = spawn_blocking(move || reload.read()).await.unwrap_or_else(|error| Err(error.to_string()));
            if read == last {
                continue;
            }
            match read.as_ref().map_err(String::clone).and_then(server_config) {
                Ok(config) => {
                    self.0.send_replace(config);
                    info!("TLS files reloaded");
                }
                Err(cause) => warn!(cause, "TLS files changed, but the old ones stay in force"),
            }
            last = read;
        }
    }
}

fn server_config(ServerTls { identity, client_ca }: &ServerTls) -> Result<ServerConfig, String> {
    let certificates = |pem: &[u8]| CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
    let build = || -> Result<_, Box<dyn std::error::Error>> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is what our clients use")]
        let provider = Arc::new(ring::default_provider());
        let callers = match client_ca {
            Some(ca) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(ca)?);
                WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build()?
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        // The parser's own message may quote the key.
        let key = PrivateKeyDer::from_pem_slice(&identity.key).map_err(|_| "there is no private key")?;
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        Ok(builder.with_client_cert_verifier(callers).with_single_cert(certificates(&identity.certificate)?, key)?)
    };
    build().map_err(|cause| format!("unusable TLS certificate, key or client CA (all must be PEM): {cause}"))
}
