//! From a file to its events.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use logging_parsers::mllog::{Event, Reader};

use super::output::OutputScanner;
use super::progress::Progress;
use crate::files;

/// Hands each event of a file to `take` until it breaks. Tells the encoding through `encoding`.
pub fn read_events(
    path: &Path,
    progress: &Progress,
    encoding: &mut Option<&'static str>,
    take: impl FnMut(&Event<'_>) -> ControlFlow<()>,
) -> io::Result<()> {
    scan_events(path, progress, encoding, None, take)
}

/// As [`read_events`], and shows all text that is read to `scanner`.
pub(super) fn scan_events(
    path: &Path,
    progress: &Progress,
    encoding: &mut Option<&'static str>,
    scanner: Option<&mut OutputScanner>,
    mut take: impl FnMut(&Event<'_>) -> ControlFlow<()>,
) -> io::Result<()> {
    let source = logging_parsers::decode(progress.counting(files::open(path)?))?;
    if source.was_gzip() {
        *encoding = Some("gzip");
    } else if source.was_utf16() {
        *encoding = Some("UTF-16");
    }
    let mut reader = Reader::new(Scanned { source, scanner });
    loop {
        // Matched in place, since moving each event out of its result takes measurable time.
        match reader.next_event() {
            Ok(Some(ref event)) if take(event).is_continue() => {}
            Ok(_) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}

struct Scanned<'a, R> {
    source: R,
    scanner: Option<&'a mut OutputScanner>,
}

impl<R: Read> Read for Scanned<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        if let Some(scanner) = &mut self.scanner {
            scanner.feed(&buffer[..count]);
        }
        Ok(count)
    }
}
