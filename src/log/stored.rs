//! How one record is kept, and how the rules see it.

use logging_parsers::mllog::{MAX_RECORD_BYTES, Record};
use logging_parsers::{RawValue, Value};

use crate::text;

const MAX_KEPT_BYTES: usize = 512 << 20;
/// Room that spares most logs any growing.
const USUAL_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub(super) struct StoredRecord {
    pub time_ms: f64,
    pub line: u64,
    pub order: u32,
    pub span: Span,
    /// Only numbers tell it from the record of its key before it.
    pub repeats_shape: bool,
}

/// Where a record lies in a [`RecordText`]: its value in `start..middle`, its metadata in
/// `middle..end`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    middle: u32,
    end: u32,
}

/// The values and the metadata of a log's records, back to back.
#[derive(Default)]
pub(super) struct RecordText(Vec<u8>);

impl RecordText {
    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_KEPT_BYTES
    }

    /// Adds a record, unless it says the same as the one before it, as the copies from thousands of
    /// ranks do.
    pub fn add(&mut self, record: &Record<'_>, previous: Option<&StoredRecord>) -> Span {
        let (value, metadata) = (record.value().as_bytes(), record.metadata().as_bytes());
        if let Some(previous) = previous
            && self.value(previous.span) == value
            && self.metadata(previous.span) == metadata
        {
            return previous.span;
        }
        self.make_room(value.len() + metadata.len());
        let start = self.0.len() as u32;
        self.0.extend_from_slice(value);
        let middle = self.0.len() as u32;
        self.0.extend_from_slice(metadata);
        let end = self.0.len() as u32;
        Span { start, middle, end }
    }

    /// Left to itself, the vector could double to twice the limit.
    fn make_room(&mut self, bytes: usize) {
        let needed = self.0.len() + bytes;
        if needed > self.0.capacity() {
            let capacity = (2 * needed).clamp(USUAL_BYTES, MAX_KEPT_BYTES + MAX_RECORD_BYTES);
            self.0.reserve_exact(capacity - self.0.len());
        }
    }

    pub fn view(&self, stored: &StoredRecord) -> Logged<'_> {
        Logged {
            time_ms: stored.time_ms,
            line: stored.line,
            order: stored.order,
            raw_value: RawValue::new(self.value(stored.span)),
            raw_metadata: RawValue::new(self.metadata(stored.span)),
        }
    }

    fn value(&self, span: Span) -> &[u8] {
        &self.0[span.start as usize..span.middle as usize]
    }

    fn metadata(&self, span: Span) -> &[u8] {
        &self.0[span.middle as usize..span.end as usize]
    }
}

/// A record of a log.
#[derive(Clone, Copy, Debug)]
pub struct Logged<'a> {
    pub time_ms: f64,
    pub line: u64,
    /// Rises through the log, also within a line.
    pub order: u32,
    pub raw_value: RawValue<'a>,
    pub raw_metadata: RawValue<'a>,
}

impl Logged<'_> {
    pub fn value(&self) -> Value {
        self.raw_value.parse()
    }

    /// One field of the metadata.
    pub fn metadata(&self, field: &str) -> Option<Value> {
        self.raw_metadata.get(field).map(RawValue::parse)
    }

    pub fn has_metadata(&self, field: &str) -> bool {
        self.raw_metadata.get(field).is_some()
    }
}

/// A value as a message shows it: a string without its quotes, anything else as JSON.
pub fn plain_text(value: &Value) -> String {
    match value.as_text() {
        Some(written) => text::clipped(written).into_owned(),
        None => text::clipped(&value.to_string()).into_owned(),
    }
}
