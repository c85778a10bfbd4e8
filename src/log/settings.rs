//! What a run was set up with.

use std::ops::Range;

use logging_parsers::{RawValue, Value};

use super::records::Log;

/// A longer value is a dump of something, and no setting.
const MAX_VALUE_BYTES: usize = 1000;
/// Room for one key or value that spares most runs any growing.
const USUAL_BYTES: usize = 32;

/// The first record of a key.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Value,
    pub line: u64,
}

/// The first value of every key that has one. Few are ever asked for, so they are kept as logged.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    keys: String,
    values: Vec<u8>,
    /// In the order of their keys.
    entries: Vec<Entry>,
}

/// Where a setting lies in the keys and the values of its [`Settings`].
#[derive(Clone, Debug)]
struct Entry {
    key: Range<usize>,
    value: Range<usize>,
    line: u64,
}

impl Settings {
    pub(super) fn of(log: &Log) -> Self {
        let count = log.keys().len();
        let mut keys = String::with_capacity(count * USUAL_BYTES);
        let mut values = Vec::with_capacity(count * USUAL_BYTES);
        let mut entries = Vec::with_capacity(count);
        for (key, record) in log.first_records() {
            let value = record.raw_value.as_bytes();
            if value == b"null" || value.len() > MAX_VALUE_BYTES {
                continue;
            }
            entries.push(Entry {
                key: keys.len()..keys.len() + key.len(),
                value: values.len()..values.len() + value.len(),
                line: record.line,
            });
            keys.push_str(key);
            values.extend_from_slice(value);
        }
        entries.sort_unstable_by_key(|entry| &keys.as_bytes()[entry.key.clone()]);
        Self {
            keys,
            values,
            entries,
        }
    }

    pub fn get(&self, key: &str) -> Option<Setting> {
        let entry = self.find(key)?;
        Some(Setting {
            value: self.value_of(entry).parse(),
            line: entry.line,
        })
    }

    pub fn line(&self, key: &str) -> Option<u64> {
        Some(self.find(key)?.line)
    }

    pub fn as_logged(&self, key: &str) -> Option<RawValue<'_>> {
        Some(self.value_of(self.find(key)?))
    }

    /// In the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, RawValue<'_>)> {
        let entries = self.entries.iter();
        entries.map(|entry| (self.key_of(entry), self.value_of(entry)))
    }

    fn find(&self, key: &str) -> Option<&Entry> {
        let index = self
            .entries
            .binary_search_by_key(&key, |entry| self.key_of(entry));
        Some(&self.entries[index.ok()?])
    }

    fn key_of(&self, entry: &Entry) -> &str {
        &self.keys[entry.key.clone()]
    }

    fn value_of(&self, entry: &Entry) -> RawValue<'_> {
        RawValue::new(&self.values[entry.value.clone()])
    }
}
