//! The values of a key's records.

use std::collections::BTreeSet;

use logging_parsers::Value;

use super::context::{LogContext, shown, variables};
use crate::catalog::Formula;
use crate::catalog::rules::{Division, KeyRule, ValueTest};
use crate::check::differs::differs;
use crate::finding::section::{self, Section};
use crate::finding::{Finding, codes};
use crate::log::{Log, Logged};
use crate::text;

codes! {
    VALUE_MISMATCH: Error "value-mismatch",
        "A logged value is not what the rules allow.",
        "The training rules (Hyperparameters) fix some values and derive others from the batch \
         size; `rcp-check rules BENCHMARK` prints them. A number that is logged as a string does \
         not count as one. Run again with an allowed value, or submit to the open division.",
        rule = HYPERPARAMETERS;
    TARGET_NOT_REACHED: Error "target-not-reached",
        "No evaluation meets the benchmark's quality target.",
        "A run counts only once it reaches the target of the training rules (Quality measure). \
         Up to k runs of a result may miss it. Run longer, or replace the run.",
        rule = QUALITY_MEASURE;
    METRIC_NOT_FINITE: Error "metric-not-finite",
        "An evaluation's result is not a finite number.",
        "The value is NaN, infinite or no number at all. The official checker overlooks a NaN if \
         another evaluation meets the target; here the run does not comply. Find out why the \
         evaluation failed, and run again.",
        rule = QUALITY_MEASURE;
}

pub const RUN_LONGER: &str = "run until the target is reached, or replace the run";

pub fn check(context: LogContext<'_>, key: &str, rule: &KeyRule) -> Vec<Finding> {
    let mut found = Vec::from_iter(first_mismatch(context, key, None, &rule.value));
    for (field, test) in &rule.metadata_values {
        found.extend(first_mismatch(context, key, Some(field), test));
    }
    if let Some(target) = &rule.some {
        found.extend(check_target(context, key, target));
    }
    found
}

/// Tests a metadata field of each record, or without one its value.
fn first_mismatch(
    context: LogContext<'_>,
    key: &str,
    field: Option<&str>,
    test: &ValueTest,
) -> Option<Finding> {
    if test.is_empty() {
        return None;
    }
    let mut varied = context.log.varied_records(key);
    if let Some(field) = field
        && !varied.any(|record| record.has_metadata(field))
    {
        return None;
    }
    context.log.records(key).find_map(|record| {
        let value = match field {
            Some(field) => record.metadata(field)?,
            None => record.value(),
        };
        let variables = variables(context.log, record.order);
        if test.accepts(&value, &variables) {
            return None;
        }
        let mismatch = Mismatch {
            key,
            subject: field.map_or_else(|| key.to_owned(), |field| format!("{field} of {key}")),
            record,
            value,
            expected: test.describe(&variables),
            formulas: test.formulas(),
        };
        Some(mismatch.finding(context))
    })
}

fn check_target(context: LogContext<'_>, key: &str, target: &ValueTest) -> Vec<Finding> {
    let log = context.log;
    let mut found = Vec::new();
    let mut not_a_number = None;
    for record in log.records(key) {
        let value = record.value();
        if found.is_empty() && !target.finds_numbers(&value) {
            found.push(not_finite(key, &record));
        }
        if !target.can_compare(&value) {
            not_a_number.get_or_insert(record);
        }
    }
    if let Some(record) = not_a_number {
        found.push(
            differs(format!(
                "the official checker can crash on an {key} that is not a number"
            ))
            .on_line(record.line)
            .with_help("log it as a number"),
        );
    }
    let is_reached = log
        .records(key)
        .rev()
        .any(|record| target.accepts(&record.value(), &variables(log, record.order)));
    if !is_reached && let Some(last) = log.records(key).next_back() {
        let goal = target.describe(&variables(log, last.order));
        let finding = TARGET_NOT_REACHED
            .finding(format!(
                "no {key} is {goal}; the last is {}",
                shown(&last.value())
            ))
            .on_line(last.line)
            .with_help(RUN_LONGER);
        found.extend(context.if_finished(finding));
    }
    found
}

pub fn not_finite(key: &str, record: &Logged<'_>) -> Finding {
    METRIC_NOT_FINITE
        .finding(format!(
            "{key} is {}, expected a finite number",
            shown(&record.value())
        ))
        .on_line(record.line)
        .with_help("find out why the evaluation failed, and run again")
}

/// A value that the rules do not allow.
pub struct Mismatch<'a> {
    pub key: &'a str,
    /// The key, or words for a field of one of its records.
    pub subject: String,
    pub record: Logged<'a>,
    pub value: Value,
    pub expected: String,
    /// Those that gave the expected value.
    pub formulas: Vec<&'a Formula>,
}

impl Mismatch<'_> {
    pub fn finding(&self, context: LogContext<'_>) -> Finding {
        let (subject, expected) = (&self.subject, &self.expected);
        let mut finding = VALUE_MISMATCH
            .finding(format!(
                "{subject} is {}, expected {expected}",
                shown(&self.value)
            ))
            .on_line(self.record.line)
            .with_rule(self.rule())
            .with_help(self.help(context.division));
        finding.note = working(context.log, &self.formulas, self.record.order);
        finding
    }

    /// Not every value that the logging rules test is a hyperparameter.
    fn rule(&self) -> &'static Section {
        if self.key.starts_with("submission_") {
            section::LOGS
        } else if self.key.starts_with("eval") {
            section::QUALITY_MEASURE
        } else {
            section::HYPERPARAMETERS
        }
    }

    fn help(&self, division: Division) -> &'static str {
        if self.value.as_text().is_some() && self.value.to_number().is_some() {
            "log the value as a number, not as a string"
        } else if self.key.starts_with("submission_") {
            "correct the logging call"
        } else if division == Division::Closed {
            "run again with an allowed value; `rcp-check rules --division open` shows what the \
             open division leaves free"
        } else {
            "run again with an allowed value"
        }
    }
}

/// Shows the formulas that read the log, with the lines that their values come from.
pub fn working(log: &Log, formulas: &[&Formula], order: u32) -> Option<String> {
    let mut formulas = formulas.to_vec();
    formulas.retain(|formula| !formula.variables().is_empty());
    if formulas.is_empty() {
        return None;
    }
    let names: BTreeSet<&String> = formulas
        .iter()
        .flat_map(|formula| formula.variables())
        .collect();
    let mut inputs = Vec::new();
    for name in names {
        if let Some(input) = log.in_force(name, order) {
            inputs.push(format!(
                "{name} = {} (line {})",
                shown(&input.value()),
                input.line
            ));
        }
    }
    Some(format!(
        "{}, with {}",
        text::list(&formulas, "and"),
        text::list(inputs, "and")
    ))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn a_number_in_a_string_gets_its_own_advice() {
        let mut case = Case::gpt3();
        case.run(0).set("max_sequence_length", "2048");
        let help = case.finding("value-mismatch").help.unwrap();
        assert_eq!(help, "log the value as a number, not as a string");
    }

    #[test]
    fn the_target_must_be_reached() {
        let mut case = Case::gpt3();
        case.run(0).all("eval_accuracy").pop().unwrap()["value"] = 2.7.into();
        assert_eq!(case.codes(), ["run-dropped", "target-not-reached"]);
    }
}
