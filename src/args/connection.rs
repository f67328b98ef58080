//! Where the coordinator is, and the credentials for it.

use std::path::PathBuf;

use nqueens_client::credentials::{DEFAULT_COORDINATOR, Settings};
use nqueens_proto::Remote;

#[derive(Clone, clap::Args)]
pub(crate) struct ConnectionArgs {
    /// The coordinator: HOST:PORT, http://HOST:PORT or https://HOST:PORT
    #[arg(long, env = "NQUEENS_COORDINATOR", value_name = "URL", default_value = DEFAULT_COORDINATOR)]
    #[arg(help_heading = "Connection")]
    coordinator: String,

    /// A file that holds the token. Without it, the token is NQUEENS_TOKEN if that is set
    #[arg(long, env = "NQUEENS_TOKEN_FILE", value_name = "FILE", help_heading = "Connection")]
    token_file: Option<PathBuf>,

    /// Use TLS, and trust the certificate authorities in this PEM file in place of the system's
    #[arg(long, env = "NQUEENS_TLS_CA", value_name = "FILE", help_heading = "Connection")]
    tls_ca: Option<PathBuf>,

    /// Use TLS, and present the client certificate in this PEM file
    #[arg(long, env = "NQUEENS_TLS_CERT", value_name = "FILE", requires = "tls_key", help_heading = "Connection")]
    tls_cert: Option<PathBuf>,

    /// The private key of --tls-cert, in PEM
    #[arg(long, env = "NQUEENS_TLS_KEY", value_name = "FILE", requires = "tls_cert", help_heading = "Connection")]
    tls_key: Option<PathBuf>,

    /// Use TLS, and expect this name in the coordinator's certificate [default: the URL's host]
    #[arg(long, env = "NQUEENS_TLS_SERVER_NAME", value_name = "NAME", help_heading = "Connection")]
    tls_server_name: Option<String>,
}

impl ConnectionArgs {
    pub(crate) fn remote(&self) -> anyhow::Result<Remote> {
        let Self { coordinator, token_file, tls_ca, tls_cert, tls_key, tls_server_name } = self.clone();
        // There is no flag for the token itself, because every user of a machine can read its command lines.
        Settings { coordinator, token: None, token_file, tls_ca, tls_cert, tls_key, tls_server_name }.remote()
    }
}
