//! The form of a rule file. `docs/formats.md` explains the fields.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::literal::Literal;
use super::names::NameList;
use super::value_test::ValueTest;
use crate::catalog::formula::Formula;
use crate::catalog::method::Method;
use crate::catalog::round::{Rounds, Version};
use crate::files::Version1;

/// The division that a result is submitted to.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Division {
    /// The reference's model and training method, tested against its convergence.
    #[default]
    Closed,
    /// Any model and training method.
    Open,
}

impl Division {
    /// Only what says "open" is open, so that a misspelling never skips a check.
    pub(crate) fn meant_by(spelling: &str) -> Self {
        if spelling.trim().eq_ignore_ascii_case("open") {
            Self::Open
        } else {
            Self::Closed
        }
    }

    /// As logs and system descriptions spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    #[serde(default, rename = "version")]
    _version: Version1,
    pub(super) rules: Vec<RuleBlock>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RuleBlock {
    pub rounds: Rounds,
    pub division: Option<Division>,
    /// Set where the official checker and the rules' text differ.
    pub method: Option<Method>,
    pub when: BTreeMap<String, Literal>,
    pub present: Vec<String>,
    pub equals: BTreeMap<String, Literal>,
    pub key: BTreeMap<String, KeyRule>,
    pub either: Vec<Vec<String>>,
    pub join: Option<Join>,
    pub refused: Option<String>,
    pub official_crashes: Option<String>,
}

impl RuleBlock {
    /// Turns `present` and `equals` into rules of their keys.
    pub fn spell_out_shorthands(&mut self) {
        for key in self.present.drain(..) {
            self.key.entry(key).or_default();
        }
        for (key, literal) in std::mem::take(&mut self.equals) {
            self.key.entry(key).or_default().value.equals = Some(literal);
        }
    }

    /// The keys whose records the block's rules read.
    pub fn keys_read(&self) -> Vec<&String> {
        let mut keys = Vec::new();
        for (key, rule) in &self.key {
            keys.push(key);
            keys.extend(&rule.after);
            keys.extend(&rule.before);
            if let Some(limit) = &rule.within {
                keys.push(&limit.of);
            }
        }
        keys.extend(self.either.iter().flatten());
        if let Some(join) = &self.join {
            keys.push(&join.key);
        }
        keys
    }

    pub fn applies(&self, version: Version, division: Division) -> bool {
        self.rounds.contains(version) && self.division.is_none_or(|only| only == division)
    }
}

/// What is demanded of the records of one key.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KeyRule {
    pub count: Option<Count>,
    /// Holds for every record's value.
    #[serde(flatten)]
    pub value: ValueTest,
    /// Holds for at least one record's value.
    pub some: Option<ValueTest>,
    pub metadata: Vec<String>,
    pub metadata_any: Vec<String>,
    pub metadata_with: BTreeMap<String, Vec<String>>,
    pub metadata_values: BTreeMap<String, ValueTest>,
    pub after: Vec<String>,
    pub before: Vec<String>,
    pub within: Option<Within>,
    pub first: Option<First>,
    pub progression: Option<Progression>,
    pub inventory: Option<Inventory>,
    /// Keys that the official checker alone needs to see earlier.
    pub official_after: Vec<String>,
    /// A formula that the official checker alone needs to be exactly zero.
    pub official_zero: Option<Formula>,
    #[serde(skip)]
    variables: OnceLock<Vec<String>>,
}

impl KeyRule {
    /// Whether the rule says no more than how often the key is logged, as most do.
    pub(super) fn only_counts(&self) -> bool {
        let counting = Self {
            count: self.count,
            variables: self.variables.clone(),
            ..Self::default()
        };
        *self == counting
    }

    /// The keys whose values the rule reads.
    pub fn variables(&self) -> Vec<&str> {
        let names = self.variables.get_or_init(|| self.find_variables());
        names.iter().map(String::as_str).collect()
    }

    fn find_variables(&self) -> Vec<String> {
        let mut variables = self.value.variables();
        for test in self.some.iter().chain(self.metadata_values.values()) {
            variables.extend(test.variables());
        }
        let mut formulas = Vec::new();
        if let Some(first) = &self.first {
            formulas.push(&first.formula);
        }
        if let Some(progression) = &self.progression {
            formulas.extend([&progression.start, &progression.step]);
        }
        for formula in formulas {
            variables.extend(formula.variables().iter().map(String::as_str));
        }
        variables.into_iter().map(str::to_owned).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Count {
    /// Copies with the same value, as from several ranks, are only a warning.
    #[default]
    Once,
    AtLeast(usize),
}

impl Count {
    pub fn least(self) -> usize {
        match self {
            Self::Once => 1,
            Self::AtLeast(least) => least,
        }
    }
}

impl TryFrom<String> for Count {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text == "1" {
            return Ok(Self::Once);
        }
        match text.strip_suffix("..").map(str::parse) {
            Some(Ok(least)) => Ok(Self::AtLeast(least)),
            _ => Err(format!(
                "`{text}` is not a count such as \"1\", \"0..\" or \"2..\""
            )),
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Once => write!(out, "once"),
            Self::AtLeast(0) => write!(out, "optional"),
            Self::AtLeast(1) => write!(out, "at least once"),
            Self::AtLeast(least) => write!(out, "at least {least} times"),
        }
    }
}

/// A time limit, counted from the earliest record of another key.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Within {
    pub minutes: f64,
    pub of: String,
}

/// A metadata field of the first record.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct First {
    pub field: String,
    pub formula: Formula,
}

/// A metadata field that rises by the same step from record to record.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Progression {
    pub field: String,
    pub start: Formula,
    pub step: Formula,
    /// The records may take the steps in any order, and leave some out.
    #[serde(default)]
    pub any_order: bool,
}

/// A metadata field that takes each of a list of names once, in any order.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inventory {
    pub field: String,
    pub names: NameList,
}

/// Metrics that are logged in records of their own and belong together by a metadata field.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    pub key: String,
    pub by: String,
    /// The metadata field that names a record's metric.
    pub name: String,
    pub at_least: usize,
    /// Every group has all of these metrics, and one group passes all their tests.
    pub some: BTreeMap<String, ValueTest>,
}

impl Join {
    pub fn describe_target(&self) -> String {
        let metrics = self
            .some
            .iter()
            .map(|(metric, test)| format!("{metric} {}", test.describe(&|_| None)));
        metrics.collect::<Vec<_>>().join(", and ")
    }
}
