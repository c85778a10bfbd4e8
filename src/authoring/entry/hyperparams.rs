//! Whether an entry's hyperparameters are complete, and allowed in the closed division.

use serde_json::Value;

use super::codes::{HYPERPARAM_FORBIDDEN, HYPERPARAM_MISSING};
use super::spot::{Spot, SpottedFault};
use super::standard::Standard;
use crate::authoring::values::{as_logged, log_key};
use crate::catalog::rcp_file::{BATCH_SIZE_FIELD, HYPERPARAMS_FIELD};
use crate::catalog::rules::Ruleset;
use crate::catalog::{BATCH_SIZE_KEY, Benchmark, Entry, RoundId, batch_size_alone};
use crate::finding::Finding;
use crate::text;

/// No published entry has more hyperparameters.
const MOST_SUGGESTED: usize = 20;

pub fn faults(entry: &Entry, peers: &[&Entry], standard: &Standard<'_>) -> Vec<SpottedFault> {
    let mut found = Vec::new();
    found.extend(missing(entry, peers));
    let round = standard.round.id;
    if let Some(finding) = forbidden_batch_size(entry.batch_size, &standard.rules, round) {
        found.push(Spot::field(BATCH_SIZE_FIELD).has(finding));
    }
    for (name, value) in entry.hyperparams() {
        if name != BATCH_SIZE_KEY {
            found.extend(forbidden(entry, name, value, standard));
        }
    }
    found
}

pub fn forbidden_batch_size(batch_size: u64, rules: &Ruleset, round: RoundId) -> Option<Finding> {
    let value = logging_parsers::Value::Int(batch_size.into());
    let expected = rules.objection(BATCH_SIZE_KEY, &value, &batch_size_alone(batch_size))?;
    let message = format!("the batch size is {batch_size}, but {round} expects {expected}");
    let help = "choose a batch size that the rules allow";
    Some(HYPERPARAM_FORBIDDEN.finding(message).with_help(help))
}

fn forbidden(
    entry: &Entry,
    name: &str,
    value: &Value,
    standard: &Standard<'_>,
) -> Option<SpottedFault> {
    let benchmark = standard.benchmark;
    let expected =
        standard
            .rules
            .objection(log_key(name, benchmark), &as_logged(value), &|key| {
                logged_number(entry, key, benchmark)
            })?;
    let finding = HYPERPARAM_FORBIDDEN.finding(format!(
        "{} has {name} {}, but {} expects {expected}",
        entry.name,
        text::clipped(&value.to_string()),
        standard.round.id
    ));
    let help = "check the value against the reference runs' logs";
    Some(Spot::hyperparam(name).has(finding.with_help(help)))
}

/// What the entry's runs logged under `key`, as far as the entry tells.
fn logged_number(entry: &Entry, key: &str, benchmark: &Benchmark) -> Option<f64> {
    if key == BATCH_SIZE_KEY {
        return Some(entry.batch_size as f64);
    }
    let mut hyperparams = entry.hyperparams();
    let (_, value) = hyperparams.find(|(name, _)| log_key(name, benchmark) == key)?;
    value.as_f64()
}

fn missing(entry: &Entry, peers: &[&Entry]) -> Option<SpottedFault> {
    // An entry with none at all is reported for the missing field.
    if !has_hyperparams(entry) {
        return None;
    }
    let mut peers = peers.to_vec();
    peers.retain(|peer| has_hyperparams(peer) && has_same_recipe(entry, peer));
    let model = peers.first()?;
    let mut lacking: Vec<&str> = model.hyperparams().map(|(name, _)| name.as_str()).collect();
    lacking.retain(|name| {
        entry.hyperparam(name).is_none_or(Value::is_null)
            && peers.iter().all(|peer| peer.hyperparam(name).is_some())
    });
    if lacking.is_empty() {
        return None;
    }
    let suggested = lacking.iter().take(MOST_SUGGESTED);
    let flags: String = suggested.map(|name| suggested_flag(name, &peers)).collect();
    let mut finding = HYPERPARAM_MISSING
        .finding(format!(
            "{} lacks {}, which the other entries give",
            entry.name,
            text::short_list(&lacking)
        ))
        .with_help(format!(
            "give the runs' values; with those that all other entries share, that is{flags}"
        ));
    finding.note = misspelling(entry, model, &lacking);
    Some(Spot::field(HYPERPARAMS_FIELD).has(finding))
}

fn has_hyperparams(entry: &Entry) -> bool {
    entry.hyperparams().next().is_some()
}

/// Another optimiser or schedule, which a word names, has other parameters.
fn has_same_recipe(entry: &Entry, peer: &Entry) -> bool {
    let mut words = entry.hyperparams().filter(|(_, value)| is_word(value));
    words.all(|(name, word)| peer.hyperparam(name).is_none_or(|own| own == word))
}

fn is_word(value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|word| word.parse::<f64>().is_err())
}

/// The value that all of `entries` give a hyperparameter.
pub fn shared_value<'a>(name: &str, entries: &[&'a Entry]) -> Option<&'a Value> {
    let first = entries.first()?.hyperparam(name)?;
    if entries
        .iter()
        .all(|one| one.hyperparam(name) == Some(first))
    {
        Some(first)
    } else {
        None
    }
}

fn suggested_flag(name: &str, peers: &[&Entry]) -> String {
    let value = match shared_value(name, peers) {
        Some(value) => value.to_string().replace('"', ""),
        None => "VALUE".to_owned(),
    };
    format!(" --hyperparam {name}={value}")
}

/// A name of the entry's own that is close to one that it lacks.
fn misspelling(entry: &Entry, model: &Entry, lacking: &[&str]) -> Option<String> {
    for (name, _) in entry.hyperparams() {
        if model.hyperparam(name).is_some() {
            continue;
        }
        let suggestion = text::did_you_mean(name, lacking.iter().copied());
        if !suggestion.is_empty() {
            return Some(format!("it has `{name}`{suggestion}"));
        }
    }
    None
}
