//! An audit file that goes to stdout while its units are counted, so that a crash costs only the last few.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use nqueens_audit::{Header, UnitLine, write_line};

use crate::output;

const WRITE_INTERVAL: Duration = Duration::from_secs(2);
/// What a finished header may have beyond its opening one. Each thread can leave a gap in its list of units.
const SPARE_BYTES: usize = 1024;
const SPARE_BYTES_PER_THREAD: usize = 32;

/// It opens with a header that has no total. The finished one takes its place, or in a pipe comes last.
pub(crate) struct GrowingFile {
    out: File,
    /// Until it is written.
    opening: Option<Vec<u8>>,
    /// Where it then stands, if that can be told.
    place: Option<Range<u64>>,
    unwritten: Vec<u8>,
    last_write: Instant,
}

impl GrowingFile {
    pub(crate) fn start(opening: &Header, threads: usize) -> io::Result<GrowingFile> {
        let line = serde_json::to_vec(opening)?;
        let opening = Some(padded(line.len() + SPARE_BYTES + threads * SPARE_BYTES_PER_THREAD, line));
        Ok(GrowingFile { out: stdout()?, opening, place: None, unwritten: Vec::new(), last_write: Instant::now() })
    }

    /// Call it steadily, with no lines if there are none.
    pub(crate) fn add<'a>(&mut self, lines: impl IntoIterator<Item = UnitLine<'a>>) -> anyhow::Result<()> {
        lines.into_iter().try_for_each(|line| write_line(&mut self.unwritten, &line))?;
        if self.unwritten.is_empty() || self.last_write.elapsed() < WRITE_INTERVAL {
            return Ok(());
        }
        self.last_write = Instant::now();
        self.write_lines().and_then(|()| self.sync()).map_err(output::write_error)
    }

    /// Whether nothing is written yet, so that the file can still be printed in one go.
    pub(crate) fn is_untouched(&self) -> bool {
        self.opening.is_some()
    }

    pub(crate) fn finish(mut self, header: &Header) -> anyhow::Result<()> {
        let line = serde_json::to_vec(header)?;
        let finish = || {
            self.write_lines()?;
            match self.place.clone().filter(|place| (line.len() as u64) < place.end - place.start) {
                Some(place) => write_at(&self.out, &padded((place.end - place.start) as usize, line), place.start),
                None => self.out.write_all(&padded(line.len() + 1, line)),
            }?;
            self.sync()
        };
        finish().map_err(output::write_error)
    }

    fn write_lines(&mut self) -> io::Result<()> {
        if let Some(opening) = self.opening.take() {
            let start = self.out.stream_position();
            self.out.write_all(&opening)?;
            let place = start.and_then(|start| Ok(start..self.out.stream_position()?));
            // Another program may share the file.
            self.place = place.ok().filter(|place| place.end.checked_sub(place.start) == Some(opening.len() as u64));
        }
        self.out.write_all(&std::mem::take(&mut self.unwritten))
    }

    fn sync(&self) -> io::Result<()> {
        if self.out.metadata()?.is_file() { self.out.sync_data() } else { Ok(()) }
    }
}

/// With spaces and its newline.
fn padded(length: usize, mut line: Vec<u8>) -> Vec<u8> {
    line.resize(length - 1, b' ');
    line.push(b'\n');
    line
}

#[cfg(unix)]
fn stdout() -> io::Result<File> {
    Ok(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into())
}

#[cfg(windows)]
fn stdout() -> io::Result<File> {
    Ok(std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?.into())
}

/// A file that was opened for appending may put the line at its end, which serves as well.
fn write_at(mut file: &File, line: &[u8], start: u64) -> io::Result<()> {
    file.seek(io::SeekFrom::Start(start))?;
    file.write_all(line)?;
    file.seek(io::SeekFrom::End(0)).map(drop)
}
