//! Where the coordinator is, and the credentials for it.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use nqueens_proto::{ClientTls, Identity, Reload, Remote, Token};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, PrivateKeyDer};

use crate::exit::OrBadInput;
use crate::text;

const MAX_TOKEN_FILE_BYTES: usize = 16 * 1024;
const MAX_PEM_FILE_BYTES: usize = 4 * 1024 * 1024;

#[derive(Clone, clap::Args)]
pub(crate) struct ConnectionArgs {
    /// The coordinator: HOST:PORT, http://HOST:PORT or https://HOST:PORT
    #[arg(long, env = "NQUEENS_COORDINATOR", value_name = "URL", default_value = "127.0.0.1:50051")]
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
        let (remote, args) = (Remote::new(&self.coordinator, self.token()?, self.tls()?).or_bad_input()?, self.clone());
        Ok(match reload([&self.tls_ca, &self.tls_cert, &self.tls_key], move || args.tls()) {
            Some(reload) => remote.reloading_tls(reload),
            None => remote,
        })
    }

    fn token(&self) -> anyhow::Result<Option<Token>> {
        // There is no flag for the token itself, because every user of a machine can read its command lines.
        match (&self.token_file, env::var_os("NQUEENS_TOKEN").filter(|token| !token.is_empty())) {
            (Some(path), _) => read_token(path).map(Some),
            (None, Some(token)) => {
                Token::new(&token.to_string_lossy()).context("cannot use NQUEENS_TOKEN").or_bad_input().map(Some)
            }
            (None, None) => Ok(None),
        }
    }

    fn tls(&self) -> anyhow::Result<Option<ClientTls>> {
        let tls = ClientTls {
            ca: self.tls_ca.as_deref().map(read_pem).transpose()?,
            identity: read_identity(self.tls_cert.as_deref(), self.tls_key.as_deref())?,
            server_name: self.tls_server_name.clone(),
        };
        Ok((tls.ca.is_some() || tls.identity.is_some() || tls.server_name.is_some()).then_some(tls))
    }
}

/// Has `read` read its files again, if it has any. A pipe can be read only once, so one among them rules that out.
pub(crate) fn reload<T>(
    paths: [&Option<PathBuf>; 3],
    read: impl Fn() -> anyhow::Result<Option<T>> + Send + Sync + 'static,
) -> Option<Reload<T>> {
    let are_files = paths.into_iter().flatten().map(|path| path.is_file()).reduce(|all, next| all && next)?;
    let read = move || read()?.context("there are no TLS files");
    are_files.then(|| Reload::new(move || read().map_err(|error| format!("{error:#}"))))
}

pub(crate) fn read_token(path: &Path) -> anyhow::Result<Token> {
    let read = || anyhow::Ok(Token::new(&text::read(File::open(path)?, MAX_TOKEN_FILE_BYTES)?)?);
    read().with_context(|| format!("cannot use the token file {}", path.display())).or_bad_input()
}

/// Reads a PEM file of one or more certificates.
pub(crate) fn read_pem(path: &Path) -> anyhow::Result<Vec<u8>> {
    read_pem_of::<CertificateDer>(path, "certificate")
}

pub(crate) fn read_identity(certificate: Option<&Path>, key: Option<&Path>) -> anyhow::Result<Option<Identity>> {
    let Some((certificate, key)) = certificate.zip(key) else { return Ok(None) };
    let certificate = read_pem(certificate)?;
    Ok(Some(Identity { certificate, key: read_pem_of::<PrivateKeyDer>(key, "unencrypted private key")? }))
}

fn read_pem_of<T: PemObject>(path: &Path, what: &str) -> anyhow::Result<Vec<u8>> {
    let read = || {
        let pem = text::read(File::open(path)?, MAX_PEM_FILE_BYTES)?.into_bytes();
        // The parser's own message may quote the file, and so a key.
        let found = T::pem_slice_iter(&pem).collect::<Result<Vec<T>, _>>().ok();
        ensure!(!found.context("its PEM is damaged or cut short")?.is_empty(), "it holds no {what} in PEM format");
        Ok(pem)
    };
    read().with_context(|| format!("cannot use {}", path.display())).or_bad_input()
}
