//! Text as editors, shells and spreadsheets save it. [`decode`] is the one place where bytes become text.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, UTF_8, UTF_16BE, UTF_16LE};

/// Decodes a stream of UTF-8 or UTF-16, with or without a byte-order mark, in constant memory.
///
/// What comes out is UTF-8, with `\n` at the end of every line. Bytes of another encoding become U+FFFD: harmless in a
/// title, and refused wherever they matter.
pub fn decode<R: BufRead>(mut source: R) -> io::Result<Decoded<R>> {
    let start = source.fill_buf()?;
    let zeros_from = |first| start.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let unmarked = match (zeros_from(0), zeros_from(1)) {
        (even, odd) if odd > even && odd * 4 >= start.len() => UTF_16LE,
        (even, odd) if even > odd && even * 4 >= start.len() => UTF_16BE,
        _ => UTF_8,
    };
    // A byte-order mark overrides that.
    let decoder = (!start.is_empty()).then(|| unmarked.new_decoder());
    Ok(Decoded { source, decoder, text: String::new(), consumed: 0, after_carriage_return: false })
}

/// Reads and [decodes](decode) a small text, and fails with `FileTooLarge` as soon as it is past `limit` bytes.
pub fn read(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let message = format!("it is far too large: more than {} KiB", limit / 1024);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    io::read_to_string(decode(&bytes[..])?)
}

/// The reader that [`decode`] returns.
pub struct Decoded<R> {
    source: R,
    /// `None` once the source has ended.
    decoder: Option<Decoder>,
    text: String,
    consumed: usize,
    after_carriage_return: bool,
}

impl<R: BufRead> BufRead for Decoded<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.text.len()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.source.fill_buf()?;
            self.text.clear();
            // No byte grows to more than three, and the decoder holds back fewer than four.
            self.text.reserve(3 * (bytes.len() + 4));
            let (_, used, _) = decoder.decode_to_string(bytes, &mut self.text, bytes.is_empty());
            if bytes.is_empty() {
                self.decoder = None;
            }
            self.source.consume(used);
            self.consumed = usize::from(self.after_carriage_return && self.text.starts_with('\n'));
            if !self.text.is_empty() {
                self.after_carriage_return = self.text.ends_with('\r');
            }
            // DOS ends a file with Ctrl-Z.
            if self.text.contains('\r') || self.text.contains('\u{1a}') {
                self.text = self.text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{1a}', "");
            }
        }
        Ok(&self.text.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

/// Quotes the start of some input for a message, with control characters escaped.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    let rest = if start.len() < text.len() { "..." } else { "" };
    format!("'{}{rest}'", start.escape_debug())
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text_wherever_the_stream_is_cut() {
        for text in ["a\r\n♛\r\n\r\nb\r\n\u{1a}", "\u{feff}a\r♛\r\rb\r", "\u{feff}a\n♛\r\n\nb\n"] {
            let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
            for bytes in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
                for piece in 2..=bytes.len() {
                    let decoded = decode(BufReader::with_capacity(piece, &bytes[..])).unwrap();
                    assert_eq!(io::read_to_string(decoded).unwrap(), "a\n♛\n\nb\n", "{bytes:?} in pieces of {piece}");
                }
            }
        }
    }

    #[test]
    fn bytes_of_another_encoding_are_marked() {
        assert_eq!(read(&b"caf\xe9\n\xe2"[..], 100).unwrap(), "caf\u{fffd}\n\u{fffd}");
    }
}
