//! What holds for one benchmark in one round and division.

use std::collections::BTreeMap;

use logging_parsers::Value;

use super::format::{Count, Join, KeyRule, RuleBlock};
use super::literal::Literal;
use super::value_test::Variables;

/// Everything that is demanded of one key.
#[derive(Debug)]
pub struct KeyRules {
    pub key: String,
    /// The values that other keys must have for these rules to apply.
    pub when: BTreeMap<String, Literal>,
    pub count: Count,
    /// No record need be looked at.
    pub only_counts: bool,
    pub rules: Vec<KeyRule>,
}

/// The rules of one benchmark in one round and division.
#[derive(Debug, Default)]
pub struct Ruleset {
    pub keys: Vec<KeyRules>,
    /// Of each group, one key at least must be logged.
    pub either: Vec<Vec<String>>,
    pub joins: Vec<Join>,
    /// Why no log can comply.
    pub refused: Option<String>,
    /// Why the official checker cannot judge such a log.
    pub official_crashes: Option<String>,
}

impl Ruleset {
    /// Adds a block's rules, but for those of the keys in `replaced`.
    pub(super) fn add(&mut self, block: &RuleBlock, replaced: &[&String]) {
        for (key, rule) in &block.key {
            if !replaced.contains(&key) {
                self.add_rule(key, &block.when, rule);
            }
        }
        self.either.extend(block.either.clone());
        self.joins.extend(block.join.clone());
        self.refused = block.refused.clone().or(self.refused.take());
        self.official_crashes = block
            .official_crashes
            .clone()
            .or(self.official_crashes.take());
    }

    fn add_rule(&mut self, key: &str, when: &BTreeMap<String, Literal>, rule: &KeyRule) {
        let mut known = self.keys.iter_mut();
        match known.find(|rules| rules.key == key && rules.when == *when) {
            Some(rules) => {
                rules.count = rule.count.unwrap_or(rules.count);
                rules.only_counts &= rule.only_counts();
                rules.rules.push(rule.clone());
            }
            None => self.keys.push(KeyRules {
                key: key.to_owned(),
                when: when.clone(),
                count: rule.count.unwrap_or_default(),
                only_counts: rule.only_counts(),
                rules: vec![rule.clone()],
            }),
        }
    }

    /// The rules for `key` that hold whatever the other keys are.
    pub fn rules_of(&self, key: &str) -> impl Iterator<Item = &KeyRule> {
        self.keys
            .iter()
            .filter(move |rules| rules.key == key && rules.when.is_empty())
            .flat_map(|rules| &rules.rules)
    }

    /// What was expected, if `value` is not allowed for `key`. A test that needs a key which
    /// `variables` lacks is passed over.
    pub fn objection(&self, key: &str, value: &Value, variables: Variables<'_>) -> Option<String> {
        for rule in self.rules_of(key) {
            let test = &rule.value;
            let needed = test.variables();
            let decidable = needed.iter().all(|name| variables(name).is_some());
            if decidable && !test.accepts(value, variables) {
                return Some(test.describe(variables));
            }
        }
        None
    }
}
