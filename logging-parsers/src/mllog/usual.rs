//! A short cut for records in the reference logger's order and spacing, which nearly all are.
//! Whatever it accepts, jiter reads the same; whatever it does not accept, jiter judges.

use std::ops::Range;

use super::parse::Fields;
use crate::plain::{after_string, after_value, non_digit_bits};

/// From 2001 to 2286.
const TIME_DIGITS: usize = 13;

/// The fields of the record at the start of `text`. Its key holds no escape.
pub(super) fn fields(text: &[u8]) -> Option<Fields> {
    let (time_ms, after_time) = time(text)?;
    let at_type = after_time.strip_prefix(br#", "event_type": "#)?;
    let at_key = after_string(at_type)?.strip_prefix(br#", "key": "#)?;
    let after_key = after_string(at_key)?;
    let at_value = after_key.strip_prefix(br#", "value": "#)?;
    let after_the_value = after_value(at_value)?;
    let at_metadata = after_the_value.strip_prefix(br#", "metadata": "#)?;
    let after_metadata = after_value(at_metadata)?;
    let rest = after_metadata.strip_prefix(b"}")?;
    Some(Fields {
        time_ms,
        key: span(text, at_key, after_key),
        value: span(text, at_value, after_the_value),
        metadata: span(text, at_metadata, after_metadata),
        length: text.len() - rest.len(),
    })
}

/// Where the part between two ends of `text` lies.
pub(super) fn span(text: &[u8], from: &[u8], to: &[u8]) -> Range<usize> {
    text.len() - from.len()..text.len() - to.len()
}

/// The time of the record at the start of `text`, and the text behind it.
#[inline(always)]
pub(super) fn time(text: &[u8]) -> Option<(f64, &[u8])> {
    let at_time = text.strip_prefix(br#"{"namespace": "", "time_ms": "#)?;
    let (digits, rest) = at_time.split_first_chunk::<TIME_DIGITS>()?;
    let digit_count = non_digit_bits(at_time.first_chunk::<16>()?).trailing_zeros();
    if digits[0] == b'0' || digit_count as usize != TIME_DIGITS {
        return None;
    }
    let (high, low) = (*digits.first_chunk()?, *digits.last_chunk()?);
    // The two words overlap, so the first is shifted past the digits that the second has.
    let high = u64::from_le_bytes(high) << (8 * (16 - TIME_DIGITS));
    let time = eight_digits(high) * 100_000_000 + eight_digits(u64::from_le_bytes(low));
    Some((time as f64, rest))
}

/// The value of a digit in each byte of `word`, the first in the lowest. Each step joins neighbours.
#[inline(always)]
fn eight_digits(word: u64) -> i64 {
    let ones = word & 0x0f0f_0f0f_0f0f_0f0f;
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours * 10_000 + (fours >> 32)) & 0xffff_ffff) as i64
}

#[cfg(test)]
mod tests {
    use crate::mllog::parse;
    use crate::plain::near_misses;

    #[test]
    fn the_short_cut_agrees_with_jiter_on_every_one_byte_change() {
        let head = r#""namespace": "", "time_ms": 1700000000123, "event_type": "INTERVAL_END""#;
        let object = r#"{"loss": 10.5, "a name longer than one block": "é"}"#;
        for value in ["null", "true", "false", "-0.25e-05", object] {
            let record =
                format!(r#"{{{head}, "key": "a_1", "value": {value}, "metadata": {{"a": "b"}}}}"#);
            assert!(super::fields(record.as_bytes()).is_some());
            for changed in near_misses(record.as_bytes()) {
                let Some(fields) = super::fields(&changed) else {
                    continue;
                };
                let shown = changed.escape_ascii();
                let accepted = &changed[..fields.length];
                assert_eq!(memchr::memchr2(b'\n', b'\r', accepted), None, "{shown}");
                let by_jiter = parse::fields(&changed, parse::Time::Required);
                assert_eq!(Ok(fields), by_jiter, "{shown}");
            }
        }
    }
}
