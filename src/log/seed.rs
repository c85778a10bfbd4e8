//! The `seed` records of a run.

use logging_parsers::Value;

use super::stored::{Logged, plain_text};
use crate::catalog::rules::numeric;
use crate::text;

/// One `seed` record.
#[derive(Clone, Debug)]
pub struct Seed {
    pub line: u64,
    /// The integer and the source's `file:line`, or what is wrong with the record.
    pub identity: Result<(i128, String), String>,
}

impl Seed {
    pub fn value(&self) -> Option<i128> {
        let (value, _) = self.identity.as_ref().ok()?;
        Some(*value)
    }

    pub(super) fn of(record: Logged<'_>) -> Self {
        Self {
            line: record.line,
            identity: identity(&record),
        }
    }
}

fn identity(record: &Logged<'_>) -> Result<(i128, String), String> {
    let value = record.value();
    let Some(seed) = integer(&value) else {
        let shown = value.to_string();
        return Err(format!(
            "the seed {} does not convert to an integer",
            text::clipped(&shown)
        ));
    };
    let (Some(file), Some(line)) = (record.metadata("file"), record.metadata("lineno")) else {
        return Err("the seed's metadata lacks `file` or `lineno`".to_owned());
    };
    let file = file.as_text().unwrap_or_default();
    Ok((seed, format!("{file}:{}", plain_text(&line))))
}

fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::Int(seed) => Some(*seed),
        Value::Text(digits) => digits.trim().parse().ok(),
        other => {
            let seed = numeric(other).filter(|seed| seed.is_finite())?;
            if seed.abs() < 1e38 {
                Some(seed as i128)
            } else {
                // Past the range of an integer, the float's bits still tell seeds apart.
                Some(seed.to_bits().into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_and_fractions_convert_as_in_python() {
        assert_eq!(integer(&Value::Text(" 42 ".to_owned())), Some(42));
        assert_eq!(integer(&Value::Float(7.9)), Some(7));
        assert_eq!(integer(&Value::Text("random".to_owned())), None);
        assert_eq!(integer(&Value::Float(f64::NAN)), None);
    }
}
