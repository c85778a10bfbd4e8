//! A benchmark's resolved compliance rules, in words.

use serde::Serialize;

use super::entry::forbidden_batch_size;
use super::error::Error;
use crate::catalog::rules::{Count, Division, KeyRule, KeyRules, RuleBook, Ruleset, Variables};
use crate::catalog::{Benchmark, Catalog, Round, RoundId, Unit, batch_size_alone};
use crate::finding::Finding;
use crate::text::{self, list};

#[derive(Clone, Debug, Default)]
pub struct RulesOptions {
    pub benchmark: String,
    /// By default the newest round that has the benchmark.
    pub ruleset: Option<RoundId>,
    pub division: Division,
    /// Formulas over the global batch size are worked out for this one.
    pub batch_size: Option<u64>,
}

#[derive(Serialize)]
pub struct RuleListing {
    pub ruleset: RoundId,
    pub benchmark: String,
    pub division: Division,
    pub runs: usize,
    pub dropped_each_end: usize,
    pub unit: Unit,
    pub rules: Vec<KeyDemands>,
    /// Rules that span keys.
    pub other_rules: Vec<String>,
    /// False if the rules forbid the batch size.
    pub passed: bool,
    pub findings: Vec<Finding>,
}

/// What is demanded of one key.
#[derive(Serialize)]
pub struct KeyDemands {
    pub key: String,
    pub when: Option<String>,
    pub count: String,
    pub demands: Vec<String>,
}

pub fn rules(catalog: &Catalog, options: &RulesOptions) -> Result<RuleListing, Error> {
    let name = &options.benchmark;
    let round = catalog.round_for(name, options.ruleset)?;
    if !round.has(name) {
        return Err(Error::NotInRound {
            benchmark: name.clone(),
            round: round.id,
        });
    }
    let book = RuleBook::load(catalog, round.id.suite)?;
    let benchmark = catalog.benchmark(round, name)?;
    Ok(RuleListing::new(&book, round, &benchmark, options))
}

impl RuleListing {
    pub fn new(
        book: &RuleBook,
        round: &Round,
        benchmark: &Benchmark,
        options: &RulesOptions,
    ) -> Self {
        let ruleset = book.resolve(round, &benchmark.name, options.division);
        let mut rules = Vec::new();
        for key_rules in &ruleset.keys {
            rules.push(match options.batch_size {
                Some(size) => KeyDemands::new(key_rules, &batch_size_alone(size)),
                None => KeyDemands::new(key_rules, &|_| None),
            });
        }
        let mut other_rules = other_rules(&ruleset);
        if options.division == Division::Closed {
            rules.push(KeyDemands::of_seed());
            other_rules.push("no two runs of a result log the same seed".to_owned());
        }
        let mut findings = Vec::new();
        if let Some(size) = options.batch_size {
            findings.extend(forbidden_batch_size(size, &ruleset, round.id));
        }
        rules.sort_by_key(|row| (row.when.clone(), row.key.clone()));
        Self {
            ruleset: round.id,
            benchmark: benchmark.name.clone(),
            division: options.division,
            runs: benchmark.runs,
            dropped_each_end: benchmark.dropped_each_end,
            unit: benchmark.unit,
            rules,
            other_rules,
            passed: findings.is_empty(),
            findings,
        }
    }
}

impl KeyDemands {
    /// No rule file says this: the seed check demands it, in every round.
    fn of_seed() -> Self {
        Self {
            key: "seed".to_owned(),
            when: None,
            count: Count::AtLeast(1).to_string(),
            demands: vec![
                "an integer".to_owned(),
                "with metadata file and lineno".to_owned(),
            ],
        }
    }

    fn new(rules: &KeyRules, variables: Variables<'_>) -> Self {
        let mut when = None;
        if !rules.when.is_empty() {
            let conditions = rules.when.iter();
            let conditions = conditions.map(|(key, value)| format!("{key} is {value}"));
            when = Some(list(conditions, "and"));
        }
        let mut demands = Vec::new();
        for rule in &rules.rules {
            demands.push(rule.value.describe(variables));
            demands.extend(order_demands(rule));
            demands.extend(metadata_demands(rule, variables));
            demands.extend(series_demands(rule, variables));
        }
        demands.retain(|demand| !demand.is_empty());
        Self {
            key: rules.key.to_owned(),
            when,
            count: rules.count.to_string(),
            demands,
        }
    }
}

fn other_rules(ruleset: &Ruleset) -> Vec<String> {
    let mut rules = Vec::new();
    for keys in &ruleset.either {
        rules.push(format!("{} is logged", list(keys, "or")));
    }
    for join in &ruleset.joins {
        rules.push(format!(
            "{} gives {} at each {}, at least {} times; once with {}",
            join.key,
            list(join.some.keys(), "and"),
            join.by,
            join.at_least,
            join.describe_target()
        ));
    }
    if let Some(reason) = &ruleset.refused {
        rules.push(format!("no log complies: {reason}"));
    }
    rules
}

fn order_demands(rule: &KeyRule) -> Vec<String> {
    let mut words = Vec::new();
    if !rule.after.is_empty() {
        words.push(format!("after {}", list(&rule.after, "and")));
    }
    if !rule.before.is_empty() {
        words.push(format!("before {}", list(&rule.before, "and")));
    }
    words
}

fn metadata_demands(rule: &KeyRule, variables: Variables<'_>) -> Vec<String> {
    let mut words = Vec::new();
    if !rule.metadata.is_empty() {
        words.push(format!("with metadata {}", list(&rule.metadata, "and")));
    }
    if !rule.metadata_any.is_empty() {
        words.push(format!("with metadata {}", list(&rule.metadata_any, "or")));
    }
    for (field, others) in &rule.metadata_with {
        words.push(format!("{field} comes with {}", list(others, "and")));
    }
    for (field, test) in &rule.metadata_values {
        words.push(format!("any {field} {}", test.describe(variables)));
    }
    words
}

/// What is demanded of a key's records together.
fn series_demands(rule: &KeyRule, variables: Variables<'_>) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(test) = &rule.some {
        words.push(format!("once {}", test.describe(variables)));
    }
    if let Some(limit) = &rule.within {
        let minutes = limit.minutes;
        words.push(format!(
            "under {minutes} minutes after the first {}",
            limit.of
        ));
    }
    if let Some(first) = &rule.first {
        let position = first.formula.shown(variables);
        words.push(format!("the first at {} {position}", first.field));
    }
    if let Some(progression) = &rule.progression {
        words.push(format!(
            "{} from {} in steps of {}",
            progression.field,
            progression.start.shown(variables),
            progression.step.shown(variables)
        ));
    }
    if let Some(inventory) = &rule.inventory {
        let names = text::short_list(inventory.names.expand());
        words.push(format!("one for each {} of {names}", inventory.field));
    }
    words
}
