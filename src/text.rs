//! Text as editors, shells and spreadsheets save it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// Whether `path` is `-`, which stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub fn input_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// Reads a small text file, or standard input for `-`.
pub fn read_input(path: &Path, limit: usize) -> io::Result<String> {
    if is_stdin(path) { read(io::stdin(), limit) } else { read(File::open(path)?, limit) }
}

/// Reads and decodes text, and fails with `FileTooLarge` as soon as it is past `limit` bytes.
pub fn read(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let message = format!("it is far too large: more than {} KiB", limit / 1024);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(decode(&bytes))
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and ends every line with `\n`.
///
/// Bytes of another encoding become U+FFFD: harmless in a title, and refused wherever they matter.
pub fn decode(bytes: &[u8]) -> String {
    let zeros_from = |start| bytes.iter().skip(start).step_by(2).filter(|&&byte| byte == 0).count();
    let guess = match (zeros_from(0), zeros_from(1)) {
        (even, odd) if odd > even && odd * 4 >= bytes.len() => UTF_16LE,
        (even, odd) if even > odd && even * 4 >= bytes.len() => UTF_16BE,
        _ => UTF_8,
    };
    let (text, _, _) = guess.decode(bytes); // A byte-order mark overrides the guess.
    text.trim_end_matches('\u{1a}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Quotes the start of some input for a message, with control characters escaped.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    let rest = if start.len() < text.len() { "..." } else { "" };
    format!("'{}{rest}'", start.escape_debug())
}

/// Makes text from a file or a server safe for a terminal, by escaping its control characters.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}
