//! Text from files and standard input, and for a terminal.

use std::fs::File;
use std::io;
use std::path::Path;

pub(crate) use nqueens_lib::text::{excerpt, read};

/// Whether `path` is `-`, which stands for standard input.
pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub(crate) fn input_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// Reads a small text file, or standard input for `-`.
pub(crate) fn read_input(path: &Path, limit: usize) -> io::Result<String> {
    if is_stdin(path) { read(io::stdin(), limit) } else { read(File::open(path)?, limit) }
}

/// Makes text from a file or a server safe for a terminal, by escaping its control characters.
pub(crate) fn printable(text: &str) -> String {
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
