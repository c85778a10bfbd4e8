//! What the reader yields.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::RawValue;

/// The longest record that is read.
pub const MAX_RECORD_BYTES: usize = 1 << 20;

/// What stands behind a marker.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A whole record.
    Record(Record<'a>),
    /// Something that should have been a record. Reading goes on behind it.
    Corrupt(Corrupt),
}

/// One logged event.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    pub(super) line: u64,
    pub(super) time_ms: f64,
    pub(super) key: Cow<'a, str>,
    pub(super) value: RawValue<'a>,
    pub(super) metadata: RawValue<'a>,
    pub(super) json: RawValue<'a>,
    pub(super) plainly_framed: bool,
    pub(super) shape: Option<Shape>,
}

/// The shape tells of the reader, not of the record.
impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line
            && self.json == other.json
            && self.plainly_framed == other.plainly_framed
    }
}

/// Stands for records that differ in nothing but their JSON numbers, so that what was learnt of the
/// key and the strings of one holds for all. No two readers give out the same shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape(u64);

impl Shape {
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl<'a> Record<'a> {
    /// The line of the file, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Milliseconds since 1970, as logged.
    pub fn time_ms(&self) -> f64 {
        self.time_ms
    }

    /// What was logged, such as `eval_accuracy`. A key that is no string is given as JSON.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The `value` field.
    pub fn value(&self) -> RawValue<'a> {
        self.value
    }

    /// The `metadata` field, usually an object.
    pub fn metadata(&self) -> RawValue<'a> {
        self.metadata
    }

    /// The whole record, for its other fields.
    pub fn json(&self) -> RawValue<'a> {
        self.json
    }

    /// Whether a space follows the marker and nothing follows the record on its line. Readers that
    /// go line by line understand only such records.
    pub fn is_plainly_framed(&self) -> bool {
        self.plainly_framed
    }

    /// Set where the reader has noticed that records repeat.
    pub fn shape(&self) -> Option<Shape> {
        self.shape
    }
}

/// A record that cannot be read. Its `Display` says why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Corrupt {
    pub(super) line: u64,
    pub(super) cause: Cause,
}

impl Corrupt {
    /// The line of the file, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Cut,
    TooLong,
    TooDeep,
    Syntax {
        offset: usize,
    },
    Field {
        name: &'static str,
        should_be: &'static str,
    },
}

impl fmt::Display for Corrupt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause {
            Cause::Cut => write!(out, "the record is cut off"),
            Cause::TooLong => write!(
                out,
                "the record is longer than the limit of {} MiB",
                MAX_RECORD_BYTES >> 20
            ),
            Cause::TooDeep => write!(
                out,
                "the record is nested deeper than the limit of 200 levels"
            ),
            Cause::Syntax { offset } => {
                write!(out, "the record stops being JSON after {offset} bytes")
            }
            Cause::Field { name, should_be } => {
                write!(out, "the record needs `{name}` to be {should_be}")
            }
        }
    }
}

impl std::error::Error for Corrupt {}
