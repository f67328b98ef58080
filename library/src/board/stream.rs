//! The lines of a stream, with a bounded look ahead.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use super::line::{Kind, Line};
use super::{reading::MAX_FILE_BYTES, symbols::Symbols};
use crate::text::{self, Decoded};

pub(super) struct Stream<R> {
    source: BufReader<Decoded<R>>,
    symbols: Symbols,
    /// Read, and not yet taken.
    pub ahead: VecDeque<Line>,
    bytes_ahead: usize,
    has_ended: bool,
    /// Why it ended early. The lines before that are good.
    pub failure: Option<io::Error>,
}

impl<R: Read> Stream<R> {
    pub(super) fn new(source: R, symbols: Symbols) -> io::Result<Self> {
        let mut source = BufReader::new(text::decode(source));
        let has_ended = source.fill_buf()?.is_empty();
        Ok(Stream { source, symbols, ahead: VecDeque::new(), bytes_ahead: 0, has_ended, failure: None })
    }

    /// The line that is `index` ahead, unless that is past the end or further than any board reaches.
    pub(super) fn peek(&mut self, index: usize) -> Option<&Line> {
        while self.ahead.len() <= index && !self.has_ended && !self.is_full() {
            self.failure = self.read_line().err();
            self.has_ended |= self.failure.is_some();
        }
        self.ahead.get(index)
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes_ahead > MAX_FILE_BYTES
    }

    pub(super) fn take(&mut self, lines: usize) -> Vec<Line> {
        let taken: Vec<Line> = self.ahead.drain(..lines).collect();
        self.bytes_ahead -= taken.iter().map(|line| line.text.len() + 1).sum::<usize>();
        taken
    }

    fn read_line(&mut self) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.has_ended = self.source.by_ref().take(MAX_FILE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0;
        let text = String::from_utf8_lossy(&bytes);
        text::check(&text)?;
        let line = if bytes.len() == MAX_FILE_BYTES && !text.ends_with('\n') {
            self.source.skip_until(b'\n')?;
            Line { text: text.chars().take(80).collect(), kind: Kind::TooLong, misfit: None }
        } else {
            // Files that were joined keep their byte-order marks.
            Line::new(text.trim_end_matches('\n').trim_start_matches('\u{feff}'), &self.symbols)
        };
        if !self.has_ended {
            self.bytes_ahead += line.text.len() + 1;
            self.ahead.push_back(line);
        }
        Ok(())
    }
}
