//! Steps over JSON in the plain form that Python's `json.dumps` gives most values: no escapes, no
//! nesting, and one space behind each `,` and `:`. Each function returns the text that follows, or
//! `None` to leave the value to jiter. None of them steps over a line's end.
//!
//! `benches/mllog.rs` measures what this gains over jiter.

use wide::u8x16;

/// jiter has a limit on a number's length, so it judges the longer ones.
const MAX_DIGITS: usize = 39;

/// The index of the first byte that `marks` picks out. It looks at sixteen bytes at a time.
#[inline(always)]
fn first_marked(text: &[u8], marks: fn(u8x16) -> u8x16) -> Option<usize> {
    let mut index = 0;
    while let Some(block) = text[index..].first_chunk::<16>() {
        let marked = marks(u8x16::from(*block)).to_bitmask();
        if marked != 0 {
            return Some(index + marked.trailing_zeros() as usize);
        }
        index += 16;
    }
    first_marked_in_tail(&text[index..], marks).map(|offset| index + offset)
}

#[cold]
fn first_marked_in_tail(tail: &[u8], marks: fn(u8x16) -> u8x16) -> Option<usize> {
    let mut block = [0; 16];
    block[..tail.len()].copy_from_slice(tail);
    let index = marks(u8x16::from(block)).to_bitmask().trailing_zeros() as usize;
    if index < tail.len() {
        Some(index)
    } else {
        None
    }
}

/// Quotes, backslashes and control characters.
#[inline(always)]
fn string_stops(block: u8x16) -> u8x16 {
    let controls = block.min(u8x16::splat(b' ' - 1)).simd_eq(block);
    controls | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))
}

#[inline(always)]
fn non_digits(block: u8x16) -> u8x16 {
    let values = block - u8x16::splat(b'0');
    values.max(u8x16::splat(10)).simd_eq(values)
}

/// The part of `text` that lies before `rest`, which is an end of it.
#[inline(always)]
fn before<'a>(text: &'a [u8], rest: &[u8]) -> &'a [u8] {
    &text[..text.len() - rest.len()]
}

#[inline(always)]
pub fn after_string(text: &[u8]) -> Option<&[u8]> {
    let inside = text.strip_prefix(b"\"")?;
    inside[first_marked(inside, string_stops)?..].strip_prefix(b"\"")
}

#[inline(always)]
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    match first_marked(text, non_digits)? {
        count @ 1..=MAX_DIGITS => Some(&text[count..]),
        _ => None,
    }
}

#[inline(always)]
pub fn after_number(text: &[u8]) -> Option<&[u8]> {
    let mut rest = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', rest @ ..] => rest,
        whole_part => after_digits(whole_part)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e', b'+' | b'-', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

/// As [`after_number`], and quicker for the usual ones, which have no sign and no exponent.
#[inline(always)]
pub fn after_short_number(text: &[u8]) -> Option<&[u8]> {
    match text.first_chunk().and_then(unsigned_decimal_length) {
        Some(length) => Some(&text[length..]),
        None => after_any_number(text),
    }
}

#[cold]
fn after_any_number(text: &[u8]) -> Option<&[u8]> {
    after_number(text)
}

/// The length of the number that starts `block`. `None` leaves it to [`after_number`].
#[inline(always)]
fn unsigned_decimal_length(block: &[u8; 32]) -> Option<usize> {
    let stops = non_digit_bits(block.first_chunk()?);
    let whole = stops.trailing_zeros() as usize;
    if !(1..16).contains(&whole) || (block[0] == b'0' && whole > 1) {
        return None;
    }
    if block[whole] == b',' || block[whole] == b'}' {
        return Some(whole);
    }
    // `stops & (stops - 1)` clears the lowest bit, which is the point's.
    let stops_behind_point = (stops & (stops - 1)) | non_digit_bits(block.last_chunk()?) << 16;
    let length = stops_behind_point.trailing_zeros() as usize;
    if block[whole] == b'.' && length > whole + 1 && *block.get(length)? != b'e' {
        Some(length)
    } else {
        None
    }
}

/// A bit for each byte that is no digit, the first byte's the lowest.
#[inline(always)]
pub fn non_digit_bits(block: &[u8; 16]) -> u32 {
    non_digits(u8x16::from(*block)).to_bitmask()
}

#[inline(always)]
fn after_scalar(text: &[u8]) -> Option<&[u8]> {
    match text.first()? {
        b'"' => after_string(text),
        b'n' => text.strip_prefix(b"null"),
        b't' => text.strip_prefix(b"true"),
        b'f' => text.strip_prefix(b"false"),
        _ => after_number(text),
    }
}

/// Steps over a scalar, or an object of scalars.
#[inline(always)]
pub fn after_value(text: &[u8]) -> Option<&[u8]> {
    if text.starts_with(b"{") {
        after_object(text, |_, _| {})
    } else {
        after_scalar(text)
    }
}

/// Hands each member's name, without its quotes, and its value to `visit`.
#[inline(always)]
pub fn after_object<'a>(
    text: &'a [u8],
    mut visit: impl FnMut(&'a [u8], &'a [u8]),
) -> Option<&'a [u8]> {
    let mut at_name = text.strip_prefix(b"{\"")?;
    loop {
        let (name, after_name) = at_name.split_at(first_marked(at_name, string_stops)?);
        let at_value = after_name.strip_prefix(b"\": ")?;
        let rest = after_scalar(at_value)?;
        visit(name, before(at_value, rest));
        match rest.strip_prefix(b", \"") {
            Some(next_name) => at_name = next_name,
            None => return rest.strip_prefix(b"}"),
        }
    }
}

/// The member `name` of a valid object, if it is among the whole numbers that end the object. That
/// is where metadata has a run's position, behind a long path.
pub fn count_near_end<'a>(object: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let mut rest = object.strip_suffix(b"}")?;
    loop {
        let count_start = rest.iter().rposition(|byte| !byte.is_ascii_digit())? + 1;
        let (before_count, count) = rest.split_at(count_start);
        let through_name = before_count.strip_suffix(b"\": ")?;
        let name_start = memchr::memrchr(b'"', through_name)? + 1;
        let (before_name, found) = through_name.split_at(name_start);
        // Behind a space, a quote is not an escaped one.
        rest = before_name.strip_suffix(b", \"")?;
        if found == name {
            return Some(count);
        }
    }
}

/// Every text that differs from `text` by one byte put in, changed, or standing for two.
#[cfg(test)]
pub fn near_misses(text: &[u8]) -> Vec<Vec<u8>> {
    let mut misses = Vec::new();
    for index in 0..text.len() {
        for replaced in 0..=2 {
            let rest = text.get(index + replaced..).unwrap_or_default();
            for byte in 0..=u8::MAX {
                misses.push([&text[..index], &[byte], rest].concat());
            }
        }
    }
    misses
}
