//! Whether a log keeps what the framework printed.

use crate::check::input::LogInput;
use crate::check::kind::Check;
use crate::check::review_rules::ReviewRules;
use crate::check::rule::{Group, Judge, Rule};
use crate::finding::{Finding, codes};
use crate::text;

codes! {
    MISSING: Warning "framework-log-missing",
        "A log holds hardly anything but its records.",
        "From round 6.1 a log must keep the framework's own output beside the :::MLLOG records, \
         so that reviewers can see how the run went. Submit the job's whole output. Look through \
         it for secrets first, since it will be published.",
        rule = LOGS;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[Rule::new(Check::Compliance, Judge::ReviewLog(missing))],
};

fn missing(input: &LogInput<'_>, rules: &ReviewRules) -> Vec<Finding> {
    let log = input.log;
    let version = input.round.id.version;
    if log.record_count == 0 || !rules.rounds.framework_output.contains(version) {
        return Vec::new();
    }
    let lines = log.output.other_lines;
    let least = rules.logs.least_output_lines;
    if lines >= least {
        return Vec::new();
    }
    let finding = MISSING
        .finding(format!(
            "the log has {} besides its records, expected the framework's output",
            text::count(lines as usize, "line")
        ))
        .with_help("submit the job's whole output");
    vec![finding]
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn empty_lines_are_no_output() {
        let mut case = Case::lora().under_review().in_newest_round();
        case.output = "\n".repeat(20);
        assert_eq!(case.review_codes(), ["framework-log-missing"]);
        case.set_round("6.0");
        assert!(case.review_codes().is_empty());
    }
}
