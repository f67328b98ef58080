//! Text as editors, shells and spreadsheets save it. [`decode`] is the one place where bytes become text.

use std::io::{self, BufReader, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Decodes a stream of UTF-8, or of UTF-16 with a byte-order mark, in constant memory.
///
/// What comes out is UTF-8, with `\n` at the end of every line. Bytes of another encoding become U+FFFD: harmless in a
/// title, and refused wherever they matter.
pub fn decode<R: Read>(source: R) -> Decoded<R> {
    let text = DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).strip_bom(true).build(source);
    Decoded { text: BufReader::new(text), after_carriage_return: false }
}

/// Reads, [decodes](decode) and [checks](check) a small text. Fails as soon as it is past `limit` bytes.
pub fn read(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let (amount, unit) = if limit < 1 << 20 { (limit >> 10, "KiB") } else { (limit >> 20, "MiB") };
        let message = format!("it is far too large: more than {amount} {unit}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let text = io::read_to_string(decode(&bytes[..]))?;
    check(&text)?;
    Ok(text)
}

/// Refuses zero bytes, which no text has.
pub fn check(text: &str) -> io::Result<()> {
    if text.contains('\0') {
        let message = "it has zero bytes, so it is not a text file, or is UTF-16 with no byte-order mark; \
                       save it as text in UTF-8";
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(())
}

/// The reader that [`decode`] returns.
pub struct Decoded<R> {
    /// Buffered, because the decoder loses the end of a text to a read of under four bytes.
    text: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    after_carriage_return: bool,
}

/// Turns CR and CRLF into LF, without waiting for the byte after a CR.
impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        if !self.after_carriage_return && !buffer[..length].contains(&b'\r') {
            return Ok(length);
        }
        let mut kept = 0;
        for index in 0..length {
            let byte = buffer[index];
            if !(self.after_carriage_return && byte == b'\n') {
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += 1;
            }
            self.after_carriage_return = byte == b'\r';
        }
        // Returning nothing would mean that the stream has ended.
        if kept == 0 && length > 0 { self.read(buffer) } else { Ok(kept) }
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
    use super::*;

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text_wherever_the_stream_is_cut() {
        for text in ["a\r\n♛\r\n\r\nb\r\n", "a\r♛\r\rb\r", "a\n♛\r\n\nb\n"] {
            let marked = format!("\u{feff}{text}");
            let wide = [u16::to_le_bytes, u16::to_be_bytes].map(|order| utf16(&marked, order));
            for bytes in [text.as_bytes(), marked.as_bytes(), &wide[0], &wide[1]] {
                for cut in 0..bytes.len() {
                    let decoded = decode(bytes[..cut].chain(&bytes[cut..]));
                    assert_eq!(io::read_to_string(decoded).unwrap(), "a\n♛\n\nb\n", "{bytes:?} cut at {cut}");
                }
            }
        }
    }

    #[test]
    fn zero_bytes_are_refused_with_their_likely_causes() {
        for bytes in [utf16("8\n", u16::to_le_bytes), b"PK\x03\x04\0\0 a zipped spreadsheet".to_vec()] {
            let error = read(&bytes[..], 100).unwrap_err().to_string();
            assert!(error.contains("not a text file") && error.contains("byte-order mark"), "{error}");
        }
    }

    #[test]
    fn bytes_of_another_encoding_are_marked() {
        assert_eq!(read(&b"caf\xe9\n\xe2"[..], 100).unwrap(), "caf\u{fffd}\n\u{fffd}");
    }
}
