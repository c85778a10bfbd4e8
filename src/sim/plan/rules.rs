//! What the closed division's rules mean for a plan.

use std::sync::Arc;

use logging_parsers::Value;
use serde::Serialize;

use super::error::Error;
use crate::catalog::rules::{Division, RuleBook, Ruleset, numeric};
use crate::catalog::{BATCH_SIZE_KEY, Formula};
use crate::sim::run::ScoredBenchmark;
use crate::text;

const SEQUENCE_LENGTH_KEY: &str = "max_sequence_length";
/// The log keys of the optimizer, the adapters and the router start with these.
const HYPERPARAMETER_PREFIXES: [&str; 3] = ["opt_", "lora_", "moe_"];

/// A value that the rules fix or bound.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hyperparameter {
    /// Its key in the log.
    pub key: String,
    /// Set if the rules allow one number only.
    pub value: Option<f64>,
    /// What is allowed, in words.
    pub rule: String,
    /// The formula that gives it, if it depends on the batch size or on another key.
    pub formula: Option<String>,
}

impl Hyperparameter {
    /// One that must be the `value` of `formula`.
    pub(super) fn new(key: &str, value: f64, formula: &Formula) -> Self {
        let mut shown = None;
        if !formula.variables().is_empty() {
            shown = Some(formula.to_string());
        }
        Self {
            key: key.to_owned(),
            value: Some(value),
            rule: text::exact(value),
            formula: shown,
        }
    }
}

/// The rules of one benchmark. The default is none, for a model that is no benchmark.
#[derive(Default)]
pub struct Rules(Arc<Ruleset>);

impl Rules {
    pub fn new(book: &RuleBook, target: &ScoredBenchmark) -> Self {
        Self(book.resolve(target.round(), target.name(), Division::Closed))
    }

    pub fn allow_batch_size(&self, gbs: u32) -> Result<(), Error> {
        self.allow(BATCH_SIZE_KEY, "batch size", gbs)
    }

    pub fn allow_sequence_length(&self, seq: u32) -> Result<(), Error> {
        self.allow(SEQUENCE_LENGTH_KEY, "sequence length", seq)
    }

    fn allow(&self, key: &str, what: &'static str, value: u32) -> Result<(), Error> {
        match self.0.objection(key, &Value::Int(value.into()), &|_| None) {
            Some(expected) => Err(Error::Forbidden {
                what,
                value,
                expected,
            }),
            None => Ok(()),
        }
    }

    pub fn formula(&self, key: &str) -> Option<&Formula> {
        let mut rules = self.0.rules_of(key);
        rules.find_map(|rule| rule.value.formula.as_ref())
    }

    /// The one number that `key` must be, whatever the other keys are.
    pub fn constant(&self, key: &str) -> Option<f64> {
        let mut rules = self.0.rules_of(key);
        rules.find_map(|rule| numeric(&rule.value.equals.as_ref()?.0))
    }

    /// The batch size, or else a constant.
    fn variable(&self, key: &str, gbs: u32) -> Option<f64> {
        if key == BATCH_SIZE_KEY {
            Some(f64::from(gbs))
        } else {
            self.constant(key)
        }
    }

    /// The one number that `key` must be at this batch size.
    fn value(&self, key: &str, gbs: u32) -> Option<f64> {
        self.variable(key, gbs).or_else(|| {
            let formula = self.formula(key)?;
            formula.evaluate(&|name| self.variable(name, gbs))
        })
    }

    /// A key whose right value fails the official checker's exact comparison at this batch size.
    pub fn refused_officially(&self, gbs: u32) -> Option<&str> {
        let mut keys = self.0.keys.iter().map(|rules| rules.key.as_str());
        keys.find(|key| self.is_refused_officially(key, gbs))
    }

    fn is_refused_officially(&self, key: &str, gbs: u32) -> bool {
        let mut rules = self.0.rules_of(key);
        let Some(difference) = rules.find_map(|rule| rule.official_zero.as_ref()) else {
            return false;
        };
        let rest = difference.evaluate(&|name| self.value(name, gbs));
        rest.is_some_and(|rest| rest != 0.0)
    }

    /// Those that follow from a formula come first.
    pub fn hyperparameters(&self, gbs: u32) -> Vec<Hyperparameter> {
        let unconditional = self.0.keys.iter().filter(|rules| rules.when.is_empty());
        let mut found: Vec<Hyperparameter> = unconditional
            .filter(|rules| is_hyperparameter(&rules.key))
            .filter_map(|rules| self.hyperparameter(&rules.key, gbs))
            .collect();
        found.sort_by_key(|hyperparameter| hyperparameter.formula.is_none());
        found
    }

    /// `None` for a key that only has to be logged.
    fn hyperparameter(&self, key: &str, gbs: u32) -> Option<Hyperparameter> {
        let demands: Vec<String> = self
            .0
            .rules_of(key)
            .map(|rule| rule.value.describe(&|name| self.variable(name, gbs)))
            .filter(|words| !words.is_empty())
            .collect();
        if demands.is_empty() {
            return None;
        }
        Some(Hyperparameter {
            key: key.to_owned(),
            value: self.value(key, gbs),
            rule: demands.join(" and "),
            formula: self.formula(key).map(ToString::to_string),
        })
    }
}

fn is_hyperparameter(key: &str) -> bool {
    HYPERPARAMETER_PREFIXES
        .iter()
        .any(|prefix| key.starts_with(prefix))
}
