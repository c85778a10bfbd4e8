//! Runs of one result that were set up differently.

use std::collections::BTreeSet;

use super::runs::setting_of;
use crate::check::input::Submission;
use crate::check::kind::Check;
use crate::check::review_rules::ReviewRules;
use crate::check::rule::{Group, Judge, Rule};
use crate::check::spread::spread;
use crate::finding::{Finding, codes};
use crate::log::{PARALLELISM_KEYS, PRECISION_KEYS, Run, is_hyperparameter};
use crate::text;

codes! {
    SETTINGS_DIFFER: Warning "settings-differ",
        "The runs of a result differ in a hyperparameter, in precision or in parallelism.",
        "A result consists of runs of one set-up, and the official checker compares only their \
         batch sizes. Numbers are compared to six digits. Replace the runs that belong to another \
         experiment.",
        rule = SCORING;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[Rule::new(Check::Layout, Judge::ReviewRuns(settings_differ))],
};

fn settings_differ(submission: &Submission<'_>, _: &ReviewRules) -> Vec<Finding> {
    let keys: BTreeSet<&str> = submission
        .runs()
        .flat_map(|run| run.settings.iter())
        .map(|(key, _)| key)
        .filter(|key| is_compared(key))
        .collect();
    let mut found = Vec::new();
    for key in keys {
        if is_alike_in_all(submission, key) {
            continue;
        }
        let Some(mixture) = spread(submission.runs(), |run| rounded(run, key)) else {
            continue;
        };
        let finding = SETTINGS_DIFFER
            .finding(format!("{} is {mixture}", text::clipped(key)))
            .at_all(submission.runs().filter_map(|run| setting_of(run, key)))
            .with_help("replace the runs that belong to another experiment");
        found.push(finding);
    }
    found
}

fn is_compared(key: &str) -> bool {
    is_hyperparameter(key) || PRECISION_KEYS.contains(&key) || PARALLELISM_KEYS.contains(&key)
}

/// The usual case, which needs no formatting.
fn is_alike_in_all(submission: &Submission<'_>, key: &str) -> bool {
    let mut settings = submission
        .runs()
        .filter_map(|run| run.settings.as_logged(key));
    let Some(first) = settings.next() else {
        return true;
    };
    settings.all(|other| other == first)
}

/// A number to six digits, or any other value as it is.
fn rounded(run: &Run, key: &str) -> Option<String> {
    match run.number(key) {
        Some(number) => format!("{number:.5e}").parse().ok().map(text::exact),
        None => run.text(key),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn another_learning_rate_is_told_with_every_file() {
        let mut case = Case::lora().under_review();
        case.run(3).set("opt_base_learning_rate", 0.0005);
        assert_eq!(case.codes(), ["settings-differ"]);
        let finding = case.finding("settings-differ");
        assert!(
            finding
                .message
                .ends_with("result_9.txt; 5e-4 in result_3.txt")
        );
        assert_eq!(finding.related.len(), 9);
    }

    #[test]
    fn single_precision_is_no_difference() {
        let mut case = Case::lora().under_review();
        case.run(3)
            .set("opt_base_learning_rate", f64::from(0.0004_f32));
        assert!(case.codes().is_empty());
    }
}
