//! Picks numbers out of a line, whatever launchers have put in front of it.

pub const MIB: f64 = (1u64 << 20) as f64;
pub const GIB: f64 = (1u64 << 30) as f64;

/// A regular expression that is compiled once. Its parts are joined.
macro_rules! pattern {
    ($($part:literal),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($part),+)).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}
pub(super) use pattern;

/// The text behind the first `label:` or `label=` that does not continue a longer name.
fn after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    for (start, _) in line.match_indices(label) {
        if line[..start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
            continue;
        }
        let rest = line[start + label.len()..].trim_start();
        if let Some(value) = rest.strip_prefix([':', '=']) {
            return Some(value.trim_start());
        }
    }
    None
}

pub fn is_positive(number: &f64) -> bool {
    number.is_normal() && *number > 0.0
}

/// The number behind `label:` or `label=`, which may be `nan` or `inf`.
pub fn any_number(line: &str, label: &str) -> Option<f64> {
    let number =
        pattern!(r"^\[?([-+]?(?:[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|\.[0-9]+|(?i-u:nan|inf)))");
    number.captures(after(line, label)?)?[1].parse().ok()
}

/// As [`any_number`], for times and rates: only a finite number above zero.
pub fn positive(line: &str, label: &str) -> Option<f64> {
    any_number(line, label).filter(is_positive)
}

/// As [`any_number`], for counts. They stay far enough below the largest `u64` to be added.
pub fn whole(line: &str, label: &str) -> Option<u64> {
    any_number(line, label)
        .filter(|number| number.fract() == 0.0 && (0.0..1e15).contains(number))
        .map(|number| number as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_does_not_match_the_end_of_a_longer_name() {
        assert_eq!(any_number("lm_loss: 1.5, loss = 2.5", "loss"), Some(2.5));
        assert_eq!(any_number("loss scale: 4.0", "loss"), None);
    }

    #[test]
    fn counts_are_whole_and_rates_are_above_zero() {
        assert_eq!(whole("step: 12.0", "step"), Some(12));
        assert_eq!(whole("step: 12.5", "step"), None);
        assert_eq!(positive("rate: -inf", "rate"), None);
    }
}
