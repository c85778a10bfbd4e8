//! The typed values of inputs, and how people and spreadsheets write them.

use std::fmt;

use super::modules::Modules;
use super::terms::{Dispatcher, Precision, Recompute, Routing, Stack};
use crate::catalog::{Month, RoundId};

/// No size, batch or machine is larger. Products of three such numbers still fit the arithmetic.
pub const MAX_SIZE: u32 = 1 << 24;
pub const MAX_LAYERS: u32 = 4096;
const THOUSANDS_SEPARATORS: [char; 6] = [',', '_', ' ', '\'', '\u{a0}', '\u{202f}'];
/// Token counts are usually given as `15T`, `300B` or `20M`.
const UNITS: [(char, f64); 3] = [('M', 1e6), ('B', 1e9), ('T', 1e12)];

/// A part of a whole, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share(pub f64);

/// A type that inputs can have.
pub(super) trait Typed: Sized {
    const KIND: Kind;

    fn from_value(value: Value) -> Option<Self>;
}

/// Each row is a variant of [`Kind`] and [`Value`], its type, its reader and its writer.
macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident($type:ty) $read:path, $write:path;)*) => {
        /// The type of an input.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Kind { $($(#[$doc])* $variant,)* }

        /// The value of an input. It is displayed as it would be read.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Value { $($(#[$doc])* $variant($type),)* }

        impl Kind {
            /// The error says what was expected.
            pub(super) fn read(self, text: &str) -> Result<Value, String> {
                match self { $(Self::$variant => $read(text).map(Value::$variant),)* }
            }
        }

        impl fmt::Display for Value {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self { $(Self::$variant(value) => out.write_str(&$write(value)),)* }
            }
        }

        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl Typed for $type {
            const KIND: Kind = Kind::$variant;

            fn from_value(value: Value) -> Option<Self> {
                match value {
                    Value::$variant(value) => Some(value),
                    _ => None,
                }
            }
        })*
    };
}

kinds! {
    /// A whole number.
    Size(u32) read_size, ToString::to_string;
    /// A number that is not negative.
    Number(f64) read_number, ToString::to_string;
    /// A part of a whole.
    Share(Share) read_share, write_share;
    /// On or off.
    Switch(bool) read_switch, ToString::to_string;
    /// The name of something that the data lists.
    Name(String) read_name, ToString::to_string;
    /// A round of MLPerf.
    Round(RoundId) read_round, ToString::to_string;
    /// A year and a month.
    Month(Month) str::parse, ToString::to_string;
    /// A number format.
    Precision(Precision) str::parse, ToString::to_string;
    /// A degree of tuning.
    Stack(Stack) str::parse, ToString::to_string;
    /// A mode of recompute.
    Recompute(Recompute) str::parse, ToString::to_string;
    /// Some of a layer's modules.
    Modules(Modules) str::parse, ToString::to_string;
    /// A way to send tokens to their experts.
    Dispatcher(Dispatcher) str::parse, ToString::to_string;
    /// How evenly the experts are loaded.
    Routing(Routing) str::parse, ToString::to_string;
    /// A whole number for each pipeline stage.
    Split(Vec<u32>) read_split, write_split;
}

/// A finite number, with or without thousands separators.
fn grouped_number(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let mut groups = whole.split(THOUSANDS_SEPARATORS);
    let mut digits = groups.next()?.to_owned();
    let can_lead = (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    for group in groups {
        if !can_lead || group.len() != 3 {
            return None;
        }
        digits += group;
    }
    let number = (digits + fraction).parse::<f64>().ok();
    number.filter(|number| number.is_finite())
}

fn read_size(text: &str) -> Result<u32, String> {
    // `2.000` is two thousand in much of the world.
    let is_ambiguous = text
        .split_once('.')
        .is_some_and(|(_, fraction)| fraction.len() == 3 && !fraction.contains(['e', 'E']));
    if let Some(number) = grouped_number(text)
        && !is_ambiguous
        && number.fract() == 0.0
        && (0.0..=f64::from(MAX_SIZE)).contains(&number)
    {
        return Ok(number as u32);
    }
    Err(format!("expected a whole number up to {MAX_SIZE}"))
}

/// A number that is 0 or within reason. The error says what was expected.
pub fn read_number(text: &str) -> Result<f64, String> {
    let (digits, scale) = UNITS
        .iter()
        .find_map(|&(unit, scale)| Some((text.strip_suffix(unit)?, scale)))
        .unwrap_or((text, 1.0));
    match grouped_number(digits).map(|number| number * scale) {
        Some(number) if number == 0.0 || (1e-9..=1e18).contains(&number) => Ok(number),
        _ => Err("expected a positive number up to 1e18".to_owned()),
    }
}

fn read_switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("expected true or false".to_owned()),
    }
}

fn read_share(text: &str) -> Result<Share, String> {
    match (read_switch(text), read_number(text)) {
        (Ok(all), _) => Ok(Share(f64::from(all))),
        (_, Ok(share)) if share <= 1.0 => Ok(Share(share)),
        _ => Err("expected true, false or a share from 0 to 1".to_owned()),
    }
}

fn write_share(share: &Share) -> String {
    share.0.to_string()
}

fn read_name(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

fn read_round(text: &str) -> Result<RoundId, String> {
    text.parse()
        .map_err(|_| "expected a round such as 5.1".to_owned())
}

/// One value for each pipeline stage, with `/` between them.
pub fn read_stages<T>(text: &str, read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    text.split('/')
        .map(|item| read(item.trim()))
        .collect::<Result<_, _>>()
        .map_err(|expected| format!("{expected} for each stage, with / between them"))
}

fn read_split(text: &str) -> Result<Vec<u32>, String> {
    read_stages(text, read_size)
}

fn write_split(split: &[u32]) -> String {
    let sizes: Vec<String> = split.iter().map(u32::to_string).collect();
    sizes.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_or_refused_but_never_guessed() {
        for text in ["2048", "2,048", "2048.0", "2 048", "2.048e3"] {
            assert_eq!(read_size(text), Ok(2048), "{text}");
        }
        for text in ["2.000", "20,48", "-1", "1.5", "1e9", "NaN", ""] {
            assert!(read_size(text).is_err(), "{text}");
        }
        assert_eq!(read_number("1.5T"), Ok(1.5e12));
        assert!(read_number("0,125").is_err());
        assert!(read_number("inf").is_err());
    }
}
