//! Rounds, their names and ranges of them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::month::Month;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Suite {
    Training,
    Hpc,
}

impl Suite {
    pub const ALL: [Self; 2] = [Self::Training, Self::Hpc];
}

/// `4.1`; the third part of a ruleset's number is always 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(u16, u16);

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Option<Vec<u16>> = text
            .trim()
            .split('.')
            .map(|part| part.parse().ok())
            .collect();
        match parts.as_deref() {
            Some(&[major, minor] | &[major, minor, 0]) => Ok(Self(major, minor)),
            _ => Err(format!("`{text}` is not a round such as 4.1")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}

/// A round's name, shown as `training_4.1.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RoundId {
    pub suite: Suite,
    pub version: Version,
}

impl RoundId {
    /// Reads `4.1`, `v4.1`, `4.1.0`, `training_4.1.0` or `hpc_3.0.0`. A bare number is of `suite`.
    /// `6` is 6.0, since that is what YAML makes of an unquoted `6.0`.
    pub fn parse_in(text: &str, suite: Suite) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let named = Suite::ALL
            .into_iter()
            .find_map(|suite| Some((suite, lower.strip_prefix(&suite.to_string())?)));
        let (suite, number) = named.unwrap_or((suite, &lower));
        let number = number.trim_start_matches(['_', '-', ' ', 'v']);
        let version = match number.parse() {
            Ok(major) => Ok(Version(major, 0)),
            Err(_) => number.parse(),
        };
        version.map(|version| Self { suite, version }).map_err(|_| {
            format!("`{text}` is not a round such as 4.1, training_4.1.0 or hpc_3.0.0")
        })
    }
}

impl FromStr for RoundId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse_in(text, Suite::Training)
    }
}

impl TryFrom<String> for RoundId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<RoundId> for String {
    fn from(id: RoundId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for RoundId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}_{}.0", self.suite, self.version)
    }
}

/// Inclusive ranges of rounds, such as `5.0`, `6.1..` or `..4.1, 5.1..`. The default is all.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Rounds(Vec<VersionRange>);

impl Rounds {
    pub fn contains(&self, version: Version) -> bool {
        self.0.is_empty() || self.0.iter().any(|range| range.contains(version))
    }
}

impl TryFrom<String> for Rounds {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let ranges: Result<_, _> = text.split(',').map(VersionRange::parse).collect();
        Ok(Self(ranges?))
    }
}

/// Both ends are included, and a missing one is open.
#[derive(Clone, Debug)]
struct VersionRange {
    from: Option<Version>,
    to: Option<Version>,
}

impl VersionRange {
    fn parse(text: &str) -> Result<Self, String> {
        let Some((from, to)) = text.split_once("..") else {
            let only = Some(text.parse()?);
            return Ok(Self {
                from: only,
                to: only,
            });
        };
        match (parse_end(from)?, parse_end(to)?) {
            (Some(from), Some(to)) if from > to => Err(format!("the range `{text}` is empty")),
            (from, to) => Ok(Self { from, to }),
        }
    }

    fn contains(&self, version: Version) -> bool {
        self.from.is_none_or(|from| from <= version) && self.to.is_none_or(|to| version <= to)
    }
}

fn parse_end(text: &str) -> Result<Option<Version>, String> {
    if text.trim().is_empty() {
        Ok(None)
    } else {
        Ok(Some(text.parse()?))
    }
}

/// One table of `rounds.toml`. The defaults are today's practice.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    #[serde(rename = "name")]
    pub id: RoundId,
    /// The month of the round's last runs.
    pub last_runs: Month,
    pub benchmarks: Vec<String>,
    /// Scores are multiplied by the RCP normalisation factor.
    #[serde(default = "yes")]
    pub normalizes_scores: bool,
    /// A system file's `status` must have one of the listed spellings.
    #[serde(default = "yes")]
    pub checks_system_status: bool,
    /// The rules' text, and not only the official checker, asks every run for a seed.
    #[serde(default = "yes")]
    pub rules_require_seeds: bool,
    /// The rules' text takes an entry's deviation after dropping its extreme values.
    #[serde(default)]
    pub rules_trim_stdev: bool,
    /// RCP entries say who made their runs, when and on what.
    #[serde(default = "yes")]
    pub rcps_name_origin: bool,
}

impl Round {
    pub fn has(&self, benchmark: &str) -> bool {
        self.benchmarks.iter().any(|name| name == benchmark)
    }
}

fn yes() -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_names_the_same_round() {
        for text in ["4.1", "v4.1", "4.1.0", "training_4.1.0", "Training v4.1"] {
            assert_eq!(
                text.parse::<RoundId>().unwrap().to_string(),
                "training_4.1.0"
            );
        }
        assert_eq!("hpc_3.0.0".parse::<RoundId>().unwrap().suite, Suite::Hpc);
        assert!("4.1.2".parse::<RoundId>().is_err());
    }

    #[test]
    fn a_round_may_have_lost_its_zero() {
        let round: RoundId = "6".parse().unwrap();
        assert_eq!(round.to_string(), "training_6.0.0");
    }

    #[test]
    fn ranges_include_their_ends() {
        let rounds = Rounds::try_from("..4.1, 5.1..".to_owned()).unwrap();
        assert_eq!(
            [Version(4, 1), Version(5, 0), Version(5, 1)].map(|v| rounds.contains(v)),
            [true, false, true]
        );
    }
}
