//! Finds markers in a rolling buffer, so that text between records is never split into lines.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::event::{Corrupt, Event, MAX_RECORD_BYTES, Record};
use super::line::{Framed, Judgement, Line, MAX_JUDGED_BYTES};
use super::models::Models;
use super::parse::{self, Fields, Time};
use super::usual;
use crate::RawValue;

const MARKER: &[u8] = b":::MLLOG";
const DEFAULT_CAPACITY: usize = 64 << 10;
/// A rank's label is stepped over without a search if it is shorter than this.
const LONG_LABEL_BYTES: usize = 7;

static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(MARKER));

/// Reads the records of a log in constant memory. A record is returned as soon as its line has
/// ended, so the source may be one that blocks until a job writes more.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    buffer: Buffer,
}

impl<R: Read> Reader<R> {
    /// Reads from `source`. Pass it through [`crate::decode`] first unless it is known to be plain.
    pub fn new(source: R) -> Self {
        Self::with_capacity(DEFAULT_CAPACITY, source)
    }

    /// Starts with a buffer of `capacity` bytes, which grows if a record needs it.
    pub fn with_capacity(capacity: usize, source: R) -> Self {
        let buffer = Buffer {
            bytes: vec![0; capacity.max(1)],
            ..Buffer::default()
        };
        Self { source, buffer }
    }

    /// Accepts records without a number for `time_ms`, as some published reference logs have them.
    /// Their time is 0.
    #[must_use]
    pub fn allow_missing_time(mut self) -> Self {
        self.buffer.time = Time::Optional;
        self
    }

    /// The next event, or `None` at the end. After an error of the source, such as `WouldBlock`,
    /// the call may be repeated and nothing is lost.
    pub fn next_event(&mut self) -> io::Result<Option<Event<'_>>> {
        self.buffer.next_event(&mut self.source)
    }
}

/// All of the reader but its source. It is not generic, so it is compiled and optimised once.
#[derive(Debug, Default)]
struct Buffer {
    bytes: Vec<u8>,
    /// Bytes before this are done with, and their line ends are counted.
    start: usize,
    end: usize,
    /// No line ends between `start` and this, which spares many records on one line a search each.
    searched: usize,
    at_end_of_file: bool,
    line_feeds: u64,
    /// Counted only until the first line feed, for files whose lines end in a bare CR.
    carriage_returns: u64,
    time: Time,
    models: Models,
}

impl Buffer {
    fn next_event(&mut self, source: &mut dyn Read) -> io::Result<Option<Event<'_>>> {
        if !self.advance_to_marker(source)? {
            return Ok(None);
        }
        match self.line_like_model() {
            Some(fields) => Ok(Some(Event::Record(self.take_line_like_model(fields)))),
            None => self.next_event_unlike_models(source),
        }
    }

    /// Kept apart, so that the compiler can give the common case all registers.
    #[inline(never)]
    fn next_event_unlike_models(&mut self, source: &mut dyn Read) -> io::Result<Option<Event<'_>>> {
        while self.advance_to_marker(source)? {
            if let Some(fields) = self.usual_line() {
                return Ok(Some(Event::Record(self.take_usual_line(fields))));
            }
            let line_end = self.find_line_end();
            let Some(line) = self.line_number(line_end) else {
                self.refill(source)?;
                continue;
            };
            match self.text_behind_marker(line_end).judge(self.time) {
                Judgement::NeedsMore => self.refill(source)?,
                Judgement::NoRecord => self.start += MARKER.len(),
                Judgement::Corrupt(cause) => {
                    self.start += MARKER.len();
                    return Ok(Some(Event::Corrupt(Corrupt { line, cause })));
                }
                Judgement::Record(framed) => {
                    return Ok(Some(Event::Record(self.take_record(framed, line))));
                }
            }
        }
        Ok(None)
    }

    fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// Moves `start` to the next marker. Returns false if the log ends first.
    #[inline(always)]
    fn advance_to_marker(&mut self, source: &mut dyn Read) -> io::Result<bool> {
        if let Some(length) = label_length(self.unread()) {
            self.start += length;
            return Ok(true);
        }
        self.search_for_marker(source)
    }

    #[inline(never)]
    fn search_for_marker(&mut self, source: &mut dyn Read) -> io::Result<bool> {
        loop {
            if let Some(distance) = FINDER.find(self.unread()) {
                self.skip(distance);
                return Ok(true);
            }
            if self.at_end_of_file {
                return Ok(false);
            }
            // The last bytes may be the beginning of a marker.
            self.skip(self.unread().len().saturating_sub(MARKER.len() - 1));
            self.refill(source)?;
        }
    }

    /// The record at the marker, if it repeats a model and a line feed follows it.
    fn line_like_model(&mut self) -> Option<Fields> {
        let text = self.bytes[self.start + MARKER.len()..self.end].strip_prefix(b" ")?;
        if_alone_on_line(self.models.fields(text)?, text)
    }

    /// The record at the marker, if it has the usual form and a line feed follows it.
    fn usual_line(&self) -> Option<Fields> {
        let text = self.unread()[MARKER.len()..].strip_prefix(b" ")?;
        if_alone_on_line(usual::fields(text)?, text)
    }

    fn take_line_like_model(&mut self, fields: Fields) -> Record<'_> {
        let span = self.pass_line(fields.length);
        let model = self.models.latest();
        Record {
            key: Cow::Borrowed(&model.key),
            shape: Some(model.shape),
            ..plain_record(&self.bytes[span], fields, self.line_feeds)
        }
    }

    fn take_usual_line(&mut self, fields: Fields) -> Record<'_> {
        let span = self.pass_line(fields.length);
        let text = &self.bytes[span];
        self.models.learn(text, &fields);
        Record {
            key: parse::unquote_without_escapes(&text[fields.key.clone()]),
            ..plain_record(text, fields, self.line_feeds)
        }
    }

    /// Moves past the line of the record at the marker. Returns where the record lies.
    fn pass_line(&mut self, record_length: usize) -> Range<usize> {
        let start = self.start + MARKER.len() + 1;
        let end = start + record_length;
        let line_end_length = if self.bytes[end] == b'\r' { 2 } else { 1 };
        self.start = end + line_end_length;
        self.line_feeds += 1;
        start..end
    }

    fn take_record(&mut self, framed: Framed, line: u64) -> Record<'_> {
        let fields = framed.fields;
        let record_start = self.start + MARKER.len() + framed.offset;
        self.start = record_start + fields.length;
        let text = &self.bytes[record_start..self.start];
        Record {
            line,
            time_ms: fields.time_ms,
            key: parse::key_text(&text[fields.key]),
            value: RawValue::new(&text[fields.value]),
            metadata: RawValue::new(&text[fields.metadata]),
            json: RawValue::new(text),
            plainly_framed: framed.is_plain,
            shape: None,
        }
    }

    /// Where the text that is judged behind the marker ends, if no line ends before.
    fn judged_end(&self) -> usize {
        self.end.min(self.start + MARKER.len() + MAX_JUDGED_BYTES)
    }

    fn find_line_end(&mut self) -> Option<usize> {
        let to = self.judged_end();
        let from = self.searched.clamp(self.start + MARKER.len(), to);
        let line_end = memchr::memchr2(b'\n', b'\r', &self.bytes[from..to]).map(|at| from + at);
        self.searched = line_end.unwrap_or(to);
        line_end
    }

    fn text_behind_marker(&self, line_end: Option<usize>) -> Line<'_> {
        let end = line_end.unwrap_or(self.judged_end());
        Line {
            text: &self.bytes[self.start + MARKER.len()..end],
            is_whole: line_end.is_some() || self.holds_all_that_is_judged(),
        }
    }

    fn holds_all_that_is_judged(&self) -> bool {
        self.at_end_of_file || self.unread().len() >= MARKER.len() + MAX_JUDGED_BYTES
    }

    /// Lines are those that `grep -n` counts, so a progress bar's CRs start none, except in a file
    /// that ends its lines in CR alone. `None` if the next byte is needed to tell.
    fn line_number(&self, line_end: Option<usize>) -> Option<u64> {
        if self.line_feeds > 0 {
            return Some(self.line_feeds + 1);
        }
        match line_end.map(|end| &self.bytes[end..self.end]) {
            Some([b'\r']) if !self.at_end_of_file => None,
            Some([b'\n', ..] | [b'\r', b'\n', ..]) => Some(1),
            None if self.carriage_returns > 0 && !self.holds_all_that_is_judged() => None,
            _ => Some(self.carriage_returns + 1),
        }
    }

    fn skip(&mut self, length: usize) {
        let skipped = &self.bytes[self.start..self.start + length];
        self.line_feeds += memchr::memchr_iter(b'\n', skipped).count() as u64;
        if self.line_feeds == 0 {
            self.carriage_returns += memchr::memchr_iter(b'\r', skipped).count() as u64;
        }
        self.start += length;
    }

    fn refill(&mut self, source: &mut dyn Read) -> io::Result<()> {
        if self.end == self.bytes.len() {
            self.make_room();
        }
        loop {
            match source.read(&mut self.bytes[self.end..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
                Ok(count) => {
                    self.end += count;
                    self.at_end_of_file = count == 0;
                    return Ok(());
                }
            }
        }
    }

    fn make_room(&mut self) {
        self.bytes.copy_within(self.start..self.end, 0);
        self.end -= self.start;
        self.searched = self.searched.saturating_sub(self.start);
        self.start = 0;
        // Half of the buffer stays free, or a long line would be moved once for every record.
        if self.end * 2 > self.bytes.len() {
            self.bytes.resize(self.end * 2, 0);
        }
    }
}

/// The bytes before the marker, if they are few and end no line.
fn label_length(text: &[u8]) -> Option<usize> {
    let start = text.first_chunk::<{ LONG_LABEL_BYTES + MARKER.len() }>()?;
    for length in 0..LONG_LABEL_BYTES {
        if start[length..].starts_with(MARKER) {
            return Some(length);
        }
        if matches!(start[length], b'\n' | b'\r') {
            break;
        }
    }
    None
}

#[inline(always)]
fn if_alone_on_line(fields: Fields, text: &[u8]) -> Option<Fields> {
    let ends_line = matches!(text[fields.length..], [b'\n', ..] | [b'\r', b'\n', ..]);
    if ends_line && fields.length < MAX_RECORD_BYTES {
        Some(fields)
    } else {
        None
    }
}

/// The caller fills in the key.
#[inline(always)]
fn plain_record(text: &[u8], fields: Fields, line: u64) -> Record<'_> {
    Record {
        line,
        time_ms: fields.time_ms,
        key: Cow::Borrowed(""),
        value: RawValue::new(&text[fields.value]),
        metadata: RawValue::new(&text[fields.metadata]),
        json: RawValue::new(text),
        plainly_framed: true,
        shape: None,
    }
}
