//! The shared secret that admits a client or a worker.

use std::fmt;

const MAX_BYTES: usize = 1024;

/// A token: 1 to 1024 visible ASCII characters. It never appears in `Debug` output or in an error.
#[derive(Clone)]
pub struct Token(String);

/// Why a token cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    #[error("the token is empty")]
    Empty,
    #[error("a token is one line of at most {MAX_BYTES} visible ASCII characters, with no spaces")]
    Malformed,
}

impl Token {
    /// White space and a byte-order mark around the token are not part of it.
    pub fn new(text: &str) -> Result<Self, TokenError> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            Err(TokenError::Empty)
        } else if text.len() > MAX_BYTES || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            Err(TokenError::Malformed)
        } else {
            Ok(Self(text.to_owned()))
        }
    }

    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_editors_add_is_trimmed() {
        assert_eq!(Token::new("\u{feff} s3cret\r\n").unwrap().expose(), "s3cret");
    }

    #[test]
    fn the_secret_is_never_printed() {
        assert!(!format!("{:?}", Token::new("s3cret").unwrap()).contains("s3cret"));
        assert!(!Token::new("s3cret\nmore").unwrap_err().to_string().contains("s3cret"));
        assert!(matches!(Token::new(" \n"), Err(TokenError::Empty)));
    }
}
