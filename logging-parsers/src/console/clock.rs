//! The timestamps of a log's lines.

use regex::Captures;

use super::fields::pattern;

/// Stands in for the year of timestamps that have none. It is no leap year.
const SOME_YEAR: i64 = 2001;

#[derive(Debug, Default)]
pub struct Clock {
    /// The month and the day of the latest timestamp without a year.
    latest_date: Option<(i64, i64)>,
    /// The years and leap days that such timestamps have passed, in days.
    days_passed: i64,
}

impl Clock {
    /// The first timestamp of a line in seconds: `2025-01-02 03:04:05,678`, Primus's
    /// `20250102 03:04:05`, or absl's `I0102 03:04:05.678901`.
    pub fn read(&mut self, line: &str) -> Option<f64> {
        let stamp = pattern!(
            r"(?:(?<year>[0-9]{4})-?(?<month>[0-9]{2})-?(?<day>[0-9]{2})[ T]",
            r"|[IWEF](?<absl_month>[0-9]{2})(?<absl_day>[0-9]{2}) )",
            r"(?<hour>[0-9]{2}):(?<minute>[0-9]{2}):(?<second>[0-9]{2})",
            r"(?:[.,](?<fraction>[0-9]+))?",
        )
        .captures(line)?;
        let days = match group(&stamp, "year") {
            Some(year) => days_from_civil(year, group(&stamp, "month")?, group(&stamp, "day")?),
            None => {
                self.days_without_year(group(&stamp, "absl_month")?, group(&stamp, "absl_day")?)
            }
        };
        let hours = days * 24 + group(&stamp, "hour")?;
        let minutes = hours * 60 + group(&stamp, "minute")?;
        let seconds = minutes * 60 + group(&stamp, "second")?;
        let fraction = match stamp.name("fraction") {
            Some(digits) => format!("0.{}", digits.as_str()).parse().ok()?,
            None => 0.0,
        };
        Some(seconds as f64 + fraction)
    }

    /// The lines of several hosts cross, so midnight may also be passed backwards.
    fn days_without_year(&mut self, month: i64, day: i64) -> i64 {
        self.days_passed += match (self.latest_date, (month, day)) {
            (Some((12, _)), (1, _)) => 365,
            (Some((1, _)), (12, _)) => -365,
            (Some((2, 29)), (3, _)) => 1,
            (Some((3, _)), (2, 29)) => -1,
            _ => 0,
        };
        self.latest_date = Some((month, day));
        days_from_civil(SOME_YEAR, month, day) + self.days_passed
    }
}

fn group(stamp: &Captures<'_>, name: &str) -> Option<i64> {
    stamp.name(name)?.as_str().parse().ok()
}

/// Days since 1970, with years counted from March so that a leap day comes last.
fn days_from_civil(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month <= 2 {
        (year - 1, month + 9)
    } else {
        (year, month - 3)
    };
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_year_every_midnight_takes_no_time() {
        for (before, after) in [
            ("0228", "0301"),
            ("0228", "0229"),
            ("0229", "0301"),
            ("1231", "0101"),
        ] {
            let mut clock = Clock::default();
            let first = clock.read(&format!("I{before} 23:59:59")).unwrap();
            let second = clock.read(&format!("I{after} 00:00:01")).unwrap();
            assert_eq!(second - first, 2.0, "{before}");
            assert_eq!(clock.read(&format!("I{before} 23:59:59")), Some(first));
        }
    }
}
