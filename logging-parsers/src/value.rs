//! JSON as Python writes it: with `NaN`, `Infinity` and integers of any size.

use std::fmt;
use std::ops::Range;

use jiter::{Jiter, JiterError, JsonValue, NumberAny, NumberInt};
use smallvec::SmallVec;

use crate::{plain, surrogates};

/// A logged value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number without a fraction or exponent. One that does not fit is a [`Value::Float`].
    Int(i128),
    /// Any other number, which need not be finite.
    Float(f64),
    /// A string. Invalid UTF-8 and lone surrogates are replaced.
    Text(String),
    /// An array.
    List(Vec<Value>),
    /// An object's members, in order.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// The number, if this is one.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// The number, also if it was logged as a string.
    pub fn to_number(&self) -> Option<f64> {
        self.as_number()
            .or_else(|| self.as_text()?.trim().parse().ok())
    }

    /// The string, if this is one.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// An object's member. The last one counts if a name is repeated.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Map(members) => members
                .iter()
                .rfind(|(key, _)| key == name)
                .map(|(_, value)| value),
            _ => None,
        }
    }

    fn from_json(json: &JsonValue<'_>) -> Self {
        match json {
            JsonValue::Null => Self::Null,
            JsonValue::Bool(flag) => Self::Bool(*flag),
            JsonValue::Int(number) => Self::Int((*number).into()),
            JsonValue::BigInt(number) => match i128::try_from(number) {
                Ok(number) => Self::Int(number),
                Err(_) => Self::Float(number.to_string().parse().unwrap_or(f64::NAN)),
            },
            JsonValue::Float(number) => Self::Float(*number),
            JsonValue::Str(text) => Self::Text(text.to_string()),
            JsonValue::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            JsonValue::Object(members) => Self::Map(
                members
                    .iter()
                    .map(|(key, value)| (key.to_string(), Self::from_json(value)))
                    .collect(),
            ),
        }
    }
}

/// Writes the value in JSON's notation, for people to read.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Text(text) => write!(out, "{text:?}"),
            Self::List(items) => {
                out.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(out, "{}{item}", separator_before(index))?;
                }
                out.write_str("]")
            }
            Self::Map(members) => {
                out.write_str("{")?;
                for (index, (key, value)) in members.iter().enumerate() {
                    write!(out, "{}{key:?}: {value}", separator_before(index))?;
                }
                out.write_str("}")
            }
        }
    }
}

fn separator_before(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}

/// The text of a JSON value, left unparsed until someone needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawValue<'a>(&'a [u8]);

impl<'a> RawValue<'a> {
    /// Wraps text that [`RawValue::as_bytes`] gave.
    pub fn new(json: &'a [u8]) -> Self {
        Self(json)
    }

    /// The value as it was logged.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Parses the value. Text that is not JSON comes back as a [`Value::Text`].
    pub fn parse(self) -> Value {
        match plain_scalar(self.0) {
            Some(value) => value,
            None => self.parse_any_form(),
        }
    }

    fn parse_any_form(self) -> Value {
        if let Ok(json) = JsonValue::parse(self.0, true) {
            return Value::from_json(&json);
        }
        let text = String::from_utf8_lossy(self.0);
        match JsonValue::parse(&surrogates::replace_lone(text.as_bytes()), true) {
            Ok(json) => Value::from_json(&json),
            Err(_) => Value::Text(text.to_string()),
        }
    }

    /// An object's member, without parsing the others. The last one counts if a name is repeated.
    pub fn get(self, name: &str) -> Option<RawValue<'a>> {
        if let Some(count) = plain::count_near_end(self.0, name.as_bytes()) {
            return Some(Self(count));
        }
        let mut found = None;
        let rest = plain::after_object(self.0, |key, value| {
            if key == name.as_bytes() {
                found = Some(Self(value));
            }
        });
        if rest.is_some() {
            found
        } else {
            self.get_in_any_form(name)
        }
    }

    /// An object's members, for looking up several of them in one pass.
    pub fn members(self) -> Members<'a> {
        let mut listed = SmallVec::new();
        let rest = plain::after_object(self.0, |name, _| listed.push(name));
        Members {
            object: self,
            names: listed,
            is_plain: rest.is_some(),
        }
    }

    fn get_in_any_form(self, name: &str) -> Option<RawValue<'a>> {
        if !self.0.trim_ascii_start().starts_with(b"{") {
            return None;
        }
        let span = member_span(self.0, name)
            .or_else(|_| member_span(&surrogates::replace_lone(self.0), name))
            .ok()??;
        Some(Self(&self.0[span]))
    }
}

/// Tells which members an object has.
#[derive(Debug)]
pub struct Members<'a> {
    object: RawValue<'a>,
    /// Complete only if the object is plain.
    names: SmallVec<[&'a [u8]; 8]>,
    is_plain: bool,
}

impl Members<'_> {
    /// Whether [`RawValue::get`] finds `name`.
    pub fn has(&self, name: &str) -> bool {
        if self.is_plain {
            self.names.contains(&name.as_bytes())
        } else {
            self.object.get_in_any_form(name).is_some()
        }
    }
}

/// Most values are `null`, a number or a string without escapes, which need no parser set up.
fn plain_scalar(text: &[u8]) -> Option<Value> {
    match text {
        b"null" => Some(Value::Null),
        [b'"', inside @ .., b'"'] if plain::after_string(text)?.is_empty() => {
            Some(Value::Text(str::from_utf8(inside).ok()?.to_owned()))
        }
        _ => match NumberAny::from_bytes(text, true).ok()? {
            NumberAny::Float(number) => Some(Value::Float(number)),
            NumberAny::Int(NumberInt::Int(number)) => Some(Value::Int(number.into())),
            NumberAny::Int(_) => None,
        },
    }
}

fn member_span(object: &[u8], name: &str) -> Result<Option<Range<usize>>, JiterError> {
    let mut json = Jiter::new(object).with_allow_inf_nan();
    let mut found = None;
    let mut next_name = json.next_object_bytes()?;
    while let Some(member_name) = next_name {
        let is_wanted = member_name == name.as_bytes();
        let span = skip_value(&mut json)?;
        if is_wanted {
            found = Some(span);
        }
        next_name = json.next_key_bytes()?;
    }
    Ok(found)
}

/// Validates the next value and steps over it. Returns where it lies.
pub(crate) fn skip_value(json: &mut Jiter<'_>) -> Result<Range<usize>, JiterError> {
    let kind = json.peek()?;
    let start = json.current_index();
    json.known_skip(kind)?;
    Ok(start..json.current_index())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scalar_is_the_same_by_the_short_cut_and_by_the_full_parser() {
        for scalar in [
            "null",
            "0",
            "0.1",
            "3.302412748336792",
            "999999999999999999",
            r#""a string longer than one block""#,
        ] {
            assert!(plain_scalar(scalar.as_bytes()).is_some());
            for changed in plain::near_misses(scalar.as_bytes()) {
                if let Some(value) = plain_scalar(&changed) {
                    assert_eq!(value, RawValue::new(&changed).parse_any_form());
                }
            }
        }
    }

    #[test]
    fn a_member_is_the_same_by_the_short_cut_and_by_the_full_parser() {
        let object =
            br#"{"a": 1, "file": "a path longer than one block", "a": -1.5e-07, "b": true}"#;
        assert_eq!(
            RawValue::new(object).get("a"),
            Some(RawValue::new(b"-1.5e-07"))
        );
        let counts = br#"{"a": 1, "b": "\", \"a\": 2", "b": 30, "c\"a": 4, "c": 56}"#;
        let mut changes = [plain::near_misses(object), plain::near_misses(counts)].concat();
        changes.retain(|changed| JsonValue::parse(changed, true).is_ok());
        for changed in changes {
            for name in ["a", "b", "c"] {
                let value = RawValue::new(&changed);
                assert_eq!(value.members().has(name), value.get(name).is_some());
                assert_eq!(
                    value.get(name),
                    value.get_in_any_form(name),
                    "{}",
                    changed.escape_ascii()
                );
            }
        }
    }
}
