//! The settings that a run's round demands and its log still lacks, once training has started.

use super::description;
use crate::catalog::rules::{Division, KeyRules, Ruleset};
use crate::check::compliance::{self, KEY_MISSING};
use crate::check::seeds;
use crate::finding::{Finding, Severity};
use crate::log::{EVALUATION_KEYS, Log, TRAIN_SAMPLES_KEY};
use crate::text;

/// The rules forbid touching the data before `run_start`, so jobs log its size at any time after,
/// and many only as they end. Its absence from a trial is therefore never an error.
const SIZES_OF_DATA: [&str; 2] = [TRAIN_SAMPLES_KEY, "eval_samples"];

/// How much a setting weighs that is not logged yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    /// It is a warning, since the job may yet log it.
    #[default]
    Lenient,
    Strict,
}

/// Nothing before `run_start`, and nothing after `run_stop`, when the rules themselves demand them.
pub fn missing_settings(
    log: &Log,
    ruleset: &Ruleset,
    division: Division,
    strictness: Strictness,
) -> Vec<Finding> {
    if log.first("run_start").is_none() || log.first("run_stop").is_some() {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for keys in demanded_keys(log, ruleset) {
        if keys
            .iter()
            .all(|key| is_due(key, log) && log.first(key).is_none())
        {
            let mut finding = not_logged(KEY_MISSING.finding(message(&keys)), &keys);
            if keys.iter().any(|key| SIZES_OF_DATA.contains(key)) {
                finding.severity = Severity::Warning;
            }
            findings.push(finding);
        }
    }
    let demands_seed_as_key = ruleset
        .keys
        .iter()
        .any(|rules| is_demanded(rules, log) && rules.key == "seed");
    if division == Division::Closed && log.first("seed").is_none() && !demands_seed_as_key {
        let keys = ["seed"];
        findings.push(not_logged(seeds::MISSING.finding(message(&keys)), &keys));
    }
    if strictness == Strictness::Lenient {
        for finding in &mut findings {
            finding.severity = Severity::Warning;
        }
    }
    findings
}

/// Of each group, one key must be logged.
fn demanded_keys<'a>(log: &Log, ruleset: &'a Ruleset) -> Vec<Vec<&'a str>> {
    let mut groups = Vec::new();
    for rules in &ruleset.keys {
        let group = vec![rules.key.as_str()];
        if is_demanded(rules, log) && !groups.contains(&group) {
            groups.push(group);
        }
    }
    for either in &ruleset.either {
        groups.push(either.iter().map(String::as_str).collect());
    }
    groups
}

fn is_demanded(rules: &KeyRules, log: &Log) -> bool {
    compliance::applies(rules, log) && rules.count.least() > 0
}

/// Whether a job that has started to train would have logged `key` by now.
fn is_due(key: &str, log: &Log) -> bool {
    if SIZES_OF_DATA.contains(&key) {
        return EVALUATION_KEYS.iter().any(|key| log.first(key).is_some());
    }
    !description::marks_progress(key)
}

fn message(keys: &[&str]) -> String {
    let keys = text::list(keys, "or");
    format!("training has started, and {keys} is not logged yet")
}

fn not_logged(finding: Finding, keys: &[&str]) -> Finding {
    finding
        .with_note("the finished run will not comply without it")
        .with_help(format!(
            "log {} before the full run",
            text::list(keys, "or")
        ))
}
