//! Most records of a long log repeat an earlier one with other numbers. Such a record is validated
//! by comparing its text with that one's, and by stepping over its numbers.

use std::ops::Range;

use wide::u8x32;

use super::event::Shape;
use super::parse::{self, Fields};
use super::usual;
use crate::plain::{after_number, after_short_number, after_string};

const PIECE_BYTES: usize = 32;
const USUAL_PIECES: usize = 15;
/// The number behind this names the call that logs, so it is compared as fixed text.
const SOURCE_LINE: &[u8] = br#""lineno": "#;

/// A record in the usual form, from behind its time.
#[derive(Debug)]
pub(super) struct RecordModel {
    pub shape: Shape,
    pub key: String,
    pieces: Vec<Piece>,
    /// How many of them lead up to the last number in the record's value.
    pieces_of_value: usize,
    /// From the end of those pieces to the end of the value.
    rest_of_value: usize,
    key_span: Range<usize>,
    value_start: usize,
    /// From the end of the value to the start of the metadata.
    gap: usize,
}

/// Fixed text that one vector instruction compares.
#[derive(Debug)]
struct Piece {
    bytes: [u8; PIECE_BYTES],
    length: usize,
    /// A bit for each byte past the length.
    unused: u32,
    is_before_number: bool,
}

impl RecordModel {
    /// `fields` are those that [`usual::fields`] found in `record`.
    pub fn of(record: &[u8], fields: &Fields) -> Option<Self> {
        let record = &record[..fields.length];
        let (_, text) = usual::time(record)?;
        let head = record.len() - text.len();
        let value_end = fields.value.end - head;
        let mut model = Self {
            shape: Shape::unique(),
            key: parse::unquote_without_escapes(&record[fields.key.clone()]).into_owned(),
            pieces: Vec::with_capacity(USUAL_PIECES),
            pieces_of_value: 0,
            rest_of_value: value_end,
            key_span: fields.key.start - head..fields.key.end - head,
            value_start: fields.value.start - head,
            gap: fields.metadata.start - fields.value.end,
        };
        let mut done = 0;
        let mut searched = 0;
        while let Some(number) = next_number(text, searched) {
            searched = number.end;
            if text[..number.start].ends_with(SOURCE_LINE) {
                continue;
            }
            model.add_pieces(&text[done..number.start]);
            model.pieces.last_mut()?.is_before_number = true;
            done = number.end;
            if done <= value_end {
                model.pieces_of_value = model.pieces.len();
                model.rest_of_value = value_end - done;
            }
        }
        model.add_pieces(&text[done..]);
        Some(model)
    }

    fn add_pieces(&mut self, text: &[u8]) {
        for chunk in text.chunks(PIECE_BYTES) {
            let mut bytes = [0; PIECE_BYTES];
            bytes[..chunk.len()].copy_from_slice(chunk);
            self.pieces.push(Piece {
                bytes,
                length: chunk.len(),
                unused: u32::MAX.unbounded_shl(chunk.len() as u32),
                is_before_number: false,
            });
        }
    }

    /// The fields of the record at the start of `text`, if only its numbers differ from this one's.
    /// `time` is what [`usual::time`] found there.
    #[inline(always)]
    pub fn fields(&self, text: &[u8], (time_ms, after_time): (f64, &[u8])) -> Option<Fields> {
        let (of_value, others) = self.pieces.split_at(self.pieces_of_value);
        let in_value = after_pieces(of_value, after_time)?;
        let length = text.len() - after_pieces(others, in_value)?.len();
        let head = text.len() - after_time.len();
        let value_end = text.len() - in_value.len() + self.rest_of_value;
        Some(Fields {
            time_ms,
            key: head + self.key_span.start..head + self.key_span.end,
            value: head + self.value_start..value_end,
            metadata: value_end + self.gap..length - 1,
            length,
        })
    }
}

/// `None` also where `text` ends too soon behind the pieces to compare them whole.
#[inline(always)]
fn after_pieces<'a>(pieces: &[Piece], mut text: &'a [u8]) -> Option<&'a [u8]> {
    for piece in pieces {
        let block = u8x32::from(*text.first_chunk::<PIECE_BYTES>()?);
        if block.simd_eq(u8x32::from(piece.bytes)).to_bitmask() | piece.unused != u32::MAX {
            return None;
        }
        text = &text[piece.length..];
        if piece.is_before_number {
            text = after_short_number(text)?;
        }
    }
    Some(text)
}

/// Where the first number from `offset` on lies in JSON of the plain form. `offset` is in no string.
fn next_number(text: &[u8], offset: usize) -> Option<Range<usize>> {
    let mut rest = &text[offset..];
    loop {
        match rest.first()? {
            b'"' => rest = after_string(rest)?,
            b'-' | b'0'..=b'9' => return Some(usual::span(text, rest, after_number(rest)?)),
            _ => rest = &rest[1..],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plain::near_misses;

    #[test]
    fn a_model_agrees_with_jiter_on_every_one_byte_change() {
        let head = r#""namespace": "", "time_ms": 1700000000123, "event_type": "E1""#;
        for value in [
            "null",
            "-0.25e-05",
            "0.123456789012345678901234567",
            r#"{"a": 10.5, "b2": "3", "c": 7}"#,
        ] {
            let metadata = r#"{"lineno": 7, "n": 40}"#;
            let record =
                format!(r#"{{{head}, "key": "a_1", "value": {value}, "metadata": {metadata}}}"#);
            let record = record.as_bytes();
            let model = RecordModel::of(record, &usual::fields(record).unwrap()).unwrap();
            let mut other_lengths = 0;
            for mut changed in near_misses(record) {
                changed.extend([b'\n'; PIECE_BYTES]);
                let time = usual::time(&changed);
                let Some(fields) = time.and_then(|time| model.fields(&changed, time)) else {
                    continue;
                };
                other_lengths += usize::from(fields.length != record.len());
                assert_eq!(&changed[fields.key.clone()], br#""a_1""#);
                let by_jiter = parse::fields(&changed, parse::Time::Required);
                assert_eq!(Ok(fields), by_jiter, "{}", changed.escape_ascii());
            }
            assert!(other_lengths > 0);
        }
    }
}
