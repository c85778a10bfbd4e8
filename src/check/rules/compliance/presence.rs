//! How often a key is logged, and with which metadata.

use super::context::{LogContext, shown};
use crate::catalog::rules::{Count, KeyRule, same_value};
use crate::finding::{Finding, codes};
use crate::log::{Log, Logged};
use crate::text;

codes! {
    KEY_MISSING: Error "key-missing",
        "A log lacks a key that the rules ask for.",
        "The round's logging rules list the keys that every run must log; `rcp-check rules \
         BENCHMARK` prints them. A log that was cut short lacks its closing keys. Log the key \
         through mllog and run again.",
        rule = LOGS;
    KEY_CONFLICT: Error "key-conflict",
        "A key that may be logged once has several values.",
        "Copies of a record from several ranks are tolerated only if their values are equal. Log \
         the key once, from one rank.",
        rule = LOGS;
    KEY_REPEATED: Warning "key-repeated",
        "A key that should be logged once is repeated with the same value.",
        "Usually every rank logs it. The first copy counts and the official checker only warns, \
         unless --werror is given, which makes the log non-compliant. Log the key from one rank.",
        rule = LOGS;
    METADATA_MISSING: Error "metadata-missing",
        "A record lacks a metadata field that the rules ask for.",
        "Evaluations, blocks and `run_stop` carry their position or status in `metadata`; \
         `rcp-check rules BENCHMARK` names the fields. Add the field to the logging call.",
        rule = LOGS;
}

pub fn check_count(context: LogContext<'_>, key: &str, count: Count) -> Option<Finding> {
    let log = context.log;
    let logged = log.records(key).len();
    if logged < count.least() {
        context.if_finished(too_few(log, key, count))
    } else if count == Count::Once && logged > 1 {
        repeated(log, key)
    } else {
        None
    }
}

fn too_few(log: &Log, key: &str, count: Count) -> Finding {
    let found = match log.records(key).len() {
        0 => "is not logged".to_owned(),
        logged => format!("is logged {}", text::count(logged, "time")),
    };
    let mut finding = KEY_MISSING
        .finding(format!("{key} {found}; the rules ask for it {count}"))
        .with_help(format!("log {key}"));
    if let Some(typo) = log.keys().filter(|other| is_typo_of(other, key)).min() {
        finding.note = Some(format!("the log has {typo}"));
    }
    finding
}

/// The keys of a log are too many and too alike to suggest one unless it is all but the same.
fn is_typo_of(other: &str, key: &str) -> bool {
    other.len().abs_diff(key.len()) <= 2
        && (1..=2).contains(&strsim::damerau_levenshtein(other, key))
}

fn repeated(log: &Log, key: &str) -> Option<Finding> {
    let mut records = log.records(key);
    let (first, second) = (records.next()?, records.next()?);
    let value = first.value();
    let conflicting = log
        .records(key)
        .find(|other| other.raw_value != first.raw_value && !same_value(&other.value(), &value));
    let finding = if let Some(other) = conflicting {
        let (here, before) = (shown(&other.value()), shown(&value));
        KEY_CONFLICT
            .finding(format!(
                "{key} is {here} here, but {before} on line {}",
                first.line
            ))
            .on_line(other.line)
            .with_help(format!("log {key} once"))
    } else {
        let times = text::count(log.records(key).len(), "time");
        KEY_REPEATED
            .finding(format!(
                "{key} is logged {times} with the same value; the rules ask for it once"
            ))
            .on_line(second.line)
            .with_help("log it from one rank")
    };
    Some(finding)
}

pub fn check_either(context: LogContext<'_>, keys: &[String]) -> Option<Finding> {
    if keys.iter().any(|key| context.log.first(key).is_some()) {
        return None;
    }
    let message = format!(
        "the rules ask for {}, and none is logged",
        text::list(keys, "or")
    );
    context.if_finished(KEY_MISSING.finding(message).with_help("log one of them"))
}

pub fn check_metadata(log: &Log, key: &str, rule: &KeyRule) -> Option<Finding> {
    if rule.metadata.is_empty() && rule.metadata_any.is_empty() && rule.metadata_with.is_empty() {
        return None;
    }
    log.varied_records(key).find_map(|record| {
        let field = missing_field(&record, rule)?;
        Some(metadata_missing(key, &field, &record))
    })
}

pub fn metadata_missing(key: &str, field: &str, record: &Logged<'_>) -> Finding {
    METADATA_MISSING
        .finding(format!("{key} has no {field} in its metadata"))
        .on_line(record.line)
        .with_help(format!("add it to every {key} record"))
}

fn missing_field(record: &Logged<'_>, rule: &KeyRule) -> Option<String> {
    let metadata = record.raw_metadata.members();
    let companions = rule
        .metadata_with
        .iter()
        .filter(|(field, _)| metadata.has(field))
        .flat_map(|(_, fields)| fields);
    let mut demanded = rule.metadata.iter().chain(companions);
    if let Some(field) = demanded.find(|field| !metadata.has(field)) {
        return Some(field.clone());
    }
    let choices = &rule.metadata_any;
    if choices.is_empty() || choices.iter().any(|field| metadata.has(field)) {
        return None;
    }
    Some(text::list(choices, "or"))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn a_misspelt_key_is_pointed_out() {
        let mut case = Case::gpt3();
        case.run(0).first("opt_name")["key"] = "opt_nmae".into();
        assert_eq!(
            case.finding("key-missing").note.unwrap(),
            "the log has opt_nmae"
        );
    }

    #[test]
    fn one_of_many_like_records_may_not_lack_a_field() {
        let mut case = Case::gpt3();
        let run = case.run(0);
        let first = run.0.iter().position(|it| it["key"] == "eval_accuracy");
        let first = first.unwrap();
        run.0.splice(first..first, vec![run.0[first].clone(); 9]);
        let metadata = run.0[first + 7]["metadata"].as_object_mut().unwrap();
        metadata.shift_remove("epoch_num").unwrap();
        let line = case.finding("metadata-missing").line;
        assert_eq!(line, Some(first as u64 + 8));
    }

    #[test]
    fn a_copy_is_a_warning_and_another_value_a_fault() {
        let mut case = Case::gpt3();
        let copy = case.run(0).first("train_samples").clone();
        case.run(0).0.insert(1, copy);
        assert_eq!(case.codes(), ["key-repeated"]);
        case.run(0).set("train_samples", 7);
        assert_eq!(case.codes(), ["key-conflict", "run-dropped"]);
    }
}
