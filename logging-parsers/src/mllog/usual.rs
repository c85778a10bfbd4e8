//! A short cut for records in the reference logger's order and spacing, which nearly all are.
//! Whatever it accepts, the full parser reads the same; whatever it does not, that parser judges.

use jiter::Jiter;

use super::parse::{Fields, Span};
use crate::RawValue;

pub(super) fn fields(text: &[u8]) -> Option<Fields> {
    let position = |rest: &[u8]| text.len() - rest.len();
    let rest = text.strip_prefix(br#"{"namespace": "", "time_ms": "#)?;
    // Fifteen digits are exact in a float.
    let (digits, rest) = rest.split_at(rest.iter().take(15).take_while(|byte| byte.is_ascii_digit()).count());
    digits.first().filter(|first| **first != b'0')?;
    let time_ms = digits.iter().fold(0, |time, digit| time * 10 + u64::from(digit - b'0')) as f64;
    let at_key = after_string(rest.strip_prefix(br#", "event_type": "#)?)?.strip_prefix(br#", "key": "#)?;
    let key = position(at_key)..position(after_string(at_key)?);
    let value_at = |rest: &[u8]| -> Option<Span> {
        if let Some(after) = after_flat_object(rest).or_else(|| after_scalar(rest)) {
            return Some(position(rest)..position(after));
        }
        let mut json = Jiter::new(rest).with_allow_inf_nan();
        let length = RawValue::next(&mut json).ok()?.as_bytes().len();
        let end = position(rest) + json.current_index();
        Some(end - length..end)
    };
    let value = value_at(text[key.end..].strip_prefix(br#", "value": "#)?)?;
    let metadata = value_at(text[value.end..].strip_prefix(br#", "metadata": "#)?)?;
    (text.get(metadata.end) == Some(&b'}')).then(|| Fields { time_ms, key, value, length: metadata.end + 1, metadata })
}

fn after_flat_object(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text.strip_prefix(b"{")?;
    loop {
        match after_scalar(after_string(rest)?.strip_prefix(b": ")?)? {
            [b',', b' ', more @ ..] => rest = more,
            end => return end.strip_prefix(b"}"),
        }
    }
}

fn after_scalar(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'"', ..] => after_string(text),
        [b'n', b'u', b'l', b'l', rest @ ..] => Some(rest),
        _ => after_number(text),
    }
}

/// A word with `byte` in each of its eight places.
fn each(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Sets the top bit of the first byte that is below `limit`, and of none before it. See "Determine if
/// a word has a byte less than n" in Sean Anderson's Bit Twiddling Hacks.
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(each(limit)) & !word & each(0x80)
}

/// The position of the first byte that `stops` marks, looking at eight at a time.
fn first_stop(text: &[u8], stops: impl Fn(u64) -> u64) -> usize {
    let (words, tail) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let marks = stops(u64::from_le_bytes(*word));
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    // The zeros that pad the last word are a stop for strings and digits alike.
    let last = tail.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
    words.len() * 8 + stops(last).trailing_zeros() as usize / 8
}

/// A string without escapes.
fn after_string(text: &[u8]) -> Option<&[u8]> {
    let rest = text.strip_prefix(b"\"")?;
    let length =
        first_stop(rest, |word| below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1) | below(word, b' '));
    rest.get(length..)?.strip_prefix(b"\"")
}

fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let count = first_stop(text, |word| {
        let values = word ^ each(b'0');
        (values | values.wrapping_add(each(0x80 - 10))) & each(0x80)
    });
    // The full parser has a limit on a number's length.
    text.get(count..).filter(|_| (1..40).contains(&count))
}

fn after_number(text: &[u8]) -> Option<&[u8]> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e', b'+' | b'-', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse::in_any_form;

    #[test]
    fn the_short_cut_agrees_with_the_full_parser_on_every_one_byte_change() {
        let values = ["[1.5, NaN]", "null", "-0.25e-05", r#"{"loss": 10.5, "a longer name than a word": "é"}"#];
        for value in values {
            let record = format!(
                r#"{{"namespace": "", "time_ms": 1700000000123, "event_type": "INTERVAL_END", "key": "a_1", "value": {value}, "metadata": {{"a": "b"}}}}"#
            );
            let record = record.as_bytes();
            assert!(super::fields(record).is_some());
            for (index, byte) in (0..record.len()).flat_map(|index| (0..=u8::MAX).map(move |byte| (index, byte))) {
                for rest in [index, index + 1, index + 2] {
                    let changed = [&record[..index], &[byte], record.get(rest..).unwrap_or_default()].concat();
                    if let Some(fields) = super::fields(&changed) {
                        assert_eq!(Ok(fields), in_any_form(&changed), "{}", changed.escape_ascii());
                    }
                }
            }
        }
    }
}
