//! What a run was set up with.

use std::collections::BTreeMap;

use logging_parsers::Value;

use super::records::Log;

/// A longer value is a dump of something, and no setting.
const MAX_VALUE_BYTES: usize = 1000;

/// The first record of a key.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Value,
    pub line: u64,
}

/// Every key that has a value, by name.
pub fn settings(log: &Log) -> BTreeMap<String, Setting> {
    let mut settings = Vec::with_capacity(log.keys().len());
    for (key, record) in log.first_records() {
        if record.raw_value.as_bytes().len() > MAX_VALUE_BYTES {
            continue;
        }
        let value = record.value();
        if value != Value::Null {
            let line = record.line;
            settings.push((key.to_owned(), Setting { value, line }));
        }
    }
    BTreeMap::from_iter(settings)
}
