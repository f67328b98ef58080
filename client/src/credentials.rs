//! Where the coordinator is, and the files that admit a caller.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use nqueens_lib::text;
use nqueens_proto::{ClientTls, Identity, Reload, Remote, Token};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, PrivateKeyDer};

use crate::error::bad_input;

pub const DEFAULT_COORDINATOR: &str = "127.0.0.1:50051";
const MAX_TOKEN_FILE_BYTES: usize = 16 * 1024;
const MAX_PEM_FILE_BYTES: usize = 4 * 1024 * 1024;

/// The flags of the same names.
#[derive(Clone)]
pub struct Settings {
    pub coordinator: String,
    /// Without it or its file, the token is `NQUEENS_TOKEN` if that is set.
    pub token: Option<Token>,
    pub token_file: Option<PathBuf>,
    pub tls_ca: Option<PathBuf>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub tls_server_name: Option<String>,
}

impl Settings {
    pub fn remote(&self) -> anyhow::Result<Remote> {
        let (remote, settings) =
            (Remote::new(&self.coordinator, self.token()?, self.tls()?).map_err(bad_input)?, self.clone());
        Ok(match reload([&self.tls_ca, &self.tls_cert, &self.tls_key], move || settings.tls()) {
            Some(reload) => remote.reloading_tls(reload),
            None => remote,
        })
    }

    fn token(&self) -> anyhow::Result<Option<Token>> {
        match (&self.token, &self.token_file, env::var_os("NQUEENS_TOKEN").filter(|token| !token.is_empty())) {
            (Some(token), ..) => Ok(Some(token.clone())),
            (None, Some(path), _) => read_token(path).map(Some),
            (None, None, Some(token)) => {
                Token::new(&token.to_string_lossy()).context("cannot use NQUEENS_TOKEN").map_err(bad_input).map(Some)
            }
            (None, None, None) => Ok(None),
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
pub fn reload<T>(
    paths: [&Option<PathBuf>; 3],
    read: impl Fn() -> anyhow::Result<Option<T>> + Send + Sync + 'static,
) -> Option<Reload<T>> {
    let are_files = paths.into_iter().flatten().map(|path| path.is_file()).reduce(|all, next| all && next)?;
    let read = move || read()?.context("there are no TLS files");
    are_files.then(|| Reload::new(move || read().map_err(|error| format!("{error:#}"))))
}

pub fn read_token(path: &Path) -> anyhow::Result<Token> {
    let read = || anyhow::Ok(Token::new(&text::read(File::open(path)?, MAX_TOKEN_FILE_BYTES)?)?);
    read().with_context(|| format!("cannot use the token file {}", path.display())).map_err(bad_input)
}

/// Reads a PEM file of one or more certificates.
pub fn read_pem(path: &Path) -> anyhow::Result<Vec<u8>> {
    read_pem_of::<CertificateDer>(path, "certificate")
}

pub fn read_identity(certificate: Option<&Path>, key: Option<&Path>) -> anyhow::Result<Option<Identity>> {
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
    read().with_context(|| format!("cannot use {}", path.display())).map_err(bad_input)
}
