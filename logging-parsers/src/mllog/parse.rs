//! Splits one record into its fields.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use super::Cause;
use crate::{RawValue, Value};

/// Where the fields of a record lie in its text.
#[derive(Debug, PartialEq)]
pub(super) struct Fields {
    pub time_ms: f64,
    pub key: Span,
    pub value: Span,
    pub metadata: Span,
    pub length: usize,
}

pub(super) type Span = std::ops::Range<usize>;

/// Parses the record at the start of `text`; whatever follows it is left alone.
pub(super) fn fields(text: &[u8]) -> Result<Fields, Cause> {
    as_the_logger_writes(text).map_or_else(|| in_any_form(text), Ok)
}

/// Nearly all records have the reference logger's order and spacing, so their fixed parts need only
/// be compared. Whatever this accepts, [`in_any_form`] reads the same.
fn as_the_logger_writes(text: &[u8]) -> Option<Fields> {
    let position = |rest: &[u8]| text.len() - rest.len();
    let rest = text.strip_prefix(br#"{"namespace": "", "time_ms": "#)?;
    // Fifteen digits are exact in a float.
    let (digits, rest) = rest.split_at(rest.iter().take(15).take_while(|byte| byte.is_ascii_digit()).count());
    digits.first().filter(|first| **first != b'0')?;
    let time_ms = digits.iter().fold(0, |time, digit| time * 10 + u64::from(digit - b'0')) as f64;
    let rest = rest.strip_prefix(br#", "event_type": ""#)?;
    let rest = rest
        .strip_prefix(b"POINT_IN_TIME")
        .or_else(|| rest.strip_prefix(b"INTERVAL_START"))
        .or_else(|| rest.strip_prefix(b"INTERVAL_END"))?;
    let rest = rest.strip_prefix(br#"", "key": ""#)?;
    let key_length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let key = position(rest) - 1..position(rest) + key_length + 1;
    let value_at = |rest: &[u8]| {
        let mut json = Jiter::new(rest).with_allow_inf_nan();
        let length = RawValue::next(&mut json).ok()?.as_bytes().len();
        let end = position(rest) + json.current_index();
        Some(end - length..end)
    };
    let value = value_at(rest[key_length..].strip_prefix(br#"", "value": "#)?)?;
    let metadata = value_at(text[value.end..].strip_prefix(br#", "metadata": "#)?)?;
    (text.get(metadata.end) == Some(&b'}')).then(|| Fields { time_ms, key, value, length: metadata.end + 1, metadata })
}

fn in_any_form(text: &[u8]) -> Result<Fields, Cause> {
    const NAMES: [&[u8]; 4] = [b"time_ms", b"key", b"value", b"metadata"];
    let slot_of = |name: &[u8]| NAMES.iter().position(|known| *known == name);
    let mut spans: [Option<Span>; 4] = Default::default();
    let mut json = Jiter::new(text).with_allow_inf_nan();
    let mut member = json.next_object_bytes().map_err(cause)?.map(slot_of);
    while let Some(slot) = member {
        let length = RawValue::next(&mut json).map_err(cause)?.as_bytes().len();
        if let Some(slot) = slot {
            spans[slot] = Some(json.current_index() - length..json.current_index());
        }
        member = json.next_key_bytes().map_err(cause)?.map(slot_of);
    }
    let [time, key, value, metadata] = spans;
    let needs = |name, should_be| Cause::Field { name, should_be };
    let time_ms = time.and_then(|span| RawValue::new(&text[span]).parse().to_number());
    Ok(Fields {
        time_ms: time_ms.ok_or(needs("time_ms", "a number"))?,
        key: key.filter(|span| text[span.start] == b'"').ok_or(needs("key", "a string"))?,
        value: value.ok_or(needs("value", "present"))?,
        metadata: metadata.ok_or(needs("metadata", "present"))?,
        length: json.current_index(),
    })
}

/// The text of a JSON string, borrowed unless it holds escapes or invalid UTF-8.
pub(super) fn unquote(quoted: &[u8]) -> Cow<'_, str> {
    let inner = &quoted[1..quoted.len() - 1];
    match std::str::from_utf8(inner) {
        Ok(text) if !inner.contains(&b'\\') => Cow::Borrowed(text),
        _ => match RawValue::new(quoted).parse() {
            Value::Text(text) => Cow::Owned(text),
            _ => String::from_utf8_lossy(inner),
        },
    }
}

fn cause(error: JiterError) -> Cause {
    use JsonErrorType::*;
    match error.error_type {
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
        ) => Cause::Cut,
        JiterErrorType::JsonError(RecursionLimitExceeded) => Cause::TooDeep,
        _ => Cause::Syntax { offset: error.index },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_agrees_with_the_full_parser_on_every_one_byte_change() {
        let record = br#"{"namespace": "", "time_ms": 1700000000123, "event_type": "INTERVAL_END", "key": "a_1", "value": [1.5, NaN], "metadata": {"a": "b"}}"#;
        assert!(as_the_logger_writes(record).is_some());
        for (index, byte) in (0..record.len()).flat_map(|index| (0..=u8::MAX).map(move |byte| (index, byte))) {
            for rest in [index, index + 1] {
                let changed = [&record[..index], &[byte], &record[rest..]].concat();
                assert_eq!(fields(&changed), in_any_form(&changed));
            }
        }
    }
}
