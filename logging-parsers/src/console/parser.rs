//! Cuts bytes into lines and hands each to the frameworks' readers.

use std::borrow::Cow;

use super::clock::Clock;
use super::echo::Echo;
use super::event::{Event, Found};
use super::fields::pattern;
use super::{deepspeed, failure, maxtext, megatron, nemo, paxml, torchtitan};

/// Of a longer line, only this many bytes at its end are read.
pub const MAX_LINE_BYTES: usize = 16 << 10;

/// Reads a log in pieces of any size, in constant memory, and passes over the lines that it does
/// not know.
///
/// Bytes from a file that may be gzipped or in UTF-16 go through [`crate::decode`] first.
#[derive(Debug, Default)]
pub struct Parser {
    /// The end of the line that has begun.
    pending: Vec<u8>,
    line_feeds: u64,
    /// Counted only until the first line feed, for files whose lines end in a bare CR.
    carriage_returns: u64,
    clock: Clock,
    echo: Echo,
    nemo: nemo::Reader,
    paxml: paxml::Reader,
    torchtitan: torchtitan::Reader,
}

impl Parser {
    /// A parser at the start of a log.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports the events of every line that ends within `bytes`, and keeps the rest for the next
    /// call.
    pub fn feed(&mut self, bytes: &[u8], mut report: impl FnMut(Event)) {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let is_line_feed = bytes[end] == b'\n';
            let number = if is_line_feed {
                self.line_feeds + 1
            } else {
                self.lines_ended() + 1
            };
            if self.pending.is_empty() {
                self.read_line(&bytes[start..end], number, &mut report);
            } else {
                self.keep(&bytes[start..end]);
                let line = std::mem::take(&mut self.pending);
                self.read_line(&line, number, &mut report);
            }
            if is_line_feed {
                self.line_feeds += 1;
            } else {
                self.carriage_returns += 1;
            }
            start = end + 1;
        }
        self.keep(&bytes[start..]);
    }

    /// Reports the events of a last line that has no line end.
    pub fn finish(mut self, mut report: impl FnMut(Event)) {
        let line = std::mem::take(&mut self.pending);
        self.read_line(&line, self.lines_ended() + 1, &mut report);
    }

    fn lines_ended(&self) -> u64 {
        if self.line_feeds > 0 {
            self.line_feeds
        } else {
            self.carriage_returns
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(tail(bytes));
        if self.pending.len() > 2 * MAX_LINE_BYTES {
            self.pending.drain(..self.pending.len() - MAX_LINE_BYTES);
        }
    }

    fn read_line(&mut self, line: &[u8], number: u64, report: &mut impl FnMut(Event)) {
        if line.is_empty() {
            return;
        }
        let text = without_decoration(tail(line));
        // An mllog record may quote anything.
        let text = match text.split_once(":::MLLOG") {
            Some((before, _)) => before,
            None => &text,
        };
        let found = failure::read(text)
            .or_else(|| self.echo.read(text))
            .or_else(|| self.ask_readers(text));
        let Some(found) = found else {
            return;
        };
        for kind in found.kinds {
            report(Event {
                line: number,
                framework: found.framework,
                clock_seconds: self.clock.read(text),
                kind,
            });
        }
    }

    fn ask_readers(&mut self, line: &str) -> Option<Found> {
        if !may_be_known(line) {
            return None;
        }
        deepspeed::read(line)
            .or_else(|| megatron::read(line))
            .or_else(|| self.nemo.read(line))
            .or_else(|| maxtext::read(line))
            .or_else(|| self.paxml.read(line))
            .or_else(|| self.torchtitan.read(line))
    }
}

/// A quick test that rules out most lines. Every line that a reader knows must pass it.
fn may_be_known(line: &str) -> bool {
    pattern!(
        r"iteration|Step Time|memory \(|\.[ :]|world size|parallel with|vocab|using torch|timing",
        r"|loss|step|pplx|Config param|Num_devices|SamplesPerSec|Building |[a-z0-9_]{48}",
    )
    .is_match(line)
}

/// The line without colour codes, and without the no-break spaces of text from a web page.
fn without_decoration(line: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(line);
    if !text.contains('\x1b') && !text.contains('\u{a0}') {
        return text;
    }
    let colourless = pattern!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(&text, "");
    Cow::Owned(colourless.replace('\u{a0}', " "))
}

fn tail(line: &[u8]) -> &[u8] {
    &line[line.len().saturating_sub(MAX_LINE_BYTES)..]
}
